// The high-level API's calls along an axis: reductions, prefix sums, TopK, broadcasts, padding and transposes.
#include "compute/shortcuts.h"
#include "lower/matrix.h"
#include "lower/serve.h"

namespace belay {

using namespace lower;

namespace {

void SumDownColumns(const Value& x, bool by_halves) {
  Workbench& bench = *x.bench;
  if (!by_halves && x.rows > 1) {
    // Rows run in order, so each adds the finished one before it. They must not be joined.
    const Operand later = x.Rows(1, x.rows - 1).operand();
    return bench.pieces().Issue({Op::kAdd, Pipe::kV, later, later, x.Rows(0, x.rows - 1).operand()});
  }
  for (uint32_t span = 1; span < x.rows; span *= 2) {
    for (uint32_t first = span; first < x.rows; first += 2 * span) {
      const Value later = x.Rows(first, std::min(span, x.rows - first));
      bench.Issue(Op::kAdd, later, later, x.Rows(first - 1, 1));
    }
  }
}

constexpr uint32_t kRun = 32;  // scores that the chip sorts at once

// As the chip does it, for the timer.
void RankBySorting(const Value& best, const Value& places, const Value& all, const Value& numbers, bool largest) {
  Workbench& bench = *all.bench;
  const uint32_t columns = numbers.columns, k = best.columns;
  const auto oriented = [&](const Value& x) { return largest ? x : Apply(Op::kNeg, x); };
  const Value scores = Expanded(bench.Scalar(all.type, -__builtin_inf()), 1, columns);
  const Value room = bench.Fresh(Type::kUint64, 2, columns);
  for (uint32_t row = 0; row < all.rows; ++row) {
    bench.Assign(scores.Columns(0, all.columns), oriented(all.Rows(row, 1)));
    const Value own = numbers.Rows(numbers.rows > 1 ? row : 0, 1);
    const uint64_t records = SortRuns(bench.pieces(), scores.Reshaped(columns / kRun, kRun).operand(),
                                      own.Reshaped(columns / kRun, kRun).operand(), room.address)
                                 .address;
    const auto field = [&](Type type, uint64_t offset) {
      return Value{&bench, Space::kLatch, type, records + offset, k, 1, sizeof(uint64_t), nullptr};
    };
    bench.Assign(best.Rows(row, 1).Reshaped(k, 1), oriented(field(all.type, 0)));
    bench.Assign(places.Rows(row, 1).Reshaped(k, 1), field(Type::kInt32, sizeof(int32_t)));
  }
}

void RankAtOnce(const Value& best, const Value& places, const Value& all, const Value& numbers, bool largest) {
  Workbench& bench = *all.bench;
  const Value records = bench.Fresh(Type::kUint64, all.rows, best.columns);
  // Unwritten scores travel as through the last step of a sort.
  Instruction rank(all.columns == kRun && numbers.columns == kRun ? Op::kSort32 : Op::kMerge, Pipe::kV,
                   records.operand(), (largest ? all : Apply(Op::kNeg, all)).operand(),
                   numbers.Over(all.rows, numbers.columns));
  rank.kernel = compute::Rank;
  bench.pieces().Issue(rank);
  for (const Value* to : {&best, &places}) {
    const auto field = [&](const Value& rows, uint64_t offset, uint64_t step) {
      return Operand::In(
          rows.space, to->type,
          Region::Of(rows.address + offset, SizeOf(to->type), {rows.columns, step}, {rows.rows, rows.pitch}));
    };
    bench.pieces().IssueJoined({Op::kCopy, Pipe::kV, field(*to, 0, SizeOf(to->type)),
                                field(records, to == &best ? 0 : sizeof(int32_t), sizeof(uint64_t))});
  }
  if (!largest) bench.Issue(Op::kNeg, best, best, best);
}

// A matrix of each batch and head, on one side of a transposition.
struct Heads {
  uint64_t heads, sequence, size;

  enum Layout { kFractals, kMergedFractals, kRows, kMergedRows, kInterleavedRows, kInterleavedFractals };

  uint64_t Batch(Layout layout) const {
    if (layout == kMergedFractals || layout == kMergedRows) return Pad(sequence) * Pad(heads * size);
    if (layout == kInterleavedFractals) return sequence * Pad(heads) * Pad(size);
    return heads * (layout == kInterleavedRows ? sequence : Pad(sequence)) * Pad(size);
  }

