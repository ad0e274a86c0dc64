#pragma once

// Programs rely on this header for these.
#include <iostream>
#include <vector>

#include "belay/ascendc/host_tiling.h"
#include "belay/conv/conv3d_tiling.h"
#include "belay/tiling/matmul_tiling.h"
