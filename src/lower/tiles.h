// What the lowerings of PTO's instructions share.
#pragma once

#include "belay/isa/tile.h"
#include "lower/matrix.h"

namespace belay::lower {

[[noreturn]] void FailUnassigned(Core& core);
void ReportOversize(Core& core, const TileView& tile, uint64_t rows, uint64_t columns);

// Checks that the tile has an address and holds this many rows and columns.
inline void CheckTile(Core& core, const TileView& tile, uint64_t rows, uint64_t columns) {
  if (tile.address == kUnassigned) [[unlikely]] {
    FailUnassigned(core);
  }
  if (rows > tile.format->rows || columns > tile.format->columns) [[unlikely]] {
    ReportOversize(core, tile, rows, columns);
  }
}

inline bool IsBoxed(const TileFormat& format) { return format.box_rows * format.box_columns > 1; }

inline uint64_t BytesOf(const TileFormat& format) {
  return uint64_t{format.rows} * format.columns * SizeOf(format.type);
}

Matrix MatrixOf(const TileView& tile);

// A window of an unboxed tile, as one run for each row or, in a column-major tile, each column.
inline Operand Window(const TileView& tile, uint32_t rows, uint32_t columns, uint32_t top = 0, uint32_t left = 0) {
  const TileFormat& format = *tile.format;
  const uint64_t size = SizeOf(format.type);
  if (!format.row_major) {
    std::swap(rows, columns);
    std::swap(top, left);
  }
  const uint64_t pitch = (format.row_major ? format.columns : format.rows) * size;
  return Operand::In(format.space, format.type,
                     Region::Of(tile.address + top * pitch + left * size, columns * size, {rows, pitch}));
}

// The start of a tile that an instruction uses as scratch.
Operand Scratch(Core& core, const TileView& tile, uint64_t bytes);

}  // namespace belay::lower
