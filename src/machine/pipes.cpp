#include "machine/pipes.h"

#include <algorithm>

#include "machine/core.h"
#include "machine/scheduler.h"
#include "machine/tracer.h"

namespace belay::machine {

using report::Kind;
using report::Severity;

std::string DescribeFlag(Dialect dialect, Pipe from, Pipe to, uint32_t id) {
  return dialect == Dialect::kAscendC ? fmt::format("flag {}_{} id {}", Name(from), Name(to), id)
                                      : fmt::format("flag PIPE_{} to PIPE_{} id {}", Name(from), Name(to), id);
}

Pipes::Pipes(Core& core, uint32_t id, bool ordered)
    : core_(core), ordered_(ordered), traced_(core.launch().tracer != nullptr ? 1 : 0), ordering_(id) {
  if (traced_ != 0) tracer_ = core.launch().tracer->Trace(core);
}

Pipes::~Pipes() = default;

template <typename Work>
void Pipes::Submit(Pipe pipe, const Work& work) {
  if (!IsStalled(pipe) && Run(pipe, work)) [[likely]] {
    if (stalled()) Drain();
  } else {
    Enqueue(pipe, {work, core_.site()});
  }
}

Pipes::Flag& Pipes::flag(FlagName name) {
  Flag*& state = flag_by_name_[name.id][Index(name.from)][Index(name.to)];
  if (state == nullptr) [[unlikely]] {
    state = &flags_.emplace_back();
    state->name = name;
  }
  return *state;
}

void Pipes::Enqueue(Pipe pipe, Step step) {
  // The chip's queues are far shorter; a full one stops issue.
  constexpr size_t kLongestQueue = 4096;
  queues_[Index(pipe)].push_back(step);
  stalled_ |= 1U << Index(pipe);
  if (!draining_) AwaitQueue(pipe, pipe == Pipe::kS ? 0 : kLongestQueue);
}

void Pipes::Issue(const Instruction& instruction) { Submit(instruction.pipe, instruction); }

void Pipes::SetFlag(Pipe from, Pipe to, uint32_t id) {
  if (TrySetFlag(from, to, id, [&] { return core_.site(); })) return;
  const Set set = {{from, to, static_cast<uint8_t>(id)}};
  Flag& state = flag(set);
  if (ordered_) {
    if (state.sets > state.waits && core_.IsNew({Kind::kFlag, Severity::kError, core_.site(), state.last_set})) {
      core_.Report({{Kind::kFlag, Severity::kError, core_.site(), state.last_set},
                    fmt::format("{} sets {} again with no wait in between", core_.call().name,
                                DescribeFlag(core_.call().dialect, from, to, id)),
                    {{state.last_set, fmt::format("the earlier set, on {}", core_.name())}}});
    }
    state.last_set = core_.site();
  }
  ++state.sets;
  Submit(from, set);
}

void Pipes::WaitFlag(Pipe from, Pipe to, uint32_t id) {
  if (TryWaitFlag(from, to, id)) return;
  const Wait wait = {{from, to, static_cast<uint8_t>(id)}};
  ++flag(wait).waits;
  Submit(to, wait);
}

void Pipes::Order(Pipe from, Pipe to) {
  if ((stalled_ | traced_) == 0) {
    if (ordered_) Acquire(to, ordering_.Release(from));
    return;
  }
  Submit(from, Set{{from, to, kOwnId}});
  Submit(to, Wait{{from, to, kOwnId}});
}

void Pipes::Recycle(Pipe from, Pipe to) {
  if (tracer_) {
    const int pair = Index(from) * kPipes + Index(to);
    const uint32_t turn = (turns_ ^= uint64_t{1} << pair) >> pair & 1;
    tracer_->Set(from, to, Tracer::kLibraryIds + turn);
    tracer_->Wait(from, to, Tracer::kLibraryIds + 1 - turn);
    tracer_->Assume();
  }
  const Tracer::Mute mute(tracer());
  Order(from, to);
}

void Pipes::Barrier(Pipe pipe) {
  if (pipe != Pipe::kAll) return Submit(pipe, Fence{});
  for (int each = 0; each < kPipes && stalled(); ++each) AwaitQueue(static_cast<Pipe>(each), 0);
  if (tracer_) tracer_->Barrier(pipe);
  if (ordered_) Learn(ordering_.ReleaseAll());
}

void Pipes::Signal(Pipe pipe, const Route& route) {
  core_.Synchronize();
  Submit(pipe, route);
}

void Pipes::Receive(Pipe pipe, uint32_t channel) {
  core_.Synchronize();
  const Reception reception = {channel, ordering_.now(Pipe::kS)};
  // With nothing queued, there is nothing to do meanwhile.
  while (pipe == Pipe::kS && !stalled()) {
    if (Run(pipe, reception)) return;
    if (!Block()) break;
  }
  Submit(pipe, reception);
}

void Pipes::Learn(const order::Clock& token) {
  ordering_.Acquire(Pipe::kS, token);
  for (int index = Index(Pipe::kS) + 1; index < kPipes; ++index) {
    const auto pipe = static_cast<Pipe>(index);
    if (IsStalled(pipe)) {
      queues_[index].push_back({token, nullptr});
    } else {
      ordering_.Acquire(pipe, token);
    }
  }
}

bool Pipes::Run(Pipe /*pipe*/, const Instruction& instruction) {
  if (instruction.unit_flag != UnitFlag::kOff) [[unlikely]] {
    return RunWithUnitFlag(instruction);
  }
  core_.Execute(instruction);
  return true;
}

bool Pipes::Run(Pipe pipe, Set set) {
  Flag& state = flag(set);
  if (tracer_) tracer_->Set(pipe, set.to, set.id);
  if (state.raised++ == 0) [[likely]] {
    if (ordered_) state.token = ordering_.Release(pipe);
  } else if (ordered_) {
    backlog_.emplace_back(set, ordering_.Release(pipe));
  }
  return true;
}

bool Pipes::Run(Pipe pipe, Wait wait) {
  Flag& state = flag(wait);
  if (state.raised == 0) return false;
  --state.raised;
  if (tracer_) tracer_->Wait(wait.from, pipe, wait.id);
  if (!ordered_) return true;
  Acquire(pipe, state.token);
  if (state.raised > 0) [[unlikely]] {
    const auto next = std::ranges::find(backlog_, FlagName{wait}, [](const auto& entry) { return entry.first; });
    state.token = next->second;
    backlog_.erase(next);
  }
  return true;
}

bool Pipes::Run(Pipe pipe, Fence /*fence*/) {
  if (tracer_) tracer_->Barrier(pipe);
  ordering_.Barrier(pipe);
  return true;
}

bool Pipes::Run(Pipe pipe, const order::Clock& token) {
  ordering_.Acquire(pipe, token);
  return true;
}

bool Pipes::Run(Pipe pipe, const Route& route) {
  CrossCore::Signal signal = {ordered_ ? ordering_.Export(pipe) : order::View(), core_.site(), core_.id()};
  if (core_.launch().cross_core.Set(route, signal)) Wake(route.receivers);
  if (tracer_) tracer_->Signal(pipe, signal.round);
  core_.NoteProgress();
  return true;
}

bool Pipes::Run(Pipe pipe, Reception reception) {
  const auto signal = core_.launch().cross_core.TryWait(core_.id(), reception.channel, reception.tick);
  if (!signal) return false;
  if (tracer_) tracer_->Receive(pipe, signal->round);
  if (core_.soc().arch == Arch::k3510) Acquire(pipe, core_.TakeParcels(signal->view));
  if (ordered_) Acquire(pipe, ordering_.Import(pipe, signal->view));
  return true;
}

// An Mmad waits for its part of L0C to be empty, a Fixpipe for it to be full.
bool Pipes::RunWithUnitFlag(const Instruction& instruction) {
  constexpr uint32_t kUnitBytes = 512;
  const bool producer = instruction.pipe == Pipe::kM;
  const Operand& accumulator = producer ? instruction.dst : instruction.src[0];
  // Pieces of one Fixpipe may share units, so only the first waits.
  const bool waits = !instruction.continues;
  units_.resize(core_.soc().capacity(Space::kL0c) / kUnitBytes);
  const auto each_unit = [&](auto visit) {
    accumulator.ForEachRun([&](Range run) {
      const uint64_t end = std::min<uint64_t>(CeilDiv(run.end, kUnitBytes), units_.size());
      for (uint64_t unit = run.begin / kUnitBytes; unit < end; ++unit) visit(units_[unit]);
    });
  };
  bool ready = true;
  each_unit([&](const Unit& unit) { ready = ready && unit.full != producer; });
  if (waits && !ready) return false;
  if (ordered_) {
    each_unit([&](const Unit& unit) {
      if (unit.full != producer) ordering_.Acquire(instruction.pipe, unit.token);
    });
  }
  constexpr uint32_t kBytesPerId = 8 << 10;
  const uint32_t id = Tracer::kLibraryIds + accumulator.address / kBytesPerId % (Tracer::kIds / 2);
  const Pipe other = producer ? Pipe::kFix : Pipe::kM;
  if (tracer_ && waits) tracer_->Trail(other, instruction.pipe, id);
  core_.Execute(instruction);
  if (instruction.unit_flag == UnitFlag::kFlip) {
    if (tracer_) tracer_->Set(instruction.pipe, other, id);
    const Unit flipped = {ordering_.Release(instruction.pipe), producer};
    each_unit([&](Unit& unit) { unit = flipped; });
  }
  return true;
}

bool Pipes::Drain() {
  if (draining_) return false;
  draining_ = true;
  bool any = false;
  for (bool moved = true; moved; any = any || moved) {
    moved = false;
    for (int index = 0; index < kPipes; ++index) {
      auto& queue = queues_[index];
      for (; !queue.empty(); queue.pop_front(), moved = true) {
        const Core::SiteOverride at(core_, queue.front().site);
        if (!std::visit([&](const auto& work) { return Run(static_cast<Pipe>(index), work); }, queue.front().work))
          break;
      }
      if (queue.empty()) stalled_ &= ~(1U << index);
    }
  }
  draining_ = false;
  return any;
}

void Pipes::AwaitQueue(Pipe pipe, size_t longest) {
  while (queues_[Index(pipe)].size() > longest) {
    if (Drain()) continue;
    const bool others_can_help = std::ranges::any_of(queues_, [](const auto& queue) {
      return !queue.empty() && std::holds_alternative<Reception>(queue.front().work);
    });
    if (others_can_help && Block()) continue;
    // A core that waits for one that has failed is no second bug.
    if (others_can_help && FailedBeforeHalt()) core_.Stop();
    ReportDeadlock();
  }
}

std::string Pipes::Describe(Pipe pipe, const Step& step) {
  const auto times = [](auto count) { return fmt::format("{} time{}", count, count == 1 ? "" : "s"); };
  const Call& call = step.site->call;
  if (const auto* wait = std::get_if<Wait>(&step.work)) {
    if (wait->id == kOwnId)
      return fmt::format("{} waits on pipe {} for pipe {}", call.name, Name(pipe), Name(wait->from));
    return fmt::format("{} waits on pipe {} for {}, which is set {} and waited for {}", call.name, Name(pipe),
                       DescribeFlag(call.dialect, wait->from, wait->to, wait->id), times(flag(*wait).sets),
                       times(flag(*wait).waits));
  }
  if (const auto* reception = std::get_if<Reception>(&step.work)) {
    const auto [sets, waits] = core_.launch().cross_core.Count(core_.id(), reception->channel);
    if (reception->channel >= CrossCore::kSoftwareChannel)
      return fmt::format("{} waits for cores that never come", call.name);
    return fmt::format("{} waits for cross-core flag {}, which is fully set {} and waited for {}", call.name,
                       reception->channel, times(sets), times(waits + 1));
  }
  return fmt::format("{} waits on pipe {} for a unit flag of L0C that is never flipped", call.name, Name(pipe));
}

void Pipes::ReportDeadlock() {
  // Blame first a wait whose set was never issued: the other pipes may only be waiting behind it.
  std::vector<report::Note> stalls;
  for (int index = kPipes - 1; index >= 0; --index) {
    if (queues_[index].empty()) continue;
    const Step& step = queues_[index].front();
    const auto* wait = std::get_if<Wait>(&step.work);
    const bool root = wait == nullptr || flag(*wait).sets < flag(*wait).waits;
    stalls.insert(root ? stalls.begin() : stalls.end(), {step.site, Describe(static_cast<Pipe>(index), step)});
  }
  report::Finding finding = {
      {Kind::kDeadlock, Severity::kFatal, stalls[0].site}, stalls[0].text, {stalls.begin() + 1, stalls.end()}};
  const Grid& grid = core_.launch().plan.grid;
  if (const uint32_t resident = ResidentBlocks(core_.launch().plan); grid.blocks > resident) {
    finding.notes.push_back({nullptr, fmt::format("only {} of the launch's {} blocks fit on {} at once", resident,
                                                  grid.blocks, core_.soc().name)});
  }
  core_.Report(std::move(finding));
  core_.Stop();
}

void Pipes::Finish() {
  for (int each = 0; each < kPipes && stalled(); ++each) AwaitQueue(static_cast<Pipe>(each), 0);
  if (!ordered_) return;
  Learn(ordering_.ReleaseAll());
  for (const Flag& state : flags_) {
    if (state.raised == 0) continue;
    const Call& call = state.last_set->call;
    core_.Report({{Kind::kFlag, Severity::kWarning, state.last_set},
                  fmt::format("{} leaves {} raised when the kernel ends; it survives into the next kernel", call.name,
                              DescribeFlag(call.dialect, state.name.from, state.name.to, state.name.id))});
  }
}

}  // namespace belay::machine
