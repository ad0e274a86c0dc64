#pragma once

#include "belay/conv/backward_tiling.h"
