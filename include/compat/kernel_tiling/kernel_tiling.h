#pragma once

// The tiling headers of unit tests rely on this one for memcpy.
#ifdef ASCENDC_CPU_DEBUG
#include <cstring>
#endif

#include "belay/ascendc/kernel_tiling.h"
#include "belay/conv/conv3d_tiling.h"
#include "belay/tiling/cube_tiling.h"
