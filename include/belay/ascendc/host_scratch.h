// The host functions that tell how much scratch a high-level vector call takes.
#pragma once

#include "belay/ascendc/kernel_tiling.h"
#include "belay/isa/scratch.h"
#include "belay/tiling/graph_types.h"
#include "belay/tiling/platform.h"

namespace belay::asc {

inline uint32_t Length(const ge::Shape& shape, size_t axis) { return static_cast<uint32_t>(shape.GetDim(axis)); }
inline uint32_t RowLength(const ge::Shape& shape) { return Length(shape, shape.GetDimNum() - 1); }
inline uint32_t RowCount(const ge::Shape& shape) {
  return RowLength(shape) == 0 ? 0 : shape.GetShapeSize() / RowLength(shape);
}
inline uint32_t BytesOf(ge::DataType type) {
  return type == ge::DT_FLOAT16 ? 2 : type == ge::DT_UINT8 || type == ge::DT_INT8 ? 1 : 4;
}

}  // namespace belay::asc

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

// A need is an expression for a belay::scratch::Need, and a rate one for a Rate.
#define BELAY_SHAPE const ge::Shape& shape
#define BELAY_PLATFORM const platform_ascendc::PlatformAscendC&
#define BELAY_LIMITS uint32_t &most, uint32_t &least
#define BELAY_COUNT shape.GetShapeSize()
#define BELAY_ROWS belay::asc::RowCount(shape), belay::asc::RowLength(shape)
#define BELAY_AXIS(axis) belay::asc::Length(shape, axis)
#define BELAY_TOKENS BELAY_AXIS(0) * BELAY_AXIS(1), BELAY_AXIS(2), size
#define BELAY_RANGE(name, need, ...)                         \
  inline bool name(__VA_ARGS__) {                            \
    const belay::scratch::Need range = belay::scratch::need; \
    return least = range.least, most = range.most, true;     \
  }
#define BELAY_ENDS(prefix, need, ...)                                                   \
  inline uint32_t prefix##MaxTmpSize(__VA_ARGS__) { return belay::scratch::need.most; } \
  inline uint32_t prefix##MinTmpSize(__VA_ARGS__) { return belay::scratch::need.least; }
#define BELAY_FACTOR(name, rate, size, ...)                                                               \
  inline void Get##name##TmpBufferFactorSize(__VA_ARGS__ uint32_t& live_tensors, uint32_t& extra_bytes) { \
    const belay::scratch::Rate each = belay::scratch::rate;                                               \
    live_tensors = belay::scratch::Up(each.per_element, size) / (size), extra_bytes = each.extra;         \
  }
#define BELAY_USUAL(name)                                                                                           \
  BELAY_RANGE(Get##name##MaxMinTmpSize, name(size, reuse).For(BELAY_COUNT), BELAY_SHAPE, uint32_t size, bool reuse, \
              BELAY_LIMITS)
#define BELAY_MATH(name) BELAY_USUAL(name) BELAY_FACTOR(name, name(size), size, uint32_t size, )
#define BELAY_REDUCE(name, op)                                                                                \
  BELAY_RANGE(GetReduce##name##MaxMinTmpSize,                                                                 \
              Reduce(belay::Op::op, axes == ReducePattern::RA, BELAY_ROWS, belay::asc::BytesOf(type), reuse), \
              BELAY_SHAPE, ge::DataType type, ReducePattern axes, bool, bool reuse, BELAY_LIMITS)
