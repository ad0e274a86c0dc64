// Instructions with bit masks or offsets: compare, select, compress and gather.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/select.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <bit>

#include "compute/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

// One vector's bits fit in a word, wherever in a byte they start.
template <typename T>
using Capped = hn::CappedTag<Lane<T>, 32>;

// Highway takes the bits of more than eight 16-bit lanes with PEXT, which some processors emulate.
template <typename T>
using Compared = hn::CappedTag<Lane<T>, sizeof(Lane<T>) == 2 ? 8 : 32>;

template <typename T, typename Holds>
void CompareBy(Rows rows, Holds holds) {
  const Compared<T> d;
  for (size_t row = 0; row < rows.count; ++row) {
    typename Reader<T, Compared<T>>::Splat left_splat;
    Reader<T, Compared<T>> left(rows.src[0], row, left_splat);
    typename Reader<T, Compared<T>>::Splat right_splat;
    Reader<T, Compared<T>> right(rows.src[1], row, right_splat);
    std::byte* to = rows.dst + row * rows.dst_stride;
    const auto next = [&](size_t count) HWY_ATTR __attribute__((always_inline)) {
      uint64_t word = 0;
#pragma GCC unroll 8
      for (size_t lane = 0; lane < count; lane += hn::MaxLanes(d)) {
        uint64_t bits = 0;
        hn::StoreMaskBits(d, holds(left.Next(), right.Next()), reinterpret_cast<uint8_t*>(&bits));
        word |= bits << lane;
      }
      return word;
    };
    for (size_t words = rows.length / 64; words > 0; --words, to += 8) {
      const uint64_t word = next(64);
      std::memcpy(to, &word, sizeof word);
    }
    if (const size_t rest = rows.length % 64; rest != 0) {
      const uint64_t word = next(rest) & ((uint64_t{1} << rest) - 1);
      std::memcpy(to, &word, CeilDiv(rest, 8));
    }
  }
}

// All comparisons are false for NaN.
void CompareRows(Op op, Type type, Rows rows) {
  if (op == Op::kGreater || op == Op::kGreaterEqual) std::swap(rows.src[0], rows.src[1]);
  WithType(type, [&]<typename T>(T) HWY_ATTR {
    using V = hn::Vec<Compared<T>>;
    if (op == Op::kLess || op == Op::kGreater) return CompareBy<T>(rows, [](V a, V b) HWY_ATTR { return a < b; });
    if (op == Op::kEqual) return CompareBy<T>(rows, [](V a, V b) HWY_ATTR { return a == b; });
    if (op == Op::kNotEqual) return CompareBy<T>(rows, [](V a, V b) HWY_ATTR { return hn::Or(a<b, a> b); });
    CompareBy<T>(rows, [](V a, V b) HWY_ATTR {
      if constexpr (std::is_integral_v<T>) return hn::Not(a > b);
      if constexpr (!std::is_integral_v<T>) return a <= b;
    });
  });
}

// Lanes that can hold 32 bits all share one copy of the word.
template <class D>
HWY_INLINE hn::Mask<D> MaskAt(D d, uint64_t word, size_t first) {
  using T = hn::TFromD<D>;
  static constexpr auto kBits = [] {
    std::array<T, 32> bits = {};
    for (size_t lane = 0; lane < bits.size(); ++lane) bits[lane] = uint64_t{1} << lane;
    return bits;
  }();
  if constexpr (sizeof(T) >= 4) return hn::TestBit(hn::Set(d, word), hn::LoadU(d, &kBits[first]));
  word >>= first;
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&word));
}

