// Entry points for registers that few kernels touch.
#pragma once

#include "belay/isa/copy.h"
#include "belay/isa/launch.h"
#include "belay/isa/vector.h"

namespace belay {

// These only hold what was put in them.
struct SystemRegisters {
  uint64_t store_atomic = 0;  // the type in bits 0 to 2, then the operation
  uint64_t sync_address = 0;
  uint64_t fixpipe_relu = 0;
  bool fixpipe_unit_flag = false;
  float fixpipe_slope = 0;
  uint32_t block_addresses[8][8] = {};
  uint8_t block_addresses_set = 0;
};
BELAY_ENTRY SystemRegisters& SystemRegistersOf(Call call);

BELAY_ENTRY uint64_t ControlRegister(Call call);
BELAY_ENTRY void SetControlRegister(Call call, uint64_t bits);
// The host's, just after the call.
BELAY_ENTRY int64_t ProgramCounter(Call call);
// How many elements each repeat of a compression reads: the mask's count in counter mode, else all.
BELAY_ENTRY uint32_t CompressedLanes(Call call, Type type);
// Fills in the lists from two pairs of address registers.
BELAY_ENTRY const BlockLists& WithRegisteredBlocks(Call call, BlockLists&& lists, uint32_t dst, uint32_t src,
                                                   Type type);
// Tells UB from GM by the pointer's value. A pointer into the cube's memories is in `declared`, if that is known.
BELAY_ENTRY Space SpaceOfPointer(Call call, const void* pointer, Space declared);

BELAY_ENTRY uint32_t ArchVersion(Call call);
// Where the core's stack and its on-chip memories start in the host's.
BELAY_ENTRY int64_t StackBase(Call call);
BELAY_ENTRY int64_t MemoryBase(Call call);

// Registers that cost time to keep up, which belay spends only in a program that has code to read them.
enum class Costly : uint8_t { kStatus, kExtremeIndex };
BELAY_ENTRY void KeepUp(Costly which);

// The reader must be a template that passes its own parameter, or every program would ask.
template <Costly kWhich, typename Reader>
struct Upkeep {
  Upkeep() { KeepUp(kWhich); }
  static BELAY_API void Require() { AtStart<Upkeep>::Require(); }
};

BELAY_ENTRY uint64_t StatusRegister(Call call);

// Covers the 32-byte blocks of UB after `after`, up to and including `last`.
struct Watchpoint {
  uint32_t after;
  uint32_t last;
  bool stops[3][2];  // for the scalar unit, the vector unit and copies: reads, then writes
};
BELAY_ENTRY void SetWatchpoint(Call call, uint32_t number, const Watchpoint& watchpoint, bool enabled);

// These show the memory as a debugger would, and order nothing.
BELAY_ENTRY void PrintElements(Call call, const Local& tensor, uint32_t count);
BELAY_ENTRY bool SaveBytes(Call call, const Local& tensor, uint32_t bytes, const char* path);

}  // namespace belay
