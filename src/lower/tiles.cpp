// Where tiles are, and how they are laid out.
#include "lower/tiles.h"

#include <numeric>

#include "lower/indexed.h"

namespace belay {
namespace lower {
namespace {

uint32_t AlignmentOf(pto::TileType location) {
  return std::array{32, 32, 512, 512, 64, 64, 64, 32, 32, 1}[Index(location)];
}

void* PointerTo(Core& core, pto::TileType location, uint64_t address) {
  const auto base = location == pto::TileType::Vec ? reinterpret_cast<uintptr_t>(core.memory().base(Space::kUb)) : 0;
  return reinterpret_cast<void*>(base + std::min<uint64_t>(address, kUnassigned - 1));
}

}  // namespace

TileRegisters& TileRegistersOf(Core& core) {
  auto& registers = RegistersOf(core).tiles;
  if (!registers) registers = std::make_unique<TileRegisters>();
  return static_cast<TileRegisters&>(*registers);
}

void FailUnassigned(Core& core) { core.Fail(Kind::kOperand, "has a tile that TASSIGN has not placed"); }

void ReportOversize(Core& core, const TileView& tile, uint64_t rows, uint64_t columns) {
  if (rows == 0 || columns == 0) return;
  core.Error(Kind::kOutOfBounds, "covers {} x {} elements of a {} x {} tile", rows, columns, tile.format->rows,
             tile.format->columns);
}

uint64_t BytesOf(const TileFormat& format) {
  if (!format.convolution) {
    return uint64_t{format.rows} * format.columns * SizeOf(format.type) / (IsPacked(format) ? 2 : 1);
  }
  const auto& conv = static_cast<const ConvFormat&>(format);
  return std::accumulate(conv.shape, conv.shape + conv.dimensions, uint64_t{SizeOf(format.type)},
                         [](uint64_t bytes, int64_t extent) { return bytes * std::max<int64_t>(extent, 1); });
}

Matrix Packed(const TileView& tile, uint32_t rows, uint32_t columns) {
  const TileFormat& format = *tile.format;
  const Space space = SpaceOf(tile);
  // The single row of a matrix-vector product has no boxes.
  if (format.rows == 1 && space == Space::kL0a)
    return Matrix::RowMajor(space, format.type, tile.address, format.columns);
  if (IsPacked(format)) std::tie(rows, columns) = InElements(format, rows, columns);
  const uint64_t size = SizeOf(format.type);
  const uint64_t line = format.box_columns * size;
  const uint64_t box = line * format.box_rows;
  // In UB, a strip of boxes may end inside one.
  const uint64_t strip = space == Space::kUb ? rows * line : CeilDiv(rows, format.box_rows) * box;
  return {space, format.type, tile.address,
          Dimension::Blocked(format.box_rows, format.box_row_major ? line : size,
                             format.row_major ? CeilDiv(columns, format.box_columns) * box : box),
          Dimension::Blocked(format.box_columns, format.box_row_major ? size : format.box_rows * size,
                             format.row_major ? box : strip)};
}

Matrix MatrixOf(const TileView& tile) {
  const TileFormat& format = *tile.format;
  const uint32_t rows = RoundUp(tile.rows, format.box_rows);
  if (!IsBoxed(format)) return Packed(tile, format.rows, format.columns);
  if (format.compact == pto::CompactMode::RowPlusOne) return Packed(tile, rows + 1, format.columns);
  if (format.compact != pto::CompactMode::Normal) return Packed(tile, format.rows, format.columns);
  return Packed(tile, rows,
                tile.k_aligned && format.type == Type::kFloat ? RoundUp(tile.columns, kFractalRows) : tile.columns);
}

void NoteFilling(Core& core, const TileView& tile, const Matrix& layout) {
  if (core.checked()) {
    TileRegistersOf(core).fillings.insert_or_assign({layout.space, tile.address},
                                                    Filling{tile.format->rows, tile.format->columns, layout});
  }
}

Operand Deposit(Pieces& pieces, Pipe pipe, const Operand& latch, std::span<const uint32_t> numbers) {
  pieces.Fill(pipe, latch, 0);  // so that they count as written
  std::copy_n(std::as_bytes(numbers).data(), numbers.size_bytes(),
              const_cast<std::byte*>(Settled(pieces.core(), pipe, latch)));
  return latch;
}

void Spoil(Pieces& pieces, Pipe pipe, const TileView& scratch, uint64_t bytes, Range result) {
  CheckTile(pieces.core(), scratch, 0, 0);
  const Region spoilt = Region::Of(scratch.address, std::min(bytes, BytesOf(*scratch.format)));
  if (!spoilt.bounds().Meets(result)) pieces.Poison(pipe, Operand::In(Space::kUb, Type::kUint8, spoilt));
}

}  // namespace lower

using lower::Core;
using lower::Kind;

void* AssignTile(Call call, const TileFormat& format, uint64_t address) {
  Core& core = Core::Enter(call);
  const Space space = lower::SpaceOf(format.location);
  if (space == Space::kImmediate) core.Fail(Kind::kUnsupported, "of a Ctrl tile is not in belay");
  if (core.memory().NearUb(address)) address = static_cast<uint32_t>(address);
  const uint32_t capacity = core.soc().capacity(space);
  const uint64_t end = Region::Of(address, lower::BytesOf(format)).end();
  if (end > capacity) {
    core.Error(Kind::kCapacity, "places a tile at {} bytes {}..{}, but {} has {} bytes of it", Name(space), address,
               end - 1, core.soc().name, capacity);
  }
  if (const uint32_t alignment = lower::AlignmentOf(format.location); address % alignment != 0) {
    core.Error(Kind::kMisaligned, "places a tile at {} address {}, which must be a multiple of {}", Name(space),
               address, alignment);
  }
  return lower::PointerTo(core, format.location, address);
}

// The counter must exist; belay keeps the count itself.
void MeetAtCounter(Call call, Parties parties, void* counter, int32_t cores) {
  Core& core = Core::Enter(call);
  const machine::Grid& grid = core.launch().plan.grid;
  const auto members = (parties != Parties::kCubes ? grid.Members(CoreKind::kVector) : 0) |
                       (parties != Parties::kVectors ? grid.Members(CoreKind::kCube) : 0);
  if ((members >> core.id() % grid.width() & 1) == 0) return;
  const int64_t in_block = std::popcount(static_cast<uint32_t>(members));
  if (parties == Parties::kAll && (grid.cubes == 0 || grid.vectors == 0) && cores > grid.blocks * in_block)
    core.Fail(Kind::kUnsupported, "with the cores of another launch is not in belay");
  if (cores < 0 || cores > grid.blocks * in_block)
    core.Fail(Kind::kDeadlock, "waits for {} cores of {}", cores, grid.blocks * in_block);
  if (cores % in_block != 0) core.Fail(Kind::kUnsupported, "of some cores of a block is not in belay");
  const machine::CoreSet everyone = {0, cores == 0 ? grid.blocks : static_cast<uint32_t>(cores / in_block),
                                     static_cast<uint8_t>(members)};
  core.pipes().Barrier(Pipe::kAll);
  core.AccessGm(reinterpret_cast<uint64_t>(counter), sizeof(int32_t), lower::Use::kRead);
  core.pipes().Signal(Pipe::kS, {everyone, everyone, machine::CrossCore::kSoftwareChannel});
  core.pipes().Receive(Pipe::kS, machine::CrossCore::kSoftwareChannel);
}

uint8_t NextTileEventId(Call call, Pipe from, Pipe to) {
  return lower::TileRegistersOf(Core::Enter(call)).events_made[Index(from)][Index(to)]++ % kFlagIds;
}

}  // namespace belay
