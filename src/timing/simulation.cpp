// Each core's scalar unit issues its tape into one queue per pipe, and each pipe works through its queue. A core runs
// ahead for as long as it depends on nothing outside it. Only copies through GM wait for their turn in a global order
// of time, a slice at a time, so that cores share the bandwidth fairly.
#include "timing/simulation.h"

#include <queue>

#include "timing/core_state.h"

namespace belay::timing {
namespace {

using machine::Round;
using Core = CoreState;

constexpr uint64_t kSliceBytes = 16 << 10;
constexpr uint64_t kEventsPerReport = 1 << 16;
constexpr int kScalar = Index(Pipe::kS);
// Turns that are no pipe's.
constexpr int kChoice = kPipes;
constexpr int kNextBlock = kPipes + 1;

struct Meeting {
  uint32_t arrivals = 0;
  uint32_t departures = 0;
  Token token;
  std::vector<std::pair<Core*, int>> waiting;
};

// The cores that take one block after another.
struct Slot {
  uint32_t running = 0;
  double end = 0;
};

struct Turn {
  double time;
  uint32_t core;
  int pipe;

  auto operator<=>(const Turn&) const = default;
};

class Simulation {
 public:
  Simulation(Recording& recording, const Parameters& chip, uint32_t slots, L2Cache& cache, size_t most_spans)
      : recording_(recording), chip_(chip), memory_(chip, cache), cores_(slots * kCoresPerSlot), slots_(slots) {
    outcome_.activities.resize(recording.sites.size());
    outcome_.lanes.resize(cores_.size() * kPipes);
    outcome_.timeline = Timeline(most_spans, recording.store.bytes() / sizeof(Event));
  }

  Outcome Run() {
    dispatched_ = chip_.launch;
    for (uint32_t slot = 0; slot < slots_.size(); ++slot) StartBlock(slot);
    outcome_.start_up = dispatched_;
    do {
      while (!woken_.empty() || !turns_.empty()) woken_.empty() ? TakeTurn() : AdvanceWoken();
    } while (ReleaseStuck());
    for (const auto& core : cores_) {
      if (!core) continue;
      if (core->running) throw std::runtime_error("its cores wait for each other in the model");
      ++outcome_.cores[Index(KindOfCore(core->number))];
    }
    outcome_.memory = memory_.totals();
    return std::move(outcome_);
  }

 private:
  void StartBlock(uint32_t slot) {
    const machine::Grid& grid = recording_.grid;
    if (next_block_ == grid.blocks) return;
    const uint32_t first = next_block_++ * grid.width();
    dispatched_ = std::max(dispatched_, now_) + chip_.dispatch;
    const auto give = [&](uint32_t member, const Tape& tape) {
      const uint32_t number = slot * kCoresPerSlot + member;
      if (!cores_[number]) cores_[number] = std::make_unique<Core>();
      Core& core = *cores_[number];
      core.number = number;
      if (!std::exchange(core.running, true)) {
        ++slots_[slot].running;
        core.sources.clear();
        core.current = 0;
        core.clock = dispatched_;
        Wake(core, kScalar);
      }
      core.sources.push_back({{recording_.store, tape}, std::vector<Flag>(tape.flags)});
    };
    for (uint32_t member = 0; member < grid.width(); ++member) {
      give(member + 1 - grid.cubes, recording_.tapes[first + member]);
      if (const Tape& deputy = recording_.tapes[grid.size() + first + member]; !deputy.chunks.empty()) give(0, deputy);
    }
  }

  void Wake(Core& core, int pipe) {
    core.ready |= 1U << pipe;
    woken_.push_back(&core);
  }

  void AdvanceWoken() {
    Core& core = *woken_.front();
    woken_.pop_front();
    Advance(core);
  }

  void TakeTurn() {
    const Turn turn = turns_.top();
    turns_.pop();
    now_ = std::max(now_, turn.time);
    if (turn.pipe == kNextBlock) return StartBlock(turn.core / kCoresPerSlot);
    Core& core = *cores_[turn.core];
    if (turn.pipe != kChoice) core.units[turn.pipe].parked = false;
    core.ready |= 1U << turn.pipe % kPipes;
    Advance(core);
  }

  // Blocks may take other places here than they did on the host, and then wait for one that has not started.
  bool ReleaseStuck() {
    for (auto& [number, meeting] : meetings_) {
      if (meeting.waiting.empty()) continue;
      meeting.arrivals = UINT32_MAX / 2;
      meeting.token.from = LaneOf(meeting.waiting[0].first->number, Pipe::kS);
      Release(meeting);
    }
    return !woken_.empty();
  }

