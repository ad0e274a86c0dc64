// The high-level API's calls along an axis: reductions, prefix sums, TopK, broadcasts, padding and transposes.
#pragma once

#include "belay/ascendc/softmax.h"
#include "belay/ascendc/transpose.h"

namespace AscendC {

// A is an axis that stays, and R one that is reduced.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

struct SumParams {
  uint32_t outter = 1, inner, n;
};
struct MeanParams {
  uint32_t outter = 1, inner, n;
};

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

struct TopKInfo {
  int32_t outter = 1, inner, n;
};

struct PadParams {
  uint16_t leftPad = 0, rightPad = 0;
  int32_t padValue = 0;
};
struct UnPadParams {
  uint16_t leftPad = 0, rightPad = 0;
};

#define BELAY_REDUCE(name, op, average)                                                                               \
  BELAY_LIBRARY_CALL(                                                                                                 \
      name, (typename T, typename Axes, bool kReuseSource = false), (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src),       \
      (, const uint32_t shape[], bool padded),                                                                        \
      const uint32_t pitch = padded ? AlignUp(shape[1], ONE_BLK_SIZE / sizeof(T)) : shape[1];                         \
      constexpr bool kAcross = std::is_same_v<Axes, Pattern::Reduce::RA>;                                             \
      ReduceAxis(call, {Op::op, kAcross, average, kTypeOf<T>}, dst.local(), src.local(), {shape[0], pitch, shape[1]}, \
                 BELAY_SCRATCH(Reduce(Op::op, kAcross, shape[0], shape[1], sizeof(T), kReuseSource))))
BELAY_REDUCE(ReduceSum, kReduceSum, false)
BELAY_REDUCE(ReduceMean, kReduceSum, true)
BELAY_REDUCE(ReduceProd, kReduceProduct, false)
BELAY_REDUCE(ReduceMax, kReduceMax, false)
BELAY_REDUCE(ReduceMin, kReduceMin, false)
BELAY_REDUCE(ReduceAny, kReduceMax, false)
BELAY_REDUCE(ReduceAll, kReduceMin, false)
#undef BELAY_REDUCE

BELAY_LIBRARY_CALL(Sum, (typename T, int32_t kAxis = -1, bool kReuseSource = false, bool kBasicBlock = false),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src), (, const SumParams& shape),
                   ReduceAxis(call, {Op::kReduceSum, false, false, kTypeOf<T>}, dst.local(), src.local(),
                              {shape.outter, shape.inner, shape.n},
                              BELAY_SCRATCH_IF(shape.n * sizeof(T) > 256, Sum(shape.n, sizeof(T)))))
BELAY_LIBRARY_CALL(Mean,
                   (typename T, typename Accumulator = T, bool kReuseSource = false, bool kBasicBlock = false,
                    int32_t kAxis = -1),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src), (, const MeanParams& shape),
                   ReduceAxis(call, {Op::kReduceSum, false, true, kTypeOf<Accumulator>}, dst.local(), src.local(),
                              {shape.outter, shape.inner, shape.n},
                              BELAY_SCRATCH_IF(shape.n * sizeof(T) > 256 || sizeof(T) < sizeof(Accumulator),
                                               Mean(shape.n, sizeof(T), sizeof(Accumulator)))))
BELAY_LIBRARY_CALL(ReduceXorSum, (typename T, bool kReuseSource = false),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) left, BELAY_TENSOR(T) right), (, uint32_t count),
                   SumDifferingBits(call, dst.local(), left.local(), right.local(), count,
                                    BELAY_SCRATCH(ReduceXorSum(count, kReuseSource))))

BELAY_LIBRARY_CALL(CumSum, (typename T, const CumSumConfig& kConfig = defaultCumSumConfig),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) last_row, BELAY_TENSOR(T) src), (, const CumSumInfo& shape),
                   SumPrefixes(call, dst.local(), If(kConfig.outputLastRow, last_row), src.local(),
                               {shape.outter, shape.inner, shape.inner}, kConfig.isLastAxis,
                               kConfig.algorithm == CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY,
                               BELAY_SCRATCH(CumSum(shape.outter, shape.inner, sizeof(T), kConfig.isLastAxis))))

