// PTO's elementwise instructions.
#include "lower/tile_request.h"

namespace belay::lower {
namespace {

using Style = TileRule::Style;

constexpr Type UnsignedOfSize(uint32_t bytes) { return static_cast<Type>(2 * std::countr_zero(bytes) + 1); }

// Takes the rule's second step, if it has one.
void MapThen(TileRequest& request, Instruction& step) {
  request.Map(step);
  if (request.rule.then != Op::kCopy) request.Map(request.rule.then, step.dst, step.dst);
}

void CheckSameType(TileRequest& request, Type type, const Operand& src) {
  if (src.type != type)
    request.core.Fail(Kind::kOperand, "mixes {} and {}; TCVT one of the tiles", Name(type), Name(src.type));
}

void MapPair(TileRequest& request, const Operand& dst, const Operand& left, const Operand& right) {
  CheckSameType(request, dst.type, left);
  CheckSameType(request, dst.type, right);
  Instruction step(request.rule.op, request.pipe(), dst, left, right);
  MapThen(request, step);
}

// TAXPY on half computes in float if its result is float. The CONV instructions narrow their result.
void MapMixedTypes(TileRequest& request, Instruction& step) {
  const Operand dst = step.dst;
  const Type source = step.src[0].type;
  const bool narrows = request.rule.then == Op::kRelu && SizeOf(dst.type) * 2 == SizeOf(source);
  const bool widens = step.op == Op::kMulAdd && source == Type::kHalf && dst.type == Type::kFloat;
  for (const Operand& src : step.reads()) {
    if (!widens) CheckSameType(request, narrows ? source : dst.type, src);
  }
  const Type wide = narrows ? source : Type::kFloat;
  request.Start(wide);
  for (Operand& src : step.reads()) src = request.As(wide, src);
  step.dst = request.Temporary(wide, dst.count[0], dst.elements());
  MapThen(request, step);
  if (narrows && dst.type == Type::kHalf)
    request.Map(Op::kMin, step.dst, step.dst, Operand::Immediate(wide, BitsOf(65504.0F)));
  request.Convert(dst, step.dst);
}

// The 950 builds 64-bit arithmetic from narrower steps, and it has edges of its own.
void MapLongIntegers(TileRequest& request, Instruction& step) {
  const Operand zero = Operand::Immediate(step.dst.type, 0);
  const auto temporary = [&](Type type, uint64_t columns) {
    return request.Temporary(type, step.dst.count[0], columns);
  };
  if (step.op == Op::kRemainder) step.op = Op::kFmod;
  if (step.op == Op::kShiftLeft || step.op == Op::kShiftRight) {
    const Operand counts = temporary(zero.type, step.dst.elements());
    step.src[1] = request.Map(Op::kAnd, counts, step.src[1], Operand::Immediate(zero.type, 63));
  }
  if (step.op != Op::kDiv && step.op != Op::kFmod) return request.Map(step);
  const Operand by_zero = temporary(Type::kUint8, CeilDiv(step.dst.elements(), 8));
  request.Issue({Op::kEqual, Pipe::kV, by_zero,
                 request.Map(Op::kOr, temporary(zero.type, step.dst.elements()), step.src[1], zero), zero});
  request.Map(step);
  request.Issue({Op::kSelect, Pipe::kV, step.dst, zero, step.dst, by_zero});
}

constexpr bool SaturatesByDefault(Type to, Type from) {
  if (from == Type::kHalf) return to != Type::kUint8 && to != Type::kInt8 && to != Type::kInt16;
  if (from == Type::kFloat || from == Type::kInt32) return to != Type::kInt16;
  return from != Type::kInt64 || to != Type::kInt32;
}

// One bit for each element, from the start of each row of the tile.
Operand Mask(TileRequest& request, size_t i, uint32_t rows, uint32_t columns) {
  Operand mask = request.Part(i, rows, CeilDiv(columns, 8 * SizeOf(request.type(i))));
  mask.type = Type::kUint8;
  return Columns(mask, 0, CeilDiv(columns, 8));
}

}  // namespace

void MapTiles(TileRequest& request) {
  const TileRule& rule = request.rule;
  const Type type = request.type(0);
  const Type scalar = request.IsTile(1) ? request.type(1) : type;
  const size_t arity = rule.op == Op::kMulAdd ? 3 : rule.op < Op::kAdd || rule.op == Op::kFill ? 1 : 2;
  Instruction step(rule.op, Pipe::kV, request.Valid(0));
  bool uniform = true;
  for (size_t i = 0; i < arity; ++i) {
    step.Read(request.Like(rule.sources[i], scalar));
    uniform &= step.src[i].type == type;
  }
  if (!uniform) return MapMixedTypes(request, step);
  if (IsFloat(type) && (rule.op == Op::kAnd || rule.op == Op::kOr)) {
    step.dst.type = step.src[0].type = step.src[1].type = UnsignedOfSize(SizeOf(type));
  }
  request.Start(step.dst.type);
  step.pipe = request.pipe();
  if (SizeOf(type) == 8) return MapLongIntegers(request, step);
  // The product of halves is rounded before it is added, but for the 950's TAXPY.
  if (rule.op == Op::kMulAdd && type == Type::kHalf && (Is2201(request.core) || !step.src[1].splat)) {
    const Operand product = request.Temporary(type, step.dst.count[0], step.dst.elements());
    step = Instruction(Op::kAdd, step.pipe, step.dst, request.Map(Op::kMul, product, step.src[0], step.src[1]),
                       step.src[2]);
  }
  MapThen(request, step);
  if (request.size() > 3 && (rule.op != Op::kPow || IsFloat(type))) request.Spoil(3, step.dst.bytes);
}

// Where only one source is valid, it is copied.
void MapPartialTiles(TileRequest& request) {
  const TileView& dst = request.dst();
  if (dst.rows == 0 || dst.columns == 0) return;
  request.Start(request.type(0));
  const auto extent = [&](const TileView& tile) {
    return tile.rows == 0 || tile.columns == 0
               ? std::pair(0U, 0U)
               : std::pair(std::min(tile.rows, dst.rows), std::min(tile.columns, dst.columns));
  };
  const std::array extents = {extent(request.tile(1)), extent(request.tile(2))};
  const uint32_t rows = std::min(extents[0].first, extents[1].first);
  const uint32_t columns = std::min(extents[0].second, extents[1].second);
  if (extents[0] != extent(dst) && extents[1] != extent(dst)) {
    const Op op = request.rule.op;
    if (Is2201(request.core) || (op != Op::kMax && op != Op::kMin)) {
      request.core.Fail(Kind::kOperand, "needs one source with the destination's valid shape");
    }
    request.Fill(request.Valid(0), PadBits(request.type(0), op == Op::kMax ? pto::PadValue::Min : pto::PadValue::Max));
  }
  MapPair(request, request.Part(0, rows, columns), request.Part(1, rows, columns), request.Part(2, rows, columns));
  for (size_t i = 1; i <= 2; ++i) {
    const auto [height, width] = extents[i - 1];
    const auto copy = [&](uint32_t top, uint32_t bottom, uint32_t left, uint32_t right) {
      if (top == bottom || left == right) return;
      request.Map(Op::kCopy, request.Part(0, bottom - top, right - left, top, left),
                  request.Part(i, bottom - top, right - left, top, left));
    };
    copy(0, rows, columns, width);
    copy(rows, height, 0, width);
  }
}

// One source has a value, or a 32-byte block, for each row.
void ExpandRows(TileRequest& request) {
  constexpr uint32_t kReservedUb = 184 * 1024;
  const TileView& dst = request.dst();
  const Type type = request.type(0);
  if (dst.rows == 0 || dst.columns == 0) return;
  if (request.rule.op == Op::kFill) {
    request.Start(type);
    // A single row of values stands for a column when each fills one block.
    const bool turned = request.tile(1).format->rows == 1 && dst.rows > 1;
    const Operand values = turned ? Reshaped(request.Part(1, 1, dst.rows), dst.rows, 1) : request.Column(1, dst.rows);
    request.Map(Op::kFill, request.Valid(0), Splat(values));
    return;
  }
  const TileView& left = request.tile(1);
  const bool left_is_whole = left.rows == dst.rows && left.columns == dst.columns && left.format->row_major;
  const size_t narrow = left_is_whole ? 2 : 1;
  const bool one_value = !request.tile(narrow).format->row_major || request.tile(narrow).columns == 1;
  request.Start(type, one_value ? Style::kStaged : request.rule.style);
  Operand to = request.Valid(0);
  Operand whole = request.Like(3 - narrow, type);
  Operand expanded = request.Column(narrow, dst.rows, one_value);
  const auto map = [&] { MapPair(request, to, left_is_whole ? whole : expanded, left_is_whole ? expanded : whole); };
  if (one_value) {
    map();
    const uint64_t bytes = std::min<uint64_t>(RoundUp(dst.rows, 8) * kBlockBytes, 8 * 1024);
    if (request.IsTile(3) || !Is2201(request.core)) return request.Spoil(3, bytes);
    return request.pieces().Poison(Pipe::kV, Operand::In(Space::kUb, type, Region::Of(kReservedUb, bytes)));
  }
  // The block repeats along the row: whole blocks first, then the rest.
  const uint64_t row_bytes = to.bytes;
  for (Operand* operand : {&to, &whole, &expanded}) {
    operand->bytes = kBlockBytes;
    operand->count[1] = row_bytes / kBlockBytes;
    operand->stride[1] = operand == &expanded ? 0 : kBlockBytes;
  }
  map();
  for (Operand* operand : {&to, &whole, &expanded}) {
    operand->address += operand->stride[1] * std::exchange(operand->count[1], 1);
    operand->bytes = row_bytes % kBlockBytes;
  }
  map();
}

// One source is a single row.
void ExpandColumns(TileRequest& request) {
  const TileView& dst = request.dst();
  request.Start(request.type(0));
  const auto repeated = [&](size_t i) { return Rows(request.Part(i, 1, dst.columns), 0, dst.rows, 0); };
  if (request.rule.op == Op::kCopy) return request.Issue({Op::kCopy, Pipe::kV, request.Valid(0), repeated(1)});
  const bool left_is_whole = request.tile(1).rows >= dst.rows;
  MapPair(request, request.Valid(0), left_is_whole ? request.Like(1, {}) : repeated(1),
          left_is_whole ? repeated(2) : request.Like(2, {}));
}

// The operands are the tiles, the rounding, and then a saturation mode and a scratch tile, if given.
void ConvertTile(TileRequest& request) {
  constexpr std::array kRoundings = {Rounding::kNone, Rounding::kEven,     Rounding::kAway, Rounding::kFloor,
                                     Rounding::kCeil, Rounding::kTruncate, Rounding::kOdd};
  const Type to = request.type(0);
  const Type from = request.type(1);
  if (request.bits(2) >= kRoundings.size()) request.core.Fail(Kind::kOperand, "has no RoundMode {}", request.bits(2));
  const auto values = [&](size_t i) {
    Operand all = request.Like(i, {});
    if (IsPacked(*request.tile(i).format)) all.stride[0] /= 2;
    // Only whole bytes are written.
    const uint64_t count = all.elements() - all.elements() % ValuesPerElement(to);
    return Columns(all, 0, CeilDiv(count, ValuesPerElement(all.type)));
  };
  Instruction step(Op::kConvert, Pipe::kV, values(0), values(1));
  step.rounding = kRoundings[request.bits(2)];
  step.saturate = request.size() > 3 && !request.IsTile(3) ? request.bits(3) == 0 : SaturatesByDefault(to, from);
  CheckConversion(request.core, to, from, step.rounding);
  request.Map(step);
  if (!step.saturate && IsFloat(from) && (to == Type::kInt8 || to == Type::kInt16) && request.size() > 3) {
    request.Spoil(request.size() - 1, std::min<uint64_t>(kRepeatBytes, step.dst.elements() * sizeof(int32_t)));
  }
}

// The second source is a tile, a scalar or, for TCMPS, the first element of a tile.
void CompareTiles(TileRequest& request) {
  constexpr std::array kOps = {Op::kEqual, Op::kEqual, Op::kLess, Op::kLessEqual, Op::kGreater, Op::kGreaterEqual};
  const TileView& src = request.tile(1);
  const Type type = request.type(1);
  if (request.bits(3) >= kOps.size()) request.core.Fail(Kind::kOperand, "has no CmpMode {}", request.bits(3));
  const bool negates = static_cast<pto::CmpMode>(request.bits(3)) == pto::CmpMode::NE;
  Op op = kOps[request.bits(3)];
  request.Start(type, negates ? Style::kStaged : Style::kDirect);
  if (Is2201(request.core) && type == Type::kInt32 && op != Op::kEqual) {
    request.core.Error(Kind::kOperand, "tests int32_t only for equality on {}; TCVT the tiles to float",
                       request.core.soc().name);
    op = Op::kEqual;
  }
  Operand right = Operand::Immediate(type, request.bits(2));
  if (request.IsTile(2) && request.rule.then == Op::kFill) {
    if (Is2201(request.core)) {
      for (const Pipe pipe : {Pipe::kV, Pipe::kMte2}) request.core.pipes().Order(pipe, Pipe::kS);
    }
    right = Rows(request.Column(2, 1, true), 0, src.rows, 0);
  } else if (request.IsTile(2)) {
    right = request.Part(2, src.rows, src.columns);
  }
  CheckSameType(request, type, right);
  const Operand mask = Mask(request, 0, src.rows, src.columns);
  request.Issue({op, Pipe::kV, mask, request.Valid(1), right});
  // NE is the complement of EQ, so unlike the chip's own it holds for NaN.
  if (!negates || mask.empty()) return;
  request.Map(Op::kNot, mask, mask);
  const Operand last = Columns(mask, mask.bytes - 1, 1);
  if (src.columns % 8 != 0)
    request.Map(Op::kAnd, last, last, Operand::Immediate(Type::kUint8, (1 << src.columns % 8) - 1));
}

void SelectTiles(TileRequest& request) {
  const TileView& dst = request.dst();
  const Type type = request.type(0);
  request.Start(type);
  CheckSameType(request, type, request.Like(2, type));
  request.Issue({Op::kSelect, Pipe::kV, request.Valid(0), request.Like(2, type), request.Like(3, type),
                 Mask(request, 1, dst.rows, dst.columns)});
  request.Spoil(4, SizeOf(type));
}

// Without a scratch tile, the scalar unit writes the values, and the caller owes the flags.
void CountUp(TileRequest& request) {
  const Type type = request.type(0);
  const bool vectorised = request.IsTile(3);
  request.Start(type, vectorised ? Style::kStaged : Style::kDirect);
  const uint64_t step =
      !IsFloat(type) ? (request.bits(2) != 0 ? UINT64_MAX : 1) : BitsOf(request.bits(2) != 0 ? -1.0F : 1.0F);
  request.Issue({Op::kIota, vectorised ? Pipe::kV : Pipe::kS, request.Part(0, 1, request.dst().columns),
                 Operand::Immediate(type, request.bits(1)),
                 Operand::Immediate(IsFloat(type) ? Type::kFloat : type, step)});
  request.Spoil(3, SizeOf(type) == 4 ? 768 : 1792);
}

// Philox 4x32. The operands are the tile, the rounds, two words of key and four of counter.
void FillRandom(TileRequest& request) {
  constexpr uint32_t kLanes = 64;  // counters that the chip encrypts at once
  request.Start(request.type(0));
  const Operand all = request.Valid(0);
  const uint32_t columns = request.dst().columns;
  std::array<uint32_t, 8> words = {};
  for (size_t i = 1; i < words.size(); ++i) words[i] = request.bits(i);
  const Operand staged = request.Temporary(all.type, all.count[0], columns);
  // A row's last counter may give more numbers than it needs.
  std::vector<uint32_t> numbers(uint64_t{all.count[0]} * columns + 3);
  for (uint64_t row = 0; row < all.count[0] && columns != 0; ++row) {
    const uint64_t counters_per_row = (columns - 1) / (4 * kLanes) * kLanes + (columns - 1) % kLanes + 1;
    for (uint32_t column = 0; column < columns; column += 4) {
      const uint64_t start = Pair(words[4], words[5]);
      const uint64_t low = start + row * counters_per_row + column / 4;
      const uint64_t high = Pair(words[6], words[7]) + (low < start ? 1 : 0);
      uint32_t a = low, b = low >> 32, c = high, d = high >> 32, left = words[2], right = words[3];
      for (uint32_t round = words[1]; round > 0; --round, left += 0x9e3779b9, right += 0xbb67ae85) {
        const uint64_t first = uint64_t{0xd2511f53} * a;
        const uint64_t second = uint64_t{0xcd9e8d57} * c;
        a = second >> 32 ^ b ^ left, b = second, c = first >> 32 ^ d ^ right, d = first;
      }
      uint32_t* to = &numbers[row * columns + column];
      to[0] = a, to[1] = b, to[2] = c, to[3] = d;
    }
  }
  numbers.resize(numbers.size() - 3);
  request.Map(Op::kCopy, all, Deposit(request.pieces(), Pipe::kV, staged, numbers));
}

// The operands are the tile, its type's 1, the diagonal, and whether the ones lie above it.
void FillTriangle(TileRequest& request) {
  request.Start(request.type(0));
  const Operand all = request.Valid(0);
  const TileView& dst = request.dst();
  const auto count = [&](uint32_t rows, uint32_t columns, int64_t first) {
    const Operand numbers = request.Temporary(Type::kInt32, rows, columns);
    request.Issue({Op::kIota, Pipe::kV, Reshaped(numbers, 1, uint64_t{rows} * columns),
                   Operand::Immediate(Type::kInt32, first), Operand::Immediate(Type::kInt32, 1)});
    return numbers;
  };
  const auto diagonal = std::clamp<int64_t>(static_cast<int32_t>(request.bits(2)), -int64_t{dst.rows}, dst.columns);
  const Operand columns = Rows(count(1, dst.columns, 0), 0, dst.rows, 0);
  const Operand edges = Splat(count(dst.rows, 1, diagonal));
  const Operand ones = request.Temporary(Type::kUint8, dst.rows, CeilDiv(dst.columns, 8));
  request.Issue({request.bits(3) != 0 ? Op::kGreaterEqual : Op::kLessEqual, Pipe::kV, ones, columns, edges});
  request.Issue({Op::kSelect, Pipe::kV, all, Operand::Immediate(all.type, request.bits(1)),
                 Operand::Immediate(all.type, 0), ones});
}

}  // namespace belay::lower
