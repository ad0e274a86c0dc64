// For kernel tests: arrays in GM, lambdas as kernels, and expectations of findings.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "../../examples/host.h"
#include "belay/cce/builtins.h"

namespace test {

using example::Gm;

template <int kCubes, int kVectors, typename Body>
void Launch(uint32_t blocks, const Body& body, bool auto_sync = true) {
  struct Key {
    static const char* belay_unit() { return ""; }
    static void Run(const Body* kernel) { (*kernel)(); }
    static auto belay_body() { return &Run; }
  };
  const belay::ConfigureLaunch configuration(blocks);
  belay::RunKernel<belay::Pass::kOnly, Key, kCubes, kVectors>({"the test", aclrtGetSocName(), auto_sync}, &body);
  aclrtSynchronizeStream(nullptr);
}

// Each runs the lambda as a kernel and waits for it, so the lambda may capture by reference. Raw pointer accesses
// and pass macros need a real __global__ function.
template <typename Body>
void OnVector(uint32_t blocks, const Body& body) {
  Launch<0, 1>(blocks, body);
}

template <typename Body>
void OnCube(uint32_t blocks, const Body& body) {
  Launch<1, 0>(blocks, body);
}

template <typename Body>
void OnMix(uint32_t blocks, const Body& body) {
  Launch<1, 2>(blocks, body);
}

}  // namespace test

// Runs the statement in a process of its own, and expects that status and a match in what belay says.
#define EXPECT_VERDICT(status, pattern, ...)      \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT(([&] { __VA_ARGS__; }(), std::exit(0)), ::testing::ExitedWithCode(status), pattern)

// Tests run under --strict, so a warning counts too. The text is a regular expression for part of the message.
#define EXPECT_FINDING(kind, text, ...) EXPECT_VERDICT(66, std::string(text) + "[^\n]*\\[" kind "\\]", __VA_ARGS__)
#define EXPECT_UNSUPPORTED(text, ...) EXPECT_VERDICT(69, text, __VA_ARGS__)
