// Ascend C's reductions of pairs, blocks, repeats and whole tensors.
#include <cstring>

#include "lower/system.h"
#include "lower/vector.h"

namespace belay {

using namespace lower;

namespace {

// Where the latch holds results, and after them the masked lanes.
constexpr uint64_t kResults = 0;
constexpr uint64_t kIndices = 128 << 10;
constexpr uint64_t kStaged = 256 << 10;
constexpr uint32_t kMostRepeats = (kIndexedLatch - kStaged) / kRepeatBytes;

Op LocatorOf(Op op) { return op == Op::kReduceMax ? Op::kArgMax : Op::kArgMin; }

void CheckOperands(Core& core, const Local& dst, uint32_t alignment, const Strided& src) {
  CheckUbTensor(core, dst, "destination", alignment);
  CheckUbTensor(core, *src.tensor, "source");
  if (!kReals.Has(dst.type)) {
    core.Fail(core.soc().arch == Arch::k2201 ? Kind::kOperand : Kind::kUnsupported, "takes only half and float here");
  }
}

// One run for each repeat, in which masked lanes are absent or cannot matter. Empty if no lane is on.
Operand Repeats(Pieces& pieces, Op op, const Lanes& lanes, const Strided& src, bool whole_runs) {
  Core& core = pieces.core();
  const Type type = src.tensor->type;
  std::vector<Patch> patches;
  lanes.ForEachPatch([&](const Patch& patch) { patches.push_back(patch); });
  if (patches.empty()) return Latch(type, Region::Of(0, 0));
  const Patch& first = patches.front();
  if (patches.size() == 1 && first.first == 0 && first.blocks == 1 &&
      (!whole_runs || first.length == lanes.per_repeat())) {
    const Region region = first.In(src);
    return Bind(core, *src.tensor, Region::Of(0, region.bytes, {first.repeats, region.stride[1]}), Use::kRead);
  }
  if (lanes.repeats() > kMostRepeats)
    core.Fail(Kind::kUnsupported, "of {} masked repeats is not in belay", lanes.repeats());
  const double identity = op == Op::kReduceSum ? 0 : op == Op::kReduceMax ? -__builtin_inf() : __builtin_inf();
  pieces.Fill(Pipe::kV, Latch(type, Region::Of(kStaged, uint64_t{lanes.repeats()} * kRepeatBytes)),
              BitsAs(type, identity));
  for (const Patch& patch : patches) {
    Operand staged = Latch(type, patch.In({src.tensor, 1, 8, 0}));
    staged.address += kStaged;
    pieces.IssueJoined({Op::kCopy, Pipe::kV, staged, Bind(core, *src.tensor, patch.In(src), Use::kRead)});
  }
  return Latch(type, Region::Of(kStaged, kRepeatBytes, {lanes.repeats(), kRepeatBytes}));
}

Operand EachOf(Type type, uint64_t address, uint32_t count) {
  return Latch(type, Region::Of(address, SizeOf(type), {count, SizeOf(type)}));
}

// Reduces each run into the registers that LastReduction reads. Returns the values.
Operand ReduceRuns(Pieces& pieces, Op op, const Operand& runs, bool indexed) {
  const uint32_t repeats = runs.count[0];
  indexed = indexed || (op != Op::kReduceSum && always_locates.load(std::memory_order_relaxed));
  if (repeats > (kExtremeIndices - kExtremeValues) / SizeOf(runs.type)) {
    pieces.core().Fail(Kind::kUnsupported, "of {} repeats is not in belay", repeats);
  }
  const Operand values = EachOf(runs.type, kExtremeValues, repeats);
  pieces.Issue({op, Pipe::kV, values, runs});
  if (indexed) pieces.Issue({LocatorOf(op), Pipe::kV, EachOf(Type::kUint32, kExtremeIndices, repeats), runs});
  RegistersOf(pieces.core()).reduction = {op, repeats, indexed};
  return values;
}

uint64_t Read(Core& core, const Operand& element) {
  uint64_t bits = 0;
  std::memcpy(&bits, Settled(core, Pipe::kV, element), element.bytes);
  return bits;
}

// The best of the values that ReduceRuns left, or its index given how far apart the repeats start.
Operand Best(Pieces& pieces, Type type) {
  const auto [op, repeats, indexed] = RegistersOf(pieces.core()).reduction;
  const Operand best = EachOf(type, kResults, 1);
  pieces.Issue({op, Pipe::kV, best, Latch(type, Region::Of(kExtremeValues, uint64_t{repeats} * SizeOf(type)))});
  return best;
}

uint64_t BestIndex(Pieces& pieces, Type type, uint64_t repeat_elements) {
  const auto [op, repeats, indexed] = RegistersOf(pieces.core()).reduction;
  const Operand winner = EachOf(Type::kUint32, kIndices, 1);
  pieces.Issue(
      {LocatorOf(op), Pipe::kV, winner, Latch(type, Region::Of(kExtremeValues, uint64_t{repeats} * SizeOf(type)))});
  const uint64_t repeat = Read(pieces.core(), winner);
  return repeat * repeat_elements + Read(pieces.core(), EachOf(Type::kUint32, kExtremeIndices + 4 * repeat, 1));
}

// Groups that have no lane on keep their bytes.
void ReduceWithinRepeats(Pieces& pieces, Op op, uint32_t group, const Lanes& lanes, const Operand& runs,
                         const Local& dst, uint64_t dst_stride) {
  const uint32_t size = SizeOf(dst.type);
  const uint32_t groups = lanes.per_repeat() / group;
  const Axis repeats = {runs.count[0], uint64_t{groups} * size};
  pieces.Issue(
      {op, Pipe::kV, Latch(dst.type, Region::Of(kResults, size, {groups, size}, repeats)),
       Operand::In(runs.space, dst.type,
                   Region::Of(runs.address, group * size, {groups, group * size}, {repeats.count, runs.stride[0]}))});
  lanes.ForEachPatch([&](const Patch& patch) {
    const uint64_t begin = patch.first / group * size;
    const uint64_t bytes = CeilDiv(patch.first + patch.length * patch.blocks, group) * size - begin;
    const auto part = [&](uint64_t stride) {
      return Region::Of(patch.first_repeat * stride + begin, bytes, {patch.repeats, stride});
    };
    pieces.IssueJoined({Op::kCopy, Pipe::kV, Bind(pieces.core(), dst, part(dst_stride * repeats.stride), Use::kWrite),
                        Latch(dst.type, part(repeats.stride))});
  });
}

}  // namespace

void ReduceGroups(Call call, Op op, Group group, Results results, const Extent& extent, const Local& dst,
                  int32_t dst_stride, const Strided& src) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const uint32_t size = SizeOf(dst.type);
  const uint32_t unit = results == Results::kValue ? size : results == Results::kIndex ? 4 : 2 * size;
  CheckOperands(core, dst, group == Group::kRepeat ? unit : group == Group::kBlock ? 8 * size : kBlockBytes, src);
  CheckLimit(core, "repeatTime", extent.repeats, 0, UINT8_MAX);
  CheckLimit(core, "dstRepStride", dst_stride, 0, UINT16_MAX);
  const Lanes lanes(core, extent, {&src, 1});
  Pieces pieces(core);
  const Operand runs = Repeats(pieces, op, lanes, src, group != Group::kRepeat);
  if (runs.empty()) return;
  const auto stride = static_cast<uint16_t>(dst_stride);
  if (group != Group::kRepeat) {
    return ReduceWithinRepeats(pieces, op, group == Group::kPair ? 2 : kBlockBytes / size, lanes, runs, dst, stride);
  }
  const Operand values = ReduceRuns(pieces, op, runs, results != Results::kValue);
  const auto write = [&](uint64_t offset, const Operand& from) {
    const Region each = Region::Of(offset, from.bytes, {from.count[0], uint64_t{stride} * unit});
    pieces.IssueJoined({Op::kCopy, Pipe::kV, Bind(core, dst, each, Use::kWrite), from});
  };
  if (results != Results::kIndex) write(results == Results::kIndexValue ? size : 0, values);
  if (results == Results::kValue) return;
  Operand indices = EachOf(Type::kUint32, kExtremeIndices, runs.count[0]);
  if (results != Results::kIndex) indices.bytes = size;
  write(results == Results::kValueIndex ? size : 0, indices);
}

