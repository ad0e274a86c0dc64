// Sort32 and MrgSort.
#include <numeric>

#include "lower/vector.h"

namespace belay {

using lower::Bind;
using lower::Core;
using lower::Kind;
using lower::Use;

namespace {

constexpr uint32_t kRecordBytes = 8;
constexpr uint32_t kElements = 32;

void CheckScoreType(Core& core, Type type) {
  if (!lower::kReals.Has(type)) core.Fail(Kind::kOperand, "sorts half or float, not {}", Name(type));
}

Instruction SortOf(Core& core, const Local& dst, const Local& scores, const Local& indices, int32_t repeats) {
  lower::CheckUbTensor(core, dst, "destination");
  lower::CheckUbTensor(core, scores, "source");
  lower::CheckUbTensor(core, indices, "index");
  CheckScoreType(core, dst.type);
  lower::CheckLimit(core, "repeatTime", repeats, 0, UINT8_MAX);
  const auto rows = [&](uint64_t element_bytes) {
    return Region::Of(0, kElements * element_bytes, {static_cast<uint32_t>(repeats), kElements * element_bytes});
  };
  return Instruction(Op::kSort32, Pipe::kV, Bind(core, dst, rows(kRecordBytes), Use::kWrite),
                     Bind(core, scores, rows(SizeOf(scores.type)), Use::kRead),
                     Bind(core, indices, rows(sizeof(uint32_t)), Use::kRead));
}

}  // namespace

Operand lower::SortRuns(Pieces& pieces, const Operand& scores, const Operand& indices, uint64_t latch_address) {
  uint64_t run = kElements * kRecordBytes;
  const uint64_t bytes = scores.count[0] * run;
  uint64_t from = latch_address;
  uint64_t to = latch_address + bytes;
  pieces.Issue(
      {Op::kSort32, Pipe::kV, Latch(scores.type, Region::Of(from, run, {scores.count[0], run})), scores, indices});
  for (; run < bytes; run *= 4, std::swap(from, to)) {
    for (uint64_t first = 0; first < bytes;) {
      Instruction merge(Op::kMerge, Pipe::kV,
                        Latch(scores.type, Region::Of(to + first, std::min(4 * run, bytes - first))));
      for (uint64_t at = first; at < first + merge.dst.bytes; at += run) {
        merge.Read(Latch(scores.type, Region::Of(from + at, std::min(run, bytes - at))));
      }
      // The timer takes each piece for an instruction of the vendor's library.
      const uint64_t times = pieces.core().tracer() != nullptr ? 1 : (bytes - first) / merge.dst.bytes;
      pieces.Issue(Repeated(merge, times));
      first += times * merge.dst.bytes;
    }
  }
  return Latch(scores.type, Region::Of(from, bytes));
}

Instruction lower::Repeated(Instruction merge, uint32_t times) {
  const auto repeat = [&](Operand& list) { list.count[0] = times, list.stride[0] = merge.dst.bytes; };
  repeat(merge.dst);
  std::ranges::for_each(merge.reads(), repeat);
  return merge;
}

std::array<uint32_t, 4> lower::StopWhenExhausted(Core& core, Instruction& merge) {
  compute::Pointers pointers = {};
  for (int list = 0; list < merge.sources; ++list) pointers.src[list] = Settled(core, Pipe::kV, merge.src[list]);
  const auto taken = compute::MergeUntilExhausted(merge, pointers);
  merge.dst.bytes = uint64_t{std::reduce(taken.begin(), taken.end())} * kRecordBytes;
  return taken;
}

void SortRepeats(Call call, const Local& dst, const Local& scores, const Local& indices, int32_t repeats) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const Instruction sort = SortOf(core, dst, scores, indices, repeats);
  for (const Operand& src : sort.reads()) {
    if (repeats > 1) lower::ForbidOverlap(core, sort.dst, src);
  }
  core.Issue(sort);
}

void SortAll(Call call, const Local& dst, const Local& scores, const Local& indices, const Local& scratch,
             int32_t repeats) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::CheckUbTensor(core, scratch, "scratch");
  const Instruction sort = SortOf(core, dst, scores, indices, repeats);
  if (sort.dst.empty()) return;
  lower::Pieces pieces(core);
  const Operand sorted = lower::SortRuns(pieces, sort.src[0], sort.src[1], 0);
  if (repeats > 1) pieces.Poison(Pipe::kV, Bind(core, scratch, Region::Of(0, sorted.bytes), Use::kWrite));
  pieces.Issue({Op::kCopy, Pipe::kV, Operand::In(Space::kUb, dst.type, Region::Of(dst.address, sorted.bytes)), sorted});
}

