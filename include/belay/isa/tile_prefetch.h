// The entry point behind TPREFETCH_ASYNC.
#pragma once

#include "belay/isa/tile.h"

namespace belay {

// Checks the tensor and the workspace, and spoils the scratch tile. False if the tensor has gaps.
BELAY_ENTRY bool PrefetchToL2(Call call, const GlobalView& src, const void* workspace, const TileView& scratch);

}  // namespace belay
