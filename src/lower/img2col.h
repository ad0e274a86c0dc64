// Image to column: the matrix that turns a convolution into a multiplication.
#pragma once

#include "belay/isa/cube.h"
#include "lower/matrix.h"

namespace belay::lower {

struct Span {
  int64_t begin, end;

  int64_t size() const { return std::max<int64_t>(end - begin, 0); }
  Span Within(Span other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
};

// The i for which 0 <= first + i * step < limit.
inline Span Inside(int64_t first, int64_t step, int64_t limit) {
  if (step == 1) return {std::max<int64_t>(-first, 0), std::max<int64_t>(limit - first, 0)};
  return {CeilDiv(std::max<int64_t>(-first, 0), step), CeilDiv(std::max<int64_t>(limit - first, 0), step)};
}

// A feature map in C1HWC0 order. Channels beyond the last whole C0 follow as one narrower plane.
struct Image {
  Space space;
  Type type;
  uint64_t address;
  ImageAxis down;
  ImageAxis across;
  uint32_t channels;
  uint64_t pad_bits;

  uint64_t bytes() const { return uint64_t{down.size} * across.size * channels * SizeOf(type); }
};

[[gnu::always_inline]] inline void AddImage(Fingerprint& call, const Image& image) {
  call.Add(Pair(image.address, image.channels), Pair(Index(image.space), Index(image.type)));
  for (const ImageAxis& axis : {image.down, image.across}) {
    call.Add(Pair(axis.size, axis.filter), Pair(axis.pad_before, axis.pad_after));
    call.Add(Pair(axis.stride, axis.dilation), image.pad_bits);
  }
}

// The unfolded matrix has a row for each place of the filter, and its columns run over C1, the filter's height, its
// width and C0. Moves the window that starts at (row, column) to `dst`, which may have any layout.
void Unfold(Pieces& pieces, Pipe pipe, const Matrix& dst, const Image& image, uint32_t row, uint32_t column,
            uint32_t rows, uint32_t columns);

}  // namespace belay::lower
