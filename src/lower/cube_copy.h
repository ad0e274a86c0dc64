// The copies that only feed the cube, and the link between a vector core and the cube core that serves it.
#pragma once

#include "belay/isa/copy.h"
#include "lower/matrix.h"

namespace belay::lower {

// L1 to BT or FB, UB to L1, and GM to L1 on a vector core that drives a Matmul object.
bool IsCubeCopy(Core& core, const End& dst, const End& src);
void CubeCopy(Core& core, const End& dst, const End& src, uint32_t count);
void CubeCopy(Core& core, const End& dst, const End& src, const Bursts& bursts);
void CubeCopy(Core& core, const End& dst, const End& src, const FractalCopy& shape);

// Whatever `from` has finished on that pipe precedes all that `to` issues from now on.
void Hand(Core& from, Pipe pipe, Core& to);

// Copies a matrix from a vector core's UB to GM that its deputy can read, and returns that.
Matrix PassToDeputy(Core& core, int slot, const Matrix& src, uint32_t rows, uint32_t columns);

}  // namespace belay::lower
