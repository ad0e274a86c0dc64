// Matrices in plain and fractal layouts, and moves between any two of them.
#pragma once

#include "lower/operands.h"

namespace belay::lower {

constexpr uint32_t kFractalBytes = kFractalRows * kBlockBytes;

// Where an index along one dimension lies: `inner` bytes apart within a block, and blocks `outer` bytes apart.
struct Dimension {
  uint32_t block;  // 0 if there are no blocks
  uint64_t inner;
  uint64_t outer;
  uint64_t origin = 0;

  static Dimension Plain(uint64_t stride) { return {0, stride, 0}; }
  static Dimension Blocked(uint32_t block, uint64_t inner, uint64_t outer) {
    return block == 1 ? Plain(outer) : outer == block * inner ? Plain(inner) : Dimension{block, inner, outer};
  }

  uint64_t Offset(uint64_t index) const {
    index += origin;
    return block == 0 ? index * inner : index / block * outer + index % block * inner;
  }
};

struct Matrix {
  Space space;
  Type type;
  uint64_t address;
  Dimension rows;
  Dimension columns;

  static Matrix RowMajor(Space space, Type type, uint64_t address, uint64_t row_elements) {
    return {space, type, address, Dimension::Plain(row_elements * SizeOf(type)), Dimension::Plain(SizeOf(type))};
  }

  // Columns come in strips of `strip` elements, and each strip holds `height` rows.
  static Matrix Nz(Space space, Type type, uint64_t address, uint64_t height, uint32_t strip) {
    const uint64_t row_bytes = uint64_t{strip} * SizeOf(type);
    return {space, type, address, Dimension::Plain(row_bytes),
            Dimension::Blocked(strip, SizeOf(type), height * row_bytes)};
  }

  // Fractals of 16 rows by 32 bytes follow each other along the rows, which hold `width` elements.
  static Matrix Zz(Space space, Type type, uint64_t address, uint64_t width) {
    const uint32_t strip = kBlockBytes / SizeOf(type);
    return {space, type, address, Dimension::Blocked(kFractalRows, kBlockBytes, CeilDiv(width, strip) * kFractalBytes),
            Dimension::Blocked(strip, SizeOf(type), kFractalBytes)};
  }

  // The layout of L0B, for a matrix of `width` columns.
  static Matrix Zn(Space space, Type type, uint64_t address, uint64_t width) {
    return Nz(space, type, address, RoundUp(width, kFractalRows), kBlockBytes / SizeOf(type)).Transposed();
  }

  Matrix Transposed() const { return {space, type, address, columns, rows}; }

  Matrix From(uint64_t row, uint64_t column) const {
    Matrix window = *this;
    window.rows.origin += row;
    window.columns.origin += column;
    return window;
  }

  uint64_t At(uint64_t row, uint64_t column) const { return address + rows.Offset(row) + columns.Offset(column); }

  // The bytes from `address` to the end of a window that is not empty.
  uint64_t Extent(uint64_t height, uint64_t width) const { return At(height - 1, width - 1) + SizeOf(type) - address; }
};

// How many elements fill a 32-byte block.
constexpr uint32_t BlockElements(Type type) { return kBlockBytes / SizeOf(type); }

constexpr Type SumType(Type input) {
  return input == Type::kInt8 || input == Type::kInt4x2 ? Type::kInt32 : Type::kFloat;
}

// Reports a window of a matrix that leaves the buffer of the tensor that it lies in.
void CheckInside(Core& core, const Local& tensor, const Matrix& matrix, uint32_t rows, uint32_t columns, Use use);

struct MoveOptions {
  Pipe pipe;
  Atomic atomic = Atomic::kNone;
  UnitFlag unit_flag = UnitFlag::kOff;
};

// Copies, transposes or converts, as the two layouts and types require.
void MoveMatrix(Pieces& pieces, const MoveOptions& options, const Matrix& dst, const Matrix& src, uint32_t rows,
                uint32_t columns);
// For two values to a byte: `src` is rows of `columns` values, and `dst` is `columns` rows.
void TransposeNibbles(Pieces& pieces, Pipe pipe, const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns);
void FillMatrix(Pieces& pieces, Pipe pipe, const Matrix& dst, uint32_t rows, uint32_t columns, uint64_t bits);

// A copy from GM into fractals, which also zeroes the rest of the last 32-byte block of each line.
void LoadFractals(Pieces& pieces, const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns);

// Undoes 4:2 sparsity for the Mmad that follows. `b` is the address in L0B of a matrix whose dense form is k by n.
Matrix Densify(Core& core, uint64_t b, uint32_t k, uint32_t n);

// C = A B, plus `start` if there is one: an accumulator, or a single row of bias. `k` counts values, even where two
// share an element. Floats are first rounded to HF32 if the core's registers say so.
void Multiply(Core& core, const Matrix& c, const Matrix& a, const Matrix& b, const Matrix* start, uint32_t m,
              uint32_t n, uint32_t k, UnitFlag unit_flag);

}  // namespace belay::lower
