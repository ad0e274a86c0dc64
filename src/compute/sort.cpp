// Sorting by score, largest first, and stable. Scores compare as ordered bits, so subnormals are never flushed.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/sort.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "compute/lanes-inl.h"

#ifndef BELAY_COMPUTE_SORT_SHARED
#define BELAY_COMPUTE_SORT_SHARED
namespace belay::compute {
namespace {

struct Record {
  uint32_t score;  // a half sits in the low bits
  uint32_t index;
};

}  // namespace
}  // namespace belay::compute
#endif

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

// An element's place is the number of elements that outrank it.
template <typename Bits>
void SortRows(const Rows& rows) {
  constexpr size_t kCount = 32;
  const hn::ScalableTag<int32_t> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  constexpr size_t kLanes = hn::MaxLanes(d);
  for (size_t row = 0; row < rows.count; ++row) {
    HWY_ALIGN uint32_t scores[kCount];
    HWY_ALIGN int32_t keys[kCount];
    HWY_ALIGN int32_t places[kCount];
    uint32_t indices[kCount];
    std::memcpy(indices, rows.src[1].data + row * rows.src[1].stride, sizeof indices);
    for (size_t i = 0; i < kCount; i += kLanes) {
      const auto raw =
          LoadRaw(hn::Rebind<Bits, decltype(d)>(), rows.src[0].data + row * rows.src[0].stride + i * sizeof(Bits));
      if constexpr (sizeof(Bits) == 2) {
        hn::Store(hn::PromoteTo(du, raw), du, scores + i);
      } else {
        hn::Store(raw, du, scores + i);
      }
      const auto bits = hn::BitCast(d, hn::ShiftLeft<32 - 8 * sizeof(Bits)>(hn::Load(du, scores + i)));
      const auto magnitude = hn::And(bits, hn::Set(d, INT32_MAX));
      hn::Store(hn::IfThenElse(hn::Lt(bits, hn::Zero(d)), hn::Neg(magnitude), magnitude), d, keys + i);
    }
    for (size_t i = 0; i < kCount; i += kLanes) {
      const auto own = hn::Load(d, keys + i);
      const auto position = hn::Iota(d, static_cast<int32_t>(i));
      auto place = hn::Zero(d);
      for (size_t other = 0; other < kCount; ++other) {
        // Against an earlier element, a key counts one less, so that it loses ties.
        const auto later = hn::VecFromMask(d, hn::Gt(position, hn::Set(d, static_cast<int32_t>(other))));
        place = hn::Sub(place, hn::VecFromMask(d, hn::Gt(hn::Set(d, keys[other]), hn::Add(own, later))));
      }
      hn::Store(place, d, places + i);
    }
    for (size_t i = 0; i < kCount; ++i) {
      const Record record = {scores[i], indices[i]};
      std::memcpy(rows.dst + row * rows.dst_stride + places[i] * sizeof record, &record, sizeof record);
    }
  }
}

void SortByType(Type type, const Rows& rows) { (type == Type::kHalf ? SortRows<uint16_t> : SortRows<uint32_t>)(rows); }

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {
namespace {

// Takes the best head of four lists. A key holds the score above the list's number, so one maximum picks both.
class Merger {
 public:
  Merger(const Instruction& merge, const Pointers& pointers) : shift_(merge.dst.type == Type::kHalf ? 16 : 0) {
    for (int list = 0; list < merge.sources; ++list) {
      next_[list] = pointers.src[list];
      end_[list] = next_[list] + merge.src[list].bytes;
      keys_[list] = Key(list);
    }
  }

  int best() const {
    return 3 - static_cast<int>(std::max(std::max(keys_[0], keys_[1]), std::max(keys_[2], keys_[3])) & 3);
  }
  bool exhausted(int list) const { return keys_[list] == kExhausted; }

  const std::byte* Take(int list) {
    next_[list] += sizeof(Record);
    keys_[list] = Key(list);
    return next_[list] - sizeof(Record);
  }

 private:
  static constexpr int64_t kExhausted = INT64_MIN;

  int64_t Key(int list) const {
    if (next_[list] == end_[list]) return kExhausted;
    uint32_t bits = 0;
    std::memcpy(&bits, next_[list], sizeof bits);
    bits <<= shift_;
    const int64_t magnitude = bits & INT32_MAX;
    return 4 * (bits >> 31 != 0 ? -magnitude : magnitude) + 3 - list;
  }

  int shift_;
  std::array<const std::byte*, 4> next_{};
  std::array<const std::byte*, 4> end_{};
  std::array<int64_t, 4> keys_ = {kExhausted, kExhausted, kExhausted, kExhausted};
};

}  // namespace

HWY_EXPORT(SortByType);

void Sort32(Type type, const Rows& rows) { HWY_DYNAMIC_DISPATCH(SortByType)(type, rows); }

void Merge(const Instruction& merge, const Pointers& pointers) {
  Merger merger(merge, pointers);
  for (size_t done = 0; done < merge.dst.bytes; done += sizeof(Record)) {
    std::memmove(pointers.dst + done, merger.Take(merger.best()), sizeof(Record));
  }
}

std::array<uint32_t, 4> MergeUntilExhausted(const Instruction& merge, const Pointers& pointers) {
  Merger merger(merge, pointers);
  std::array<uint32_t, 4> taken{};
  for (int list = merger.best(); !merger.exhausted(list); list = merger.best()) {
    merger.Take(list);
    ++taken[list];
    if (merger.exhausted(list)) break;
  }
  return taken;
}

}  // namespace belay::compute
#endif
