#include "lower/tiles.h"

namespace belay {
namespace lower {

void FailUnassigned(Core& core) { core.Fail(Kind::kOperand, "has a tile that TASSIGN has not placed"); }

void ReportOversize(Core& core, const TileView& tile, uint64_t rows, uint64_t columns) {
  if (rows == 0 || columns == 0) return;
  core.Error(Kind::kOutOfBounds, "covers {} x {} elements of a {} x {} tile", rows, columns, tile.format->rows,
             tile.format->columns);
}

Matrix MatrixOf(const TileView& tile) {
  const TileFormat& format = *tile.format;
  const uint64_t size = SizeOf(format.type);
  const uint64_t box = size * format.box_rows * format.box_columns;
  const uint64_t down = CeilDiv(format.compact ? tile.rows : format.rows, format.box_rows);
  const uint64_t across = CeilDiv(format.compact ? tile.columns : format.columns, format.box_columns);
  return {format.space, format.type, tile.address,
          Dimension::Blocked(format.box_rows, format.box_row_major ? format.box_columns * size : size,
                             format.row_major ? across * box : box),
          Dimension::Blocked(format.box_columns, format.box_row_major ? size : format.box_rows * size,
                             format.row_major ? box : down * box)};
}

Operand Scratch(Core& core, const TileView& tile, uint64_t bytes) {
  CheckTile(core, tile, 0, 0);
  return Operand::In(tile.format->space, Type::kUint8,
                     Region::Of(tile.address, std::min(bytes, BytesOf(*tile.format))));
}

}  // namespace lower

void* AssignTile(Call call, const TileFormat& format, uint64_t address) {
  lower::Core& core = lower::Core::Enter(call);
  if (core.memory().NearUb(address)) address = static_cast<uint32_t>(address);
  const uint32_t capacity = core.soc().capacity(format.space);
  const uint64_t end = Region::Of(address, lower::BytesOf(format)).end();
  if (end > capacity) {
    core.Error(lower::Kind::kCapacity, "places a tile at {} bytes {}..{}, but {} has {} bytes of it",
               Name(format.space), address, end - 1, core.soc().name, capacity);
  }
  constexpr std::array<uint32_t, kOnChipSpaces> kAlignments = {32, 32, 512, 512, 64, 64, 1};
  if (const uint32_t alignment = kAlignments[Index(format.space)]; address % alignment != 0) {
    core.Error(lower::Kind::kMisaligned, "places a tile at {} address {}, which must be a multiple of {}",
               Name(format.space), address, alignment);
  }
  const auto base = format.space == Space::kUb ? reinterpret_cast<uintptr_t>(core.memory().base(Space::kUb)) : 0;
  return reinterpret_cast<void*>(base + std::min<uint64_t>(address, kUnassigned - 1));
}

uint8_t NextTileEventId(Call call, Pipe from, Pipe to) {
  return lower::RegistersOf(lower::Core::Enter(call)).tile_events_made[Index(from)][Index(to)]++ % kFlagIds;
}

}  // namespace belay
