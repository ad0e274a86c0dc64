// Plain copies between GM and the chip, which are most of what kernels do.
#pragma once

#include <cstddef>

namespace belay::compute {

struct Transfer {
  std::byte* to;
  const std::byte* from;
  size_t bytes;
  size_t rows;
  size_t to_stride;
  size_t from_stride;
};

// Fetches ahead of the rows that it copies.
void CopyIn(const Transfer& transfer);

// With `bypass_cache`, whole lines go straight to memory and need not be read first.
void CopyOut(const Transfer& transfer, bool bypass_cache);

}  // namespace belay::compute
