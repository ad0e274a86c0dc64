// PTO's instructions on the vector unit.
#include "lower/tiles.h"
#include "lower/type_rules.h"

namespace belay {

using lower::CheckTile;
using lower::Core;
using lower::Kind;
using lower::Latch;
using lower::Pieces;
using lower::Window;

namespace {

bool UsesScratch(const Core& core) { return core.soc().arch == Arch::k2201; }

Operand Checked(Core& core, const TileView& tile, uint32_t rows, uint32_t columns) {
  CheckTile(core, tile, rows, columns);
  return Window(tile, rows, columns);
}

// Working in place is fine, and so is moving data down; anything else reads what the instruction has overwritten.
void CheckOverlap(Core& core, const Instruction& instruction) {
  const Operand& dst = instruction.dst;
  for (const Operand& src : instruction.reads()) {
    const bool in_place = dst.address == src.address && dst.bytes <= src.bytes && dst.stride[0] <= src.stride[0];
    if (!in_place && !src.splat && dst.address >= src.address) lower::ForbidOverlap(core, dst, src);
  }
}

void IssueElementwise(Pieces& pieces, const Instruction& instruction) {
  if (pieces.core().checked()) CheckOverlap(pieces.core(), instruction);
  pieces.IssueJoined(instruction);
}

// One element for each row, from a column of either layout.
Operand Column(Core& core, const TileView& tile, uint32_t rows) {
  const TileFormat& format = *tile.format;
  CheckTile(core, tile, rows, 1);
  const uint64_t size = SizeOf(format.type);
  return Operand::In(format.space, format.type,
                     Region::Of(tile.address, size, {rows, format.row_major ? format.columns * size : size}));
}

}  // namespace

void MapTile(Call call, Op op, const TileView& dst, const TileSource* sources, uint32_t count) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::CheckArithmetic(core, op, dst.format->type);
  Instruction instruction(op, Pipe::kV, Checked(core, dst, dst.rows, dst.columns));
  for (const auto& [tile, bits] : std::span(sources, count)) {
    instruction.Read(tile.format != nullptr ? Checked(core, tile, dst.rows, dst.columns)
                                            : Operand::Immediate(dst.format->type, bits));
  }
  Pieces pieces(core);
  IssueElementwise(pieces, instruction);
}

void MapPartialTiles(Call call, Op op, const TileView& dst, const TileView& left, const TileView& right) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector) || dst.rows == 0 || dst.columns == 0) return;
  lower::CheckArithmetic(core, op, dst.format->type);
  const auto covers = [&](const TileView& tile) { return tile.rows >= dst.rows && tile.columns >= dst.columns; };
  if (!covers(left) && !covers(right)) core.Fail(Kind::kOperand, "needs one source with the destination's valid shape");
  const TileView& whole = covers(left) ? left : right;
  const TileView& part = covers(left) ? right : left;
  const uint32_t rows = part.columns == 0 ? 0 : std::min(part.rows, dst.rows);
  const uint32_t columns = std::min(part.columns, dst.columns);
  CheckTile(core, dst, dst.rows, dst.columns);
  CheckTile(core, whole, dst.rows, dst.columns);
  CheckTile(core, part, rows, columns);
  Pieces pieces(core);
  const auto copy = [&](uint32_t top, uint32_t bottom, uint32_t from) {
    if (top == bottom || from == dst.columns) return;
    pieces.Issue({Op::kCopy, Pipe::kV, Window(dst, bottom - top, dst.columns - from, top, from),
                  Window(whole, bottom - top, dst.columns - from, top, from)});
  };
  pieces.Issue({op, Pipe::kV, Window(dst, rows, columns), Window(left, rows, columns), Window(right, rows, columns)});
  copy(0, rows, columns);
  copy(rows, dst.rows, 0);
}

void ConvertTile(Call call, const TileView& dst, const TileView& src, Rounding rounding, bool saturate) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::CheckConversion(core, dst.format->type, src.format->type, rounding);
  Instruction convert(Op::kConvert, Pipe::kV, Checked(core, dst, dst.rows, dst.columns),
                      Checked(core, src, dst.rows, dst.columns));
  convert.rounding = rounding;
  convert.saturate = saturate;
  Pieces pieces(core);
  IssueElementwise(pieces, convert);
}

