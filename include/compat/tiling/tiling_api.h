#pragma once

// Programs rely on this header for these.
#include <iostream>
#include <vector>

#include "belay/conv/conv3d_tiling.h"
#include "belay/tiling/matmul_tiling.h"

#if __has_include("belay/ascendc/host_tiling.h")
#include "belay/ascendc/host_tiling.h"
#endif
