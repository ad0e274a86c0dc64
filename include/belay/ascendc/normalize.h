// Normalisation, its gradients, and Welford's running moments.
#pragma once

#include "belay/ascendc/softmax.h"

namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM = {};
struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM = {};
constexpr NormalizeConfig GetNormalizeConfig(bool no_beta, bool no_gamma) {
  return {ReducePattern::AR, -1, no_beta, no_gamma};
}
struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};

struct WelfordUpdateConfig {
  bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {};
struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
};
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec;
};

}  // namespace AscendC

namespace belay::asc {

template <typename Tiling>
BELAY_API Grid2d Tokens(const Tiling& tiling) {
  return {tiling.bLength * tiling.sLength, tiling.hLength, tiling.originalHLength};
}

// Without a tail, every column saw rnLength samples.
BELAY_API Samples SamplesOf(const AscendC::WelfordFinalizePara& para, const Local* counts) {
  if (counts != nullptr || para.tailCountLength != 0) {
    return {counts, para.abLength, para.headCountLength, para.headCount, para.tailCount, para.rRec, para.rRec};
  }
  return {nullptr, para.abLength, 0, 0, para.rnLength, para.abRec / static_cast<float>(para.rnLength), para.rRec};
}

}  // namespace belay::asc

namespace AscendC {

#define BELAY_TOKENS tiling.bLength *tiling.sLength, tiling.hLength, sizeof(T)
#define BELAY_NORM(name, head, form, Tiling, shape, rule, ...)                                                  \
  BELAY_LIBRARY_CALL(name, head,                                                                                \
                     (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) mean, BELAY_TENSOR(T) variance, BELAY_TENSOR(T) src, \
                      BELAY_TENSOR(T) gamma, BELAY_TENSOR(T) beta),                                             \
                     (, T epsilon, const Tiling& tiling),                                                       \
                     RunNorm(call,                                                                              \
                             {NormCall::Form::form, BELAY_LIST shape, epsilon, &dst.local(), &src.local(),      \
                              &gamma.local(), &beta.local(), &mean.local(), &variance.local(), __VA_ARGS__},    \
                             BELAY_SCRATCH(rule)))
BELAY_NORM(LayerNorm, (typename T, bool kReuseSource = false), kLayer, LayerNormTiling, (Tokens(tiling)),
           LayerNorm(BELAY_TOKENS, kReuseSource), {})
BELAY_NORM(BatchNorm, (typename T, bool kReuseSource = false, bool kBasicBlock = false), kBatch, BatchNormTiling,
           ({tiling.originalBLength, tiling.meanVarSize, tiling.meanVarSize}),
           BatchNorm(tiling.originalBLength, tiling.meanVarSize, sizeof(T)), {})
BELAY_NORM(GroupNorm, (typename T, bool kReuseSource = false), kGroup, GroupNormTiling,
           ({tiling.n * tiling.c, tiling.hwAlignSize, tiling.hw}),
           LayerNorm(tiling.n* tiling.g, tiling.d* tiling.hwAlignSize, sizeof(T), kReuseSource), {}, {}, 1, tiling.c,
           tiling.g)
#undef BELAY_NORM

// The third result is named rstd in the manual, but programs for the chip expect the variance there.
BELAY_LIBRARY_CALL(DeepNorm, (typename T, bool kReuseSource = false, bool kBasicBlock = false),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) mean, BELAY_TENSOR(T) variance, BELAY_TENSOR(T) src,
                    BELAY_TENSOR(T) residual, BELAY_TENSOR(T) beta, BELAY_TENSOR(T) gamma),
                   (, T alpha, T epsilon, const DeepNormTiling& tiling),
                   RunNorm(call,
                           {NormCall::Form::kLayer,
                            Tokens(tiling),
                            epsilon,
                            &dst.local(),
                            &src.local(),
                            &gamma.local(),
                            &beta.local(),
                            &mean.local(),
                            &variance.local(),
                            {},
                            &residual.local(),
                            alpha},
                           BELAY_SCRATCH(LayerNorm(BELAY_TOKENS, kReuseSource))))

BELAY_LIBRARY_CALL(
    RmsNorm, (typename T, bool kBasicBlock = false), (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src, BELAY_TENSOR(T) gamma),
    (, T epsilon, const RmsNormTiling& tiling),
    RunNorm(call,
            {NormCall::Form::kRms, Tokens(tiling), epsilon, &dst.local(), &src.local(), &gamma.local(), {}, {}, {}},
            BELAY_SCRATCH(RmsNorm(BELAY_TOKENS))))

