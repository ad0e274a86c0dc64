// PTO's loads and stores.
#include "lower/tiles.h"

namespace belay {

using lower::CheckTile;
using lower::Core;
using lower::Dimension;
using lower::Kind;
using lower::Lowering;
using lower::Matrix;
using lower::Pieces;
using lower::SpaceOf;
using pto::Layout;

namespace {

// A five-dimensional tensor is a series of matrices, which follow each other in the tile.
struct Slices {
  Matrix first;
  uint64_t rows;
  uint64_t columns;
  std::array<int64_t, 3> counts;
  bool downwards;
};

Slices SlicesOf(Core& core, const GlobalView& global, Type type) {
  const auto shape = [&](int i) { return static_cast<uint64_t>(global.shape[i]); };
  const auto stride = [&](int i) { return lower::StrideBytes(global, i); };
  const auto blocked = [&](int inner, int outer) {
    if (!std::has_single_bit(shape(inner)))
      core.Fail(Kind::kOperand, "has a GlobalTensor whose shape does not end in a fractal");
    if (inner == 3)
      return Dimension::Blocked(shape(3), CeilDiv(shape(4), ValuesPerElement(type)) * SizeOf(type), stride(outer));
    return Dimension::Blocked(CeilDiv(shape(4), ValuesPerElement(type)), SizeOf(type), stride(outer));
  };
  const auto matrix = [&](Dimension rows, Dimension columns) { return Matrix{Space::kGm, type, 0, rows, columns}; };
  const std::array all = {global.shape[0], global.shape[1], global.shape[2]};
  const std::array<int64_t, 3> outermost = {global.shape[0], 1, 1};
  Slices slices;
  switch (global.layout) {
    case Layout::ND:
      return {matrix(Dimension::Plain(stride(3)), Dimension::Plain(SizeOf(type))), shape(3), shape(4), all, true};
    case Layout::DN:
      return {matrix(Dimension::Plain(SizeOf(type)), Dimension::Plain(stride(4))), shape(3), shape(4), all, false};
    case Layout::NZ:
      return {matrix(blocked(3, 2), blocked(4, 1)), shape(2) * shape(3), shape(1) * shape(4), outermost, false};
    // The scales of B are those of A, transposed.
    case Layout::MX_A_ZZ:
    case Layout::MX_B_NN:
      slices = {matrix(blocked(3, 1), blocked(4, 2)), shape(1) * shape(3), shape(2) * shape(4), outermost, true};
      break;
    case Layout::MX_A_ND:
    case Layout::MX_B_DN:
      slices = {matrix(Dimension::Plain(stride(2)), blocked(4, 3)), shape(2), shape(3) * shape(4), outermost, true};
      break;
    case Layout::MX_A_DN:
    case Layout::MX_B_ND:
      slices = {matrix(Dimension::Plain(stride(3)), blocked(4, 2)), shape(3), shape(2) * shape(4), outermost, true};
      break;
    default:
      core.Fail(Kind::kUnsupported, "between this tile and a GlobalTensor of this layout is not in belay");
  }
  if (global.layout < Layout::MX_B_ND) return slices;
  return {slices.first.Transposed(), slices.columns, slices.rows, outermost, false};
}

// Visits each slice with its place in the tile and its size.
template <typename Visit>
void ForEachSlice(Core& core, const GlobalView& global, const TileView& tile, Visit visit) {
  lower::CheckGlobal(core, global);
  // An accumulator is converted on its way out; other tiles move as bits.
  auto [slice, rows, columns, counts, downwards] =
      SlicesOf(core, global, SpaceOf(tile) == Space::kL0c ? global.type : tile.format->type);
  const auto slices = static_cast<__uint128_t>(counts[0]) * counts[1] * counts[2];
  const bool along_rows = global.layout == Layout::ND;
  if (SpaceOf(tile) == Space::kL0c || global.layout > Layout::NZ) {
    if (slices == 1 || !downwards) rows = std::min<uint64_t>(rows, tile.rows);
    if (slices == 1 || downwards) columns = std::min<uint64_t>(columns, tile.columns);
  } else if (global.layout == Layout::NZ || !lower::IsBoxed(*tile.format)) {
    // The tensor says how many lines there are and the tile how long they are. A2 and A3 keep the gaps between lines.
    const bool turned = global.layout != Layout::NZ && along_rows != tile.format->row_major;
    uint64_t& length = along_rows ? columns : rows;
    const uint64_t valid = along_rows ? tile.columns : tile.rows;
    const uint64_t unit = global.layout == Layout::NZ ? slice.rows.inner : SizeOf(slice.type);
    Dimension& lines = along_rows ? slice.rows : slice.columns;
    uint64_t& pitch = lines.block != 0 ? lines.outer : lines.inner;
    if (lower::Is2201(core) && !turned && pitch >= length * unit) pitch += (valid - length) * unit;
    length = turned ? std::min(length, valid) : valid;
  }
  if (rows == 0 || columns == 0 || slices == 0) return;
  if (slices * rows * columns > 2 * core.soc().capacity(SpaceOf(tile))) {
    core.Fail(Kind::kOutOfBounds, "has a GlobalTensor that is larger than all of {}", Name(SpaceOf(tile)));
  }
  CheckTile(core, tile, downwards ? rows * slices : rows, downwards ? columns : columns * slices);
  std::tie(rows, columns) = lower::InElements(*tile.format, rows, columns);
  const Matrix whole = lower::MatrixOf(tile);
  uint64_t done = 0;
  for (int64_t i = 0; i < counts[0]; ++i) {
    for (int64_t j = 0; j < counts[1]; ++j) {
      for (int64_t k = 0; k < counts[2]; ++k, ++done) {
        slice.address = reinterpret_cast<uint64_t>(global.data) + i * lower::StrideBytes(global, 0) +
                        j * lower::StrideBytes(global, 1) + k * lower::StrideBytes(global, 2);
        visit(downwards ? whole.From(done * rows, 0) : whole.From(0, done * columns), slice, rows, columns);
      }
    }
  }
}

// The common case is one plain matrix on both sides, which is a single copy.
bool IsPlain(const TileView& tile, const GlobalView& global) {
  const TileFormat& format = *tile.format;
  const int64_t* shape = global.shape;
  return global.layout == Layout::ND && format.location == pto::TileType::Vec && format.row_major &&
         !lower::IsBoxed(format) && ValuesPerElement(format.type) == 1 && tile.address != kUnassigned &&
         ((shape[0] ^ 1) | (shape[1] ^ 1) | (shape[2] ^ 1) | (shape[3] ^ tile.rows) | (shape[4] ^ tile.columns)) == 0 &&
         tile.rows <= format.rows && tile.columns <= format.columns && global.stride[3] >= 0;
}

void DescribePlain(const TileView& tile, const GlobalView& global, Operand& in_ub, Operand& in_gm) {
  const Type type = tile.format->type;
  const uint64_t pitch = global.stride[3] * SizeOf(type);
  in_ub = lower::Window(tile, tile.rows, tile.columns);
  if (pitch == in_ub.bytes && pitch == in_ub.stride[0]) in_ub.bytes *= std::exchange(in_ub.count[0], 1);
  in_gm = Operand::In(Space::kGm, type,
                      Region::Of(reinterpret_cast<uint64_t>(global.data), in_ub.bytes, {in_ub.count[0], pitch}));
}

void CheckLayouts(Core& core, const TileView& tile, const GlobalView& global) {
  const TileFormat& format = *tile.format;
  const Space space = SpaceOf(tile);
  if (space != Space::kUb && space != Space::kL1)
    core.Fail(Kind::kOperand, "cannot reach {}; go through a Mat tile", Name(space));
  if (space == Space::kL1 || format.rows == 1 || format.columns == 1) return;
  const Layout own = lower::IsBoxed(format) ? Layout::NZ : format.row_major ? Layout::ND : Layout::DN;
  if (global.layout != own) {
    core.Error(Kind::kOperand, "cannot change the layout of a Vec tile; give the GlobalTensor Layout::{}",
               std::array{"ND", "DN", "NZ"}[Index(own)]);
  }
}

[[gnu::noinline]] void LoadSlices(Core& core, const TileView& dst, const GlobalView& src) {
  const TileFormat& format = *dst.format;
  if (format.convolution) return lower::LoadConvTile(core, dst, src);
  CheckLayouts(core, dst, src);
  Pieces pieces(core);
  ForEachSlice(core, src, dst, [&](const Matrix& tile, const Matrix& slice, uint32_t rows, uint32_t columns) {
    if (lower::IsBoxed(format) && src.layout <= Layout::DN)
      return lower::LoadFractals(pieces, tile, slice, rows, columns);
    lower::MoveMatrix(pieces, {Pipe::kMte2}, tile, slice, rows, columns);
    if (lower::IsBoxed(format) || (!format.padded && SpaceOf(dst) == Space::kUb)) return;
    // The pad value fills each line up to its next 32-byte boundary.
    const uint32_t length = format.row_major ? columns : rows;
    const Matrix lines = format.row_major ? tile : tile.Transposed();
    lower::FillMatrix(pieces, Pipe::kMte2, lines.From(0, length), format.row_major ? rows : columns,
                      RoundUp(length, lower::BlockElements(format.type)) - length, format.pad_bits);
  });
}

[[gnu::noinline]] void StoreSlices(Core& core, const GlobalView& dst, const TileView& src, const TileDrain& drain) {
  const bool sums = SpaceOf(src) == Space::kL0c;
  if (drain.scales != kUnassigned && lower::Is2201(core)) core.pipes().Barrier(Pipe::kFix);
  if (sums && dst.layout > Layout::NZ) return lower::StoreFeatureMap(core, dst, src, drain);
  if (!sums) CheckLayouts(core, src, dst);
  if (SpaceOf(src) == Space::kL1 && !lower::Is2201(core)) {
    core.Error(Kind::kOperand, "cannot store a Mat tile on {}; move it through a Vec tile", core.soc().name);
  }
  Pieces pieces(core);
  ForEachSlice(core, dst, src, [&](const Matrix& tile, const Matrix& slice, uint32_t rows, uint32_t columns) {
    if (sums) return lower::Drain(pieces, lower::FromColumn(drain, tile.columns.origin), slice, tile, rows, columns);
    lower::MoveMatrix(pieces, {Pipe::kMte3, static_cast<Atomic>(drain.atomic)}, slice, tile, rows, columns);
  });
}

[[gnu::noinline]] void LoadVec(Core& core, const TileView& dst, const GlobalView& src) {
  if (dst.format->padded || !IsPlain(dst, src)) return LoadSlices(core, dst, src);
  Instruction load(Op::kCopy, Pipe::kMte2, {});
  DescribePlain(dst, src, load.dst, load.src[load.sources++]);
  core.Issue(load);
}

[[gnu::noinline]] void StoreVec(Core& core, const GlobalView& dst, const TileView& src, const TileDrain& drain) {
  if (!IsPlain(src, dst)) return StoreSlices(core, dst, src, drain);
  Instruction store(Op::kCopy, Pipe::kMte3, {});
  DescribePlain(src, dst, store.src[store.sources++], store.dst);
  store.atomic = static_cast<Atomic>(drain.atomic);
  core.Issue(store);
}

[[gnu::always_inline]] inline lower::Fingerprint FingerprintOf(Lowering lowering, const TileView& tile,
                                                               const GlobalView& global, pto::AtomicType atomic) {
  lower::Fingerprint print =
      lower::FingerprintOf(lowering, reinterpret_cast<uint64_t>(global.constant ? global.shape : nullptr),
                           global.layout, global.type, atomic);
  lower::AddTile(print, tile, reinterpret_cast<uint64_t>(global.constant ? global.stride : nullptr));
  if (global.constant) return print;
#pragma GCC unroll 5
  for (int i = 0; i < 5; ++i) print.Add(global.shape[i], global.stride[i]);
  return print;
}

}  // namespace

void lower::CheckGlobal(Core& core, const GlobalView& global) {
  uint64_t invalid = 0;
  for (int i = 0; i < 5; ++i) {
    invalid |= static_cast<uint64_t>(global.shape[i]) >> 31 | static_cast<uint64_t>(global.stride[i]) >> 48;
  }
  if (invalid != 0) core.Fail(Kind::kOperand, "has a GlobalTensor with a negative or absurd shape or stride");
}

Matrix lower::MatrixOf(Core& core, const GlobalView& global) {
  CheckGlobal(core, global);
  Matrix matrix = SlicesOf(core, global, global.type).first;
  matrix.address = reinterpret_cast<uint64_t>(global.data);
  return matrix;
}

void LoadTile(Call call, const TileView& dst, const GlobalView& src) {
  Core& core = Core::Enter(call);
  if (!lower::RunsHere(core, SpaceOf(dst))) return;
  if (SpaceOf(dst) != Space::kUb || dst.format->convolution) return LoadSlices(core, dst, src);
  core.LowerOrReplay(FingerprintOf(Lowering::kLoadTile, dst, src, {}), src.data, [&] { LoadVec(core, dst, src); });
}

void StoreTile(Call call, const GlobalView& dst, const TileView& src, const TileDrain& drain) {
  Core& core = Core::Enter(call);
  if (!lower::RunsHere(core, SpaceOf(src))) return;
  if (SpaceOf(src) != Space::kUb || src.format->convolution) return StoreSlices(core, dst, src, drain);
  core.LowerOrReplay(FingerprintOf(Lowering::kStoreTile, src, dst, drain.atomic), dst.data,
                     [&] { StoreVec(core, dst, src, drain); });
}

// The data passes through the tile, which afterwards holds nothing that a program may rely on.
void PrefetchTile(Call call, const TileView& dst, const GlobalView& src) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::CheckGlobal(core, src);
  Pieces pieces(core);
  lower::Spoil(pieces, Pipe::kMte2, dst, src.shape[3] * src.shape[4] * SizeOf(src.type), {});
}

}  // namespace belay