void TransposeTile(Call call, const TileView& dst, const TileView& src, const TileView& scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const Instruction transpose(Op::kTranspose, Pipe::kV, Checked(core, dst, src.columns, src.rows),
                              Checked(core, src, src.rows, src.columns));
  lower::ForbidOverlap(core, transpose.dst, transpose.src[0]);
  Pieces pieces(core);
  pieces.Issue(Instruction(transpose));
  const uint32_t size = SizeOf(src.format->type);
  const uint32_t height = size == 1 ? 2 * kFractalRows : kFractalRows;
  if (UsesScratch(core) && dst.format->columns % height == 0) {
    const Operand spoilt = lower::Scratch(core, scratch, uint64_t{src.columns} * RoundUp(src.rows, height) * size);
    lower::ForbidOverlap(core, spoilt, transpose.src[0]);
    if (spoilt.address != dst.address) pieces.Poison(Pipe::kV, spoilt);
  }
}

void IotaTile(Call call, const TileView& dst, uint64_t first_bits, bool descending, const TileView* scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const Type type = dst.format->type;
  // Without scratch the scalar unit writes the values.
  const Pipe pipe = scratch != nullptr ? Pipe::kV : Pipe::kS;
  Pieces pieces(core);
  pieces.Issue({Op::kIota, pipe, Checked(core, dst, 1, dst.columns), Operand::Immediate(type, first_bits),
                Operand::Immediate(type, descending ? UINT64_MAX : 1)});
  if (scratch != nullptr && UsesScratch(core)) pieces.Poison(pipe, lower::Scratch(core, *scratch, kRepeatBytes));
}

void ReduceTileRows(Call call, Op op, const TileView& dst, const TileView& src, const TileView& scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector) || src.rows == 0 || src.columns == 0) return;
  const Type type = src.format->type;
  lower::CheckArithmetic(core, op, type);
  const Operand rows = Checked(core, src, src.rows, src.columns);
  const Operand results = Column(core, dst, src.rows);
  if (!UsesScratch(core) || rows.bytes <= kRepeatBytes) return core.Issue({op, Pipe::kV, results, rows});
  // Longer rows take several steps through the scratch tile, with barriers between them.
  const Operand partial = Latch(type, Region::Of(0, SizeOf(type), {src.rows, SizeOf(type)}));
  Pieces first_step(core);
  first_step.Issue({op, Pipe::kV, partial, rows});
  first_step.Poison(Pipe::kV, lower::Scratch(core, scratch, kRepeatBytes));
  core.pipes().Barrier(Pipe::kV);
  Pieces(core).IssueJoined({Op::kCopy, Pipe::kV, results, partial});
}

void ExpandTileRows(Call call, Op op, const TileView& dst, const TileView& left, const TileView& right,
                    const TileView* scratch) {
  constexpr uint32_t kReservedUb = 184 * 1024;
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector) || dst.rows == 0 || dst.columns == 0) return;
  const Type type = dst.format->type;
  if (op != Op::kFill) lower::CheckArithmetic(core, op, type);
  const bool left_is_whole =
      op != Op::kFill && left.rows == dst.rows && left.columns == dst.columns && left.format->row_major;
  const TileView& narrow = left_is_whole ? right : left;
  const bool one_value = op == Op::kFill || !narrow.format->row_major || narrow.columns == 1;
  Operand expanded = Column(core, narrow, dst.rows);
  expanded.splat = one_value;
  Operand to = Checked(core, dst, dst.rows, dst.columns);
  if (op == Op::kFill) return core.Issue({op, Pipe::kV, to, expanded});

  Operand whole = Checked(core, left_is_whole ? left : right, dst.rows, dst.columns);
  Pieces pieces(core);
  const auto issue = [&] {
    IssueElementwise(pieces, {op, Pipe::kV, to, left_is_whole ? whole : expanded, left_is_whole ? expanded : whole});
  };
  if (one_value) {
    issue();
    const uint64_t bytes = std::min<uint64_t>(RoundUp(dst.rows, 8) * kBlockBytes, 8 * 1024);
    if (!UsesScratch(core)) return;
    return pieces.Poison(Pipe::kV, scratch != nullptr ? lower::Scratch(core, *scratch, bytes)
                                                      : Operand::In(Space::kUb, type, Region::Of(kReservedUb, bytes)));
  }
  // A block for each row repeats along the row: whole blocks first, then the rest.
  const uint64_t row_bytes = to.bytes;
  const auto blocks = static_cast<uint32_t>(row_bytes / kBlockBytes);
  for (Operand* operand : {&to, &whole, &expanded}) {
    operand->bytes = kBlockBytes;
    operand->count[1] = blocks;
    operand->stride[1] = operand == &expanded ? 0 : kBlockBytes;
  }
  issue();
  for (Operand* operand : {&to, &whole, &expanded}) {
    operand->address += operand->stride[1] * std::exchange(operand->count[1], 1);
    operand->bytes = row_bytes % kBlockBytes;
  }
  issue();
}

}  // namespace belay
