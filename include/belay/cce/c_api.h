// The C API of A2 and A3, but for the cube's part. A name that ends in _sync also waits for every pipe.
#pragma once

#include "belay/ascendc/debug.h"
#include "belay/ascendc/elementwise.h"
#include "belay/ascendc/scalar.h"
#include "belay/cce/registers.h"

using AscendC::int4b_t;

inline constexpr uint16_t ASC_C_API_DATABLOCK_NUM = 8, ASC_C_API_ONE_DATABLOCK_SIZE = 32, ASC_VDEQ_SIZE = 16;
inline constexpr uint8_t ASC_C_API_MRGSORT_ELEMENT_LEN = 4;

#define BELAY_CALL belay::Intrinsic(__func__)

BELAY_API void asc_init() { belay::ResetModes(BELAY_CALL); }
BELAY_API int64_t asc_get_block_idx() { return belay::Self(BELAY_CALL).block; }
BELAY_API int64_t asc_get_block_num() { return belay::Self(BELAY_CALL).blocks; }
BELAY_API int64_t asc_get_sub_block_id() { return belay::Self(BELAY_CALL).sub_block; }
BELAY_API int64_t asc_get_sub_block_num() { return belay::Self(BELAY_CALL).sub_blocks; }
BELAY_API int64_t asc_get_core_id() { return belay::PhysicalCore(BELAY_CALL); }
BELAY_API int64_t asc_get_system_cycle() { return belay::SystemTicks(BELAY_CALL); }
BELAY_API void asc_set_ffts_base_addr(uint64_t address) { belay::SystemRegistersOf(BELAY_CALL).sync_address = address; }
BELAY_API int64_t asc_get_ffts_base_addr() { return belay::SystemRegistersOf(BELAY_CALL).sync_address; }
BELAY_API int64_t asc_get_program_counter() { return belay::ProgramCounter(BELAY_CALL); }
BELAY_API void asc_get_arch_ver(uint32_t& version) { version = belay::ArchVersion(BELAY_CALL); }
BELAY_API int64_t asc_get_phy_stack_base() { return belay::StackBase(BELAY_CALL); }
BELAY_API int64_t asc_get_sys_virtual_base() { return belay::MemoryBase(BELAY_CALL); }
// As on those devices that report none.
BELAY_API int64_t asc_get_smmu_tag_version() { return 0; }
template <typename Reader = void>
BELAY_API int64_t asc_get_status() {
  belay::Upkeep<belay::Costly::kStatus, Reader>::Require();
  return belay::StatusRegister(BELAY_CALL);
}
BELAY_API int64_t asc_get_ctrl() { return belay::ControlRegister(BELAY_CALL); }
BELAY_API void asc_set_ctrl(uint64_t bits) { belay::SetControlRegister(BELAY_CALL, bits); }
constexpr uint64_t asc_get_phy_buf_addr(uint64_t offset) { return offset; }

union asc_store_atomic_config {
  uint64_t config = 0;
  struct {
    uint64_t atomic_type : 3, atomic_op : 2, reserved1 : 59;
  };
};
BELAY_API void asc_set_store_atomic_config_v1(uint16_t type, uint16_t op) {
  belay::SystemRegistersOf(BELAY_CALL).store_atomic = (type & 7) | (op & 3) << 3;
}
BELAY_API void asc_get_store_atomic_config(asc_store_atomic_config& config) {
  config.config = belay::SystemRegistersOf(BELAY_CALL).store_atomic;
}

BELAY_API void asc_sync_notify(pipe_t from, pipe_t to, int32_t id) {
  belay::RaiseFlag(BELAY_CALL, belay::PipeOf(from), belay::PipeOf(to), id);
}
BELAY_API void asc_sync_wait(pipe_t from, pipe_t to, int32_t id) {
  belay::AwaitFlag(BELAY_CALL, belay::PipeOf(from), belay::PipeOf(to), id);
}
BELAY_API void asc_sync_pipe(pipe_t pipe) { belay::Barrier(BELAY_CALL, belay::PipeOf(pipe)); }
BELAY_API void asc_sync() { belay::Barrier(BELAY_CALL, belay::Pipe::kAll); }
BELAY_API void asc_sync_vec() { belay::Barrier(BELAY_CALL, belay::Pipe::kAll); }
BELAY_API void asc_sync_data_barrier(mem_dsb_t scope) { dsb(scope); }

