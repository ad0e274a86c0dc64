// The host's side of the high-level vector calls: their tiling structures. A tiling holds the shape, and has the call
// do everything in one step.
#pragma once

#include "belay/ascendc/host_scratch.h"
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

inline uint32_t Padded(uint32_t length, uint32_t element_bytes) {
  return (length * element_bytes + 31) / 32 * 32 / element_bytes;
}

template <typename Tiling>
Tiling SoftmaxRows(const ge::Shape& shape, uint32_t statistic_size) {
  return WholeRows<Tiling>(RowCount(shape), RowLength(shape), statistic_size);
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

#define BELAY_SHAPE const ge::Shape&
#define BELAY_PLATFORM const platform_ascendc::PlatformAscendC&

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
             (BELAY_PLATFORM, int32_t inner, int32_t outer, int32_t, uint32_t size, bool given_indices, TopKMode mode,
              bool largest),
             (),
             const auto need = belay::scratch::TopK(outer, inner, mode == TopKMode::TOPK_NSMALL, given_indices,
                                                    largest);
             plain = {static_cast<int32_t>(need.least / size), inner* outer, inner})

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
#undef BELAY_PLATFORM
#undef BELAY_SHAPE

}  // namespace AscendC
