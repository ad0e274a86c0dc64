// The write-out's leaky ReLU: negative sums are multiplied by a slope, which takes the place of their scale.
#pragma once

#include "lower/write_out.h"

namespace belay::lower {

// Returns floats in the latch, and leaves in `options` what remains to be done to them.
Matrix ApplySlope(Pieces& pieces, WriteOutOptions& options, float slope, const Matrix& sums, uint32_t rows,
                  uint32_t columns);

}  // namespace belay::lower
