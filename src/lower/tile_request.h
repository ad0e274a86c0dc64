// One call of a PTO instruction on the vector unit, and the steps from which its lowering is put together.
#pragma once

#include "lower/tiles.h"
#include "lower/type_rules.h"

namespace belay::lower {

class TileRequest;

struct TileRule {
  // How A2 and A3 carry the instruction out, which decides what it orders. The 950 does each in one vector function.
  enum class Style : uint8_t {
    kDirect,
    kStaged,          // several vector instructions, with barriers between them
    kScalar,          // through the scalar unit, with flags from and to the vector pipe
    kScalarIntegers,  // staged for floats
  };

  void (*lower)(TileRequest&) = nullptr;
  Types types = {};  // on A2 and A3
  Op op = Op::kCopy;
  Style style = Style::kDirect;
  Op then = Op::kCopy;
  std::array<uint8_t, 3> sources = {1, 2, 0};
};

class TileRequest {
 public:
  TileRequest(Core& core, const TileRule& rule, std::span<const TileOperand> operands)
      : core(core), rule(rule), operands_(operands), pieces_(core) {}

  size_t size() const { return operands_.size(); }
  bool IsTile(size_t i) const { return i < size() && tile(i).format != nullptr; }
  const TileView& tile(size_t i) const { return operands_[i].tile; }
  const TileView& dst() const { return tile(0); }
  Type type(size_t i) const { return tile(i).format->type; }
  uint64_t bits(size_t i) const { return operands_[i].bits; }
  Pipe pipe() const { return pipe_; }
  Pieces& pieces() { return *pieces_; }

  // Checks the type that the instruction computes in, and makes the flags that the chip makes first.
  void Start(Type type) { Start(type, rule.style); }
  void Start(Type type, TileRule::Style style) {
    if (style != TileRule::Style::kDirect || !rule.types.Has(type)) StartUnusually(type, style);
  }
  void Finish() {
    if (staged_ || pipe_ == Pipe::kS) FinishUnusually();
  }

  // A checked window of a tile.
  Operand Part(size_t i, uint32_t rows, uint32_t columns, uint32_t top = 0, uint32_t left = 0) {
    const TileView& view = tile(i);
    CheckTile(core, view, uint64_t{top} + rows, uint64_t{left} + columns);
    if (view.format->location != pto::TileType::Vec || IsBoxed(*view.format)) [[unlikely]] {
      core.Fail(Kind::kOperand, "takes only Vec tiles with SLayout::NoneBox; TMOV the tile into one");
    }
    return Window(view, rows, columns, top, left);
  }
  Operand Valid(size_t i) { return Part(i, tile(i).rows, tile(i).columns); }
  // An operand of the destination's valid shape; a scalar has the given type.
  Operand Like(size_t i, Type scalar) {
    return IsTile(i) ? Part(i, dst().rows, dst().columns) : Operand::Immediate(scalar, bits(i));
  }
  // The first element of each row, from a tile of either layout.
  Operand Column(size_t i, uint32_t rows, bool splat = false);
  // Dense rows in the latch.
  Operand Temporary(Type type, uint32_t rows, uint64_t columns);

  // An elementwise step, which it returns the destination of.
  template <typename... Sources>
  const Operand& Map(Op op, const Operand& dst, const Sources&... sources) {
    Instruction step(op, pipe_, dst, sources...);
    Map(step);
    return dst;
  }
  void Map(Instruction& step);
  void Issue(Instruction&& step) {
    Note(step.dst);
    pieces_->Issue(step);
  }
  void Convert(const Operand& dst, const Operand& src, bool saturate = true, Rounding rounding = Rounding::kEven);
  // The operand itself if it has the type, else a converted copy.
  Operand As(Type type, const Operand& src);
  void Fill(const Operand& dst, uint64_t bits) { Map(Op::kFill, dst, Operand::Immediate(dst.type, bits)); }
  // Only A2 and A3 use scratch tiles.
  void Spoil(size_t i, uint64_t bytes);
  void Barrier();
  // Names the result, which a staged instruction writes after its last barrier.
  void Note(const Operand& dst) {
    if (staged_ && dst.space == Space::kUb && !dst.empty()) result_ = dst;
  }

  Core& core;
  const TileRule& rule;

 private:
  void StartUnusually(Type type, TileRule::Style style);
  void FinishUnusually();

  std::span<const TileOperand> operands_;
  std::optional<Pieces> pieces_;
  Pipe pipe_ = Pipe::kV;
  bool staged_ = false;
  uint64_t latch_used_ = 0;
  std::optional<Operand> result_;
};

// The same bytes in other runs.
inline Operand Reshaped(const Operand& dense, uint32_t rows, uint64_t columns) {
  const uint64_t bytes = columns * SizeOf(dense.type);
  return Operand::In(dense.space, dense.type, Region::Of(dense.address, bytes, {rows, bytes}));
}

inline Operand Columns(Operand rows, uint64_t first, uint64_t count) {
  rows.address += first * SizeOf(rows.type);
  rows.bytes = count * SizeOf(rows.type);
  return rows;
}

inline Operand Rows(Operand rows, uint32_t first, uint32_t count, uint32_t step = 1) {
  rows.address += first * rows.stride[0];
  rows.count[0] = count;
  rows.stride[0] *= step;
  return rows;
}

inline Operand Splat(Operand column) {
  column.splat = true;
  return column;
}

// Every `period`th element of each row, from `first` on, as runs of one element.
inline Operand Spaced(const Operand& rows, uint32_t count, uint32_t period, uint32_t first = 0) {
  const uint64_t size = SizeOf(rows.type);
  return Operand::In(
      rows.space, rows.type,
      Region::Of(rows.address + first * size, size, {count, period * size}, {rows.count[0], rows.stride[0]}));
}

// A copy of all such elements, in the latch.
Operand Pick(TileRequest& request, const Operand& rows, uint32_t period, uint32_t first);

// tile_vector.cpp
void MapTiles(TileRequest& request);
void MapPartialTiles(TileRequest& request);
void ExpandRows(TileRequest& request);
void ExpandColumns(TileRequest& request);
void ConvertTile(TileRequest& request);
void CompareTiles(TileRequest& request);
void SelectTiles(TileRequest& request);
void CountUp(TileRequest& request);
void FillTriangle(TileRequest& request);
void FillRandom(TileRequest& request);
// tile_reduce.cpp
void ReduceRows(TileRequest& request);
void ReduceColumns(TileRequest& request);
void LocateInRows(TileRequest& request);
void LocateInColumns(TileRequest& request);
void LocateInPartialTiles(TileRequest& request);
void SumPairs(TileRequest& request);
void CountBytes(TileRequest& request);
// tile_arrange.cpp
void TransposeTile(TileRequest& request);
void PadTile(TileRequest& request);
void Concatenate(TileRequest& request);
void Interleave(TileRequest& request);
void Deinterleave(TileRequest& request);
void GatherTile(TileRequest& request);
void GatherBlocks(TileRequest& request);
void ScatterTile(TileRequest& request);
void SortTile(TileRequest& request);
void MergeTiles(TileRequest& request);
// tile_conv.cpp
void TransposeConvTile(TileRequest& request);
// tile_quant.cpp
void Quantize(TileRequest& request);
void Dequantize(TileRequest& request);
void AddDequantizeRelu(TileRequest& request);

}  // namespace belay::lower
