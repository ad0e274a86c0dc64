#pragma once

#include "belay/pto/tile.h"