#define BELAY_SELECT(name)                                                                 \
  BELAY_RANGE(Get##name##MaxMinTmpSize, Select(BELAY_SOURCE), BELAY_SOURCES, BELAY_LIMITS) \
  BELAY_ENDS(Get##name, Select(BELAY_SOURCE), BELAY_SOURCES)
#define BELAY_SOURCES BELAY_SHAPE, const ge::Shape &other, uint32_t, const ge::Shape &, uint32_t, bool
#define BELAY_SOURCE belay::scratch::Larger(BELAY_COUNT, other.GetShapeSize())
#define BELAY_SCALED BELAY_SHAPE, const ge::Shape &scales, bool transposed, ge::DataType, ge::DataType result
#define BELAY_ANTIQUANT AntiQuant(BELAY_ROWS, scales.GetShapeSize() <= 1, transposed).If(result == ge::DT_BF16)

// clang-format off
BELAY_MATH(Acos) BELAY_MATH(Acosh) BELAY_MATH(Asin) BELAY_MATH(Asinh) BELAY_MATH(Atan) BELAY_MATH(Atanh)
BELAY_MATH(Axpy) BELAY_MATH(Ceil) BELAY_MATH(Clamp) BELAY_MATH(Cos) BELAY_MATH(Cosh) BELAY_MATH(Digamma)
BELAY_MATH(Erf) BELAY_MATH(Erfc) BELAY_MATH(Exp) BELAY_MATH(Floor) BELAY_MATH(Fmod) BELAY_MATH(Frac) BELAY_MATH(GeGLU)
BELAY_MATH(Lgamma) BELAY_MATH(Log) BELAY_MATH(Log2) BELAY_MATH(Log10) BELAY_MATH(Sign) BELAY_MATH(Sin) BELAY_MATH(Sinh)
BELAY_MATH(Tan) BELAY_MATH(Tanh) BELAY_MATH(Trunc) BELAY_MATH(Xor)
BELAY_USUAL(ReGlu) BELAY_USUAL(Sigmoid) BELAY_USUAL(DropOut) BELAY_USUAL(WelfordFinalize)
BELAY_REDUCE(Sum, kReduceSum) BELAY_REDUCE(Mean, kReduceSum) BELAY_REDUCE(Prod, kReduceProduct)
BELAY_REDUCE(Max, kReduceMax) BELAY_REDUCE(Min, kReduceMin) BELAY_REDUCE(Any, kReduceMax) BELAY_REDUCE(All, kReduceMin)
BELAY_SELECT(Select) BELAY_SELECT(SelectWithBytesMask)

BELAY_RANGE(GetSiluTmpSize, Exactly(0), const ge::Shape&, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetSwishTmpSize, Exactly(0), const ge::Shape&, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetArangeMaxMinTmpSize, Exactly(0), BELAY_LIMITS)
BELAY_RANGE(GetArithProgressionMaxMinTmpSize, Exactly(0), BELAY_LIMITS)
BELAY_RANGE(GetUnPadMaxMinTmpSize, Exactly(0), BELAY_PLATFORM, const ge::Shape&, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetGeluMaxMinTmpSize, Gelu(size).For(BELAY_COUNT), BELAY_SHAPE, uint32_t size, BELAY_LIMITS)
BELAY_RANGE(GetSwiGLUMaxMinTmpSize, SwiGLU(size).For(BELAY_COUNT), BELAY_SHAPE, uint32_t size, BELAY_LIMITS, bool)
BELAY_RANGE(GetRoundMaxMinTmpSize, Round(size).For(BELAY_COUNT), BELAY_PLATFORM, BELAY_SHAPE, uint32_t size, bool,
            BELAY_LIMITS)
BELAY_RANGE(GetPowerMaxMinTmpSize,
            Power(size, integers, BELAY_COUNT <= 1 || other.GetShapeSize() <= 1).For(BELAY_SOURCE),
            BELAY_SHAPE, const ge::Shape& other, bool integers, uint32_t size, bool, BELAY_LIMITS)
BELAY_RANGE(GetCumSumMaxMinTmpSize, CumSum(BELAY_ROWS, size, along_rows),
            BELAY_SHAPE, uint32_t size, bool along_rows, bool, BELAY_LIMITS)
BELAY_RANGE(GetReduceXorSumMaxMinTmpSize, ReduceXorSum(BELAY_COUNT, reuse),
            BELAY_SHAPE, uint32_t, bool reuse, BELAY_LIMITS)
BELAY_RANGE(GetMeanMaxMinTmpSize, Mean(count, size, sum_size),
            uint32_t count, uint32_t size, uint32_t sum_size, bool, BELAY_LIMITS)
BELAY_RANGE(GetSumMaxMinTmpSize, Sum(count, size), uint32_t count, uint32_t size, bool, BELAY_LIMITS)
BELAY_RANGE(GetTopKMaxMinTmpSize, TopK(rows, columns, mode == TopKMode::TOPK_NSMALL, given_indices, largest),
            BELAY_PLATFORM, int32_t columns, int32_t rows, bool, bool given_indices, TopKMode mode, bool largest,
            uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetSortMaxMinTmpSize, Exactly(8 * BELAY_COUNT),
            BELAY_SHAPE, ge::DataType, ge::DataType, bool, const SortConfig&, BELAY_LIMITS)

BELAY_RANGE(GetLayerNormMaxMinTmpSize, LayerNorm(BELAY_TOKENS, reuse), BELAY_SHAPE, uint32_t size, bool reuse,
            BELAY_LIMITS)
BELAY_RANGE(GetLayerNormMaxMinTmpSize, Normalize(BELAY_ROWS, size, true), BELAY_SHAPE, uint32_t size, bool, bool, bool,
            BELAY_LIMITS)
BELAY_RANGE(GetNormalizeMaxMinTmpSize, Normalize(BELAY_ROWS, size, false),
            BELAY_SHAPE, uint32_t, uint32_t size, bool, bool, bool, BELAY_LIMITS)
BELAY_RANGE(GetDeepNormMaxMinTmpSize, LayerNorm(BELAY_TOKENS, reuse), BELAY_SHAPE, uint32_t size, bool reuse, bool,
            BELAY_LIMITS)
BELAY_RANGE(GetGroupNormMaxMinTmpSize,
            LayerNorm(BELAY_AXIS(0) * groups, BELAY_AXIS(1) / belay::scratch::Larger(groups, 1) *
                      belay::scratch::Up(BELAY_AXIS(2) * BELAY_AXIS(3), 32 / size), size, reuse),
            BELAY_SHAPE, uint32_t size, bool reuse, uint32_t groups, BELAY_LIMITS)
BELAY_RANGE(GetBatchNormMaxMinTmpSize, BatchNorm(belay::asc::Length(original, 0), BELAY_AXIS(1) * BELAY_AXIS(2), size),
            BELAY_SHAPE, const ge::Shape& original, uint32_t size, bool, BELAY_LIMITS, bool = false)
BELAY_RANGE(GetRmsNormMaxMinTmpSize, RmsNorm(BELAY_TOKENS), BELAY_SHAPE, uint32_t size, BELAY_LIMITS, bool = false)
BELAY_RANGE(GetLayerNormGradMaxMinTmpSize, LayerNormGrad(BELAY_TOKENS, reuse), BELAY_SHAPE, uint32_t size, bool reuse,
            BELAY_LIMITS)
BELAY_RANGE(GetLayerNormGradBetaMaxMinTmpSize, LayerNormGradBeta(BELAY_TOKENS), BELAY_SHAPE, uint32_t size, bool,
            BELAY_LIMITS)
BELAY_RANGE(GetWelfordUpdateMaxMinTmpSize, WelfordUpdate(size, reuse).For(BELAY_COUNT),
            BELAY_SHAPE, uint32_t size, uint32_t, bool reuse, bool, BELAY_LIMITS)
BELAY_RANGE(GetSoftMaxFlashV3MaxMinTmpSize, SoftMaxFlashV3(BELAY_ROWS), BELAY_SHAPE, uint32_t, uint32_t, BELAY_LIMITS,
            bool, bool = false)

BELAY_RANGE(GetBroadCastMaxMinTmpSize, Broadcast(BELAY_ROWS, size, belay::asc::RowLength(from) == 1),
            BELAY_PLATFORM, const ge::Shape& from, BELAY_SHAPE, uint32_t size, bool, BELAY_LIMITS)
BELAY_RANGE(GetTransDataMaxMinTmpSize, Exactly(2 * belay::scratch::Larger(BELAY_COUNT, other.GetShapeSize())),
            BELAY_PLATFORM, BELAY_SHAPE, const ge::Shape& other, ge::DataType, const TransDataConfig&, BELAY_LIMITS)
BELAY_RANGE(GetPadMaxMinTmpSize, Pad(BELAY_COUNT), BELAY_SHAPE, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetTransposeMaxMinTmpSize, Transpose(scene, size), const ge::Shape&, uint32_t size, uint32_t scene,
            BELAY_LIMITS)
BELAY_RANGE(GetConfusionTransposeMaxMinTmpSize, Transpose(scene, size), const ge::Shape&, uint32_t size, uint32_t scene,
            BELAY_LIMITS)
BELAY_RANGE(GetAscendQuantMaxMinTmpSize, Quant().For(belay::scratch::Up(BELAY_COUNT, 16)), BELAY_SHAPE, uint32_t,
            BELAY_LIMITS)
BELAY_RANGE(GetAscendDequantMaxMinTmpSize, Dequant(BELAY_ROWS), BELAY_SHAPE, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetAscendAntiQuantMaxMinTmpSize, BELAY_ANTIQUANT, BELAY_SCALED, BELAY_LIMITS)

BELAY_ENDS(GetAscendAntiQuant, BELAY_ANTIQUANT, BELAY_SCALED)
BELAY_ENDS(GetGelu, Gelu(size).For(BELAY_COUNT), BELAY_SHAPE, uint32_t size)
BELAY_ENDS(GetDropOut, DropOut(size).For(BELAY_COUNT), BELAY_SHAPE, uint32_t size, bool)
BELAY_ENDS(GetSoftMax, SoftMax(BELAY_ROWS, size), BELAY_SHAPE, uint32_t size, bool)
BELAY_ENDS(GetLogSoftMax, SoftMax(BELAY_ROWS, size), BELAY_SHAPE, uint32_t size, bool)
BELAY_ENDS(GetSoftMaxGrad, SoftMaxGrad(BELAY_ROWS, size, front), BELAY_SHAPE, uint32_t size, bool front, bool)
BELAY_ENDS(GetSoftMaxFlash, SoftMaxFlash(BELAY_ROWS, size, update), BELAY_SHAPE, uint32_t size, bool update, bool)
BELAY_ENDS(GetSoftMaxFlashV2, SoftMaxFlashV2(BELAY_ROWS, size, statistic_size),
           BELAY_SHAPE, uint32_t size, uint32_t statistic_size, bool, bool = false, bool = false)

BELAY_FACTOR(SwiGLU, SwiGLU(size), size, uint32_t size, )
BELAY_FACTOR(Round, Round(size), size, BELAY_PLATFORM, uint32_t size, )
BELAY_FACTOR(Power, Power(size, integers, !base_is_tensor || !exponent_is_tensor), size,
             bool base_is_tensor, bool exponent_is_tensor, bool integers, uint32_t size, )
BELAY_FACTOR(Mean, Rate({0, 1}), 1, uint32_t, )
BELAY_FACTOR(AscendQuant, Quant(), 1, )
BELAY_FACTOR(AscendDequant, Rate({0, 1, belay::asc::RowLength(shape) + 72}), 1, BELAY_SHAPE, )
BELAY_FACTOR(AscendAntiQuant, Rate({0, 0, static_cast<uint32_t>(belay::scratch::BELAY_ANTIQUANT.least)}), 1,
             BELAY_SCALED, )
    // clang-format on

    inline uint32_t GetSortTmpSize(BELAY_PLATFORM, uint32_t count, uint32_t /*size*/) {
  return 8 * count;
}
inline uint32_t GetConcatTmpSize(BELAY_PLATFORM, uint32_t /*count*/, uint32_t /*size*/) { return 0; }

#undef BELAY_ANTIQUANT
#undef BELAY_SCALED
#undef BELAY_SOURCE
#undef BELAY_SOURCES
#undef BELAY_SELECT
#undef BELAY_REDUCE
#undef BELAY_MATH
#undef BELAY_USUAL
#undef BELAY_FACTOR
#undef BELAY_ENDS
#undef BELAY_RANGE
#undef BELAY_TOKENS
#undef BELAY_AXIS
#undef BELAY_ROWS
#undef BELAY_COUNT
#undef BELAY_LIMITS
#undef BELAY_PLATFORM
#undef BELAY_SHAPE

}  // namespace AscendC
