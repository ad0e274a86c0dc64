#pragma once

#include "belay/tiling/matmul_tiling.h"
