#include "check/hot_regions.h"

#include <cstring>

namespace belay::check {

uint64_t HotRegions::Near(Range bounds) const {
  using Four = int32_t __attribute__((vector_size(16)));
  const auto four = [](const int32_t& first) {
    Four lanes;
    std::memcpy(&lanes, &first, sizeof lanes);
    return lanes;
  };
  const auto begin = static_cast<int32_t>(bounds.begin);
  const auto end = static_cast<int32_t>(bounds.end);
  uint64_t near = 0;
  for (size_t first = 0; first < slots_.size(); first += 16) {
    Four bits = {};
    for (int at = 12; at >= 0; at -= 4) {
      bits = bits << 4 | ((four(begins_[first + at]) < end) & (four(ends_[first + at]) > begin) & Four{1, 2, 4, 8});
    }
    near |= static_cast<uint64_t>(bits[0] | bits[1] | bits[2] | bits[3]) << first;
  }
  return near;
}

HotRegions::Slot& HotRegions::Add(const Region& region, Range bounds) {
  uint64_t neighbours = 0;
  for (uint64_t near = races_ ? Near(bounds) : 0; near != 0; near &= near - 1) {
    const int index = std::countr_zero(near);
    const Slot& other = slots_[index];
    const bool plain =
        other.region.bytes == other.bounds.end - other.bounds.begin && region.bytes == bounds.end - bounds.begin;
    if (plain || belay::SharedBytes(other.region, region)) neighbours |= uint64_t{1} << index;
  }
  for (uint64_t rest = neighbours; rest != 0; rest &= rest - 1) {
    slots_[std::countr_zero(rest)].neighbours |= uint64_t{1} << slots_.size();
  }
  begins_[slots_.size()] = static_cast<int32_t>(bounds.begin);
  ends_[slots_.size()] = static_cast<int32_t>(bounds.end);
  Slot& slot = slots_.emplace_back();
  slot.region = region;
  slot.bounds = bounds;
  slot.neighbours = neighbours;
  slot.first = slots_.data();
  return slot;
}

std::vector<Access> HotRegions::Take() {
  std::vector<Access> accesses;
  if (races_) {
    accesses.reserve(2 * kSlots);
    for (const Slot& slot : slots_) ForEachAccess(slot, [&](const Access& access) { accesses.push_back(access); });
    // Slots that were used once, which is how a table fills up, are in order already.
    if (!std::ranges::is_sorted(accesses, {}, &Access::tick)) std::ranges::stable_sort(accesses, {}, &Access::tick);
  }
  ends_ = {};
  slots_.clear();
  table_ = {};
  return accesses;
}

}  // namespace belay::check
