// Ordering through GM: a scalar load that sees a small write learns what its writer knew.
//
// This is how polling works. Writers post to the board before they write, and readers look at it after they load.
#pragma once

#include <atomic>
#include <boost/container/small_vector.hpp>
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

  bool MayHold(Range bytes) const {
    return bytes.end > lowest_.load(std::memory_order_acquire) &&
           bytes.begin < highest_.load(std::memory_order_acquire);
  }
  // What all the signals in these bytes say; null if there is none.
  Knowledge Read(Range bytes);

 private:
  static constexpr int kFilterBits = 12;
  static constexpr uint64_t kPageBytes = 64 * kBlockBytes;

  // No two of a page's signals share a block.
  struct Signal {
    uint64_t blocks;
    Knowledge knowledge;
  };
  using Page = boost::container::small_vector<Signal, 1>;

  // Two generations bound the memory: a signal is forgotten after some 100,000 later ones.
  struct alignas(kCacheLineBytes) Shard {
    std::mutex mutex;
    uint64_t last_number = 0;
    Page* last_page = nullptr;
    size_t young_signals = 0;
    std::unordered_map<uint64_t, Page> young;
    std::unordered_map<uint64_t, Page> old;

    Page& Open(uint64_t number);
  };

  static size_t Slot(uint64_t page) { return page * 0x9e3779b97f4a7c15 >> (64 - kFilterBits); }
  template <typename Visit>
  static void ForEachPage(Range bytes, Visit visit);
  static void Post(Page& page, uint64_t blocks, const Knowledge& knowledge);

  std::atomic<uint64_t> lowest_ = UINT64_MAX;
  std::atomic<uint64_t> highest_ = 0;
  std::array<std::atomic<bool>, size_t{1} << kFilterBits> filter_{};
  std::array<Shard, 16> shards_;
};

}  // namespace belay::check
