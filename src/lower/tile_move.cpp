// PTO's loads, stores and moves, and its matrix multiplication.
#include "lower/tiles.h"
#include "lower/type_rules.h"

namespace belay {

using lower::CheckTile;
using lower::Core;
using lower::Dimension;
using lower::Kind;
using lower::Matrix;
using lower::MatrixOf;
using lower::Pieces;
using Order = GlobalView::Order;

namespace {

bool RunsHere(Core& core, const TileView& tile) {
  return core.Runs(tile.format->space == Space::kUb ? CoreKind::kVector : CoreKind::kCube);
}

void CheckGlobal(Core& core, const GlobalView& global) {
  uint64_t invalid = 0;
  for (int i = 0; i < 5; ++i)
    invalid |= static_cast<uint64_t>(global.shape[i]) >> 24 | static_cast<uint64_t>(global.stride[i]) >> 48;
  if (invalid != 0) core.Fail(Kind::kOperand, "has a GlobalTensor with a negative or absurd shape or stride");
}

// A five-dimensional tensor is a series of matrices, which follow each other in the tile: ND ones downwards, the
// others to the right. Visits each with its place in the tile and its size.
template <typename Visit>
void ForEachSlice(Core& core, const GlobalView& global, const TileView& tile, Visit visit) {
  CheckGlobal(core, global);
  const int64_t* shape = global.shape;
  const auto stride = [&](int dimension) {
    return static_cast<uint64_t>(global.stride[dimension]) * SizeOf(global.type);
  };
  // An accumulator is converted on its way out; other tiles move as bits.
  const Type type = tile.format->space == Space::kL0c ? global.type : tile.format->type;
  Matrix slice = {Space::kGm, type, 0, Dimension::Plain(stride(3)), Dimension::Plain(SizeOf(type))};
  uint64_t rows = shape[3];
  uint64_t columns = shape[4];
  std::array<int64_t, 3> counts = {shape[0], shape[1], shape[2]};
  if (global.order == Order::kDn) {
    slice.rows = std::exchange(slice.columns, Dimension::Plain(stride(4)));
  } else if (global.order == Order::kNz) {
    if (!std::has_single_bit(rows) || !std::has_single_bit(columns))
      core.Fail(Kind::kOperand, "has an NZ shape that does not end in a fractal");
    slice.rows = Dimension::Blocked(rows, columns * SizeOf(type), stride(2));
    slice.columns = Dimension::Blocked(columns, SizeOf(type), stride(1));
    rows *= std::exchange(counts[2], 1);
    columns *= std::exchange(counts[1], 1);
  }
  const bool downwards = global.order == Order::kNd;
  const auto slices = static_cast<__uint128_t>(counts[0]) * counts[1] * counts[2];
  if (slices == 1) {
    rows = std::min<uint64_t>(rows, tile.rows);
    columns = std::min<uint64_t>(columns, tile.columns);
  }
  if (rows == 0 || columns == 0 || slices == 0) return;
  if (slices * rows * columns > core.soc().capacity(tile.format->space)) {
    core.Fail(Kind::kOutOfBounds, "has a GlobalTensor that is larger than all of {}", Name(tile.format->space));
  }
  CheckTile(core, tile, downwards ? rows * slices : rows, downwards ? columns : columns * slices);
  const Matrix whole = MatrixOf(tile);
  uint64_t done = 0;
  for (int64_t i = 0; i < counts[0]; ++i) {
    for (int64_t j = 0; j < counts[1]; ++j) {
      for (int64_t k = 0; k < counts[2]; ++k, ++done) {
        slice.address = reinterpret_cast<uint64_t>(global.data) + i * stride(0) + j * stride(1) + k * stride(2);
        visit(downwards ? whole.From(done * rows, 0) : whole.From(0, done * columns), slice, rows, columns);
      }
    }
  }
}

// The common case, one plain matrix on both sides, as a single copy. The tile's side comes first.
std::optional<std::pair<Operand, Operand>> PlainRows(const TileView& tile, const GlobalView& global) {
  const TileFormat& format = *tile.format;
  const int64_t* shape = global.shape;
  if (global.order != Order::kNd || !format.row_major || lower::IsBoxed(format) || tile.address == kUnassigned ||
      shape[0] != 1 || shape[1] != 1 || shape[2] != 1 || shape[3] != tile.rows || shape[4] != tile.columns ||
      tile.rows > format.rows || tile.columns > format.columns || global.stride[3] < 0) {
    return std::nullopt;
  }
  Operand on_chip = lower::Window(tile, tile.rows, tile.columns);
  const uint64_t pitch = global.stride[3] * SizeOf(format.type);
  if (pitch == on_chip.bytes && pitch == on_chip.stride[0]) on_chip.bytes *= std::exchange(on_chip.count[0], 1);
  const Region in_gm = Region::Of(reinterpret_cast<uint64_t>(global.data), on_chip.bytes, {on_chip.count[0], pitch});
  return std::pair(on_chip, Operand::In(Space::kGm, format.type, in_gm));
}

}  // namespace

void LoadTile(Call call, const TileView& dst, const GlobalView& src) {
  Core& core = Core::Enter(call);
  if (!RunsHere(core, dst)) return;
  const TileFormat& format = *dst.format;
  if (const auto plain = format.padded ? std::nullopt : PlainRows(dst, src)) {
    return core.Issue({Op::kCopy, Pipe::kMte2, plain->first, plain->second});
  }
  Pieces pieces(core);
  ForEachSlice(core, src, dst, [&](const Matrix& tile, const Matrix& slice, uint32_t rows, uint32_t columns) {
    if (lower::IsBoxed(format) && src.order != Order::kNz)
      return lower::LoadFractals(pieces, tile, slice, rows, columns);
    lower::MoveMatrix(pieces, {Pipe::kMte2}, tile, slice, rows, columns);
    if (!format.padded || lower::IsBoxed(format)) return;
    // The pad value fills each line up to its next 32-byte boundary.
    const uint32_t length = format.row_major ? columns : rows;
    const Matrix lines = format.row_major ? tile : tile.Transposed();
    lower::FillMatrix(pieces, Pipe::kMte2, lines.From(0, length), format.row_major ? rows : columns,
                      RoundUp(length, lower::BlockElements(format.type)) - length, format.pad_bits);
  });
}

void StoreTile(Call call, const GlobalView& dst, const TileView& src, Atomic atomic, uint8_t unit_flag) {
  Core& core = Core::Enter(call);
  if (!RunsHere(core, src)) return;
  if (const auto plain = PlainRows(src, dst)) {
    Instruction store(Op::kCopy, Pipe::kMte3, plain->second, plain->first);
    store.atomic = atomic;
    return core.Issue(store);
  }
  const Pipe pipe = src.format->space == Space::kL0c ? Pipe::kFix : Pipe::kMte3;
  Pieces pieces(core);
  ForEachSlice(core, dst, src, [&](const Matrix& tile, const Matrix& slice, uint32_t rows, uint32_t columns) {
    lower::MoveMatrix(pieces, {pipe, atomic, static_cast<UnitFlag>(unit_flag)}, slice, tile, rows, columns);
  });
}

void ExtractTile(Call call, const TileView& dst, const TileView& src, uint32_t row, uint32_t column) {
  Core& core = Core::Enter(call);
  const Space to = dst.format->space;
  const Space from = src.format->space;
  const bool feeds_cube = from == Space::kL1 && (to == Space::kL0a || to == Space::kL0b || to == Space::kBias);
  const bool drains_cube = from == Space::kL0c && to == Space::kL1;
  if (!feeds_cube && !drains_cube && (from != Space::kUb || to != Space::kUb)) {
    core.Fail(Kind::kUnsupported, "from {} to {} is not in belay", Name(from), Name(to));
  }
  if (!RunsHere(core, src)) return;
  // The cube is fed whole boxes.
  const auto extent = [&](uint32_t valid, uint32_t box, uint32_t start, uint32_t src_limit) {
    return feeds_cube ? std::max(valid, std::min(RoundUp(valid, box), src_limit - std::min(start, src_limit))) : valid;
  };
  const uint32_t rows = extent(dst.rows, dst.format->box_rows, row, src.format->rows);
  const uint32_t columns = extent(dst.columns, dst.format->box_columns, column, src.format->columns);
  CheckTile(core, dst, dst.rows, dst.columns);
  CheckTile(core, src, uint64_t{row} + rows, uint64_t{column} + columns);
  Pieces pieces(core);
  lower::MoveMatrix(pieces,
                    {feeds_cube    ? Pipe::kMte1
                     : drains_cube ? Pipe::kFix
                                   : Pipe::kV},
                    MatrixOf(dst), MatrixOf(src).From(row, column), rows, columns);
}

void MultiplyTiles(Call call, const TileView& c, const TileView& a, const TileView& b, const TileView* start,
                   uint8_t unit_flag) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  CheckTile(core, a, a.rows, a.columns);
  CheckTile(core, b, a.columns, b.columns);
  CheckTile(core, c, a.rows, b.columns);
  // The instruction knows only m, n and k, and takes each operand to be packed by them.
  const auto packed = [](TileView tile, uint32_t rows, uint32_t columns) {
    TileFormat format = *tile.format;
    format.compact = true;
    Matrix matrix = MatrixOf({&format, tile.address, rows, columns});
    if (format.space == Space::kBias) matrix.rows = Dimension::Plain(0);
    return matrix;
  };
  std::optional<Matrix> first;
  if (start != nullptr) {
    CheckTile(core, *start, 1, b.columns);
    first = packed(*start, a.rows, b.columns);
  }
  lower::Multiply(core, packed(c, a.rows, b.columns), packed(a, a.rows, a.columns), packed(b, a.columns, b.columns),
                  first ? &*first : nullptr, a.rows, b.columns, a.columns, static_cast<UnitFlag>(unit_flag));
}

}  // namespace belay
