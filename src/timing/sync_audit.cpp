#include "timing/sync_audit.h"

namespace belay::timing {

uint32_t SyncAudit::Knowledge::LanesBehind(const Knowledge& other) const {
  uint32_t lanes = 0;
  for (int pipe = 0; pipe < kPipes; ++pipe) lanes |= (other.ticks[pipe] > ticks[pipe] ? 1U : 0U) << pipe;
  return lanes;
}

void SyncAudit::Knowledge::Join(const Knowledge& other, uint32_t lanes, Calls call) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const int pipe = std::countr_zero(lanes);
    if (other.ticks[pipe] <= ticks[pipe]) continue;
    ticks[pipe] = other.ticks[pipe];
    through[pipe] = other.through[pipe] | call;
  }
}

void SyncAudit::Teach(Pipe pipe, Knowledge Paths::*paths, const Knowledge& news, Calls call) {
  const uint32_t lanes = (pipes_[Index(pipe)].*paths).LanesBehind(news);
  for (Paths& each : std::span(pipes_).subspan(Index(pipe), pipe == Pipe::kS ? kPipes : 1)) {
    (each.*paths).Join(news, lanes, call);
  }
}

order::Clock SyncAudit::Touch(Pipe pipe, Space space, Range bounds, machine::Use use) {
  const Entry access = {bounds, now(pipe), pipe, use != machine::Use::kRead};
  const auto is_like = [](const Entry& a, const Entry& b) { return a.pipe == b.pipe && a.writes == b.writes; };
  Log& log = logs_[Index(space)];
  order::Clock conflicts;
  const auto note = [&](const Entry& entry, order::Tick if_own) {
    const bool own = entry.pipe == pipe && entry.tick == access.tick;
    if (entry.writes || access.writes) conflicts.Join(order::Clock::Only(entry.pipe, own ? if_own : entry.tick));
  };
  for (const Entry& entry : log.older) {
    if (entry.bounds.Meets(bounds)) note(entry, access.tick - 1);
  }
  Entry* same = nullptr;
  for (Entry& entry : log.recent) {
    if (!entry.bounds.Meets(bounds)) continue;
    note(entry, 0);
    if (entry.bounds == bounds && is_like(entry, access)) same = &entry;
  }
  // A scalar load is over before anything later starts.
  if (pipe == Pipe::kS && !access.writes) return conflicts;

  // Kernels return to their buffers, but stream through GM.
  const size_t most_recent = space == Space::kGm ? 4 : 16;
  if (same != nullptr) {
    *same = access;
  } else if (log.recent.size() < most_recent) {
    log.recent.push_back(access);
  } else {
    const Entry old = std::exchange(log.recent[log.next++ & (most_recent - 1)], access);
    auto lump = std::ranges::find_if(log.older, [&](const Entry& entry) { return is_like(entry, old); });
    if (lump == log.older.end()) lump = log.older.insert(lump, old);
    lump->bounds.Cover(old.bounds);
    lump->tick = std::max(lump->tick, old.tick);
  }
  return conflicts;
}

void SyncAudit::Rely(Pipe pipe, const order::Clock& work) {
  const Paths& paths = pipes_[Index(pipe)];
  for (uint32_t lanes = order::Clock().LanesBehind(work); lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const bool by_flags = paths.flags.ticks[lane] >= work[static_cast<Pipe>(lane)];
    needed_ |= (by_flags ? paths.flags : paths.all).through[lane];
  }
}

void SyncAudit::Export(Pipe pipe) {
  for (const Calls calls : pipes_[Index(pipe)].all.through) needed_ |= calls;
}

void SyncAudit::Set(Pipe from, uint32_t flag, Calls call) {
  if (flag >= flags_.size()) flags_.resize(flag + 1);
  auto& [token, set_by] = flags_[flag];
  token = pipes_[Index(from)];
  set_by = call;
  for (Knowledge* knowledge : {&token.flags, &token.all}) {
    knowledge->ticks[Index(from)] = now(from);
    knowledge->through[Index(from)] = 0;
  }
}

void SyncAudit::Wait(Pipe to, uint32_t flag, Calls call) {
  const auto& [token, set_by] = flags_[flag];
  if (call != 0) partners_[std::countr_zero(call)] |= call | set_by;
  // Half a pair cannot go.
  if (call == 0 || set_by == 0) needed_ |= call | set_by;
  Teach(to, &Paths::flags, token.flags, call);
  Teach(to, &Paths::all, token.all, call);
}

void SyncAudit::Barrier(Pipe pipe, Calls call) {
  Knowledge done;
  for (int lane = 0; lane < kPipes; ++lane) {
    if (pipe == Pipe::kAll || lane == Index(pipe)) done.ticks[lane] = issued_[lane];
  }
  Teach(pipe == Pipe::kAll ? Pipe::kS : pipe, &Paths::all, done, call);
}

SyncAudit::Calls SyncAudit::Needed() const {
  Calls needed = needed_;
  for (Calls before = 0; std::exchange(before, needed) != needed;) {
    for (const Calls together : partners_) needed |= (together & needed) != 0 ? together : 0;
  }
  return needed;
}

}  // namespace belay::timing
