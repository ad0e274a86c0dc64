#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

using Count = uint16_t;
constexpr int kMostPicks = 3;

BEGIN_TILING_DATA_DEF(ProbeAttributes)
TILING_DATA_FIELD_DEF(bool, flag);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ProbeAttributesOp, ProbeAttributes)

BEGIN_TILING_DATA_DEF(ProbeTiling)
TILING_DATA_FIELD_DEF(Count, letters);
TILING_DATA_FIELD_DEF_STRUCT(ProbeAttributes, attributes);
TILING_DATA_FIELD_DEF_ARR(int64_t, kMostPicks, picks);
TILING_DATA_FIELD_DEF(int8_t, steps);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)

}  // namespace optiling
