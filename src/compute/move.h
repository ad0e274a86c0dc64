// Copies and transpositions along all of their operands' axes in one call, since a fractal is too little work for one.
#pragma once

#include "compute/kernels.h"

namespace belay::compute {

void CopyPlanes(const Operand& dst, const Operand& src, const Pointers& pointers);
void TransposePlanes(const Operand& dst, const Operand& src, const Pointers& pointers);

// Adds floats whose runs are the rows of fractals, as Fixpipe has them. False if they are not such.
bool TryAddStrips(const Operand& dst, const Operand& src, const Pointers& pointers);

}  // namespace belay::compute
