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
BELAY_API void set_deqscale(half scale) { belay::SetDequantRegister(belay::Intrinsic("set_deqscale"), scale.bits()); }
BELAY_API void set_deqscale(uint64_t word) { belay::SetDequantRegister(belay::Intrinsic("set_deqscale"), word); }

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define BELAY_UNARY(name, op) BELAY_MASKED_1(name, BELAY_MAP(op, a))
#define BELAY_BINARY(name, op) BELAY_MASKED_2(name, BELAY_MAP(op, a, b))
#define BELAY_SCALAR(name, op) BELAY_MASKED_1(name, BELAY_MAP(op, a, Value<U>(value)), BELAY_VALUE)
#define BELAY_COMPARE(suffix, op) BELAY_COMPARISON(op, vcmpv_##suffix, vcmpvs_##suffix, vcmp_##suffix)
#define BELAY_CAST(name, mode) BELAY_MASKED_1(vconv_##name, CastVector(call, Rounding::mode, extent, d, a))
// clang-format off
#define BELAY_FUSED(name, op, rectify, ...) BELAY_MASKED_2(name, Fuse(call, Op::op, rectify, extent, {d, __VA_ARGS__}))
#define BELAY_ATOMIC(suffix, setter, value) \
  BELAY_API void set_atomic_##suffix() { belay::setter(belay::Intrinsic(__func__), belay::value); }
#define BELAY_REDUCE(name, op, group, results, ...)                                                          \
  template <typename T>                                                                                      \
  BELAY_API void name(T* dst, T* src, uint8_t repeats, uint16_t dst_stride, uint16_t block, uint16_t repeat, \
                      ##__VA_ARGS__)                                                                         \
      BELAY_POINTER_CALL(name, Masked(repeats), (d(dst), a(src, block, repeat)),                             \
                         ReduceGroups(call, Op::op, Group::group, results, extent, d, dst_stride, a))
// Lengths and gaps in GM count bytes, and gaps in UB blocks.
#define BELAY_COPIES(suffix, T)                                                                                     \
  BELAY_API void copy_gm_to_ubuf_align_##suffix(void* dst, const void* src, uint8_t /*stream*/, uint16_t count,     \
                                                uint32_t bytes, uint8_t left, uint8_t right, uint32_t src_gap,      \
                                                uint32_t dst_gap) {                                                 \
    belay::CopyBytes(belay::Intrinsic(__func__), belay::cce::Pointed(static_cast<T*>(dst)),                         \
                     {nullptr, src, belay::kTypeOf<T>}, {count, bytes, src_gap, dst_gap}, {false, left, right, 0}); \
  }                                                                                                                 \
  BELAY_API void copy_ubuf_to_gm_align_##suffix(void* dst, const void* src, uint8_t /*stream*/, uint16_t count,     \
                                                uint32_t bytes, uint8_t, uint8_t, uint32_t src_gap,                 \
                                                uint32_t dst_gap) {                                                 \
    belay::CopyBytes(belay::Intrinsic(__func__), {nullptr, dst, belay::kTypeOf<T>},                                 \
                     belay::cce::Pointed(static_cast<const T*>(src)), {count, bytes, src_gap, dst_gap}, {});        \
  }
#define BELAY_ROUNDED(name)                                                                                    \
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
BELAY_SCALAR(vshl, kShiftLeft)
BELAY_FUSED(vaddrelu, kAdd, true, a, b) BELAY_FUSED(vsubrelu, kSub, true, a, b)
BELAY_FUSED(vmla, kMulAdd, false, a, b, d) BELAY_FUSED(vmadd, kMulAdd, false, a, d, b)
BELAY_FUSED(vmaddrelu, kMulAdd, true, a, d, b)
BELAY_MASKED_1(vaxpy, Fuse(call, Op::kMulAdd, false, extent, {d, a, Value<T>(value), d}), BELAY_VALUE)
BELAY_REDUCE(vcpadd, kReduceSum, kPair, Results::kValue) BELAY_REDUCE(vcgadd, kReduceSum, kBlock, Results::kValue)
BELAY_REDUCE(vcgmax, kReduceMax, kBlock, Results::kValue) BELAY_REDUCE(vcgmin, kReduceMin, kBlock, Results::kValue)
BELAY_REDUCE(vcadd, kReduceSum, kRepeat, (to_register ? Lack(call, "into its register") : void(), Results::kValue),
             bool to_register = false)
