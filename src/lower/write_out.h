// Sums on their way out of L0C.
#pragma once

#include "lower/matrix.h"

namespace belay::lower {

struct WriteOutOptions {
  // The 64-bit quantisation word: an immediate, or the first of one for each column, in FB or L1.
  struct Scales {
    Space space;
    uint64_t address;
  };

  std::optional<Scales> scales = {};
  bool relu = false;
  Atomic atomic = Atomic::kNone;
  UnitFlag unit_flag = UnitFlag::kOff;
};

// ReLU, then quantisation, then conversion to the destination's type and layout, on pipe FIX.
void WriteOut(Pieces& pieces, const WriteOutOptions& options, const Matrix& dst, const Matrix& sums, uint32_t rows,
              uint32_t columns);

// The same to NZ, whose strips start `strip_bytes` apart. They are 16 wide, but 8 for floats with `splits_channels`,
// and bytes merge into strips of 32 while that many columns are left.
void WriteOutFractals(Pieces& pieces, const WriteOutOptions& options, Space space, Type type, uint64_t address,
                      uint64_t strip_bytes, bool splits_channels, const Matrix& sums, uint32_t rows, uint32_t columns);

constexpr uint32_t OutputStrip(Type type, bool splits_channels) {
  return SizeOf(type) == 1 || splits_channels ? BlockElements(type) : kFractalRows;
}

}  // namespace belay::lower