  void Release(Meeting& meeting) {
    for (const auto& [core, pipe] : std::exchange(meeting.waiting, {})) {
      core->units[pipe].parked = false;
      Wake(*core, pipe);
    }
  }

  void Advance(Core& core) {
    while (core.ready != 0) {
      const int pipe = std::bit_width(core.ready) - 1;
      core.ready &= ~(1U << pipe);
      Unit& unit = core.units[pipe];
      while (!unit.empty() && !unit.parked && Step(core, pipe, unit.front())) {
        ++unit.head;
        core.ready |= 1U << kScalar;
      }
      if (pipe == kScalar && unit.empty()) Issue(core);
    }
    const auto is_over = [](Source& source) { return source.tape.AtEnd(); };
    if (!core.running || !std::ranges::all_of(core.sources, is_over) || !std::ranges::all_of(core.units, &Unit::empty))
      return;
    core.running = false;
    Slot& slot = slots_[core.number / kCoresPerSlot];
    slot.end = std::max({slot.end, core.clock, std::ranges::max_element(core.units, {}, &Unit::end)->end()});
    outcome_.cycles = std::max(outcome_.cycles, slot.end);
    if (--slot.running == 0) turns_.push({slot.end, core.number, kNextBlock});
  }

  // Between requests, a cube core serves the client that asked first.
  bool ChooseSource(Core& core) {
    std::optional<double> earliest;
    size_t chosen = 0;
    for (size_t i = 0; i < core.sources.size(); ++i) {
      TapeReader& tape = core.sources[i].tape;
      if (tape.AtEnd()) continue;
      double time = 0;
      if (tape.Peek<Event>().action == Action::kRequest) {
        Meeting& meeting = meetings_[tape.Peek<Round>(sizeof(Event)).number];
        if (meeting.arrivals == 0) {
          if (meeting.waiting.empty()) meeting.waiting.emplace_back(&core, kScalar);
          continue;
        }
        time = meeting.token.done;
      }
      if (!earliest || time < *earliest) std::tie(earliest, chosen) = std::pair(time, i);
    }
    if (!earliest) return false;
    if (*earliest > now_) return turns_.push({*earliest, core.number, kChoice}), false;
    core.current = chosen;
    return true;
  }

  // Stops at a full queue, and after anything for the scalar unit's own.
  void Issue(Core& core) {
    while (core.running) {
      TapeReader* tape = &core.sources[core.current].tape;
      if (tape->AtEnd() || tape->Peek<Event>().action == Action::kRequest) {
        if (!ChooseSource(core)) return;
        tape = &core.sources[core.current].tape;
      }
      const auto event = tape->Peek<Event>();
      const int pipe = Index(event.pipe) % kPipes;
      Unit& unit = core.units[pipe];
      if (unit.tail - unit.head == kQueueDepth) return;
      tape->Take<Event>();
      if (++events_ % kEventsPerReport == 0) ReportProgress();
      if (event.action == Action::kScalar) {
        DoChore(core, event);
        continue;
      }

      Entry& entry = unit.queue[unit.tail % kQueueDepth];
      if (!Prepare(core, entry, event, pipe)) continue;
      const bool is_instruction = event.action <= Action::kTransfer;
      const double cost = (event.detail & kContinues) != 0 ? 0
                          : is_instruction
                              ? chip_.issue
                              : chip_.flag_issue + ((event.detail & kFromQueue) != 0 ? chip_.queue_call : 0);
      PipeLoad& load = outcome_.lanes[LaneOf(core.number, Pipe::kS)];
      load.busy += cost;
      load.occupied += cost;
      entry.time = core.clock = std::max(core.clock, entry.time) + cost;
      if (unit.tail++ == unit.head) core.ready |= 1U << pipe;
      if (pipe == kScalar) return;
    }
  }

  // Takes the event's payload and links a wait with its set. False if the event turns out to be of no use.
  bool Prepare(Core& core, Entry& entry, const Event& event, int pipe) {
    Source& source = core.sources[core.current];
    entry.event = event;
    if (event.action == Action::kTransfer) {
      entry.rows = source.tape.Take<Rows>();
    } else if (event.action >= Action::kSignal) {
      entry.round = source.tape.Take<Round>();
      return entry.round.receivers > 0 || recording_.posts_read.contains(entry.round.number);
    } else if (event.action >= Action::kSet && event.action <= Action::kTrail) {
      Flag& flag = source.flags[event.amount];
      if (event.action == Action::kSet) {
        if (flag.set != nullptr) flag.set->set = {};
        flag.set = &entry;
        entry.set = {&flag};
      } else if (flag.set == nullptr) {
        entry.token = flag.token;
      } else {
        entry.token = {};
        std::exchange(flag.set, nullptr)->set = {nullptr, &entry, pipe};
      }
    }
    return true;
  }

