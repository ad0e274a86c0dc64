#include "lower/tile_request.h"

#include "lower/indexed.h"

namespace belay::lower {

using Style = TileRule::Style;

void TileRequest::StartUnusually(Type type, Style style) {
  if (!rule.types.Has(type)) {
    const bool computes = HasArithmetic(type) && (IsReduction(rule.op) || compute::Supports(rule.op, type));
    if (rule.op != Op::kCopy && rule.op != Op::kFill && !computes) {
      core.Fail(Kind::kOperand, "does not take {} on {}; TCVT the tiles to a type that it does", Name(type),
                core.soc().name);
    }
    CheckType(core, type, rule.types);
  }
  if (!Is2201(core)) return;
  if (style == Style::kScalar || (style == Style::kScalarIntegers && !IsFloat(type))) {
    core.Order(Pipe::kV, Pipe::kS);
    pipe_ = Pipe::kS;
  } else {
    staged_ = style != Style::kDirect && core.checked();
  }
}

// A staged instruction's last step comes after a barrier, and writes the result.
void TileRequest::FinishUnusually() {
  if (pipe_ == Pipe::kS) return core.Order(Pipe::kS, Pipe::kV);
  if (!result_) return;
  Barrier();
  pieces_->IssueJoined({Op::kCopy, pipe_, *result_, *result_});
}

void TileRequest::Barrier() {
  core.Order(Pipe::kV, Pipe::kV);
  pieces_.emplace(core);
}

Operand TileRequest::Column(size_t i, uint32_t rows, bool splat) {
  Operand column = Part(i, rows, 1);
  if (!tile(i).format->row_major) column = Reshaped(column, rows, 1);
  column.splat = splat;
  return column;
}

Operand TileRequest::Temporary(Type type, uint32_t rows, uint64_t columns) {
  const uint64_t bytes = columns * SizeOf(type);
  const uint64_t address = std::exchange(latch_used_, RoundUp(latch_used_ + rows * bytes, kBlockBytes));
  if (latch_used_ > kIndexedLatch) core.Fail(Kind::kUnsupported, "of so large a tile is not in belay");
  return Latch(type, Region::Of(address, bytes, {rows, bytes}));
}

void TileRequest::Map(Instruction& step) {
  const Operand& dst = step.dst;
  if (core.checked() && dst.space == Space::kUb) {
    Note(dst);
    // Working in place is fine, and so is moving data down; anything else reads what has been overwritten.
    for (const Operand& src : step.reads()) {
      const bool in_place =
          dst.address == src.address && dst.bytes <= src.bytes && (dst.count[0] == 1 || dst.stride[0] <= src.stride[0]);
      if (!in_place && !src.splat && dst.address >= src.address) ForbidOverlap(core, dst, src);
    }
  }
  dst.count[0] > 1 && dst.bytes == dst.stride[0] ? pieces_->IssueJoined(step) : pieces_->Issue(step);
}

void TileRequest::Convert(const Operand& dst, const Operand& src, bool saturate, Rounding rounding) {
  Instruction step(dst.type == src.type ? Op::kCopy : Op::kConvert, pipe_, dst, src);
  step.rounding = rounding;
  step.saturate = saturate;
  Map(step);
}

Operand TileRequest::As(Type type, const Operand& src) {
  if (src.type == type) return src;
  Operand converted = Temporary(type, src.count[0], src.elements());
  Operand plain = src;
  plain.splat = false;
  Convert(converted, plain);
  if (src.space == Space::kImmediate) converted.stride[0] = 0;
  converted.splat = src.splat;
  return converted;
}

void TileRequest::Spoil(size_t i, uint64_t bytes) {
  if (!Is2201(core) || !IsTile(i)) return;
  lower::Spoil(*pieces_, pipe_, tile(i), bytes, Region::Of(dst().address, BytesOf(*dst().format)).bounds());
}

Operand Pick(TileRequest& request, const Operand& rows, uint32_t period, uint32_t first) {
  const auto count = static_cast<uint32_t>((rows.elements() + period - 1 - first) / period);
  const Operand picked = request.Temporary(rows.type, rows.count[0], count);
  request.Issue({Op::kCopy, request.pipe(), Spaced(picked, count, 1), Spaced(rows, count, period, first)});
  return picked;
}

}  // namespace belay::lower
