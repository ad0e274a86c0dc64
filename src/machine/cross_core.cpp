#include "machine/cross_core.h"

namespace belay::machine {

// A set is safe only if the wait 15 places before it happens first, whatever order the cores ran in.
void CrossCore::Counter::Audit(uint64_t position, uint32_t receiver) {
  const uint64_t number = waits + position;
  if (number < kCounterLimit || overflow) return;
  if (position >= kCounterLimit ||
      signals[position]->view.Of(receiver)[Pipe::kS] < wait_ticks[number % kCounterLimit]) {
    overflow = signals[position];
  }
}

bool CrossCore::Set(const Route& route, Signal& signal) {
  auto& [mutex, meetings] = meetings_[route.senders.first_block % kShards];
  const std::lock_guard lock(mutex);
  Meeting& meeting = meetings[route];
  if (meeting.first_number == 0) meeting.first_number = ++routes_ << 32;
  const uint64_t round = meeting.sets_by_sender[signal.sender]++ - meeting.completed;
  if (round == meeting.rounds.size()) {
    meeting.rounds.emplace_back(0, std::make_shared<Signal>()).second->round = {
        meeting.first_number + meeting.completed + round, route.senders.size(), route.receivers.size()};
  }
  auto& [arrivals, merged] = meeting.rounds[round];
  signal.round = merged->round;
  arrivals == 0 ? void(merged->view = std::move(signal.view)) : merged->view.Join(signal.view);
  if (signal.sender < merged->sender) std::tie(merged->sender, merged->site) = std::tie(signal.sender, signal.site);
  if (++arrivals < route.senders.size()) return false;

  const std::shared_ptr<const Signal> complete = std::move(merged);
  meeting.rounds.pop_front();
  ++meeting.completed;
  grid_.ForEach(route.receivers, [&](uint32_t receiver) {
    Counters& counters = CountersOf(receiver);
    const std::lock_guard inner(counters.mutex);
    counters.entries[{receiver, route.channel}].signals.push_back(complete);
  });
  return true;
}

std::shared_ptr<const CrossCore::Signal> CrossCore::TryWait(uint32_t receiver, uint32_t channel, order::Tick tick) {
  auto& [mutex, counters] = CountersOf(receiver);
  const std::lock_guard lock(mutex);
  Counter& counter = counters[{receiver, channel}];
  if (counter.signals.empty()) return nullptr;
  counter.Audit(0, receiver);
  counter.wait_ticks[counter.waits++ % kCounterLimit] = tick;
  auto signal = std::move(counter.signals.front());
  counter.signals.pop_front();
  return signal;
}

CrossCore::Counts CrossCore::Count(uint32_t receiver, uint32_t channel) {
  auto& [mutex, counters] = CountersOf(receiver);
  const std::lock_guard lock(mutex);
  const Counter& counter = counters[{receiver, channel}];
  return {counter.waits + counter.signals.size(), counter.waits};
}

std::vector<CrossCore::Fault> CrossCore::TakeFaults() {
  decltype(Counters::entries) all;
  for (Counters& counters : counters_) all.merge(counters.entries);
  std::vector<Fault> faults;
  for (auto& [key, counter] : all) {
    const auto [receiver, channel] = key;
    if (channel >= kSoftwareChannel) continue;
    for (size_t position = 0; position < counter.signals.size(); ++position) counter.Audit(position, receiver);
    if (counter.overflow) {
      faults.push_back({counter.overflow, receiver, channel, true});
    } else if (!counter.signals.empty()) {
      faults.push_back({counter.signals.back(), receiver, channel, false});
    }
  }
  return faults;
}

}  // namespace belay::machine