  void DoChore(Core& core, const Event& event) {
    const std::array each = {chip_.scalar_access, chip_.gm_latency, chip_.matmul_step, chip_.constant_matmul_step};
    const double start = std::exchange(core.clock, core.clock + each[event.detail] * event.amount);
    outcome_.activities[event.site][kScalar].count += event.detail == Index(Chore::kCacheMiss) ? 0 : event.amount;
    Occupy(core, kScalar, event.site, start, core.clock, core.clock);
  }

  // False if the entry must wait.
  bool Step(Core& core, int pipe, Entry& entry) {
    Unit& unit = core.units[pipe];
    const Event event = entry.event;
    const double start = std::max(unit.free, entry.time);
    switch (event.action) {
      case Action::kWork:
        Work(core, pipe, event, (event.detail & kFenced) != 0 ? std::max(start, unit.done) : start);
        break;
      case Action::kTransfer:
        if (!Transfer(core, pipe, entry, start)) return false;
        break;
      case Action::kSet:
        Set(core, entry, {std::max(start, unit.done), unit.last_start, LaneOf(core.number, event.pipe)});
        break;
      case Action::kWait:
      case Action::kTrail:
        if (entry.token.from == kNoLane) return false;
        if (event.action == Action::kTrail) unit.trails = std::exchange(entry.token.done, entry.token.last_start);
        Stall(core, pipe, event.site, start, entry.token);
        break;
      case Action::kBarrier:
        if (!Barrier(core, pipe, event, start)) return false;
        break;
      case Action::kSignal:
        Signal(entry.round, {std::max(start, unit.done), 0, LaneOf(core.number, event.pipe)});
        break;
      default:
        if (!Receive(core, pipe, entry, start)) return false;
    }
    entry.time = start;
    if (pipe == kScalar) core.clock = std::max(core.clock, unit.free);
    return true;
  }

  // Returns the time that this adds to the pipe's being busy.
  double Occupy(Core& core, int pipe, SiteId site, double start, double free, double done) {
    Unit& unit = core.units[pipe];
    const Lane lane = LaneOf(core.number, static_cast<Pipe>(pipe));
    const double from = std::max(start, unit.done);
    unit.free = free;
    unit.done = std::max({from, done, unit.trails});
    outcome_.activities[site][pipe].busy += unit.done - from;
    outcome_.lanes[lane].busy += unit.done - from;
    outcome_.lanes[lane].occupied += free - start;
    outcome_.timeline.Add({from, static_cast<float>(unit.done - from), lane, site});
    return unit.done - from;
  }

  void Work(Core& core, int pipe, const Event& event, double start) {
    const Overhead overhead = event.pipe == Pipe::kV   ? chip_.vector
                              : event.pipe == Pipe::kM ? chip_.cube
                              : event.pipe == Pipe::kS ? Overhead()
                                                       : chip_.move;
    const double free = start + event.amount + overhead.gap;
    core.units[pipe].last_start = start;
    ++outcome_.activities[event.site][pipe].count;
    Occupy(core, pipe, event.site, start, free, free + overhead.latency);
  }

  // Uses up the entry's rows, a slice in each turn.
  bool Transfer(Core& core, int pipe, Entry& entry, double start) {
    Unit& unit = core.units[pipe];
    if (start > now_) {
      unit.parked = true;
      turns_.push({start, core.number, pipe});
      return false;
    }
    const Event& event = entry.event;
    Rows& rest = entry.rows;
    Activity& activity = outcome_.activities[event.site][pipe];
    if (!unit.copy_start) {
      unit.copy_start = start;
      if ((event.detail & kContinues) == 0) unit.last_start = start, ++activity.count;
      activity.rows += rest.count;
      activity.bytes += rest.count * rest.bytes;
    }
    Rows slice = rest;
    if (rest.bytes <= kSliceBytes) {
      slice.count = std::min<uint64_t>(rest.count, kSliceBytes / RoundUp(uint64_t{rest.bytes}, kSectorBytes));
    } else {
      slice.address += unit.row_offset;
      slice.bytes = std::min<uint64_t>(rest.bytes - unit.row_offset, kSliceBytes - slice.address % kLineBytes);
      slice.count = 1;
      unit.row_offset = (unit.row_offset + slice.bytes) % rest.bytes;
    }
    if (unit.row_offset == 0) {
      rest.address += slice.count * rest.pitch;
      rest.count -= slice.count;
    }
    const auto [port_cycles, served, latency, overhead, straddling] =
        memory_.Serve(slice, (event.detail & kStore) != 0, (event.detail & kBypass) != 0, core.number, now_);
    activity.straddling += straddling;
    // The port may have requests in flight for as long as one takes.
    unit.free = std::max(start + port_cycles, served - latency);
    activity.overhead += overhead - (unit.free - start);
    if (rest.count > 0) return Transfer(core, pipe, entry, unit.free);

    const double begun = *std::exchange(unit.copy_start, std::nullopt);
    const double least = (event.detail & kContinues) != 0 ? 0 : std::max<double>(chip_.copy_gap, event.amount);
    const double free = std::max(unit.free, begun + least);
    // Overhead is all the busy time that is neither bandwidth nor a wait for it.
    const double queued = unit.done <= begun ? std::max(served - free, 0.0) : 0;
    const double busy = Occupy(core, pipe, event.site, begun, free, std::max(free, served) + latency);
    activity.overhead += busy - queued;
    return true;
  }

