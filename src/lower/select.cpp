// Ascend C's comparisons, selections and gathers.
#include <cstring>

#include "lower/vector.h"

namespace belay {

using namespace lower;

namespace {

constexpr uint32_t kBlocks = kRepeatBytes / kBlockBytes;
constexpr uint32_t kCompareBytes = 16;

// The bytes that hold a patch's bits, where each repeat's start `repeat_bytes` after the last one's.
Region BitsFor(const Patch& patch, uint64_t repeat_bytes) {
  return Region::Of(patch.first_repeat * repeat_bytes + patch.first / 8, CeilDiv(patch.first % 8 + patch.length, 8),
                    {patch.blocks, patch.length / 8}, {patch.repeats, repeat_bytes});
}

Operand BindBytes(Core& core, Local tensor, const Region& region, Use use) {
  tensor.type = Type::kUint8;
  return Bind(core, tensor, region, use);
}

Operand Source(Core& core, const Strided& src, Type type, const Patch& patch) {
  return src.tensor != nullptr ? Bind(core, *src.tensor, patch.In(src), Use::kRead)
                               : Operand::Immediate(type, src.bits);
}

// The register's bits are 0 for lanes that the mask leaves out.
void CompareToRegister(Pieces& pieces, Op op, const Lanes& lanes, const Strided& left, const Strided& right) {
  const Type type = left.tensor->type;
  const Operand staged = Latch(type, Region::Of(0, kRepeatBytes));
  pieces.Fill(Pipe::kV, Latch(type, Region::Of(0, 2 * kRepeatBytes)), BitsAs(type, __builtin_nan("")));
  lanes.ForEachPatch([&](Patch patch) {
    if (patch.first_repeat != 0) return;
    patch.repeats = 1;
    for (const Strided* src : {&left, &right}) {
      Operand to = Latch(type, patch.In({src->tensor, 1, kBlocks, 0}));
      to.address += src == &right ? kRepeatBytes : 0;
      pieces.Issue({Op::kCopy, Pipe::kV, to, Source(pieces.core(), *src, type, patch)});
    }
  });
  pieces.Fill(Pipe::kV, Latch(Type::kUint8, Region::Of(kCompareRegister, kCompareBytes)), 0);
  pieces.Issue({op, Pipe::kV, Latch(Type::kUint8, Region::Of(kCompareRegister, lanes.per_repeat() / 8)), staged,
                Latch(type, Region::Of(kRepeatBytes, kRepeatBytes))});
}

void GatherBlocksInto(Pieces& pieces, const Operand& dst, const Local& table, const Local& offsets) {
  Core& core = pieces.core();
  const Region each = Region::Of(0, 4, {kBlocks, 4}, {dst.count[1], 4 * kBlocks});
  Operand rows = dst;
  Operand listed = Bind(core, offsets, each, Use::kRead);
  if (dst.stride[0] == kBlockBytes) {
    rows.bytes *= kBlocks, listed.bytes *= kBlocks;
    rows.count[0] = listed.count[0] = 1;
  }
  Gather(pieces, Pipe::kV, rows, {TableOf(core, table), listed, kBlockBytes, 1});
}

Region BlocksOf(const Strided& dst, uint32_t repeats) {
  return Region::Of(0, kBlockBytes, {kBlocks, uint64_t{std::max(dst.block_stride, 1U)} * kBlockBytes},
                    {repeats, uint64_t{dst.repeat_stride} * kBlockBytes});
}

// Patterns 1 and 2 keep one element of each two, 3 to 6 one of each four, and 7 all.
Operand FixedPattern(Pieces& pieces, uint64_t pattern) {
  constexpr std::array<uint8_t, 7> kBytes = {0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};
  if (pattern - 1 >= kBytes.size()) pieces.core().Fail(Kind::kOperand, "has pattern {}, outside 1..7", pattern);
  const Operand bits = Latch(Type::kUint8, Region::Of(0, kCompareBytes));
  pieces.Fill(Pipe::kV, bits, kBytes[pattern - 1]);
  return bits;
}

}  // namespace

void CompareVector(Call call, Op op, const Extent& extent, const Local* dst, const Strided& left,
                   const Strided& right) {
  Core& core = Core::Enter(call);
  const std::array operands = {left, right};
  if (!core.Runs(CoreKind::kVector)) return;
  for (const Strided& src : operands) {
    if (src.tensor != nullptr) CheckUbTensor(core, *src.tensor, "source");
  }
  const Type type = left.tensor->type;
  if (!compute::Supports(op, type)) core.Fail(Kind::kOperand, "does not take {}", Name(type));
  CheckType(core, type, op == Op::kEqual && dst != nullptr ? kReals | Types{Type::kInt32} : kReals);
  Pieces pieces(core);
  Lanes lanes(core, extent, operands);
  if (dst == nullptr) return CompareToRegister(pieces, op, lanes, left, right);

  CheckUbTensor(core, *dst, "destination");
  if (extent.form == Extent::Form::kCount && extent.low % lanes.per_repeat() != 0) {
    core.Warn(Kind::kTruncated, "is asked for {} elements and compares {}, whole 256-byte repeats only", extent.low,
              extent.low / lanes.per_repeat() * lanes.per_repeat());
  }
  lanes.CoverWholeRepeats(extent.form != Extent::Form::kCount);
  lanes.ForEachPatch([&](const Patch& patch) {
    pieces.IssueJoined({op, Pipe::kV, BindBytes(core, *dst, BitsFor(patch, lanes.per_repeat() / 8), Use::kWrite),
                        Source(core, left, type, patch), Source(core, right, type, patch)});
  });
}

void MoveCompareRegister(Call call, const Local& tensor, bool to_tensor) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  CheckUbTensor(core, tensor, to_tensor ? "destination" : "source", kCompareBytes);
  const Operand in_ub = BindBytes(core, tensor, Region::Of(0, kCompareBytes), to_tensor ? Use::kWrite : Use::kRead);
  const Operand held = Latch(Type::kUint8, Region::Of(kCompareRegister, kCompareBytes));
  core.Issue({Op::kCopy, Pipe::kV, to_tensor ? in_ub : held, to_tensor ? held : in_ub});
}

