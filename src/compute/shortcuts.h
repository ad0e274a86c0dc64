// Kernels that do in one pass what a lowering spells out as several instructions. Operands have one axis of runs.
#pragma once

#include "compute/compute.h"

namespace belay::compute {

// src[0] becomes `work`, meets each further source in an operation, and becomes `to`, with ties rounded to even.
struct ScalingForm {
  Type to;
  Type from;
  Type work;
  uint8_t steps;
  std::array<Op, Instruction::kMaxSources - 1> ops;

  bool operator==(const ScalingForm&) const = default;
};
// Null for the rarer forms.
Instruction::Kernel FindScaling(const ScalingForm& form);

// The destination's elements come from two or four sources in turn.
void Weave(const Instruction& piece, const Pointers& pointers);
// The destination is every second or fourth element of src[0], as the immediate src[1] says.
void Unweave(const Instruction& piece, const Pointers& pointers);
// Each element is the sum of two neighbours in src[0], of half or float.
void SumNeighbours(const Instruction& piece, const Pointers& pointers);
// For each column of src[0], the first row with its extreme, in integers as wide as the elements and at least 16 bits.
void LocateLargest(const Instruction& piece, const Pointers& pointers);
void LocateSmallest(const Instruction& piece, const Pointers& pointers);
// Each run is the first records of src[0] sorted with the indices in src[1]. Scores that it lacks are -infinity.
void Rank(const Instruction& piece, const Pointers& pointers);

// Does a kScatter, whose sources are one run each and whose indices are all in range.
void Scatter(const Instruction& piece, const Pointers& pointers);

inline Rows RowsOf(const Instruction& piece, const Pointers& pointers) {
  Rows rows = {piece.dst.elements(), piece.dst.count[0], pointers.dst, piece.dst.stride[0]};
  for (int i = 0; i < piece.sources; ++i) rows.src[i] = {pointers.src[i], piece.src[i].stride[0], piece.src[i].splat};
  return rows;
}

}  // namespace belay::compute
