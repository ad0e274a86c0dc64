// The scalar unit's loads and stores, and the two ways in which a loop of them avoids a check for each element.
//
// A window is a stretch of UB in which nothing can go wrong; the API's header tests it inline. A run is a series of
// accesses from one place in the code, cleared ahead of time and told to the observer afterwards: either neighbours,
// or lookups in one table. Any other call of the API closes both.
#include "machine/core.h"
#include "machine/tracer.h"

namespace belay::machine {

void Core::CloseLoops() {
  ReportRuns();
  for (; runs_open_ != 0; --runs_open_) runs_[runs_open_ - 1].caller = 0;
  for (; windows_open_ != 0; windows_open_ &= windows_open_ - 1) windows_.windows[std::countr_zero(windows_open_)] = {};
}

void Core::ReportRun(ScalarRun& run) {
  const auto number = static_cast<int>(&run - runs_.data());
  if (run.elements == 0) {
    const Range done = {std::exchange(run.reported, run.next), run.next};
    if (observer_ && done.begin < done.end) observer_->Recount(number, done);
    return;
  }
  uint32_t* const journal = run.journal_end - kJournalLength;
  const std::span indices(journal, std::exchange(run.noted, journal));
  if (indices.empty()) return;
  run.begin = run.next = run.table + (uint64_t{indices.back()} + 1) * run.element_bytes;
  if (observer_) observer_->Recount(number, indices);
}

void Core::ReportRuns() {
  for (ScalarRun& run : open_runs()) ReportRun(run);
}

// Follows an access that has had its own check. `room` is its buffer or allocation.
void Core::StartRun(const ScalarAccess& access, Space space, Range room, const Placement& placement, bool may_look_up) {
  constexpr uint64_t kLongestReach = 16 << 10;
  if (access.caller == 0 || !MayLoop()) return;
  const auto number =
      static_cast<int>(std::ranges::find(open_runs(), access.caller, &ScalarRun::caller) - open_runs().begin());
  if (number == kScalarRuns) return;
  ScalarRun& run = runs_[number];
  const uint64_t next = access.address + access.bytes;
  const bool is_new = run.caller == 0;
  is_new ? void(++runs_open_) : ReportRun(run);
  const bool follows = !is_new && run.next == access.address && run.key == access.key;
  // The same address again may be a poll.
  const bool jumps = !is_new && !follows && run.next != next;
  run = {access.caller, access.key, next, next, next, next, follows ? run.begin : access.address, access.use};
  if (jumps && may_look_up) StartLookups(run, access, room);
  if (!follows) return;
  // A short loop should not pay for looking far ahead.
  const Range ahead = {next,
                       std::min(room.end, RoundUp(next + std::min(next - run.begin, kLongestReach), kCacheLineBytes))};
  if (ahead.begin >= ahead.end || (observer_ && !observer_->Clear(number, space, ahead, access.use, placement))) {
    run.begin = access.address;
    return;
  }
  run.cleared = ahead.end;
  if (!observer_ || space != Space::kGm || access.use == Use::kRead) run.limit = ahead.end;
}

// The observer looks at the values late, so nothing may store to the table meanwhile.
void Core::StartLookups(ScalarRun& run, const ScalarAccess& access, Range table) {
  const auto stores_there = [&](const ScalarRun& other) {
    return other.use != Use::kRead && table.Meets({other.next, other.cleared});
  };
  if (!IndexIn(table, {access.address, access.address + access.bytes}) ||
      (observer_ && std::ranges::any_of(open_runs(), stores_there)))
    return;
  const auto number = static_cast<int>(&run - runs_.data());
  if (!journals_) journals_ = std::make_unique_for_overwrite<uint32_t[]>(size_t{kScalarRuns} * kJournalLength);
  run.limit = 0;
  run.table = table.begin;
  run.element_bytes = access.bytes;
  run.elements = (table.end - table.begin) / access.bytes;
  run.noted = &journals_[static_cast<size_t>(number) * kJournalLength];
  run.journal_end = run.noted + kJournalLength;
  if (observer_) observer_->StartLookups(number);
}

// Other cores must be able to learn of a store to GM before they can see it, so those go a line at a time.
bool Core::AdvancesRun(const ScalarAccess& access) {
  const uint64_t end = access.address + access.bytes;
  const auto run = std::ranges::find(open_runs(), access.caller, &ScalarRun::caller);
  if (run == open_runs().end() || run->next != access.address || run->key != access.key || end > run->cleared ||
      run->elements != 0)
    return false;
  run->limit = std::min(CacheLineOf(end - 1).end, run->cleared);
  observer_->Announce({std::exchange(run->next, end), run->limit});
  return true;
}

void Core::OpenWindow(const Local& tensor, uint64_t address, uint32_t bytes, Use use) {
  ScalarWindows::Window& window = windows_.For(ScalarWindows::NameOf(tensor), use == Use::kWrite);
  // A tensor's first window is small, as many are used only once.
  const bool again = window.count > 0 && window.Serves(ScalarWindows::NameOf(tensor));
  const uint64_t granule = address / kGranuleBytes * kGranuleBytes;
  const auto around = [&](uint64_t reach) {
    return Range{std::max<uint64_t>(granule - std::min(granule, reach), tensor.address),
                 std::min<uint64_t>({granule + kGranuleBytes + reach, tensor.buffer_end, memory_.ready(Space::kUb)})};
  };
  Range free = around(again ? UINT32_MAX : 0);
  if (again && observer_) free = observer_->FreeAround(free, around(0), use);
  const auto first = static_cast<uint32_t>(CeilDiv(free.begin - tensor.address, bytes));
  window = {ScalarWindows::NameOf(tensor), first, static_cast<uint32_t>((free.end - tensor.address) / bytes - first),
            reinterpret_cast<unsigned char*>(memory_.base(Space::kUb)) + tensor.address};
  windows_open_ |= uint64_t{1} << (&window - windows_.windows);
}

std::byte* Core::AccessUb(const ScalarAccess& access, const Local* tensor) {
  recordings_.Spoil();
  const Range range = {access.address, access.address + access.bytes};
  std::byte* place = PlaceScalarInUb(range, access.use);
  for (const auto& probe : probes_) probe->AccessUb(range, access.use);
  // A load must find the stores before it known.
  if (access.use == Use::kRead) ReportRuns();
  const bool settled = !observer_ || observer_->AccessUb(range, access.use);
  if (tracer() != nullptr) tracer()->Access(Space::kUb, range, access.use);
  if (settled && tensor != nullptr && MayLoop()) {
    OpenWindow(*tensor, access.address, access.bytes, access.use);
  } else {
    const uint32_t ready = memory_.ready(Space::kUb);
    StartRun(access, Space::kUb, {0, tensor != nullptr ? std::min(tensor->buffer_end, ready) : ready}, {}, false);
  }
  return place;
}

std::byte* Core::AccessGm(const ScalarAccess& access, bool uncached) {
  recordings_.Spoil();
  Placement placement;
  placement.uncached = uncached;
  placement.bounds = Region::Of(access.address, access.bytes).bounds();
  const Range allocation = PlaceScalarInGm(access.use, placement);
  for (ScalarRun& run : open_runs()) {
    if (run.elements == 0) continue;
    ReportRun(run);
    if (access.use != Use::kRead && observer_ && allocation.begin == run.table)
      run.elements = 0, run.cleared = run.reported = run.next;
  }
  const bool may_look_up = observer_ ? observer_->AccessGm(placement, access.use, allocation) : true;
  if (tracer() != nullptr) tracer()->Access(Space::kGm, placement.bounds, access.use);
  StartRun(access, Space::kGm, allocation, placement, may_look_up);
  return reinterpret_cast<std::byte*>(access.address);
}

}  // namespace belay::machine
