// L2 and HBM, which all cores share.
//
// Each is a server that takes requests in the order of their times. A core's copy takes as long as its own port needs,
// or until both servers have got round to it.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "timing/parameters.h"
#include "timing/tape.h"

namespace belay::timing {

// Lines leave in the order in which they came. It keeps its contents from one launch to the next.
class L2Cache {
 public:
  explicit L2Cache(uint64_t bytes) : capacity_(bytes / kLineBytes), dirty_(capacity_) {}

  uint64_t bytes() const { return uint64_t{capacity_} * kLineBytes; }

  uint64_t arrivals() const { return arrivals_; }

  // Returns the number of the line's arrival, from 1. If it was not there, it arrives now.
  uint64_t Touch(uint64_t line, bool writes) {
    if (line / kPageLines != page_number_) [[unlikely]] {
      TurnTo(line / kPageLines);
    }
    uint64_t& arrival = (*page_)[line % kPageLines];
    const bool hit = arrival != 0 && arrivals_ - arrival < capacity_;
    if (!hit) {
      arrival = ++arrivals_;
      newest_ = newest_ + 1 == capacity_ ? 0 : newest_ + 1;
      write_backs_ += std::exchange(dirty_[newest_], 0);
    }
    if (writes) dirty_[hit ? arrival % capacity_ : newest_] = 1;
    return arrival;
  }

  // The written lines that have left since the last call.
  uint64_t TakeWriteBacks() { return std::exchange(write_backs_, 0); }

  // Drops the record of pages that have no line here any more.
  void Tidy();

 private:
  static constexpr uint64_t kPageLines = 2048;
  using Page = std::array<uint64_t, kPageLines>;  // the number of each line's last arrival

  void TurnTo(uint64_t page_number);

  const uint32_t capacity_;
  std::vector<uint8_t> dirty_;  // by arrival, in a ring
  uint64_t arrivals_ = 0;
  uint64_t tidied_at_ = 0;
  uint32_t newest_ = 0;
  uint64_t write_backs_ = 0;
  std::unordered_map<uint64_t, Page> pages_;
  uint64_t page_number_ = UINT64_MAX;
  Page* page_ = nullptr;
};

class MemorySystem {
 public:
  struct Service {
    double port_cycles;   // for which the core's own port is taken
    double served;        // when L2 and HBM are through with it
    double latency;       // from then until its last byte arrives
    double overhead;      // of the port's cycles, those that are due to rows being short
    uint64_t straddling;  // bytes moved only because rows cross the ends of lines
  };

  // In cycles, and then in bytes.
  struct Totals {
    double hbm_busy = 0;
    double l2_busy = 0;
    uint64_t read = 0;
    uint64_t written = 0;
    uint64_t hits = 0;
    uint64_t hbm = 0;
  };

  MemorySystem(const Parameters& chip, L2Cache& cache)
      : chip_(chip),
        cache_(cache),
        hbm_rate_(chip.PerCycle(chip.hbm_gb_per_s)),
        l2_rate_(chip.PerCycle(chip.l2_gb_per_s)) {}

  // Calls come in the order of `now`.
  Service Serve(const Rows& rows, bool stores, bool bypass, uint32_t core, double now);

  const Totals& totals() const { return totals_; }

 private:
  static constexpr uint64_t kLinesInFlight = 4096;

  struct Visit {
    uint64_t address = 0;
    uint32_t core = 0;
    double time = 0;
  };

  bool FollowsAnotherCore(uint64_t address, uint32_t core, double now);

  const Parameters& chip_;
  L2Cache& cache_;
  const double hbm_rate_;
  const double l2_rate_;
  double hbm_free_ = 0;
  double l2_free_ = 0;
  std::array<Visit, 251> visits_;
  // When the latest lines to arrive are in L2, in a ring by their numbers. A hit on one that is on its way must wait.
  std::vector<double> filled_ = std::vector<double>(kLinesInFlight);
  Totals totals_;
};

}  // namespace belay::timing
