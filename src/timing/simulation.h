// Plays a launch's tapes against a clock.
#pragma once

#include "timing/memory_system.h"
#include "timing/recording.h"
#include "timing/timeline.h"

namespace belay::timing {

// What one site did on one pipe, summed over the cores. Times are in cycles.
struct Activity {
  uint64_t count = 0;
  uint64_t waits = 0;
  double busy = 0;
  double stalled = 0;
  uint64_t bytes = 0;  // to or from GM, as are the rest
  uint64_t rows = 0;
  uint64_t straddling = 0;
  double overhead = 0;  // that longer rows and larger copies would save

  void operator+=(const Activity& other) {
    count += other.count, waits += other.waits, busy += other.busy, stalled += other.stalled;
    bytes += other.bytes, rows += other.rows, straddling += other.straddling, overhead += other.overhead;
  }
};

struct PipeLoad {
  double busy = 0;      // with an instruction under way
  double occupied = 0;  // unable to start the next, which leaves out latency
};

struct Outcome {
  double cycles = 0;
  double start_up = 0;                                   // until the last of the first blocks has started
  std::vector<std::array<Activity, kPipes>> activities;  // by site
  std::vector<PipeLoad> lanes;
  std::array<uint32_t, 2> cores{};  // by kind
  MemorySystem::Totals memory;
  Timeline timeline;
};

// Throws std::runtime_error if the tapes cannot be read or played to their ends.
Outcome Simulate(Recording& recording, const Parameters& chip, uint32_t resident_blocks, L2Cache& cache,
                 size_t most_spans);

}  // namespace belay::timing