void SelectVector(Call call, Selection selection, const Extent& extent, const Strided& dst, const Local* bits,
                  const Strided& chosen, const Strided* otherwise) {
  Core& core = Core::Enter(call);
  const std::array operands = {dst, chosen, otherwise != nullptr ? *otherwise : Strided{}};
  if (!OpenOperands(core, operands)) return;
  const Type type = dst.tensor->type;
  CheckType(core, type, kReals);
  if ((selection == Selection::kScalar) != (operands[2].tensor == nullptr)) {
    core.Fail(Kind::kOperand, "needs a scalar with VSEL_TENSOR_SCALAR_MODE, and a tensor with the other modes");
  }
  Pieces pieces(core);
  Local from = {kCompareRegister, kCompareRegister, kCompareRegister + kCompareBytes, Space::kLatch};
  if (bits != nullptr) {
    CheckUbTensor(core, from = *bits, "selMask", selection == Selection::kSameBits ? kCompareBytes : kBlockBytes);
    if (selection != Selection::kSameBits && otherwise != nullptr) SpoilReservedUb(pieces, kBlockBytes);
  } else if (selection == Selection::kTensor) {
    uint32_t address;
    std::memcpy(&address, Settled(core, Pipe::kV, Latch(Type::kUint32, Region::Of(kCompareRegister, 4))), 4);
    from = AnywhereInUb(address, Type::kUint8);
  }
  const Lanes lanes(core, extent, operands);
  lanes.ForEachPatch([&](const Patch& patch) {
    Instruction piece = PieceOf(core, Op::kSelect, operands, patch);
    if (otherwise == nullptr) piece.src[1].space = Space::kLatch, piece.src[1].address = kCompareRegister;
    const uint32_t repeat_bytes = selection == Selection::kSameBits ? 0 : lanes.per_repeat() / 8;
    piece.Read(BindBytes(core, from, BitsFor(patch, repeat_bytes), Use::kRead));
    piece.first_bit = patch.first % 8;
    pieces.IssueJoined(piece);
  });
}

void GatherVector(Call call, const Extent& extent, const Strided& dst, const Local& table, const Local& offsets,
                  uint32_t base) {
  Core& core = Core::Enter(call);
  if (!OpenOperands(core, std::array{dst, Strided{&table}, Strided{&offsets}})) return;
  CheckType(core, table.type, kWords);
  const uint32_t size = SizeOf(table.type);
  if (base % size != 0) core.Error(Kind::kMisaligned, "has srcBaseAddr {}, which must be a multiple of {}", base, size);
  const Lanes lanes(core, extent, {&dst, 1});
  Pieces pieces(core);
  lanes.ForEachComb([&](const Patch& patch) {
    const Region listed = patch.In({&offsets, 1, lanes.per_repeat() * 4 / kBlockBytes, 0});
    Gather(pieces, Pipe::kV, Bind(core, *dst.tensor, patch.In(dst), Use::kWrite),
           {TableOf(core, table, base), Bind(core, offsets, listed, Use::kRead), size, 1, /*may_leave_table=*/true});
  });
}

void GatherBlocks(Call call, const Strided& dst, const Local& table, const Local& offsets, uint32_t repeats) {
  Core& core = Core::Enter(call);
  if (!OpenOperands(core, std::array{dst, Strided{&table}, Strided{&offsets}})) return;
  CheckType(core, table.type, kWords);
  Pieces pieces(core);
  GatherBlocksInto(pieces, Bind(core, *dst.tensor, BlocksOf(dst, repeats), Use::kWrite), table, offsets);
}

