// Ordering through GM: a scalar load that sees a small write learns what its writer knew.
//
// This is how polling works. Writers post to the board before they write, and readers look at it after they load.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "isa/region.h"
#include "order/view.h"

namespace belay::check {

class SignalBoard {
 public:
  // Anything longer is data, not a flag.
  static constexpr uint64_t kLargestSignal = 64;

  void Post(Range bytes, const order::View& view);

  bool MayHold(uint64_t address) const { return filter_[Slot(address / kBlockBytes)].load(std::memory_order_acquire); }
  std::optional<order::View> Read(uint64_t address);

 private:
  static constexpr int kFilterBits = 12;

  // Two generations bound the memory: a signal is forgotten after some 100,000 later ones.
  struct Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, order::View> young;
    std::unordered_map<uint64_t, order::View> old;
  };

  static size_t Slot(uint64_t block) { return block * 0x9e3779b97f4a7c15 >> (64 - kFilterBits); }

  std::array<std::atomic<bool>, size_t{1} << kFilterBits> filter_{};
  std::array<Shard, 16> shards_;
};

}  // namespace belay::check
