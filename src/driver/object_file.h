// What the driver reads from and writes to the compiler's ELF objects.
#pragma once

#include "driver/system.h"

namespace belay::driver {

// Sets KernelBody::uses of every kernel, from the markers that its code can reach.
void RecordKernelUses(const Path& object);

Strings UndefinedSymbols(const Path& object);

}  // namespace belay::driver
