// Elementwise arithmetic. An operation is one line of Compute, and one of Exists if some types lack it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>
// Needs highway.h first.
#include <hwy/contrib/math/math-inl.h>

#include <bit>
#include <cmath>
#include <utility>

#include "compute/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

// Execute widens what is missing here: most of bfloat16, and bytes that are multiplied or shifted.
constexpr bool Exists(Op op, Type type) {
  if (type == Type::kBfloat16) return op >= Op::kAdd && op <= Op::kMin && op != Op::kDiv;
  switch (op) {
    case Op::kExp:
    case Op::kLn:
    case Op::kSqrt:
    case Op::kRsqrt:
    case Op::kReciprocal:
    case Op::kDiv:
      return IsFloat(type);
    case Op::kAbs:
    case Op::kNeg:
    case Op::kRelu:
      return IsSigned(type);
    case Op::kNot:
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
      return !IsFloat(type);
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return !IsFloat(type) && SizeOf(type) > 1;
    case Op::kMul:
    case Op::kMulAdd:
      return SizeOf(type) > 1;
    case Op::kLeakyRelu:
      return SizeOf(type) > 1 && IsSigned(type);
    default:
      return true;
  }
}

constexpr float kUsualExponent = 86;

// Takes several vectors a step at a time, since each step waits long for the one before.
template <size_t kVectors, class D, class V>
HWY_INLINE void UsualExp(D d, V (&x)[kVectors]) {
  const hn::RebindToSigned<D> di;
  const auto each = [](auto step) HWY_ATTR __attribute__((always_inline)) {
#pragma GCC unroll 6
    for (size_t i = 0; i < kVectors; ++i) step(i);
  };
  // x = n ln 2 + r. Adding 1.5 * 2^23 leaves n in the low bits, from where it goes into the exponent.
  V shifted[kVectors];
  V sum[kVectors];
  each([&](size_t i) HWY_ATTR { shifted[i] = hn::MulAdd(x[i], hn::Set(d, 1.44269504F), hn::Set(d, 0x1.8p23F)); });
  each([&](size_t i) HWY_ATTR {
    const V n = hn::Sub(shifted[i], hn::Set(d, 0x1.8p23F));
    x[i] = hn::MulAdd(n, hn::Set(d, -1.42860677e-6F), hn::MulAdd(n, hn::Set(d, -0.693145752F), x[i]));
    sum[i] = hn::Set(d, 1.0F / 5040);
  });
#pragma GCC unroll 7
  for (const float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    each([&](size_t i) HWY_ATTR { sum[i] = hn::MulAdd(sum[i], x[i], hn::Set(d, term)); });
  }
  each([&](size_t i) HWY_ATTR {
    x[i] = hn::BitCast(d, hn::Add(hn::BitCast(di, sum[i]), hn::ShiftLeft<23>(hn::BitCast(di, shifted[i]))));
  });
}

// Highway's Exp and Log are accurate only for finite results.
template <class D, class V>
HWY_INLINE V FullRangeExp(D d, V x) {
  V normal[] = {x};
  UsualExp(d, normal);
  const auto usual = hn::Lt(hn::Abs(x), hn::Set(d, kUsualExponent));
  if (HWY_LIKELY(hn::AllTrue(d, usual))) return normal[0];
  const V extreme = hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, hn::Min(x, hn::Set(d, 89.0F))));
  return hn::IfThenElse(usual, normal[0], extreme);
}

template <class D, class V>
HWY_INLINE V FullRangeLn(D d, V x) {
  const V zero = hn::Zero(d);
  const V outside = hn::IfThenElse(hn::Eq(x, zero), hn::Neg(hn::Inf(d)), hn::NaN(d));
  return hn::IfThenElse(hn::Gt(x, zero), hn::IfThenElse(hn::IsInf(x), x, hn::Log(d, x)), outside);
}

// A count of the lane's width or more shifts everything out.
template <bool kLeft, class D, class V>
HWY_INLINE V Shift(D d, V x, V count) {
  const hn::RebindToUnsigned<D> du;
  const auto last = hn::Set(du, 8 * sizeof(hn::TFromD<D>) - 1);
  const auto bits = hn::BitCast(du, count);
  const auto too_far = hn::RebindMask(d, hn::Gt(bits, last));
  const V clamped = hn::BitCast(d, hn::Min(bits, last));
  if constexpr (kLeft) return hn::IfThenZeroElse(too_far, x << clamped);
  if constexpr (std::is_signed_v<hn::TFromD<D>>) return x >> clamped;
  return hn::IfThenZeroElse(too_far, x >> clamped);
}

