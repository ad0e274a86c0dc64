// Copies and transpositions along all of their operands' axes in one call, since a fractal is too little work for one.
#pragma once

#include "compute/kernels.h"

namespace belay::compute {

void CopyPlanes(const Operand& dst, const Operand& src, const Pointers& pointers);
void TransposePlanes(const Operand& dst, const Operand& src, const Pointers& pointers);

// Adds the source to the destination. Their runs are whole blocks of floats.
void AddPlanes(const Operand& dst, const Operand& src, const Pointers& pointers);

// Rounds strips of 16 floats to even, as Fixpipe does for a 16-bit float. False if the operands are not such.
bool TryNarrowStrips(const Operand& dst, const Operand& src, const Pointers& pointers);

}  // namespace belay::compute
