#include "check/hot_regions.h"

#include <cstring>

namespace belay::check {

HotRegions::Set HotRegions::Near(Range bounds) const {
  using Four = int32_t __attribute__((vector_size(16)));
  const auto four = [](const int32_t& first) {
    Four lanes;
    std::memcpy(&lanes, &first, sizeof lanes);
    return lanes;
  };
  const auto begin = static_cast<int32_t>(bounds.begin);
  const auto end = static_cast<int32_t>(bounds.end);
  Set near;
  for (size_t first = 0; first < slots_.size(); first += kGroup) {
    if (!group_bounds_[first / kGroup].Meets(bounds)) continue;
    Four bits = {};
    for (int at = 12; at >= 0; at -= 4) {
      bits = bits << 4 | ((four(begins_[first + at]) < end) & (four(ends_[first + at]) > begin) & Four{1, 2, 4, 8});
    }
    near.Add(first, bits[0] | bits[1] | bits[2] | bits[3]);
  }
  return near;
}

HotRegions::Slot& HotRegions::Add(const Region& region, Range bounds) {
  const size_t number = slots_.size();
  const Set near = races_ ? Near(bounds) : Set();
  Slot& slot = slots_.emplace_back();
  slot.region = region;
  slot.bounds = bounds;
  slot.first = slots_.data();
  near.ForEach([&](int index) {
    Slot& other = slots_[index];
    const bool plain =
        other.region.bytes == other.bounds.end - other.bounds.begin && region.bytes == bounds.end - bounds.begin;
    // Windows of a feature map nearly always meet, and are slow to compare. A neighbour too many only costs time.
    const bool windows = region.count[1] > 1 || other.region.count[1] > 1;
    if (!plain && !windows && !belay::SharedBytes(other.region, region)) return;
    slot.neighbours.Add(index, 1);
    other.neighbours.Add(number, 1);
  });
  begins_[number] = static_cast<int32_t>(bounds.begin);
  ends_[number] = static_cast<int32_t>(bounds.end);
  if (number % kGroup == 0) group_bounds_[number / kGroup] = kNoRange;
  group_bounds_[number / kGroup].Cover(bounds);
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
