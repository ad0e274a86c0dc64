// Softmax in its plain, flash and gradient forms. All work in float.
#include <cstring>

#include "lower/matrix.h"
#include "lower/serve.h"

namespace belay {

using namespace lower;
using Form = SoftmaxCall::Form;

namespace {

class Softmax {
 public:
  Softmax(Core& core, const SoftmaxCall& call, const Local* scratch) : bench_(core, scratch), call_(call) {}

  void Run() {
    Value x = Load(*call_.src);
    if (call_.form == Form::kGiven) {
      return Store(Apply(Op::kExp, std::move(x) - Statistic(*call_.max)) / Statistic(*call_.sum));
    }
    if (call_.form < Form::kGradient) return Forward(std::move(x));
    const Value gradient = Load(*call_.gradient);
    const Value sum = Reduce(Op::kReduceSum, gradient * x);
    call_.form == Form::kGradientSum ? Put(call_.dst, sum) : Store((gradient - sum) * x);
  }

 private:
  void Forward(Value x) {
    const bool continues = call_.old_max != nullptr;
    Value shift = bench_.Scalar(Type::kFloat, 0);
    Value old_max = continues ? Statistic(*call_.old_max) : shift;
    std::optional<Value> mean;
    if (call_.form == Form::kFlashV3) {
      const double gain = call_.alpha / (1 - call_.alpha);
      mean = ShiftByMeans(x, gain);
      if (continues) {
        const Value own = *mean;
        const Value old = Statistic(*call_.old_mean);
        mean = (own + old * (call_.round - 1)) / call_.round;
        shift = (own - *mean) * gain;
        old_max = old_max + (old - *mean) * gain;
      }
    }
    const Value own_max = Reduce(Op::kReduceMax, x) + shift;
    const Value max = continues ? Apply(Op::kMax, own_max, old_max) : own_max;
    x = Apply(Op::kExp, std::move(x) - (max - shift));
    Value sum = Reduce(Op::kReduceSum, x);
    if (continues) {
      const Value rescale = Apply(Op::kExp, old_max - max);
      const Value carried = rescale * Statistic(*call_.old_sum);
      sum = sum + carried;
      Put(call_.rescale, call_.form == Form::kFlash ? carried / sum : rescale);
      Put(call_.own_max, own_max);
    }
    if (call_.form < Form::kFlashV2) x = std::move(x) / sum;
    // The manual's LogSoftMax is to base 10.
    if (call_.form == Form::kLog) x = Apply(Op::kLog10, std::move(x));
    Store(x);
    Put(call_.sum, sum);
    Put(call_.max, max);
    if (mean) Put(call_.mean, *mean);
  }

  // Moves each eighth of a row by its distance from the row's mean, which is returned. As the manual has it, an
  // eighth's mean is taken over 64 of the first 512 elements and over 8 of every 64 after those.
  Value ShiftByMeans(Value& x, double gain) {
    constexpr uint32_t kParts = 8;
    constexpr uint32_t kLanes = 64;
    if (x.columns < kParts * kLanes || x.columns % kLanes != 0) {
      bench_.core().Fail(Kind::kOperand, "has rows of {} elements; it needs a multiple of 64, from 512", x.columns);
    }
    if (x.space != Space::kLatch) x = Expanded(x, x.rows, x.columns);
    Value rest = Expanded(bench_.Scalar(Type::kFloat, 0), x.rows, kLanes);
    for (uint32_t at = kParts * kLanes; at < x.columns; at += kLanes) rest = std::move(rest) + x.Columns(at, kLanes);
    const uint32_t length = x.columns / kParts;
    const Value means = bench_.Fresh(Type::kFloat, x.rows, kParts);
    for (uint32_t part = 0; part < kParts; ++part) {
      bench_.Assign(means.Columns(part, 1), (EachRow(Op::kReduceSum, x.Columns(part * kLanes, kLanes)) +
                                             EachRow(Op::kReduceSum, rest.Columns(part * kParts, kParts))) /
                                                length);
    }
    Value mean = EachRow(Op::kReduceSum, means) / kParts;
    for (uint32_t part = 0; part < kParts; ++part) {
      const Value window = x.Columns(part * length, length);
      bench_.Issue(Op::kSub, window, window, (mean - means.Columns(part, 1)) * gain);
    }
    return mean;
  }

