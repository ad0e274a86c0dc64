#include "lower/img2col.h"

#include <cstdlib>

namespace belay::lower {
namespace {

// Planes of equal width, and the first column of the unfolded matrix that they feed.
struct Planes {
  uint64_t address;
  uint32_t count;
  uint32_t width;
  int64_t first_column;
};

// One copy takes a tap of the filter from all the planes, for all the lines of outputs that the window holds whole.
void Gather(Pieces& pieces, Pipe pipe, const Matrix& dst, const Image& image, const Planes& planes, Span rows,
            Span columns) {
  const ImageAxis& down = image.down;
  const ImageAxis& across = image.across;
  const int64_t taps = int64_t{down.filter} * across.filter;
  const int64_t line = across.outputs();
  const uint64_t pixel_bytes = uint64_t{planes.width} * SizeOf(image.type);
  const uint64_t plane_bytes = pixel_bytes * down.size * across.size;
  const Span met = Span{rows.begin / line, CeilDiv(rows.end, line)}.Within({0, down.outputs()});
  const Span whole = {CeilDiv(rows.begin, line), rows.end / line};
  // Taps are numbered through all the planes. The window's first few each stand for the same tap of later planes.
  const Span used =
      Inside(planes.first_column - columns.begin, planes.width, columns.size()).Within({0, taps * planes.count});
  const uint64_t next_plane = dst.columns.Offset(taps * planes.width);
  for (int64_t number = used.begin; number < std::min(used.end, used.begin + taps); ++number) {
    const auto [plane, tap] = std::div(number, taps);
    const auto [tap_down, tap_across] = std::div(tap, int64_t{across.filter});
    const auto depth = static_cast<uint32_t>(CeilDiv(used.end - number, taps));
    const int64_t top = tap_down * down.dilation - down.pad_before;
    const int64_t left = tap_across * across.dilation - across.pad_before;
    const Span lines = Inside(top, down.stride, down.size).Within(met);
    const Span inside = Inside(left, across.stride, across.size).Within({0, line});
    const uint64_t column = dst.At(0, planes.first_column + number * planes.width - columns.begin);
    for (int64_t y = lines.begin, next = 0; y < lines.end; y = next) {
      next = y < whole.begin ? y + 1 : std::clamp(whole.end, y + 1, lines.end);
      const Span places = inside.Within({rows.begin - y * line, rows.end - y * line});
      const int64_t pixel = (top + y * down.stride) * across.size + left + places.begin * across.stride;
      const auto copies = static_cast<uint32_t>(places.size());
      const auto height = static_cast<uint32_t>(next - y);
      const Region to = Region::Of(column + (y * line + places.begin - rows.begin) * dst.rows.inner, pixel_bytes,
                                   {copies, dst.rows.inner}, {height, line * dst.rows.inner}, {depth, next_plane});
      const Region from = Region::Of(planes.address + plane * plane_bytes + pixel * pixel_bytes, pixel_bytes,
                                     {copies, across.stride * pixel_bytes},
                                     {height, pixel_bytes * down.stride * across.size}, {depth, plane_bytes});
      pieces.Issue({Op::kCopy, pipe, Latch(image.type, to), Operand::In(image.space, image.type, from)});
    }
  }
}

}  // namespace

void Unfold(Pieces& pieces, Pipe pipe, const Matrix& dst, const Image& image, uint32_t row, uint32_t column,
            uint32_t rows, uint32_t columns) {
  const uint32_t strip = BlockElements(image.type);
  const uint64_t pixels = uint64_t{image.down.size} * image.across.size;
  const auto is_plain = [](const ImageAxis& axis) {
    return axis.filter == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.pad_after == 0;
  };
  if (is_plain(image.down) && is_plain(image.across) && image.channels % strip == 0 && row + rows <= pixels &&
      column + columns <= image.channels) {
    const Matrix src = Matrix::Nz(image.space, image.type, image.address, pixels, strip);
    return MoveMatrix(pieces, {pipe}, dst, src.From(row, column), rows, columns);
  }
  if (image.down.stride == 0 || image.across.stride == 0 || image.down.outputs() == 0 || image.across.outputs() == 0) {
    pieces.core().Fail(Kind::kOperand, "has a stride of 0, or a filter that is larger than the padded feature map");
  }

  // The window is gathered in whole strips, after the part of the latch that MoveMatrix uses.
  constexpr uint64_t kGathered = 256 << 10;
  const Span strips = {int64_t{column} / strip * strip, RoundUp(int64_t{column} + columns, strip)};
  const Matrix gathered = Matrix::Nz(Space::kLatch, image.type, kGathered, rows, strip);
  FillMatrix(pieces, pipe, gathered, rows, strips.size(), image.pad_bits);
  const uint32_t whole = image.channels / strip;
  const Span window = {row, int64_t{row} + rows};
  Gather(pieces, pipe, gathered, image, {image.address, whole, strip, 0}, window, strips);
  if (image.channels % strip != 0) {
    const Planes rest = {image.address + whole * pixels * kBlockBytes, 1, image.channels % strip,
                         int64_t{whole} * strip * image.down.filter * image.across.filter};
    Gather(pieces, pipe, gathered, image, rest, window, strips);
  }
  MoveMatrix(pieces, {pipe}, dst, gathered.From(0, column - strips.begin), rows, columns);
}

}  // namespace belay::lower