void SplitRecords(Call call, const Local& scores, const Local& indices, const Local& records, int32_t repeats) {
  Core& core = Core::Enter(call);
  if (!lower::OpenOperands(core, std::array{Strided{&scores}, Strided{&records}})) return;
  lower::CheckUbTensor(core, indices, "destination");
  CheckScoreType(core, scores.type);
  lower::CheckLimit(core, "repeatTime", repeats, 0, UINT8_MAX);
  const uint32_t count = kElements * static_cast<uint8_t>(repeats);
  const Operand from = Bind(core, records, Region::Of(0, uint64_t{count} * kRecordBytes), Use::kRead);
  // Either destination may lie over the records.
  lower::Pieces pieces(core);
  pieces.Issue({Op::kCopy, Pipe::kV, lower::Packed(from, from.type, 0), from});
  for (const Local* to : {&scores, &indices}) {
    const uint32_t size = SizeOf(to->type);
    pieces.Issue({Op::kCopy, Pipe::kV, Bind(core, *to, Region::Of(0, size, {count, size}), Use::kWrite),
                  lower::Latch(to->type, Region::Of(to == &indices ? 4 : 0, size, {count, kRecordBytes}))});
  }
}

void MergeSorted(Call call, const Local& dst, const MergeLists& lists) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::CheckUbTensor(core, dst, "destination");
  CheckScoreType(core, dst.type);
  if (lists.valid_bits != 3 && lists.valid_bits != 7 && lists.valid_bits != 15) {
    core.Fail(Kind::kOperand, "has validBit {}; it must be 3, 7 or 15", lists.valid_bits);
  }
  const int count = std::popcount(lists.valid_bits);
  uint64_t total = 0;
  bool even = count == 4 && !lists.stop_when_exhausted;
  for (int list = 0; list < count; ++list) {
    lower::CheckUbTensor(core, *lists.lists[list], "source", kRecordBytes);
    lower::CheckLimit(core, "an element length of", lists.lengths[list], 0, 4095);
    even = even && lists.lengths[list] == lists.lengths[0] &&
           lists.lists[list]->address == lists.lists[0]->address + total;
    total += uint64_t{lists.lengths[list]} * kRecordBytes;
  }
  if (lists.repeats > 1 && !even) {
    core.Error(Kind::kOperand, "repeats, which needs four neighbouring lists of one length and no early stop");
  }
  // The timer would put several merges of one block into a repeat.
  const bool at_once = even && total > kBlockBytes;
  lower::Pieces pieces(core);
  for (uint64_t repeat = 0; repeat < lists.repeats; ++repeat) {
    Instruction merge(Op::kMerge, Pipe::kV, Operand::In(dst.space, dst.type, Region::Of(0, total)));
    std::array<int, 4> list_of_source{};
    for (int list = 0; list < count; ++list) {
      if (lists.lengths[list] == 0) continue;
      list_of_source[merge.sources] = list;
      merge.Read(
          Bind(core, *lists.lists[list], Region::Of(repeat * total, lists.lengths[list] * kRecordBytes), Use::kRead));
    }
    if (lists.stop_when_exhausted) {
      const auto by_source = lower::StopWhenExhausted(core, merge);
      auto& progress = lower::RegistersOf(core).merge_progress = {};
      for (int source = 0; source < merge.sources; ++source) progress[list_of_source[source]] = by_source[source];
    }
    merge.dst = Bind(core, dst, Region::Of(repeat * total, merge.dst.bytes), Use::kWrite);
    for (const Operand& src : merge.reads()) lower::ForbidOverlap(core, merge.dst, src);
    if (!at_once) pieces.Issue(merge);
    if (at_once && repeat == 0) pieces.Issue(lower::Repeated(merge, lists.repeats));
  }
}

const uint32_t* MergeProgress(Call call) { return lower::RegistersOf(Core::Enter(call)).merge_progress.data(); }

}  // namespace belay
