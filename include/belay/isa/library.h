// Entry points behind Ascend C's high-level vector calls. A null scratch tensor means the UB that no buffer has taken.
#pragma once

#include "belay/isa/terms.h"

namespace belay {

// A tensor or, without one, a scalar.
struct Term {
  const Local* tensor;
  double value;
};

// Rows of `columns` elements, of which the first `valid` count.
struct Grid2d {
  uint32_t rows;
  uint32_t columns;
  uint32_t valid;
};

// Elementwise, of x and y. Where one has a parameter, it is named.
enum class Formula : uint8_t {
  kOp,     // an Op
  kRound,  // a Rounding
  kFraction,
  kTaylorExp,  // the highest power
  kGelu,
  kFasterGelu,
  kFasterGeluV2,
  kGeGlu,
  kReGlu,
  kSwish,   // beta
  kSwiGlu,  // beta
  kAxpy,    // the factor of x
};
BELAY_ENTRY void Evaluate(Call call, Formula formula, double parameter, const Local& dst, const Term& x, const Term& y,
                          uint32_t count, const Local* scratch);
BELAY_ENTRY void WriteProgression(Call call, const Local& dst, uint64_t first_bits, uint64_t step_bits, int32_t count);

// Tensors that a form does not have are null. With `old_max`, the call continues an earlier one.
struct SoftmaxCall {
  enum class Form : uint8_t { kPlain, kLog, kGiven, kFlash, kFlashV2, kFlashV3, kGradient, kGradientSum };

  Form form;
  Grid2d shape;
  bool fractal;
  const Local *dst, *src, *sum, *max, *rescale, *old_sum, *old_max;
  bool spread = true;  // each row's statistic fills a block
  const Local *own_max = nullptr, *mean = nullptr, *old_mean = nullptr, *gradient = nullptr;
  float alpha = 0;
  uint32_t round = 1;
};
BELAY_ENTRY void RunSoftmax(Call call, const SoftmaxCall& softmax, const Local* scratch);
// Fills the rows whose maximum has these bits, and says whether there were any.
BELAY_ENTRY bool ReplaceRows(Call call, const Local& rows, const Grid2d& shape, bool fractal, const Local& max,
                             bool spread, uint32_t max_bits, uint64_t fill_bits);

struct NormCall {
  enum class Form : uint8_t { kLayer, kGiven, kRms, kBatch, kGroup };

  Form form;
  Grid2d shape;
  float epsilon;
  const Local *dst, *src, *gamma, *beta, *mean, *variance;
  const Local* inverse_deviation = nullptr;
  const Local* residual = nullptr;  // added to alpha times the source
  float alpha = 1;
  uint32_t channels = 0, groups = 0;
};
BELAY_ENTRY void RunNorm(Call call, const NormCall& norm, const Local* scratch);

struct NormGradient {
  Grid2d shape;
  float epsilon;
  const Local &dx, &normalized, &dy, &x, &variance, &mean, &gamma;
};
BELAY_ENTRY void RunNormGradient(Call call, const NormGradient& gradient, const Local* scratch);
BELAY_ENTRY void SumNormGradients(Call call, const Local& dgamma, const Local& dbeta, const Local& normalized,
                                  const Local& dy, const Grid2d& shape, const Local* scratch);

struct Moments {
  const Local &mean, &squares;
};
// Columns past the valid ones are copied if the shape has any.
BELAY_ENTRY void UpdateMoments(Call call, const Moments& dst, const Moments& src, const Local& x, const Grid2d& shape,
                               float weight, const Local* scratch);
// Without `counts`, the first `head` columns saw `head_count` samples and the rest `tail_count`.
struct Samples {
  const Local* counts;
  uint32_t columns, head, head_count, tail_count;
  float mean_scale, variance_scale;
};
BELAY_ENTRY void MergeMoments(Call call, const Moments& dst, const Moments& src, const Samples& samples,
                              const Local* scratch);

// Each row gives one element or, `across` rows, each column does.
struct Reduction {
  Op op;
  bool across;
  bool average;
  Type accumulator;
};
BELAY_ENTRY void ReduceAxis(Call call, const Reduction& reduction, const Local& dst, const Local& src,
                            const Grid2d& shape, const Local* scratch);
BELAY_ENTRY void SumDifferingBits(Call call, const Local& dst, const Local& left, const Local& right, uint32_t count,
                                  const Local* scratch);
BELAY_ENTRY void SumPrefixes(Call call, const Local& dst, const Local* last_row, const Local& src, const Grid2d& shape,
                             bool along_rows, bool by_halves, const Local* scratch);

struct Ranking {
  Grid2d shape;
  uint32_t k;
  bool largest;
  bool packed;  // results are not padded to blocks, and each row has indices of its own
  const Local *indices, *finished;
};
BELAY_ENTRY void RankRows(Call call, const Local& values, const Local& indices, const Local& src,
                          const Ranking& ranking, const Local* scratch);

// Scales and offsets that are tensors have `groups` rows or, `transposed`, that many columns.
struct Scaling {
  Grid2d shape;
  Term scale, offset;
  uint32_t groups = 1;
  bool transposed = false;
};
BELAY_ENTRY void QuantizeRows(Call call, const Local& dst, const Local& src, const Scaling& scaling,
                              const Local* scratch);
BELAY_ENTRY void DequantizeRows(Call call, const Local& dst, const Local& src, const Scaling& scaling,
                                const Local* scratch);

// Takes `on` where the mask is not zero, times `factor`. The mask's rows are `mask_columns` elements apart.
struct Masking {
  Grid2d shape;
  const Local& mask;
  uint32_t mask_columns;
  bool bits;
  Term on, off;
  float factor;
};
BELAY_ENTRY void ChooseByMask(Call call, const Local& dst, const Masking& masking, const Local* scratch);

BELAY_ENTRY void BroadcastRows(Call call, const Local& dst, const Grid2d& to, const Local& src, const Grid2d& from,
                               const Local* scratch);
// Copies the valid columns to rows `dst_columns` apart, between `left` and `right` columns of the value.
BELAY_ENTRY void RepadRows(Call call, const Local& dst, uint32_t dst_columns, const Local& src, const Grid2d& shape,
                           uint32_t left, uint32_t right, double value, const Local* scratch);
// The shape is batch, heads, sequence and head size, or for scene 7 height and width.
BELAY_ENTRY void TransposeHeads(Call call, const Local& dst, const Local& src, uint32_t scene, const uint32_t shape[4],
                                const Local* scratch);

}  // namespace belay
