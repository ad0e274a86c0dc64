#include "check/core_checker.h"

#include <fmt/format.h>

#include "check/launch_checker.h"
#include "check/wording.h"

namespace belay::check {

using machine::Placement;
using machine::Verb;
using order::Clock;
using report::Kind;
using report::Severity;

CoreChecker::CoreChecker(machine::Core& core, LaunchChecker& launch)
    : core_(core),
      ordering_(core.pipes().ordering()),
      launch_(launch),
      auto_sync_(core.launch().plan.auto_sync && core.identity().kind == CoreKind::kVector),
      orders_vector_work_(core.soc().arch == Arch::k3510) {}

void CoreChecker::MakeRoom(Space space) {
  std::unique_ptr<HotRegions>& hot = memory(space).hot;
  if (!hot) hot = std::make_unique<HotRegions>(space);
  if (hot->HasRoom()) return;
  ++generation_;
  ++version_;
  for (const Access& access : hot->Take()) {
    LogFor(space, access.pipe, access.use, access.tick).AddCold(access);
  }
}

void CoreChecker::FindSlots(const Instruction& instruction, const machine::Placements& placements) {
  ForEachOperand(instruction, placements, [&](const Operand& operand, const Placement&, Use) {
    if (operand.space >= Space::kGm) return;
    if (const auto& hot = memory(operand.space).hot; !hot || !hot->HasRoom()) MakeRoom(operand.space);
  });
  ForEachOperand(instruction, placements, [&](const Operand& operand, const Placement& placement, Use) {
    placement.memo = operand.space < Space::kGm ? &memory(operand.space).hot->Find(operand, placement.bounds) : nullptr;
  });
  placements.memo_generation = generation_;
}

void CoreChecker::CheckOperands(const Instruction& instruction, const machine::Placements& placements, Clock known) {
  ForEachOperand(instruction, placements, [&](const Operand& operand, const Placement& placement, Use use) {
    if (operand.space == Space::kImmediate) return;
    const Probe probe = {operand, placement.bounds, operand.space, instruction.pipe, use};
    HotRegions::Slot* slot = SlotOf(placement);
    if ((slot != nullptr && !known.Covers(slot->Rivals(use))) || MayBeInLogs(probe, known)) {
      ReportRaces(probe, known, slot);
    }
    if (slot == nullptr && HasDirtyLines()) CheckDirtyLines(probe);
  });
}

bool CoreChecker::MayBeInLogs(const Probe& probe, const Clock& known) {
  const Memory& state = memory(probe.space);
  for (uint32_t late = known.LanesBehind(probe.use == Use::kRead ? state.last_write : state.last_use); late != 0;
       late &= late - 1) {
    const auto& logs = state.logs[std::countr_zero(late)];
    for (int use = probe.use == Use::kRead ? 1 : 0; use < kUses; ++use) {
      if (logs[use] && logs[use]->MayOverlap(probe.bounds)) return true;
    }
  }
  return MayMeetGather(probe, known);
}

void CoreChecker::ReportRaces(const Probe& probe, const Clock& known, HotRegions::Slot* slot) {
  uint32_t replaced = 0;
  ForEachHazard(probe, known, [&](const Access& earlier, Range shared) {
    const bool same_instruction =
        earlier.pipe == probe.pipe && earlier.tick == ordering_.now(probe.pipe) && earlier.members == 1;
    if (same_instruction || (earlier.pipe == Pipe::kS && CompilerSynchronizes())) return;
    ReportRace(probe, earlier.site, earlier.pipe, earlier.use, shared);
    if (slot != nullptr && probe.use == Use::kWrite && earlier.tick == slot->written[earlier.pipe])
      replaced |= 1U << Index(earlier.pipe);
  });
  // Whoever uses these bytes next depends on this write alone; naming the earlier one again would be the same bug
  // twice.
  version_ += replaced;
  for (; replaced != 0; replaced &= replaced - 1) slot->written[static_cast<Pipe>(std::countr_zero(replaced))] = 0;
}

void CoreChecker::CheckDirtyLines(const Probe& probe) {
  CloseRecords(probe.bounds);
  Range shared = {};
  if (const Access* store = cache_.FindDirty(probe.region, probe.bounds, shared)) {
    ReportStale(store->site,
                fmt::format("{} {} {} while the value from {} may still be in the scalar cache", core_.call().name,
                            Verb(probe.use), DescribeBytes(Space::kGm, shared), store->site->call.name),
                "the store", CleanAdvice(core_.call().dialect));
  }
}

void CoreChecker::Execute(const Instruction& instruction, const machine::Placements& placements) {
  if (instruction.op == Op::kGather && instruction.src[0].space == Space::kUb) [[unlikely]] {
    return ExecuteGather(instruction, placements);
  }
  if (pending_load_) Synchronize();
  ++instructions_;
  const Pipe pipe = instruction.pipe;
  const Clock known = KnownTo(instruction);
  if (placements.memo_generation != generation_) FindSlots(instruction, placements);

  // Nearly always, one comparison shows that nothing which matters is still in flight.
  Clock rivals;
  bool doubtful = false;
  ForEachOperand(
      instruction,
      placements, [&](const Operand& operand, const Placement& placement, Use use) __attribute__((always_inline)) {
        const HotRegions::Slot* slot = SlotOf(placement);
        if (slot != nullptr) {
          rivals.Join(slot->Rivals(use));
          if (!logs_on_chip_) return;
        } else if (operand.space == Space::kGm) {
          doubtful |= HasDirtyLines();
          if (use == Use::kRead && !written_in_gm_.Meets(placement.bounds)) return;
        } else {
          return;
        }
        rivals.Join(use == Use::kRead ? memory(operand.space).last_write : memory(operand.space).last_use);
      });
  if (doubtful || !known.Covers(rivals)) CheckOperands(instruction, placements, known);

  const report::Site* site = core_.site();
  const Clock now = Clock::Only(pipe, ordering_.now(pipe));
  bool all_defined = instruction.op != Op::kPoison;
  ForEachOperand(
      instruction,
      placements, [&](const Operand& operand, const Placement& placement, Use use) __attribute__((always_inline)) {
        if (HotRegions::Slot* slot = SlotOf(placement)) {
          if (operand.space != Space::kLatch) version_ += slot->Record(pipe, use, now, site) ? 1 : 0;
          all_defined &= slot->defined_in == era_;
        } else if (operand.space == Space::kGm) {
          all_defined &= RecordCopy(operand, placement, pipe, use, site);
        }
      });
  Conclude(instruction, placements, all_defined);
}

void CoreChecker::FollowDefinedness(const Instruction& instruction, const machine::Placements& placements) {
  // Scratch is spoilt again and again, which changes nothing for the other slots.
  if (instruction.op == Op::kPoison && instruction.dst.space != Space::kGm &&
      definedness_.in(instruction.dst.space).None(placements.dst.bounds)) {
    return;
  }
  if (const auto leak = definedness_.Flow(instruction, placements)) {
    core_.Warn(Kind::kUninitialized, "{} {}, which come from memory that nothing has written",
               leak->space == Space::kGm ? "atomically updates" : "writes to GM the contents of",
               DescribeBytes(leak->space, leak->bytes));
  }
  const auto note = [&](HotRegions::Slot* slot, Space space) {
    if (slot == nullptr) return true;
    slot->defined_in = definedness_.in(space).All(slot->bounds) ? era_ : 0;
    return slot->defined_in == era_;
  };
  if (!note(SlotOf(placements.dst), instruction.dst.space)) ++era_;
  for (int i = 0; i < instruction.sources; ++i) {
    HotRegions::Slot* slot = SlotOf(placements.src[i]);
    if (slot != nullptr && slot->defined_in != era_) note(slot, instruction.src[i].space);
  }
}

// The copy vouches for what had finished before it, and for itself only if its pipe had nothing else in flight.
void CoreChecker::PostCopy(const Instruction& store, Range bounds) {
  Clock token = ordering_.known(store.pipe);
  if (token[store.pipe] + 1 == ordering_.now(store.pipe)) ++token[store.pipe];
  token[Pipe::kS] = ordering_.Start(Pipe::kS);
  launch_.signals().Post(bounds, std::make_shared<const order::View>(ordering_.Export(token)));
}

void CoreChecker::Receive(const Operand& place, Pipe carrier, const Clock& follows) {
  const Probe probe = {place, place.bounds(), place.space, carrier, Use::kWrite};
  Clock known = follows;
  known[carrier] = order::kNever;
  ForEachHazard(probe, known, [&](const Access& own, Range shared) {
    const report::Finding::Key key = {Kind::kCoreRace, Severity::kError, core_.site(), own.site};
    if (!core_.IsNew(key)) return;
    core_.Report(
        {key,
         fmt::format("{} writes {} of {} that {} may be {}", core_.call().name, DescribeBytes(place.space, shared),
                     core_.name(), own.site->call.name, Participle(own.use)),
         {{own.site, fmt::format("the {}, on pipe {}", Noun(own.use), Name(own.pipe))},
          {nullptr, "order them with a cross-core flag, set on the pipe of whichever comes first"}}});
  });
  ++instructions_;
  ++version_;
  MakeRoom(place.space);
  memory(place.space)
      .hot->Find(place, probe.bounds)
      .Record(carrier, Use::kWrite, Clock::Only(carrier, ordering_.now(carrier)), core_.site());
  place.ForEachRun([&](Range run) { definedness_.in(place.space).Define(run); });
}

void CoreChecker::Finish() {
  CloseRecords({0, UINT64_MAX}, order::kNever);
  std::vector<Access> accesses = std::move(closed_records_);
  for (auto& logs : memory(Space::kGm).logs) {
    for (auto& log : logs) {
      if (log) log->MoveTo(accesses);
    }
  }
  cache_.MoveStoresTo(accesses);
  launch_.Collect(core_.id(), std::move(accesses), ordering_.TakeViews());
}

void CoreChecker::ReportRace(const Probe& probe, const report::Site* site, Pipe pipe, Use use, Range shared) {
  const report::Finding::Key key = {Kind::kRace, Severity::kError, core_.site(), site};
  if (!core_.IsNew(key)) return;
  core_.Report({key,
                fmt::format("{} {} {} that {} may still be {}", core_.call().name, Verb(probe.use),
                            DescribeBytes(probe.space, shared), site->call.name, Participle(use)),
                {{site, fmt::format("the {}, on pipe {} of {}", Noun(use), Name(pipe), core_.name())}},
                OrderAdvice(core_.call().dialect, pipe, probe.pipe)});
}

void CoreChecker::ReportStale(const report::Site* other, const std::string& message, std::string note,
                              std::string fix) {
  const report::Finding::Key key = {Kind::kStaleCache, Severity::kError, core_.site(), other};
  if (core_.IsNew(key))
    core_.Report({key, message, {{other, std::move(note) + ", on " + core_.name()}}, std::move(fix)});
}

}  // namespace belay::check
