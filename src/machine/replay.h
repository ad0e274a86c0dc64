// Loops make the same calls again and again, with only their addresses in GM changing. The second time a core meets a
// call it keeps the instructions, placed and planned, and from then on it runs those and skips the lowering. The cores
// of a launch make the same calls, so one that ends leaves its recordings to the next.
#pragma once

#include <vector>

#include "machine/observer.h"

namespace belay::machine {

// Stands for all that a lowering depends on. It is the NH hash, so two different calls share one with chance 2^-64.
class Fingerprint {
 public:
  static constexpr size_t kMostPairs = 32;

  // The first word names the lowering; it must decide how many words follow.
  Fingerprint(uint64_t first, uint64_t second) { Add(first, second); }

  [[gnu::always_inline]] void Add(uint64_t first, uint64_t second) {
    const auto [left, right] = kKeys[pairs_++];
    sum_ += __uint128_t{first + left} * (second + right);
  }

  __uint128_t value() const { return sum_; }

 private:
  static constexpr auto kKeys = [] {
    std::array<std::array<uint64_t, 2>, kMostPairs> keys = {};
    uint64_t state = 0;
    for (auto& pair : keys) {
      for (uint64_t& key : pair) {
        key = state += 0x9e3779b97f4a7c15;
        key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
        key = (key ^ key >> 27) * 0x94d049bb133111eb;
        key ^= key >> 31;
      }
    }
    return keys;
  }();

  __uint128_t sum_ = 0;
  size_t pairs_ = 0;
};

constexpr uint64_t Pair(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

// An instruction that is ready to run or, with an empty destination, a flag from `after` to its pipe.
struct Step {
  // Small copies are all that is left of a loop of small tiles, so they have a way of their own.
  enum class Kind : uint8_t { kUnusual, kInherited, kOnChip, kSmallLoad, kSmallStore };

  Kind kind = Kind::kUnusual;
  uint16_t number;
  Pipe after;  // the instruction's own pipe means a barrier
  // A small copy stays in the allocation that it last used while it starts at most `leeway` bytes after `lowest`.
  uint64_t lowest;
  uint64_t leeway;
  compute::Job job;
  Instruction instruction;
  Placements placements;
};

class Recordings {
 public:
  struct Entry {
    __uint128_t call;
    uint64_t gm;     // the address that the steps now have
    uint64_t moved;  // by the last replay
    uint16_t first;
    uint16_t steps;
    bool unrepeatable;
  };

  // The call's steps, if it has any. Otherwise this may start to record them.
  [[gnu::always_inline]] Entry* Find(__uint128_t call, uint64_t gm) {
    if (entries_ != nullptr) [[likely]] {
      Entry* const set = &entries_[static_cast<uint64_t>(call >> 64 ^ call) % kSets * kWays];
      for (Entry* entry = set; entry < set + kWays; ++entry) {
        if (entry->call == call) return entry->steps != 0 ? entry : Open(*entry, gm);
      }
      Admit(set, call);
    } else if (++misses_ == kCallsBeforeFirst) {
      Clear();
    }
    return nullptr;
  }

  std::span<Step> steps(const Entry& entry) { return {&steps_[entry.first], entry.steps}; }

  // Steps must be placed again before another core runs them.
  void Bequeath();

  bool recording() const { return open_ != nullptr; }
  // Null if the call has too many.
  Step* Append(const Instruction& instruction);
  // The lowering has done or read something that a replay would not.
  void Spoil() {
    if (open_ != nullptr) [[unlikely]] {
      Discard();
    }
  }
  void Close() {
    if (open_ != nullptr) [[unlikely]] {
      Keep();
    }
  }

 private:
  static constexpr size_t kSets = 128;
  static constexpr size_t kWays = 2;
  static constexpr size_t kStepsOfCall = 32;
  static constexpr size_t kSteps = 256;
  static constexpr uint32_t kCallsBeforeFirst = 128;  // short kernels would gain nothing

  Entry* Open(Entry& entry, uint64_t gm);
  void Admit(Entry* set, __uint128_t call) {
    const size_t way = (set[0].steps == 0) == (set[1].steps == 0) ? ++misses_ % kWays : set[0].steps == 0 ? 0 : 1;
    set[way] = {call};
  }
  void Discard();
  void Keep();
  void Clear();

  Entry* open_ = nullptr;
  std::unique_ptr<Entry[]> entries_;
  std::vector<Step> steps_;  // never moved, since they point into themselves
  uint32_t misses_ = 0;
  uint32_t refusals_ = 0;
};

}  // namespace belay::machine