void SpreadToBlocks(Call call, const Strided& dst, const Local& src, uint32_t repeats) {
  Core& core = Core::Enter(call);
  if (!OpenOperands(core, std::array{dst, Strided{&src}})) return;
  CheckType(core, src.type, kWords);
  if (dst.block_stride == 0) core.Error(Kind::kOperand, "has a destination block stride of 0");
  const uint32_t size = SizeOf(src.type);
  Instruction fill(Op::kFill, Pipe::kV, Bind(core, *dst.tensor, BlocksOf(dst, repeats), Use::kWrite),
                   Bind(core, src, Region::Of(0, size, {kBlocks, size}, {repeats, kBlocks * size}), Use::kRead));
  fill.src[0].splat = true;
  ForbidOverlap(core, fill.dst, fill.src[0]);
  core.Issue(fill);
}

uint64_t CompressVector(Call call, const Local& dst, const Strided& src, const Strided& pattern, uint32_t lanes,
                        uint32_t repeats) {
  Core& core = Core::Enter(call);
  if (!OpenOperands(core, std::array{Strided{&dst}, src, pattern})) return 0;
  if (!kWords.Has(dst.type)) core.Fail(Kind::kOperand, "does not take {}", Name(dst.type));
  RegistersOf(core).counter_mode = false;
  const uint32_t per_block = kBlockBytes / SizeOf(dst.type);
  const uint64_t block_stride = uint64_t{src.block_stride} * kBlockBytes;
  Pieces pieces(core);
  const std::optional fixed =
      pattern.tensor == nullptr ? std::optional(FixedPattern(pieces, pattern.bits)) : std::nullopt;
  uint64_t kept = 0;
  // Takes `blocks` runs of `length` lanes, from block `first` of each of `count` repeats.
  const auto take = [&](uint64_t repeat, uint32_t count, uint64_t first, uint32_t blocks, uint32_t length) {
    const auto runs = [&](uint64_t bytes, uint64_t block_step, uint64_t repeat_blocks) {
      return Region::Of(repeat * repeat_blocks * kBlockBytes + first * block_step, bytes, {blocks, block_step},
                        {count, repeat_blocks * kBlockBytes});
    };
    const Operand data =
        Bind(core, *src.tensor, runs(length * SizeOf(dst.type), block_stride, src.repeat_stride), Use::kRead);
    const Region bits = runs(CeilDiv(length, 8), fixed ? 0 : per_block / 8, fixed ? 0 : pattern.repeat_stride);
    kept += Compress(pieces, dst, kept, data,
                     fixed ? Latch(Type::kUint8, bits) : BindBytes(core, *pattern.tensor, bits, Use::kRead));
  };
  if (src.block_stride == 1 && (!fixed || lanes <= 8 * kCompareBytes)) {
    take(0, repeats, 0, 1, lanes);
  } else {
    for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
      take(repeat, 1, 0, lanes / per_block, per_block);
      take(repeat, 1, lanes / per_block, 1, lanes % per_block);
    }
  }
  return RegistersOf(core).compressed = kept;
}

uint64_t LastCompression(Call call) { return RegistersOf(Core::Enter(call)).compressed; }

void Interpolate(Call call, const Extent& extent, const Strided& dst, const Local& table, const Local& offsets,
                 const Local& weights, const Local& scratch, const Interpolation& shape) {
  Core& core = Core::Enter(call);
  if (!OpenOperands(core, std::array{dst, Strided{&table}, Strided{&offsets}, Strided{&weights}, Strided{&scratch}}))
    return;
  if (table.type != Type::kHalf) core.Fail(Kind::kOperand, "takes half, not {}", Name(table.type));
  CheckLimit(core, "hRepeat", shape.terms, 1, UINT8_MAX);
  CheckLimit(core, "vROffset", dst.repeat_stride * 16, 128, UINT16_MAX);
  const uint32_t repeats = shape.terms * shape.results;
  const Operand spoilt = Bind(core, scratch, Region::Of(0, uint64_t{repeats} * kRepeatBytes), Use::kWrite);
  Pieces pieces(core);
  pieces.Poison(Pipe::kV, spoilt);
  const Operand products = Latch(Type::kHalf, BlocksOf({nullptr, 1, kBlocks, 0}, repeats));
  GatherBlocksInto(pieces, products, table, offsets);
  const uint64_t step = shape.weight_per_block ? 2 : 0;
  Operand factors = Bind(
      core, weights, Region::Of(0, 2, {kBlocks, step}, {repeats, std::max<uint64_t>(kBlocks * step, 2)}), Use::kRead);
  factors.splat = true;
  pieces.Issue({Op::kMul, Pipe::kV, products, products, factors});
  const auto term = [&](uint64_t index) {
    return Latch(Type::kHalf,
                 Region::Of(index * kRepeatBytes, kRepeatBytes, {shape.results, shape.terms * kRepeatBytes}));
  };
  for (uint32_t index = 1; index < shape.terms; ++index)
    pieces.Issue({Op::kAdd, Pipe::kV, term(0), term(0), term(index)});
  Lanes(core, extent, {&dst, 1}).ForEachPatch([&](const Patch& patch) {
    pieces.IssueJoined({Op::kCopy, Pipe::kV, Bind(core, *dst.tensor, patch.In(dst), Use::kWrite),
                        Latch(Type::kHalf, patch.In({&table, 1, shape.terms * kBlocks, 0}))});
  });
}

}  // namespace belay
