#include "compute/shortcuts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/shortcuts.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "compute/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

template <typename T, size_t kSources>
void WeaveAs(Rows rows) {
  using D = hn::ScalableTag<T>;
  constexpr size_t kStep = kSources * hn::MaxLanes(D());
  typename Reader<T, D>::Splat splats[4];
  for (size_t row = 0; row < rows.count; ++row) {
    const auto reader = [&](size_t i) HWY_ATTR { return Reader<T, D>(rows.src[i % kSources], row, splats[i]); };
    Reader<T, D> from[] = {reader(0), reader(1), reader(2), reader(3)};
    const auto next = [&](T * to) HWY_ATTR __attribute__((always_inline)) {
      if constexpr (kSources == 2) return hn::StoreInterleaved2(from[0].Next(), from[1].Next(), D(), to);
      hn::StoreInterleaved4(from[0].Next(), from[1].Next(), from[2].Next(), from[3].Next(), D(), to);
    };
    T* to = reinterpret_cast<T*>(rows.dst + row * rows.dst_stride);
    for (size_t steps = rows.length / kStep; steps > 0; --steps, to += kStep) next(to);
    if (rows.length % kStep == 0) continue;
    T rest[kStep];
    next(rest);
    std::memcpy(to, rest, rows.length % kStep * sizeof(T));
  }
}

void WeaveRows(const Instruction& piece, const Pointers& pointers) {
  constexpr std::array kKernels = {WeaveAs<uint8_t, 2>,  WeaveAs<uint8_t, 4>,  WeaveAs<uint16_t, 2>,
                                   WeaveAs<uint16_t, 4>, WeaveAs<uint32_t, 2>, WeaveAs<uint32_t, 4>,
                                   WeaveAs<uint64_t, 2>, WeaveAs<uint64_t, 4>};
  kKernels[2 * __builtin_ctz(SizeOf(piece.dst.type)) + piece.sources / 4](RowsOf(piece, pointers));
}

// Makes each vector of the destination from `kPeriod` of the source.
template <typename T, size_t kPeriod, bool kSums = false>
void NarrowAs(Rows rows) {
  const Tag<T> d;
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    std::byte* to = rows.dst + row * rows.dst_stride;
    const auto load = [&](size_t i) HWY_ATTR { return Load<T>(d, from + i * kLanes * sizeof(T)); };
    const auto next = [&](size_t count) HWY_ATTR __attribute__((always_inline)) {
      auto values = hn::ConcatEven(d, load(1), load(0));
      if constexpr (kPeriod == 4) values = hn::ConcatEven(d, hn::ConcatEven(d, load(3), load(2)), values);
      if constexpr (kSums) values = hn::Add(values, hn::ConcatOdd(d, load(1), load(0)));
      Store<T>(values, to, count);
      from += kPeriod * kLanes * sizeof(T);
      to += kLanes * sizeof(T);
    };
#pragma GCC unroll 2
    for (size_t vectors = rows.length / kLanes; vectors > 0; --vectors) next(kLanes);
    if (rows.length % kLanes != 0) next(rows.length % kLanes);
  }
}

void UnweaveRows(const Instruction& piece, const Pointers& pointers) {
  constexpr std::array kKernels = {NarrowAs<uint8_t, 2>,  NarrowAs<uint8_t, 4>,  NarrowAs<uint16_t, 2>,
                                   NarrowAs<uint16_t, 4>, NarrowAs<uint32_t, 2>, NarrowAs<uint32_t, 4>,
                                   NarrowAs<uint64_t, 2>, NarrowAs<uint64_t, 4>};
  kKernels[2 * __builtin_ctz(SizeOf(piece.dst.type)) + piece.src[1].address / 4](RowsOf(piece, pointers));
}

void SumRows(const Instruction& piece, const Pointers& pointers) {
  (piece.dst.type == Type::kHalf ? NarrowAs<Half, 2, true> : NarrowAs<float, 2, true>)(RowsOf(piece, pointers));
}

