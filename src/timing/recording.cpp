#include "timing/recording.h"

#include "timing/recorder.h"

namespace belay::timing {

Recording::Recording(const machine::LaunchPlan& plan)
    : chip(ParametersOf(*plan.soc)), grid(plan.grid), tapes(2 * size_t{plan.grid.size()}), progress(plan.kernel) {}

std::unique_ptr<machine::Tracer> Recording::Trace(machine::Core& core) {
  return std::make_unique<Recorder>(*this, core);
}

SiteId Recording::Intern(const report::Site* site, CoreKind kind) {
  const std::lock_guard lock(mutex);
  // Sites past the last number share it, and have no line.
  if (sites.size() >= UINT16_MAX && !ids_.contains({site, kind})) {
    site = report::InternSite({"other calls"}, {});
    kind = CoreKind::kVector;
  }
  const auto [entry, fresh] = ids_.try_emplace({site, kind}, sites.size());
  if (fresh) sites.push_back({site, kind});
  return entry->second;
}

void Recording::Post(uint64_t address, uint64_t number) {
  Posting& posting = postings_[address / kBlockBytes % postings_.size()];
  posting.number.store(number, std::memory_order_relaxed);
  posting.block.store(address / kBlockBytes, std::memory_order_release);
}

std::optional<uint64_t> Recording::FindPost(uint64_t address) const {
  const Posting& posting = postings_[address / kBlockBytes % postings_.size()];
  if (posting.block.load(std::memory_order_acquire) != address / kBlockBytes) return std::nullopt;
  return posting.number.load(std::memory_order_relaxed);
}

}  // namespace belay::timing