// The pipe's work so far precedes what it and the vector core's other two do next.
#define BELAY_SYNC_COPIES(name, own, other)                           \
  BELAY_API void name(int id) {                                       \
    asc_sync_notify(own, other, id), asc_sync_wait(own, other, id);   \
    asc_sync_notify(own, PIPE_V, id), asc_sync_wait(own, PIPE_V, id); \
    asc_sync_pipe(own);                                               \
  }
BELAY_SYNC_COPIES(asc_sync_mte2, PIPE_MTE2, PIPE_MTE3)
BELAY_SYNC_COPIES(asc_sync_mte3, PIPE_MTE3, PIPE_MTE2)

#define BELAY_SYNC_CORES(scope, mode)                                     \
  BELAY_API void asc_sync_##scope##_arrive(pipe_t pipe, int64_t id) {     \
    belay::RaiseCrossCoreFlag(BELAY_CALL, mode, belay::PipeOf(pipe), id); \
  }                                                                       \
  BELAY_API void asc_sync_##scope##_wait(pipe_t pipe, int64_t id) {       \
    belay::AwaitCrossCoreFlag(BELAY_CALL, mode, belay::PipeOf(pipe), id); \
  }
BELAY_SYNC_CORES(inter, 0)
BELAY_SYNC_CORES(subblock, 1)
BELAY_SYNC_CORES(block, 2)

BELAY_API void asc_dcci_single(const void* address) { belay::CleanDataCache(BELAY_CALL, address, false); }
BELAY_API void asc_dcci_entire_out() { belay::CleanDataCache(BELAY_CALL, nullptr, true); }
BELAY_API void asc_dcci_entire_all() { belay::CleanDataCache(BELAY_CALL, nullptr, true); }
BELAY_API void asc_dcci_entire_atomic() { belay::CleanDataCache(BELAY_CALL, nullptr, true); }
// UB is cached only under CTRL[49], which asc_set_ctrl refuses.
BELAY_API void asc_ub_dcci_single(const void* /*address*/) {}
BELAY_API void asc_dcci_entire_ub() {}
// Preloads change timing only, and have always finished.
BELAY_API void asc_datacache_preload(const uint64_t* /*address*/, int64_t /*offset*/) {}
BELAY_API void asc_icache_preload(const void* /*address*/, int64_t /*length*/) {}
BELAY_API int64_t asc_get_icache_preload_status() { return 0; }

#define BELAY_ATOMIC(name, op, T)                                                                              \
  BELAY_API void asc_set_atomic_##name() {                                                                     \
    belay::SetAtomicElement(BELAY_CALL, belay::kTypeOf<T>), belay::SetAtomicOp(BELAY_CALL, belay::Atomic::op); \
  }
