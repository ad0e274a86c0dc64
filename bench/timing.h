// Every figure is a ratio of two times from one run.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

#include "acl/acl.h"

namespace bench {

// The fastest of several runs, in milliseconds.
template <typename Job>
double Time(Job job) {
  double best = 1e300;
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    job();
    aclrtSynchronizeDevice();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

// A copy reads and writes, so it moves half as many bytes for the same traffic.
inline double TimeMemcpy(size_t traffic) {
  std::vector<char> from(traffic / 2, 1), to(traffic / 2);
  void* (*volatile copy)(void*, const void*, size_t) = std::memcpy;
  return Time([&] { copy(to.data(), from.data(), from.size()); });
}

inline void Report(const char* name, double ms, const char* baseline, double baseline_ms) {
  std::printf("%s: kernel_ms=%.6f %s_ms=%.6f\n", name, ms, baseline, baseline_ms);
}

}  // namespace bench
