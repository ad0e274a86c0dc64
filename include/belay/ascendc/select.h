// Comparisons, selection and gathers.
#pragma once

#include "belay/ascendc/elementwise.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

}  // namespace AscendC

namespace belay::asc {

BELAY_API constexpr Op OpOf(AscendC::CMPMODE mode) {
  return static_cast<Op>(static_cast<int>(Op::kLess) + static_cast<int>(mode));
}

BELAY_API void Choose(AscendC::SELMODE mode, const Extent& extent, const Strided& dst, const Local* bits,
                      const Strided& chosen, const Strided& otherwise) {
  SelectVector({"Select"}, static_cast<Selection>(mode), extent, dst, bits, chosen, &otherwise);
}

}  // namespace belay::asc

namespace AscendC {

template <typename T, typename U>
BELAY_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
                       uint32_t count) {
  using namespace belay::asc;
  belay::CompareVector({"Compare"}, OpOf(mode), First(count), &dst.local(), Dense(src0), Dense(src1));
}
template <typename T, typename U, bool kSetMask = true>
BELAY_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
                       belay::asc::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides) {
  belay::CompareVector({"Compare"}, belay::asc::OpOf(mode), mask.Over<kSetMask, T>(repeats), &dst.local(),
                       strides.src0(src0.local()), strides.src1(src1.local()));
}
template <typename T, bool kSetMask = true>
BELAY_API void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, belay::asc::Mask mask,
                       const BinaryRepeatParams& strides) {
  belay::CompareVector({"Compare"}, belay::asc::OpOf(mode), mask.Over<kSetMask, T>(1), nullptr,
                       strides.src0(src0.local()), strides.src1(src1.local()));
}

#define BELAY_COMPARE_SCALAR(name)                                                                                   \
  template <typename T, typename U>                                                                                  \
  BELAY_API void name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T value, CMPMODE mode, uint32_t count) { \
    using namespace belay::asc;                                                                                      \
    belay::CompareVector({#name}, OpOf(mode), First(count), &dst.local(), Dense(src), Scalar(value));                \
  }                                                                                                                  \
  template <typename T, typename U, bool kSetMask = true>                                                            \
  BELAY_API void name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T value, CMPMODE mode,                   \
                      belay::asc::Mask mask, uint8_t repeats, const UnaryRepeatParams& strides) {                    \
    belay::CompareVector({#name}, belay::asc::OpOf(mode), mask.Over<kSetMask, T>(repeats), &dst.local(),             \
                         strides.src(src.local()), belay::asc::Scalar(value));                                       \
  }
BELAY_COMPARE_SCALAR(Compares)
BELAY_COMPARE_SCALAR(CompareScalar)
#undef BELAY_COMPARE_SCALAR

template <typename T>
BELAY_API void GetCmpMask(const LocalTensor<T>& dst) {
  belay::MoveCompareRegister({"GetCmpMask"}, dst.local(), true);
}
template <typename T>
BELAY_API void SetCmpMask(const LocalTensor<T>& src) {
  belay::MoveCompareRegister({"SetCmpMask"}, src.local(), false);
}

template <typename T, typename U>
BELAY_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                      const LocalTensor<T>& src1, SELMODE mode, uint32_t count) {
  using namespace belay::asc;
  Choose(mode, First(count), Dense(dst), &bits.local(), Dense(src0), Dense(src1));
}
template <typename T, typename U>
BELAY_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T src1,
                      SELMODE mode, uint32_t count) {
  using namespace belay::asc;
  Choose(mode, First(count), Dense(dst), &bits.local(), Dense(src0), Scalar(src1));
}
template <typename T, typename U, bool kSetMask = true>
BELAY_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                      const LocalTensor<T>& src1, SELMODE mode, belay::asc::Mask mask, uint8_t repeats,
                      const BinaryRepeatParams& strides) {
  belay::asc::Choose(mode, mask.Over<kSetMask, T>(repeats), strides.dst(dst.local()), &bits.local(),
                     strides.src0(src0.local()), strides.src1(src1.local()));
}
template <typename T, typename U, bool kSetMask = true>
BELAY_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T src1,
                      SELMODE mode, belay::asc::Mask mask, uint8_t repeats, const BinaryRepeatParams& strides) {
  belay::asc::Choose(mode, mask.Over<kSetMask, T>(repeats), strides.dst(dst.local()), &bits.local(),
                     strides.src0(src0.local()), belay::asc::Scalar(src1));
}
// These two take their missing operand from the compare register.
template <typename T, SELMODE kMode>
BELAY_API void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                      uint8_t repeats, const BinaryRepeatParams& strides) {
  static_assert(kMode != SELMODE::VSEL_TENSOR_SCALAR_MODE, "this form of Select takes two tensors");
  belay::asc::Choose(kMode, belay::asc::Mask(0).Over<false>(repeats), strides.dst(dst.local()), nullptr,
                     strides.src0(src0.local()), strides.src1(src1.local()));
}
template <typename T, typename U>
BELAY_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                      uint8_t repeats, const BinaryRepeatParams& strides) {
  belay::SelectVector({"Select"}, belay::Selection::kScalar, belay::asc::Mask(0).Over<false>(repeats),
                      strides.dst(dst.local()), &bits.local(), strides.src0(src0.local()), nullptr);
}

