// PTO's moves between on-chip memories, and the compiler's raw copies.
#include "belay/isa/raw_copy.h"
#include "lower/tiles.h"

namespace belay {

using lower::CheckTile;
using lower::Core;
using lower::Is2201;
using lower::Kind;
using lower::Matrix;
using lower::MatrixOf;
using lower::Pieces;
using lower::SpaceOf;

namespace {

Pipe PipeBetween(Core& core, Space to, Space from) {
  const bool to_cube =
      to == Space::kL0a || to == Space::kL0b || to == Space::kBias || to == Space::kL0aScale || to == Space::kL0bScale;
  if (from == Space::kGm) return Pipe::kMte2;
  if (to == Space::kGm && (from == Space::kUb || Is2201(core))) return Pipe::kMte3;
  if (from == Space::kUb && to == Space::kUb) return Pipe::kV;
  if (from == Space::kL1 && to_cube) return Pipe::kMte1;
  if ((from == Space::kL1 && to == Space::kFixpipe) || (from == Space::kL0c && to == Space::kL1)) return Pipe::kFix;
  if (!Is2201(core)) {
    if (from == Space::kUb && to == Space::kL1) return Pipe::kMte3;
    if (to == Space::kUb && (from == Space::kL1 || from == Space::kL0c))
      return from == Space::kL1 ? Pipe::kMte1 : Pipe::kFix;
  }
  core.Fail(Kind::kOperand, "has no path from {} to {} on {}; go through GM", Name(from), Name(to), core.soc().name);
}

// The cube is fed whole boxes: all of the tile, or if it is compact, those of its valid region.
void FeedCube(Pieces& pieces, Pipe pipe, const TileView& dst, const TileView& src, uint32_t row, uint32_t column) {
  const TileFormat& format = *dst.format;
  const bool boxed = lower::IsBoxed(format) && format.rows > 1;
  const bool whole = boxed && format.compact != pto::CompactMode::Normal;
  CheckTile(pieces.core(), src, uint64_t{row} + std::min(dst.rows, src.rows),
            uint64_t{column} + std::min(dst.columns, src.columns));
  const auto extent = [&](uint32_t valid, uint32_t all, uint32_t box, uint32_t start, uint32_t limit) {
    return std::min({all, whole ? all : RoundUp(valid, boxed ? box : 1), limit - std::min(start, limit)});
  };
  const uint32_t rows = extent(dst.rows, format.rows, format.box_rows, row, src.format->rows);
  const uint32_t columns = extent(dst.columns, format.columns, format.box_columns, column, src.format->columns);
  const auto [top, left] = lower::InElements(*src.format, row, column);
  const Matrix from = MatrixOf(src).From(top, left);
  const Matrix to = MatrixOf(dst);
  lower::NoteFilling(pieces.core(), dst, to);
  const bool along_rows = lower::RunsAlongRows(*src.format);
  if (ValuesPerElement(format.type) == 2 && along_rows != lower::RunsAlongRows(format)) {
    if (along_rows) return lower::TransposeNibbles(pieces, pipe, to.Transposed(), from, rows, columns);
    return lower::TransposeNibbles(pieces, pipe, to, from.Transposed(), columns, rows);
  }
  const auto [height, width] = lower::InElements(format, rows, columns);
  lower::MoveMatrix(pieces, {pipe}, to, from, height, width);
}

struct Corner {
  TileView tile;
  uint32_t row;
  uint32_t column;

