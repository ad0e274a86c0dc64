// MGATHER and MSCATTER: a copy for each index, between a tile and a table in GM.
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cstring>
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

// A third each for offsets, for the values in the table's order, and for those in the tile's.
constexpr uint64_t kShareOfLatch = lower::kIndexedLatch / 3;

// Elements pass through the latch in the table's order, each once, so that neighbours in GM share a copy.
void CopyElements(Core& core, const Walk& walk, const Operand& tile, const Matrix& table, uint64_t capacity,
                  std::span<const uint32_t> indices) {
  const uint32_t size = SizeOf(tile.type);
  constexpr int kPositionBits = std::bit_width(kShareOfLatch / 4 - 1);
  std::vector<uint64_t> order(indices.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = uint64_t{indices[i]} << kPositionBits | i;
  boost::sort::spreadsort::integer_sort(order.begin(), order.end());
  // Slot 0 holds the zero that is gathered from outside the table.
  std::vector<uint32_t> places;
  std::vector<uint32_t> slots(indices.size());
  std::vector<uint32_t> last_users;
  for (const uint64_t key : order) {
    const uint32_t i = key % (1U << kPositionBits);
    if (indices[i] >= capacity) break;
    if (places.empty() || places.back() != indices[i]) {
      places.push_back(indices[i]);
      last_users.emplace_back();
    }
    slots[i] = places.size();
    last_users.back() = i;
  }
  Pieces pieces(core);
  const auto dense = [](Type type, uint64_t address, uint64_t length, uint32_t rows = 1) {
    return lower::Latch(type, Region::Of(address, length * SizeOf(type), {rows, rows > 1 ? length * SizeOf(type) : 0}));
  };
  const auto deposit = [&](std::span<const uint32_t> numbers, uint32_t rows = 1) {
    return lower::Deposit(pieces, walk.mover, dense(Type::kUint32, 0, numbers.size() / rows, rows), numbers);
  };
  const auto far = [&] {
    const uint64_t step = table.columns.inner;
    return lower::Indexing{Operand::In(Space::kGm, tile.type, Region::Of(table.At(0, 0), capacity * step + size)),
                           deposit(places), size, step};
  };
  const Operand sorted = dense(tile.type, kShareOfLatch + size, places.size());
  if (walk.gathers) {
    pieces.Fill(walk.mover, dense(tile.type, kShareOfLatch, 1), 0);
    lower::Gather(pieces, walk.mover, sorted, far());
    return lower::Gather(
        pieces, walk.mover, tile,
        {dense(tile.type, kShareOfLatch, places.size() + 1), deposit(slots, tile.count[0]), size, size});
  }
  pieces.IssueJoined(
      {Op::kCopy, walk.mover, dense(tile.type, 2 * kShareOfLatch, tile.elements(), tile.count[0]), tile});
  lower::Gather(pieces, walk.mover, sorted,
                {dense(tile.type, 2 * kShareOfLatch, indices.size()), deposit(last_users), size, size});
  lower::Scatter(pieces, walk.mover, far(), sorted);
}

// The sources are the table or the values, and then the indices.
template <typename T, bool kGathers>
void MoveElements(const Instruction& instruction, const compute::Pointers& pointers) {
  std::byte* const to = pointers.dst;
  const std::byte* const from = pointers.src[0];
  const std::span indices(reinterpret_cast<const uint32_t*>(pointers.src[1]), instruction.src[1].elements());
  for (size_t i = 0; i < indices.size(); ++i) {
    std::memcpy(to + (kGathers ? i : indices[i]) * sizeof(T), from + (kGathers ? indices[i] : i) * sizeof(T),
                sizeof(T));
  }
}

template <bool kGathers>
constexpr std::array<Instruction::Kernel, 3> kMovesBySize = {
    MoveElements<uint8_t, kGathers>, MoveElements<uint16_t, kGathers>, MoveElements<uint32_t, kGathers>};

// The usual case needs no copy for each element. The indices are at the start of the latch.
bool TryAllAtOnce(Core& core, const Walk& walk, const Operand& tile, const Matrix& table, uint64_t capacity,
                  std::span<const uint32_t> indices) {
  // Fewer may be flags that another core polls.
  constexpr size_t kFewest = 64;
  const uint32_t size = SizeOf(tile.type);
  if (indices.size() < kFewest || table.columns.inner != size || core.tracer() != nullptr) return false;
  const uint64_t elements = uint64_t{compute::SpreadOf(indices).highest} + 1;
  if (elements > capacity) return false;
  const Operand far = Operand::In(Space::kGm, tile.type, Region::Of(table.At(0, 0), elements * size));
  const bool dense = tile.count[0] == 1 || tile.stride[0] == tile.bytes;
  const Operand staged =
      lower::Latch(tile.type, Region::Of(2 * kShareOfLatch, tile.bytes, {tile.count[0], tile.bytes}));
  const Operand& near = dense ? tile : staged;
  Instruction move(Op::kConvert, walk.mover, walk.gathers ? near : far, walk.gathers ? far : near,
                   lower::Latch(Type::kUint32, Region::Of(0, 4 * indices.size())));
  move.kernel = (walk.gathers ? kMovesBySize<true> : kMovesBySize<false>)[size / 2];
  Pieces pieces(core);
  bool done = false;
  if (!walk.gathers) {
    pieces.Abridge(
        dense,
        [&] {
          pieces.IssueJoined({Op::kCopy, walk.mover, staged, tile});
        },
        [] {});
    return core.TrySparse(move, indices);
  }
  pieces.Abridge(
      true, [&] { pieces.Fill(walk.mover, tile, 0); },
      [&] {
        done = core.TrySparse(move, indices);
        if (done && !dense) pieces.Issue({Op::kCopy, walk.mover, tile, staged});
      });
  return done;
}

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
  const bool plain = !by_rows && !fractals && walk.reader == walk.mover && tile.format->row_major &&
                     !lower::IsBoxed(*tile.format) && access.atomic == Atomic::kNone && SizeOf(table.type) <= 4 &&
                     4 * count < kShareOfLatch;
  if (plain && TryAllAtOnce(core, walk, lower::Window(tile, tile.rows, tile.columns), table, capacity, {first, count}))
    return;
  std::vector<uint32_t> all(first, first + count);
  for (uint32_t& index : all) {
    if (index < capacity) continue;
    if (access.outside == Outside::kClamp) index = capacity - 1;
    if (access.outside == Outside::kWrap) index %= capacity;
    if (access.outside == Outside::kUndefined) {
      core.Error(Kind::kOutOfBounds,
                 "has index {} for a table of {} {}; correct it, or choose what happens out of bounds",
                 static_cast<int32_t>(index), capacity, by_rows ? "rows" : "elements");
    }
  }
  if (walk.reader != walk.mover) core.pipes().Order(walk.reader, walk.mover);
  if (plain) return CopyElements(core, walk, lower::Window(tile, tile.rows, tile.columns), table, capacity, all);

  std::unordered_map<uint32_t, uint64_t> last_use;
  for (uint64_t i = 0; i < count && !walk.gathers && access.atomic == Atomic::kNone; ++i) last_use[all[i]] = i;
  Pieces pieces(core);
  const Matrix data = lower::MatrixOf(tile);
  const uint32_t length = by_rows ? tile.columns : 1;
  for (uint64_t i = 0; i < count; ++i) {
    const Matrix near = by_rows ? data.From(i, 0) : data.From(i / tile.columns, i % tile.columns);
    const uint32_t index = all[i];
    if (!last_use.empty() && last_use[index] != i) continue;
    if (index >= capacity) {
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
