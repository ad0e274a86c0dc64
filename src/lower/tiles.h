// What the lowerings of PTO's instructions share.
#pragma once

#include <map>

#include "belay/isa/tile.h"
#include "lower/write_out.h"

namespace belay::lower {

// How a tile of the cube, of this full shape, was last filled.
struct Filling {
  uint32_t rows;
  uint32_t columns;
  Matrix layout;
};

struct TileRegisters : Core::Registers {
  uint8_t events_made[kPipes][kPipes] = {};
  std::vector<const void*> vector_registers;
  std::map<std::pair<Space, uint64_t>, Filling> fillings;
};

TileRegisters& TileRegistersOf(Core& core);

inline bool Is2201(const Core& core) { return core.soc().arch == Arch::k2201; }

inline constexpr std::array kSpacesOfTiles = {Space::kUb,       Space::kL1,       Space::kL0a,     Space::kL0b,
                                              Space::kL0c,      Space::kBias,     Space::kFixpipe, Space::kL0aScale,
                                              Space::kL0bScale, Space::kImmediate};
constexpr Space SpaceOf(pto::TileType location) { return kSpacesOfTiles[Index(location)]; }
inline Space SpaceOf(const TileView& tile) { return SpaceOf(tile.format->location); }

inline bool RunsHere(Core& core, Space space) {
  return core.Runs(space == Space::kUb ? CoreKind::kVector : CoreKind::kCube);
}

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

// A format is a constant of the tile's type, unless it is a ConvTile's.
[[gnu::always_inline]] inline void AddTile(Fingerprint& call, const TileView& tile, uint64_t extra = 0) {
  call.Add(reinterpret_cast<uint64_t>(tile.format), Pair(tile.address, tile.k_aligned ? 1 : 0));
  call.Add(Pair(tile.rows, tile.columns), extra);
}

inline bool IsBoxed(const TileFormat& format) { return format.box_rows * format.box_columns > 1; }
// Whether neighbours in memory are neighbours in a row.
inline bool RunsAlongRows(const TileFormat& format) {
  return IsBoxed(format) ? format.box_row_major : format.row_major;
}

// Whether the tile's shape counts two values to a byte. A plain tile of int4b_t has a byte of room for each.
inline bool IsPacked(const TileFormat& format) {
  return ValuesPerElement(format.type) == 2 && (IsBoxed(format) || format.type != Type::kInt4x2);
}

uint64_t BytesOf(const TileFormat& format);

// Where two values share a byte, the matrix counts bytes.
Matrix MatrixOf(const TileView& tile);
// The same as if the tile were no larger than this.
Matrix Packed(const TileView& tile, uint32_t rows, uint32_t columns);

// Remembers the layout, so that a product can tell whether it reads the tile the same way.
void NoteFilling(Core& core, const TileView& tile, const Matrix& layout);

// Rows and columns as the tile's matrix counts them.
inline std::pair<uint32_t, uint32_t> InElements(const TileFormat& format, uint32_t rows, uint32_t columns) {
  const uint32_t values = ValuesPerElement(format.type);
  return RunsAlongRows(format) ? std::pair(rows, CeilDiv(columns, values)) : std::pair(CeilDiv(rows, values), columns);
}

// A window of an unboxed tile in UB, as one run for each row or, in a column-major tile, each column.
inline Operand Window(const TileView& tile, uint32_t rows, uint32_t columns, uint32_t top = 0, uint32_t left = 0) {
  const TileFormat& format = *tile.format;
  const uint64_t size = SizeOf(format.type);
  if (!format.row_major) {
    std::swap(rows, columns);
    std::swap(top, left);
  }
  const uint64_t pitch = (format.row_major ? format.columns : format.rows) * size;
  return Operand::In(Space::kUb, format.type,
                     Region::Of(tile.address + top * pitch + left * size, columns * size, {rows, pitch}));
}

// Puts numbers that a lowering has worked out into a dense operand in the latch, which it returns.
Operand Deposit(Pieces& pieces, Pipe pipe, const Operand& latch, std::span<const uint32_t> numbers);

// Spoils the start of a scratch tile, unless the result lies there too.
void Spoil(Pieces& pieces, Pipe pipe, const TileView& scratch, uint64_t bytes, Range result);

void CheckGlobal(Core& core, const GlobalView& global);
inline uint64_t StrideBytes(const GlobalView& global, int dimension) {
  return static_cast<uint64_t>(global.stride[dimension]) * SizeOf(global.type) / ValuesPerElement(global.type);
}
// The first matrix of the tensor.
Matrix MatrixOf(Core& core, const GlobalView& global);

// Moves sums out of L0C.
void Drain(Pieces& pieces, const TileDrain& drain, const Matrix& dst, const Matrix& sums, uint32_t rows,
           uint32_t columns);

inline TileDrain FromColumn(TileDrain drain, uint64_t column) {
  if (drain.scales != kUnassigned) drain.scales += column * sizeof(uint64_t);
  return drain;
}

// Loads and stores between the layouts of feature maps and filters.
void LoadConvTile(Core& core, const TileView& dst, const GlobalView& src);
void StoreFeatureMap(Core& core, const GlobalView& dst, const TileView& sums, const TileDrain& drain);
// A filter in FRACTAL_Z as the matrix that it is to the cube.
TileFormat FilterFormat(Core& core, const TileView& filter);

}  // namespace belay::lower