BELAY_LIBRARY_CALL(TopK,
                   (typename T, bool kGivenIndices = false, bool kHasFinished = false, bool kReuseSource = false,
                    TopKMode kMode = TopKMode::TOPK_NORMAL),
                   (BELAY_TENSOR(T) values, BELAY_TENSOR(int32_t) indices, BELAY_TENSOR(T) src,
                    BELAY_TENSOR(int32_t) src_indices, BELAY_TENSOR(bool) finished),
                   (, uint32_t k, const TopkTiling& /*tiling*/, const TopKInfo& info, bool largest = true),
                   const Grid2d shape = {uint32_t(info.outter), uint32_t(info.inner), uint32_t(info.n)};
                   RankRows(call, values.local(), indices.local(), src.local(),
                            {shape, k, largest, kMode == TopKMode::TOPK_NSMALL, If(kGivenIndices, src_indices),
                             If(kHasFinished, finished)},
                            BELAY_SCRATCH(TopK(shape.rows, shape.columns, kMode == TopKMode::TOPK_NSMALL, kGivenIndices,
                                               largest))))

#define BELAY_BROADCAST(name)                                                                                   \
  BELAY_LIBRARY_CALL(                                                                                           \
      name, (typename T, int32_t kRank, int32_t kAxis, bool kReuseSource = false),                              \
      (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src, const uint32_t to[], const uint32_t from[]), (),               \
      static_assert(kAxis >= 0 && kAxis < kRank && kRank <= 2, "A2 and A3 broadcast in one or two dimensions"); \
      BroadcastRows(call, dst.local(), {kRank == 2 ? to[0] : 1, to[kRank - 1], 0}, src.local(),                 \
                    {kRank == 2 ? from[0] : 1, from[kRank - 1], 0},                                             \
                    BELAY_SCRATCH_IF(kAxis == 1 && from[0] > 1 && from[kAxis] < to[kAxis],                      \
                                     Broadcast(to[0], to[kAxis], sizeof(T), true))))
BELAY_BROADCAST(Broadcast)
BELAY_BROADCAST(BroadCast)
#undef BELAY_BROADCAST

BELAY_LIBRARY_CALL(Pad, (typename T), (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src, const PadParams& pad),
                   (, const PadTiling& tiling),
                   RepadRows(call, dst.local(), AlignUp(tiling.srcWidth, ONE_BLK_SIZE / sizeof(T)), src.local(),
                             {tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth}, pad.leftPad, pad.rightPad,
                             pad.padValue, BELAY_SCRATCH(Pad(0))))
// The manual says that leftPad has no effect.
BELAY_LIBRARY_CALL(UnPad, (typename T), (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src, const UnPadParams& pad),
                   (, const UnPadTiling& tiling), const uint32_t kept = tiling.srcWidth - pad.rightPad;
                   RepadRows(call, dst.local(), kept, src.local(), {tiling.srcHeight, tiling.srcWidth, kept}, 0, 0, 0,
                             scratch))

#define BELAY_TRANSPOSE(name)                                                                                  \
  BELAY_LIBRARY_CALL(name, (typename T), (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src),                           \
                     (, TransposeType type, const ConfusionTransposeTiling& tiling),                           \
                     if (tiling.param17 != kOwnTransposeTiling) Lack(call, "with a tiling filled in by hand"); \
                     const uint32_t shape[] = {tiling.param0, tiling.param1, tiling.param2, tiling.param3};    \
                     TransposeHeads(call, dst.local(), src.local(), static_cast<uint32_t>(type), shape,        \
                                    BELAY_SCRATCH(Transpose(static_cast<uint32_t>(type), sizeof(T)))))
BELAY_TRANSPOSE(Transpose)
BELAY_TRANSPOSE(ConfusionTranspose)
#undef BELAY_TRANSPOSE

}  // namespace AscendC
