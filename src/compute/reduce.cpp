// Reductions of a row to one element.
//
// A sum adds the row's 256-byte repeats lane by lane, in sequence, and then adds the lanes as a binary tree over
// neighbours, rounding every node to the element type. The order does not depend on the host's vector width.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/reduce.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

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

// The result is in the first lane.
template <Op kOp, typename T>
HWY_NOINLINE auto ReduceRow(const std::byte* from, size_t length) {
  const Tag<T> d;
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  constexpr size_t kRepeat = kRepeatBytes / sizeof(T);
  constexpr size_t kVectors = kRepeat / kLanes;
  const auto identity = hn::Set(d, Identity<kOp, T>());
  hn::Vec<Tag<T>> partial[kVectors];
  for (auto& lanes : partial) lanes = identity;
  size_t done = 0;
  for (; done + kRepeat <= length; done += kRepeat) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < kVectors; ++i) {
      partial[i] = Combine<kOp, T>(partial[i], Load<T>(d, from + (done + i * kLanes) * sizeof(T)));
    }
  }
  HWY_UNROLL(8)
  for (size_t i = 0; i < kVectors; ++i, done += kLanes) {
    if (done >= length) break;
    const auto inside = hn::FirstN(d, HWY_MIN(length - done, kLanes));
    partial[i] = Combine<kOp, T>(partial[i], hn::IfThenElse(inside, Load<T>(d, from + done * sizeof(T)), identity));
  }
  HWY_UNROLL(8)
  for (size_t nodes = kRepeat / 2; nodes > 0; nodes /= 2) {
    HWY_UNROLL(4)
    for (size_t i = 0; i * kLanes < nodes; ++i) {
      const auto low = partial[2 * i];
      const auto high = nodes >= kLanes ? partial[2 * i + 1] : low;
      partial[i] = Combine<kOp, T>(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
    }
  }
  return partial[0];
}

// The processor's own maximum is the chip's unless a NaN or a zero decides it. In those cases this returns a zero.
template <bool kLargest, typename T>
float QuickExtreme(const std::byte* from, size_t length) {
  const Tag<T> d;
  const size_t last = length - 2 * hn::Lanes(d);
  auto even = Load<T>(d, from);
  auto odd = even;
  auto unordered = hn::Zero(d);
  for (size_t done = 0; done < length; done += 2 * hn::Lanes(d)) {
    const std::byte* at = from + HWY_MIN(done, last) * sizeof(T);
    const auto a = Load<T>(d, at);
    const auto b = Load<T>(d, at + hn::Lanes(d) * sizeof(T));
    even = kLargest ? hn::Max(even, a) : hn::Min(even, a);
    odd = kLargest ? hn::Max(odd, b) : hn::Min(odd, b);
    unordered = hn::Or(unordered, hn::VecFromMask(d, hn::IsNaN(hn::Add(a, b))));
  }
  if (!hn::AllFalse(d, hn::MaskFromVec(unordered))) return 0;
  return hn::GetLane(kLargest ? hn::MaxOfLanes(d, hn::Max(even, odd)) : hn::MinOfLanes(d, hn::Min(even, odd)));
}

template <Op kOp, typename T>
void Reduce(const Rows& rows) {
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    auto result = hn::Zero(Tag<T>());
    if constexpr (IsFloat(kTypeOf<T>) && (kOp == Op::kReduceMax || kOp == Op::kReduceMin)) {
      if (rows.length >= 2 * hn::Lanes(Tag<T>()))
        result = hn::Set(Tag<T>(), QuickExtreme<kOp == Op::kReduceMax, T>(from, rows.length));
    }
    if (hn::GetLane(result) == 0) result = ReduceRow<kOp, T>(from, rows.length);
    Store<T>(result, rows.dst + row * rows.dst_stride, 1);
  }
}

// Writes the lowest index of the extreme value, as an unsigned integer.
template <Op kExtreme, typename T>
void Locate(const Rows& rows) {
  const Tag<T> d;
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    const auto best = hn::Set(d, hn::GetLane(ReduceRow<kExtreme, T>(from, rows.length)));
    for (size_t done = 0;; done += hn::Lanes(d)) {
      const auto values = Load<T>(d, from + done * sizeof(T));
      const intptr_t lane = hn::FindFirstTrue(d, hn::Or(hn::Eq(values, best), hn::Not(hn::Eq(values, values))));
      if (lane < 0) continue;
      const uint64_t index = done + lane;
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
