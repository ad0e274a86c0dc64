// Reductions of a row to one element.
//
// A sum adds the row's 256-byte repeats lane by lane, in sequence, and then adds the lanes as a binary tree over
// neighbours, rounding every node to the element type. The order does not depend on the host's vector width.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/reduce.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <bit>

#include "compute/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

template <Op kOp, typename T>
constexpr Lane<T> Identity() {
  using Limits = std::numeric_limits<Lane<T>>;
  if constexpr (kOp == Op::kReduceSum) return static_cast<Lane<T>>(-0.0);
  if constexpr (kOp == Op::kReduceProduct) return 1;
  if constexpr (Limits::has_infinity) return kOp == Op::kReduceMax ? -Limits::infinity() : Limits::infinity();
  return kOp == Op::kReduceMax ? Limits::lowest() : Limits::max();
}

template <Op kOp, typename T, class V>
HWY_INLINE V Combine(V a, V b) {
  if constexpr (kOp == Op::kReduceSum) return RoundAs<T>(hn::Add(a, b));
  if constexpr (kOp == Op::kReduceProduct) return RoundAs<T>(hn::Mul(a, b));
  return Extreme<kOp == Op::kReduceMax>(a, b);
}

// The tree over a vector's 128-bit blocks, lane by lane.
template <Op kOp, typename T, class V>
HWY_INLINE auto FoldBlocks(V values) {
  if constexpr (hn::MaxLanes(hn::DFromV<V>()) == 4) {
    return values;
  } else {
    const hn::Half<hn::DFromV<V>> half;
    return Combine<kOp, T>(FoldBlocks<kOp, T>(hn::LowerHalf(half, values)),
                           FoldBlocks<kOp, T>(hn::UpperHalf(half, values)));
  }
}

// The roots of the trees over four vectors of floats. Shuffles stay within blocks, since those between them are slow.
template <Op kOp, typename T, class V>
HWY_INLINE auto FoldFour(const V* four) {
  const Tag<T> d;
  const hn::Repartition<uint64_t, Tag<T>> wide;
  const auto pairs = [&](V a, V b) HWY_ATTR {
    return hn::BitCast(wide, Combine<kOp, T>(hn::OddEven(b, a), hn::Reverse2(d, hn::OddEven(a, b))));
  };
  const auto low = pairs(four[0], four[1]);
  const auto high = pairs(four[2], four[3]);
  return FoldBlocks<kOp, T>(Combine<kOp, T>(hn::BitCast(d, hn::InterleaveLower(wide, low, high)),
                                            hn::BitCast(d, hn::InterleaveUpper(wide, low, high))));
}

// The vector at `first`, or what the row has of it.
template <Op kOp, typename T>
HWY_INLINE auto LoadPadded(const std::byte* row, size_t first, size_t length) {
  const Tag<T> d;
  const auto identity = hn::Set(d, Identity<kOp, T>());
  if (first >= length) return identity;
  const auto values = Load<T>(d, row + first * sizeof(T));
  return first + hn::Lanes(d) <= length ? values : hn::IfThenElse(hn::FirstN(d, length - first), values, identity);
}

// Writes the nodes of a level of the tree over a row of at least a repeat, and returns how many they are.
template <Op kOp, typename T>
HWY_INLINE size_t FoldRepeats(const std::byte* row, size_t length, Lane<T>* nodes) {
  const Tag<T> d;
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  constexpr size_t kRepeat = kRepeatBytes / sizeof(T);
  constexpr size_t kVectors = kRepeat / kLanes;
  hn::Vec<Tag<T>> partial[kVectors];
  const auto each = [](size_t count, auto step) HWY_ATTR __attribute__((always_inline)) {
#pragma GCC unroll 16
    for (size_t i = 0; i < count; ++i) step(i);
  };
  each(kVectors, [&](size_t i) HWY_ATTR { partial[i] = Load<T>(d, row + i * kLanes * sizeof(T)); });
  size_t done = kRepeat;
  for (; done + kRepeat <= length; done += kRepeat) {
    each(kVectors, [&](size_t i) HWY_ATTR {
      partial[i] = Combine<kOp, T>(partial[i], Load<T>(d, row + (done + i * kLanes) * sizeof(T)));
    });
  }
  if (done < length) {
    each(kVectors, [&](size_t i) HWY_ATTR {
      partial[i] = Combine<kOp, T>(partial[i], LoadPadded<kOp, T>(row, done + i * kLanes, length));
    });
  }
  if constexpr (IsFloat(kTypeOf<T>)) {
    each(kVectors / 4,
         [&](size_t i) HWY_ATTR { hn::Store(FoldFour<kOp, T>(partial + 4 * i), hn::Full128<float>(), nodes + 4 * i); });
    return kVectors;
  } else {
    each(kVectors - 1, [&](size_t i) HWY_ATTR { partial[0] = Combine<kOp, T>(partial[0], partial[i + 1]); });
    hn::Store(partial[0], d, nodes);
    return kLanes;
  }
}

