// The compiler's raw intrinsics for the vector unit of A2 and A3.
#pragma once

#include "belay/cce/vector_forms.h"

BELAY_API void set_mask_count() { belay::SetMaskMode(belay::Intrinsic("set_mask_count"), true); }
BELAY_API void set_mask_norm() { belay::SetMaskMode(belay::Intrinsic("set_mask_norm"), false); }
BELAY_API void set_vector_mask(uint64_t high, uint64_t low) {
  belay::SetMask(belay::Intrinsic("set_vector_mask"), {belay::Extent::Form::kBits, 0, low, high});
}
BELAY_API void set_cmpmask(const void* bits) {
  belay::MoveCompareRegister(belay::Intrinsic("set_cmpmask"), belay::cce::Pointed(bits), false);
}
BELAY_API int64_t get_rsvd_cnt() { return belay::LastCompression(belay::Intrinsic("get_rsvd_cnt")); }
BELAY_API void set_mov_pad_val(uint64_t bits) { belay::SetPadBits(belay::Intrinsic("set_mov_pad_val"), bits); }
BELAY_API void set_atomic_none() { belay::SetAtomicOp(belay::Intrinsic("set_atomic_none"), belay::Atomic::kNone); }

#define BELAY_UNARY(name, op) BELAY_MASKED_1(name, BELAY_MAP(op, a))
#define BELAY_BINARY(name, op) BELAY_MASKED_2(name, BELAY_MAP(op, a, b))
#define BELAY_SCALAR(name, op) BELAY_MASKED_1(name, BELAY_MAP(op, a, Value<U>(value)), BELAY_VALUE)
#define BELAY_COMPARE(suffix, op) BELAY_COMPARISON(op, vcmpv_##suffix, vcmpvs_##suffix, vcmp_##suffix)
#define BELAY_CAST(name, mode) BELAY_MASKED_1(vconv_##name, CastVector(call, Rounding::mode, extent, d, a))
// clang-format off
#define BELAY_ROUNDED(name) \
  BELAY_CAST(name##r, kEven) BELAY_CAST(name##a, kAway) BELAY_CAST(name##f, kFloor) BELAY_CAST(name##c, kCeil) \
  BELAY_CAST(name##z, kTruncate)
BELAY_UNARY(vabs, kAbs) BELAY_UNARY(vnot, kNot) BELAY_UNARY(vrelu, kRelu) BELAY_UNARY(vexp, kExp) BELAY_UNARY(vln, kLn)
BELAY_UNARY(vsqrt, kSqrt) BELAY_UNARY(vrsqrt, kRsqrt) BELAY_UNARY(vrec, kReciprocal) BELAY_UNARY(vcopy, kCopy)
BELAY_BINARY(vadd, kAdd) BELAY_BINARY(vsub, kSub) BELAY_BINARY(vmul, kMul) BELAY_BINARY(vdiv, kDiv)
BELAY_BINARY(vmax, kMax) BELAY_BINARY(vmin, kMin) BELAY_BINARY(vand, kAnd) BELAY_BINARY(vor, kOr)
BELAY_SCALAR(vadds, kAdd) BELAY_SCALAR(vmuls, kMul) BELAY_SCALAR(vmaxs, kMax) BELAY_SCALAR(vmins, kMin)
BELAY_SCALAR(vlrelu, kLeakyRelu)
BELAY_COMPARE(lt, kLess) BELAY_COMPARE(gt, kGreater) BELAY_COMPARE(eq, kEqual) BELAY_COMPARE(le, kLessEqual)
BELAY_COMPARE(ge, kGreaterEqual) BELAY_COMPARE(ne, kNotEqual)
BELAY_CAST(f162f32, kNone) BELAY_CAST(bf162f32, kNone) BELAY_CAST(s162f32, kNone) BELAY_CAST(s82f16, kNone)
BELAY_CAST(u82f16, kNone) BELAY_CAST(f322f16, kNone) BELAY_CAST(s162f16, kNone) BELAY_CAST(s322f32, kNone)
BELAY_CAST(f162s8, kNone) BELAY_CAST(f162u8, kNone) BELAY_CAST(f322f16o, kOdd)
BELAY_ROUNDED(f322f16) BELAY_ROUNDED(f322bf16) BELAY_ROUNDED(f322f32) BELAY_ROUNDED(f322s16) BELAY_ROUNDED(f322s32)
BELAY_ROUNDED(f162s8) BELAY_ROUNDED(f162u8) BELAY_ROUNDED(f162s16) BELAY_ROUNDED(f162s32) BELAY_ROUNDED(s322f32)
#undef BELAY_ROUNDED
#undef BELAY_CAST
#undef BELAY_COMPARE
#undef BELAY_SCALAR
#undef BELAY_BINARY
#undef BELAY_UNARY

template <typename T>
BELAY_API void vector_dup(T* dst, std::common_type_t<T> value, uint8_t repeats, uint16_t block_stride, uint16_t,
                          uint16_t repeat_stride, uint16_t)
    BELAY_POINTER_CALL(vector_dup, Masked(repeats), (d(dst, block_stride, repeat_stride)),
                       Map(call, Op::kFill, extent, {d, Value<T>(value)}))

template <typename T>
BELAY_API void vbrcb(T* dst, T* src, uint16_t block_stride, uint16_t repeat_stride, uint8_t repeats) {
  belay::SpreadToBlocks(belay::Intrinsic("vbrcb"), belay::cce::Pointed(dst, block_stride, repeat_stride),
                        belay::cce::Pointed(src), repeats);
}
// clang-format on