  // The tile from here on, of which this much is used.
  Matrix Open(Core& core, uint32_t rows, uint32_t columns) const {
    CheckTile(core, tile, uint64_t{row} + rows, uint64_t{column} + columns);
    const auto [top, left] = lower::InElements(*tile.format, row, column);
    return MatrixOf(tile).From(top, left);
  }
};

struct Passage {
  Corner to;
  Corner from;
  uint32_t rows;
  uint32_t columns;
};

void MoveSums(Pieces& pieces, TileMove move, Passage passage, TileDrain drain) {
  Core& core = pieces.core();
  auto& [to, from, rows, columns] = passage;
  const TileFormat& format = *to.tile.format;
  // Fractals are written whole: in width always, and on the 950 by TMOV in height too.
  const auto whole = [](uint32_t count, uint32_t box, uint32_t all, uint32_t start) {
    return std::max(count, std::min(RoundUp(count, box), all - std::min(start, all)));
  };
  columns = whole(columns, format.box_columns, from.tile.format->columns, from.column);
  if (!Is2201(core) && move == TileMove::kWhole) rows = whole(rows, format.box_rows, from.tile.format->rows, 0);
  drain = lower::FromColumn(drain, from.column);
  const Matrix sums = from.Open(core, rows, columns);
  // The two vector cores may each take half of the rows or of the columns.
  const bool by_rows = drain.split == pto::AccToVecMode::DualModeSplitM;
  const bool by_columns = drain.split == pto::AccToVecMode::DualModeSplitN;
  if (by_rows) rows = CeilDiv(rows, 2);
  if (by_columns) columns = CeilDiv(columns, 2);
  for (uint32_t half = 0; half < 2; ++half) {
    if (!by_rows && !by_columns && half != static_cast<uint32_t>(drain.split)) continue;
    Matrix target = to.Open(core, rows, columns);
    target.address += half * machine::kSecondUb;
    lower::Drain(pieces, drain, target, sums.From(by_rows ? half * rows : 0, by_columns ? half * columns : 0), rows,
                 columns);
  }
}

void MoveBits(Pieces& pieces, Pipe pipe, TileMove move, Passage passage) {
  Core& core = pieces.core();
  auto& [to, from, rows, columns] = passage;
  TileFormat to_format = *to.tile.format;
  TileFormat from_format = *from.tile.format;
  to.tile.format = &to_format;
  from.tile.format = &from_format;
  if (SizeOf(to_format.type) != SizeOf(from_format.type)) core.Fail(Kind::kOperand, "does not convert; use TCVT");
  const bool window_in_ub = pipe == Pipe::kV && move != TileMove::kWhole;
  // A single element goes through the scalar unit. It and plain windows count bytes, even of 4-bit types.
  const bool scalar = window_in_ub && rows * columns == 1;
  if ((scalar || (window_in_ub && !lower::IsBoxed(to_format))) && SizeOf(from_format.type) == 1)
    from_format.type = Type::kUint8;
  to_format.type = from_format.type;
  if (pipe == Pipe::kV && move == TileMove::kWhole) {
    rows = std::min(rows, to.tile.rows);
    columns = std::min(columns, to.tile.columns);
  }
  const Matrix target = to.Open(core, rows, columns);
  const Matrix source = from.Open(core, rows, columns);
  std::tie(rows, columns) = lower::InElements(from_format, rows, columns);
  if (scalar) core.pipes().Order(Pipe::kV, Pipe::kS);
  lower::MoveMatrix(pieces, {scalar ? Pipe::kS : pipe}, target, source, rows, columns);
  if (scalar) core.pipes().Order(Pipe::kS, Pipe::kV);
}

bool FeedsCube(const TileView& dst, const TileView& src) {
  return SpaceOf(src) == Space::kL1 && SpaceOf(dst) != Space::kUb;
}

[[gnu::noinline]] void Move(Core& core, Pipe pipe, TileMove move, const TileView& dst, const TileView& src,
                            uint32_t row, uint32_t column, const TileDrain& drain) {
  CheckTile(core, dst, dst.rows, dst.columns);
  Pieces pieces(core);
  if (src.format->convolution) {
    const TileFormat filter = lower::FilterFormat(core, src);
    TileFormat packed = *dst.format;
    packed.compact = pto::CompactMode::Normal;
    return FeedCube(pieces, pipe, {&packed, dst.address, dst.rows, dst.columns},
                    {&filter, src.address, filter.rows, filter.columns}, row, column);
  }
  if (FeedsCube(dst, src)) return FeedCube(pieces, pipe, dst, src, row, column);
  const bool inserts = move == TileMove::kInsert;
  const TileView& sized = move == TileMove::kExtract ? dst : src;
  const Passage passage = {{dst, inserts ? row : 0, inserts ? column : 0},
                           {src, inserts ? 0 : row, inserts ? 0 : column},
                           sized.rows,
                           sized.columns};
  SpaceOf(src) == Space::kL0c ? MoveSums(pieces, move, passage, drain) : MoveBits(pieces, pipe, move, passage);
}

}  // namespace

void lower::Drain(Pieces& pieces, const TileDrain& drain, const Matrix& dst, const Matrix& sums, uint32_t rows,
                  uint32_t columns) {
  WriteOutOptions options = {{},
                             drain.relu == pto::ReluPreMode::NormalRelu,
                             static_cast<Atomic>(drain.atomic),
                             static_cast<UnitFlag>(drain.phase)};
  if (drain.scaled) options.scales = {Space::kImmediate, drain.scale};
  if (drain.scales != kUnassigned) options.scales = {Space::kFixpipe, drain.scales};
  WriteOut(pieces, options, dst, sums, rows, columns);
}

void MoveTile(Call call, TileMove move, const TileView& dst, const TileView& src, uint32_t row, uint32_t column,
              const TileDrain& drain) {
  Core& core = Core::Enter(call);
  const Pipe pipe = PipeBetween(core, SpaceOf(dst), SpaceOf(src));
  if (!lower::RunsHere(core, SpaceOf(src))) return;
  const auto lower = [&] { Move(core, pipe, move, dst, src, row, column, drain); };
  if (dst.format->convolution || src.format->convolution) return lower();
  lower::Fingerprint print = lower::FingerprintOf(lower::Lowering::kMoveTile, lower::Pair(row, column), move,
                                                  drain.atomic, drain.relu, drain.phase, drain.split, drain.scaled);
  lower::AddTile(print, dst, drain.scale);
  lower::AddTile(print, src, drain.scales);
  // A queue makes up its slot's format on the stack.
  const TileFormat& format = *dst.format;
  print.Add(lower::Pair(format.rows, format.columns), lower::Pair(format.box_rows, format.box_columns));
  print.Add(lower::Pair(Index(format.location), Index(format.type)),
            lower::Pair(format.row_major, format.box_row_major));
  core.LowerOrReplay(print, nullptr, lower, [&] {
    if (FeedsCube(dst, src)) lower::NoteFilling(core, dst, MatrixOf(dst));
  });
}

void RepackExponents(Call call, const TileView& dst, const TileView& src, const TileView& scratch, int axis) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  if (Is2201(core)) core.Fail(Kind::kOperand, "takes no scratch tile on {}", core.soc().name);
  if (SizeOf(src.format->type) != 1) core.Fail(Kind::kOperand, "takes a scratch tile only for 8-bit exponents");
  CheckTile(core, dst, dst.rows, dst.columns);
  CheckTile(core, src, src.rows, src.columns);
  const uint32_t lines = axis == 1 ? dst.rows : src.columns;
  const uint32_t groups = axis == 1 ? dst.columns : src.rows;
  const Type type = src.format->type;
  const Matrix boxes = {Space::kUb, type, dst.address,
                        lower::Dimension::Blocked(kFractalRows, 2, RoundUp(groups, 2) * uint64_t{kFractalRows}),
                        lower::Dimension::Blocked(2, 1, kBlockBytes)};
  Pieces pieces(core);
  lower::MoveMatrix(pieces, {Pipe::kV}, boxes,
                    axis == 1 ? Matrix::RowMajor(Space::kUb, type, src.address, groups) : MatrixOf(src).Transposed(),
                    lines, groups);
  if (axis == 1)
    lower::Spoil(pieces, Pipe::kV, scratch, kBlockBytes, Region::Of(dst.address, lower::BytesOf(*dst.format)).bounds());
}