// Each lane's extreme, in a row of at least a vector. Floats compare as integers, which tell zeros apart and keep NaN.
template <bool kLargest, typename T>
HWY_INLINE auto FoldExtremes(const std::byte* row, size_t length) {
  const Tag<T> d;
  const size_t last = length - hn::Lanes(d);
  const auto fold = [&](auto step) HWY_ATTR __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (size_t done = 0; done < last; done += hn::Lanes(d)) step(Load<T>(d, row + done * sizeof(T)));
  };
  auto best = Load<T>(d, row + last * sizeof(T));
  if constexpr (std::is_integral_v<T>) {
    fold([&](auto x) HWY_ATTR { best = Extreme<kLargest>(best, x); });
    return best;
  } else {
    const hn::RebindToSigned<Tag<T>> di;
    const hn::RebindToUnsigned<Tag<T>> du;
    auto most_positive = hn::BitCast(di, best);
    auto nearest_zero = most_positive;  // if all have one sign
    auto most_negative = hn::BitCast(du, best);
    fold([&](auto x) HWY_ATTR {
      most_positive = hn::Max(most_positive, hn::BitCast(di, x));
      nearest_zero = hn::Min(nearest_zero, hn::BitCast(di, x));
      most_negative = hn::Max(most_negative, hn::BitCast(du, x));
    });
    const auto wanted = kLargest ? hn::BitCast(d, most_positive) : hn::BitCast(d, most_negative);
    const auto other = kLargest ? hn::BitCast(d, most_negative) : hn::BitCast(d, most_positive);
    const auto negative = hn::RebindMask(d, hn::Lt(hn::BitCast(di, wanted), hn::Zero(di)));
    best = hn::IfThenElse(kLargest ? hn::Not(negative) : negative, wanted, hn::BitCast(d, nearest_zero));
    return hn::IfThenElse(hn::IsNaN(other), other, best);
  }
}

// The processor's own maximum is the chip's unless a NaN or a zero decides it. A sum shows NaN, and runs beside it.
template <bool kLargest, typename T>
HWY_INLINE auto FoldUsualExtremes(const std::byte* row, size_t length) {
  const Tag<T> d;
  constexpr size_t kStep = 4 * hn::MaxLanes(Tag<T>());
  if constexpr (IsFloat(kTypeOf<T>)) {
    if (length >= 2 * kStep) {
      const auto pick = [](auto a, auto b) HWY_ATTR { return kLargest ? hn::Max(a, b) : hn::Min(a, b); };
      const auto load = [&](size_t first, size_t i)
                            HWY_ATTR { return Load<T>(d, row + (first + i * hn::Lanes(d)) * sizeof(T)); };
      const size_t last = length - kStep;
      hn::Vec<Tag<T>> best[4], sums[4];
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) best[i] = sums[i] = load(last, i);
      for (size_t done = 0; done < last; done += kStep) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; ++i) {
          best[i] = pick(best[i], load(done, i));
          // On x86 a new NaN passes through the maximum, which saves a second load.
          sums[i] += HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4 ? best[i] : load(done, i);
        }
      }
      const auto all = pick(pick(best[0], best[1]), pick(best[2], best[3]));
      if (hn::AllFalse(d, hn::Or(all == hn::Zero(d), hn::IsNaN(sums[0] + sums[1] + (sums[2] + sums[3]))))) return all;
    }
  }
  return FoldExtremes<kLargest, T>(row, length);
}

