// The counters through which cores signal each other.
#pragma once

#include <atomic>
#include <boost/container/flat_map.hpp>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "machine/brief_mutex.h"
#include "machine/grid.h"
#include "order/view.h"
#include "report/site.h"

namespace belay::machine {

// Once every sender has set, the counter `channel` of every receiver goes up by one.
struct Route {
  CoreSet senders;
  CoreSet receivers;
  uint32_t channel;

  auto operator<=>(const Route&) const = default;
};

// One use of a route: all its senders arrive, and then all its receivers go on.
struct Round {
  uint64_t number = 0;
  uint32_t senders = 0;
  uint32_t receivers = 0;
};

class CrossCore {
 public:
  // Channels from here up stand for barriers in software, which have no 4-bit counter to overflow.
  static constexpr uint32_t kSoftwareChannel = 64;
  static constexpr uint32_t kCounterLimit = 15;

  struct Signal {
    order::View view;
    const report::Site* site = nullptr;
    uint32_t sender = UINT32_MAX;  // the lowest one
    Round round = {};
  };

  struct Counts {
    uint64_t sets;
    uint64_t waits;
  };

  // A signal that may find the counter full, or that is never waited for.
  struct Fault {
    std::shared_ptr<const Signal> signal;
    uint32_t receiver;
    uint32_t channel;
    bool overflows;
  };

  explicit CrossCore(const Grid& grid) : grid_(grid) {}

  // Takes the signal's view, fills in its round, and returns whether the receivers' counters went up.
  bool Set(const Route& route, Signal& signal);

  // Null if the counter is 0. `tick` is the receiver's scalar epoch when it issued the wait.
  std::shared_ptr<const Signal> TryWait(uint32_t receiver, uint32_t channel, order::Tick tick);

  Counts Count(uint32_t receiver, uint32_t channel);

  // For when all cores have ended. Meaningful only if signals carry their views.
  std::vector<Fault> TakeFaults();

 private:
  struct Counter {
    std::deque<std::shared_ptr<const Signal>> signals;
    std::array<order::Tick, kCounterLimit> wait_ticks{};
    uint64_t waits = 0;
    std::shared_ptr<const Signal> overflow;

    void Audit(uint64_t position, uint32_t receiver);
  };

  struct Meeting {
    boost::container::flat_map<uint32_t, uint64_t> sets_by_sender;
    std::deque<std::pair<uint32_t, std::shared_ptr<Signal>>> rounds;  // arrivals so far, and what they said
    uint64_t completed = 0;
    uint64_t first_number = 0;
  };

  // Blocks that talk among themselves do not hold each other up.
  template <typename Key, typename Value>
  struct alignas(kCacheLineBytes) Shard {
    BriefMutex mutex;
    std::map<Key, Value> entries;
  };
  static constexpr uint32_t kShards = 32;
  using Counters = Shard<std::pair<uint32_t, uint32_t>, Counter>;

  Counters& CountersOf(uint32_t receiver) { return counters_[receiver / grid_.width() % kShards]; }

  Grid grid_;
  std::atomic<uint64_t> routes_ = 0;
  std::array<Shard<Route, Meeting>, kShards> meetings_;  // locked first
  std::array<Counters, kShards> counters_;
};

}  // namespace belay::machine
