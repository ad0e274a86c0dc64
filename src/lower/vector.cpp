// Ascend C's elementwise calls, casts and reductions.
#include "lower/lanes.h"
#include "lower/type_rules.h"

namespace belay {

using lower::Core;
using lower::Kind;
using lower::Lanes;
using lower::Latch;
using lower::Patch;
using lower::Pieces;
using lower::Use;

namespace {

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
    if (piece.op != Op::kConvert && (read.address != written.address || read.stride[0] != written.stride[0]) &&
        SharedBytes(written, read)) {
      return core.Error(Kind::kOverlap, "has a source at UB address {} that partly overlaps its destination at {}",
                        read.address, written.address);
    }
  }
}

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

// Each lane gets the first value plus its number among all the lanes of all the repeats.
void WriteIndices(Pieces& pieces, const Lanes& lanes, std::span<const Strided> operands) {
  const Type type = operands[0].tensor->type;
  const uint64_t one = type == Type::kFloat ? BitsOf(1.0F) : type == Type::kHalf ? Half(1).bits() : 1;
  const uint64_t bytes = uint64_t{lanes.repeats()} * kRepeatBytes;
  pieces.Issue({Op::kIota, Pipe::kV, Latch(type, Region::Of(0, std::min<uint64_t>(bytes, 1 << 20))),
                Operand::Immediate(type, operands[1].bits), Operand::Immediate(type, one)});
  lanes.ForEachPatch([&](const Patch& patch) {
    Instruction piece = PieceOf(pieces.core(), Op::kCopy, operands.first(1), patch);
    piece.Read(Latch(type, patch.In({operands[0].tensor, 1, 8, 0})));
    pieces.IssueJoined(piece);
  });
}

// Moves a piece's result into the latch, and returns it there as an operand.
Operand Divert(Instruction& piece, Type type, uint64_t address) {
  const uint64_t bytes = piece.dst.elements() * SizeOf(type);
  const auto [blocks, repeats, unused] = piece.dst.count;
  return piece.dst = Latch(type, Region::Of(address, bytes, {blocks, bytes}, {repeats, bytes * blocks}));
}

// int32 becomes half through a scale register.
void Dequantize(Pieces& pieces, Instruction piece) {
  const Operand dst = piece.dst;
  const Operand wide = Divert(piece, Type::kFloat, 0);
  const float scale = Half::FromBits(lower::RegistersOf(pieces.core()).dequant);
  piece.rounding = Rounding::kEven;
  pieces.IssueJoined(piece);
  pieces.IssueJoined({Op::kMul, Pipe::kV, wide, wide, Operand::Immediate(Type::kFloat, BitsOf(scale))});
  pieces.IssueJoined({Op::kConvert, Pipe::kV, dst, wide});
}

uint64_t IdentityBits(Op op, Type type) {
  const float value = op == Op::kReduceSum ? 0 : op == Op::kReduceMax ? -__builtin_inff() : __builtin_inff();
  return type == Type::kHalf ? Half(value).bits() : BitsOf(value);
}

}  // namespace

void MapVector(Call call, Op op, const Extent& extent, const Strided* first, uint32_t count) {
  Core& core = Core::Enter(call);
  const std::span operands(first, count);
  if (!OpenOperands(core, operands)) return;
  lower::CheckArithmetic(core, op, operands[0].tensor->type);
  const Lanes lanes(core, extent, operands);
  Pieces pieces(core);
  if (op == Op::kIota) return WriteIndices(pieces, lanes, operands);
  lanes.ForEachPatch([&](const Patch& patch) { pieces.IssueJoined(PieceOf(core, op, operands, patch)); });
}

void CastVector(Call call, Rounding rounding, const Extent& extent, const Strided& dst, const Strided& src) {
  Core& core = Core::Enter(call);
  const std::array operands = {dst, src};
  if (!OpenOperands(core, operands)) return;
  const Type to = dst.tensor->type;
  const Type from = src.tensor->type;
  lower::CheckConversion(core, to, from, rounding);
  Pieces pieces(core);
  Lanes(core, extent, operands).ForEachPatch([&](const Patch& patch) {
    Instruction piece = PieceOf(core, Op::kConvert, operands, patch);
    piece.rounding = rounding;
    if (from == Type::kInt32 && to == Type::kHalf) return Dequantize(pieces, piece);
    const Operand target = piece.dst;
    const bool in_place = SizeOf(to) <= SizeOf(from) && target.address == piece.src[0].address;
    if (in_place || !target.bounds().Meets(piece.src[0].bounds())) return pieces.IssueJoined(piece);
    // The chip reads a whole repeat before it writes any of it.
    const Operand result = Divert(piece, to, 0);
    pieces.IssueJoined(piece);
    pieces.IssueJoined({Op::kCopy, Pipe::kV, target, result});
  });
}