void FillMatTile(Call call, const TileView& dst, uint64_t bits, bool outside) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  const TileFormat& format = *dst.format;
  CheckTile(core, dst, dst.rows, dst.columns);
  Pieces pieces(core);
  if (!outside)
    return pieces.Fill(Pipe::kMte2,
                       Operand::In(Space::kL1, format.type, Region::Of(dst.address, lower::BytesOf(format))), bits);
  // A load has already zeroed the rest of each line's last block.
  const bool along_rows = lower::RunsAlongRows(format);
  const Matrix lines = along_rows ? MatrixOf(dst) : MatrixOf(dst).Transposed();
  const auto as_lines = [&](uint32_t rows, uint32_t columns) {
    std::tie(rows, columns) = lower::InElements(format, rows, columns);
    return along_rows ? std::pair(rows, columns) : std::pair(columns, rows);
  };
  const auto [valid_lines, valid_length] = as_lines(dst.rows, dst.columns);
  auto [all_lines, length] = as_lines(format.rows, format.columns);
  const uint32_t loaded = std::min(length, RoundUp(valid_length, lower::BlockElements(format.type)));
  if (format.compact != pto::CompactMode::Null)
    std::tie(all_lines, length) = std::pair(RoundUp(valid_lines, kFractalRows), loaded);
  lower::FillMatrix(pieces, Pipe::kMte2, lines.From(valid_lines, 0), all_lines - valid_lines, loaded, bits);
  lower::FillMatrix(pieces, Pipe::kMte2, lines.From(0, loaded), all_lines, length - loaded, bits);
}

