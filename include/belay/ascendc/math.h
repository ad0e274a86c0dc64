// The high-level API's elementwise calls. Parameters that trade precision for speed or memory change nothing here:
// every call works in float and leaves its sources alone.
#pragma once

#include "belay/ascendc/library.h"

namespace AscendC {

#define BELAY_USUAL (typename T, bool kReuseSource = false)
#define BELAY_COUNT , uint32_t count = belay::asc::kWholeTensor
#define BELAY_NEEDS(name) BELAY_SCRATCH(name(sizeof(T), kReuseSource))
#define BELAY_OF_ONE(name, head, formula, parameter, room)                                                       \
  BELAY_LIBRARY_CALL(name, head, (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src), (BELAY_COUNT),                      \
                     Evaluate(call, Formula::formula, static_cast<int>(parameter), dst.local(), TermOf(src), {}, \
                              CountOf(src, count), room))
#define BELAY_FORMULA(name, formula, parameter) BELAY_OF_ONE(name, BELAY_USUAL, formula, parameter, BELAY_NEEDS(name))
#define BELAY_FUNCTION(name) BELAY_FORMULA(name, kOp, Op::k##name)
BELAY_FUNCTION(Sin)
BELAY_FUNCTION(Cos)
BELAY_FUNCTION(Tan)
BELAY_FUNCTION(Asin)
BELAY_FUNCTION(Acos)
BELAY_FUNCTION(Atan)
BELAY_FUNCTION(Sinh)
BELAY_FUNCTION(Cosh)
BELAY_FUNCTION(Tanh)
BELAY_FUNCTION(Asinh)
BELAY_FUNCTION(Acosh)
BELAY_FUNCTION(Atanh)
BELAY_FUNCTION(Erf)
BELAY_FUNCTION(Erfc)
BELAY_FUNCTION(Lgamma)
BELAY_FUNCTION(Digamma)
BELAY_FUNCTION(Sigmoid)
BELAY_FUNCTION(Sign)
BELAY_FORMULA(Log, kOp, Op::kLn)
BELAY_FORMULA(Log2, kOp, Op::kLog2)
BELAY_FORMULA(Log10, kOp, Op::kLog10)
BELAY_FORMULA(Ceil, kRound, Rounding::kCeil)
BELAY_FORMULA(Floor, kRound, Rounding::kFloor)
BELAY_FORMULA(Round, kRound, Rounding::kEven)
BELAY_FORMULA(Trunc, kRound, Rounding::kTruncate)
BELAY_FORMULA(Frac, kFraction, 0)
BELAY_FORMULA(Silu, kSwish, 1)
BELAY_OF_ONE(Exp, (typename T, uint8_t kHighestPower, bool kReuseSource = false), kTaylorExp, kHighestPower,
             BELAY_SCRATCH_IF(kHighestPower > 0, Exp(sizeof(T), kReuseSource)))
#define BELAY_GELU(name)                                                                  \
  BELAY_OF_ONE(name, (typename T, bool kPrecise = false, bool kFast = false), k##name, 0, \
               BELAY_SCRATCH(Gelu(sizeof(T))))
BELAY_GELU(Gelu)
BELAY_GELU(FasterGelu)
BELAY_GELU(FasterGeluV2)

// `sized` is the source that is a tensor.
#define BELAY_OF_TWO(name, X, Y, sized, formula, parameter, room)                                                     \
  BELAY_LIBRARY_CALL(name, BELAY_USUAL, (BELAY_TENSOR(T) dst, X x, Y y), (BELAY_COUNT),                               \
                     Evaluate(call, Formula::formula, static_cast<int>(parameter), dst.local(), TermOf(x), TermOf(y), \
                              CountOf(sized, count), room))
#define BELAY_POWER(X, Y, sized, has_scalar) \
  BELAY_OF_TWO(Power, X, Y, sized, kOp, Op::kPow, BELAY_SCRATCH(Power(sizeof(T), std::is_integral_v<T>, has_scalar)))
BELAY_POWER(BELAY_TENSOR(T), BELAY_TENSOR(T), x, false)
BELAY_POWER(BELAY_TENSOR(T), const T&, x, true)
BELAY_POWER(const T&, BELAY_TENSOR(T), y, true)
#define BELAY_OF_TENSORS(name, formula, parameter) \
  BELAY_OF_TWO(name, BELAY_TENSOR(T), BELAY_TENSOR(T), x, formula, parameter, BELAY_NEEDS(name))
BELAY_OF_TENSORS(Fmod, kOp, Op::kFmod)
BELAY_OF_TENSORS(Xor, kOp, Op::kXor)
BELAY_OF_TENSORS(GeGLU, kGeGlu, 0)
BELAY_OF_TENSORS(ReGlu, kReGlu, 0)

#define BELAY_CLAMP(name, op)                                                                                        \
  BELAY_LIBRARY_CALL(name, BELAY_USUAL, (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src), (, T limit, uint32_t count),     \
                     Evaluate(call, Formula::kOp, static_cast<int>(Op::op), dst.local(), TermOf(src), TermOf(limit), \
                              count, BELAY_NEEDS(Clamp)))
BELAY_CLAMP(ClampMax, kMin)
BELAY_CLAMP(ClampMin, kMax)

BELAY_LIBRARY_CALL(SwiGLU, BELAY_USUAL, (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) x, BELAY_TENSOR(T) y, float beta),
                   (BELAY_COUNT),
                   Evaluate(call, Formula::kSwiGlu, beta, dst.local(), TermOf(x), TermOf(y), CountOf(x, count),
                            BELAY_NEEDS(SwiGLU)))

#undef BELAY_CLAMP
#undef BELAY_OF_TENSORS
#undef BELAY_POWER
#undef BELAY_OF_TWO
#undef BELAY_GELU
#undef BELAY_FUNCTION
#undef BELAY_FORMULA
#undef BELAY_OF_ONE
#undef BELAY_NEEDS
#undef BELAY_COUNT
#undef BELAY_USUAL

template <typename T, bool kReuseSource = false>
BELAY_API void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, T beta) {
  BELAY_LIBRARY_BODY(Swish, Evaluate(call, Formula::kSwish, beta, dst.local(), TermOf(src), {}, count,
                                     scratch::Require(call, nullptr, 0)))
}

template <typename T, typename U, bool kReuseSource = false>
BELAY_API void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U factor, const LocalTensor<uint8_t>& scratch,
                    uint32_t count) {
  BELAY_LIBRARY_BODY(Axpy, Evaluate(call, Formula::kAxpy, factor, dst.local(), TermOf(src), TermOf(dst), count,
                                    scratch::Require(call, &scratch.local(), scratch::Axpy(sizeof(U)).least)))
}

template <typename T>
BELAY_API void Arange(const LocalTensor<T>& dst, T first, T step, int32_t count) {
  BELAY_LIBRARY_BODY(Arange, WriteProgression(call, dst.local(), BitsOf(first), BitsOf(step), count))
}
template <typename T>
BELAY_API void ArithProgression(const LocalTensor<T>& dst, T first, T step, int32_t count) {
  BELAY_LIBRARY_BODY(ArithProgression, WriteProgression(call, dst.local(), BitsOf(first), BitsOf(step), count))
}

}  // namespace AscendC
