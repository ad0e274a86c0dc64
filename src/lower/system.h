// What other lowerings need of the registers that few kernels touch.
#pragma once

#include "belay/isa/system.h"
#include "lower/registers.h"

namespace belay::lower {

inline SystemRegisters& SystemOf(Core& core) {
  struct Held : Core::Registers, SystemRegisters {};
  return Extension<Held>(RegistersOf(core).system);
}

// Whether reductions find where each extreme is, even if they write only its value.
inline std::atomic<bool> always_locates = false;

// Makes the core's instructions from now on set the bits of its status register.
void KeepStatus(Core& core);

}  // namespace belay::lower
