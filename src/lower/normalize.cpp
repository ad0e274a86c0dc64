// Layer, batch, group and RMS normalisation, their gradients, and Welford's running moments. All work in float.
#include "lower/serve.h"

namespace belay {

using namespace lower;
using Form = NormCall::Form;

namespace {

Value RowSums(const Value& x, uint32_t valid) { return EachRow(Op::kReduceSum, x.Columns(0, valid)); }

Value Squared(const Value& x) { return Apply(Op::kMul, x, x); }

void CheckShape(Core& core, const Grid2d& shape) {
  if (shape.valid == 0 || shape.valid > shape.columns) {
    core.Fail(Kind::kOperand, "has rows of {} elements, of which {} count; is its tiling filled in?", shape.columns,
              shape.valid);
  }
}

// One mean for each set of elements that is normalised together.
Value MeanOf(const NormCall& norm, const Value& x) {
  if (norm.form == Form::kBatch) return EachColumn(Op::kReduceSum, x) / x.rows;
  Value means = RowSums(x, norm.shape.valid) / norm.shape.valid;
  if (norm.form != Form::kGroup) return means;
  const uint32_t each = norm.channels / norm.groups;
  return EachRow(Op::kReduceSum, means.Reshaped(x.rows / each, each)) / each;
}

// A group's statistic, once for each of its rows.
Value ByRow(const NormCall& norm, const Value& statistic) {
  if (norm.form != Form::kGroup) return statistic;
  return Expanded(statistic, statistic.rows, norm.channels / norm.groups).Reshaped(norm.shape.rows, 1);
}

Value Weights(Workbench& bench, const NormCall& norm, const Local& tensor, uint32_t columns) {
  const uint32_t rows = norm.shape.rows;
  if (norm.form == Form::kBatch) return bench.Floats(tensor, rows, 1);
  if (norm.form != Form::kGroup) return bench.Floats(tensor, 1, columns);
  return Expanded(bench.Floats(tensor, 1, norm.channels), rows / norm.channels, norm.channels).Reshaped(rows, 1);
}

void LowerNorm(Core& core, const NormCall& norm, const Local* scratch) {
  CheckShape(core, norm.shape);
  if (norm.form == Form::kGroup && (norm.groups == 0 || norm.channels == 0 || norm.channels % norm.groups != 0)) {
    core.Fail(Kind::kOperand, "cannot cut {} channels into {} groups", norm.channels, norm.groups);
  }
  const auto [rows, pitch, valid] = norm.shape;
  // The forms that give the inverse deviation leave padding alone.
  const uint32_t columns = norm.inverse_deviation != nullptr ? valid : pitch;
  Workbench bench(core, scratch);
  const auto put = [&](const Local* tensor, const Value& value) {
    if (tensor != nullptr) bench.Assign(bench.Out(*tensor, value.rows, value.columns), value);
  };
  Value x = bench.Floats(*norm.src, rows, columns, pitch);
  if (norm.residual != nullptr) x = std::move(x) * norm.alpha + bench.Floats(*norm.residual, rows, columns);
  const bool given = norm.form == Form::kGiven;
  if (norm.form != Form::kRms) {
    const Value mean = given ? bench.Floats(*norm.mean, rows, 1) : MeanOf(norm, x);
    x = std::move(x) - ByRow(norm, mean);
    if (!given) put(norm.mean, mean);
  }
  const Value variance = given ? bench.Floats(*norm.variance, rows, 1) : MeanOf(norm, Squared(x));
  const Value inverse = Apply(Op::kRsqrt, variance + norm.epsilon);
  std::vector factors = {std::pair(Op::kMul, ByRow(norm, inverse))};
  if (norm.gamma != nullptr) factors.emplace_back(Op::kMul, Weights(bench, norm, *norm.gamma, columns));
  if (norm.beta != nullptr) factors.emplace_back(Op::kAdd, Weights(bench, norm, *norm.beta, columns));
  bench.AssignScaled(bench.Out(*norm.dst, rows, columns, pitch), std::move(x), factors);
  if (!given) put(norm.variance, variance);
  put(norm.inverse_deviation, inverse);
}

}  // namespace

void RunNorm(Call call, const NormCall& norm, const Local* scratch) { Serve<LowerNorm>(call, norm, scratch); }

void RunNormGradient(Call call, const NormGradient& gradient, const Local* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  CheckShape(core, gradient.shape);
  const auto [rows, columns, valid] = gradient.shape;
  Workbench bench(core, scratch);
  const Value scaled = bench.Floats(gradient.dy, rows, columns) * bench.Floats(gradient.gamma, 1, columns);
  const Value centred = bench.Floats(gradient.x, rows, columns) - bench.Floats(gradient.mean, rows, 1);
  const Value inverse = Apply(Op::kRsqrt, bench.Floats(gradient.variance, rows, 1) + gradient.epsilon);
  const Value by_variance = RowSums(scaled * centred, valid) * inverse * inverse * inverse * -0.5;
  const Value by_mean = RowSums(scaled, valid) * inverse * -1 + by_variance * RowSums(centred, valid) * (-2.0 / valid);
  bench.Assign(bench.Out(gradient.dx, rows, columns),
               scaled * inverse + centred * (by_variance * (2.0 / valid)) + by_mean / valid);
  bench.Assign(bench.Out(gradient.normalized, rows, columns), centred * inverse);
}

void SumNormGradients(Call call, const Local& dgamma, const Local& dbeta, const Local& normalized, const Local& dy,
                      const Grid2d& shape, const Local* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  CheckShape(core, shape);
  Workbench bench(core, scratch);
  const Value outer = bench.Floats(dy, shape.rows, shape.columns);
  const Value plain = EachColumn(Op::kReduceSum, outer);
  bench.Assign(bench.Out(dgamma, 1, shape.columns),
               EachColumn(Op::kReduceSum, bench.Floats(normalized, shape.rows, shape.columns) * outer));
  bench.Assign(bench.Out(dbeta, 1, shape.columns), plain);
}

void UpdateMoments(Call call, const Moments& dst, const Moments& src, const Local& x, const Grid2d& shape, float weight,
                   const Local* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  CheckShape(core, shape);
  CheckLimit(core, "rnLength", shape.rows, 1, 1);
  Workbench bench(core, scratch);
  const Value sample = bench.Floats(x, 1, shape.valid);
  const Value old_mean = bench.Floats(src.mean, 1, shape.valid);
  const Value step = sample - old_mean;
  const Value mean = old_mean + step * weight;
  const Value squares = bench.Floats(src.squares, 1, shape.valid) + step * (sample - mean);
  const auto put = [&](const Local& to, const Local& from, const Value& updated) {
    const Value all = bench.Out(to, 1, shape.columns);
    const uint32_t rest = shape.columns - shape.valid;
    bench.Assign(all.Columns(shape.valid, rest), bench.In(from, 1, shape.columns).Columns(shape.valid, rest));
    bench.Assign(all.Columns(0, shape.valid), updated);
  };
  put(dst.mean, src.mean, mean);
  put(dst.squares, src.squares, squares);
}

void MergeMoments(Call call, const Moments& dst, const Moments& src, const Samples& samples, const Local* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const uint32_t columns = samples.columns;
  if (columns == 0 || samples.head > columns) {
    core.Fail(Kind::kOperand, "has abLength {} and headCountLength {}", columns, samples.head);
  }
  Workbench bench(core, scratch);
  const Value counts = samples.counts != nullptr ? As(Type::kFloat, bench.In(*samples.counts, 1, columns))
                                                 : Expanded(bench.Scalar(Type::kFloat, samples.tail_count), 1, columns);
  if (samples.counts == nullptr)
    bench.Assign(counts.Columns(0, samples.head), bench.Scalar(Type::kFloat, samples.head_count));
  const Value means = bench.Floats(src.mean, 1, columns);
  const Value mean = RowSums(means * counts, columns) * samples.mean_scale;
  const Value spread = bench.Floats(src.squares, 1, columns) + Squared(means - mean) * counts;
  bench.Assign(bench.Out(dst.squares, 1, 1), RowSums(spread, columns) * samples.variance_scale);
  bench.Assign(bench.Out(dst.mean, 1, 1), mean);
}

}  // namespace belay
