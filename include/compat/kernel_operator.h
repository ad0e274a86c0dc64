#pragma once

#include "belay/ascendc/api.h"
#include "utils/debug/asc_assert.h"