template <typename T>
void SelectAs(uint32_t first_bit, Rows rows) {
  const Capped<T> d;
  constexpr size_t kLanes = hn::MaxLanes(Capped<T>());
  for (size_t row = 0; row < rows.count; ++row) {
    typename Reader<T, Capped<T>>::Splat chosen_splat;
    Reader<T, Capped<T>> chosen(rows.src[0], row, chosen_splat);
    typename Reader<T, Capped<T>>::Splat otherwise_splat;
    Reader<T, Capped<T>> otherwise(rows.src[1], row, otherwise_splat);
    const std::byte* bits = rows.src[2].data + row * rows.src[2].stride;
    std::byte* to = rows.dst + row * rows.dst_stride;
    const auto next = [&](size_t count) HWY_ATTR __attribute__((always_inline)) {
      const uint64_t word = ReadElement<uint64_t>(bits) >> first_bit;
#pragma GCC unroll 4
      for (size_t lane = 0; lane < count; lane += kLanes, to += kLanes * sizeof(T)) {
        StoreRaw(hn::IfThenElse(MaskAt(d, word, lane), chosen.Next(), otherwise.Next()), to, count - lane);
      }
    };
    for (size_t words = rows.length / 32; words > 0; --words, bits += 4) next(32);
    if (rows.length % 32 != 0) next(rows.length % 32);
  }
}

void SelectRows(uint32_t element_bytes, uint32_t first_bit, const Rows& rows) {
  constexpr std::array kBySize = {SelectAs<uint8_t>, SelectAs<uint16_t>, SelectAs<uint32_t>, SelectAs<uint64_t>};
  kBySize[__builtin_ctz(element_bytes)](first_bit, rows);
}

// For each set of lanes of a 16-byte vector, the shuffle that brings them to the front.
template <typename T>
alignas(16) constexpr auto kShuffles = [] {
  std::array<std::array<uint8_t, 16>, 1 << 16 / sizeof(T)> shuffles = {};
  for (size_t lanes = 0; lanes < shuffles.size(); ++lanes) {
    for (uint8_t from = 0, to = 0; from < 16; ++from) {
      if ((lanes >> from / sizeof(T) & 1) != 0) shuffles[lanes][to++] = from;
    }
  }
  return shuffles;
}();

template <typename T>
std::byte* CompressAs(const Rows& rows, const std::byte* end) {
  constexpr size_t kLanes = 16 / sizeof(T);
  const hn::Full128<uint8_t> d;
  const size_t length = rows.length;
  std::byte* to = rows.dst;
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    const std::byte* bits = rows.src[1].data + row * rows.src[1].stride;
    for (size_t done = 0; done < length; done += 64) {
      const uint64_t word = ReadElement<uint64_t>(bits + done / 8) & UINT64_MAX >> (64 - HWY_MIN(length - done, 64));
      const auto take = [&](size_t lane, size_t room) HWY_ATTR __attribute__((always_inline)) {
        const size_t lanes = word >> lane & ((1 << kLanes) - 1);
        const size_t bytes = hwy::PopCount(lanes) * sizeof(T);
        const auto shuffle = hn::Load(d, kShuffles<T>[lanes].data());
        StoreRaw(hn::TableLookupBytes(LoadRaw(d, from + (done + lane) * sizeof(T)), shuffle), to, room);
        to += HWY_MIN(bytes, room);
      };
      if (end - to >= static_cast<ptrdiff_t>(64 * sizeof(T))) {
        HWY_UNROLL(8)
        for (size_t lane = 0; lane < 64; lane += kLanes) take(lane, 16);
      } else {
        // The destination may lie over the bits, so their count is no promise.
        for (size_t lane = 0; lane < 64 && word >> lane != 0; lane += kLanes) take(lane, HWY_MIN(end - to, 16));
      }
    }
  }
  return to;
}

std::byte* CompressRows(uint32_t element_bytes, const Rows& rows, const std::byte* end) {
  constexpr std::array kBySize = {CompressAs<uint16_t>, CompressAs<uint32_t>, CompressAs<uint64_t>};
  return kBySize[__builtin_ctz(element_bytes) - 1](rows, end);
}

