// Gathers, scatters and compression, whose footprints depend on data. Each first waits for its pipe to catch up.
#pragma once

#include "lower/operands.h"

namespace belay::lower {

// The latch above this belongs to the lowerings here, and its last 16 KiB to the vector unit's registers.
constexpr uint64_t kIndexedLatch = 768 << 10;

struct Indexing {
  Operand table;    // one run, on chip or in GM; an offset that leaves it is a finding
  Operand offsets;  // unsigned 16-bit or 32-bit, on chip; each run has one for each unit of a run of the data
  uint32_t unit;    // the bytes that one offset names
  uint64_t scale;   // the bytes that one step of an offset moves
  // The manual bounds the offsets by the memory alone, so one that stays within it is only a warning.
  bool may_leave_table = false;
};

// All of the tensor's buffer from `skipped` bytes on, as a table.
Operand TableOf(Core& core, const Local& tensor, uint64_t skipped = 0);

void Gather(Pieces& pieces, Pipe pipe, const Operand& dst, const Indexing& from);
// Of equal offsets, the last wins.
void Scatter(Pieces& pieces, Pipe pipe, const Indexing& to, const Operand& src, Atomic atomic = Atomic::kNone);

// Writes the elements of `src` whose bits are set side by side, from `skipped` elements into `dst`. Returns how many.
uint64_t Compress(Pieces& pieces, const Local& dst, uint64_t skipped, const Operand& src, const Operand& bits);

// A kMerge of neighbouring lists, and the like merges of the lists that follow them.
Instruction Repeated(Instruction merge, uint32_t times);

// Shortens a kMerge to end when one of its lists does. Returns how many records each source gives.
std::array<uint32_t, 4> StopWhenExhausted(Core& core, Instruction& merge);

// An on-chip operand's bytes, as the next instruction of the pipe will find them.
const std::byte* Settled(Core& core, Pipe pipe, const Operand& operand);

}  // namespace belay::lower