// The results of up to a vector's worth of rows, one in each lane. They share the top levels of their trees.
template <Op kOp, typename T>
HWY_NOINLINE auto ReduceRows(const std::byte* row, size_t stride, size_t rows, size_t length) {
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  constexpr size_t kRepeat = kRepeatBytes / sizeof(T);
  constexpr bool kExtreme = kOp == Op::kReduceMax || kOp == Op::kReduceMin;
  const Tag<T> d;
  HWY_ALIGN Lane<T> nodes[(kRepeat + 1) * kLanes];
  size_t count = 0;
  size_t width = kLanes;
  for (; rows > 0; --rows, row += stride, count += width) {
    if (length < (kExtreme ? kLanes : kRepeat)) {
      width = std::bit_ceil(HWY_MAX(length, kLanes));
      for (size_t i = 0; i < width; i += kLanes) hn::Store(LoadPadded<kOp, T>(row, i, length), d, nodes + count + i);
    } else if constexpr (kExtreme) {
      hn::Store(FoldUsualExtremes<kOp == Op::kReduceMax, T>(row, length), d, nodes + count);
    } else {
      width = FoldRepeats<kOp, T>(row, length, nodes + count);
    }
  }
  hn::StoreU(hn::Zero(d), d, nodes + count);
  const hn::Full128<Lane<T>> block;
  for (; width > 1; width /= 2) {
    count /= 2;
    for (size_t i = 0; i < count; i += hn::Lanes(block)) {
      const auto low = hn::Load(block, nodes + 2 * i);
      const auto high = hn::Load(block, nodes + 2 * i + hn::Lanes(block));
      hn::Store(Combine<kOp, T>(hn::ConcatEven(block, high, low), hn::ConcatOdd(block, high, low)), block, nodes + i);
    }
  }
  return hn::Load(d, nodes);
}

template <Op kOp, typename T>
void Reduce(const Rows& rows) {
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  const size_t stride = rows.src[0].stride;
  for (size_t first = 0; first < rows.count; first += kLanes) {
    const size_t count = HWY_MIN(rows.count - first, kLanes);
    const auto results = ReduceRows<kOp, T>(rows.src[0].data + first * stride, stride, count, rows.length);
    std::byte* to = rows.dst + first * rows.dst_stride;
    if (count == kLanes && rows.dst_stride == sizeof(T)) {
      Store<T>(results, to, kLanes);
      continue;
    }
    std::byte lanes[kLanes * sizeof(T)];
    Store<T>(results, lanes, kLanes);
    for (size_t i = 0; i < count; ++i) std::memcpy(to + i * rows.dst_stride, lanes + i * sizeof(T), sizeof(T));
  }
}

// Writes the lowest index of the extreme value, as an unsigned integer.
template <Op kExtreme, typename T>
void Locate(const Rows& rows) {
  const Tag<T> d;
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  Lane<T> extremes[kLanes];
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    if (row % kLanes == 0) {
      const size_t count = HWY_MIN(rows.count - row, kLanes);
      hn::StoreU(ReduceRows<kExtreme, T>(from, rows.src[0].stride, count, rows.length), d, extremes);
    }
    const auto best = hn::Set(d, extremes[row % kLanes]);
    // The search has an end of its own, since an index may have been written over the row.
    for (size_t done = 0; done < rows.length; done += kLanes) {
      const auto values = Load<T>(d, from + done * sizeof(T));
      const auto found = hn::VecFromMask(d, hn::Or(hn::Eq(values, best), hn::Not(hn::Eq(values, values))));
      // By bytes, since Highway takes the bits of 16-bit lanes with PEXT, which some processors emulate.
      const hn::Repartition<uint8_t, Tag<T>> bytes;
      const intptr_t byte = hn::FindFirstTrue(bytes, hn::MaskFromVec(hn::BitCast(bytes, found)));
      if (byte < 0) continue;
      const uint64_t index = done + byte / sizeof(Lane<T>);
      std::memcpy(rows.dst + row * rows.dst_stride, &index, rows.index_bytes);
      break;
    }
  }
}

RowKernel Find(Op op, Type type) {
  return WithType(type, [&]<typename T>(T) -> RowKernel {
    RowKernel product = nullptr;
    if constexpr (sizeof(T) > 1) product = Reduce<Op::kReduceProduct, T>;
    return std::array<RowKernel, 6>{
        Reduce<Op::kReduceSum, T>, Reduce<Op::kReduceMax, T>, Reduce<Op::kReduceMin, T>, product,
        Locate<Op::kReduceMax, T>, Locate<Op::kReduceMin, T>}[Index(op) - Index(Op::kReduceSum)];
  });
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(Find);

RowKernel FindReduction(Op op, Type type) { return HWY_DYNAMIC_DISPATCH(Find)(op, type); }

}  // namespace belay::compute
#endif