void ReduceVector(Call call, Op op, const Extent& extent, const Local& dst, const Strided& src, const Local& scratch,
                  bool with_index) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const Type type = dst.type;
  const uint32_t size = SizeOf(type);
  CheckOperands(core, dst, with_index ? 2 * size : size, src);
  CheckUbTensor(core, scratch, "scratch");
  const Lanes lanes(core, extent, {&src, 1});
  Pieces pieces(core);
  const Operand runs = Repeats(pieces, op, lanes, src, false);
  if (runs.empty()) return;
  const uint32_t repeats = runs.count[0];
  const Operand values = ReduceRuns(pieces, op, runs, with_index);
  // A counted sum adds the repeats in sequence, in a register.
  const bool in_sequence =
      op == Op::kReduceSum && extent.form != Extent::Form::kLeading && extent.form != Extent::Form::kBits;
  Operand result = Latch(type, Region::Of(kSumRegister, size));
  if (in_sequence) {
    const Operand sum = Latch(type, Region::Of(kSumRegister, size, {repeats, 0}));
    pieces.Fill(Pipe::kV, result, 0);
    pieces.Issue({Op::kAdd, Pipe::kV, sum, sum, values});
  } else {
    result = Best(pieces, type);
    const uint64_t spoilt = uint64_t{repeats} * size * (op == Op::kReduceSum ? 1 : 2);
    if (repeats > 1) pieces.Poison(Pipe::kV, Bind(core, scratch, Region::Of(0, spoilt), Use::kWrite));
  }
  pieces.Issue({Op::kCopy, Pipe::kV, Bind(core, dst, Region::Of(0, size), Use::kWrite), result});
  if (with_index) {
    const uint64_t index = BestIndex(pieces, type, uint64_t{src.repeat_stride} * kBlockBytes / size);
    pieces.Fill(Pipe::kV, Bind(core, dst, Region::Of(size, size), Use::kWrite), index);
  }
  // The library passes these results through the scalar unit.
  if (with_index || in_sequence) core.pipes().Order(Pipe::kV, Pipe::kS);
}

uint64_t LastReduction(Call call, Op op, Type type) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return 0;
  const auto last = RegistersOf(core).reduction;
  if (op == Op::kReduceSum) return Read(core, Latch(type, Region::Of(kSumRegister, SizeOf(type))));
  if (last.op != Op::kReduceMax && last.op != Op::kReduceMin)
    core.Fail(Kind::kOperand, "follows no maximum or minimum");
  Pieces pieces(core);
  if (op == Op::kReduceMax) return Read(core, Best(pieces, type));
  if (!last.indexed) core.Fail(Kind::kUnsupported, "for an index that the reduction did not write is not in belay");
  return BestIndex(pieces, type, kRepeatBytes / SizeOf(type));
}

}  // namespace belay
