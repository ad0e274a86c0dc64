#pragma once

#include "belay/ascendc/api.h"
#include "kernel_tiling/tiling_macros.h"
#include "utils/debug/asc_assert.h"

// The device compiler has these built in. Where host code shares the file, `dec` would clash with the standard's.
#if defined(BELAY_VARIANT) || defined(ASCENDC_CPU_DEBUG)
enum addr_cal_mode_t { inc, dec };
#endif
