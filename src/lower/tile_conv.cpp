// The layouts of feature maps and filters. Each is described by the same six axes, so one move serves every pair.
#include "lower/tile_request.h"

namespace belay::lower {
namespace {

using pto::Layout;

enum Named : uint8_t { kG, kN, kC, kD, kH, kW, kC0, kNothing };

struct Volume {
  Space space;
  Type type;
  uint64_t address;
  std::array<uint64_t, kNothing + 1> extent = {1, 1, 1, 1, 1, 1, 1, 1};  // that of kC counts blocks of C0
  std::array<uint64_t, kNothing + 1> stride = {};

  uint64_t channels() const { return extent[kC] * extent[kC0]; }
  bool dense_rows() const { return extent[kH] == 1 || stride[kH] == extent[kW] * stride[kW]; }

  // Places by channels.
  Matrix Plane(uint64_t g, uint64_t n, uint64_t d, uint64_t h) const {
    return {space, type, address + g * stride[kG] + n * stride[kN] + d * stride[kD] + h * stride[kH],
            Dimension::Plain(stride[kW]), Dimension::Blocked(extent[kC0], SizeOf(type), stride[kC])};
  }
};

// Outermost first, and aligned at the end.
std::array<Named, 6> AxesOf(Core& core, Layout layout) {
  switch (layout) {
    case Layout::NCHW:
    case Layout::GNCHW:
      return {kNothing, kG, kN, kC, kH, kW};
    case Layout::NHWC:
      return {kNothing, kG, kN, kH, kW, kC};
    case Layout::NCDHW:
      return {kG, kN, kC, kD, kH, kW};
    case Layout::NC1HWC0:
    case Layout::GNC1HWC0:
      return {kG, kN, kC, kH, kW, kC0};
    case Layout::NDC1HWC0:
      return {kN, kD, kC, kH, kW, kC0};
    default:
      core.Fail(Kind::kUnsupported, "between these layouts is not in belay");
  }
}

void CheckBlocks(Core& core, const Volume& volume) {
  if (!std::has_single_bit(volume.extent[kC0]))
    core.Fail(Kind::kOperand, "has a C0 of {}; make it a power of two", volume.extent[kC0]);
}

// NDC1HWC0 has too many axes for a GlobalTensor, and leaves C0 to the stride of W.
Volume VolumeOf(Core& core, const GlobalView& global) {
  CheckGlobal(core, global);
  Volume volume = {Space::kGm, global.type, reinterpret_cast<uint64_t>(global.data)};
  const bool implied = global.layout == Layout::NDC1HWC0;
  const auto axes = AxesOf(core, global.layout);
  for (int i = 0; i < 5; ++i) {
    volume.extent[axes[i + !implied]] = global.shape[i];
    volume.stride[axes[i + !implied]] = StrideBytes(global, i);
  }
  if (implied) volume.extent[kC0] = global.stride[4];
  CheckBlocks(core, volume);
  return volume;
}

// A filter's shape runs its outer axes together, so they come from the other side of the move.
Volume VolumeOf(Core& core, const TileView& tile, const Volume* other) {
  CheckTile(core, tile, 0, 0);
  if (!tile.format->convolution) core.Fail(Kind::kOperand, "needs ConvTiles on both sides");
  const auto& conv = static_cast<const ConvFormat&>(*tile.format);
  const int64_t* end = conv.shape + conv.dimensions;
  Volume volume = {SpaceOf(tile), conv.type, tile.address};
  std::vector<Named> axes;
  if (other != nullptr && conv.dimensions >= 4 &&
      (conv.layout == Layout::FRACTAL_Z || conv.layout == Layout::FRACTAL_Z_3D)) {
    volume.extent = other->extent;
    volume.extent[kC0] = std::max<int64_t>(end[-1], 1);
    volume.extent[kN] = conv.dimensions == 4 ? end[-3] * end[-2] : end[-2];
    volume.extent[kC] = CeilDiv(other->channels(), volume.extent[kC0]);
    axes = {kG, kD, kC, kH, kW, kN, kC0};
    // A load puts depth inside the channels, and a transposition outside.
    if (other->space == Space::kGm) std::swap(axes[1], axes[2]);
  } else {
    const auto all = AxesOf(core, conv.layout);
    axes.assign(all.end() - conv.dimensions, all.end());
    for (int i = 0; i < conv.dimensions; ++i) volume.extent[axes[i]] = conv.shape[i];
  }
  uint64_t bytes = SizeOf(conv.type);
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    volume.stride[*axis] = std::exchange(bytes, bytes * volume.extent[*axis]);
    if (bytes > core.soc().capacity(volume.space))
      core.Fail(Kind::kCapacity, "has a ConvTile larger than {}", Name(volume.space));
  }
  if (bytes > BytesOf(conv))
    core.Error(Kind::kOutOfBounds, "needs {} bytes of a ConvTile that has {}", bytes, BytesOf(conv));
  CheckBlocks(core, volume);
  return volume;
}

// What the source lacks of the destination's channels and filters becomes zero.
void Move(Pieces& pieces, Pipe pipe, const Volume& dst, uint64_t dst_bytes, const Volume& src) {
  if (dst.channels() > src.channels() || dst.extent[kN] > src.extent[kN]) {
    pieces.Fill(pipe, Operand::In(dst.space, dst.type, Region::Of(dst.address, dst_bytes)), 0);
  }
  const auto common = [&](Named axis) { return std::min(dst.extent[axis], src.extent[axis]); };
  const bool planes = dst.dense_rows() && src.dense_rows() && dst.extent[kW] == src.extent[kW];
  Volume from = src;
  from.type = dst.type;
  // In UB, each group of filters already has room for those that pad it.
  if (src.space == Space::kUb && dst.extent[kN] > src.extent[kN]) from.stride[kG] = dst.extent[kN] * src.stride[kN];
  for (uint64_t image = 0; image < common(kG) * common(kN) * common(kD); ++image) {
    const uint64_t d = image % common(kD);
    const uint64_t n = image / common(kD) % common(kN);
    const uint64_t g = image / common(kD) / common(kN);
    for (uint64_t h = 0; h < (planes ? 1 : common(kH)); ++h) {
      MoveMatrix(pieces, {pipe}, dst.Plane(g, n, d, h), from.Plane(g, n, d, h), (planes ? common(kH) : 1) * common(kW),
                 std::min(dst.channels(), src.channels()));
    }
  }
}

}  // namespace