  Value Reduce(Op op, const Value& x) const { return EachRow(op, x.Columns(0, call_.shape.valid)); }

  Matrix Fractals(const Value& flat) const {
    return Matrix::Nz(flat.space, flat.type, flat.address, flat.rows, kFractalRows);
  }
  static Matrix Plain(const Value& value) {
    return Matrix::RowMajor(value.space, value.type, value.address, value.columns);
  }

  Value Load(const Local& tensor) {
    Value stored = bench_.Floats(tensor, call_.shape.rows, call_.shape.columns);
    if (!call_.fractal) return stored;
    Value plain = bench_.Fresh(Type::kFloat, stored.rows, stored.columns);
    MoveMatrix(bench_.pieces(), {Pipe::kV}, Plain(plain), Fractals(stored), plain.rows, plain.columns);
    return plain;
  }

  void Store(const Value& x) {
    const Value stored = bench_.Out(*call_.dst, x.rows, x.columns);
    if (!call_.fractal) return bench_.Assign(stored, x);
    MoveMatrix(bench_.pieces(), {Pipe::kV}, Fractals(stored), Plain(x), x.rows, x.columns);
  }

  uint32_t WidthOf(const Local& statistic) const { return call_.spread ? BlockElements(statistic.type) : 1; }

  // A copy, since a result may replace it.
  Value Statistic(const Local& tensor) {
    return Expanded(bench_.Floats(tensor, call_.shape.rows, 1, WidthOf(tensor)), call_.shape.rows, 1);
  }

  void Put(const Local* tensor, const Value& statistic) {
    if (tensor != nullptr) bench_.Assign(bench_.Out(*tensor, statistic.rows, WidthOf(*tensor)), statistic);
  }

  Workbench bench_;
  const SoftmaxCall& call_;
};

void CheckShape(Core& core, const Grid2d& shape, Type type, bool fractal) {
  if (shape.valid == 0 || shape.valid > shape.columns ||
      shape.columns % (fractal ? kFractalRows : BlockElements(type)) != 0) {
    core.Fail(Kind::kOperand, "has srcK {} and oriSrcK {}; srcK must be whole blocks, and no less", shape.columns,
              shape.valid);
  }
}

void LowerSoftmax(Core& core, const SoftmaxCall& softmax, const Local* scratch) {
  CheckType(core, softmax.src->type, kReals);
  CheckShape(core, softmax.shape, softmax.src->type, softmax.fractal);
  Softmax(core, softmax, scratch).Run();
}

}  // namespace

void RunSoftmax(Call call, const SoftmaxCall& softmax, const Local* scratch) {
  Serve<LowerSoftmax>(call, softmax, scratch);
}

bool ReplaceRows(Call call, const Local& rows, const Grid2d& shape, bool fractal, const Local& max, bool spread,
                 uint32_t max_bits, uint64_t fill_bits) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return false;
  CheckShape(core, shape, rows.type, fractal);
  Workbench bench(core, nullptr, false);
  const Value maxima = Expanded(bench.In(max, shape.rows, 1, spread ? BlockElements(max.type) : 1), shape.rows, 1);
  const uint64_t address = bench.Out(rows, shape.rows, shape.columns).address;
  const Matrix matrix = fractal ? Matrix::Nz(Space::kUb, rows.type, address, shape.rows, kFractalRows)
                                : Matrix::RowMajor(Space::kUb, rows.type, address, shape.columns);
  const std::byte* values = Settled(core, Pipe::kV, maxima.operand());
  bool found = false;
  for (uint32_t row = 0; row < shape.rows; ++row) {
    if (std::memcmp(values + row * maxima.pitch, &max_bits, maxima.pitch) != 0) continue;
    FillMatrix(bench.pieces(), Pipe::kV, matrix.From(row, 0), 1, shape.columns, fill_bits);
    found = true;
  }
  return found;
}

}  // namespace belay