void CopyRaw(Call call, const void* dst, const void* src, const RawCopy& bursts) {
  Core& core = Core::Enter(call);
  const Pipe pipe = PipeBetween(core, bursts.to, bursts.from);
  if (!lower::RunsHere(core, bursts.from == Space::kGm ? bursts.to : bursts.from)) return;
  const auto side = [&](Space space, const void* pointer, uint64_t pitch) {
    auto address = reinterpret_cast<uint64_t>(pointer);
    if (space != Space::kGm) address = static_cast<uint32_t>(address);
    if (space != Space::kGm && address % kBlockBytes != 0) {
      core.Error(Kind::kMisaligned, "has {} address {}, which must be a multiple of 32", Name(space), address);
    }
    return Operand::In(space, Type::kUint8, Region::Of(address, bursts.bytes, {bursts.count, pitch}));
  };
  Operand to = side(bursts.to, dst, bursts.dst_pitch);
  if (bursts.to == Space::kUb && bursts.from == Space::kL1 && bursts.sub_block != 0) to.address += machine::kSecondUb;
  Instruction copy(Op::kCopy, pipe, to, side(bursts.from, src, bursts.src_pitch));
  if (const lower::Registers& registers = lower::RegistersOf(core);
      bursts.to == Space::kGm && registers.atomic != Atomic::kNone) {
    copy.atomic = registers.atomic;
    copy.dst.type = copy.src[0].type = registers.atomic_type;
  }
  Pieces(core).IssueJoined(copy);
}

// The configuration holds a count, a length and a gap, 16 bits apart; the last two are in blocks.
void FillL1(Call call, const void* dst, uint64_t repeat_config, Type type, uint64_t bits) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  const auto field = [&](int i) { return static_cast<uint32_t>(repeat_config >> 16 * i & 0x7fff); };
  const Region region =
      Region::Of(static_cast<uint32_t>(reinterpret_cast<uint64_t>(dst)), uint64_t{field(1)} * kBlockBytes,
                 {field(0), uint64_t{field(1) + field(2)} * kBlockBytes});
  Pieces(core).Fill(Pipe::kMte2, Operand::In(Space::kL1, type, region), bits);
}

}  // namespace belay
