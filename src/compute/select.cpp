// Instructions with bit masks or offsets: compare, select, compress and gather.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/select.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "compute/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

// One vector's bits fit in a word, wherever in a byte they start.
template <typename T>
using Capped = hn::CappedTag<Lane<T>, 32>;

template <class D>
HWY_INLINE hn::Mask<D> MaskAt(D d, const std::byte* bits, size_t position) {
  const uint64_t word = ReadElement<uint64_t>(bits + position / 8) >> position % 8;
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&word));
}

// Every comparison is a union of these three, so all are false for NaN.
template <typename T>
void CompareAs(Op op, const Rows& rows) {
  const Capped<T> d;
  const auto all_if = [&](bool wanted) HWY_ATTR { return hn::FirstN(d, wanted ? hn::Lanes(d) : 0); };
  const auto less = all_if(op == Op::kLess || op == Op::kLessEqual || op == Op::kNotEqual);
  const auto greater = all_if(op == Op::kGreater || op == Op::kGreaterEqual || op == Op::kNotEqual);
  const auto equal = all_if(op == Op::kEqual || op == Op::kLessEqual || op == Op::kGreaterEqual);
  for (size_t row = 0; row < rows.count; ++row) {
    typename Reader<T, Capped<T>>::Splat left_splat;
    Reader<T, Capped<T>> left(rows.src[0], row, left_splat);
    typename Reader<T, Capped<T>>::Splat right_splat;
    Reader<T, Capped<T>> right(rows.src[1], row, right_splat);
    for (size_t done = 0; done < rows.length; done += 64) {
      const size_t count = HWY_MIN(rows.length - done, 64);
      uint64_t word = 0;
      for (size_t lane = 0; lane < count; lane += hn::Lanes(d)) {
        const auto a = left.Next();
        const auto b = right.Next();
        const auto holds = hn::Or(hn::Or(hn::And(less, a < b), hn::And(greater, a > b)), hn::And(equal, a == b));
        uint64_t bits = 0;
        hn::StoreMaskBits(d, holds, reinterpret_cast<uint8_t*>(&bits));
        word |= bits << lane;
      }
      std::byte* to = rows.dst + row * rows.dst_stride + done / 8;
      if (count == 64) {
        std::memcpy(to, &word, sizeof word);
      } else {
        word &= (uint64_t{1} << count) - 1;
        std::memcpy(to, &word, CeilDiv(count, 8));
      }
    }
  }
}

void CompareRows(Op op, Type type, const Rows& rows) {
  WithType(type, [&]<typename T>(T) { CompareAs<T>(op, rows); });
}

template <typename T>
void SelectAs(uint32_t first_bit, const Rows& rows) {
  const Capped<T> d;
  for (size_t row = 0; row < rows.count; ++row) {
    typename Reader<T, Capped<T>>::Splat chosen_splat;
    Reader<T, Capped<T>> chosen(rows.src[0], row, chosen_splat);
    typename Reader<T, Capped<T>>::Splat otherwise_splat;
    Reader<T, Capped<T>> otherwise(rows.src[1], row, otherwise_splat);
    const std::byte* bits = rows.src[2].data + row * rows.src[2].stride;
    std::byte* to = rows.dst + row * rows.dst_stride;
    for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
      StoreRaw(hn::IfThenElse(MaskAt(d, bits, first_bit + done), chosen.Next(), otherwise.Next()),
               to + done * sizeof(T), rows.length - done);
    }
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

template <typename T>
void GatherAs(uint32_t table_bytes, const Rows& rows) {
  const hn::ScalableTag<uint32_t> d;
  const auto scale = hn::Set(d, ReadElement<uint32_t>(rows.src[2].data));
  const auto origin = hn::Set(d, ReadElement<uint32_t>(rows.src[3].data));
  const auto last = hn::Set(d, table_bytes - sizeof(T));
  const auto* table = reinterpret_cast<const uint32_t*>(rows.src[0].data);
  for (size_t row = 0; row < rows.count; ++row) {
    typename Reader<uint32_t, decltype(d)>::Splat offsets_splat;
    Reader<uint32_t, decltype(d)> offsets(rows.src[1], row, offsets_splat);
    std::byte* to = rows.dst + row * rows.dst_stride;
    for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
      // Lanes past the row's end hold anything, and must stay in the table too.
      const auto at = hn::BitCast(hn::RebindToSigned<decltype(d)>(), hn::Min(offsets.Next() * scale - origin, last));
      const auto words = hn::GatherOffset(d, table, at);
      if constexpr (sizeof(T) == 4) {
        StoreRaw(words, to + done * sizeof(T), rows.length - done);
      } else {
        StoreRaw(hn::TruncateTo(hn::Rebind<T, decltype(d)>(), words), to + done * sizeof(T), rows.length - done);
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
  for (size_t done = 0; done < count; done += hn::Lanes(d)) {
    auto next = hn::LoadU(d, words + done);
    if (count - done < hn::Lanes(d)) next = hn::IfThenElse(hn::FirstN(d, count - done), next, first);
    lowest = hn::Min(lowest, next);
    highest = hn::Max(highest, next);
    bits = hn::Or(bits, next);
  }
  HWY_ALIGN uint32_t lanes[hn::MaxLanes(d)];
  hn::Store(bits, d, lanes);
  uint32_t any = 0;
  for (const uint32_t lane : lanes) any |= lane;
  return {hn::GetLane(hn::MinOfLanes(d, lowest)), hn::GetLane(hn::MaxOfLanes(d, highest)), any};
}

void GatherBlocks(uint32_t table_bytes, const Rows& rows) {
  const auto scale = ReadElement<uint32_t>(rows.src[2].data);
  const auto origin = ReadElement<uint32_t>(rows.src[3].data);
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* offsets = rows.src[1].data + row * rows.src[1].stride;
    for (size_t block = 0; block < rows.length; ++block) {
      const uint32_t at =
          HWY_MIN(ReadElement<uint32_t>(offsets + 4 * block) * scale - origin, table_bytes - kBlockBytes);
      std::memmove(rows.dst + row * rows.dst_stride + block * kBlockBytes, rows.src[0].data + at, kBlockBytes);
    }
  }
}

void GatherRows(uint32_t element_bytes, uint32_t table_bytes, const Rows& rows) {
  if (element_bytes == kBlockBytes) return GatherBlocks(table_bytes, rows);
  constexpr std::array kBySize = {GatherAs<uint8_t>, GatherAs<uint16_t>, GatherAs<uint32_t>};
  kBySize[__builtin_ctz(element_bytes)](table_bytes, rows);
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
