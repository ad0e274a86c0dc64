// Entry points behind PTO's tile instructions.
#pragma once

#include "belay/isa/core.h"
#include "belay/isa/tile_terms.h"

namespace belay {

// What a tile's type says about it. A tile is a grid of boxes, each box_rows by box_columns.
struct TileFormat {
  pto::TileType location;
  Type type;
  bool row_major;      // the order of the boxes
  bool box_row_major;  // the order inside a box
  bool padded;
  bool convolution;  // this is a ConvFormat
  pto::CompactMode compact;
  uint32_t rows;
  uint32_t columns;
  uint32_t box_rows;
  uint32_t box_columns;
  uint64_t pad_bits;
};

// The largest and the lowest value are infinities where the type has them.
constexpr uint64_t PadBits(Type type, pto::PadValue pad) {
  const uint64_t ones = UINT64_MAX >> (64 - 8 * SizeOf(type));
  if (pad >= pto::PadValue::CustomBase) return static_cast<uint32_t>(pad) & ones;
  if (pad <= pto::PadValue::Zero) return 0;
  const bool largest = pad == pto::PadValue::Max;
  const uint64_t sign = largest ? 0 : ones / 2 + 1;
  switch (type) {
    case Type::kHalf:
      return sign | 0x7c00;
    case Type::kBfloat16:
      return sign | 0x7f80;
    case Type::kFloat:
      return sign | 0x7f800000;
    case Type::kInt8:
    case Type::kInt16:
    case Type::kInt32:
    case Type::kInt64:
      return largest ? ones / 2 : sign;
    default:
      return largest && HasArithmetic(type) ? ones : 0;
  }
}

// A ConvTile, which as a TileFormat is one row.
struct ConvFormat : TileFormat {
  pto::Layout layout;
  int dimensions;
  int64_t shape[6];
  uint8_t pads[4] = {};  // left, right, top, bottom
  uint16_t height = 0, width = 0, channels = 0;
  uint16_t filter_height = 1, filter_width = 1;
  uint16_t dilation_height = 1, dilation_width = 1;
  uint16_t stride_height = 1, stride_width = 1;
  uint16_t repeat_stride = 0, repeats = 1, repeat_mode = 0;
  uint16_t dst_stride = 0, dst_row = 0;
  bool transpose = false;
};

struct TileView {
  const TileFormat* format;
  uint32_t address;
  uint32_t rows;  // the valid region
  uint32_t columns;
  bool k_aligned;
};

constexpr uint32_t kUnassigned = UINT32_MAX;

struct GlobalView {
  const void* data;
  const int64_t* shape;   // five of each
  const int64_t* stride;  // in elements
  pto::Layout layout;
  Type type;
  bool constant = false;  // the shape and the strides are, so that their addresses stand for them
};

// Returns a pointer whose low 32 bits are the tile's address.
BELAY_ENTRY void* AssignTile(Call call, const TileFormat& format, uint64_t address);

BELAY_ENTRY uint8_t NextTileEventId(Call call, Pipe from, Pipe to);

// `cores` of 0 means all of them.
BELAY_ENTRY void MeetAtCounter(Call call, Parties parties, void* counter, int32_t cores);

// A tile or, with no format, a scalar or an option.
struct TileOperand {
  TileView tile;
  uint64_t bits;
};

// Any instruction of the vector unit. The destination comes first; the rest follow as pto/vector.h lists them.
BELAY_ENTRY void ComputeTiles(Call call, pto::Op op, const TileOperand* operands, uint32_t count);

// How an accumulator is converted on its way out.
struct TileDrain {
  pto::AtomicType atomic = {};
  pto::ReluPreMode relu = {};
  pto::STPhase phase = {};
  pto::AccToVecMode split = {};
  bool scaled = false;
  uint64_t scale = 0;
  uint32_t scales = kUnassigned;  // the address in FB of one for each column
};

BELAY_ENTRY void LoadTile(Call call, const TileView& dst, const GlobalView& src);
BELAY_ENTRY void StoreTile(Call call, const GlobalView& dst, const TileView& src, const TileDrain& drain);
BELAY_ENTRY void PrefetchTile(Call call, const TileView& dst, const GlobalView& src);

BELAY_ENTRY void PrintTile(Call call, const TileView& tile, pto::PrintFormat format);
BELAY_ENTRY void PrintGlobal(Call call, const GlobalView& global, pto::PrintFormat format);

// An extraction takes a window of the source that starts at (row, column); an insertion fills one of the destination.
enum class TileMove : uint8_t { kWhole, kExtract, kInsert };
BELAY_ENTRY void MoveTile(Call call, TileMove move, const TileView& dst, const TileView& src, uint32_t row,
                          uint32_t column, const TileDrain& drain);
// Lays out MX exponents for the cube. Their groups run along rows if `axis` is 1.
BELAY_ENTRY void RepackExponents(Call call, const TileView& dst, const TileView& src, const TileView& scratch,
                                 int axis);
// Fills a whole Mat tile or, if `outside`, what its valid region leaves.
BELAY_ENTRY void FillMatTile(Call call, const TileView& dst, uint64_t bits, bool outside);

// MGATHER and MSCATTER.
struct TableAccess {
  enum class Outside : uint8_t { kUndefined, kClamp, kWrap, kIgnore };

  pto::Coalesce unit = {};
  Outside outside = {};
  Atomic atomic = {};
};
BELAY_ENTRY void GatherFromTable(Call call, const TileView& dst, const GlobalView& table, const TileView& indices,
                                 TableAccess access);
BELAY_ENTRY void GatherToMatTile(Call call, const TileView& dst, const GlobalView& table, const GlobalView& indices,
                                 const void* scratch, TableAccess access);
BELAY_ENTRY void ScatterToTable(Call call, const GlobalView& table, const TileView& src, const TileView& indices,
                                TableAccess access);

// `start` is an accumulator or a bias. It and the scales have no format if they are absent.
struct TileProduct {
  TileView c, a, b, start, a_scales, b_scales;
  pto::AccPhase phase;
  bool gemv;
};
BELAY_ENTRY void MultiplyTiles(Call call, const TileProduct& product);
BELAY_ENTRY void SetTileTf32(Call call, bool on, pto::RoundMode mode);

// Which of a ConvTile's settings an instruction puts in the core's registers.
enum class ConvSetting : uint8_t { kFeatureMap, kPadding, kRepeat };
BELAY_ENTRY void SetConvolution(Call call, ConvSetting setting, const ConvFormat& format, pto::SetFmatrixMode mode);
BELAY_ENTRY void UnfoldTile(Call call, const TileView& dst, const TileView& src, uint32_t row, uint32_t column,
                            pto::SetFmatrixMode mode);

// The 950's vector registers, each named by the address of its variable. `bytes` are the leading ones.
BELAY_ENTRY void FillRegister(Call call, const void* name, uint32_t bytes, Type type, uint64_t bits);
BELAY_ENTRY void MoveRegister(Call call, const void* name, bool stores, uint32_t address, uint32_t bytes,
                              uint32_t alignment);

BELAY_ENTRY void FillL1(Call call, const void* dst, uint64_t repeat_config, Type type, uint64_t bits);

}  // namespace belay