BELAY_LIBRARY_CALL(LayerNorm,
                   (typename U, typename T, bool kReuseSource = false, const LayerNormConfig& kConfig = LNCFG_NORM),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(float) mean, BELAY_TENSOR(float) spread, BELAY_TENSOR(T) src,
                    BELAY_TENSOR(U) gamma, BELAY_TENSOR(U) beta, float epsilon),
                   (, const LayerNormPara& para, const LayerNormSeparateTiling& /*tiling*/),
                   static_assert(!kConfig.isOnlyOutput, "isOnlyOutput must be false");
                   RunNorm(call,
                           {NormCall::Form::kLayer,
                            {para.aLength, para.rLengthWithPadding, para.rLength},
                            epsilon,
                            &dst.local(),
                            &src.local(),
                            If(!kConfig.isNoGamma, gamma),
                            If(!kConfig.isNoBeta, beta),
                            &mean.local(),
                            If(!kConfig.isOutputRstd, spread),
                            If(kConfig.isOutputRstd, spread)},
                           BELAY_SCRATCH(Normalize(para.aLength, para.rLength, sizeof(T), true))))

BELAY_LIBRARY_CALL(Normalize,
                   (typename U, typename T, bool kReuseSource = false, const NormalizeConfig& kConfig = NLCFG_NORM),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(float) inverse_deviation, BELAY_TENSOR(float) mean,
                    BELAY_TENSOR(float) variance, BELAY_TENSOR(T) src, BELAY_TENSOR(U) gamma, BELAY_TENSOR(U) beta),
                   (, float epsilon, const NormalizePara& para),
                   static_assert(!kConfig.isOnlyOutput && kConfig.reducePattern == ReducePattern::AR,
                                 "Normalize takes pattern AR, with all results");
                   RunNorm(call,
                           {NormCall::Form::kGiven,
                            {para.aLength, para.rLengthWithPadding, para.rLength},
                            epsilon,
                            &dst.local(),
                            &src.local(),
                            If(!kConfig.isNoGamma, gamma),
                            If(!kConfig.isNoBeta, beta),
                            &mean.local(),
                            &variance.local(),
                            &inverse_deviation.local()},
                           BELAY_SCRATCH(Normalize(para.aLength, para.rLength, sizeof(T), false))))

BELAY_LIBRARY_CALL(LayerNormGrad, (typename T, bool kReuseSource = false),
                   (BELAY_TENSOR(T) dx, BELAY_TENSOR(T) normalized, BELAY_TENSOR(T) dy, BELAY_TENSOR(T) x,
                    BELAY_TENSOR(T) variance, BELAY_TENSOR(T) mean, BELAY_TENSOR(T) gamma),
                   (, T epsilon, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& info = {}),
                   if (info.dataFormat != DataFormat::ND) Refuse(call, "takes format ND only");
                   RunNormGradient(call,
                                   {Tokens(tiling), epsilon, dx.local(), normalized.local(), dy.local(), x.local(),
                                    variance.local(), mean.local(), gamma.local()},
                                   BELAY_SCRATCH(LayerNormGrad(BELAY_TOKENS, kReuseSource))))

BELAY_LIBRARY_CALL(LayerNormGradBeta, (typename T, bool kReuseSource = false),
                   (BELAY_TENSOR(T) dgamma, BELAY_TENSOR(T) dbeta, BELAY_TENSOR(T) normalized, BELAY_TENSOR(T) dy),
                   (, const LayerNormGradBetaTiling& tiling),
                   SumNormGradients(call, dgamma.local(), dbeta.local(), normalized.local(), dy.local(), Tokens(tiling),
                                    BELAY_SCRATCH(LayerNormGradBeta(BELAY_TOKENS))))

BELAY_LIBRARY_CALL(
    WelfordUpdate,
    (typename T, typename U, bool kReuseSource = false, const WelfordUpdateConfig& kConfig = WFUPDATE_DEFAULT_CFG),
    (BELAY_TENSOR(U) mean, BELAY_TENSOR(U) squares, BELAY_TENSOR(U) old_mean, BELAY_TENSOR(U) old_squares,
     BELAY_TENSOR(T) x),
    (, const WelfordUpdateParam& para),
    UpdateMoments(call, {mean.local(), squares.local()}, {old_mean.local(), old_squares.local()}, x.local(),
                  {para.rnLength, kConfig.isInplace ? para.abLength : para.abComputeLength, para.abComputeLength},
                  para.nRec, BELAY_SCRATCH(WelfordUpdate(sizeof(T), kReuseSource))))

#define BELAY_FINALIZE(counts, ...)                                                                                    \
  BELAY_LIBRARY_CALL(WelfordFinalize, (bool kReuseSource = false),                                                     \
                     (BELAY_TENSOR(float) mean, BELAY_TENSOR(float) variance, BELAY_TENSOR(float) means, __VA_ARGS__), \
                     (, const WelfordFinalizePara& para),                                                              \
                     MergeMoments(call, {mean.local(), variance.local()}, {means.local(), squares.local()},            \
                                  SamplesOf(para, counts), BELAY_SCRATCH(WelfordFinalize(4))))
BELAY_FINALIZE(nullptr, BELAY_TENSOR(float) squares)
BELAY_FINALIZE(&counts.local(), BELAY_TENSOR(float) squares, BELAY_TENSOR(int32_t) counts)
#undef BELAY_FINALIZE
#undef BELAY_TOKENS

}  // namespace AscendC
