// The functions of the chip's maths libraries, on floats. They work in double lanes and round once.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/functions.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>
// Needs highway.h first.
#include <hwy/contrib/math/math-inl.h>

#include <numbers>
#include <utility>

#include "compute/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

using std::numbers::pi;
using D = hn::ScalableTag<double>;
using V = hn::Vec<D>;
constexpr D d;

HWY_INLINE V All(double value) { return hn::Set(d, value); }
HWY_INLINE V NanIf(hn::Mask<D> outside, V value) { return hn::IfThenElse(outside, hn::NaN(d), value); }
HWY_INLINE V Within(V x, double limit) { return hn::Max(hn::Min(x, All(limit)), All(-limit)); }

// The highest power comes first.
HWY_INLINE V Polynomial(V x, std::initializer_list<double> coefficients) {
  V sum = hn::Zero(d);
  for (const double coefficient : coefficients) sum = sum * x + All(coefficient);
  return sum;
}

// Highway's own functions are right only for finite arguments and results.
HWY_NOINLINE V Exp(V x) { return hn::Exp(d, Within(x, 300)); }

HWY_NOINLINE V Log(V x) {
  const V finite = hn::IfThenElse(x == All(0), hn::Neg(hn::Inf(d)), hn::Log(d, x));
  return NanIf(x < All(0), hn::IfThenElse(hn::IsInf(x), x, finite));
}

// The chip's libraries promise nothing beyond 65504. Past 2^26 this keeps results within [-1, 1], and no more.
template <bool kCosine>
HWY_NOINLINE V Wave(V x) {
  const V turns = x * All(0.5 / pi);
  const V angle = hn::IfThenElse(hn::Abs(x) < All(0x1p26), x, (turns - hn::Round(turns)) * All(2 * pi));
  return NanIf(hn::IsInf(x), kCosine ? hn::Cos(d, angle) : hn::Sin(d, angle));
}

// A Chebyshev fit whose relative error is below 1.2e-7.
HWY_NOINLINE V Erfc(V x) {
  const V z = hn::Min(hn::Abs(x), All(17));
  const V t = All(1) / (All(1) + All(0.5) * z);
  const V fit = Polynomial(t, {0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807, -0.18628806, 0.09678418,
                               0.37409196, 1.00002368, -1.26551223});
  const V tail = t * Exp(fit - z * z);
  return hn::IfThenElse(x < All(0), All(2) - tail, tail);
}

HWY_INLINE V Erf(V x) {
  const V series = Polynomial(x * x, {1 / 9360.0, -1 / 1320.0, 1 / 216.0, -1 / 42.0, 0.1, -1 / 3.0, 1});
  return hn::IfThenElse(hn::Abs(x) < All(0.5), series * x * All(2 * std::numbers::inv_sqrtpi), All(1) - Erfc(x));
}

// Both reflect a negative argument, step up by eight, and use the asymptotic series there.
template <bool kDerivative>
HWY_INLINE V LogGamma(V x) {
  const auto reflected = x < All(0);
  V z = hn::IfThenElse(reflected, All(1) - x, x);
  V steps = All(kDerivative ? 0 : 1);
  for (int i = 0; i < 8; ++i, z += All(1)) steps = kDerivative ? steps + All(1) / z : steps * hn::Min(z, All(0x1p100));
  const V r = All(1) / z;
  const V angle = (x - hn::Round(x)) * All(pi);
  if constexpr (kDerivative) {
    const V series = Polynomial(r * r, {1 / 132.0, -1 / 240.0, 1 / 252.0, -1 / 120.0, 1 / 12.0, 0});
    const V direct = Log(z) - All(0.5) * r - series - steps;
    const V mirrored = NanIf(angle == All(0), direct - All(pi) * Wave<true>(angle) / Wave<false>(angle));
    return hn::IfThenElse(reflected, mirrored, direct);
  } else {
    const V series = Polynomial(r * r, {1 / 1188.0, -1 / 1680.0, 1 / 1260.0, -1 / 360.0, 1 / 12.0});
    const V direct = (z - All(0.5)) * Log(z) - z + All(0.91893853320467274) + series * r - Log(steps);
    const V result = hn::IfThenElse(reflected, Log(All(pi) / hn::Abs(Wave<false>(angle))) - direct, direct);
    return hn::IfThenElse(hn::IsInf(x), hn::Inf(d), hn::IfThenZeroElse(hn::Or(x == All(1), x == All(2)), result));
  }
}

// Exact: each step takes off a multiple of the divisor whose quotient has at most 29 bits.
HWY_NOINLINE V Fmod(V x, V y) {
  const auto undefined = hn::Or(hn::Or(hn::Not(hn::IsFinite(x)), hn::IsNaN(y)), y == All(0));
  const V divisor = hn::IfThenElse(undefined, All(1), hn::Abs(y));
  V rest = hn::IfThenZeroElse(undefined, hn::Abs(x));
  while (!hn::AllFalse(d, rest >= divisor)) {
    const V power_of_two = hn::And(rest / divisor * All(0x1p-27), hn::Inf(d));
    const V multiple = divisor * hn::Max(power_of_two, All(1));
    const V left = rest - hn::Floor(rest / multiple) * multiple;
    rest = hn::IfThenElse(rest >= divisor, hn::IfThenElse(left < All(0), left + multiple, left), rest);
  }
  return NanIf(undefined, hn::CopySign(rest, x));
}

