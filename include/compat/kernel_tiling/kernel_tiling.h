#pragma once

#include "belay/ascendc/kernel_tiling.h"
#include "belay/conv/conv3d_tiling.h"
#include "belay/tiling/cube_tiling.h"
