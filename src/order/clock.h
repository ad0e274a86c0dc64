// Vector clocks over the pipes of one core.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "isa/instruction.h"

namespace belay::order {

// Counts a pipe's instructions from 1. Pipe S counts epochs instead: the stretches between its releases.
using Tick = int32_t;

constexpr Tick kNever = INT32_MAX;

// For each pipe, how much of its work is known to have finished. The last lane names a View of the other cores.
//
// Hot paths change a clock only as a whole: a processor stalls when it loads a vector right after a store to one lane.
class Clock {
 public:
  static Clock Only(Pipe pipe, Tick tick) {
    const Half lane = Half{} + Index(pipe);
    return {(lane == Half{0, 1, 2, 3}) & tick, (lane == Half{4, 5, 6, 7}) & tick};
  }

  Clock() = default;

  Tick& operator[](Pipe pipe) { return reinterpret_cast<AliasingTick*>(this)[Index(pipe)]; }
  Tick operator[](Pipe pipe) const { return reinterpret_cast<const AliasingTick*>(this)[Index(pipe)]; }
  const Tick& At(Pipe pipe) const { return reinterpret_cast<const AliasingTick*>(this)[Index(pipe)]; }
  int32_t& view() { return (*this)[Pipe::kAll]; }
  int32_t view() const { return high_[3]; }

  Clock WithoutView() const { return {low_, high_ & Half{-1, -1, -1, 0}}; }
  Clock Joined(const Clock& other) const {
    return {low_ > other.low_ ? low_ : other.low_, high_ > other.high_ ? high_ : other.high_};
  }
  void Join(const Clock& other) { *this = Joined(other); }

  bool Covers(const Clock& other) const { return IsZero((other.low_ > low_) | (other.high_ > high_)); }

  // A bit for each pipe of which the other clock knows more.
  uint32_t LanesBehind(const Clock& other) const {
    const Half bits = ((other.low_ > low_) & Half{1, 2, 4, 8}) | ((other.high_ > high_) & Half{16, 32, 64, 0});
    return bits[0] | bits[1] | bits[2] | bits[3];
  }

  bool operator==(const Clock& other) const { return IsZero((low_ ^ other.low_) | (high_ ^ other.high_)); }

 private:
  using Half = Tick __attribute__((vector_size(16)));
  using AliasingTick = Tick __attribute__((may_alias));

  Clock(Half low, Half high) : low_(low), high_(high) {}

  static bool IsZero(Half lanes) {
    using Words = uint64_t __attribute__((vector_size(16)));
    const auto words = reinterpret_cast<Words>(lanes);
    return (words[0] | words[1]) == 0;
  }

  Half low_ = {};
  Half high_ = {};
};

}  // namespace belay::order