template <Op kOp, typename T, class D, class V>
HWY_INLINE V Compute(D d, V a, V b, V c) {
  if constexpr (kOp == Op::kAbs) return hn::Abs(a);
  if constexpr (kOp == Op::kNeg) return hn::Neg(a);
  if constexpr (kOp == Op::kNot) return hn::Not(a);
  if constexpr (kOp == Op::kRelu) return Extreme<true>(a, hn::Zero(d));
  if constexpr (kOp == Op::kExp) return FullRangeExp(d, a);
  if constexpr (kOp == Op::kLn) return FullRangeLn(d, a);
  if constexpr (kOp == Op::kSqrt) return hn::Sqrt(a);
  if constexpr (kOp == Op::kRsqrt) return hn::Div(hn::Set(d, 1), hn::Sqrt(a));
  if constexpr (kOp == Op::kReciprocal) return hn::Div(hn::Set(d, 1), a);
  if constexpr (kOp == Op::kAdd) return hn::Add(a, b);
  if constexpr (kOp == Op::kSub) return hn::Sub(a, b);
  if constexpr (kOp == Op::kMul) return hn::Mul(a, b);
  if constexpr (kOp == Op::kDiv) return hn::Div(a, b);
  if constexpr (kOp == Op::kMax) return Extreme<true>(a, b);
  if constexpr (kOp == Op::kMin) return Extreme<false>(a, b);
  if constexpr (kOp == Op::kAnd) return hn::And(a, b);
  if constexpr (kOp == Op::kOr) return hn::Or(a, b);
  if constexpr (kOp == Op::kXor) return hn::Xor(a, b);
  if constexpr (kOp == Op::kShiftLeft) return Shift<true>(d, a, b);
  if constexpr (kOp == Op::kShiftRight) return Shift<false>(d, a, b);
  if constexpr (kOp == Op::kLeakyRelu) return hn::IfThenElse(hn::Lt(a, hn::Zero(d)), hn::Mul(a, b), a);
  if constexpr (kOp == Op::kMulAdd) return hn::Add(hn::Mul(a, b), c);
}

template <Op kOp, typename T>
struct Operation {
  static constexpr bool kShort = kOp != Op::kExp && kOp != Op::kLn && kOp != Op::kShiftLeft && kOp != Op::kShiftRight;

  template <class D, class V>
  static HWY_INLINE V Apply(D d, V a, V b, V c) {
    return Compute<kOp, T>(d, a, b, c);
  }
};

// Processors shift all lanes by one count much sooner than each by its own.
template <bool kLeft>
struct ShiftAlike {
  static constexpr bool kShort = true;

  template <class D, class V>
  static HWY_INLINE V Apply(D /*d*/, V x, V count, V /*unused*/) {
    const auto bits = static_cast<int>(hn::GetLane(count));
    return kLeft ? hn::ShiftLeftSame(x, bits) : hn::ShiftRightSame(x, bits);
  }
};

template <Op kOp, typename T>
void MapShift(const Rows& rows) {
  const auto [count, stride, splat] = rows.src[1];
  const bool alike = splat && stride == 0 && ReadElement<std::make_unsigned_t<T>>(count) < 8 * sizeof(T);
  alike ? Map<ShiftAlike<kOp == Op::kShiftLeft>, 2, T>(rows) : Map<Operation<kOp, T>, 2, T>(rows);
}

// Returns how many elements it has done: whole groups of vectors, up to the first with an extreme value.
template <size_t kVectors, typename T>
HWY_INLINE size_t ExpInGroups(std::byte* to, const std::byte* from, size_t length) {
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  const Tag<T> d;
  const hn::RebindToSigned<Tag<T>> di;
  const std::byte* ahead = AheadOf(to, length * sizeof(T));
  size_t done = 0;
  for (; done + kVectors * kLanes <= length; done += kVectors * kLanes) {
    hn::Vec<Tag<T>> x[kVectors];
    auto largest = hn::Zero(di);
#pragma GCC unroll 6
    for (size_t i = 0; i < kVectors; ++i) {
      x[i] = Load<T>(d, from + (done + i * kLanes) * sizeof(T));
      largest = hn::Max(largest, hn::BitCast(di, hn::Abs(x[i])));
      if (i * kLanes * sizeof(T) % kCacheLineBytes == 0)
        __builtin_prefetch(ahead + (done + i * kLanes) * sizeof(T), 0, 2);
    }
    if (HWY_UNLIKELY(!hn::AllTrue(d, hn::Lt(hn::BitCast(d, largest), hn::Set(d, kUsualExponent))))) break;
    UsualExp(d, x);
#pragma GCC unroll 6
    for (size_t i = 0; i < kVectors; ++i) Store<T>(x[i], to + (done + i * kLanes) * sizeof(T), kLanes);
  }
  return done;
}

