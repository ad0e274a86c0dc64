// Elementwise arithmetic and casts. Each family has a counted form and a masked one.
#pragma once

#include "belay/ascendc/mask.h"

namespace belay::asc {

template <typename T, typename U>
using IfElementOf = std::enable_if_t<std::is_same_v<AscendC::PrimT<T>, U>, bool>;

}  // namespace belay::asc

namespace AscendC {

#define BELAY_UNARY(name, op)                                                                                       \
  template <typename T>                                                                                             \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count) {                        \
    belay::Map({#name}, belay::Op::op, belay::asc::First(count), {belay::asc::Dense(dst), belay::asc::Dense(src)}); \
  }                                                                                                                 \
  template <typename T, bool kSetMask = true>                                                                       \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, belay::asc::Mask mask, uint8_t repeats, \
                      const UnaryRepeatParams& strides) {                                                           \
    belay::Map({#name}, belay::Op::op, mask.Over<kSetMask, T>(repeats),                                             \
               {strides.dst(dst.local()), strides.src(src.local())});                                               \
  }
BELAY_UNARY(Abs, kAbs)
BELAY_UNARY(Not, kNot)
BELAY_UNARY(Relu, kRelu)
BELAY_UNARY(Exp, kExp)
BELAY_UNARY(Ln, kLn)
BELAY_UNARY(Sqrt, kSqrt)
BELAY_UNARY(Rsqrt, kRsqrt)
BELAY_UNARY(Reciprocal, kReciprocal)
#undef BELAY_UNARY

// `issue` is a call in terms of `call`, `extent` and the operands `d`, `a` and `b`. `U` is the sources' type.
#define BELAY_TWO_SOURCES(name, Types, U, issue)                                                                       \
  template <Types>                                                                                                     \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,               \
                      int32_t count) {                                                                                 \
    using namespace belay::asc;                                                                                        \
    const belay::Call call = {#name};                                                                                  \
    const belay::Extent extent = First(count);                                                                         \
    const belay::Strided d = Dense<U>(dst), a = Dense<T>(src0), b = Dense<T>(src1);                                    \
    issue;                                                                                                             \
  }                                                                                                                    \
  template <Types, bool kSetMask = true>                                                                               \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,               \
                      belay::asc::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides) {                     \
    using namespace belay::asc;                                                                                        \
    const belay::Call call = {#name};                                                                                  \
    const belay::Extent extent = mask.Over<kSetMask, T, U>(repeats);                                                   \
    const belay::Strided d = strides.dst(dst.local()), a = strides.src0(src0.local()), b = strides.src1(src1.local()); \
    issue;                                                                                                             \
  }
#define BELAY_BOTH_TYPES typename T, typename U
#define BELAY_BINARY(name, op) BELAY_TWO_SOURCES(name, typename T, T, Map(call, belay::Op::op, extent, {d, a, b}))
#define BELAY_FUSED(name, op, rectify, ...) \
  BELAY_TWO_SOURCES(name, typename T, T, Fuse(call, belay::Op::op, rectify, extent, {d, __VA_ARGS__}))
#define BELAY_CONVERTING(name, op, rectify, ...) \
  BELAY_TWO_SOURCES(name, BELAY_BOTH_TYPES, U, Fuse(call, belay::Op::op, rectify, extent, {d, __VA_ARGS__}))
BELAY_BINARY(Add, kAdd)
BELAY_BINARY(Sub, kSub)
BELAY_BINARY(Mul, kMul)
BELAY_BINARY(Div, kDiv)
BELAY_BINARY(Max, kMax)
BELAY_BINARY(Min, kMin)
BELAY_BINARY(And, kAnd)
BELAY_BINARY(Or, kOr)
BELAY_FUSED(AddRelu, kAdd, true, a, b)
BELAY_FUSED(SubRelu, kSub, true, a, b)
BELAY_FUSED(FusedMulAdd, kMulAdd, false, a, d, b)
BELAY_FUSED(MulAddRelu, kMulAdd, true, a, d, b)
BELAY_FUSED(FusedMulAddRelu, kMulAdd, true, a, d, b)
BELAY_CONVERTING(MulAddDst, kMulAdd, false, a, b, d)
BELAY_CONVERTING(MulCast, kMul, false, a, b)
BELAY_CONVERTING(AddReluCast, kAdd, true, a, b)
BELAY_CONVERTING(SubReluCast, kSub, true, a, b)
BELAY_CONVERTING(AddDeqRelu, kAdd, true, a, b)
template <bool kSetMask>
BELAY_API void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                          const LocalTensor<int32_t>& src1, belay::asc::Mask mask, uint8_t repeats,
                          const BinaryRepeatParams& strides) {
  AddDeqRelu<half, int32_t, kSetMask>(dst, src0, src1, mask, repeats, strides);
}
#undef BELAY_CONVERTING
#undef BELAY_FUSED
#undef BELAY_BINARY
#undef BELAY_BOTH_TYPES
#undef BELAY_TWO_SOURCES

// The second set of forms serves tensors of a TensorTrait.
#define BELAY_SCALAR_FORMS(name, op, Value, ...)                                                                       \
  template <__VA_ARGS__>                                                                                               \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Value& value, int32_t count) {       \
    belay::Map({#name}, belay::Op::op, belay::asc::First<kSetMask>(count),                                             \
               {belay::asc::Dense(dst), belay::asc::Dense(src), belay::asc::Scalar(value)});                           \
  }                                                                                                                    \
  template <__VA_ARGS__>                                                                                               \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Value& value, belay::asc::Mask mask, \
                      uint8_t repeats, const UnaryRepeatParams& strides) {                                             \
    belay::Map({#name}, belay::Op::op, mask.Over<kSetMask, T>(repeats),                                                \
               {strides.dst(dst.local()), strides.src(src.local()), belay::asc::Scalar(value)});                       \
  }
#define BELAY_WITH_SCALAR(name, op)                                 \
  BELAY_SCALAR_FORMS(name, op, T, typename T, bool kSetMask = true) \
  BELAY_SCALAR_FORMS(name, op, U, typename T, typename U, bool kSetMask = true, belay::asc::IfElementOf<T, U> = true)
BELAY_WITH_SCALAR(Adds, kAdd)
BELAY_WITH_SCALAR(Muls, kMul)
BELAY_WITH_SCALAR(Maxs, kMax)
BELAY_WITH_SCALAR(Mins, kMin)
BELAY_WITH_SCALAR(ShiftLeft, kShiftLeft)
BELAY_WITH_SCALAR(ShiftRight, kShiftRight)
BELAY_WITH_SCALAR(LeakyRelu, kLeakyRelu)
#undef BELAY_WITH_SCALAR
#undef BELAY_SCALAR_FORMS

template <typename T, bool kSetMask = true>
BELAY_API void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PrimT<T>& bits,
                          belay::asc::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, bool round) {
  const belay::Strided operands[] = {strides.dst(dst.local()), strides.src(src.local()), belay::asc::Scalar(bits)};
  const belay::Extent extent = mask.Over<kSetMask, T>(repeats);
  if (round && std::is_signed_v<PrimT<T>>) return belay::ShiftAndRound({"ShiftRight"}, extent, operands);
  belay::Map({"ShiftRight"}, belay::Op::kShiftRight, extent, operands);
}
template <typename T, typename U, bool kSetMask = true>
BELAY_API void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const std::common_type_t<U>& bits,
                          belay::asc::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides, bool round) {
  ShiftRight<T, kSetMask>(dst, src, bits, mask, repeats, strides, round);
}