  static void Set(Core& core, const Entry& entry, const Token& token) {
    const auto [flag, wait, waiting_pipe] = entry.set;
    if (flag != nullptr) *flag = {token};
    if (wait == nullptr) return;
    wait->token = token;
    core.ready |= 1U << waiting_pipe;
  }

  // Counts only the time in which the pipe has nothing under way.
  void Stall(Core& core, int pipe, SiteId site, double start, const Token& token, double flight = 0) {
    Unit& unit = core.units[pipe];
    const double idle_from = std::max(start, unit.done);
    unit.free = std::max(start, token.done + flight);
    Activity& activity = outcome_.activities[site][pipe];
    ++activity.waits;
    if (unit.free <= idle_from) return;
    activity.stalled += unit.free - idle_from;
    outcome_.timeline.Add({idle_from, static_cast<float>(unit.free - idle_from),
                           LaneOf(core.number, static_cast<Pipe>(pipe)), site, token.from, 0,
                           static_cast<float>(flight)});
  }

  bool Barrier(Core& core, int pipe, const Event& event, double start) {
    Unit& unit = core.units[pipe];
    if (event.pipe != Pipe::kAll) {
      unit.free = std::max(start, unit.done);
      ++outcome_.activities[event.site][pipe].waits;
      outcome_.activities[event.site][pipe].stalled += unit.free - start;
      return true;
    }
    if (!std::all_of(core.units.begin() + 1, core.units.end(), [](const Unit& other) { return other.empty(); }))
      return false;
    const Unit* last = std::ranges::max_element(core.units, {}, &Unit::end);
    Stall(core, pipe, event.site, start,
          {last->end(), 0, LaneOf(core.number, static_cast<Pipe>(last - core.units.data()))});
    return true;
  }

  void Signal(const Round& round, const Token& token) {
    Meeting& meeting = meetings_[round.number];
    if (token.done >= meeting.token.done) meeting.token = token;
    if (++meeting.arrivals >= round.senders) Release(meeting);
  }

  bool Receive(Core& core, int pipe, const Entry& entry, double start) {
    Meeting& meeting = meetings_[entry.round.number];
    if (meeting.arrivals < entry.round.senders) {
      core.units[pipe].parked = true;
      meeting.waiting.emplace_back(&core, pipe);
      return false;
    }
    const double flight = chip_.gm_latency * ((entry.event.detail & kThroughGm) != 0 ? 2 : 1);
    Stall(core, pipe, entry.event.site, start, meeting.token, flight);
    if (++meeting.departures == entry.round.receivers) meetings_.erase(entry.round.number);
    return true;
  }

  void ReportProgress() {
    recording_.progress.Timed(static_cast<double>(recording_.store.bytes_read()) / recording_.store.bytes());
  }

  Recording& recording_;
  const Parameters& chip_;
  MemorySystem memory_;
  std::vector<std::unique_ptr<Core>> cores_;
  std::vector<Slot> slots_;
  uint32_t next_block_ = 0;
  double dispatched_ = 0;
  double now_ = 0;
  uint64_t events_ = 0;
  std::deque<Core*> woken_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::unordered_map<uint64_t, Meeting> meetings_;
  Outcome outcome_;
};

}  // namespace

Outcome Simulate(Recording& recording, const Parameters& chip, uint32_t resident_blocks, L2Cache& cache,
                 size_t most_spans) {
  return Simulation(recording, chip, resident_blocks, cache, most_spans).Run();
}

}  // namespace belay::timing
