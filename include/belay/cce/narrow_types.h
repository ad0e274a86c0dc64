// The 950's floats of 8 and 4 bits.
#pragma once

#include "belay/isa/numbers.h"

#if BELAY_ARCH == 3510
using float8_e4m3_t = belay::Float8E4m3;
using float8_e5m2_t = belay::Float8E5m2;
using float8_e8m0_t = belay::Float8E8m0;
using hifloat8_t = belay::HiFloat8;
using float4_e2m1x2_t = belay::Float4E2m1x2;
using float4_e1m2x2_t = belay::Float4E1m2x2;
#endif
