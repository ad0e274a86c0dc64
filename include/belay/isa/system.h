// Entry points for registers that few kernels touch.
#pragma once

#include "belay/isa/vector.h"

namespace belay {

// These only hold what was put in them.
struct SystemRegisters {
  uint64_t store_atomic = 0;  // the type in bits 0 to 2, then the operation
  uint64_t sync_address = 0;
  uint64_t fixpipe_relu = 0;
  bool fixpipe_unit_flag = false;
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
// Tells UB from GM by the pointer's value.
BELAY_ENTRY Space SpaceOfPointer(Call call, const void* pointer);

}  // namespace belay
