// Ordering through GM: a scalar load that sees a small write learns what its writer knew.
//
// This is how polling works. Writers post to the board before they write, and readers look at it after they load.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "isa/region.h"
#include "order/view.h"

namespace belay::check {

class SignalBoard {
 public:
  // Anything longer is data, not a flag.
  static constexpr uint64_t kLargestSignal = 64;

  using Knowledge = std::shared_ptr<const order::View>;

  void Post(Range bytes, const Knowledge& knowledge);

  bool MayHold(uint64_t address) const { return filter_[Slot(address / kPageBytes)].load(std::memory_order_acquire); }
  // Null if there is no signal.
  Knowledge Read(uint64_t address);

 private:
  static constexpr int kFilterBits = 12;
  static constexpr uint64_t kPageBytes = 256;

  using Page = std::array<Knowledge, kPageBytes / kBlockBytes>;

  // Two generations bound the memory: a signal is forgotten after some 100,000 later ones.
  struct Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, Page> young;
    std::unordered_map<uint64_t, Page> old;
  };

  static size_t Slot(uint64_t page) { return page * 0x9e3779b97f4a7c15 >> (64 - kFilterBits); }

  std::array<std::atomic<bool>, size_t{1} << kFilterBits> filter_{};
  std::array<Shard, 16> shards_;
};

}  // namespace belay::check
