// The 950's writes from one core into the memory of another in its block.
//
// The writer fills a mirror of that memory and posts a copy of the bytes. The owner takes them in when a cross-core
// flag tells it that the write is over, so no core ever touches another's memory, and the verdict does not depend on
// timing.
#pragma once

#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "order/view.h"
#include "report/site.h"

namespace belay::machine {

// A cube core finds the UB of its second vector core at this address.
constexpr uint64_t kSecondUb = 1 << 19;

// A place in one core's pipe.
struct Moment {
  uint32_t core;
  Pipe pipe;
  order::Tick tick;

  bool IsIn(const order::View& view) const { return view.Of(core)[pipe] >= tick; }
};

struct Parcel {
  Operand place;  // in the receiver's memory
  std::vector<std::byte> bytes;
  Moment written;
  order::Clock follows;  // the receiver's work that was known to be over before the write
  const report::Site* site;
};

class Parcels {
 public:
  void Post(uint32_t receiver, Parcel parcel) {
    const std::lock_guard lock(mutex_);
    by_receiver_[receiver].push_back(std::move(parcel));
  }

  // Those whose writes are in the view or, with none, all of them.
  std::list<Parcel> Take(uint32_t receiver, const order::View* view) {
    const std::lock_guard lock(mutex_);
    std::list<Parcel>& waiting = by_receiver_[receiver];
    std::list<Parcel> taken;
    for (auto next = waiting.begin(); next != waiting.end();) {
      const auto parcel = next++;
      if (view == nullptr || parcel->written.IsIn(*view)) taken.splice(taken.end(), waiting, parcel);
    }
    return taken;
  }

  // After the last core.
  const auto& undelivered() const { return by_receiver_; }

 private:
  std::mutex mutex_;
  std::map<uint32_t, std::list<Parcel>> by_receiver_;
};

}  // namespace belay::machine
