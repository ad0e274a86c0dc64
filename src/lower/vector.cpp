// Ascend C's elementwise calls and casts.
#include "lower/vector.h"

#include <cstring>

namespace belay {

using namespace lower;

namespace {

constexpr uint64_t kSlot = 384 << 10;  // holds all of UB in floats

Region OneRepeat(Region region, uint32_t repeat) {
  region.address += repeat * region.stride[1];
  region.count[1] = 1;
  return region;
}

// Within a repeat, source and destination coincide or are apart, and no repeat reads what an earlier one wrote.
void CheckOverlap(Core& core, const Instruction& piece, int source) {
  const Operand& dst = piece.dst;
  const Operand& src = piece.src[source];
  if (src.space != Space::kUb || !dst.bounds().Meets(src.bounds())) return;
  const bool coincide = dst.address == src.address && dst.SameShape(src);
  if (coincide && (dst.count[1] == 1 || dst.stride[1] >= OneRepeat(dst, 0).end() - dst.address)) return;
  const bool may_accumulate = piece.op == Op::kAdd || piece.op == Op::kSub || piece.op == Op::kMul ||
                              piece.op == Op::kMax || piece.op == Op::kMin || piece.op == Op::kMulAdd;
  if (may_accumulate && source == piece.sources - 1 && dst.address == src.address &&
      (dst.stride[1] == 0 || src.stride[1] == 0)) {
    return;
  }
  if (!SharedBytes(dst, src)) return;
  for (uint32_t repeat = 0; repeat < dst.count[1]; ++repeat) {
    const Region read = OneRepeat(src, repeat);
    const Region written = OneRepeat(dst, repeat);
    Region earlier = dst;
    earlier.count[1] = repeat;
    if (const auto shared = repeat > 0 ? SharedBytes(earlier, read) : std::nullopt) {
      return core.Error(Kind::kOverlap, "reads UB bytes {}..{} in repeat {}, after an earlier repeat wrote them",
                        shared->begin, shared->end - 1, repeat);
    }
    if (src.type == dst.type && (read.address != written.address || read.stride[0] != written.stride[0]) &&
        SharedBytes(written, read)) {
      return core.Error(Kind::kOverlap, "has a source at UB address {} that partly overlaps its destination at {}",
                        read.address, written.address);
    }
  }
}

// Each lane gets the first value plus its number among all the lanes of all the repeats.
void WriteIndices(Pieces& pieces, const Lanes& lanes, std::span<const Strided> operands) {
  const Type type = operands[0].tensor->type;
  const uint64_t one = BitsAs(type, 1);
  const uint64_t bytes = uint64_t{lanes.repeats()} * kRepeatBytes;
  pieces.Issue({Op::kIota, Pipe::kV, Latch(type, Region::Of(0, std::min<uint64_t>(bytes, 1 << 20))),
                Operand::Immediate(type, operands[1].bits), Operand::Immediate(type, one)});
  lanes.ForEachPatch([&](const Patch& patch) {
    Instruction piece = PieceOf(pieces.core(), Op::kCopy, operands.first(1), patch);
    piece.Read(Latch(type, patch.In({operands[0].tensor, 1, 8, 0})));
    pieces.IssueJoined(piece);
  });
}

// The chip's half results pass through this when CTRL[48] is clear.
void SaturateIfAsked(Pieces& pieces, const Operand& dst) {
  if (!RegistersOf(pieces.core()).saturate_floats || (dst.type != Type::kHalf && dst.type != Type::kBfloat16)) return;
  const uint64_t largest = dst.type == Type::kHalf ? 0x7bff : 0x7f7f;
  pieces.IssueJoined({Op::kSaturate, Pipe::kV, dst, dst, Operand::Immediate(dst.type, largest)});
}

Operand Converted(Pieces& pieces, const Operand& from, Type type, uint64_t address) {
  const Operand to = Packed(from, type, address);
  pieces.IssueJoined({Op::kConvert, Pipe::kV, to, from});
  return to;
}

// int32 becomes half through a scale register.
void Dequantize(Pieces& pieces, const Operand& dst, const Operand& src) {
  const Operand wide = Converted(pieces, src, Type::kFloat, 0);
  const float scale = Half::FromBits(RegistersOf(pieces.core()).dequant);
  pieces.IssueJoined({Op::kMul, Pipe::kV, wide, wide, Operand::Immediate(Type::kFloat, BitsOf(scale))});
  pieces.IssueJoined({Op::kConvert, Pipe::kV, dst, wide});
}

// With CTRL[53], integer arithmetic is done in a wider type, from which a conversion saturates.
void IssueArithmetic(Pieces& pieces, Instruction& piece) {
  const Operand dst = piece.dst;
  if (!RegistersOf(pieces.core()).saturate_integers || piece.op < Op::kAdd || piece.op > Op::kMul ||
      (dst.type != Type::kInt16 && dst.type != Type::kInt32)) [[likely]] {
    return pieces.JoinAndIssue(piece);
  }
  const Type wide = dst.type == Type::kInt16 ? Type::kInt32 : Type::kInt64;
  // A repeat at a time, as each may read what the last one wrote.
  for (uint32_t repeat = 0; repeat < dst.count[1]; ++repeat) {
    const auto part = [&](const Operand& whole) {
      return Operand::In(whole.space, whole.type, OneRepeat(whole, repeat));
    };
    const auto widened = [&](const Operand& src, uint64_t address) {
      const int unused = 64 - 8 * static_cast<int>(SizeOf(src.type));
      return src.space == Space::kImmediate
                 ? Operand::Immediate(wide, static_cast<int64_t>(src.address << unused) >> unused)
                 : Converted(pieces, part(src), wide, address);
    };
    const Operand result = Packed(part(dst), wide, 0);
    pieces.IssueJoined({piece.op, Pipe::kV, result, widened(piece.src[0], 0), widened(piece.src[1], kSlot)});
    pieces.IssueJoined({Op::kConvert, Pipe::kV, part(dst), result});
  }
}

void IssueFused(Pieces& pieces, Instruction piece, bool rectify) {
  const Operand dst = piece.dst;
  const Type from = piece.src[0].type;
  if (SizeOf(dst.type) > SizeOf(from)) {
    for (int i = 0; i < piece.sources; ++i) {
      const Operand& src = piece.src[i];
      if (src.type != dst.type) piece.src[i] = Converted(pieces, src, dst.type, i * kSlot);
    }
  } else if (dst.type != from) {
    piece.dst = Packed(dst, from, 0);
  } else if (piece.op == Op::kMulAdd && from == Type::kHalf) {
    // The chip rounds the product.
    const Operand product = Packed(dst, from, 0);
    pieces.IssueJoined({Op::kMul, Pipe::kV, product, piece.src[0], piece.src[1]});
    piece = {Op::kAdd, Pipe::kV, dst, product, piece.src[2]};
  }
  Instruction step = piece;
  IssueArithmetic(pieces, step);
  if (dst.type == Type::kHalf && from == Type::kInt32) {
    Dequantize(pieces, dst, piece.dst);
  } else if (piece.dst.type != dst.type) {
    pieces.IssueJoined({Op::kConvert, Pipe::kV, dst, piece.dst});
  }
  if (rectify) pieces.IssueJoined({Op::kRelu, Pipe::kV, dst, dst});
  SaturateIfAsked(pieces, dst);
}

void CheckFusedTypes(Core& core, Op op, Type to, Type from) {
  using enum Type;
  const bool taken = to == from          ? kReals.Has(to) || (to == kInt16 && op != Op::kMulAdd)
                     : op == Op::kMulAdd ? to == kFloat && from == kHalf
                     : op == Op::kMul    ? kBytes.Has(to) && from == kHalf
                     : to == kInt8       ? from == kHalf || from == kInt16
                                         : to == kHalf && (from == kFloat || (from == kInt32 && op == Op::kAdd));
  if (taken) return;
  if (to == from) return CheckArithmetic(core, op, to), CheckType(core, to, kReals);
  core.Fail(Kind::kOperand, "cannot make {} from {}", Name(to), Name(from));
}

// A word holds a scale of which 10 mantissa bits count, a 9-bit offset, and whether the result is signed.
void Requantize(Pieces& pieces, const Operand& dst, const Operand& src, const Operand& words) {
  Core& core = pieces.core();
  const std::byte* from = words.splat ? nullptr : Settled(core, Pipe::kV, words);
  const Operand wide = Converted(pieces, src, Type::kFloat, 0);
  for (uint64_t lane = 0; lane < (words.splat ? 1 : src.elements()); ++lane) {
    uint64_t word = words.address;
    if (from != nullptr) std::memcpy(&word, from + lane * sizeof(uint64_t), sizeof(uint64_t));
    if ((word >> 46 & 1) != (dst.type == Type::kInt8 ? 1 : 0)) {
      core.Error(Kind::kOperand, "writes {}, which is not what SetDeqScale's signMode says", Name(dst.type));
    }
    Operand part = wide;
    if (!words.splat) part.address += lane * sizeof(float), part.bytes = sizeof(float);
    const auto offset = static_cast<float>(static_cast<int64_t>(word << 18) >> 55);
    pieces.IssueJoined({Op::kMulAdd, Pipe::kV, part, part, Operand::Immediate(Type::kFloat, word & 0xffffe000),
                        Operand::Immediate(Type::kFloat, BitsOf(offset))});
  }
  pieces.Issue({Op::kConvert, Pipe::kV, dst, wide});
}

}  // namespace

namespace lower {

bool OpenOperands(Core& core, std::span<const Strided> operands) {
  if (!core.Runs(CoreKind::kVector)) return false;
  for (const Strided& operand : operands) {
    if (operand.tensor == nullptr) continue;
    lower::CheckUbTensor(core, *operand.tensor, &operand == operands.data() ? "destination" : "source");
  }
  return true;
}

Instruction PieceOf(Core& core, Op op, std::span<const Strided> operands, const Patch& patch) {
  const Local& dst = *operands[0].tensor;
  if (patch.blocks > 1 && operands[0].block_stride == 0)
    core.Error(Kind::kOperand, "has a destination block stride of 0");
  Instruction piece(op, Pipe::kV, lower::Bind(core, dst, patch.In(operands[0]), Use::kWrite));
  for (const Strided& src : operands.subspan(1)) {
    piece.Read(src.tensor != nullptr ? lower::Bind(core, *src.tensor, patch.In(src), Use::kRead)
                                     : Operand::Immediate(dst.type, src.bits));
    if (core.checked()) CheckOverlap(core, piece, piece.sources - 1);
  }
  return piece;
}

Operand Packed(const Operand& like, Type type, uint64_t address) {
  const uint64_t bytes = like.elements() * ValuesPerElement(like.type) * SizeOf(type) / ValuesPerElement(type);
  const auto [inner, middle, outer] = like.count;
  return Latch(type,
               Region::Of(address, bytes, {inner, bytes}, {middle, bytes * inner}, {outer, bytes * inner * middle}));
}

void SpoilReservedUb(Pieces& pieces, uint64_t bytes) {
  constexpr uint64_t kReserved = 184 << 10;
  if (pieces.core().soc().arch != Arch::k2201 || RegistersOf(pieces.core()).reserved[Index(Space::kUb)] <= kReserved)
    return;
  pieces.Poison(Pipe::kV, Operand::In(Space::kUb, Type::kUint8, Region::Of(kReserved, bytes)));
}

uint64_t BitsAs(Type type, double value) {
  if (type == Type::kHalf) return Half(value).bits();
  if (type == Type::kBfloat16) return Bfloat16(value).bits();
  return type == Type::kFloat ? BitsOf(static_cast<float>(value)) : static_cast<int64_t>(value);
}

}  // namespace lower

namespace {

// Under a ragged mask it is quicker to compute every lane, and then to keep some.
template <typename Steps>
void MapAndBlend(Pieces& pieces, Op op, const Lanes& lanes, std::span<const Strided> operands, Steps steps) {
  const Patch span = lanes.Span();
  const auto whole = [&](const Strided& operand) {
    if (operand.tensor == nullptr) return Operand::Immediate(operands[0].tensor->type, operand.bits);
    const Region region = span.In(operand);
    return Operand::In(Space::kUb, operand.tensor->type,
                       Region::Of(operand.tensor->address, region.bytes, {region.count[1], region.stride[1]}));
  };
  const Operand dst = whole(operands[0]);
  Instruction all(op, Pipe::kV, Packed(dst, dst.type, kRepeatBytes));
  bool may = dst.stride[0] >= dst.bytes && dst.bytes * dst.count[0] < kSlot;
  for (const Strided& operand : operands.subspan(1)) {
    const Operand src = whole(operand);
    may = may && (Apart(dst, src) || (dst.address == src.address && dst.SameShape(src)));
    all.Read(src);
  }
  pieces.Abridge(may, steps, [&] {
    for (const uint64_t half : {0, 1}) {
      pieces.Fill(Pipe::kV, Latch(Type::kUint64, Region::Of(8 * half, 8)), lanes.mask() >> 64 * half);
    }
    pieces.IssueJoined(all);
    pieces.Issue({Op::kSelect, Pipe::kV, dst, all.dst, dst, Latch(Type::kUint8, Region::Of(0, 16, {dst.count[0], 0}))});
  });
}

[[gnu::noinline]] void Map(Core& core, Op op, const Extent& extent, std::span<const Strided> operands) {
  if (!OpenOperands(core, operands)) return;
  const Type type = operands[0].tensor->type;
  CheckArithmetic(core, op, type);
  // And and Or count 16-bit lanes, whatever the type.
  std::array<Local, 3> tensors;
  std::array<Strided, 3> halves;
  if ((op == Op::kAnd || op == Op::kOr) && SizeOf(type) == 4 && core.soc().arch == Arch::k2201) {
    for (size_t i = 0; i < halves.size(); ++i) {
      (tensors[i] = *operands[i].tensor).type = Type::kUint16;
      (halves[i] = operands[i]).tensor = &tensors[i];
    }
    operands = halves;
  }
  if ((op == Op::kShiftLeft || op == Op::kShiftRight) && operands[2].tensor == nullptr) {
    CheckLimit(core, "a shift of", static_cast<int64_t>(operands[2].bits), 0, 8 * SizeOf(type));
  }
  Lanes lanes(core, extent, operands);
  if (op == Op::kCopy && RegistersOf(core).counter_mode) lanes.CountEachRepeat(extent.repeats);
  Pieces pieces(core);
  if (op == Op::kIota) return WriteIndices(pieces, lanes, operands);
  const auto steps = [&] {
    lanes.ForEachComb([&](const Patch& patch) {
      Instruction piece = PieceOf(core, op, operands, patch);
      IssueArithmetic(pieces, piece);
      if (op <= Op::kMulAdd) SaturateIfAsked(pieces, piece.dst);
    });
  };
  const bool saturates = RegistersOf(core).saturate_floats || RegistersOf(core).saturate_integers;
  lanes.ragged() && !saturates ? MapAndBlend(pieces, op, lanes, operands, steps) : steps();
}

[[gnu::noinline]] void Fuse(Core& core, Op op, bool rectify, const Extent& extent, std::span<const Strided> operands) {
  if (!OpenOperands(core, operands)) return;
  CheckFusedTypes(core, op, operands[0].tensor->type, operands[1].tensor->type);
  Pieces pieces(core);
  Lanes(core, extent, operands).ForEachPatch([&](Patch patch) {
    if (operands[1].tensor->type == Type::kInt32) {
      SpoilReservedUb(pieces, std::min<uint64_t>(uint64_t{patch.length} * patch.repeats * 4, 8 << 10));
    }
    // Repeats that accumulate in one place each see the last one's finished result.
    const uint32_t turns = operands[0].repeat_stride == 0 ? std::exchange(patch.repeats, 1) : 1;
    for (uint32_t turn = 0; turn < turns; ++turn, ++patch.first_repeat) {
      IssueFused(pieces, PieceOf(core, op, operands, patch), rectify);
    }
  });
}

void Cast(Core& core, Rounding rounding, const Extent& extent, std::span<const Strided> operands) {
  const Type to = operands[0].tensor->type;
  const Type from = operands[1].tensor->type;
  CheckConversion(core, to, from, rounding);
  Pieces pieces(core);
  Lanes(core, extent, operands).ForEachPatch([&](const Patch& patch) {
    if ((to == Type::kInt4x2 || from == Type::kInt4x2) && (patch.first % 2 != 0 || patch.length % 2 != 0)) {
      core.Fail(Kind::kOperand, "covers half of a byte; int4b_t comes in pairs");
    }
    Instruction piece = PieceOf(core, Op::kConvert, operands, patch);
    piece.rounding = rounding;
    piece.saturate = RegistersOf(core).saturate_casts;
    const Operand target = piece.dst;
    const bool in_place = target.bytes <= piece.src[0].bytes && target.address == piece.src[0].address;
    if (from == Type::kInt32 && to == Type::kHalf) {
      Dequantize(pieces, target, piece.src[0]);
    } else if (in_place || !target.bounds().Meets(piece.src[0].bounds())) {
      pieces.IssueJoined(piece);
    } else {
      // The chip reads a whole repeat before it writes any of it.
      piece.dst = Packed(target, to, 0);
      pieces.IssueJoined(piece);
      pieces.IssueJoined({Op::kCopy, Pipe::kV, target, piece.dst});
    }
    SaturateIfAsked(pieces, target);
  });
}

}  // namespace

void MapVector(Call call, Op op, const Extent& extent, const Strided* first, uint32_t count) {
  Core& core = Core::Enter(call);
  const std::span operands(first, count);
  LowerOrReplay(core, FingerprintOf(Lowering::kMap, 0, op), extent, operands, [&] { Map(core, op, extent, operands); });
}

void FuseVector(Call call, Op op, bool rectify, const Extent& extent, const Strided* first, uint32_t count) {
  Core& core = Core::Enter(call);
  const std::span operands(first, count);
  LowerOrReplay(core, FingerprintOf(Lowering::kFuse, 0, op, rectify), extent, operands,
                [&] { Fuse(core, op, rectify, extent, operands); });
}

void ShiftAndRound(Call call, const Extent& extent, const Strided (&operands)[3]) {
  Core& core = Core::Enter(call);
  if (!OpenOperands(core, operands)) return;
  const Type type = operands[0].tensor->type;
  const uint64_t bits = operands[2].bits;
  CheckArithmetic(core, Op::kShiftRight, type);
  CheckLimit(core, "a shift of", static_cast<int64_t>(bits), 0, 8 * SizeOf(type));
  Pieces pieces(core);
  Lanes(core, extent, operands).ForEachPatch([&](const Patch& patch) {
    const Instruction shift = PieceOf(core, Op::kShiftRight, operands, patch);
    if (bits == 0) return pieces.IssueJoined(shift);
    const Operand last_out = Packed(shift.dst, type, 0);
    pieces.IssueJoined({Op::kShiftRight, Pipe::kV, last_out, shift.src[0], Operand::Immediate(type, bits - 1)});
    pieces.IssueJoined({Op::kAnd, Pipe::kV, last_out, last_out, Operand::Immediate(type, 1)});
    pieces.IssueJoined(shift);
    pieces.IssueJoined({Op::kAdd, Pipe::kV, shift.dst, shift.dst, last_out});
  });
}

void CastVector(Call call, Rounding rounding, const Extent& extent, const Strided& dst, const Strided& src) {
  Core& core = Core::Enter(call);
  const std::array operands = {dst, src};
  LowerOrReplay(core, FingerprintOf(Lowering::kCast, 0, rounding), extent, operands, [&] {
    if (OpenOperands(core, operands)) Cast(core, rounding, extent, operands);
  });
}

void RequantizeVector(Call call, const Extent& extent, const Strided& dst, const Strided& src, bool by_lane,
                      bool high_half) {
  constexpr uint32_t kPerBlock = kBlockBytes / sizeof(int16_t);
  Core& core = Core::Enter(call);
  const std::array operands = {dst, src};
  if (!OpenOperands(core, operands)) return;
  const Type to = dst.tensor->type;
  const Type from = src.tensor->type;
  if (to == Type::kHalf && from == Type::kInt32) return Cast(core, Rounding::kEven, extent, operands);
  if (!kBytes.Has(to) || from != Type::kInt16)
    core.Fail(Kind::kOperand, "cannot make {} from {}", Name(to), Name(from));
  const uint64_t held = RegistersOf(core).dequant;
  Pieces pieces(core);
  // A block stride other than 1 makes Lanes cut at every block.
  const Strided cut = {src.tensor, 0, 0, 0};
  Lanes(core, extent, {&cut, 1}).ForEachPatch([&](const Patch& patch) {
    const uint32_t lane = patch.first % kPerBlock;
    Region bytes = patch.In({src.tensor, dst.block_stride, dst.repeat_stride, 0});
    bytes.address += (high_half ? kPerBlock : 0) - uint64_t{lane};
    bytes.bytes /= 2;
    const Region words = Region::Of((held & 0x3fff) * kBlockBytes + 8 * lane, 8 * patch.length);
    Requantize(pieces, Bind(core, *dst.tensor, bytes, Use::kWrite), Bind(core, *src.tensor, patch.In(src), Use::kRead),
               by_lane ? Operand::In(Space::kUb, Type::kUint64, words) : Operand::Immediate(Type::kUint64, held));
  });
}

uint64_t CastScalar(Type to, float value, Rounding rounding) {
  std::array<float, compute::kReadSlack / sizeof(float)> source = {value};
  uint64_t bits = 0;
  Instruction cast(Op::kConvert, Pipe::kS, Latch(to, Region::Of(0, SizeOf(to))), Latch(Type::kFloat, Region::Of(0, 4)));
  cast.rounding = rounding;
  compute::Execute(cast, {reinterpret_cast<std::byte*>(&bits), {reinterpret_cast<std::byte*>(source.data())}});
  return bits;
}

void SetDequantRegister(Call call, uint64_t bits) { RegistersOf(Core::Enter(call)).dequant = bits; }

void SetSaturation(Call call, bool of_casts, bool on) {
  Registers& registers = RegistersOf(Core::Enter(call));
  (of_casts ? registers.saturate_casts : registers.saturate_floats) = on;
}

bool Saturation(Call call, bool of_casts) {
  const Registers& registers = RegistersOf(Core::Enter(call));
  return of_casts ? registers.saturate_casts : registers.saturate_floats;
}

}  // namespace belay
