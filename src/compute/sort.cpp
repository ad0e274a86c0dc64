// Sorting by score, largest first, and stable. Scores compare as ordered bits, so subnormals are never flushed.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/sort.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <vector>

#include "compute/lanes-inl.h"
#include "compute/shortcuts.h"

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

using Keys = hn::ScalableTag<int32_t>;

template <typename Bits>
HWY_INLINE auto LoadScores(const std::byte* from) {
  const auto raw = LoadRaw(hn::Rebind<Bits, Keys>(), from);
  if constexpr (sizeof(Bits) == 2) {
    return hn::PromoteTo(hn::RebindToUnsigned<Keys>(), raw);
  } else {
    return raw;
  }
}

template <typename Bits, class V>
HWY_INLINE hn::Vec<Keys> KeysOf(V scores) {
  const auto bits = hn::BitCast(Keys(), hn::ShiftLeft<32 - 8 * sizeof(Bits)>(scores));
  const auto magnitude = hn::And(bits, hn::Set(Keys(), INT32_MAX));
  return hn::IfThenElse(hn::Lt(bits, hn::Zero(Keys())), hn::Neg(magnitude), magnitude);
}

// An element's place is the number of elements that outrank it.
template <typename Bits>
void SortRows(const Rows& rows) {
  constexpr size_t kCount = 32;
  const Keys d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  for (size_t row = 0; row < rows.count; ++row) {
    HWY_ALIGN uint32_t scores[kCount];
    HWY_ALIGN int32_t keys[kCount];
    HWY_ALIGN int32_t places[kCount];
    uint32_t indices[kCount];
    std::memcpy(indices, rows.src[1].data + row * rows.src[1].stride, sizeof indices);
    for (size_t i = 0; i < kCount; i += kLanes) {
      const auto raw = LoadScores<Bits>(rows.src[0].data + row * rows.src[0].stride + i * sizeof(Bits));
      hn::Store(raw, hn::RebindToUnsigned<Keys>(), scores + i);
      hn::Store(KeysOf<Bits>(raw), d, keys + i);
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

// Candidates are those that beat the worst of the best so far, which is found again whenever they are twice too many.
template <typename Bits>
void RankRows(const Instruction& piece, const Pointers& pointers) {
  constexpr Bits kLowest = sizeof(Bits) == 2 ? 0xfc00 : 0xff800000;
  const Keys d;
  const Rows rows = RowsOf(piece, pointers);
  const size_t wanted = rows.length;
  const size_t length = piece.src[0].elements();
  const int32_t lowest_key = hn::GetLane(KeysOf<Bits>(hn::Set(hn::RebindToUnsigned<Keys>(), kLowest)));
  // A key stands above the complement of its position, so that the earlier of two equals is the larger.
  std::vector<int64_t> candidates(2 * wanted + hn::Lanes(d));
  int64_t* const first = candidates.data();
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* scores = rows.src[0].data + row * rows.src[0].stride;
    int64_t* end = first;
    auto worst = hn::Set(d, INT32_MIN);
    for (size_t done = 0; done < piece.src[1].elements(); done += hn::Lanes(d)) {
      auto keys = hn::Set(d, lowest_key);
      if (done < length) {
        keys = hn::IfThenElse(hn::FirstN(d, HWY_MIN(length - done, hn::Lanes(d))),
                              KeysOf<Bits>(LoadScores<Bits>(scores + done * sizeof(Bits))), keys);
      }
      uint64_t better = 0;
      hn::StoreMaskBits(d, hn::Gt(keys, worst), reinterpret_cast<uint8_t*>(&better));
      HWY_ALIGN int32_t lanes[hn::MaxLanes(d)];
      hn::Store(keys, d, lanes);
      for (; better != 0; better &= better - 1) {
        const size_t lane = __builtin_ctzll(better);
        *end++ = int64_t{lanes[lane]} << 32 | static_cast<uint32_t>(~(done + lane));
      }
      if (end < first + 2 * wanted) continue;
      std::nth_element(first, first + wanted - 1, end, std::greater());
      end = first + wanted;
      worst = hn::Set(d, static_cast<int32_t>(end[-1] >> 32));
    }
    std::sort(first, end, std::greater());
    for (size_t i = 0; i < wanted; ++i) {
      const size_t at = ~static_cast<uint32_t>(first[i]);
      const Record record = {at < length ? ReadElement<Bits>(scores + at * sizeof(Bits)) : kLowest,
                             ReadElement<uint32_t>(rows.src[1].data + row * rows.src[1].stride + 4 * at)};
      std::memcpy(rows.dst + row * rows.dst_stride + i * sizeof record, &record, sizeof record);
    }
  }
}

void RankByType(const Instruction& piece, const Pointers& pointers) {
  (piece.src[0].type == Type::kHalf ? RankRows<uint16_t> : RankRows<uint32_t>)(piece, pointers);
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
  Merger(const Instruction& merge, const Pointers& pointers, uint32_t run = 0)
      : shift_(merge.dst.type == Type::kHalf ? 16 : 0) {
    for (int list = 0; list < merge.sources; ++list) {
      lists_[list].next = pointers.src[list] + run * merge.src[list].stride[0];
      lists_[list].end = lists_[list].next + merge.src[list].bytes;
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
HWY_EXPORT(RankByType);

void Rank(const Instruction& piece, const Pointers& pointers) { HWY_DYNAMIC_DISPATCH(RankByType)(piece, pointers); }

void Sort32(Type type, const Rows& rows) { HWY_DYNAMIC_DISPATCH(SortByType)(type, rows); }

// Each run of the destination is a merge of its own.
void Merge(const Instruction& merge, const Pointers& pointers) {
  for (uint32_t run = 0; run < merge.dst.count[0]; ++run) {
    std::byte* to = pointers.dst + run * merge.dst.stride[0];
    Merger(merge, pointers, run).ForEach([&, end = to + merge.dst.bytes](const std::byte* record, int, bool) {
      std::memmove(to, record, sizeof(Record));
      return (to += sizeof(Record)) < end;
    });
  }
}

std::array<uint32_t, 4> MergeUntilExhausted(const Instruction& merge, const Pointers& pointers) {
  std::array<uint32_t, 4> taken{};
  Merger(merge, pointers).ForEach([&](const std::byte*, int list, bool last) { return ++taken[list], !last; });
  return taken;
}

}  // namespace belay::compute
#endif
