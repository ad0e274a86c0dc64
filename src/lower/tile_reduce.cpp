// PTO's reductions.
#include <cstring>
#include <numeric>

#include "compute/shortcuts.h"
#include "lower/indexed.h"
#include "lower/tile_request.h"

namespace belay::lower {
namespace {

using Style = TileRule::Style;

// One result for each row, in the latch. An index has the size of what it was found in, so that is made wide enough.
Operand Reduce(TileRequest& request, Op op, Operand rows) {
  const bool locates = op == Op::kArgMax || op == Op::kArgMin;
  if (SizeOf(rows.type) == 1) rows = request.As(Type::kInt16, rows);
  if (locates && SizeOf(rows.type) == 2 && rows.elements() > UINT16_MAX) rows = request.As(Type::kFloat, rows);
  if (!compute::Supports(op, rows.type))
    request.core.Fail(Kind::kUnsupported, "on {} is not in belay", Name(rows.type));
  Operand results = request.Temporary(rows.type, rows.count[0], 1);
  request.Issue({op, request.pipe(), results, rows});
  if (locates)
    results.type = SizeOf(rows.type) == 2 ? Type::kUint16 : SizeOf(rows.type) == 4 ? Type::kUint32 : Type::kInt64;
  return results;
}

// The destinations are the indices, or the values and then the indices.
template <typename Reduction, typename Destination>
void Locate(TileRequest& request, Reduction reduce, Destination destination) {
  const size_t outputs = request.size() - 2;
  const Operand indices = reduce(request.rule.op);
  if (outputs == 2) request.Convert(destination(0), reduce(request.rule.then));
  request.Convert(destination(outputs - 1), indices, false);
}

// Combines the rows in order, into the one of `result`.
void FoldRows(TileRequest& request, Op op, const Operand& result, const Operand& rows) {
  const Operand again = Rows(result, 0, rows.count[0], 0);
  request.Map(op, again, again, rows);
}

}  // namespace

void ReduceRows(TileRequest& request) {
  const Operand rows = request.Valid(1);
  if (rows.empty()) return;
  const bool one_step = IsFloat(rows.type) && rows.bytes <= kRepeatBytes && request.rule.op != Op::kReduceProduct;
  request.Start(rows.type, one_step ? Style::kDirect : request.rule.style);
  request.Convert(request.Column(0, rows.count[0]), Reduce(request, request.rule.op, rows), false);
  if (!one_step) request.Spoil(2, IsFloat(rows.type) ? kRepeatBytes : kBlockBytes);
}

// Rows are combined in order or, if asked, as a tree over neighbours.
void ReduceColumns(TileRequest& request) {
  Operand rows = request.Valid(1);
  if (rows.empty()) return;
  request.Start(rows.type);
  const Op op = request.rule.op;
  const uint32_t count = rows.count[0];
  const bool as_tree = request.size() == 4 && request.bits(3) != 0 && count > 1;
  const Operand partial = request.Temporary(rows.type, as_tree ? count / 2 : 1, rows.elements());
  const Operand result = Rows(partial, 0, 1);
  if (as_tree) {
    for (uint32_t left = count; left > 1; left /= 2, rows = partial) {
      request.Map(op, Rows(partial, 0, left / 2), Rows(rows, 0, left / 2, 2), Rows(rows, 1, left / 2, 2));
      if (left % 2 != 0) request.Map(op, result, result, Rows(rows, left - 1, 1));
    }
  } else {
    request.Map(Op::kCopy, result, Rows(rows, 0, 1));
    FoldRows(request, op, result, Rows(rows, 1, count - 1));
  }
  request.Convert(request.Part(0, 1, rows.elements()), result);
  if (as_tree) request.Spoil(2, partial.bytes * partial.count[0]);
}

void LocateInRows(TileRequest& request) {
  const size_t src = request.size() - 2;
  const Operand rows = request.Valid(src);
  if (rows.empty()) return;
  request.Start(rows.type);
  Locate(
      request, [&](Op op) { return Reduce(request, op, rows); },
      [&](size_t i) { return request.Column(i, rows.count[0]); });
  if (src == 2 || rows.bytes > kRepeatBytes) request.Spoil(src + 1, 2 * uint64_t{SizeOf(rows.type)});
}

void LocateInColumns(TileRequest& request) {
  const size_t src = request.size() - 2;
  const TileView& tile = request.tile(src);
  const Operand rows = request.Valid(src);
  if (rows.empty()) return;
  request.Start(rows.type);
  Pieces& pieces = request.pieces();
  const bool turned = tile.format->row_major;
  const bool direct = turned && SizeOf(rows.type) > 1 && tile.rows <= UINT16_MAX;
  const Operand columns = turned ? request.Temporary(rows.type, tile.columns, tile.rows) : rows;
  const auto turn = [&] { request.Issue({Op::kTranspose, Pipe::kV, columns, rows}); };
  if (turned) pieces.Abridge(direct, turn, [] {});
  const auto reduce = [&](Op op) {
    Operand results = {};
    pieces.Abridge(
        direct, [&] { results = Reduce(request, op, columns); },
        [&] {
          const Operand row = Reshaped(results, 1, tile.columns);
          if (op == Op::kArgMax) return pieces.Run(compute::LocateLargest, Pipe::kV, row, rows);
          if (op == Op::kArgMin) return pieces.Run(compute::LocateSmallest, Pipe::kV, row, rows);
          request.Map(Op::kCopy, row, Rows(rows, 0, 1));
          FoldRows(request, op == Op::kReduceMax ? Op::kMax : Op::kMin, row, rows);
        });
    return results;
  };
  Locate(request, reduce, [&](size_t i) { return Reshaped(request.Part(i, 1, tile.columns), tile.columns, 1); });
  request.Spoil(src + 1, std::min<uint64_t>(kRepeatBytes, uint64_t{tile.columns} * SizeOf(columns.type)));
}

// The operands are three tiles of values and then three of indices. The first source wins a tie.
void LocateInPartialTiles(TileRequest& request) {
  const TileView& dst = request.dst();
  if (dst.rows == 0 || dst.columns == 0) return;
  request.Start(request.type(0));
  const auto covers = [&](size_t i) {
    return request.tile(i).rows >= dst.rows && request.tile(i).columns >= dst.columns;
  };
  if (!covers(1) && !covers(2))
    request.core.Fail(Kind::kOperand, "needs one source with the destination's valid shape");
  const size_t whole = covers(1) ? 1 : 2;
  const uint32_t rows = std::min(request.tile(3 - whole).rows, dst.rows);
  const uint32_t columns = std::min(request.tile(3 - whole).columns, dst.columns);
  const auto both = [&](size_t i) { return request.Part(i, rows, columns); };
  const Operand first_wins = request.Temporary(Type::kUint8, rows, CeilDiv(columns, 8));
  // Rows of whole bytes of bits can be joined, but the timer counts the repeats of each.
  const auto issue = [&](const Instruction& step) {
    request.Note(step.dst);
    columns % 8 == 0 && request.core.tracer() == nullptr ? request.pieces().IssueJoined(step)
                                                         : request.pieces().Issue(Instruction(step));
  };
  issue({request.rule.op, Pipe::kV, first_wins, both(1), both(2)});
  for (const size_t to : {3, 0}) {
    const auto copy = [&](uint32_t top, uint32_t bottom, uint32_t left) {
      request.Map(Op::kCopy, request.Part(to, bottom - top, dst.columns - left, top, left),
                  request.Part(to + whole, bottom - top, dst.columns - left, top, left));
    };
    copy(0, rows, columns);
    copy(rows, dst.rows, 0);
    issue({Op::kSelect, Pipe::kV, both(to), both(to + 1), both(to + 2), first_wins});
  }
}

// The sums fill the left half of each row, and zeros the right. An odd last element is dropped.
void SumPairs(TileRequest& request) {
  request.Start(request.type(0));
  const Operand dst = request.Valid(0);
  const Operand src = request.Like(1, dst.type);
  const uint64_t pairs = src.elements() / 2;
  const Operand sums = Columns(dst, 0, pairs);
  const auto clear = [&] { request.Fill(Columns(dst, pairs, dst.elements() - pairs), 0); };
  const auto steps = [&] {
    const Operand paired = Columns(Pick(request, src, 2, 0), 0, pairs);
    request.Map(Op::kAdd, paired, paired, Pick(request, src, 2, 1));
    clear();
    request.Convert(sums, paired);
  };
  request.pieces().Abridge(kReals.Has(dst.type) && src.type == dst.type && MayStream(dst, src), steps, [&] {
    request.pieces().Run(compute::SumNeighbours, request.pipe(), sums, src);
    clear();
    request.Note(sums);
  });
}

// For each row, a running count of one byte's values among the elements whose higher bytes are the given ones.
void CountBytes(TileRequest& request) {
  constexpr uint32_t kBins = 256;
  const Operand src = request.Valid(1);
  const uint32_t size = SizeOf(src.type);
  const uint64_t byte = request.bits(3);
  request.Start(src.type);
  if (byte >= size || SizeOf(request.type(0)) != 4) {
    request.core.Fail(Kind::kOperand, "needs a byte that {} has, and 32-bit counts", Name(src.type));
  }
  const auto settled = [&](const Operand& operand) {
    return Settled(
        request.core, Pipe::kV,
        request.Map(Op::kCopy, request.Temporary(operand.type, operand.count[0], operand.elements()), operand));
  };
  const auto higher = static_cast<uint32_t>(size - 1 - byte);
  // 16-bit rows have a prefix each; 32-bit rows share one, with a byte in each row of its tile.
  const std::byte* prefixes = higher == 0 ? nullptr : settled(request.Column(2, size == 2 ? src.count[0] : higher));
  const uint64_t higher_bits = (uint64_t{1} << 8 * higher) - 1;
  const std::byte* element = settled(src);
  const Operand counts = request.Temporary(request.type(0), src.count[0], kBins);
  std::vector<uint32_t> all(uint64_t{src.count[0]} * kBins);
  uint32_t* bins = all.data();
  for (uint32_t row = 0; row < src.count[0]; ++row, bins += kBins) {
    uint64_t prefix = 0;
    for (uint32_t i = 0; i < higher; ++i) prefix = prefix << 8 | std::to_integer<int>(prefixes[size == 2 ? row : i]);
    for (const std::byte* end = element + src.bytes; element < end; element += size) {
      uint64_t top;
      std::memcpy(&top, element + byte, sizeof top);
      bins[top % kBins] += (top / kBins & higher_bits) == prefix ? 1 : 0;
    }
    std::partial_sum(bins, bins + kBins, bins);
  }
  request.Map(Op::kCopy, request.Part(0, src.count[0], kBins), Deposit(request.pieces(), Pipe::kV, counts, all));
}

}  // namespace belay::lower