// The tables below are laid out by hand.
// clang-format off
#define BELAY_ATOMICS(name, op)                                                     \
  BELAY_ATOMIC(name##_float, op, float) BELAY_ATOMIC(name##_float16, op, half)      \
  BELAY_ATOMIC(name##_bfloat, op, bfloat16_t) BELAY_ATOMIC(name##_int, op, int32_t) \
  BELAY_ATOMIC(name##_int16, op, int16_t) BELAY_ATOMIC(name##_int8, op, int8_t)
BELAY_ATOMICS(add, kAdd)
BELAY_ATOMICS(max, kMax)
BELAY_ATOMICS(min, kMin)
BELAY_API void asc_set_atomic_none() { belay::SetAtomicOp(BELAY_CALL, belay::Atomic::kNone); }

constexpr int64_t asc_clz(uint64_t value) { return AscendC::CountLeadingZero(value); }
constexpr int64_t asc_sflbits(int64_t value) { return AscendC::CountBitsCntSameAsSignBit(value); }
constexpr int64_t asc_ffs(uint64_t value) { return AscendC::GetSFFValue<1>(value); }
constexpr int64_t asc_ffz(uint64_t value) { return AscendC::GetSFFValue<0>(value); }
constexpr int64_t asc_popc(uint64_t value) { return AscendC::GetBitCount<1>(value); }
constexpr int64_t asc_zero_bits_cnt(uint64_t value) { return AscendC::GetBitCount<0>(value); }
constexpr uint64_t asc_set_nthbit(uint64_t bits, int64_t index) { return sbitset1(bits, index); }
constexpr uint64_t asc_clear_nthbit(uint64_t bits, int64_t index) { return sbitset0(bits, index); }

#define BELAY_TWIN(name)                     \
  template <typename... Args>                \
  BELAY_API void name##_sync(Args... args) { \
    name(args...), asc_sync();               \
  }

#define BELAY_UB(pointer) belay::cce::Pointed(pointer)
#define BELAY_GM(pointer) \
  belay::End { nullptr, pointer, belay::Type::kUint8 }
#define BELAY_COPY(name, to, from)                                                                   \
  BELAY_API void name(void* dst, const void* src, uint32_t bytes) {                                  \
    belay::CopyElements(BELAY_CALL, to(dst), from(src), bytes);                                      \
  }                                                                                                  \
  BELAY_API void name(void* dst, const void* src, uint16_t count, uint16_t length, uint16_t src_gap, \
                      uint16_t dst_gap) {                                                            \
    belay::CopyBlocks(BELAY_CALL, to(dst), from(src), {count, length, src_gap, dst_gap});            \
  }                                                                                                  \
  BELAY_TWIN(name)
BELAY_COPY(asc_copy_gm2ub, BELAY_UB, BELAY_GM)
BELAY_COPY(asc_copy_ub2gm, BELAY_GM, BELAY_UB)
BELAY_COPY(asc_copy_ub2ub, BELAY_UB, BELAY_UB)

#define BELAY_COPY_BYTES(name, to, from)                                                                         \
  template <typename T>                                                                                          \
  BELAY_API void name(T* dst, const T* src, uint16_t count, uint32_t bytes, uint8_t left, uint8_t right,         \
                      uint32_t src_gap, uint32_t dst_gap) {                                                      \
    belay::CopyBytes(BELAY_CALL, to(dst), from(src), {count, bytes, src_gap, dst_gap}, {false, left, right, 0}); \
  }                                                                                                              \
  template <typename T>                                                                                          \
  BELAY_API void name(T* dst, const T* src, uint32_t bytes) {                                                    \
    name(dst, src, 1, bytes, 0, 0, 0, 0);                                                                        \
  }                                                                                                              \
  BELAY_TWIN(name)
BELAY_COPY_BYTES(asc_copy_gm2ub_align, BELAY_UB, BELAY_GM)
BELAY_COPY_BYTES(asc_copy_ub2gm_align, BELAY_GM, BELAY_UB)

template <typename T>
BELAY_API void asc_set_copy_pad_val(T value) {
  belay::SetPadBits(BELAY_CALL, belay::BitsOf(value));
}

BELAY_API void asc_set_mask_count() { belay::SetMaskMode(BELAY_CALL, true); }
BELAY_API void asc_set_mask_norm() { belay::SetMaskMode(BELAY_CALL, false); }
BELAY_API void asc_set_vector_mask(uint64_t high, uint64_t low) {
  belay::SetMask(BELAY_CALL, {belay::Extent::Form::kBits, 0, low, high});
}
BELAY_API void asc_set_cmp_mask(const void* bits) { belay::MoveCompareRegister(BELAY_CALL, BELAY_UB(bits), false); }
BELAY_API void asc_get_cmp_mask(void* bits) { belay::MoveCompareRegister(BELAY_CALL, BELAY_UB(bits), true); }
BELAY_API int64_t asc_get_rsvd_count() { return belay::LastCompression(BELAY_CALL); }
BELAY_API void asc_set_deq_scale(half scale) { belay::SetDequantRegister(BELAY_CALL, scale.bits()); }
BELAY_API void asc_set_deq_scale(float scale, int16_t offset, bool is_signed) {
  belay::SetDequantRegister(BELAY_CALL, belay::asc::DequantWord(scale, offset, is_signed));
}
BELAY_API void asc_set_deq_scale(uint64_t* words, const float scales[], const int16_t offsets[], const bool signs[]) {
  AscendC::SetDeqScale(AscendC::LocalTensor<uint64_t>(BELAY_UB(words), AscendC::TPosition::VECCALC, 0),
                       {scales, offsets, signs});
}

#define BELAY_OF_1(name, ...) \
  BELAY_MASKED_1(asc_##name, __VA_ARGS__) BELAY_COUNTED_1(asc_##name, __VA_ARGS__) BELAY_TWIN(asc_##name)
#define BELAY_OF_2(name, ...) \
  BELAY_MASKED_2(asc_##name, __VA_ARGS__) BELAY_COUNTED_2(asc_##name, __VA_ARGS__) BELAY_TWIN(asc_##name)
#define BELAY_UNARY(name, op) BELAY_OF_1(name, BELAY_MAP(op, a))
#define BELAY_BINARY(name, op) BELAY_OF_2(name, BELAY_MAP(op, a, b))
#define BELAY_SCALAR(name, op) BELAY_OF_1(name, BELAY_MAP(op, a, Value<U>(value)), BELAY_VALUE)
#define BELAY_FUSED(name, op, rectify, ...) BELAY_OF_2(name, Fuse(call, Op::op, rectify, extent, {d, __VA_ARGS__}))
#define BELAY_COMPARE(name, op)                                     \
  BELAY_COMPARISON(op, asc_##name, asc_##name##_scalar, asc_##name) \
  BELAY_TWIN(asc_##name) BELAY_TWIN(asc_##name##_scalar)
#define BELAY_CAST(name, mode) BELAY_OF_1(name, CastVector(call, Rounding::mode, extent, d, a))
#define BELAY_ROUNDED(name)                                                                \
  BELAY_CAST(name##_rn, kEven) BELAY_CAST(name##_rna, kAway) BELAY_CAST(name##_rd, kFloor) \
  BELAY_CAST(name##_ru, kCeil) BELAY_CAST(name##_rz, kTruncate)
#define BELAY_REQUANTIZE(name, by_lane, high)                                     \
  BELAY_MASKED_1(asc_##name, RequantizeVector(call, extent, d, a, by_lane, high)) \
  BELAY_COUNTED_1(asc_##name, RequantizeVector(call, extent, Pointed(dst), a, by_lane, high)) BELAY_TWIN(asc_##name)
#define BELAY_REDUCE(name, op, group, results)                                                                 \
  template <typename T>                                                                                        \
  BELAY_API void asc_##name(T* dst, T* src, uint8_t repeats, uint16_t dst_stride, uint16_t src_block,          \
                            uint16_t src_repeat)                                                               \
      BELAY_POINTER_CALL(asc_##name, Masked(repeats), (d(dst), a(src, src_block, src_repeat)),                 \
                         ReduceGroups(call, Op::op, Group::group, Results::results, extent, d, dst_stride, a)) \
  BELAY_COUNTED_1(asc_##name, ReduceGroups(call, Op::op, Group::group, Results::results, extent, d, 1, a))     \
  BELAY_TWIN(asc_##name)
#define BELAY_EXTREME(name, op)                                                                                  \
  BELAY_REDUCE(datablock_reduce_##name, op, kBlock, kValue)                                                      \
  BELAY_REDUCE(repeat_reduce_##name##_only_value, op, kRepeat, kValue)                                           \
  BELAY_REDUCE(repeat_reduce_##name##_only_index, op, kRepeat, kIndex)                                           \
  BELAY_REDUCE(repeat_reduce_##name##_value_index, op, kRepeat, kValueIndex)                                     \
  BELAY_REDUCE(repeat_reduce_##name##_index_value, op, kRepeat, kIndexValue)                                     \
  template <typename T>                                                                                          \
  BELAY_API void asc_get_reduce_##name##_cnt(T& value, uint32_t& index) {                                        \
    belay::Upkeep<belay::Costly::kExtremeIndex, T>::Require(); \
    value = belay::asc::FromBits<T>(belay::LastReduction(BELAY_CALL, belay::Op::kReduceMax, belay::kTypeOf<T>)); \
    index = belay::LastReduction(BELAY_CALL, belay::Op::kArgMax, belay::kTypeOf<T>);                             \
  }
#define BELAY_TO_INT(suffix, mode)                                               \
  BELAY_API int32_t asc_float2int32_##suffix(float value) {                      \
    return belay::CastScalar(belay::Type::kInt32, value, belay::Rounding::mode); \
  }

BELAY_UNARY(abs, kAbs) BELAY_UNARY(not, kNot) BELAY_UNARY(relu, kRelu) BELAY_UNARY(exp, kExp) BELAY_UNARY(log, kLn)
BELAY_UNARY(sqrt, kSqrt) BELAY_UNARY(rsqrt, kRsqrt) BELAY_UNARY(rcp, kReciprocal) BELAY_UNARY(copy, kCopy)
BELAY_BINARY(add, kAdd) BELAY_BINARY(sub, kSub) BELAY_BINARY(mul, kMul) BELAY_BINARY(div, kDiv) BELAY_BINARY(max, kMax)
BELAY_BINARY(min, kMin) BELAY_BINARY(and, kAnd) BELAY_BINARY(or, kOr)
BELAY_SCALAR(add_scalar, kAdd) BELAY_SCALAR(sub_scalar, kSub) BELAY_SCALAR(mul_scalar, kMul)
BELAY_SCALAR(max_scalar, kMax) BELAY_SCALAR(min_scalar, kMin) BELAY_SCALAR(leakyrelu, kLeakyRelu)
BELAY_SCALAR(shiftleft, kShiftLeft) BELAY_SCALAR(shiftright, kShiftRight)
BELAY_FUSED(add_relu, kAdd, true, a, b) BELAY_FUSED(sub_relu, kSub, true, a, b)
BELAY_FUSED(fma, kMulAdd, false, a, b, d) BELAY_FUSED(mul_add, kMulAdd, false, a, d, b)
BELAY_FUSED(mul_add_relu, kMulAdd, true, a, d, b) BELAY_FUSED(mul_cast_half2int8, kMul, false, a, b)
BELAY_FUSED(mul_cast_half2uint8, kMul, false, a, b)
BELAY_OF_1(axpy, Fuse(call, Op::kMulAdd, false, extent, {d, a, Value<T>(value), d}), BELAY_VALUE)
BELAY_OF_1(shiftright_round, ShiftAndRound(call, extent, {d, a, Value<U>(value)}), BELAY_VALUE)
BELAY_OF_2(select, Choose(call, Selection::kSameBits, extent, d, nullptr, a, b))
BELAY_COMPARE(lt, kLess) BELAY_COMPARE(gt, kGreater) BELAY_COMPARE(eq, kEqual) BELAY_COMPARE(le, kLessEqual)
BELAY_COMPARE(ge, kGreaterEqual) BELAY_COMPARE(ne, kNotEqual)

BELAY_CAST(half2float, kNone) BELAY_CAST(bfloat162float, kNone) BELAY_CAST(int162float, kNone)
BELAY_CAST(int42half, kNone) BELAY_CAST(int82half, kNone) BELAY_CAST(uint82half, kNone) BELAY_CAST(int162half, kNone)
BELAY_CAST(float2half, kNone) BELAY_CAST(float2half_ro, kOdd) BELAY_CAST(half2int4, kNone) BELAY_CAST(half2int8, kNone)
BELAY_CAST(half2uint8, kNone) BELAY_CAST(int322float, kNone) BELAY_CAST(int322int16, kNone)
BELAY_CAST(int322int64, kNone) BELAY_CAST(int642int32, kNone) BELAY_CAST(deq_int322half, kNone)
BELAY_ROUNDED(float2half) BELAY_ROUNDED(float2bfloat16) BELAY_ROUNDED(float2float) BELAY_ROUNDED(float2int16)
BELAY_ROUNDED(float2int32) BELAY_ROUNDED(float2int64) BELAY_ROUNDED(bfloat162int32) BELAY_ROUNDED(half2int4)
BELAY_ROUNDED(half2int8) BELAY_ROUNDED(half2uint8) BELAY_ROUNDED(half2int16) BELAY_ROUNDED(half2int32)
BELAY_ROUNDED(int162half) BELAY_ROUNDED(int322float) BELAY_ROUNDED(int642float)
BELAY_TO_INT(rn, kEven) BELAY_TO_INT(rna, kAway) BELAY_TO_INT(rd, kFloor) BELAY_TO_INT(ru, kCeil)
BELAY_REQUANTIZE(deq_int162b8_l, false, false) BELAY_REQUANTIZE(deq_int162b8_h, false, true)
BELAY_REQUANTIZE(vdeq_int162b8_l, true, false) BELAY_REQUANTIZE(vdeq_int162b8_h, true, true)

BELAY_REDUCE(pair_reduce_sum, kReduceSum, kPair, kValue) BELAY_REDUCE(datablock_reduce_sum, kReduceSum, kBlock, kValue)
BELAY_REDUCE(repeat_reduce_sum, kReduceSum, kRepeat, kValue)
BELAY_EXTREME(max, kReduceMax) BELAY_EXTREME(min, kReduceMin)

template <typename T>
BELAY_API void asc_duplicate(T* dst, std::common_type_t<T> value, uint32_t count)
    BELAY_POINTER_CALL(asc_duplicate, Counted(count), (d(dst)), Map(call, Op::kFill, extent, {d, Value<T>(value)}))
template <typename T>
BELAY_API void asc_duplicate(T* dst, std::common_type_t<T> value, uint8_t repeats, uint16_t block, uint16_t repeat)
    BELAY_POINTER_CALL(asc_duplicate, Masked(repeats), (d(dst, block, repeat)),
                       Map(call, Op::kFill, extent, {d, Value<T>(value)}))
template <typename T>
BELAY_API void asc_gather(T* dst, T* src, uint32_t* offsets, uint32_t count)
    BELAY_POINTER_CALL(asc_gather, Counted(count), (d(dst), a(src), b(offsets)), GatherVector(call, extent, d, a, b, 0))
template <typename T>
BELAY_API void asc_gather(T* dst, T* src, uint32_t* offsets, uint16_t dst_repeat, uint8_t repeats)
    BELAY_POINTER_CALL(asc_gather, Masked(repeats), (d(dst, 1, dst_repeat), a(src), b(offsets)),
                       GatherVector(call, extent, d, a, b, 0))

template <typename T>
BELAY_API void asc_gather_datablock(T* dst, T* src, uint32_t* offsets, uint16_t dst_repeat, uint8_t dst_block,
                                    uint8_t repeats) {
  belay::GatherBlocks(BELAY_CALL, belay::cce::Pointed(dst, dst_block, dst_repeat), BELAY_UB(src), BELAY_UB(offsets),
                      repeats);
}
template <typename T>
BELAY_API void asc_brcb(T* dst, T* src, uint16_t dst_block, uint16_t dst_repeat, uint8_t repeats) {
  belay::SpreadToBlocks(BELAY_CALL, belay::cce::Pointed(dst, dst_block, dst_repeat), BELAY_UB(src), repeats);
}
template <typename T>
BELAY_API void asc_reduce(T* dst, T* src, T* bits, uint32_t count) {
  belay::CompressVector(BELAY_CALL, BELAY_UB(dst), BELAY_UB(src), BELAY_UB(bits), count, 1);
}
template <typename T>
BELAY_API void asc_reduce(T* dst, T* src, std::common_type_t<T>* bits, uint16_t repeats, uint8_t src_block,
                          uint8_t pattern, uint16_t src_repeat, uint8_t bits_repeat) {
  belay::cce::Compress(BELAY_CALL, dst, {src, src_block, src_repeat}, {bits, 1, bits_repeat}, pattern, 256 / sizeof(T),
                       repeats);
}
template <typename T>
BELAY_API void asc_squeeze(T* dst, T* src, T* bits, uint8_t repeats, uint8_t dst_block, uint8_t src_block,
                           uint8_t bits_block, uint8_t dst_repeat, uint8_t src_repeat, uint8_t bits_repeat) {
  if (dst_block != 1 || bits_block != 1 || (repeats > 1 && dst_repeat != 8))
    belay::Lack(BELAY_CALL, "with gaps in its result or its bits");
  belay::cce::Compress(BELAY_CALL, dst, {src, src_block, src_repeat}, {bits, 1, bits_repeat}, 0, 256 / sizeof(T),
                       repeats);
}
template <typename T>
BELAY_API void asc_set_va_reg(ub_addr8_t index, T* const* addresses) {
  belay::cce::SetBlockAddresses(BELAY_CALL, index, addresses);
}
BELAY_TRANSPOSE_BLOCKS(asc_transto5hd_b8, kUint8) BELAY_TWIN(asc_transto5hd_b8)
BELAY_TRANSPOSE_BLOCKS(asc_transto5hd_b16, kUint16) BELAY_TWIN(asc_transto5hd_b16)
BELAY_TRANSPOSE_BLOCKS(asc_transto5hd_b32, kUint32) BELAY_TWIN(asc_transto5hd_b32)
template <typename T>
BELAY_API void asc_transpose(T* dst, T* src) {
  belay::TransposeFractal(BELAY_CALL, BELAY_UB(dst), BELAY_UB(src));
}
template <typename T>
BELAY_API void asc_bitsort(T* dst, T* scores, uint32_t* indices, int32_t repeats) {
  belay::SortRepeats(BELAY_CALL, BELAY_UB(dst), BELAY_UB(scores), BELAY_UB(indices), repeats);
}
template <typename T>
BELAY_API void asc_mrgsort4(T* dst, T** lists, uint8_t repeats, uint16_t length0, uint16_t length1, uint16_t length2,
                            uint16_t length3, bool stop_when_exhausted, uint8_t valid_bits) {
  belay::cce::Merge(BELAY_CALL, dst, lists, {length0, length1, length2, length3}, valid_bits, repeats,
                    stop_when_exhausted);
}
BELAY_API void asc_get_vms4_sr(uint16_t taken[4]) {
  for (int list = 0; list < 4; ++list) taken[list] = belay::MergeProgress(BELAY_CALL)[list];
}

BELAY_TWIN(asc_duplicate) BELAY_TWIN(asc_gather) BELAY_TWIN(asc_gather_datablock) BELAY_TWIN(asc_brcb)
BELAY_TWIN(asc_reduce) BELAY_TWIN(asc_transpose) BELAY_TWIN(asc_bitsort) BELAY_TWIN(asc_mrgsort4)

// clang-format on
#undef BELAY_TO_INT
#undef BELAY_EXTREME
#undef BELAY_REDUCE
#undef BELAY_REQUANTIZE
#undef BELAY_ROUNDED
#undef BELAY_CAST
#undef BELAY_COMPARE
#undef BELAY_FUSED
#undef BELAY_SCALAR
#undef BELAY_BINARY
#undef BELAY_UNARY
#undef BELAY_OF_2
#undef BELAY_OF_1
#undef BELAY_COPY_BYTES
#undef BELAY_COPY
#undef BELAY_GM
#undef BELAY_UB
#undef BELAY_TWIN
#undef BELAY_ATOMICS
#undef BELAY_ATOMIC
#undef BELAY_SYNC_CORES
#undef BELAY_SYNC_COPIES
#undef BELAY_CALL