void LoadConvTile(Core& core, const TileView& dst, const GlobalView& src) {
  const auto& conv = static_cast<const ConvFormat&>(*dst.format);
  Pieces pieces(core);
  if (conv.layout != src.layout || (src.layout != Layout::FRACTAL_Z && src.layout != Layout::FRACTAL_Z_3D)) {
    const Volume from = VolumeOf(core, src);
    return Move(pieces, Pipe::kMte2, VolumeOf(core, dst, &from), BytesOf(conv), from);
  }
  // A filter that is already in fractals is only packed.
  CheckGlobal(core, src);
  CheckTile(core, dst, 0, 0);
  const auto axis = [&](int i) { return Axis{static_cast<uint32_t>(src.shape[i]), StrideBytes(src, i)}; };
  const uint64_t line = src.shape[4] * SizeOf(conv.type);
  const __uint128_t plane = __uint128_t{line} * src.shape[3] * src.shape[2] * src.shape[1];
  if (plane > UINT32_MAX || plane * src.shape[0] > BytesOf(conv))
    core.Fail(Kind::kOutOfBounds, "has a GlobalTensor larger than its ConvTile");
  for (int64_t i = 0; i < src.shape[0] && plane != 0; ++i) {
    const Region from =
        Region::Of(reinterpret_cast<uint64_t>(src.data) + i * StrideBytes(src, 0), line, axis(3), axis(2), axis(1));
    Region to = from;
    to.address = dst.address + i * static_cast<uint64_t>(plane);
    to.stride = {line, line * from.count[0], line * from.count[0] * from.count[1]};
    pieces.IssueJoined(
        {Op::kCopy, Pipe::kMte2, Operand::In(SpaceOf(dst), conv.type, to), Operand::In(Space::kGm, conv.type, from)});
  }
}

