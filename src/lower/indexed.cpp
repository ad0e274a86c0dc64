// A gather of single elements on chip is one instruction. Everything else becomes strided copies, one for each
// stretch of evenly spaced offsets, so that exactly the bytes touched are checked.
#include "lower/indexed.h"

#include <bit>
#include <bitset>
#include <cstring>

namespace belay::lower {
namespace {

constexpr uint32_t kMostStagedBytes = 240 << 10;

// In the order of the data's units.
std::vector<uint32_t> ReadOffsets(Pieces& pieces, Pipe pipe, const Operand& offsets) {
  const std::byte* base = Settled(pieces.core(), pipe, offsets);
  std::vector<uint32_t> values;
  offsets.ForEachRun([&](Range run) {
    const std::byte* first = base + (run.begin - offsets.address);
    const auto append = [&](auto* from) { values.insert(values.end(), from, from + offsets.elements()); };
    SizeOf(offsets.type) == 2 ? append(reinterpret_cast<const uint16_t*>(first))
                              : append(reinterpret_cast<const uint32_t*>(first));
  });
  return values;
}

// Returns the bytes of the table from the lowest offset to the highest.
Range CheckOffsets(Core& core, const Indexing& indexing, const std::vector<uint32_t>& offsets, Use use) {
  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;
  uint32_t any = 0;
  for (const uint32_t offset : offsets) {
    lowest = std::min(lowest, offset);
    highest = std::max(highest, offset);
    any |= offset;
  }
  const Range touched = {lowest * indexing.scale, highest * indexing.scale + indexing.unit};
  if (touched.end > indexing.table.bytes) {
    core.Error(Kind::kOutOfBounds, "has offset {} at position {}{}, and so {} past its table of {} bytes", highest,
               std::ranges::find(offsets, highest) - offsets.begin(),
               highest == kPoisonWord ? ", which nothing has written" : "", machine::Verb(use), indexing.table.bytes);
  }
  const uint32_t alignment =
      indexing.unit == kBlockBytes && indexing.scale == 1 ? kBlockBytes : SizeOf(indexing.table.type);
  if (any * indexing.scale % alignment != 0) {
    core.Error(Kind::kMisaligned, "has an offset that is not a multiple of {} bytes", alignment);
  }
  return touched;
}

void CopyByStretches(Pieces& pieces, Pipe pipe, const Indexing& indexing, const std::vector<uint32_t>& offsets,
                     const Operand& data, Use use, Atomic atomic) {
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

// Where the offsets skip whole blocks, which another pipe may be filling, only the others are read, into the latch.
Operand StageTouchedBlocks(Pieces& pieces, Pipe pipe, const Indexing& from, const std::vector<uint32_t>& offsets,
                           const Operand& window, uint64_t origin) {
  std::bitset<kMostStagedBytes / kBlockBytes + 2> touched;
  const uint64_t skew = window.address % kBlockBytes;
  for (const uint32_t offset : offsets) touched[(offset * from.scale - origin + skew) / kBlockBytes] = true;
  const uint64_t blocks = CeilDiv(skew + window.bytes, kBlockBytes);
  if (touched.count() == blocks) return window;
  for (uint64_t first = 0, end = 0; first < blocks; first = end + 1) {
    for (end = first; touched[end];) ++end;
    if (end == first) continue;
    const uint64_t begin = std::max(first * kBlockBytes, skew) - skew;
    const uint64_t bytes = std::min(end * kBlockBytes - skew, window.bytes) - begin;
    pieces.Issue({Op::kCopy, pipe, Latch(window.type, Region::Of(kIndexedLatch + begin, bytes)),
                  Operand::In(window.space, window.type, Region::Of(window.address + begin, bytes))});
  }
  return Latch(window.type, Region::Of(kIndexedLatch, window.bytes));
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
  const std::vector<uint32_t> offsets = ReadOffsets(pieces, pipe, from.offsets);
  const Range touched = CheckOffsets(pieces.core(), from, offsets, Use::kRead);
  if (from.table.space == Space::kGm || from.unit != SizeOf(dst.type) || from.unit > 4 ||
      SizeOf(from.offsets.type) != 4 || touched.end > kMostStagedBytes) {
    return CopyByStretches(pieces, pipe, from, offsets, dst, Use::kRead, Atomic::kNone);
  }
  Operand window = Operand::In(from.table.space, dst.type,
                               Region::Of(from.table.address + touched.begin, touched.end - touched.begin));
  if (pieces.core().checked()) window = StageTouchedBlocks(pieces, pipe, from, offsets, window, touched.begin);
  pieces.Issue({Op::kGather, pipe, dst, window, from.offsets, Operand::Immediate(Type::kUint32, from.scale),
                Operand::Immediate(Type::kUint32, touched.begin)});
}

void Scatter(Pieces& pieces, Pipe pipe, const Indexing& to, const Operand& src, Atomic atomic) {
  if (src.empty()) return;
  const std::vector<uint32_t> offsets = ReadOffsets(pieces, pipe, to.offsets);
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
  pieces.Issue({Op::kCompress, Pipe::kV, Bind(pieces.core(), dst, Region::Of(skipped * size, kept * size), Use::kWrite),
                src, bits});
  return kept;
}

}  // namespace belay::lower
