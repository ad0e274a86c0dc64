// The core's checker, for instructions that a loop replays.
//
// Once a loop has settled, an instruction meets the same slots and the same pipes every time. Its routine lists the few
// ticks that must be compared and set. Whatever could lengthen the list changes the checker's version.
#include "check/core_checker.h"

namespace belay::check {

using order::Clock;

CoreChecker::Routine::Routine() = default;

bool CoreChecker::Plan(Routine& routine, const Instruction& instruction, const machine::Placements& placements) {
  const Pipe pipe = instruction.pipe;
  routine.dialect = core_.call().dialect;
  routine.in_gm = nullptr;
  routine.marks.clear();
  routine.rivals.clear();
  if (instruction.op == Op::kPoison) return false;
  bool fits = true;
  const auto heed = [&](const Clock& last) {
    for (uint32_t lanes = Clock().LanesBehind(last); lanes != 0; lanes &= lanes - 1) {
      const auto lane = static_cast<Pipe>(std::countr_zero(lanes));
      const Routine::Rival rival = {&last.At(lane), &ordering_.known(pipe).At(lane)};
      if ((lane == pipe && IsFenced(instruction)) || std::ranges::count(routine.rivals, rival) > 0) continue;
      fits &= routine.rivals.size() < routine.rivals.capacity();
      if (fits) routine.rivals.push_back(rival);
    }
  };
  ForEachOperand(instruction, placements, [&](const Operand& operand, const machine::Placement& placement, Use use) {
    if (HotRegions::Slot* slot = SlotOf(placement)) {
      slot->ForEachRival(use, heed);
      heed(use == Use::kRead ? memory(operand.space).last_write : memory(operand.space).last_use);
      const bool races = operand.space != Space::kLatch;
      routine.marks.push_back(races ? slot->MarkOf(pipe, use)
                                    : HotRegions::Mark{&slot->defined_in, &unused_tick_, &unused_tick_, &unused_site_});
    } else if (operand.space == Space::kGm) {
      fits &= routine.in_gm == nullptr;
      std::tie(routine.in_gm, routine.placement, routine.use) = std::tuple(&operand, &placement, use);
    }
  });
  return fits;
}

[[gnu::noinline]] void CoreChecker::Rehearse(const Instruction& instruction, const machine::Placements& placements,
                                             size_t step) {
  Execute(instruction, placements);
  if (step >= routines_.size()) routines_.resize(RoundUp(step + 1, 32));
  Routine& routine = routines_[step];
  routine.rehearsals = std::exchange(routine.version, version_) == version_ ? routine.rehearsals + 1 : 0;
  if (routine.rehearsals == 1 && Plan(routine, instruction, placements)) placements.routine_version = version_;
}

void CoreChecker::Repeat(const Instruction& instruction, const machine::Placements& placements, size_t step) {
  if (placements.routine_version != version_) return Rehearse(instruction, placements, step);
  if (pending_load_) Synchronize();
  const Routine& routine = routines_[step];
  const Pipe pipe = instruction.pipe;
  bool doubtful = routine.dialect != core_.call().dialect;
  for (const auto& [last, known] : routine.rivals) doubtful |= *last > *known;
  if (routine.in_gm != nullptr) {
    const Probe probe = {*routine.in_gm, routine.placement->bounds, Space::kGm, pipe, routine.use};
    doubtful |= HasDirtyLines() || ((probe.use != Use::kRead || written_in_gm_.Meets(probe.bounds)) &&
                                    MayBeInLogs(probe, ordering_.known(pipe)));
  }
  if (doubtful) return Execute(instruction, placements);

  ++instructions_;
  const report::Site* site = core_.site();
  const Tick now = ordering_.now(pipe);
  bool all_defined = true;
  for (const HotRegions::Mark& mark : routine.marks) {
    *mark.own = *mark.used = now;
    *mark.site = site;
    all_defined &= *mark.defined_in == era_;
  }
  if (routine.in_gm != nullptr) all_defined &= RecordCopy(*routine.in_gm, *routine.placement, pipe, routine.use, site);
  Conclude(instruction, placements, all_defined);
}

}  // namespace belay::check
