// Vector clocks over the pipes of one core.
#pragma once

#include <array>
#include <cstdint>

#include "isa/instruction.h"

namespace belay::order {

// Counts a pipe's instructions from 1. Pipe S counts epochs instead: the stretches between its releases.
using Tick = int32_t;

constexpr Tick kNever = INT32_MAX;

// For each pipe, how much of its work is known to have finished. The last lane names a View of the other cores.
struct Clock {
  alignas(16) std::array<Tick, kPipes + 1> lanes{};

  Tick& operator[](Pipe pipe) { return lanes[Index(pipe)]; }
  Tick operator[](Pipe pipe) const { return lanes[Index(pipe)]; }
  int32_t& view() { return lanes[kPipes]; }
  int32_t view() const { return lanes[kPipes]; }

  void Join(const Clock& other) {
    const Clock incoming = other;  // a copy cannot alias, so the loop vectorises
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = std::max(lanes[i], incoming.lanes[i]);
  }

  bool Covers(const Clock& other) const {
    int behind = 0;
    for (size_t i = 0; i < lanes.size(); ++i) behind |= lanes[i] - other.lanes[i];
    return behind >= 0;
  }

  bool operator==(const Clock&) const = default;
};

}  // namespace belay::order