template <typename T>
BELAY_API void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                      uint32_t base, uint32_t count) {
  belay::GatherVector({"Gather"}, belay::asc::First(count), belay::asc::Dense(dst), src.local(), offsets.local(), base);
}
template <typename T>
BELAY_API void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                      uint32_t base, belay::asc::Mask mask, uint8_t repeats, uint16_t dst_repeat_stride) {
  belay::GatherVector({"Gather"}, mask.Over<true, T>(repeats), {&dst.local(), 1, dst_repeat_stride, 0}, src.local(),
                      offsets.local(), base);
}

struct BrcbRepeatParams {
  BELAY_API BrcbRepeatParams() {}
  BELAY_API BrcbRepeatParams(uint16_t dst_block, uint16_t dst_repeat)
      : dstRepStride(dst_repeat), dstBlkStride(dst_block) {}

  uint32_t blockNumber = 8;
  uint16_t dstRepStride = 8, dstBlkStride = 1;
  uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

struct GatherRepeatParams : BrcbRepeatParams {
  BELAY_API GatherRepeatParams() {}
  BELAY_API GatherRepeatParams(uint8_t dst_block, uint8_t dst_repeat) : BrcbRepeatParams(dst_block, dst_repeat) {}
};

template <typename T>
BELAY_API void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                       uint8_t repeats, const GatherRepeatParams& strides) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::GatherBlocks({"Gatherb"}, {&dst.local(), strides.dstBlkStride, strides.dstRepStride, 0}, src.local(),
                      offsets.local(), repeats);
}

template <typename T>
BELAY_API void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
                    const BrcbRepeatParams& strides) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::SpreadToBlocks({"Brcb"}, {&dst.local(), strides.dstBlkStride, strides.dstRepStride, 0}, src.local(), repeats);
}

struct GatherMaskParams {
  BELAY_API GatherMaskParams() {}
  BELAY_API GatherMaskParams(uint8_t src_block, uint16_t repeats, uint16_t src_repeat, uint8_t pattern_repeat)
      : src0BlockStride(src_block),
        repeatTimes(repeats),
        src0RepeatStride(src_repeat),
        src1RepeatStride(pattern_repeat) {}

  template <typename T>
  BELAY_API uint64_t Compress(const LocalTensor<T>& dst, const LocalTensor<T>& src, const belay::Strided& pattern,
                              bool counted, uint32_t count) const {
    belay::Uses<belay::CoreKind::kVector>();
    return belay::CompressVector({"GatherMask"}, dst.local(), {&src.local(), src0BlockStride, src0RepeatStride, 0},
                                 pattern, counted ? count : ONE_REPEAT_BYTE_SIZE / sizeof(PrimT<T>), repeatTimes);
  }

  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0;
  uint16_t src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

template <typename T, typename U, GatherMaskMode = defaultGatherMaskMode>
BELAY_API void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                          bool counted, uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
  kept = params.Compress(dst, src, {&pattern.local(), 1, params.src1RepeatStride, 0}, counted, count);
}
template <typename T, GatherMaskMode = defaultGatherMaskMode>
BELAY_API void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counted,
                          uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
  kept = params.Compress(dst, src, belay::asc::Scalar(pattern), counted, count);
}

template <typename T>
BELAY_API void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& table,
                                     const LocalTensor<uint32_t>& offsets, const LocalTensor<T>& weights,
                                     belay::asc::Mask mask, uint8_t terms, bool weight_per_block,
                                     uint16_t dst_block_stride, uint16_t dst_elements_apart, uint8_t results,
                                     const LocalTensor<uint8_t>& scratch) {
  belay::Interpolate({"BilinearInterpolation"}, mask.Over<true, T>(results),
                     {&dst.local(), dst_block_stride, dst_elements_apart / ONE_BLK_HALF_NUM, 0}, table.local(),
                     offsets.local(), weights.local(), scratch.local(), {terms, results, weight_per_block});
}

}  // namespace AscendC

namespace belay::asc {

// `a + b` on tensors, until it is assigned.
template <Op kOp, typename T>
struct Expression {
  using WholeTensors = void;

  template <typename U>
  BELAY_API void WriteTo(const AscendC::LocalTensor<U>& dst) const {
    if constexpr (kOp >= Op::kLess) {
      CompareVector({name}, kOp, First(left.GetSize()), &dst.local(), Dense(left), Dense(right));
    } else {
      static_assert(std::is_same_v<T, U>, "the destination's type must be the operands'");
      belay::Map({name}, kOp, First(dst.GetSize()), {Dense(dst), Dense(left), Dense(right)});
    }
  }

  const char* name;
  const AscendC::LocalTensor<T>& left;
  const AscendC::LocalTensor<T>& right;
};

}  // namespace belay::asc

namespace AscendC {

#define BELAY_OPERATOR(symbol, op)                                                                  \
  template <typename T>                                                                             \
  BELAY_API belay::asc::Expression<belay::Op::op, T> operator symbol(const LocalTensor<T>& left,    \
                                                                     const LocalTensor<T>& right) { \
    return {"operator" #symbol, left, right};                                                       \
  }
BELAY_OPERATOR(+, kAdd)
BELAY_OPERATOR(-, kSub)
BELAY_OPERATOR(*, kMul)
BELAY_OPERATOR(/, kDiv)
BELAY_OPERATOR(&, kAnd)
BELAY_OPERATOR(|, kOr)
BELAY_OPERATOR(<, kLess)
BELAY_OPERATOR(>, kGreater)
BELAY_OPERATOR(==, kEqual)
BELAY_OPERATOR(<=, kLessEqual)
BELAY_OPERATOR(>=, kGreaterEqual)
BELAY_OPERATOR(!=, kNotEqual)
#undef BELAY_OPERATOR

}  // namespace AscendC
