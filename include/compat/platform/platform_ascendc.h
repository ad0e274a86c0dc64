#pragma once

#include "belay/tiling/platform.h"
