// Entry points for the cube core's copies that only the C API has.
#pragma once

#include "belay/isa/copy.h"

namespace belay {

// Each block of L1 takes `bytes` from GM, where they follow each other, and then the padding register's value.
BELAY_ENTRY void CopyAndPadBlocks(Call call, const Local& dst, const void* src, const Bursts& bursts, uint32_t bytes);
// The first `bytes` of each block of GM follow each other in L1.
BELAY_ENTRY void CopyBlockStarts(Call call, const Local& dst, const void* src, const Bursts& bursts, uint32_t bytes);
// The length and the gap in L0C count fractals of 16 by 16, and the gap in L1 blocks.
BELAY_ENTRY void CopyToSums(Call call, const Local& dst, const Local& src, const Bursts& bursts);

}  // namespace belay
