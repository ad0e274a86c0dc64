#pragma once

#include "belay/conv/conv3d_tiling.h"
#include "belay/tiling/cube_tiling.h"

#if __has_include("belay/ascendc/kernel_tiling.h")
#include "belay/ascendc/kernel_tiling.h"
#endif
