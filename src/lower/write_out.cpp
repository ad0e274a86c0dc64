#include "lower/write_out.h"

#include "belay/isa/cube.h"

namespace belay::lower {
namespace {

// Where each stage leaves its result. MoveMatrix keeps the start of the latch for itself.
constexpr uint64_t kRectified = 256 << 10;
constexpr uint64_t kQuantized = 512 << 10;

// Runs an elementwise stage from whole strips of sums into the latch.
Matrix Stage(Pieces& pieces, Instruction stage, const Matrix& src, uint64_t address, uint32_t rows, uint32_t columns) {
  const Matrix dst = Matrix::Nz(Space::kLatch, stage.dst.type, address, rows, kFractalRows);
  const auto strips = [&](const Matrix& matrix) {
    const Axis across = {CeilDiv(columns, kFractalRows), matrix.At(0, kFractalRows) - matrix.At(0, 0)};
    return Operand::In(
        matrix.space, matrix.type,
        Region::Of(matrix.At(0, 0), uint64_t{kFractalRows} * SizeOf(matrix.type), {rows, matrix.rows.inner}, across));
  };
  stage.dst = strips(dst);
  stage.src[0] = strips(src);
  if (stage.sources > 1) stage.src[1].count = stage.dst.count;
  pieces.IssueJoined(stage);
  return dst;
}

// Returns the matrix that remains to be moved, and takes the unit flag out of `move` if L0C has been read.
Matrix Finish(Pieces& pieces, const WriteOutOptions& options, MoveOptions& move, Type to, Matrix sums, uint32_t rows,
              uint32_t columns) {
  const auto run = [&](Instruction stage, uint64_t address) {
    stage.unit_flag = std::exchange(move.unit_flag, UnitFlag::kOff);
    // Unit flags go by whole fractals.
    const uint32_t height = stage.unit_flag == UnitFlag::kOff ? rows : RoundUp(rows, kFractalRows);
    sums = Stage(pieces, stage, sums, address, height, columns);
  };
  const Operand same = Latch(sums.type, {});
  if (options.relu || (move.unit_flag != UnitFlag::kOff && rows % kFractalRows != 0)) {
    run({options.relu ? Op::kRelu : Op::kCopy, Pipe::kFix, same, same}, kRectified);
  }
  if (options.scales) {
    constexpr uint64_t kStripBytes = kFractalRows * sizeof(uint64_t);
    const auto [space, address] = *options.scales;
    const Operand words =
        space == Space::kImmediate
            ? Operand::Immediate(Type::kUint64, address)
            : Operand::In(space, Type::kUint64, Region::Of(address, kStripBytes, {}, {1, kStripBytes}));
    const bool whole = to == Type::kInt8 || to == Type::kUint8 || (to == Type::kInt16 && sums.type == Type::kInt32);
    run({Op::kQuantize, Pipe::kFix, Latch(whole ? to : Type::kFloat, {}), same, words}, kQuantized);
  }
  return sums;
}

}  // namespace

void WriteOut(Pieces& pieces, const WriteOutOptions& options, const Matrix& dst, const Matrix& sums, uint32_t rows,
              uint32_t columns) {
  if (rows == 0 || columns == 0) return;
  MoveOptions move = {Pipe::kFix, options.atomic, options.unit_flag};
  const Matrix finished = Finish(pieces, options, move, dst.type, sums, rows, columns);
  MoveMatrix(pieces, move, dst, finished, rows, columns);
}

void WriteOutFractals(Pieces& pieces, const WriteOutOptions& options, Space space, Type type, uint64_t address,
                      uint64_t strip_bytes, bool splits_channels, const Matrix& sums, uint32_t rows, uint32_t columns) {
  if (rows == 0 || columns == 0) return;
  MoveOptions move = {Pipe::kFix, options.atomic, options.unit_flag};
  const Matrix finished = Finish(pieces, options, move, type, sums, rows, columns);
  const uint32_t size = SizeOf(type);
  const uint32_t strip = OutputStrip(type, splits_channels);
  const uint32_t rest = strip > kFractalRows && columns % strip <= kFractalRows ? columns % strip : 0;
  const uint32_t merged = columns - rest;
  const Matrix dst = {space, type, address, Dimension::Plain(uint64_t{strip} * size),
                      Dimension::Blocked(strip, size, strip_bytes)};
  MoveMatrix(pieces, move, dst, finished, rows, merged);
  MoveMatrix(pieces, move, Matrix::RowMajor(space, type, dst.At(0, merged), kFractalRows), finished.From(0, merged),
             rows, rest);
}

}  // namespace belay::lower
