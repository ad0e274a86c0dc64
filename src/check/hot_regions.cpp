#include "check/hot_regions.h"

namespace belay::check {

HotRegions::Slot& HotRegions::Add(const Region& region, Range bounds) {
  uint64_t neighbours = 0;
  for (size_t index = 0; index < slots_.size(); ++index) {
    const Slot& other = slots_[index];
    if (!other.bounds.Meets(bounds)) continue;
    const bool plain =
        other.region.bytes == other.bounds.end - other.bounds.begin && region.bytes == bounds.end - bounds.begin;
    if (plain || belay::SharedBytes(other.region, region)) neighbours |= uint64_t{1} << index;
  }
  for (uint64_t rest = neighbours; rest != 0; rest &= rest - 1) {
    slots_[std::countr_zero(rest)].neighbours |= uint64_t{1} << slots_.size();
  }
  Slot& slot = slots_.emplace_back();
  slot.region = region;
  slot.bounds = bounds;
  slot.neighbours = neighbours;
  slot.first = slots_.data();
  return slot;
}

std::vector<Access> HotRegions::Take() {
  std::vector<Access> accesses;
  accesses.reserve(2 * kSlots);
  for (const Slot& slot : slots_) ForEachAccess(slot, [&](const Access& access) { accesses.push_back(access); });
  std::ranges::stable_sort(accesses, {}, &Access::tick);
  slots_.clear();
  table_ = {};
  return accesses;
}

}  // namespace belay::check
