// PTO's instructions that rearrange the elements of Vec tiles.
#include "compute/shortcuts.h"
#include "lower/indexed.h"
#include "lower/tile_request.h"

namespace belay::lower {
namespace {

using Style = TileRule::Style;

constexpr uint32_t kRecordBytes = 8;

struct Pattern {
  uint32_t period;
  uint32_t first;
  bool of_rows;
};

Pattern PatternOf(const TileRequest& request) {
  constexpr std::array<std::pair<uint32_t, uint32_t>, 7> kPatterns = {
      {{2, 0}, {2, 1}, {4, 0}, {4, 1}, {4, 2}, {4, 3}, {1, 0}}};
  if (request.bits(2) - 1 >= kPatterns.size())
    request.core.Fail(Kind::kOperand, "has no MaskPattern {}", request.bits(2));
  const auto [period, first] = kPatterns[request.bits(2) - 1];
  return {period, first, request.bits(3) != 0};
}

// Copies each row's elements to every `period`th place of a wider row.
void Spread(TileRequest& request, Operand dst, const Operand& src, uint32_t period, uint32_t first) {
  const auto count = static_cast<uint32_t>(src.elements());
  dst.type = src.type;
  request.Issue({Op::kCopy, request.pipe(), Spaced(dst, count, period, first), Spaced(src, count, 1)});
}

bool AlikeAndApart(const std::array<Operand, 2>& to, const std::array<Operand, 2>& from) {
  for (const Operand& dst : to) {
    if (!std::ranges::all_of(from, [&](const Operand& src) { return dst.type == src.type && Apart(dst, src); }))
      return false;
  }
  return Apart(to[0], to[1]);
}

// All of a tile as one run.
Operand Whole(TileRequest& request, size_t i) {
  const TileFormat& format = *request.tile(i).format;
  return Reshaped(request.Part(i, format.rows, format.columns), 1, uint64_t{format.rows} * format.columns);
}

Operand Unsigned(TileRequest& request, Operand indices) {
  const uint32_t size = SizeOf(indices.type);
  if (IsFloat(indices.type) || (size != 2 && size != 4)) {
    request.core.Fail(Kind::kOperand, "needs 16-bit or 32-bit integers as indices, not {}", Name(indices.type));
  }
  indices.type = size == 2 ? Type::kUint16 : Type::kUint32;
  return indices;
}

// Since all of the tile is written, this is one instruction, not one for each index.
void ScatterByIndices(TileRequest& request, const Operand& all) {
  const Operand indices = Unsigned(request, request.Valid(2));
  Operand src = request.Part(1, request.tile(2).rows, request.tile(2).columns);
  const uint32_t size = SizeOf(all.type);
  const uint64_t count = src.elements() * src.count[0];
  const auto one_by_one = [&] {
    request.Fill(all, 0);
    Scatter(request.pieces(), request.pipe(), {all, indices, size, size}, src);
  };
  if (count == 0 || size > 4 || size != SizeOf(src.type) || 8 * count + kRepeatBytes > kIndexedLatch)
    return one_by_one();
  const auto in_one_run = [&](const Operand& rows) {
    return Reshaped(request.Map(Op::kCopy, request.Temporary(rows.type, rows.count[0], rows.elements()), rows), 1,
                    count);
  };
  const Operand list = in_one_run(indices);
  uint32_t highest = 0;
  compute::Execute({Op::kReduceMax, request.pipe(), Columns(list, 0, 1), list},
                   {reinterpret_cast<std::byte*>(&highest), {Settled(request.core, request.pipe(), list)}});
  if (highest >= all.elements()) return one_by_one();  // which reports it
  src.type = all.type;
  const auto scatter = [&](const Operand& values) {
    Instruction piece(Op::kScatter, request.pipe(), all, values, list);
    piece.kernel = compute::Scatter;
    request.pieces().Issue(piece);
  };
  request.pieces().Abridge(
      src.bytes == src.stride[0] && Apart(all, src), [&] { scatter(in_one_run(src)); },
      [&] { scatter(Reshaped(src, 1, count)); });
}

// Fills each row of the destination with every `period`th element of the source's, from `first` on.
void Unweave(TileRequest& request, const Operand& dst, const Operand& src, uint32_t period, uint32_t first) {
  request.pieces().Run(compute::Unweave, request.pipe(), dst, Columns(src, first, src.elements() - first),
                       Operand::Immediate(Type::kUint32, period));
}

void GatherByPattern(TileRequest& request) {
  const Pattern pattern = PatternOf(request);
  const uint32_t period = pattern.period, first = pattern.first;
  request.Start(request.type(1));
  Operand src = request.Valid(1);
  src.type = request.type(0);
  if (pattern.of_rows) {
    const uint32_t rows = (src.count[0] + period - 1 - first) / period;
    request.Map(Op::kCopy, request.Part(0, rows, src.elements()), Rows(src, first, rows, period));
    return;
  }
  // The results lie side by side, whatever the destination's width.
  const uint64_t each = (src.elements() + period - 1 - first) / period;
  const uint64_t count = each * src.count[0];
  const Operand dst = Whole(request, 0);
  if (count > dst.elements())
    request.core.Error(Kind::kOutOfBounds, "gathers {} elements into a tile of {}", count, dst.elements());
  // But 64-bit rows each have their share of it.
  Operand rows = Reshaped(dst, src.count[0], each);
  if (SizeOf(dst.type) == 8)
    rows.stride[0] = std::max<uint64_t>(rows.bytes, request.dst().format->columns / period * 8);
  request.pieces().Abridge(
      Apart(rows, src), [&] { request.Map(Op::kCopy, rows, Pick(request, src, period, first)); },
      [&] {
        if (period > 1) return Unweave(request, rows, src, period, first);
        request.pieces().IssueJoined({Op::kCopy, request.pipe(), rows, src});
      });
}

// Writes, for each row, the positions of the elements that pass a comparison, and how many they are.
void GatherPositions(TileRequest& request) {
  const auto mode = static_cast<pto::CmpMode>(request.bits(6));
  if (mode != pto::CmpMode::GT && mode != pto::CmpMode::EQ)
    request.core.Fail(Kind::kOperand, "compares only by GT or EQ");
  const Operand src = request.Valid(1);
  const Operand dst = request.Part(0, src.count[0], request.dst().format->columns);
  request.Start(src.type, Style::kStaged);
  const Operand limits = request.As(src.type, request.Column(2, src.count[0], true));
  const Operand bits = request.Temporary(Type::kUint8, src.count[0], CeilDiv(src.elements(), 8));
  request.Issue({mode == pto::CmpMode::GT ? Op::kGreater : Op::kEqual, Pipe::kV, bits, src, limits});
  const Operand positions = request.Temporary(dst.type, src.count[0], src.elements());
  request.Issue({Op::kIota, Pipe::kV, positions, Operand::Immediate(Type::kInt32, request.bits(5)),
                 Operand::Immediate(Type::kInt32, 1)});
  const Operand counts = request.Column(3, src.count[0]);
  const auto end = static_cast<uint32_t>(dst.address + BytesOf(*request.dst().format));
  const Local all = {request.dst().address, request.dst().address, end, Space::kUb, dst.type};
  for (uint32_t row = 0; row < src.count[0]; ++row) {
    const uint64_t kept =
        Compress(request.pieces(), all, row * dst.elements(), Rows(positions, row, 1), Rows(bits, row, 1));
    request.Fill(Rows(counts, row, 1), kept);
  }
  request.Spoil(4, bits.bytes);
}

// Each row of the index tiles starts with how much to take, in bytes of the index's own type.
void ConcatenateByLengths(TileRequest& request) {
  const size_t lengths = request.size() - 2;
  const Operand dst = request.Valid(0);
  const uint32_t unit = SizeOf(request.type(lengths));
  if (Is2201(request.core)) {
    for (const Pipe pipe : {Pipe::kV, Pipe::kMte2}) request.core.pipes().Order(pipe, Pipe::kS);
  }
  const auto read = [&](size_t i) {
    const Operand wide = request.Temporary(Type::kInt64, dst.count[0], 1);
    request.Convert(wide, request.Column(i, dst.count[0]));
    return reinterpret_cast<const int64_t*>(Settled(request.core, Pipe::kV, wide));
  };
  const std::array wanted = {read(lengths), read(lengths + 1)};
  for (uint32_t row = 0; row < dst.count[0]; ++row) {
    uint32_t done = 0;
    for (size_t side = 0; side < 2; ++side) {
      const auto count =
          static_cast<uint32_t>(std::clamp<int64_t>(wanted[side][row] / unit, 0, request.dst().columns - done));
      request.Map(Op::kCopy, request.Part(0, 1, count, row, done), request.Part(1 + side, 1, count, row));
      done += count;
    }
    if (lengths == 4) request.Fill(Rows(request.Column(3, dst.count[0]), row, 1), uint64_t{done} * unit);
  }
}

void CheckScores(TileRequest& request) {
  if (!kReals.Has(request.type(0)))
    request.core.Fail(Kind::kOperand, "sorts half or float, not {}", Name(request.type(0)));
}

}  // namespace

void TransposeTile(TileRequest& request) {
  const TileView& src = request.tile(1);
  const uint32_t size = SizeOf(src.format->type);
  if (src.format->convolution) return TransposeConvTile(request);
  // Rows that are not whole fractals go through the scalar unit, and need no scratch.
  const uint32_t height = size == 1 ? 2 * kFractalRows : kFractalRows;
  const bool in_fractals = request.dst().format->columns % height == 0;
  request.Start(src.format->type, in_fractals ? Style::kStaged : Style::kScalar);
  const Operand from = request.Valid(1);
  const Operand to = request.Part(0, src.columns, src.rows);
  if (size != SizeOf(to.type))
    request.core.Fail(Kind::kOperand, "cannot turn {} into {}", Name(from.type), Name(to.type));
  ForbidOverlap(request.core, to, from);
  request.Issue({Op::kTranspose, request.pipe(), to, from});
  if (in_fractals) request.Spoil(2, uint64_t{src.columns} * RoundUp(src.rows, height) * size);
}

void PadTile(TileRequest& request) {
  const TileView& dst = request.dst();
  const TileView& src = request.tile(1);
  request.Start(request.type(0));
  const uint32_t columns = dst.format->columns;
  Operand kept = request.Valid(1);
  kept.type = request.type(0);
  request.Map(Op::kCopy, request.Part(0, src.rows, src.columns), kept);
  if (src.columns < columns)
    request.Fill(request.Part(0, src.rows, columns - src.columns, 0, src.columns), dst.format->pad_bits);
  if (src.rows < dst.rows) request.Fill(request.Part(0, dst.rows - src.rows, columns, src.rows), dst.format->pad_bits);
}

void Concatenate(TileRequest& request) {
  request.Start(request.type(0));
  if (request.size() > 3) return ConcatenateByLengths(request);
  const uint32_t rows = request.dst().rows;
  uint32_t done = 0;
  for (size_t i = 1; i <= 2; ++i) {
    const uint32_t columns = request.tile(i).columns;
    request.Convert(request.Part(0, rows, columns, 0, done), request.Part(i, rows, columns));
    done += columns;
  }
}

// Both of these list the second destination first, and the second source first.
void Interleave(TileRequest& request) {
  const TileView& dst = request.tile(1);
  request.Start(request.type(0));
  const auto part = [&](size_t i) { return request.Part(i, dst.rows, dst.columns); };
  const std::array from = {part(3), part(2)};
  const std::array to = {part(1), part(0)};
  const auto steps = [&] {
    const Operand both = request.Temporary(request.type(0), dst.rows, 2 * uint64_t{dst.columns});
    for (uint32_t i = 0; i < 2; ++i) Spread(request, both, from[i], 2, i);
    for (uint64_t i = 0; i < 2; ++i) request.Convert(to[i], Columns(both, i * (dst.columns / 2 * 2), dst.columns));
  };
  request.pieces().Abridge(AlikeAndApart(to, from), steps, [&] {
    for (uint64_t i = 0; i < 2; ++i) {
      const auto half = [&](const Operand& rows) {
        return Columns(rows, i * (dst.columns / 2), CeilDiv(dst.columns, 2));
      };
      request.pieces().Run(compute::Weave, request.pipe(), to[i], half(from[0]), half(from[1]));
    }
  });
}

void Deinterleave(TileRequest& request) {
  request.Start(request.type(0));
  const Operand last = request.Valid(2);
  const uint32_t rows = last.count[0];
  const uint64_t columns = last.elements();
  const uint64_t sources = request.size() - 2;
  const std::array from = {sources == 2 ? request.Part(3, rows, columns) : last, last};
  const std::array to = {request.Part(1, rows, CeilDiv(sources * columns, 2)),
                         request.Part(0, rows, sources * columns / 2)};
  const auto steps = [&] {
    const Operand both = sources == 2 ? request.Temporary(last.type, rows, 2 * columns) : last;
    for (uint64_t i = 0; i < 2 && sources == 2; ++i) request.Convert(Columns(both, i * columns, columns), from[i]);
    const std::array halves = {Pick(request, both, 2, 0), Pick(request, both, 2, 1)};
    for (size_t i = 0; i < 2; ++i) request.Convert(to[i], halves[i]);
  };
  request.pieces().Abridge(columns % 2 == 0 && AlikeAndApart(to, from), steps, [&] {
    for (uint64_t source = 0; source < sources; ++source) {
      for (uint32_t i = 0; i < 2; ++i)
        Unweave(request, Columns(to[i], source * columns / 2, columns / 2), from[source], 2, i);
    }
  });
}

void GatherTile(TileRequest& request) {
  if (!request.IsTile(2)) return GatherByPattern(request);
  if (request.size() > 4) return GatherPositions(request);
  const uint32_t size = SizeOf(request.type(0));
  request.Start(request.type(0), Style::kStaged);
  const Operand indices = Unsigned(request, request.Like(2, {}));
  Gather(request.pieces(), Pipe::kV, request.Valid(0), {Whole(request, 1), indices, size, size});
  if (size == 2) request.Spoil(3, indices.bytes);
}

// Each offset is in bytes, and names a 32-byte block.
void GatherBlocks(TileRequest& request) {
  request.Start(request.type(0));
  Operand dst = request.Valid(0);
  dst.bytes = RoundUp(dst.bytes, kBlockBytes);
  const Operand offsets = Unsigned(request, request.Part(2, dst.count[0], dst.bytes / kBlockBytes));
  Gather(request.pieces(), Pipe::kV, dst, {Whole(request, 1), offsets, kBlockBytes, 1});
}

// Whatever is not written becomes zero.
void ScatterTile(TileRequest& request) {
  request.Start(request.type(0));
  const Operand all = Whole(request, 0);
  ForbidOverlap(request.core, all, request.Valid(1));
  if (request.IsTile(2)) return ScatterByIndices(request, all);
  const Pattern pattern = PatternOf(request);
  const Operand src = request.Valid(1);
  const uint32_t rows = src.count[0];
  if (pattern.of_rows) {
    request.Fill(all, 0);
    return request.Convert(
        Rows(request.Part(0, rows * pattern.period, src.elements()), pattern.first, rows, pattern.period), src);
  }
  const Operand wide = request.Part(0, rows, src.elements() * pattern.period);
  const auto steps = [&] {
    request.Fill(all, 0);
    Spread(request, wide, src, pattern.period, pattern.first);
  };
  request.pieces().Abridge(pattern.period > 1 && wide.type == src.type && Apart(all, src), steps, [&] {
    if (wide.bytes * rows < all.bytes) request.Fill(all, 0);
    Instruction weave(Op::kCopy, request.pipe(), wide);
    for (uint32_t i = 0; i < pattern.period; ++i)
      weave.Read(i == pattern.first ? src : Operand::Immediate(src.type, 0));
    weave.kernel = compute::Weave;
    request.pieces().Issue(weave);
  });
}

// A short last group is filled up with the lowest score, in the scratch tile.
void SortTile(TileRequest& request) {
  constexpr uint32_t kGroup = 32;
  CheckScores(request);
  Operand scores = request.Valid(1);
  const uint32_t rows = scores.count[0];
  const uint64_t columns = scores.elements();
  const uint64_t padded = RoundUp(columns, kGroup);
  if (padded != columns && !request.IsTile(3)) {
    request.core.Error(Kind::kOperand, "has {} columns; make them a multiple of 32, or pass a scratch tile", columns);
  }
  request.Start(scores.type, padded == columns ? Style::kDirect : Style::kStaged);
  const bool shared = request.tile(2).rows == 1;
  Operand indices = Rows(Unsigned(request, request.Part(2, shared ? 1 : rows, columns)), 0, rows, shared ? 0 : 1);
  if (SizeOf(indices.type) != 4) request.core.Fail(Kind::kOperand, "needs uint32_t indices");
  const uint64_t record = kRecordBytes / SizeOf(scores.type);
  const Operand dst = request.Part(
      0, rows, std::max(columns * record, std::min<uint64_t>(padded * record, request.dst().format->columns)));
  Operand sorted = dst;
  if (padded != columns) {
    for (Operand* operand : {&scores, &indices}) {
      const Operand whole = request.Temporary(operand->type, rows, padded);
      request.Fill(whole, PadBits(whole.type, pto::PadValue::Min));
      request.Convert(Columns(whole, 0, columns), std::exchange(*operand, whole));
    }
    sorted = request.Temporary(scores.type, rows, padded * record);
  }
  const auto groups = [&](const Operand& all, uint64_t bytes) {
    return Operand::In(
        all.space, all.type,
        Region::Of(all.address, bytes, {static_cast<uint32_t>(padded / kGroup), bytes}, {rows, all.stride[0]}));
  };
  request.Issue({Op::kSort32, Pipe::kV, groups(sorted, uint64_t{kGroup} * kRecordBytes),
                 groups(scores, uint64_t{kGroup} * SizeOf(scores.type)), groups(indices, kGroup * sizeof(uint32_t))});
  if (padded == columns) return;
  request.Convert(dst, Columns(sorted, 0, dst.elements()));
  request.Spoil(3, uint64_t{kGroup} * SizeOf(scores.type));
}

// The operands are a source and the length of its lists; or where to say what was taken, a scratch tile and the lists.
void MergeTiles(TileRequest& request) {
  CheckScores(request);
  const auto check = [&](const Instruction& merge) {
    for (const Operand& list : merge.reads()) {
      CheckLimit(request.core, "a list of length", static_cast<int64_t>(list.bytes / kRecordBytes), 1, 4095);
      if (list.bytes % kRecordBytes != 0 || list.empty())
        request.core.Fail(Kind::kOperand, "needs lists of whole 8-byte records");
      ForbidOverlap(request.core, merge.dst, list);
    }
  };
  if (request.IsTile(1)) {
    const uint64_t length = request.bits(2);
    const uint32_t columns = request.tile(1).columns;
    if (length == 0 || length % 64 != 0 || columns % (4 * length) != 0) {
      request.core.Fail(
          Kind::kOperand,
          "needs a blockLen that is a multiple of 64, and source columns that are a multiple of 4 * blockLen");
    }
    const auto merge_at = [&](uint32_t done) {
      Instruction merge(Op::kMerge, Pipe::kV, request.Part(0, 1, 4 * length, 0, done));
      for (uint32_t list = 0; list < 4; ++list) merge.Read(request.Part(1, 1, length, 0, done + list * length));
      return merge;
    };
    for (uint32_t done = 0; done < columns; done += 4 * length) check(merge_at(done));
    if (columns > 0) request.pieces().Issue(Repeated(merge_at(0), columns / (4 * length)));
    return;
  }
  uint32_t total = 0;
  for (size_t i = 3; i < request.size(); ++i) total += request.tile(i).columns;
  Instruction merge(Op::kMerge, Pipe::kV, request.Part(2, 1, total));
  for (size_t i = 3; i < request.size(); ++i) merge.Read(request.Part(i, 1, request.tile(i).columns));
  if (request.bits(1) != 0) {
    std::ranges::copy(StopWhenExhausted(request.core, merge), reinterpret_cast<uint16_t*>(request.bits(1)));
  }
  check(merge);
  request.pieces().Issue(merge);
  if (request.bits(1) != 0) request.core.pipes().Order(Pipe::kV, Pipe::kS);
  request.Barrier();
  request.Convert(request.Part(0, 1, request.dst().columns), request.Part(2, 1, request.dst().columns));
}

}  // namespace belay::lower
