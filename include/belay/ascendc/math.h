// The high-level API's elementwise calls. Parameters that trade precision for speed or memory change nothing here:
// every call works in float and leaves its sources alone.
#pragma once

#include "belay/ascendc/library.h"

namespace AscendC {

#define BELAY_USUAL (typename T, bool kReuseSource = false)
#define BELAY_COUNT , uint32_t count = belay::asc::kWholeTensor
#define BELAY_OF_ONE(name, head, formula, parameter, needs_scratch)                                              \
  BELAY_LIBRARY_CALL(name, head, (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src), (BELAY_COUNT),                      \
                     Evaluate(call, Formula::formula, static_cast<int>(parameter), dst.local(), TermOf(src), {}, \
                              CountOf(src, count), scratch, needs_scratch))
#define BELAY_FUNCTION(name) BELAY_OF_ONE(name, BELAY_USUAL, kOp, Op::k##name, true)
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
BELAY_OF_ONE(Log, BELAY_USUAL, kOp, Op::kLn, false)
BELAY_OF_ONE(Log2, BELAY_USUAL, kOp, Op::kLog2, sizeof(T) == 2)
BELAY_OF_ONE(Log10, BELAY_USUAL, kOp, Op::kLog10, false)
BELAY_OF_ONE(Ceil, BELAY_USUAL, kRound, Rounding::kCeil, sizeof(T) == 2)
BELAY_OF_ONE(Floor, BELAY_USUAL, kRound, Rounding::kFloor, sizeof(T) == 2)
BELAY_OF_ONE(Round, BELAY_USUAL, kRound, Rounding::kEven, sizeof(T) == 2)
BELAY_OF_ONE(Trunc, BELAY_USUAL, kRound, Rounding::kTruncate, sizeof(T) == 2)
BELAY_OF_ONE(Frac, BELAY_USUAL, kFraction, 0, sizeof(T) == 2)
BELAY_OF_ONE(Silu, BELAY_USUAL, kSwish, 1, false)
BELAY_OF_ONE(Exp, (typename T, uint8_t kHighestPower, bool kReuseSource = false), kTaylorExp, kHighestPower,
             kHighestPower > 0)
#define BELAY_GELU(name) BELAY_OF_ONE(name, (typename T, bool kPrecise = false, bool kFast = false), k##name, 0, true)
BELAY_GELU(Gelu)
BELAY_GELU(FasterGelu)
BELAY_GELU(FasterGeluV2)

// `sized` is the source that is a tensor.
#define BELAY_OF_TWO(name, X, Y, sized, formula, parameter)                                                           \
  BELAY_LIBRARY_CALL(name, BELAY_USUAL, (BELAY_TENSOR(T) dst, X x, Y y), (BELAY_COUNT),                               \
                     Evaluate(call, Formula::formula, static_cast<int>(parameter), dst.local(), TermOf(x), TermOf(y), \
                              CountOf(sized, count), scratch, true))
BELAY_OF_TWO(Power, BELAY_TENSOR(T), BELAY_TENSOR(T), x, kOp, Op::kPow)
BELAY_OF_TWO(Power, BELAY_TENSOR(T), const T&, x, kOp, Op::kPow)
BELAY_OF_TWO(Power, const T&, BELAY_TENSOR(T), y, kOp, Op::kPow)
BELAY_OF_TWO(Fmod, BELAY_TENSOR(T), BELAY_TENSOR(T), x, kOp, Op::kFmod)
BELAY_OF_TWO(Xor, BELAY_TENSOR(T), BELAY_TENSOR(T), x, kOp, Op::kXor)
BELAY_OF_TWO(GeGLU, BELAY_TENSOR(T), BELAY_TENSOR(T), x, kGeGlu, 0)
BELAY_OF_TWO(ReGlu, BELAY_TENSOR(T), BELAY_TENSOR(T), x, kReGlu, 0)

#define BELAY_CLAMP(name, op)                                                                                        \
  BELAY_LIBRARY_CALL(name, BELAY_USUAL, (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src), (, T limit, uint32_t count),     \
                     Evaluate(call, Formula::kOp, static_cast<int>(Op::op), dst.local(), TermOf(src), TermOf(limit), \
                              count, scratch, false))
BELAY_CLAMP(ClampMax, kMin)
BELAY_CLAMP(ClampMin, kMax)

BELAY_LIBRARY_CALL(SwiGLU, BELAY_USUAL, (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) x, BELAY_TENSOR(T) y, float beta),
                   (BELAY_COUNT),
                   Evaluate(call, Formula::kSwiGlu, beta, dst.local(), TermOf(x), TermOf(y), CountOf(x, count), scratch,
                            sizeof(T) == 2))

#undef BELAY_CLAMP
#undef BELAY_OF_TWO
#undef BELAY_GELU
#undef BELAY_FUNCTION
#undef BELAY_OF_ONE
#undef BELAY_COUNT
#undef BELAY_USUAL

template <typename T, bool kReuseSource = false>
BELAY_API void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, T beta) {
  BELAY_LIBRARY_BODY(Swish, Evaluate(call, Formula::kSwish, beta, dst.local(), TermOf(src), {}, count, nullptr, false))
}

template <typename T, typename U, bool kReuseSource = false>
BELAY_API void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U factor, const LocalTensor<uint8_t>& scratch,
                    uint32_t count) {
  BELAY_LIBRARY_BODY(Axpy, Evaluate(call, Formula::kAxpy, factor, dst.local(), TermOf(src), TermOf(dst), count,
                                    &scratch.local(), sizeof(U) == 2))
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
