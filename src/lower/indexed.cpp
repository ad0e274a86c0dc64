// A gather of single elements or blocks on chip is one instruction. Everything else becomes strided copies, one for
// each stretch of evenly spaced offsets, so that exactly the bytes touched are checked.
#include "lower/indexed.h"

#include <bit>
#include <cstring>

namespace belay::lower {
namespace {

using Offsets = std::span<const uint32_t>;

bool IsDense(const Region& runs) {
  return runs.count[2] == 1 && (runs.count[0] == 1 || runs.stride[0] == runs.bytes) &&
         (runs.count[1] == 1 || runs.stride[1] == runs.bytes * runs.count[0]);
}

// In the order of the data's units. They stay where they are if they are dense words and `may_borrow`.
Offsets ReadOffsets(Pieces& pieces, Pipe pipe, const Operand& offsets, bool may_borrow, std::vector<uint32_t>& values) {
  const std::byte* base = Settled(pieces.core(), pipe, offsets);
  const uint64_t count = offsets.elements() * offsets.count[0] * offsets.count[1] * offsets.count[2];
  if (may_borrow && IsDense(offsets) && SizeOf(offsets.type) == 4)
    return {reinterpret_cast<const uint32_t*>(base), count};
  values.reserve(count + compute::kReadSlack / sizeof(uint32_t));
  offsets.ForEachRun([&](Range run) {
    const std::byte* first = base + (run.begin - offsets.address);
    const auto append = [&](auto* from) { values.insert(values.end(), from, from + offsets.elements()); };
    SizeOf(offsets.type) == 2 ? append(reinterpret_cast<const uint16_t*>(first))
                              : append(reinterpret_cast<const uint32_t*>(first));
  });
  return values;
}

// Returns the bytes of the table from the lowest offset to the highest.
Range CheckOffsets(Core& core, const Indexing& indexing, Offsets offsets, Use use) {
  const auto [lowest, highest, any] = compute::SpreadOf(offsets);
  const Range touched = {lowest * indexing.scale, highest * indexing.scale + indexing.unit};
  const Operand& table = indexing.table;
  const bool leaves = touched.end > table.bytes;
  if (leaves && indexing.may_leave_table && table.address + touched.end <= core.memory().capacity(table.space)) {
    core.Warn(Kind::kOutOfBounds,
              "has offset {} at position {}, and so {} past its table of {} bytes, though within UB", highest,
              std::ranges::find(offsets, highest) - offsets.begin(), machine::Verb(use), table.bytes);
  } else if (leaves) {
    core.Error(Kind::kOutOfBounds, "has offset {} at position {}{}, and so {} past its table of {} bytes", highest,
               std::ranges::find(offsets, highest) - offsets.begin(),
               highest == kPoisonWord ? ", which nothing has written" : "", machine::Verb(use), table.bytes);
  }
  const uint32_t alignment = indexing.unit == kBlockBytes && indexing.scale == 1 ? kBlockBytes : SizeOf(table.type);
  if (any * indexing.scale % alignment != 0) {
    core.Error(Kind::kMisaligned, "has an offset that is not a multiple of {} bytes", alignment);
  }
  return touched;
}

void CopyByStretches(Pieces& pieces, Pipe pipe, const Indexing& indexing, Offsets offsets, const Operand& data, Use use,
                     Atomic atomic) {
  // The checker must see that the offsets are read.
  pieces.Issue({Op::kCopy, pipe,
                Operand::In(Space::kLatch, indexing.offsets.type,
                            {kIndexedLatch, indexing.offsets.bytes, {}, indexing.offsets.count}),
                indexing.offsets});
  const uint32_t* next = offsets.data();
  data.ForEachRun([&](Range run) {
    const uint32_t* const end = next + indexing.offsets.elements();
    for (uint64_t at = run.begin; next < end;) {
      uint32_t count = 1;
      const int64_t step = next + 1 < end ? int64_t{next[1]} - next[0] : 0;
      while (step >= 0 && next + count < end && int64_t{next[count]} - next[count - 1] == step) ++count;
      const Operand near = Operand::In(data.space, data.type, Region::Of(at, indexing.unit, {count, indexing.unit}));
      const Operand far = Operand::In(indexing.table.space, data.type,
                                      Region::Of(indexing.table.address + *next * indexing.scale, indexing.unit,
                                                 {count, count > 1 ? step * indexing.scale : 0}));
      Instruction copy(Op::kCopy, pipe, use == Use::kRead ? near : far, use == Use::kRead ? far : near);
      copy.atomic = atomic;
      pieces.IssueJoined(copy);
      next += count;
      at += uint64_t{count} * indexing.unit;
    }
  });
}

}  // namespace

const std::byte* Settled(Core& core, Pipe pipe, const Operand& operand) {
  if (pipe != Pipe::kS) core.pipes().Flush(pipe);
  return core.Peek(operand);
}

Operand TableOf(Core& core, const Local& tensor, uint64_t skipped) {
  const uint64_t begin = tensor.address + skipped;
  const uint64_t end = std::min(tensor.buffer_end, core.memory().capacity(tensor.space));
  return Operand::In(tensor.space, tensor.type, Region::Of(begin, end > begin ? end - begin : 0));
}

void Gather(Pieces& pieces, Pipe pipe, const Operand& dst, const Indexing& from) {
  if (dst.empty()) return;
  std::vector<uint32_t> copied;
  const Offsets offsets = ReadOffsets(pieces, pipe, from.offsets, true, copied);
  const Range touched = CheckOffsets(pieces.core(), from, offsets, Use::kRead);
  const bool has_kernel = from.unit == kBlockBytes || (from.unit == SizeOf(dst.type) && from.unit <= 4);
  if (from.table.space == Space::kGm || !has_kernel || dst.bytes != from.offsets.elements() * from.unit ||
      SizeOf(from.offsets.type) != 4 || touched.end > kIndexedLatch) {
    // The copies may overwrite the offsets.
    return CopyByStretches(pieces, pipe, from, std::vector(offsets.begin(), offsets.end()), dst, Use::kRead,
                           Atomic::kNone);
  }
  const Operand window = Operand::In(from.table.space, dst.type,
                                     Region::Of(from.table.address + touched.begin, touched.end - touched.begin));
  Instruction gather(Op::kGather, pipe, dst, window, from.offsets, Operand::Immediate(Type::kUint32, from.scale),
                     Operand::Immediate(Type::kUint32, touched.begin));
  // The timer counts the repeats of each run.
  if (IsDense(dst) && IsDense(from.offsets) && pieces.core().tracer() == nullptr) {
    for (Operand* all : {&gather.dst, &gather.src[1]}) {
      *all = Operand::In(all->space, all->type, Region::Of(all->address, all->end() - all->address));
    }
  }
  pieces.Issue(gather);
}

void Scatter(Pieces& pieces, Pipe pipe, const Indexing& to, const Operand& src, Atomic atomic) {
  if (src.empty()) return;
  std::vector<uint32_t> copied;
  const Offsets offsets = ReadOffsets(pieces, pipe, to.offsets, false, copied);
  CheckOffsets(pieces.core(), to, offsets, Use::kWrite);
  CopyByStretches(pieces, pipe, to, offsets, src, Use::kWrite, atomic);
}

uint64_t Compress(Pieces& pieces, const Local& dst, uint64_t skipped, const Operand& src, const Operand& bits) {
  if (src.empty()) return 0;
  const std::byte* base = Settled(pieces.core(), Pipe::kV, bits);
  uint64_t kept = 0;
  bits.ForEachRun([&](Range run) {
    for (uint64_t done = 0; done < src.elements(); done += 64) {
      uint64_t word;
      std::memcpy(&word, base + (run.begin - bits.address) + done / 8, sizeof word);
      kept += std::popcount(word << (64 - std::min<uint64_t>(src.elements() - done, 64)));
    }
  });
  const uint32_t size = SizeOf(src.type);
  Instruction compress(Op::kCompress, Pipe::kV,
                       Bind(pieces.core(), dst, Region::Of(skipped * size, kept * size), Use::kWrite), src, bits);
  // Kernels are quickest along the inner axis.
  for (Operand& source : compress.reads()) {
    if (src.count[0] > 1) break;
    std::swap(source.count[0], source.count[1]);
    std::swap(source.stride[0], source.stride[1]);
  }
  pieces.Issue(compress);
  return kept;
}

}  // namespace belay::lower