void ReduceVector(Call call, Op op, const Extent& extent, const Local& dst, const Strided& src, const Local& scratch,
                  bool with_index) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const Type type = dst.type;
  const uint32_t size = SizeOf(type);
  lower::CheckUbTensor(core, dst, "destination", with_index ? 2 * size : size);
  lower::CheckUbTensor(core, *src.tensor, "source");
  lower::CheckUbTensor(core, scratch, "scratch");
  if (!lower::kReals.Has(type))
    core.Fail(core.soc().arch == Arch::k2201 ? Kind::kOperand : Kind::kUnsupported, "takes only half and float here");
  const bool counted = extent.form == Extent::Form::kCount;
  if (with_index && !counted) core.Fail(Kind::kUnsupported, "with both a mask and an index is not in belay");
  const Lanes lanes(core, extent, {&src, 1});
  const uint32_t repeats = lanes.repeats();
  if (repeats == 0) return;

  // The latch holds two results, one partial result for each repeat, and the masked lanes.
  constexpr uint64_t kPartials = kBlockBytes;
  const uint64_t staged_at = RoundUp(kPartials + uint64_t{repeats} * size, kRepeatBytes);
  const auto element = [&](uint64_t address, Axis each = {}) { return Latch(type, Region::Of(address, size, each)); };
  Pieces pieces(core);
  Operand data = Latch(type, Region::Of(staged_at, uint64_t{repeats} * kRepeatBytes));
  if (counted) {
    data = lower::Bind(core, *src.tensor, Region::Of(0, extent.low * size), Use::kRead);
  } else {
    pieces.Fill(Pipe::kV, data, IdentityBits(op, type));
    lanes.ForEachPatch([&](const Patch& patch) {
      Operand staged = Latch(type, patch.In({&dst, 1, 8, 0}));
      staged.address += staged_at;
      pieces.IssueJoined({Op::kCopy, Pipe::kV, staged, lower::Bind(core, *src.tensor, patch.In(src), Use::kRead)});
    });
  }
  if (op == Op::kReduceSum) {
    const auto whole = static_cast<uint32_t>(data.bytes / kRepeatBytes);
    const auto part = [&](const Region& region) { return Operand::In(data.space, type, region); };
    pieces.Issue({op, Pipe::kV, element(kPartials, {whole, size}),
                  part(Region::Of(data.address, kRepeatBytes, {whole, kRepeatBytes}))});
    if (whole < repeats) {
      pieces.Issue({op, Pipe::kV, element(kPartials + whole * size),
                    part(Region::Of(data.address + whole * kRepeatBytes, data.bytes % kRepeatBytes))});
    }
    data = Latch(type, Region::Of(kPartials, uint64_t{repeats} * size));
  }
  if (op == Op::kReduceSum && counted) {
    pieces.Fill(Pipe::kV, element(0), 0);
    pieces.Issue(
        {Op::kAdd, Pipe::kV, element(0, {repeats, 0}), element(0, {repeats, 0}), element(kPartials, {repeats, size})});
  } else {
    pieces.Issue({op, Pipe::kV, element(0), data});
  }
  if (with_index) pieces.Issue({op == Op::kReduceMax ? Op::kArgMax : Op::kArgMin, Pipe::kV, element(size), data});
  if (repeats > 1 || op == Op::kReduceSum) {
    pieces.Poison(Pipe::kV, lower::Bind(core, scratch, Region::Of(0, uint64_t{repeats} * size), Use::kWrite));
  }
  const Region result = Region::Of(0, with_index ? 2 * size : size);
  pieces.Issue({Op::kCopy, Pipe::kV, lower::Bind(core, dst, result, Use::kWrite), Latch(type, result)});
  // The library passes these results through the scalar unit.
  if (with_index || (op == Op::kReduceSum && counted)) core.pipes().Order(Pipe::kV, Pipe::kS);
}

void SetDequantRegister(Call call, uint64_t bits) { lower::RegistersOf(Core::Enter(call)).dequant = bits; }

}  // namespace belay
