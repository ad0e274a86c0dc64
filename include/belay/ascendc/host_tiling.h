// The host's side of the high-level vector calls: how much scratch they take, and their tiling structures.
//
// The vendor does not publish its scratch sizes. These are belay's own: one repeat, whatever the shape, except where
// the manual gives a rule. A tiling holds the shape, and has the call do everything in one step.
#pragma once

#include "belay/ascendc/kernel_tiling.h"
#include "belay/tiling/graph_types.h"
#include "belay/tiling/platform.h"
#include "belay/tiling/tiling_data.h"
#include "securec.h"  // programs rely on the tiling headers for it

namespace optiling {

#define BELAY_WORD(name) TILING_DATA_FIELD_DEF(uint32_t, name)
#define BELAY_STRUCT(name, ...) BEGIN_TILING_DATA_DEF(name) __VA_ARGS__ END_TILING_DATA_DEF
BELAY_VECTOR_TILINGS(BELAY_STRUCT, BELAY_WORD, TILING_DATA_FIELD_DEF)
#undef BELAY_STRUCT
#undef BELAY_WORD

}  // namespace optiling

namespace belay::asc {

inline constexpr uint32_t kScratchBytes = 256;

inline uint32_t Length(const ge::Shape& shape, size_t axis) { return static_cast<uint32_t>(shape.GetDim(axis)); }
inline uint32_t Padded(uint32_t length, uint32_t element_bytes) {
  return (length * element_bytes + 31) / 32 * 32 / element_bytes;
}

template <typename Tiling>
Tiling SoftmaxRows(const ge::Shape& shape, uint32_t statistic_size) {
  const uint32_t columns = Length(shape, shape.GetDimNum() - 1);
  return WholeRows<Tiling>(columns == 0 ? 0 : shape.GetShapeSize() / columns, columns, statistic_size);
}

template <typename Tiling>
Tiling OfTokens(const ge::Shape& shape, uint32_t valid) {
  Tiling tiling;
  tiling.bLength = Length(shape, 0), tiling.sLength = Length(shape, 1), tiling.hLength = Length(shape, 2);
  tiling.originalHLength = valid != 0 ? valid : tiling.hLength;
  return tiling;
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

#define BELAY_SHAPE const ge::Shape&
#define BELAY_PLATFORM const platform_ascendc::PlatformAscendC&
#define BELAY_LIMITS uint32_t &most, uint32_t &least
#define BELAY_RANGE(name, ...) \
  inline bool name(__VA_ARGS__) { return most = least = belay::asc::kScratchBytes, true; }
#define BELAY_ENDS(prefix, ...)                                                         \
  inline uint32_t prefix##MaxTmpSize(__VA_ARGS__) { return belay::asc::kScratchBytes; } \
  inline uint32_t prefix##MinTmpSize(__VA_ARGS__) { return belay::asc::kScratchBytes; }
#define BELAY_FACTOR(name, ...)                                                 \
  inline void name(__VA_ARGS__ uint32_t& live_tensors, uint32_t& extra_bytes) { \
    live_tensors = 0, extra_bytes = belay::asc::kScratchBytes;                  \
  }
#define BELAY_USUAL(name) BELAY_RANGE(Get##name##MaxMinTmpSize, BELAY_SHAPE, uint32_t, bool, BELAY_LIMITS)
#define BELAY_MATH(name) BELAY_USUAL(name) BELAY_FACTOR(Get##name##TmpBufferFactorSize, uint32_t, )
#define BELAY_REDUCE(name) \
  BELAY_RANGE(GetReduce##name##MaxMinTmpSize, BELAY_SHAPE, ge::DataType, ReducePattern, bool, bool, BELAY_LIMITS)

// clang-format off
BELAY_MATH(Acos) BELAY_MATH(Acosh) BELAY_MATH(Asin) BELAY_MATH(Asinh) BELAY_MATH(Atan) BELAY_MATH(Atanh)
BELAY_MATH(Axpy) BELAY_MATH(Ceil) BELAY_MATH(Clamp) BELAY_MATH(Cos) BELAY_MATH(Cosh) BELAY_MATH(Digamma)
BELAY_MATH(Erf) BELAY_MATH(Erfc) BELAY_MATH(Exp) BELAY_MATH(Floor) BELAY_MATH(Fmod) BELAY_MATH(Frac) BELAY_MATH(GeGLU)
BELAY_MATH(Lgamma) BELAY_MATH(Log) BELAY_MATH(Log2) BELAY_MATH(Log10) BELAY_MATH(Sign) BELAY_MATH(Sin) BELAY_MATH(Sinh)
BELAY_MATH(Tan) BELAY_MATH(Tanh) BELAY_MATH(Trunc) BELAY_MATH(Xor)
BELAY_USUAL(ReGlu) BELAY_USUAL(Sigmoid) BELAY_USUAL(DropOut) BELAY_USUAL(LayerNorm) BELAY_USUAL(LayerNormGrad)
BELAY_USUAL(LayerNormGradBeta) BELAY_USUAL(WelfordFinalize) BELAY_USUAL(ReduceXorSum)
BELAY_REDUCE(Sum) BELAY_REDUCE(Mean) BELAY_REDUCE(Prod) BELAY_REDUCE(Max) BELAY_REDUCE(Min) BELAY_REDUCE(Any)
BELAY_REDUCE(All)

BELAY_RANGE(GetSiluTmpSize, BELAY_SHAPE, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetSwishTmpSize, BELAY_SHAPE, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetGeluMaxMinTmpSize, BELAY_SHAPE, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetSwiGLUMaxMinTmpSize, BELAY_SHAPE, uint32_t, BELAY_LIMITS, bool)
BELAY_RANGE(GetPowerMaxMinTmpSize, BELAY_SHAPE, BELAY_SHAPE, bool, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetRoundMaxMinTmpSize, BELAY_PLATFORM, BELAY_SHAPE, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetCumSumMaxMinTmpSize, BELAY_SHAPE, uint32_t, bool, bool, BELAY_LIMITS)
BELAY_RANGE(GetArangeMaxMinTmpSize, BELAY_LIMITS)
BELAY_RANGE(GetArithProgressionMaxMinTmpSize, BELAY_LIMITS)
BELAY_RANGE(GetSoftMaxFlashV3MaxMinTmpSize, BELAY_SHAPE, uint32_t, uint32_t, BELAY_LIMITS, bool, bool = false)
BELAY_RANGE(GetBatchNormMaxMinTmpSize, BELAY_SHAPE, BELAY_SHAPE, uint32_t, bool, BELAY_LIMITS, bool = false)
BELAY_RANGE(GetDeepNormMaxMinTmpSize, BELAY_SHAPE, uint32_t, bool, bool, BELAY_LIMITS)
BELAY_RANGE(GetGroupNormMaxMinTmpSize, BELAY_SHAPE, uint32_t, bool, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetLayerNormMaxMinTmpSize, BELAY_SHAPE, uint32_t, bool, bool, bool, BELAY_LIMITS)
BELAY_RANGE(GetNormalizeMaxMinTmpSize, BELAY_SHAPE, uint32_t, uint32_t, bool, bool, bool, BELAY_LIMITS)
BELAY_RANGE(GetRmsNormMaxMinTmpSize, BELAY_SHAPE, uint32_t, BELAY_LIMITS, bool = false)
BELAY_RANGE(GetWelfordUpdateMaxMinTmpSize, BELAY_SHAPE, uint32_t, uint32_t, bool, bool, BELAY_LIMITS)
BELAY_RANGE(GetBroadCastMaxMinTmpSize, BELAY_PLATFORM, BELAY_SHAPE, BELAY_SHAPE, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetTransDataMaxMinTmpSize, BELAY_PLATFORM, BELAY_SHAPE, BELAY_SHAPE, ge::DataType, const TransDataConfig&,
            BELAY_LIMITS)
BELAY_RANGE(GetPadMaxMinTmpSize, BELAY_SHAPE, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetUnPadMaxMinTmpSize, BELAY_PLATFORM, BELAY_SHAPE, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetAscendQuantMaxMinTmpSize, BELAY_SHAPE, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetAscendDequantMaxMinTmpSize, BELAY_SHAPE, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetAscendAntiQuantMaxMinTmpSize, BELAY_SHAPE, BELAY_SHAPE, bool, ge::DataType, ge::DataType, BELAY_LIMITS)
BELAY_RANGE(GetMeanMaxMinTmpSize, uint32_t, uint32_t, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetSumMaxMinTmpSize, uint32_t, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetSelectMaxMinTmpSize, BELAY_SHAPE, BELAY_SHAPE, uint32_t, BELAY_SHAPE, uint32_t, bool, BELAY_LIMITS)
BELAY_RANGE(GetSelectWithBytesMaskMaxMinTmpSize, BELAY_SHAPE, BELAY_SHAPE, uint32_t, BELAY_SHAPE, uint32_t, bool,
            BELAY_LIMITS)
BELAY_RANGE(GetTopKMaxMinTmpSize, BELAY_PLATFORM, int32_t, int32_t, bool, bool, TopKMode, bool, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetTransposeMaxMinTmpSize, BELAY_SHAPE, uint32_t, uint32_t, BELAY_LIMITS)
BELAY_RANGE(GetConfusionTransposeMaxMinTmpSize, BELAY_SHAPE, uint32_t, uint32_t, BELAY_LIMITS)

BELAY_ENDS(GetGelu, BELAY_SHAPE, uint32_t)
BELAY_ENDS(GetDropOut, BELAY_SHAPE, uint32_t, bool)
BELAY_ENDS(GetSoftMax, BELAY_SHAPE, uint32_t, bool)
BELAY_ENDS(GetLogSoftMax, BELAY_SHAPE, uint32_t, bool)
BELAY_ENDS(GetSoftMaxGrad, BELAY_SHAPE, uint32_t, bool, bool)
BELAY_ENDS(GetSoftMaxFlash, BELAY_SHAPE, uint32_t, bool, bool)
BELAY_ENDS(GetSoftMaxFlashV2, BELAY_SHAPE, uint32_t, uint32_t, bool, bool = false, bool = false)
BELAY_ENDS(GetSelect, BELAY_SHAPE, BELAY_SHAPE, uint32_t, BELAY_SHAPE, uint32_t, bool)
BELAY_ENDS(GetSelectWithBytesMask, BELAY_SHAPE, BELAY_SHAPE, uint32_t, BELAY_SHAPE, uint32_t, bool)
BELAY_ENDS(GetAscendAntiQuant, BELAY_SHAPE, BELAY_SHAPE, bool, ge::DataType, ge::DataType)

BELAY_FACTOR(GetSwiGLUTmpBufferFactorSize, uint32_t, )
BELAY_FACTOR(GetMeanTmpBufferFactorSize, uint32_t, )
BELAY_FACTOR(GetPowerTmpBufferFactorSize, bool, bool, bool, uint32_t, )
BELAY_FACTOR(GetRoundTmpBufferFactorSize, BELAY_PLATFORM, uint32_t, )
BELAY_FACTOR(GetAscendQuantTmpBufferFactorSize, )
BELAY_FACTOR(GetAscendDequantTmpBufferFactorSize, BELAY_SHAPE, )
BELAY_FACTOR(GetAscendAntiQuantTmpBufferFactorSize, BELAY_SHAPE, BELAY_SHAPE, bool, ge::DataType, ge::DataType, )

inline uint32_t GetSortTmpSize(BELAY_PLATFORM, uint32_t count, uint32_t /*element_bytes*/) { return 8 * count; }
// clang-format on
inline void GetSortMaxMinTmpSize(BELAY_SHAPE shape, ge::DataType, ge::DataType, bool, const SortConfig&, BELAY_LIMITS) {
  most = least = 8 * shape.GetShapeSize();
}
inline uint32_t GetConcatTmpSize(BELAY_PLATFORM, uint32_t /*count*/, uint32_t /*element_bytes*/) { return 0; }

// Defines the function for the kernel's structure and for the host's, which has the same layout. `before` and `after`
// are the parameters on either side of it, and the body fills in `plain`.
#define BELAY_UNPACK(...) __VA_ARGS__
#define BELAY_TILING_INTO(Target, name, Plain, before, after, ...)           \
  inline bool name(BELAY_UNPACK before, Target& target BELAY_UNPACK after) { \
    using namespace belay::asc;                                              \
    tiling::Plain plain;                                                     \
    __VA_ARGS__;                                                             \
    static_assert(sizeof plain == sizeof target);                            \
    __builtin_memcpy(static_cast<void*>(&target), &plain, sizeof plain);     \
    return true;                                                             \
  }
#define BELAY_TILING(name, Plain, ...)                       \
  BELAY_TILING_INTO(tiling::Plain, name, Plain, __VA_ARGS__) \
  BELAY_TILING_INTO(optiling::Plain, name, Plain, __VA_ARGS__)
#define BELAY_SOFTMAX(name, Plain, before, after) \
  BELAY_TILING(name, Plain, before, after, plain = SoftmaxRows<tiling::Plain>(shape, size))
#define BELAY_LAYERS(name, Plain)                                              \
  BELAY_TILING(name, Plain, (BELAY_SHAPE shape, uint32_t, uint32_t, bool), (), \
               plain = OfTokens<tiling::Plain>(shape, Length(shape, 3)))
#define BELAY_TRANSPOSE(name, ...)                                                               \
  BELAY_TILING(name, ConfusionTransposeTiling, (BELAY_SHAPE shape, __VA_ARGS__), (),             \
               plain = {Length(shape, 0), Length(shape, 1), Length(shape, 2), Length(shape, 3)}; \
               plain.param17 = kOwnTransposeTiling)

BELAY_SOFTMAX(SoftMaxTilingFunc, SoftMaxTiling, (BELAY_SHAPE shape, uint32_t size, uint32_t), ())
BELAY_SOFTMAX(LogSoftMaxTilingFunc, LogSoftMaxTiling, (BELAY_SHAPE shape, uint32_t size, uint32_t), ())
BELAY_SOFTMAX(SoftMaxGradTilingFunc, SoftMaxTiling, (BELAY_SHAPE shape, uint32_t size, uint32_t), (, bool = false))
BELAY_SOFTMAX(SoftMaxFlashTilingFunc, SoftMaxTiling, (BELAY_SHAPE shape, uint32_t size, uint32_t), (, bool = false))
BELAY_SOFTMAX(SoftMaxFlashV2TilingFunc, SoftMaxTiling, (BELAY_SHAPE shape, uint32_t, uint32_t size, uint32_t),
              (, bool, bool = false, bool = false))
BELAY_SOFTMAX(SoftMaxFlashV3TilingFunc, SoftMaxTiling, (BELAY_SHAPE shape, uint32_t, uint32_t size, uint32_t),
              (, bool, bool = false))
BELAY_LAYERS(GetLayerNormNDTilingInfo, LayerNormTiling)
BELAY_LAYERS(GetLayerNormNDTillingInfo, LayerNormTiling)
BELAY_LAYERS(GetLayerNormGradNDTilingInfo, LayerNormGradTiling)
BELAY_LAYERS(GetLayerNormGradBetaNDTilingInfo, LayerNormGradBetaTiling)
BELAY_TRANSPOSE(GetTransposeTilingInfo, uint32_t, uint32_t, uint32_t)
BELAY_TRANSPOSE(GetConfusionTransposeTilingInfo, uint32_t, uint32_t, uint32_t)
BELAY_TRANSPOSE(GetConfusionTransposeOnlyTilingInfo, uint32_t, uint32_t)
BELAY_TILING(GetLayerNormNDTilingInfo, LayerNormSeparateTiling, (BELAY_SHAPE shape, uint32_t, uint32_t, bool, bool), (),
             plain = {Length(shape, 0), Length(shape, 1)})
BELAY_TILING(GetDeepNormTilingInfo, DeepNormTiling,
             (BELAY_SHAPE shape, BELAY_SHAPE original, uint32_t, uint32_t, bool, bool), (),
             plain = OfTokens<tiling::DeepNormTiling>(shape, Length(original, 2)))
BELAY_TILING(GetRmsNormTilingInfo, RmsNormTiling, (BELAY_SHAPE shape, BELAY_SHAPE original, uint32_t, uint32_t),
             (, bool = false), plain = OfTokens<tiling::RmsNormTiling>(shape, Length(original, 2)))
BELAY_TILING(GetBatchNormNDTilingInfo, BatchNormTiling,
             (BELAY_SHAPE shape, BELAY_SHAPE original, uint32_t, uint32_t, bool), (, bool = false),
             plain = {Length(original, 0), Length(shape, 1) * Length(shape, 2)})
BELAY_TILING(GetGroupNormNDTilingInfo, GroupNormTiling,
             (BELAY_SHAPE shape, uint32_t, uint32_t size, bool, uint32_t groups), (),
             const uint32_t plane = Length(shape, 2) * Length(shape, 3);
             plain = {Length(shape, 0), Length(shape, 1), plane, groups, groups == 0 ? 0 : Length(shape, 1) / groups,
                      Padded(plane, size)})
BELAY_TILING(PadTilingFunc, PadTiling, (BELAY_SHAPE shape, BELAY_SHAPE original, uint32_t, uint32_t), (),
             plain = {Length(shape, 0), Length(shape, 1), Length(original, 1)})
BELAY_TILING(UnPadTilingFunc, UnPadTiling, (BELAY_SHAPE shape, uint32_t, uint32_t), (),
             plain = {Length(shape, 0), Length(shape, 1)})
BELAY_TILING(TopKTilingFunc, TopkTiling,
             (BELAY_PLATFORM, int32_t inner, int32_t outer, int32_t, uint32_t size, bool, TopKMode, bool), (),
             plain = {static_cast<int32_t>(kScratchBytes / size), inner* outer, inner})

template <typename Tiling>
bool IsBasicBlockInSoftMax(const Tiling& any, uint32_t element_bytes = 2) {
  tiling::SoftMaxTiling plain;
  static_assert(sizeof plain == sizeof any);
  __builtin_memcpy(static_cast<void*>(&plain), &any, sizeof plain);
  return plain.srcM % 8 == 0 && plain.srcK % 64 == 0 && plain.srcK < 2048 && plain.srcK * element_bytes >= 256;
}

#undef BELAY_TRANSPOSE
#undef BELAY_LAYERS
#undef BELAY_SOFTMAX
#undef BELAY_TILING
#undef BELAY_TILING_INTO
#undef BELAY_UNPACK
#undef BELAY_REDUCE
#undef BELAY_MATH
#undef BELAY_USUAL
#undef BELAY_FACTOR
#undef BELAY_ENDS
#undef BELAY_RANGE
#undef BELAY_LIMITS
#undef BELAY_PLATFORM
#undef BELAY_SHAPE

}  // namespace AscendC
