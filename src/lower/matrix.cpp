#include "lower/matrix.h"

namespace belay::lower {
namespace {

// Indices that lie in one block on both sides, and as many more such stretches, a period apart.
struct Stretch {
  uint32_t first;
  uint32_t length;
  uint32_t repeats;
  uint32_t period;
};

// Block sizes are equal or powers of two, so the larger is a period of both.
template <typename Visit>
void Cut(const Dimension& a, const Dimension& b, uint32_t count, Visit visit) {
  const uint32_t period = std::max(a.block, b.block);
  if (period == 0) return visit(Stretch{0, count, 1, 0});
  const auto room = [](const Dimension& dimension, uint32_t index) -> uint32_t {
    return dimension.block == 0 ? UINT32_MAX : dimension.block - (dimension.origin + index) % dimension.block;
  };
  const auto cover = [&](uint32_t begin, uint32_t end, uint32_t repeats) {
    while (begin < end && repeats > 0) {
      const uint32_t length = std::min({room(a, begin), room(b, begin), end - begin});
      visit(Stretch{begin, length, repeats, period});
      begin += length;
    }
  };
  cover(0, period, count / period);
  cover(count / period * period, count, 1);
}

Axis Within(const Dimension& dimension, const Stretch& stretch) { return {stretch.length, dimension.inner}; }

Axis Across(const Dimension& dimension, const Stretch& stretch) {
  return {stretch.repeats, dimension.Offset(stretch.period) - dimension.Offset(0)};
}

bool RunsAlongColumns(const Matrix& matrix) { return matrix.columns.inner == SizeOf(matrix.type); }

template <typename Visit>
void ForEachPatch(const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns, Visit visit) {
  if (rows == 0 || columns == 0) return;
  Cut(dst.rows, src.rows, rows, [&](const Stretch& row) {
    Cut(dst.columns, src.columns, columns, [&](const Stretch& column) { visit(row, column); });
  });
}

Operand Patch(const Matrix& matrix, const Stretch& row, const Stretch& column, bool along_columns) {
  const Axis lines = along_columns ? Within(matrix.rows, row) : Within(matrix.columns, column);
  const uint64_t bytes = uint64_t{along_columns ? column.length : row.length} * SizeOf(matrix.type);
  return Operand::In(matrix.space, matrix.type,
                     Region::Of(matrix.At(row.first, column.first), bytes, lines, Across(matrix.columns, column),
                                Across(matrix.rows, row)));
}

}  // namespace

void CheckInside(Core& core, const Local& tensor, const Matrix& matrix, uint32_t rows, uint32_t columns, Use use) {
  if (rows == 0 || columns == 0) return;
  const uint64_t first = matrix.At(0, 0);
  Bind(core, tensor, Region::Of(first - tensor.address, matrix.address + matrix.Extent(rows, columns) - first), use);
}

void MoveMatrix(Pieces& pieces, const MoveOptions& options, const Matrix& dst, const Matrix& src, uint32_t rows,
                uint32_t columns) {
  // A single row or column runs both ways; it goes the way of the other side.
  const bool both_ways = RunsAlongColumns(dst) && RunsAlongColumns(dst.Transposed());
  const bool src_along = RunsAlongColumns(src) && (RunsAlongColumns(dst) || !RunsAlongColumns(src.Transposed()));
  const bool dst_along = both_ways ? src_along : RunsAlongColumns(dst);
  const bool converts = dst.type != src.type;
  if (dst_along != src_along && (converts || options.atomic != Atomic::kNone)) {
    const Matrix turned = dst_along ? Matrix::RowMajor(Space::kLatch, src.type, 0, columns)
                                    : Matrix::RowMajor(Space::kLatch, src.type, 0, rows).Transposed();
    MoveMatrix(pieces, {options.pipe, Atomic::kNone, options.unit_flag}, turned, src, rows, columns);
    return MoveMatrix(pieces, {options.pipe, options.atomic}, dst, turned, rows, columns);
  }
  ForEachPatch(dst, src, rows, columns, [&](const Stretch& row, const Stretch& column) {
    const Op op = dst_along != src_along ? Op::kTranspose : converts ? Op::kConvert : Op::kCopy;
    Instruction piece(op, options.pipe, Patch(dst, row, column, dst_along), Patch(src, row, column, src_along));
    piece.atomic = options.atomic;
    piece.unit_flag = options.unit_flag;
    op == Op::kTranspose ? pieces.Issue(piece) : pieces.IssueJoined(piece);
  });
}

void TransposeNibbles(Pieces& pieces, Pipe pipe, const Matrix& dst, const Matrix& src, uint32_t rows,
                      uint32_t columns) {
  const uint32_t height = RoundUp(rows, 2);
  const uint32_t width = RoundUp(columns, 2);
  const Matrix wide = Matrix::RowMajor(Space::kLatch, Type::kInt8, 0, width);
  const Matrix turned = Matrix::RowMajor(Space::kLatch, Type::kInt8, wide.At(height, 0), height);
  // Any nibble survives as an int4. A pair of bytes stands for two, so that both sides have the same shape.
  const auto convert = [&](const Matrix& packed, const Matrix& bytes, uint32_t lines, uint32_t values, bool packs) {
    const Matrix pairs = Matrix::RowMajor(Space::kLatch, Type::kUint16, bytes.address, values / 2);
    ForEachPatch(packed, pairs, lines, values / 2, [&](const Stretch& row, const Stretch& column) {
      const Operand narrow = Operand::In(packed.space, Type::kInt4x2, Patch(packed, row, column, true));
      const Operand widened = Latch(Type::kInt8, Patch(pairs, row, column, true));
      pieces.IssueJoined({Op::kConvert, pipe, packs ? narrow : widened, packs ? widened : narrow});
    });
  };
  FillMatrix(pieces, pipe, wide.From(rows, 0), height - rows, width, 0);
  convert(src, wide, rows, width, false);
  MoveMatrix(pieces, {pipe}, turned.Transposed(), wide, height, width);
  convert(dst, turned, columns, height, true);
}

void FillMatrix(Pieces& pieces, Pipe pipe, const Matrix& dst, uint32_t rows, uint32_t columns, uint64_t bits) {
  ForEachPatch(dst, dst, rows, columns, [&](const Stretch& row, const Stretch& column) {
    pieces.IssueJoined(
        {Op::kFill, pipe, Patch(dst, row, column, RunsAlongColumns(dst)), Operand::Immediate(dst.type, bits)});
  });
}

void LoadFractals(Pieces& pieces, const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns) {
  if (!RunsAlongColumns(dst)) return LoadFractals(pieces, dst.Transposed(), src.Transposed(), columns, rows);
  MoveMatrix(pieces, {Pipe::kMte2}, dst, src, rows, columns);
  FillMatrix(pieces, Pipe::kMte2, dst.From(0, columns), rows, RoundUp(columns, BlockElements(dst.type)) - columns, 0);
}

Matrix Densify(Core& core, uint64_t b, uint32_t k, uint32_t n) {
  const uint32_t lines = RoundUp(n, kFractalRows);
  // Each half of a stored line gives a whole dense one.
  const auto halves = [&](Space space, uint64_t address, uint64_t line_bytes) {
    return Operand::In(space, Type::kInt8,
                       Region::Of(address, line_bytes / 2, {lines, line_bytes}, {2, line_bytes / 2},
                                  {CeilDiv(k, 2 * kBlockBytes), lines * line_bytes}));
  };
  const uint64_t strip_bytes = uint64_t{lines} * kBlockBytes;
  const Region dense = Region::Of(0, kBlockBytes, {lines, kBlockBytes}, {2, strip_bytes},
                                  {CeilDiv(k, 2 * kBlockBytes), 2 * strip_bytes});
  core.Issue({Op::kDensify, Pipe::kM, Latch(Type::kInt8, dense), halves(Space::kL0b, b, kBlockBytes),
              halves(Space::kSparseIndex, b / 4, kBlockBytes / 4)});
  return Matrix::Zn(Space::kLatch, Type::kInt8, 0, n);
}

void Multiply(Core& core, const Matrix& c, const Matrix& a, const Matrix& b, const Matrix* start, uint32_t m,
              uint32_t n, uint32_t k, UnitFlag unit_flag) {
  constexpr uint32_t kLargest = 4095;
  constexpr uint32_t kFewestOrderedFractals = 10;
  if (std::max({m, n, k}) > kLargest)
    core.Fail(Kind::kOperand, "has m, n, k of {}, {}, {}; the limit is {}", m, n, k, kLargest);
  if (m == 0 || n == 0 || k == 0) return;
  const uint32_t k0 = BlockElements(a.type);
  const auto axis = [](const Dimension& dimension, uint32_t count, uint32_t edge) {
    return Axis{CeilDiv(count, edge), dimension.Offset(edge) - dimension.Offset(0)};
  };
  const auto input = [&](const Matrix& lines, uint32_t count) {
    // One row that is not laid out in fractals is a plain vector.
    const uint32_t height = lines.columns.block == 0 && count == 1 ? 1 : kFractalRows;
    return Operand::In(
        lines.space, lines.type,
        Region::Of(lines.At(0, 0), height * kBlockBytes, axis(lines.columns, CeilDiv(k, ValuesPerElement(a.type)), k0),
                   axis(lines.rows, count, kFractalRows)));
  };
  const auto sums = [&](const Matrix& matrix) {
    const uint32_t height = matrix.space == Space::kBias ? 1 : kFractalRows;
    return Operand::In(matrix.space, matrix.type,
                       Region::Of(matrix.At(0, 0), height * kFractalRows * sizeof(float),
                                  axis(matrix.rows, m, kFractalRows), axis(matrix.columns, n, kFractalRows)));
  };
  Instruction mmad(Op::kMmad, Pipe::kM, sums(c), input(a, m), input(b.Transposed(), n));
  if (start != nullptr) mmad.Read(sums(*start));
  mmad.shape = {static_cast<uint16_t>(m), static_cast<uint16_t>(n), static_cast<uint16_t>(k)};
  if (const CubeRegisters& registers = RegistersOf(core).cube; registers.hf32 && a.type == Type::kFloat) {
    mmad.rounding = registers.hf32_ties;
    mmad.shape.mantissa_bits = core.soc().arch == Arch::k2201 ? 11 : 10;
  }
  mmad.in_order = mmad.dst.count[0] * mmad.dst.count[1] >= kFewestOrderedFractals;
  mmad.unit_flag = unit_flag;
  core.Issue(mmad);
}

}  // namespace belay::lower
