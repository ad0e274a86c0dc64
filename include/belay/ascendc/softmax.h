// Softmax in its plain, flash and gradient forms. Statistics are of the data's type, or float beside half.
#pragma once

#include "belay/ascendc/library.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0, oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375F;
};

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t /*data_size*/,
                                                 uint32_t statistic_size, uint32_t /*scratch_bytes*/, bool = false,
                                                 bool = false, bool = false, bool = false) {
  return belay::asc::WholeRows<SoftMaxTiling>(shape.srcM, shape.srcK, statistic_size);
}

}  // namespace AscendC

namespace belay::asc {

// The shape comes from the argument, else from the tensor, else from the tiling.
template <typename T, typename Tiling>
Grid2d SoftmaxShape(const AscendC::SoftMaxShapeInfo& given, const AscendC::LocalTensor<T>& src, const Tiling& tiling,
                    const AscendC::SoftmaxConfig& config = {}) {
  Grid2d shape = {given.srcM, given.srcK, given.oriSrcK};
  const AscendC::ShapeInfo own = src.GetShapeInfo();
  if (shape.rows == 0 || shape.columns == 0) {
    shape = {tiling.srcM, tiling.srcK, tiling.srcK};
    if (own.shapeDim > 0 && own.originalShapeDim > 0 && own.shape[own.shapeDim - 1] > 0) {
      const uint32_t columns = own.shape[own.shapeDim - 1];
      shape = {static_cast<uint32_t>(GetShapeSize(own) / columns), columns,
               own.originalShape[own.originalShapeDim - 1]};
    }
  }
  if (config.oriSrcK != 0) shape.valid = config.oriSrcK;
  return shape;
}

template <typename T>
BELAY_API const Local* If(bool wanted, const AscendC::LocalTensor<T>& tensor) {
  return wanted ? &tensor.local() : nullptr;
}

}  // namespace belay::asc