// The first NaN beats every number. It has a search of its own, so that no step waits long for the one before.
template <bool kLargest, typename T>
void LocateAs(Rows rows) {
  const Tag<T> d;
  const hn::RebindToUnsigned<Tag<T>> du;
  const auto none = hn::Not(hn::Zero(du));
  for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
    const std::byte* from = rows.src[0].data + done * sizeof(T);
    auto best = Load<T>(d, from);
    auto place = hn::Zero(du);
    auto first_nan = none;
    auto row = hn::Zero(du);
    for (size_t left = rows.count; left > 0; --left, from += rows.src[0].stride, row += hn::Set(du, 1)) {
      const auto x = Load<T>(d, from);
      place = hn::Max(place, hn::IfThenElseZero(hn::RebindMask(du, kLargest ? x > best : x < best), row));
      best = kLargest ? hn::Max(best, x) : hn::Min(best, x);
      first_nan = hn::Min(first_nan, hn::Or(row, hn::VecFromMask(du, hn::RebindMask(du, hn::Eq(x, x)))));
    }
    place = hn::IfThenElse(first_nan == none, place, first_nan);
    if constexpr (kIsNarrowFloat<T>) {
      StoreRaw(hn::TruncateTo(hn::Rebind<uint16_t, Tag<T>>(), place), rows.dst + done * sizeof(T), rows.length - done);
    } else {
      StoreRaw(place, rows.dst + done * sizeof(T), rows.length - done);
    }
  }
}

void LocateRows(bool largest, const Instruction& piece, const Pointers& pointers) {
  Rows rows = RowsOf(piece, pointers);
  rows.count = piece.src[0].count[0];
  WithType(piece.src[0].type, [&]<typename T>(T) {
    if constexpr (sizeof(T) > 1) largest ? LocateAs<true, T>(rows) : LocateAs<false, T>(rows);
  });
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {
namespace {

template <typename T, typename Place>
void ScatterAs(std::byte* to, const std::byte* from, const std::byte* places, size_t count) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    Place place;
    std::memcpy(&place, places + i * sizeof place, sizeof place);
    std::memcpy(to + place * sizeof(T), from + i * sizeof(T), sizeof(T));
  }
}

}  // namespace

HWY_EXPORT(WeaveRows);
HWY_EXPORT(UnweaveRows);
HWY_EXPORT(SumRows);
HWY_EXPORT(LocateRows);

void Weave(const Instruction& piece, const Pointers& pointers) { HWY_DYNAMIC_DISPATCH(WeaveRows)(piece, pointers); }

void Unweave(const Instruction& piece, const Pointers& pointers) { HWY_DYNAMIC_DISPATCH(UnweaveRows)(piece, pointers); }

void SumNeighbours(const Instruction& piece, const Pointers& pointers) {
  HWY_DYNAMIC_DISPATCH(SumRows)(piece, pointers);
}

void LocateLargest(const Instruction& piece, const Pointers& pointers) {
  HWY_DYNAMIC_DISPATCH(LocateRows)(true, piece, pointers);
}

void LocateSmallest(const Instruction& piece, const Pointers& pointers) {
  HWY_DYNAMIC_DISPATCH(LocateRows)(false, piece, pointers);
}

void Scatter(const Instruction& piece, const Pointers& pointers) {
  constexpr std::array kKernels = {ScatterAs<uint8_t, uint16_t>,  ScatterAs<uint8_t, uint32_t>,
                                   ScatterAs<uint16_t, uint16_t>, ScatterAs<uint16_t, uint32_t>,
                                   ScatterAs<uint32_t, uint16_t>, ScatterAs<uint32_t, uint32_t>};
  std::memset(pointers.dst, 0, piece.dst.bytes);
  kKernels[2 * __builtin_ctz(SizeOf(piece.dst.type)) + SizeOf(piece.src[1].type) / 4](
      pointers.dst, pointers.src[0], pointers.src[1], piece.src[1].elements());
}

}  // namespace belay::compute
#endif
