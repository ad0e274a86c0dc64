// Elementwise arithmetic. An operation is one line of Apply, and one of Exists if some types lack it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>
// Needs highway.h first.
#include <hwy/contrib/math/math-inl.h>

#include <utility>

#include "compute/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

constexpr int Arity(Op op) { return op < Op::kAdd ? 1 : op < Op::kMulAdd ? 2 : 3; }

constexpr bool Exists(Op op, Type type) {
  switch (op) {
    case Op::kExp:
    case Op::kLn:
    case Op::kSqrt:
    case Op::kRsqrt:
    case Op::kReciprocal:
    case Op::kDiv:
    case Op::kLeakyRelu:
    case Op::kMulAdd:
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
      return SizeOf(type) > 1;
    default:
      return true;
  }
}

// Highway's Exp and Log are accurate only for finite results.
template <class D, class V>
HWY_INLINE V FullRangeExp(D d, V x) {
  const V limit = hn::Set(d, 89.0F);
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, hn::Min(x, limit)));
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
HWY_INLINE V Apply(D d, V a, V b, V c) {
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
  if constexpr (kOp == Op::kMulAdd) return hn::Add(RoundAs<T>(hn::Mul(a, b)), c);
}

// A splat source becomes one vector that the loop reads again and again, so one loop serves every form.
template <Op kOp, typename T>
void Map(const Rows& rows) {
  constexpr int kArity = Arity(kOp);
  const Tag<T> d;
  constexpr size_t kLanes = hn::MaxLanes(Tag<T>());
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  const hn::Rebind<Bits, Tag<T>> raw;
  HWY_ALIGN Bits splats[kArity][kLanes];
  const size_t length = rows.length;
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from[kArity];
    size_t step[kArity];
    HWY_UNROLL(3)
    for (int i = 0; i < kArity; ++i) {
      from[i] = rows.src[i].data + row * rows.src[i].stride;
      step[i] = kLanes * sizeof(T);
      if (rows.src[i].splat) {
        hn::StoreU(hn::Set(raw, ReadElement<Bits>(from[i])), raw, splats[i]);
        from[i] = reinterpret_cast<const std::byte*>(splats[i]);
        step[i] = 0;
      }
    }
    std::byte* to = rows.dst + row * rows.dst_stride;
    for (size_t done = 0; done < length; done += kLanes) {
      const auto a = Load<T>(d, from[0]);
      const auto b = Load<T>(d, from[kArity / 2]);
      const auto c = Load<T>(d, from[kArity - 1]);
      Store<T>(Apply<kOp, T>(d, a, b, c), to + done * sizeof(T), length - done);
      HWY_UNROLL(3)
      for (int i = 0; i < kArity; ++i) from[i] += step[i];
    }
  }
}

template <Op kOp, typename T>
constexpr RowKernel KernelFor() {
  if constexpr (Exists(kOp, kTypeOf<T>)) return Map<kOp, T>;
  return nullptr;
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
