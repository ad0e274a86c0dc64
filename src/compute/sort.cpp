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

// Takes the best head of four lists. A key holds the score above the list's number, so one maximum picks both. The
// keys after the heads are ready beforehand, so that each choice waits only for the one before it.
class Merger {
 public:
  Merger(const Instruction& merge, const Pointers& pointers) : shift_(merge.dst.type == Type::kHalf ? 16 : 0) {
    for (int list = 0; list < merge.sources; ++list) {
      lists_[list].next = pointers.src[list];
      lists_[list].end = pointers.src[list] + merge.src[list].bytes;
      lists_[list].following = Key(list, 1);
    }
  }

  // Visits each record with its list, and whether it is that list's last, while `visit` returns true.
  template <typename Visit>
  void ForEach(Visit visit) {
    for (int64_t a = Key(0, 0), b = Key(1, 0), c = Key(2, 0), d = Key(3, 0);;) {
      const int64_t best = std::max(std::max(a, b), std::max(c, d));
      if (best == kExhausted) return;
      const auto number = static_cast<int>(~best & 3);
      List& list = lists_[number];
      const int64_t following = list.following;
      if (!visit(list.next, number, following == kExhausted)) return;
      list.next += sizeof(Record);
      list.following = Key(number, 1);
      // Masks, since no processor could predict these choices.
      const auto renewed = [&](int64_t head) { return head ^ ((head ^ following) & -int64_t{head == best}); };
      a = renewed(a), b = renewed(b), c = renewed(c), d = renewed(d);
    }
  }

 private:
  static constexpr int64_t kExhausted = INT64_MIN;

  struct List {
    const std::byte* next;
    const std::byte* end;
    int64_t following;
  };

  int64_t Key(int number, int64_t ahead) const {
    const List& list = lists_[number];
    if (list.end - list.next <= ahead * int64_t{sizeof(Record)}) return kExhausted;
    uint32_t bits = 0;
    std::memcpy(&bits, list.next + ahead * sizeof(Record), sizeof bits);
    bits <<= shift_;
    const int64_t sign = static_cast<int32_t>(bits) >> 31;
    return 4 * (((bits & INT32_MAX) ^ sign) - sign) + 3 - number;
  }

  int shift_;
  std::array<List, 4> lists_{};
};

}  // namespace

HWY_EXPORT(SortByType);

void Sort32(Type type, const Rows& rows) { HWY_DYNAMIC_DISPATCH(SortByType)(type, rows); }

void Merge(const Instruction& merge, const Pointers& pointers) {
  std::byte* to = pointers.dst;
  Merger(merge, pointers).ForEach([&, end = to + merge.dst.bytes](const std::byte* record, int, bool) {
    std::memmove(to, record, sizeof(Record));
    return (to += sizeof(Record)) < end;
  });
}

std::array<uint32_t, 4> MergeUntilExhausted(const Instruction& merge, const Pointers& pointers) {
  std::array<uint32_t, 4> taken{};
  Merger(merge, pointers).ForEach([&](const std::byte*, int list, bool last) { return ++taken[list], !last; });
  return taken;
}

}  // namespace belay::compute
#endif
