// The cube's loops other than Mmad itself.
#pragma once

#include "compute/kernels.h"

namespace belay::compute {

// src[0] is float or int32 sums, and src[1] a 64-bit word for each. The result is a float, a byte, or an int16_t that
// is only shifted. A word holds the scale in bits 13..31, a shift for int32 sums in 32..36, an offset in 37..45, and in
// 46 whether the byte is signed.
//
// A result in bfloat16 instead applies an MX scale: each row is 16 decoded minifloats, and src[1] a power of two.
void Quantize(Type to, Type from, const Rows& rows);

// Each row spreads 16 bytes of src[0] over 32, two to each group of four, as the 2-bit indices in src[1] say.
void Densify(const Rows& rows);

}  // namespace belay::compute
