// The steps of a conversion that involve a type of 8 bits or fewer with no arithmetic. Each takes one row,
// whose length counts values.
#pragma once

#include "compute/kernels.h"

namespace belay::compute {

// Between floats and one code in each byte. Without saturation, a value too large becomes infinite, or NaN.
void Decode(Type from, const Rows& rows);
void Encode(Type to, Rounding rounding, bool saturate, const Rows& rows);

// Between one value in each byte and two. Only int4 is sign-extended, or clamped.
void Unpack(Type from, const Rows& rows);
void Pack(bool clamp, const Rows& rows);

}  // namespace belay::compute