// The accumulator's rows run over N, H and W, and its columns over D and the channels.
void StoreFeatureMap(Core& core, const GlobalView& dst, const TileView& sums, const TileDrain& drain) {
  CheckTile(core, sums, sums.rows, sums.columns);
  const Volume map = VolumeOf(core, dst);
  const uint64_t bands = map.dense_rows() ? 1 : map.extent[kH];
  const uint64_t band = map.extent[kH] * map.extent[kW] / std::max<uint64_t>(bands, 1);
  if (band == 0 || map.channels() == 0) return;
  Pieces pieces(core);
  for (uint64_t i = 0; i < map.extent[kN] * bands && i * band < sums.rows; ++i) {
    for (uint64_t d = 0; d < map.extent[kD] && d * map.channels() < sums.columns; ++d) {
      Drain(pieces, FromColumn(drain, d * map.channels()), map.Plane(0, i / bands, d, i % bands),
            MatrixOf(sums).From(i * band, d * map.channels()), std::min(band, sums.rows - i * band),
            std::min(map.channels(), sums.columns - d * map.channels()));
    }
  }
}

// The vector unit does it if every run is whole blocks, and otherwise the scalar unit.
void TransposeConvTile(TileRequest& request) {
  using enum TileRule::Style;
  constexpr uint64_t kLongestStride = 255 * kBlockBytes;
  Core& core = request.core;
  const TileView& src = request.tile(1);
  const Volume from = VolumeOf(core, src, nullptr);
  const Volume to = VolumeOf(core, request.dst(), &from);
  const Layout layout = static_cast<const ConvFormat&>(*request.dst().format).layout;
  const bool copies = layout == Layout::FRACTAL_Z;  // C0 stays innermost, so nothing is transposed
  const uint64_t channels = std::max(from.extent[kC0], to.extent[kC0]) * SizeOf(from.type);
  const uint64_t places = from.extent[kH] * from.extent[kW] * SizeOf(from.type);
  const bool turns = places % kBlockBytes == 0 && (from.extent[kC0] == 1 ? places : channels) <= kLongestStride;
  const bool in_blocks = channels % kBlockBytes == 0 && (copies || turns);
  if (layout == Layout::FRACTAL_Z_3D && Is2201(core)) core.pipes().Order(Pipe::kMte3, Pipe::kV);
  request.Start(from.type, !in_blocks ? kScalar : copies ? kDirect : kStaged);
  const auto all = [](const TileView& tile) {
    return Operand::In(Space::kUb, Type::kUint8, Region::Of(tile.address, BytesOf(*tile.format)));
  };
  ForbidOverlap(core, all(request.dst()), all(src));
  Move(request.pieces(), request.pipe(), to, BytesOf(*request.dst().format), from);
  request.Note(all(request.dst()));
  if (!copies && (in_blocks || layout == Layout::FRACTAL_Z_3D)) request.Spoil(2, kBlockBytes);
}

TileFormat FilterFormat(Core& core, const TileView& filter) {
  const auto& conv = static_cast<const ConvFormat&>(*filter.format);
  if ((conv.layout != Layout::FRACTAL_Z && conv.layout != Layout::FRACTAL_Z_3D) || conv.dimensions < 4) {
    core.Fail(Kind::kOperand, "moves a ConvTile only if it is a filter in FRACTAL_Z; use TIMG2COL for a feature map");
  }
  const int64_t* end = conv.shape + conv.dimensions;
  const auto filters = static_cast<uint32_t>(std::max<int64_t>(conv.dimensions == 4 ? end[-3] * end[-2] : end[-2], 1));
  const auto depth = static_cast<uint32_t>(BytesOf(conv) / SizeOf(conv.type) / filters);
  return {conv.location,
          conv.type,
          true,
          false,
          false,
          false,
          pto::CompactMode::Null,
          depth,
          filters,
          BlockElements(conv.type),
          kFractalRows,
          0};
}

}  // namespace belay::lower