  Matrix Of(Layout layout, const Local& tensor, uint64_t batch, uint64_t head) const {
    const uint64_t bytes = SizeOf(tensor.type);
    const uint64_t start = tensor.address + batch * Batch(layout) * bytes;
    const uint64_t own = start + head * Pad(sequence) * Pad(size) * bytes;
    switch (layout) {
      case kFractals:
        return Matrix::Nz(Space::kUb, tensor.type, own, Pad(sequence), kFractalRows);
      case kMergedFractals:
        return Matrix::Nz(Space::kUb, tensor.type, start, Pad(sequence), kFractalRows).From(0, head * size);
      case kRows:
        return Matrix::RowMajor(Space::kUb, tensor.type, own, Pad(size));
      case kMergedRows:
        return Matrix::RowMajor(Space::kUb, tensor.type, start, Pad(heads * size)).From(0, head * size);
      case kInterleavedRows:
        return Matrix::RowMajor(Space::kUb, tensor.type, start, heads * Pad(size)).From(0, head * Pad(size));
      case kInterleavedFractals:
        break;
    }
    return {Space::kUb, tensor.type, start + head * kFractalRows * bytes,
            Dimension::Plain(Pad(heads) * Pad(size) * bytes),
            Dimension::Blocked(kFractalRows, bytes, Pad(heads) * kFractalRows * bytes)};
  }

