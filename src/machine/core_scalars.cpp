// The scalar unit's loads and stores, and the two ways in which a loop of them avoids a check for each element.
//
// A window is a stretch of UB in which nothing can go wrong; the API's header tests it inline. A run is a series of
// neighbouring accesses from one place in the code, cleared ahead of time and told to the observer afterwards. Any
// other call of the API closes both.
#include "machine/core.h"
#include "machine/tracer.h"

namespace belay::machine {

void Core::CloseLoops() {
  ReportRuns();
  runs_open_ = 0;
  for (; windows_open_ != 0; windows_open_ &= windows_open_ - 1) windows_.windows[std::countr_zero(windows_open_)] = {};
}

void Core::ReportRun(ScalarRun& run) {
  const Range done = {std::exchange(run.reported, run.next), run.next};
  if (observer_ && done.begin < done.end) observer_->Recount(static_cast<int>(&run - runs_.data()), done);
}

void Core::ReportRuns() {
  for (ScalarRun& run : std::span(runs_.data(), runs_open_)) ReportRun(run);
}

// Follows an access that has had its own check. `end` is that of its buffer or allocation.
void Core::StartRun(const ScalarAccess& access, Space space, uint64_t end, const Placement& placement) {
  constexpr uint64_t kLongestReach = 2048;
  if (access.caller == 0 || !MayLoop()) return;
  const auto open = std::span(runs_.data(), runs_open_);
  auto* run = std::to_address(std::ranges::find(open, access.caller, &ScalarRun::caller));
  if (run == runs_.data() + runs_.size()) return;
  const uint64_t next = access.address + access.bytes;
  const bool is_new = run == runs_.data() + runs_open_;
  if (is_new) ++runs_open_;
  if (!is_new) ReportRun(*run);
  const bool follows = !is_new && run->next == access.address && run->key == access.key;
  *run = {access.caller, access.key, next, next, next, next, follows ? run->begin : access.address};
  if (!follows) return;
  // A short loop should not pay for looking far ahead.
  const Range ahead = {next,
                       std::min(end, RoundUp(next + std::min(next - run->begin, kLongestReach), kCacheLineBytes))};
  if (ahead.begin >= ahead.end ||
      (observer_ && !observer_->Clear(static_cast<int>(run - runs_.data()), space, ahead, access.use, placement))) {
    return;
  }
  run->cleared = ahead.end;
  if (!observer_ || space != Space::kGm || access.use == Use::kRead) run->limit = ahead.end;
}

// Other cores must be able to learn of a store to GM before they can see it, so those go a line at a time.
bool Core::AdvanceRun(ScalarRun& run, uint64_t end) {
  if (end > run.cleared) return false;
  run.limit = std::min(CacheLineOf(end - 1).end, run.cleared);
  observer_->Announce({run.next, run.limit});
  return true;
}

void Core::OpenWindow(const Local& tensor, uint64_t address, uint32_t bytes, Use use) {
  constexpr uint64_t kFarthest = 16 << 10;
  ScalarWindows::Window& window = windows_.For(tensor, use == Use::kWrite);
  // A tensor's first window is small, as many are used only once.
  const bool again = window.count > 0 && window.Serves(tensor);
  const uint64_t granule = address / kGranuleBytes * kGranuleBytes;
  const auto around = [&](uint64_t reach) {
    return Range{std::max<uint64_t>(granule - std::min(granule, reach), tensor.address),
                 std::min<uint64_t>({granule + kGranuleBytes + reach, tensor.buffer_end, memory_.ready(Space::kUb)})};
  };
  Range free = around(again ? kFarthest : 0);
  if (again && observer_) free = observer_->FreeAround(free, around(0), use);
  const auto first = static_cast<uint32_t>(CeilDiv(free.begin - tensor.address, bytes));
  window = {ScalarWindows::NameOf(tensor), first, static_cast<uint16_t>((free.end - tensor.address) / bytes - first),
            static_cast<uint16_t>(bytes), reinterpret_cast<unsigned char*>(memory_.base(Space::kUb)) + tensor.address};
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
    StartRun(access, Space::kUb, tensor != nullptr ? std::min(tensor->buffer_end, ready) : ready, {});
  }
  return place;
}

std::byte* Core::AccessGm(const ScalarAccess& access, bool uncached) {
  recordings_.Spoil();
  Placement placement;
  placement.uncached = uncached;
  placement.bounds = Region::Of(access.address, access.bytes).bounds();
  const uint64_t end = PlaceScalarInGm(access.use, placement);
  if (observer_) observer_->AccessGm(placement, access.use);
  if (tracer() != nullptr) tracer()->Access(Space::kGm, placement.bounds, access.use);
  StartRun(access, Space::kGm, end, placement);
  return reinterpret_cast<std::byte*>(access.address);
}

}  // namespace belay::machine
