// Every figure is a ratio of two times from one run.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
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

// The time of that many turns of a kernel's loop, without its launch, its set-up and its first turns.
template <typename Launch>
double TimeTurns(int turns, Launch launch) {
  // Waking a thread varies by tens of microseconds, so the launches take a millisecond or more.
  const int times = 1 + static_cast<int>(2 / Time([&] { launch(turns); }));
  const int first = times * turns / 2;
  return (Time([&] { launch(first + times * turns); }) - Time([&] { launch(first); })) / times;
}

// $BENCH_ROWS, if set, lists the starts of the names to time, with | between them.
inline bool Wanted(std::string_view name) {
  const char* starts = std::getenv("BENCH_ROWS");
  if (starts == nullptr) return true;
  std::istringstream list(starts);
  for (std::string start; std::getline(list, start, '|');) {
    if (name.substr(0, start.size()) == start) return true;
  }
  return false;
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