HWY_INLINE V Remainder(V x, V y) {
  const V rest = Fmod(x, y);
  const V wrapped = hn::IfThenElse(hn::Xor(rest < All(0), y < All(0)), rest + y, rest);
  return hn::IfThenElse(rest == All(0), hn::CopySign(rest, y), wrapped);
}

HWY_INLINE V Pow(V x, V y) {
  const auto whole = hn::Floor(y) == y;
  const auto odd = hn::AndNot(hn::Floor(y * All(0.5)) == y * All(0.5), whole);
  const V size = hn::IfThenElse(hn::Abs(x) == All(1), All(1), Exp(y * Log(hn::Abs(x))));
  const auto complex = hn::AndNot(whole, hn::And(x < All(0), hn::IsFinite(x)));
  const V result =
      NanIf(hn::Or(complex, hn::Or(hn::IsNaN(x), hn::IsNaN(y))), hn::IfThenElse(odd, hn::CopySign(size, x), size));
  return hn::IfThenElse(hn::Or(y == All(0), x == All(1)), All(1), result);
}

template <Op kOp>
HWY_INLINE V OfNumber(V x) {
  const auto beyond_one = hn::Abs(x) > All(1);
  if constexpr (kOp == Op::kSin) return Wave<false>(x);
  if constexpr (kOp == Op::kCos) return Wave<true>(x);
  if constexpr (kOp == Op::kTan) return Wave<false>(x) / Wave<true>(x);
  if constexpr (kOp == Op::kAsin) return NanIf(beyond_one, hn::Asin(d, x));
  if constexpr (kOp == Op::kAcos) return NanIf(beyond_one, hn::Acos(d, x));
  if constexpr (kOp == Op::kAtan) return hn::Atan(d, x);
  if constexpr (kOp == Op::kSinh)
    return hn::IfThenElse(hn::Abs(x) < All(1e-4), x, (Exp(x) - Exp(hn::Neg(x))) * All(0.5));
  if constexpr (kOp == Op::kCosh) return (Exp(x) + Exp(hn::Neg(x))) * All(0.5);
  if constexpr (kOp == Op::kTanh) return hn::Tanh(d, x);
  if constexpr (kOp == Op::kAsinh) {
    return hn::IfThenElse(hn::Abs(x) < All(1e-4), x, hn::CopySign(Log(hn::Abs(x) + hn::Sqrt(x * x + All(1))), x));
  }
  if constexpr (kOp == Op::kAcosh) return NanIf(x < All(1), Log(x + hn::Sqrt(x * x - All(1))));
  if constexpr (kOp == Op::kAtanh) {
    return NanIf(beyond_one, hn::IfThenElse(hn::Abs(x) < All(1e-4), x, Log((All(1) + x) / (All(1) - x)) * All(0.5)));
  }
  if constexpr (kOp == Op::kErf) return Erf(x);
  if constexpr (kOp == Op::kErfc) return Erfc(x);
  if constexpr (kOp == Op::kLgamma) return LogGamma<false>(x);
  if constexpr (kOp == Op::kDigamma) return LogGamma<true>(x);
  if constexpr (kOp == Op::kLog2) return Log(x) * All(std::numbers::log2e);
  if constexpr (kOp == Op::kLog10) return Log(x) * All(std::numbers::log10e);
  if constexpr (kOp == Op::kSigmoid) return All(1) / (All(1) + Exp(hn::Neg(x)));
}

template <Op kOp>
struct Function {
  static HWY_INLINE V Wide(V x, V y) {
    if constexpr (kOp < Op::kSign) return hn::IfThenElse(hn::IsNaN(x), x, OfNumber<kOp>(x));
    if constexpr (kOp == Op::kSign) return hn::IfThenElseZero(hn::Abs(x) > All(0), hn::CopySign(All(1), x));
    if constexpr (kOp == Op::kSaturate) return hn::IfThenZeroElse(hn::IsNaN(x), hn::Max(hn::Min(x, y), hn::Neg(y)));
    if constexpr (kOp == Op::kFmod) return Fmod(x, y);
    if constexpr (kOp == Op::kRemainder) return Remainder(x, y);
    if constexpr (kOp == Op::kPow) return Pow(x, y);
  }

  template <class Narrow, class Floats>
  static HWY_INLINE Floats Apply(Narrow narrow, Floats a, Floats b, Floats /*c*/) {
    const V wide = Wide(hn::PromoteTo(d, a), hn::PromoteTo(d, b));
    // Some targets demote an overflow to the largest float, which doubles to infinity.
    const V factor = hn::IfThenElse(hn::Abs(wide) >= All(0x1.ffffffp127), All(2), All(1));
    return hn::DemoteTo(narrow, wide) * hn::DemoteTo(narrow, factor);
  }
};

template <int... kOffsets>
constexpr std::array<RowKernel, sizeof...(kOffsets)> Kernels(std::integer_sequence<int, kOffsets...> /*offsets*/) {
  constexpr auto kAt = [](int offset) { return static_cast<Op>(Index(Op::kSin) + offset); };
  return {Map<Function<kAt(kOffsets)>, Arity(kAt(kOffsets)), float, hn::Rebind<float, D>>...};
}

RowKernel Find(Op op) {
  static constexpr auto kKernels = Kernels(std::make_integer_sequence<int, Index(Op::kPow) - Index(Op::kSin) + 1>());
  return kKernels[Index(op) - Index(Op::kSin)];
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(Find);

RowKernel FindFunction(Op op) { return HWY_DYNAMIC_DISPATCH(Find)(op); }

}  // namespace belay::compute
#endif