namespace AscendC {

#define BELAY_CONFIG const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG
#define BELAY_HINTS bool kReuseSource = false, bool kBasicBlock = false
#define BELAY_SHAPE const SoftMaxShapeInfo& shape = {}
#define BELAY_STATISTICS BELAY_TENSOR(T) dst, BELAY_TENSOR(U) sum, BELAY_TENSOR(U) max, BELAY_TENSOR(T) src
#define BELAY_EARLIER BELAY_TENSOR(T) rescale, BELAY_TENSOR(U) old_sum, BELAY_TENSOR(U) old_max
#define BELAY_TENSORS(update) \
  &dst.local(), &src.local(), &sum.local(), &max.local(), &rescale.local(), &old_sum.local(), If(update, old_max)

// The least scratch depends only on the length of a row. Fractals and basic blocks have rules that belay does not know.
#define BELAY_ROW(known, rule, ...) \
  (known ? BELAY_SCRATCH(rule(1, SoftmaxShape(shape, src, tiling).columns, sizeof(T), ##__VA_ARGS__)) : scratch)

#define BELAY_SOFTMAX(name, form)                                                                           \
  BELAY_LIBRARY_CALL(                                                                                       \
      name, (typename T, BELAY_HINTS, bool kFractal = false, BELAY_CONFIG, typename U), (BELAY_STATISTICS), \
      (, const SoftMaxTiling& tiling, BELAY_SHAPE),                                                         \
      RunSoftmax(call,                                                                                      \
                 {SoftmaxCall::Form::form,                                                                  \
                  SoftmaxShape(shape, src, tiling, kConfig),                                                \
                  kFractal,                                                                                 \
                  &dst.local(),                                                                             \
                  &src.local(),                                                                             \
                  &sum.local(),                                                                             \
                  &max.local(),                                                                             \
                  {},                                                                                       \
                  {},                                                                                       \
                  {}},                                                                                      \
                 BELAY_ROW(!kFractal && SoftmaxCall::Form::form == SoftmaxCall::Form::kPlain, SoftMax)))
BELAY_SOFTMAX(SoftMax, kPlain)
BELAY_SOFTMAX(SimpleSoftMax, kGiven)

BELAY_LIBRARY_CALL(SoftMax, (typename T, BELAY_HINTS, BELAY_CONFIG), (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src),
                   (, const SoftMaxTiling& tiling, BELAY_SHAPE),
                   RunSoftmax(call,
                              {SoftmaxCall::Form::kPlain,
                               SoftmaxShape(shape, src, tiling, kConfig),
                               false,
                               &dst.local(),
                               &src.local(),
                               {},
                               {},
                               {},
                               {},
                               {}},
                              BELAY_ROW(true, SoftMax)))

BELAY_LIBRARY_CALL(LogSoftMax, (typename T, bool kReuseSource = false, bool kFractal = false, typename U),
                   (BELAY_STATISTICS), (, const LogSoftMaxTiling& tiling, BELAY_SHAPE),
                   RunSoftmax(call,
                              {SoftmaxCall::Form::kLog,
                               SoftmaxShape(shape, src, tiling),
                               kFractal,
                               &dst.local(),
                               &src.local(),
                               &sum.local(),
                               &max.local(),
                               {},
                               {},
                               {}},
                              BELAY_ROW(!kFractal, SoftMax)))

BELAY_LIBRARY_CALL(
    SoftmaxFlash, (typename T, BELAY_HINTS, typename U), (BELAY_STATISTICS, BELAY_EARLIER),
    (, const SoftMaxTiling& tiling, bool update = false, BELAY_SHAPE),
    RunSoftmax(call, {SoftmaxCall::Form::kFlash, SoftmaxShape(shape, src, tiling), false, BELAY_TENSORS(update)},
               BELAY_ROW(true, SoftMaxFlash, update)))

#define BELAY_FLASH_V2(own_max, ...)                                                                                   \
  BELAY_LIBRARY_CALL(SoftmaxFlashV2,                                                                                   \
                     (typename T, bool kUpdate = false, BELAY_HINTS, bool kFractal = false, BELAY_CONFIG, typename U), \
                     (__VA_ARGS__, BELAY_EARLIER), (, const SoftMaxTiling& tiling, BELAY_SHAPE),                       \
                     RunSoftmax(call,                                                                                  \
                                {SoftmaxCall::Form::kFlashV2, SoftmaxShape(shape, src, tiling, kConfig), kFractal,     \
                                 BELAY_TENSORS(kUpdate), kConfig.mode == SoftmaxMode::SOFTMAX_NORMAL, own_max},        \
                                BELAY_ROW(!kFractal && !kBasicBlock && kConfig.mode == SoftmaxMode::SOFTMAX_NORMAL,    \
                                          SoftMaxFlashV2, sizeof(U))))
BELAY_FLASH_V2(nullptr, BELAY_STATISTICS)
BELAY_FLASH_V2(&own_max.local(), BELAY_TENSOR(T) dst, BELAY_TENSOR(U) own_max, BELAY_TENSOR(U) sum, BELAY_TENSOR(U) max,
               BELAY_TENSOR(T) src)

BELAY_LIBRARY_CALL(SoftmaxFlashV3,
                   (typename T, typename U, bool kUpdate = false, BELAY_HINTS, bool kFractal = false, BELAY_CONFIG),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(U) mean, BELAY_TENSOR(U) sum, BELAY_TENSOR(U) max,
                    BELAY_TENSOR(T) src, BELAY_TENSOR(T) rescale, BELAY_TENSOR(U) old_mean, BELAY_TENSOR(U) old_sum,
                    BELAY_TENSOR(U) old_max),
                   (, const SoftMaxTiling& /*tiling*/, const SoftMaxParams& params),
                   if (params.splitMeanCnt != 8) Refuse(call, "takes a splitMeanCnt of 8 only");
                   RunSoftmax(call,
                              {SoftmaxCall::Form::kFlashV3,
                               {params.srcM, params.srcK, params.oriSrcK},
                               false,
                               BELAY_TENSORS(kUpdate),
                               true,
                               {},
                               &mean.local(),
                               &old_mean.local(),
                               {},
                               params.alpha,
                               params.loopCnt},
                              BELAY_SCRATCH(SoftMaxFlashV3(1, params.srcK))))

#define BELAY_GRADIENT(name, front, ...)                                                                 \
  BELAY_LIBRARY_CALL(name, (typename T, bool kHint = false, bool kFractal = false),                      \
                     (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) gradient, BELAY_TENSOR(T) src),               \
                     (, const SoftMaxTiling& tiling, __VA_ARGS__),                                       \
                     RunSoftmax(call,                                                                    \
                                {front ? SoftmaxCall::Form::kGradientSum : SoftmaxCall::Form::kGradient, \
                                 SoftmaxShape(shape, src, tiling),                                       \
                                 kFractal,                                                               \
                                 &dst.local(),                                                           \
                                 &src.local(),                                                           \
                                 {},                                                                     \
                                 {},                                                                     \
                                 {},                                                                     \
                                 {},                                                                     \
                                 {},                                                                     \
                                 true,                                                                   \
                                 {},                                                                     \
                                 {},                                                                     \
                                 {},                                                                     \
                                 &gradient.local()},                                                     \
                                BELAY_ROW(!kFractal, SoftMaxGrad, front)))
BELAY_GRADIENT(SoftmaxGrad, front, bool front = false, BELAY_SHAPE)
BELAY_GRADIENT(SoftmaxGradFront, true, BELAY_SHAPE)

#undef BELAY_GRADIENT
#undef BELAY_FLASH_V2
#undef BELAY_SOFTMAX
#undef BELAY_ROW
#undef BELAY_TENSORS
#undef BELAY_EARLIER
#undef BELAY_STATISTICS
#undef BELAY_SHAPE
#undef BELAY_HINTS
#undef BELAY_CONFIG

template <typename T, typename U, bool kFractal = false, uint8_t kPacked = 0>
BELAY_API bool AdjustSoftMaxRes(const LocalTensor<T>& rows, const LocalTensor<U>& max, uint32_t max_bits, T value,
                                const SoftMaxShapeInfo& shape) {
  BELAY_LIBRARY_BODY(AdjustSoftMaxRes, return ReplaceRows(call, rows.local(), {shape.srcM, shape.srcK, shape.srcK},
                                                          kFractal, max.local(), kPacked == 0, max_bits, BitsOf(value)))
}

}  // namespace AscendC
