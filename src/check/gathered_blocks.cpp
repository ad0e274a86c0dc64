#include "check/gathered_blocks.h"

#include <cstring>
#include <utility>

#include "check/core_checker.h"

namespace belay::check {

// Loops apply one list of offsets to tile after tile. From its second use on, one offset stands for each block.
std::span<const uint32_t> GatheredBlocks::Thinned(std::span<const uint32_t> offsets, uint32_t scale, uint32_t skew) {
  const bool same_units = std::exchange(last_.units, {scale, skew}) == std::pair(scale, skew);
  if (!same_units || offsets.size() != last_.offsets.size() ||
      std::memcmp(offsets.data(), last_.offsets.data(), offsets.size_bytes()) != 0) {
    last_.offsets.assign(offsets.data(), offsets.data() + offsets.size());
    last_.thinned.clear();
    return offsets;
  }
  if (last_.thinned.empty()) {
    std::vector<bool> seen(marks_.size() + 1);
    for (const uint32_t offset : offsets) {
      auto block_seen = seen[(offset * scale + skew) / kBlockBytes];
      if (!block_seen) last_.thinned.push_back(offset);
      block_seen = true;
    }
  }
  return last_.thinned;
}

void GatheredBlocks::Record(const Instruction& gather, const std::byte* offsets, Tick tick, const report::Site* site) {
  const Range table = gather.src[0].bounds();
  const Operand& list = gather.src[1];
  bounds_.Cover(table);
  latest_ = tick;
  marks_.resize(CeilDiv(bounds_.end, kBlockBytes));
  const auto number = static_cast<uint32_t>(std::ranges::find(sites_, site) - sites_.begin());
  if (number == sites_.size()) sites_.push_back(site);

  Mark& first = marks_[table.begin / kBlockBytes];
  Mark& last = marks_[(table.end - 1) / kBlockBytes];
  const std::pair before = {first, last};
  const Mark mark = {tick, number};
  const auto scale = static_cast<uint32_t>(gather.src[2].address);
  const auto base = static_cast<uint32_t>(table.begin - gather.src[3].address);
  list.ForEachRun([&](Range run) {
    std::span words(reinterpret_cast<const uint32_t*>(offsets + (run.begin - list.address)), list.elements());
    if (run == list.bounds()) words = Thinned(words, scale, base % kBlockBytes);
    // Four loads come before their stores, since a load may have to wait for the address of any store before it.
    using Four = uint32_t __attribute__((vector_size(16)));
    Mark* const marks = marks_.data();
    for (; words.size() >= 4; words = words.subspan(4)) {
      Four blocks;
      std::memcpy(&blocks, words.data(), sizeof blocks);
      blocks = (blocks * scale + base) / kBlockBytes;
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) marks[blocks[i]] = mark;
    }
    for (const uint32_t word : words) marks[(word * scale + base) / kBlockBytes] = mark;
  });
  if (table.begin % kBlockBytes != 0) first = before.first;
  if (table.end % kBlockBytes != 0) last = before.second;
}

// The table runs from the lowest offset to the highest. What it has of a block at either end is an ordinary read.
void CoreChecker::ExecuteGather(const Instruction& gather, const machine::Placements& placements) {
  Instruction rest = gather;
  rest.src[0] = Operand::Immediate(gather.src[0].type, 0);
  Execute(rest, placements);
  const Range table = placements.src[0].bounds;
  if (!definedness_.in(Space::kUb).All(table)) FollowDefinedness(gather, placements);

  const Tick tick = ordering_.now(Pipe::kV);
  const order::Clock now = order::Clock::Only(Pipe::kV, tick);
  const order::Clock known = KnownTo(gather);
  const auto check = [&](Range bytes) {
    ReportRaces({Region::Of(bytes), bytes, Space::kUb, Pipe::kV, Use::kRead}, known, nullptr);
  };
  gathered_.Record(gather, placements.src[1].host, tick, core_.site());
  LogFor(Space::kUb, Pipe::kV, Use::kRead, tick);  // so that later writes look beyond the slots
  if (!IsQuiet(Space::kUb, table, Use::kRead, known)) {
    gathered_.ForEachOverlap(gather.src[0], tick - 1, [&](const Access&, Range read) { check(read); });
  }
  const uint64_t whole_begin = std::min(table.end, RoundUp(table.begin, kBlockBytes));
  const uint64_t whole_end = std::max(whole_begin, table.end / kBlockBytes * kBlockBytes);
  for (const Range part : {Range{table.begin, whole_begin}, Range{whole_end, table.end}}) {
    if (part.begin == part.end) continue;
    check(part);
    MakeRoom(Space::kUb);
    HotRegions::Slot& slot = memory(Space::kUb).hot->Find(Region::Of(part), part);
    version_ += slot.Record(Pipe::kV, Use::kRead, now, core_.site()) ? 1 : 0;
  }
}

}  // namespace belay::check