BELAY_REDUCE(vcmax, kReduceMax, kRepeat, static_cast<Results>(order), Order_t order = VALUE_INDEX)
BELAY_REDUCE(vcmin, kReduceMin, kRepeat, static_cast<Results>(order), Order_t order = VALUE_INDEX)
BELAY_COPIES(b8, uint8_t) BELAY_COPIES(b16, uint16_t) BELAY_COPIES(b32, uint32_t)
BELAY_ATOMIC(add, SetAtomicOp, Atomic::kAdd) BELAY_ATOMIC(max, SetAtomicOp, Atomic::kMax)
BELAY_ATOMIC(min, SetAtomicOp, Atomic::kMin) BELAY_ATOMIC(none, SetAtomicOp, Atomic::kNone)
BELAY_ATOMIC(f32, SetAtomicElement, Type::kFloat) BELAY_ATOMIC(f16, SetAtomicElement, Type::kHalf)
BELAY_ATOMIC(bf16, SetAtomicElement, Type::kBfloat16) BELAY_ATOMIC(s32, SetAtomicElement, Type::kInt32)
BELAY_ATOMIC(s16, SetAtomicElement, Type::kInt16) BELAY_ATOMIC(s8, SetAtomicElement, Type::kInt8)
#undef BELAY_COPIES
#undef BELAY_REDUCE
#undef BELAY_ATOMIC
#undef BELAY_FUSED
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
BELAY_API void vshr(T* dst, T* src, int32_t bits, uint8_t repeats, uint16_t dst_block, uint16_t src_block,
                    uint16_t dst_repeat, uint16_t src_repeat, bool rounds = false)
    BELAY_POINTER_CALL(vshr, Masked(repeats), (d(dst, dst_block, dst_repeat), a(src, src_block, src_repeat)),
                       rounds ? ShiftAndRound(call, extent, {d, a, Value<T>(bits)})
                              : Map(call, Op::kShiftRight, extent, {d, a, Value<T>(bits)}))

// In mode 1 the second source holds the bits, and the compare register the scalar.
template <typename T, typename U>
BELAY_API void vsel(T* dst, T* src0, U* src1, uint8_t repeats, uint8_t dst_block, uint8_t src0_block,
                    uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat, uint8_t src1_repeat, uint8_t mode = 0)
    BELAY_POINTER_CALL(vsel, Masked(repeats),
                       (d(dst, dst_block, dst_repeat), a(src0, src0_block, src0_repeat),
                        b(src1, src1_block, src1_repeat)),
                       mode == 1 ? SelectVector(call, Selection::kScalar, extent, d, b.local(), a, nullptr)
                                 : Choose(call, static_cast<Selection>(mode), extent, d, nullptr, a, b))

template <typename T>
BELAY_API void vgather(T* dst, uint32_t* offsets, uint32_t table, uint16_t dst_repeat, uint8_t repeats)
    BELAY_POINTER_CALL(vgather, Masked(repeats), (d(dst, 1, dst_repeat), a(offsets)),
                       GatherVector(call, extent, d, AnywhereInUb(0, kTypeOf<T>), a, table))

template <typename T>
BELAY_API void vgatherb(T* dst, uint32_t* offsets, uint32_t table, uint16_t dst_repeat, uint8_t dst_block,
                        uint8_t repeats) {
  belay::GatherBlocks(belay::Intrinsic("vgatherb"), belay::cce::Pointed(dst, dst_block, dst_repeat),
                      belay::AnywhereInUb(table, belay::kTypeOf<T>), belay::cce::Pointed(offsets), repeats);
}

template <typename T>
BELAY_API void vtranspose(T* dst, T* src) {
  belay::TransposeFractal(belay::Intrinsic("vtranspose"), belay::cce::Pointed(dst), belay::cce::Pointed(src));
}

template <typename T>
BELAY_API void vbitsort(T* dst, T* scores, uint32_t* indices, uint8_t repeats) {
  using belay::cce::Pointed;
  belay::SortRepeats(belay::Intrinsic("vbitsort"), Pointed(dst), Pointed(scores), Pointed(indices), repeats);
}

template <typename T>
BELAY_API void vbrcb(T* dst, T* src, uint16_t block_stride, uint16_t repeat_stride, uint8_t repeats) {
  belay::SpreadToBlocks(belay::Intrinsic("vbrcb"), belay::cce::Pointed(dst, block_stride, repeat_stride),
                        belay::cce::Pointed(src), repeats);
}
// clang-format on
