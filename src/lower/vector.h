// What the lowerings of Ascend C's vector calls share.
#pragma once

#include "lower/indexed.h"
#include "lower/lanes.h"
#include "lower/type_rules.h"

namespace belay::lower {

// The vector unit's registers, at the top of the latch, so that their contents are tracked like any data.
constexpr uint64_t kCompareRegister = (1 << 20) - (16 << 10);
constexpr uint64_t kSumRegister = kCompareRegister + kBlockBytes;
constexpr uint64_t kExtremeValues = kCompareRegister + kRepeatBytes;
constexpr uint64_t kExtremeIndices = kExtremeValues + (4 << 10);

// False on a cube core, which skips the call. The destination comes first.
bool OpenOperands(Core& core, std::span<const Strided> operands);

// Serves a call whose lowering depends only on `call`, its operands, its mask and the modes of arithmetic.
template <typename Lower>
[[gnu::always_inline]] inline void LowerOrReplay(Core& core, Fingerprint call, const Extent& extent,
                                                 std::span<const Strided> operands, Lower lower) {
  const Registers& registers = RegistersOf(core);
  const bool held = extent.form == Extent::Form::kRegister;
  const bool counts = extent.form != Extent::Form::kCount && registers.counter_mode;
  call.Add(held ? registers.mask[0] : extent.low, held ? registers.mask[1] : extent.high);
  call.Add(extent.repeats, registers.dequant);
  call.Add(Pair(registers.reserved[Index(Space::kUb)], operands.size()),
           Index(extent.form) << 4 | counts << 3 | registers.saturate_integers << 2 | registers.saturate_floats << 1 |
               registers.saturate_casts);
  bool held_by_kernel = true;
  for (const Strided& operand : operands) {
    call.Add(Pair(operand.block_stride, operand.repeat_stride), operand.bits);
    held_by_kernel &= AddTensor(core, call, operand.tensor);
  }
  held_by_kernel ? core.LowerOrReplay(call, nullptr, lower, [&] { ApplyMask(core, extent); }) : lower();
}

// One patch of an elementwise call, with its bounds and overlaps checked.
Instruction PieceOf(Core& core, Op op, std::span<const Strided> operands, const Patch& patch);

// A place in the latch with the operand's elements and counts, and no gaps.
Operand Packed(const Operand& like, Type type, uint64_t address);

// Sorts runs of 32 scores into one list of records, using twice its size of the latch from the address on.
Operand SortRuns(Pieces& pieces, const Operand& scores, const Operand& indices, uint64_t latch_address);

// Some calls of the vendor's library keep a few bytes in the last 8 KiB of UB, whoever else has put data there.
void SpoilReservedUb(Pieces& pieces, uint64_t bytes);

// The value's bits as an element of the type.
uint64_t BitsAs(Type type, double value);

}  // namespace belay::lower
