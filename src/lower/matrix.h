// Matrices in plain and fractal layouts, and moves between any two of them.
#pragma once

#include "lower/operands.h"

namespace belay::lower {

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

  Matrix Transposed() const { return {space, type, address, columns, rows}; }

  Matrix From(uint64_t row, uint64_t column) const {
    Matrix window = *this;
    window.rows.origin += row;
    window.columns.origin += column;
    return window;
  }

  uint64_t At(uint64_t row, uint64_t column) const { return address + rows.Offset(row) + columns.Offset(column); }
};

// How many elements fill a 32-byte block.
constexpr uint32_t BlockElements(Type type) { return kBlockBytes / SizeOf(type); }

struct MoveOptions {
  Pipe pipe;
  Atomic atomic = Atomic::kNone;
  UnitFlag unit_flag = UnitFlag::kOff;
};

// Copies, transposes or converts, as the two layouts and types require.
void MoveMatrix(Pieces& pieces, const MoveOptions& options, const Matrix& dst, const Matrix& src, uint32_t rows,
                uint32_t columns);
void FillMatrix(Pieces& pieces, Pipe pipe, const Matrix& dst, uint32_t rows, uint32_t columns, uint64_t bits);

// A copy from GM into fractals, which also zeroes the rest of the last 32-byte block of each line.
void LoadFractals(Pieces& pieces, const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns);

// C = A B, plus `start` if there is one: an accumulator, or a single row of bias.
void Multiply(Core& core, const Matrix& c, const Matrix& a, const Matrix& b, const Matrix* start, uint32_t m,
              uint32_t n, uint32_t k, UnitFlag unit_flag);

}  // namespace belay::lower