// Softmax spends most of its time here. What is left of a row, or holds an extreme value, goes the common way.
template <typename T>
void MapExp(const Rows& rows) {
  constexpr auto kCommon = Map<Operation<Op::kExp, T>, 1, T>;
  const size_t length = rows.length;
  if (length < 6 * hn::MaxLanes(Tag<T>()) || rows.src[0].splat) return kCommon(rows);
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    std::byte* to = rows.dst + row * rows.dst_stride;
    size_t done = ExpInGroups<6, T>(to, from, length);
    done += ExpInGroups<2, T>(to + done * sizeof(T), from + done * sizeof(T), length - done);
    if (done < length) kCommon(Rows::Flat(to + done * sizeof(T), from + done * sizeof(T), length - done));
  }
}

// Softmax ends by dividing each row by one value. With its reciprocal, two fused steps give the same correctly rounded
// quotient several times sooner (Brisebarre, Muller and Raina, 2004), as long as nothing overflows or underflows.
void MapDivision(const Rows& rows) {
  constexpr size_t kVectors = 4;
  constexpr size_t kLanes = hn::MaxLanes(Tag<float>());
  constexpr auto kCommon = Map<Operation<Op::kDiv, float>, 2, float>;
  constexpr uint32_t kLeast = std::bit_cast<uint32_t>(0x1p-64F);
  const Tag<float> d;
  const hn::RebindToUnsigned<Tag<float>> du;
  const size_t length = rows.length;
  if (!HWY_NATIVE_FMA || length < 2 * kVectors * kLanes || rows.src[0].splat || !rows.src[1].splat)
    return kCommon(rows);
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    std::byte* to = rows.dst + row * rows.dst_stride;
    const auto value = ReadElement<float>(rows.src[1].data + row * rows.src[1].stride);
    const auto divisor = hn::Set(d, value);
    const auto reciprocal = hn::Set(d, 1 / value);
    const bool moderate = std::abs(value) > 0x1p-32F && std::abs(value) < 0x1p32F;
    size_t left = length;
    for (; left >= kVectors * kLanes; left -= kVectors * kLanes) {
      hn::Vec<Tag<float>> x[kVectors];
      // Magnitudes from 2^-64 up to 2^64 leave bit 30 of this clear.
      auto outside = hn::Zero(du);
#pragma GCC unroll 4
      for (size_t i = 0; i < kVectors; ++i) {
        x[i] = Load<float>(d, from + i * kLanes * sizeof(float));
        outside = hn::Or(outside, hn::Sub(hn::BitCast(du, x[i]), hn::Set(du, kLeast)));
      }
      const bool usual = moderate && hn::AllFalse(du, hn::TestBit(outside, hn::Set(du, 1U << 30)));
#pragma GCC unroll 4
      for (size_t i = 0; i < kVectors; ++i) {
        const auto guess = hn::Mul(x[i], reciprocal);
        Store<float>(HWY_LIKELY(usual) ? hn::MulAdd(hn::NegMulAdd(guess, divisor, x[i]), reciprocal, guess)
                                       : hn::Div(x[i], divisor),
                     to + i * kLanes * sizeof(float), kLanes);
      }
      from += kVectors * kLanes * sizeof(float);
      to += kVectors * kLanes * sizeof(float);
    }
    const Rows::Source kept = {reinterpret_cast<const std::byte*>(&value), 0, true};
    if (left > 0) kCommon({left, 1, to, 0, {{{from, 0, false}, kept}}});
  }
}

constexpr bool IgnoresSign(Op op) {
  return op == Op::kNot || (op >= Op::kAdd && op <= Op::kMul) || (op >= Op::kAnd && op <= Op::kShiftLeft) ||
         op == Op::kMulAdd;
}

template <Op kOp, typename T>
constexpr RowKernel KernelFor() {
  if constexpr (!Exists(kOp, kTypeOf<T>)) {
    return nullptr;
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T> && IgnoresSign(kOp)) {
    return KernelFor<kOp, std::make_unsigned_t<T>>();
  } else if constexpr ((kOp == Op::kShiftLeft || kOp == Op::kShiftRight) && sizeof(T) == 2) {
    return MapShift<kOp, T>;
  } else if constexpr (kOp == Op::kExp) {
    return MapExp<T>;
  } else if constexpr (kOp == Op::kDiv && std::is_same_v<T, float>) {
    return MapDivision;
  } else {
    return Map<Operation<kOp, T>, Arity(kOp), T>;
  }
}

template <typename T, int... kOps>
constexpr std::array<RowKernel, sizeof...(kOps)> KernelsFor(std::integer_sequence<int, kOps...> /*ops*/) {
  return {KernelFor<static_cast<Op>(kOps), T>()...};
}

template <typename T>
constexpr auto kKernels = KernelsFor<T>(std::make_integer_sequence<int, Index(Op::kMulAdd) + 1>());

RowKernel Find(Op op, Type type) {
  return WithType(type, [&]<typename T>(T) { return kKernels<T>[Index(op)]; });
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(Find);

RowKernel FindElementwise(Op op, Type type) { return HWY_DYNAMIC_DISPATCH(Find)(op, type); }

}  // namespace belay::compute
#endif
