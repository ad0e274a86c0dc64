// MGATHER and MSCATTER: a copy for each index, between a tile and a table in GM.
#include <unordered_map>

#include "lower/indexed.h"
#include "lower/tiles.h"

namespace belay {

using lower::Core;
using lower::Kind;
using lower::Matrix;
using lower::Pieces;

namespace {

using Outside = TableAccess::Outside;
using Flags = std::initializer_list<std::pair<Pipe, Pipe>>;

void Order(Core& core, Flags flags) {
  for (const auto& [from, to] : flags) core.pipes().Order(from, to);
}

struct Walk {
  Pipe reader;  // of the indices
  Pipe mover;
  bool gathers;
};

void CopyByIndices(Core& core, const Walk& walk, const TileView& tile, const GlobalView& global, Matrix indices,
                   TableAccess access) {
  lower::CheckTile(core, tile, tile.rows, tile.columns);
  if (SizeOf(indices.type) != 4 || IsFloat(indices.type))
    core.Fail(Kind::kOperand, "needs int32_t or uint32_t indices");
  if (SizeOf(global.type) != SizeOf(tile.format->type)) core.Fail(Kind::kOperand, "does not convert; use TCVT");
  const bool by_rows = access.unit == pto::Coalesce::Row;
  const int64_t* shape = global.shape;
  Matrix table = lower::MatrixOf(core, global);
  table.type = tile.format->type;
  const bool fractals = global.layout == pto::Layout::NZ;
  const uint64_t height = fractals ? shape[2] * shape[3] : shape[0] * shape[1] * shape[2] * shape[3];
  const uint64_t width = fractals ? shape[0] * shape[1] * shape[4] : shape[4];
  const uint64_t capacity = by_rows ? height : height * width;
  if (capacity == 0) core.Fail(Kind::kOperand, "has an empty table");

  const uint32_t index_rows = by_rows ? 1 : tile.rows;
  const uint32_t index_columns = by_rows ? tile.rows : tile.columns;
  Pieces reading(core);
  lower::MoveMatrix(reading, {walk.reader}, Matrix::RowMajor(Space::kLatch, indices.type, 0, index_columns), indices,
                    index_rows, index_columns);
  const uint64_t count = uint64_t{index_rows} * index_columns;
  if (count == 0) return;
  const auto* first = reinterpret_cast<const uint32_t*>(
      lower::Settled(core, walk.reader, lower::Latch(indices.type, Region::Of(0, 4 * count))));
  std::vector<uint32_t> all(first, first + count);
  std::unordered_map<uint32_t, uint64_t> last_use;
  for (uint64_t i = 0; i < count; ++i) {
    if (access.outside == Outside::kClamp) all[i] = std::min<uint64_t>(all[i], capacity - 1);
    if (access.outside == Outside::kWrap) all[i] %= capacity;
    if (!walk.gathers && access.atomic == Atomic::kNone) last_use[all[i]] = i;
  }
  if (walk.reader != walk.mover) core.pipes().Order(walk.reader, walk.mover);

  Pieces pieces(core);
  const Matrix data = lower::MatrixOf(tile);
  const uint32_t length = by_rows ? tile.columns : 1;
  for (uint64_t i = 0; i < count; ++i) {
    const Matrix near = by_rows ? data.From(i, 0) : data.From(i / tile.columns, i % tile.columns);
    const uint32_t index = all[i];
    if (!last_use.empty() && last_use[index] != i) continue;
    if (index >= capacity) {
      if (access.outside == Outside::kUndefined) {
        core.Error(Kind::kOutOfBounds,
                   "has index {} for a table of {} {}; correct it, or choose what happens out of bounds",
                   static_cast<int32_t>(index), capacity, by_rows ? "rows" : "elements");
      }
      if (walk.gathers) lower::FillMatrix(pieces, walk.mover, near, 1, length, 0);
      continue;
    }
    const Matrix far = by_rows    ? table.From(index, 0)
                       : fractals ? table.From(index / width, index % width)
                                  : table.From(0, index);
    lower::MoveMatrix(pieces, {walk.mover, access.atomic}, walk.gathers ? near : far, walk.gathers ? far : near, 1,
                      length);
  }
}

// A list of rows may be a row or a column.
Matrix IndicesIn(Core& core, const TileView& indices, const TileView& tile, TableAccess access) {
  const bool by_rows = access.unit == pto::Coalesce::Row;
  const bool column = by_rows && indices.rows > 1;
  lower::CheckTile(core, indices, by_rows && !column ? 1 : tile.rows, column ? 1 : by_rows ? tile.rows : tile.columns);
  return column ? lower::MatrixOf(indices).Transposed() : lower::MatrixOf(indices);
}

}  // namespace

// A2 and A3 read the indices on the scalar unit. Before rows they do not wait for a load of the indices.
void GatherFromTable(Call call, const TileView& dst, const GlobalView& table, const TileView& indices,
                     TableAccess access) {
  using enum Pipe;
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const Matrix list = IndicesIn(core, indices, dst, access);
  if (!lower::Is2201(core)) return CopyByIndices(core, {kV, kV, true}, dst, table, list, access);
  const bool by_rows = access.unit == pto::Coalesce::Row;
  Order(core, {{kV, kS}, {kMte3, kS}});
  if (!by_rows) Order(core, {{kMte2, kS}});
  CopyByIndices(core, {kS, by_rows ? kMte2 : kS, true}, dst, table, list, access);
  Order(core, by_rows ? Flags{{kMte2, kV}, {kMte2, kMte3}} : Flags{{kS, kMte2}});
  Order(core, {{kS, kV}, {kS, kMte3}});
}

void GatherToMatTile(Call call, const TileView& dst, const GlobalView& table, const GlobalView& indices,
                     const void* scratch, TableAccess access) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  if (access.unit == pto::Coalesce::Elem && scratch == nullptr)
    core.Fail(Kind::kOperand, "of elements to a Mat tile needs a scratch GlobalTensor");
  CopyByIndices(core, {Pipe::kS, Pipe::kMte2, true}, dst, table, lower::MatrixOf(core, indices), access);
  if (access.unit == pto::Coalesce::Row) return;
  // The elements pass through the scratch tensor.
  const Operand passed = Operand::In(Space::kGm, Type::kUint8,
                                     Region::Of(reinterpret_cast<uint64_t>(scratch), lower::BytesOf(*dst.format)));
  Pieces(core).Fill(Pipe::kS, passed, 0);
}

void ScatterToTable(Call call, const GlobalView& table, const TileView& src, const TileView& indices,
                    TableAccess access) {
  using enum Pipe;
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  if (access.atomic != Atomic::kNone && !HasArithmetic(src.format->type)) {
    core.Fail(Kind::kOperand, "cannot update {} atomically", Name(src.format->type));
  }
  const Matrix list = IndicesIn(core, indices, src, access);
  if (!lower::Is2201(core)) return CopyByIndices(core, {kV, kV, false}, src, table, list, access);
  if (access.atomic > Atomic::kAdd) core.Error(Kind::kOperand, "has no atomic but Add on {}", core.soc().name);
  const bool by_rows = access.unit == pto::Coalesce::Row;
  Order(core, {{kV, kS}, {kMte2, kS}});
  if (!by_rows) Order(core, {{kMte3, kS}});
  CopyByIndices(core, {kS, by_rows ? kMte3 : kS, false}, src, table, list, access);
  Order(core, by_rows ? Flags{{kMte3, kS}} : Flags{{kS, kMte3}});
  Order(core, {{kS, kV}, {kS, kMte2}});
}

}  // namespace belay
