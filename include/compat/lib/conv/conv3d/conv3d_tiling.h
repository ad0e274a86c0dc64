#pragma once

#include "belay/conv/conv3d_tiling.h"
