// Special registers.
#pragma once

#include "belay/isa/system.h"

namespace AscendC {

enum class AtomicDtype { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum class AtomicOp { ATOMIC_SUM };

// No other call of A2 and A3 reads this register; copies follow SetAtomicAdd.
template <AtomicDtype kType, AtomicOp>
BELAY_API void SetStoreAtomicConfig() {
  belay::SystemRegistersOf({"SetStoreAtomicConfig"}).store_atomic = static_cast<uint64_t>(kType);
}
BELAY_API void GetStoreAtomicConfig(uint16_t& type, uint16_t& op) {
  const uint64_t word = belay::SystemRegistersOf({"GetStoreAtomicConfig"}).store_atomic;
  type = word & 7, op = word >> 3;
}

BELAY_API int64_t GetProgramCounter() { return belay::ProgramCounter({"GetProgramCounter"}); }

}  // namespace AscendC