template <typename T, typename U>
BELAY_API void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& factor, int32_t count) {
  using namespace belay::asc;
  Fuse({"Axpy"}, belay::Op::kMulAdd, false, First(count), {Dense(dst), Dense<T>(src), Scalar<T>(factor), Dense(dst)});
}
template <typename T, typename U, bool kSetMask = true>
BELAY_API void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& factor, belay::asc::Mask mask,
                    uint8_t repeats, const UnaryRepeatParams& strides) {
  const belay::Strided sum = strides.dst(dst.local());
  belay::Fuse({"Axpy"}, belay::Op::kMulAdd, false, mask.Over<kSetMask, T>(repeats),
              {sum, strides.src(src.local()), belay::asc::Scalar<T>(factor), sum});
}

#define BELAY_GENERATOR(name, op)                                                                                      \
  template <typename T>                                                                                                \
  BELAY_API void name(const LocalTensor<T>& dst, const T& value, int32_t count) {                                      \
    belay::Map({#name}, belay::Op::op, belay::asc::First(count), {belay::asc::Dense(dst), belay::asc::Scalar(value)}); \
  }                                                                                                                    \
  template <typename T, bool kSetMask = true>                                                                          \
  BELAY_API void name(const LocalTensor<T>& dst, const T& value, belay::asc::Mask mask, uint8_t repeats,               \
                      uint16_t block_stride, uint8_t repeat_stride) {                                                  \
    belay::Map({#name}, belay::Op::op, mask.Over<kSetMask, T>(repeats),                                                \
               {{&dst.local(), block_stride, repeat_stride, 0}, belay::asc::Scalar(value)});                           \
  }
BELAY_GENERATOR(Duplicate, kFill)
BELAY_GENERATOR(CreateVecIndex, kIota)
#undef BELAY_GENERATOR

struct CopyRepeatParams {
  BELAY_API CopyRepeatParams() {}
  BELAY_API CopyRepeatParams(uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat)
      : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}

  uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <typename T, bool kSetMask = true>
BELAY_API void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, belay::asc::Mask mask, uint8_t repeats,
                    const CopyRepeatParams& strides) {
  belay::Map({"Copy"}, belay::Op::kCopy, mask.Over<kSetMask, T>(repeats),
             {{&dst.local(), strides.dstStride, strides.dstRepeatSize, 0},
              {&src.local(), strides.srcStride, strides.srcRepeatSize, 0}});
}

template <typename T, typename U>
BELAY_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
  belay::CastVector({"Cast"}, static_cast<belay::Rounding>(mode), belay::asc::First(count), belay::asc::Dense<U>(dst),
                    belay::asc::Dense<T>(src));
}
template <typename T, typename U, bool kSetMask = true>
BELAY_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, belay::asc::Mask mask,
                    uint8_t repeats, const UnaryRepeatParams& strides) {
  belay::CastVector({"Cast"}, static_cast<belay::Rounding>(mode), mask.Over<kSetMask, T, U>(repeats),
                    strides.dst(dst.local()), strides.src(src.local()));
}

