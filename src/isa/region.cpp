// Exact intersection of strided regions. It peels the coarsest axis and visits only the indices that can reach the
// other region; an axis that both share needs only the differences of its indices.
#include "isa/region.h"

namespace belay {
namespace {

// A region with its axes sorted by stride and the dense ones folded into the run.
struct Lattice {
  int64_t address = 0;
  int64_t bytes = 0;
  int axes = 0;
  std::array<Axis, Region::kAxes + 1> axis;

  Lattice(const Region& region, Axis repeat)
      : address(static_cast<int64_t>(region.address)), bytes(static_cast<int64_t>(region.bytes)) {
    std::array<Axis, Region::kAxes + 1> all = {repeat};
    for (int i = 0; i < Region::kAxes; ++i) all[i + 1] = {region.count[i], region.stride[i]};
    const auto end = std::remove_if(all.begin(), all.end(), [](Axis one) { return one.count == 1; });
    for (auto each = all.begin(); each != end; ++each) {
      std::iter_swap(each, std::min_element(each, end, [](Axis a, Axis b) { return a.stride < b.stride; }));
      const Axis& next = *each;
      if (axes == 0 && static_cast<int64_t>(next.stride) <= bytes) {
        bytes += static_cast<int64_t>(next.stride * (next.count - 1));
      } else {
        axis[axes++] = next;
      }
    }
  }

  int64_t span() const {
    int64_t total = bytes;
    for (int i = 0; i < axes; ++i) total += static_cast<int64_t>(axis[i].stride * (axis[i].count - 1));
    return total;
  }

  uint64_t coarsest() const { return axes == 0 ? 0 : axis[axes - 1].stride; }
};

int64_t FloorDiv(int64_t value, int64_t unit) { return value / unit - (value % unit < 0 ? 1 : 0); }

std::optional<Range> Intersect(Lattice left, Lattice right) {
  if (left.coarsest() < right.coarsest()) std::swap(left, right);
  if (left.axes == 0) {
    const int64_t begin = std::max(left.address, right.address);
    const int64_t end = std::min(left.address + left.bytes, right.address + right.bytes);
    if (begin >= end) return std::nullopt;
    return Range{static_cast<uint64_t>(begin), static_cast<uint64_t>(end)};
  }
  const Axis peeled = left.axis[--left.axes];
  const auto stride = static_cast<int64_t>(peeled.stride);
  const int64_t lowest = right.coarsest() == peeled.stride ? 1 - int64_t{right.axis[--right.axes].count} : 0;
  const int64_t gap = right.address - left.address;
  const int64_t first = std::max(lowest, FloorDiv(gap - left.span(), stride) + 1);
  const int64_t last = std::min<int64_t>(peeled.count - 1, FloorDiv(gap + right.span() - 1, stride));
  for (int64_t shift = first; shift <= last; ++shift) {
    Lattice moved_left = left;
    Lattice moved_right = right;
    (shift < 0 ? moved_right : moved_left).address += std::abs(shift) * stride;
    if (const auto shared = Intersect(moved_left, moved_right)) return shared;
  }
  return std::nullopt;
}

}  // namespace

uint64_t Region::FarEnd() const {
  __uint128_t last = __uint128_t{address} + bytes;
  for (int axis = 0; axis < kAxes; ++axis) last += __uint128_t{stride[axis]} * (count[axis] - 1);
  return last > UINT64_MAX ? UINT64_MAX : static_cast<uint64_t>(last);
}

std::optional<Range> SharedBytes(const Region& left, const Region& right, Axis left_repeat, Axis right_repeat) {
  // Tiles of one pitch whose columns do not meet are the usual near miss.
  const uint64_t pitch = left.stride[0];
  if (pitch != 0 && pitch == right.stride[0] &&
      (left_repeat.count | right_repeat.count | left.count[1] | right.count[1] | left.count[2] | right.count[2]) == 1) {
    const auto& [first, second] =
        std::minmax(left, right, [](const Region& a, const Region& b) { return a.address < b.address; });
    const uint64_t gap = (second.address - first.address) % pitch;
    if (gap >= first.bytes && gap + second.bytes <= pitch) return std::nullopt;
  }
  return Intersect(Lattice(left, left_repeat), Lattice(right, right_repeat));
}

}  // namespace belay