  static uint64_t Pad(uint64_t length) { return RoundUp(length, kFractalRows); }
};

void LowerReduction(Core& core, const Reduction& reduction, const Local& dst, const Local& src, const Grid2d& shape,
                    const Local* scratch) {
  const bool extreme = reduction.op == Op::kReduceMax || reduction.op == Op::kReduceMin;
  CheckType(core, src.type, extreme ? kReals | Types{Type::kUint8} : kReals);
  if (shape.valid > shape.columns || shape.columns % BlockElements(src.type) != 0) {
    core.Fail(Kind::kOperand, "has rows of {} elements, {} apart; they must start on 32-byte blocks", shape.valid,
              shape.columns);
  }
  Workbench bench(core, scratch);
  const Value x = As(reduction.accumulator, bench.In(src, shape.rows, shape.valid, shape.columns));
  Value result = reduction.across ? EachColumn(reduction.op, x) : EachRow(reduction.op, x);
  if (reduction.average) result = std::move(result) * (1.0 / (reduction.across ? shape.rows : shape.valid));
  bench.Assign(bench.Out(dst, result.rows, result.columns), result);
}

void LowerBroadcast(Core& core, const Local& dst, const Grid2d& to, const Local& src, const Grid2d& from,
                    const Local* scratch) {
  if ((from.rows != 1 && from.rows != to.rows) || (from.columns != 1 && from.columns != to.columns)) {
    core.Fail(Kind::kOperand, "cannot stretch [{}, {}] to [{}, {}]", from.rows, from.columns, to.rows, to.columns);
  }
  if (from.rows < to.rows && from.columns > 1 && from.columns % BlockElements(src.type) != 0) {
    core.Error(Kind::kMisaligned, "repeats a row of {} elements, which must be whole 32-byte blocks", from.columns);
  }
  Workbench bench(core, scratch);
  const Value source = bench.In(src, from.rows, from.columns);
  const Value result = bench.Out(dst, to.rows, to.columns);
  bench.Stage(result, source, [&](const Value& rows) { bench.Assign(result, rows); });
}

void LowerPadding(Core& core, const Local& dst, uint32_t dst_columns, const Local& src, const Grid2d& shape,
                  uint32_t left, uint32_t right, double value, const Local* scratch) {
  CheckType(core, dst.type, kWords);
  if (shape.valid > shape.columns || left + shape.valid + right > dst_columns) {
    core.Fail(Kind::kOperand, "cannot fit {} + {} + {} columns in {}", left, shape.valid, right, dst_columns);
  }
  Workbench bench(core, scratch);
  const Value source = bench.In(src, shape.rows, shape.columns);
  const Value result = bench.Out(dst, shape.rows, dst_columns);
  const uint32_t kept = std::min(shape.columns, dst_columns - left);
  bench.Stage(result, source,
              [&](const Value& rows) { bench.Assign(result.Columns(left, kept), rows.Columns(0, kept)); });
  bench.Assign(result.Columns(0, left), bench.Scalar(dst.type, value));
  bench.Assign(result.Columns(left + shape.valid, right), bench.Scalar(dst.type, value));
}

}  // namespace

void ReduceAxis(Call call, const Reduction& reduction, const Local& dst, const Local& src, const Grid2d& shape,
                const Local* scratch) {
  Serve<LowerReduction>(call, reduction, dst, src, shape, scratch);
}

void SumDifferingBits(Call call, const Local& dst, const Local& left, const Local& right, uint32_t count,
                      const Local* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  CheckType(core, dst.type, {Type::kInt16});
  Workbench bench(core, scratch);
  bench.Assign(
      bench.Out(dst, 1, 1),
      EachRow(Op::kReduceSum, As(Type::kInt32, Apply(Op::kXor, bench.In(left, 1, count), bench.In(right, 1, count)))));
}

void SumPrefixes(Call call, const Local& dst, const Local* last_row, const Local& src, const Grid2d& shape,
                 bool along_rows, bool by_halves, const Local* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  if (shape.rows == 0 || shape.columns == 0 || shape.columns % BlockElements(src.type) != 0) {
    core.Fail(Kind::kOperand, "has {} rows of {} elements; it needs some, of whole 32-byte blocks", shape.rows,
              shape.columns);
  }
  Workbench bench(core, scratch);
  Value x = bench.Floats(src, shape.rows, shape.columns);
  x = along_rows ? Transposed(x) : Expanded(x, x.rows, x.columns);
  SumDownColumns(x, by_halves);
  if (along_rows) x = Transposed(x);
  bench.Assign(bench.Out(dst, shape.rows, shape.columns), x);
  if (last_row != nullptr) bench.Assign(bench.Out(*last_row, 1, shape.columns), x.Rows(shape.rows - 1, 1));
}

void RankRows(Call call, const Local& values, const Local& indices, const Local& src, const Ranking& ranking,
              const Local* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const uint32_t rows = ranking.shape.rows, columns = ranking.shape.columns, valid = ranking.shape.valid;
  const uint32_t k = ranking.k;
  if (!kReals.Has(src.type) || columns % kRun != 0 || valid > columns || k == 0 || k > valid) {
    core.Fail(Kind::kOperand,
              "takes half or float with 1 <= k <= n <= inner and inner a multiple of 32; it has k {}, n {}, inner {}",
              k, valid, columns);
  }
  Workbench bench(core, scratch);
  const auto out = [&](const Local& tensor) {
    return bench.Out(tensor, rows, k, ranking.packed ? k : RoundUp(k, BlockElements(tensor.type)));
  };
  const Value best = out(values);
  const Value places = out(indices);
  const Value all = bench.In(src, rows, valid, columns);
  const Value numbers = ranking.indices != nullptr ? bench.In(*ranking.indices, ranking.packed ? rows : 1, columns)
                                                   : bench.Fresh(Type::kInt32, 1, columns);
  if (ranking.indices == nullptr) {
    bench.pieces().Issue({Op::kIota, Pipe::kV, numbers.operand(), Operand::Immediate(Type::kInt32, 0),
                          Operand::Immediate(Type::kInt32, 1)});
  }
  (core.tracer() != nullptr ? RankBySorting : RankAtOnce)(best, places, all, numbers, ranking.largest);
  if (ranking.finished == nullptr) return;
  const Value finished = Expanded(bench.In(*ranking.finished, 1, rows), 1, rows);
  const std::byte* flags = Settled(core, Pipe::kV, finished.operand());
  for (uint32_t row = 0; row < rows; ++row) {
    if (flags[row] != std::byte{0}) bench.Assign(places.Rows(row, 1), bench.Scalar(Type::kInt32, valid));
  }
}

void BroadcastRows(Call call, const Local& dst, const Grid2d& to, const Local& src, const Grid2d& from,
                   const Local* scratch) {
  Serve<LowerBroadcast>(call, dst, to, src, from, scratch);
}

void RepadRows(Call call, const Local& dst, uint32_t dst_columns, const Local& src, const Grid2d& shape, uint32_t left,
               uint32_t right, double value, const Local* scratch) {
  Serve<LowerPadding>(call, dst, dst_columns, src, shape, left, right, value, scratch);
}

void TransposeHeads(Call call, const Local& dst, const Local& src, uint32_t scene, const uint32_t shape[4],
                    const Local* scratch) {
  using enum Heads::Layout;
  constexpr std::array<std::array<Heads::Layout, 2>, 6> kScenes = {{{kFractals, kInterleavedRows},
                                                                    {kFractals, kInterleavedFractals},
                                                                    {kMergedFractals, kFractals},
                                                                    {kMergedFractals, kRows},
                                                                    {kFractals, kMergedRows},
                                                                    {kFractals, kMergedFractals}}};
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  CheckType(core, dst.type, kWords);
  if (scene - 1 > kScenes.size()) core.Fail(Kind::kOperand, "does not take this transposeType");
  Workbench bench(core, scratch);
  if (scene > kScenes.size())
    return bench.Assign(bench.Out(dst, shape[1], shape[0]), Transposed(bench.In(src, shape[0], shape[1])));
  const auto [from, to] = kScenes[scene - 1];
  const Heads heads = {shape[1], shape[2], shape[3]};
  ForbidOverlap(core, bench.Out(dst, shape[0], heads.Batch(to)).operand(),
                bench.In(src, shape[0], heads.Batch(from)).operand());
  for (uint32_t batch = 0; batch < shape[0]; ++batch) {
    for (uint32_t head = 0; head < heads.heads; ++head) {
      MoveMatrix(bench.pieces(), {Pipe::kV}, heads.Of(to, dst, batch, head), heads.Of(from, src, batch, head), shape[2],
                 shape[3]);
    }
  }
}

}  // namespace belay
