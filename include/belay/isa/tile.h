// Entry points behind PTO's tile instructions.
#pragma once

#include "belay/isa/terms.h"

namespace belay {

// What a tile's type says about it. A tile is a grid of boxes, each box_rows by box_columns.
struct TileFormat {
  Space space;
  Type type;
  bool row_major;      // the order of the boxes
  bool box_row_major;  // the order inside a box
  bool compact;        // boxes are packed by the valid shape
  bool padded;
  uint32_t rows;
  uint32_t columns;
  uint32_t box_rows;
  uint32_t box_columns;
  uint64_t pad_bits;
};

struct TileView {
  const TileFormat* format;
  uint32_t address;
  uint32_t rows;  // the valid region
  uint32_t columns;
};

constexpr uint32_t kUnassigned = UINT32_MAX;

struct GlobalView {
  enum class Order : uint8_t { kNd, kDn, kNz };

  const void* data;
  const int64_t* shape;   // five of each
  const int64_t* stride;  // in elements
  Order order;
  Type type;
};

// Returns a pointer whose low 32 bits are the address.
BELAY_ENTRY void* AssignTile(Call call, const TileFormat& format, uint64_t address);
BELAY_ENTRY uint8_t NextTileEventId(Call call, Pipe from, Pipe to);

BELAY_ENTRY void LoadTile(Call call, const TileView& dst, const GlobalView& src);
BELAY_ENTRY void StoreTile(Call call, const GlobalView& dst, const TileView& src, Atomic atomic, uint8_t unit_flag);
// Copies the window of `src` that starts at (row, column) into the valid region of `dst`.
BELAY_ENTRY void ExtractTile(Call call, const TileView& dst, const TileView& src, uint32_t row, uint32_t column);

// A tile or, with no format, a scalar of the destination's type.
struct TileSource {
  TileView tile;
  uint64_t bits;
};
BELAY_ENTRY void MapTile(Call call, Op op, const TileView& dst, const TileSource* sources, uint32_t count);
BELAY_ENTRY void MapPartialTiles(Call call, Op op, const TileView& dst, const TileView& left, const TileView& right);
BELAY_ENTRY void ConvertTile(Call call, const TileView& dst, const TileView& src, Rounding rounding, bool saturate);
BELAY_ENTRY void TransposeTile(Call call, const TileView& dst, const TileView& src, const TileView& scratch);
BELAY_ENTRY void IotaTile(Call call, const TileView& dst, uint64_t first_bits, bool descending,
                          const TileView* scratch);

BELAY_ENTRY void ReduceTileRows(Call call, Op op, const TileView& dst, const TileView& src, const TileView& scratch);
// One source has a value, or a 32-byte block, for each row. With kFill there is only that source.
BELAY_ENTRY void ExpandTileRows(Call call, Op op, const TileView& dst, const TileView& left, const TileView& right,
                                const TileView* scratch);

// `start` is null, an accumulator, or a bias.
BELAY_ENTRY void MultiplyTiles(Call call, const TileView& c, const TileView& a, const TileView& b,
                               const TileView* start, uint8_t unit_flag);

}  // namespace belay