// Plain loads outrun the gather instruction on most processors. Offsets may change under the destination, so each is
// kept within the table.
template <size_t kUnit>
void GatherAs(uint32_t table_bytes, Rows rows) {
  constexpr size_t kChunk = 128;
  const hn::ScalableTag<uint32_t> d;
  const auto scale = ReadElement<uint32_t>(rows.src[2].data);
  const int shift = std::countr_zero(scale) % 32;
  const auto origin = hn::Set(d, ReadElement<uint32_t>(rows.src[3].data));
  const auto last = hn::Set(d, table_bytes - kUnit);
  const std::byte* table = rows.src[0].data;
  HWY_ALIGN uint32_t places[kChunk];
  for (size_t row = 0; row < rows.count; ++row) {
    typename Reader<uint32_t, decltype(d)>::Splat offsets_splat;
    Reader<uint32_t, decltype(d)> offsets(rows.src[1], row, offsets_splat);
    std::byte* to = rows.dst + row * rows.dst_stride;
    for (size_t done = 0; done < rows.length; done += kChunk) {
      const size_t count = HWY_MIN(rows.length - done, kChunk);
#pragma GCC unroll 4
      for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        const auto bytes =
            scale >> shift == 1 ? hn::ShiftLeftSame(offsets.Next(), shift) : offsets.Next() * hn::Set(d, scale);
        hn::Store(hn::Min(bytes - origin, last), d, places + i);
      }
      size_t i = 0;
      const size_t in_fours = kUnit == 4 ? count / 4 * 4 : 0;
#pragma GCC unroll 4
      for (; i < in_fours; i += 4, to += 16) {
        const auto word = [&](size_t lane) { return ReadElement<uint32_t>(table + places[i + lane]); };
        using Four = uint32_t __attribute__((vector_size(16)));
        const Four words = {word(0), word(1), word(2), word(3)};
        std::memcpy(to, &words, sizeof words);
      }
#pragma GCC unroll 8
      for (; i < count; ++i, to += kUnit) {
        const auto unit = ReadElement<std::array<std::byte, kUnit>>(table + places[i]);
        std::memcpy(to, &unit, kUnit);
      }
    }
  }
}

Spread SpreadOfWords(const uint32_t* words, size_t count) {
  const hn::ScalableTag<uint32_t> d;
  const auto first = hn::Set(d, words[0]);
  auto lowest = first;
  auto highest = first;
  auto bits = first;
  const auto take = [&](auto next) HWY_ATTR {
    lowest = hn::Min(lowest, next);
    highest = hn::Max(highest, next);
    bits = hn::Or(bits, next);
  };
  const size_t whole = count - count % hn::Lanes(d);
#pragma GCC unroll 4
  for (size_t done = 0; done < whole; done += hn::Lanes(d)) take(hn::LoadU(d, words + done));
  take(hn::IfThenElse(hn::FirstN(d, count - whole), hn::LoadU(d, words + whole), first));
  HWY_ALIGN uint32_t lanes[hn::MaxLanes(d)];
  hn::Store(bits, d, lanes);
  uint32_t any = 0;
  for (const uint32_t lane : lanes) any |= lane;
  return {hn::GetLane(hn::MinOfLanes(d, lowest)), hn::GetLane(hn::MaxOfLanes(d, highest)), any};
}

void GatherRows(uint32_t element_bytes, uint32_t table_bytes, const Rows& rows) {
  constexpr std::array kBySize = {GatherAs<1>, GatherAs<2>, GatherAs<4>, GatherAs<kBlockBytes>};
  kBySize[std::min(__builtin_ctz(element_bytes), 3)](table_bytes, rows);
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(CompareRows);
HWY_EXPORT(SelectRows);
HWY_EXPORT(CompressRows);
HWY_EXPORT(GatherRows);
HWY_EXPORT(SpreadOfWords);

Spread SpreadOf(std::span<const uint32_t> words) {
  return HWY_DYNAMIC_DISPATCH(SpreadOfWords)(words.data(), words.size());
}

void Compare(Op op, Type type, const Rows& rows) { HWY_DYNAMIC_DISPATCH(CompareRows)(op, type, rows); }

void Select(uint32_t element_bytes, uint32_t first_bit, const Rows& rows) {
  HWY_DYNAMIC_DISPATCH(SelectRows)(element_bytes, first_bit, rows);
}

std::byte* Compress(uint32_t element_bytes, const Rows& rows, const std::byte* end) {
  return HWY_DYNAMIC_DISPATCH(CompressRows)(element_bytes, rows, end);
}

void Gather(uint32_t element_bytes, uint32_t table_bytes, const Rows& rows) {
  HWY_DYNAMIC_DISPATCH(GatherRows)(element_bytes, table_bytes, rows);
}

}  // namespace belay::compute
#endif
