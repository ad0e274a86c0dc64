#pragma once

#include "belay/matmul/object.h"
#include "kernel_operator.h"

namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& MM_CFG = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
#ifdef ASCENDC_CUBE_ONLY
using Matmul = MatmulImpl<A, B, C, Bias, MM_CFG, Callbacks, MATMUL_POLICY>;
#else
using Matmul = MatmulClient<A, B, C, Bias, MM_CFG, Callbacks, MATMUL_POLICY>;
#endif

// The manual does not list this, but operators call it.
constexpr uint16_t CeilDiv(uint16_t value, uint16_t divisor) { return CeilDivision(value, divisor); }

}  // namespace AscendC
