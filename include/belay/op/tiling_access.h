// How a kernel gets its tiling data and key.
#pragma once

#include "belay/isa/terms.h"

// In a variant of an operator the key is a constant. In a unit test it is this.
extern BELAY_ENTRY uint64_t belay_tiling_key;

namespace belay::op {

// Copies the bytes from `offset` on, and warns if the host wrote fewer.
BELAY_ENTRY void ReadTiling(const char* call, void* copy, const void* tiling, size_t offset, size_t bytes);
// A unit test's workspace has no part for the system.
BELAY_ENTRY bool IsTestLaunch();

}  // namespace belay::op
