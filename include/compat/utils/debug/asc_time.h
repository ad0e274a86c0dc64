#pragma once

#include "belay/ascendc/debug.h"

BELAY_API void asc_time_stamp(uint32_t label) { AscendC::PrintTimeStamp(label); }
BELAY_API void asc_prof_start() { AscendC::MetricsProfStart(); }
BELAY_API void asc_prof_stop() { AscendC::MetricsProfStop(); }