#define BELAY_DEQUANT(name)                                                                                         \
  template <typename T, typename U, bool kByLane = true, bool kHighHalf = true>                                     \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count) {                       \
    belay::RequantizeVector({#name}, belay::asc::First(count), {&dst.local(), 1, sizeof(U) == 4 ? 4U : 8U, 0},      \
                            belay::asc::Dense(src), kByLane, kHighHalf);                                            \
  }                                                                                                                 \
  template <typename T, typename U, bool kSetMask = true, bool kByLane = true, bool kHighHalf = true>               \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, belay::asc::Mask mask, uint8_t repeats, \
                      const UnaryRepeatParams& strides) {                                                           \
    belay::RequantizeVector({#name}, mask.Over<kSetMask, U>(repeats), strides.dst(dst.local()),                     \
                            strides.src(src.local()), kByLane, kHighHalf);                                          \
  }
BELAY_DEQUANT(CastDequant)
BELAY_DEQUANT(CastDeq)
#undef BELAY_DEQUANT

struct VdeqInfo {
  BELAY_API VdeqInfo() {}
  VdeqInfo(const float scales[], const int16_t offsets[], const bool signs[]) {
    __builtin_memcpy(vdeqScale, scales, sizeof vdeqScale);
    __builtin_memcpy(vdeqOffset, offsets, sizeof vdeqOffset);
    __builtin_memcpy(vdeqSignMode, signs, sizeof vdeqSignMode);
  }

  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

}  // namespace AscendC

namespace belay::asc {

BELAY_API uint64_t DequantWord(float scale, int16_t offset, bool is_signed) {
  return BitsOf(scale) | static_cast<uint64_t>(offset & 0x1ff) << 37 | uint64_t{is_signed} << 46;
}

}  // namespace belay::asc

namespace AscendC {

BELAY_API void SetDeqScale(half scale) { belay::SetDequantRegister({"SetDeqScale"}, scale.bits()); }
BELAY_API void SetDeqScale(float scale, int16_t offset, bool is_signed) {
  belay::SetDequantRegister({"SetDeqScale"}, belay::asc::DequantWord(scale, offset, is_signed));
}
template <typename T>
BELAY_API void SetDeqScale(const LocalTensor<T>& words, const VdeqInfo& info) {
  for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
    words.SetValue(lane, belay::asc::DequantWord(info.vdeqScale[lane], info.vdeqOffset[lane], info.vdeqSignMode[lane]));
  }
  belay::SetDequantRegister({"SetDeqScale"}, words.GetPhyAddr() / ONE_BLK_SIZE);
}

enum class SaturationMode : uint8_t { FLOAT, FLOAT8, INT, CAST };

template <SaturationMode kMode>
BELAY_API void SetSaturationFlag(bool on) {
  static_assert(kMode == SaturationMode::FLOAT || kMode == SaturationMode::CAST, "A2 and A3 have FLOAT and CAST only");
  belay::SetSaturation({"SetSaturationFlag"}, kMode == SaturationMode::CAST, on);
}
template <SaturationMode kMode>
BELAY_API bool GetSaturationFlag() {
  static_assert(kMode == SaturationMode::FLOAT || kMode == SaturationMode::CAST, "A2 and A3 have FLOAT and CAST only");
  return belay::Saturation({"GetSaturationFlag"}, kMode == SaturationMode::CAST);
}

// Bit 48 is set when infinities and NaN pass through.
template <int8_t kFirstBit, int8_t kLastBit>
BELAY_API void SetCtrlSpr(int64_t value) {
  static_assert(kFirstBit == 48 && kLastBit == 48, "A2 and A3 have CTRL[48] only");
  belay::SetSaturation({"SetCtrlSpr"}, false, value == 0);
}
template <int8_t kFirstBit, int8_t kLastBit>
BELAY_API int64_t GetCtrlSpr() {
  static_assert(kFirstBit == 48 && kLastBit == 48, "A2 and A3 have CTRL[48] only");
  return belay::Saturation({"GetCtrlSpr"}, false) ? 0 : 1;
}
template <int8_t kFirstBit, int8_t kLastBit>
BELAY_API void ResetCtrlSpr() {
  SetCtrlSpr<kFirstBit, kLastBit>(0);
}

struct AscendCUtils {
  static BELAY_API void SetOverflow(uint64_t keep_infinities) { SetCtrlSpr<48, 48>(keep_infinities != 0); }
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) { return DEFAULT_C0_SIZE / element_bytes; }
  static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
  static BELAY_API int64_t GetRsvdCnt() { return belay::LastCompression({"GetRsvdCnt"}); }
  static BELAY_API void ResetMask() { AscendC::ResetMask(); }
  template <typename T, typename... Words>
  static BELAY_API void SetMask(Words... words) {
    SetVectorMask<T>(words...);
  }
};

}  // namespace AscendC
