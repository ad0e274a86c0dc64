// One core takes a whole slice of a feature map; the kernel may share it out with SetSingleShape.
#include <fmt/core.h>

#include <tuple>

#include "belay/conv/backward_tiling.h"
#include "isa/region.h"

namespace belay {
namespace {

constexpr uint32_t kTile = 128;

// What both tilings have.
template <typename Tiling>
const char* Solve(ConvShape shape, Tiling& t) {
  if (!shape.types_are_valid) return "a type or format is not this gradient's, or a size is negative";
  for (int i = 0; i < 3; ++i) {
    ImageAxis& axis = shape.axes[i];
    if (std::min({shape.batch, shape.in_channels, shape.out_channels, shape.outputs[i], axis.filter, axis.stride,
                  axis.dilation}) == 0) {
      return "a shape, stride or dilation is 0 or not set";
    }
    if (axis.size == 0) {
      axis.size = (shape.outputs[i] - 1) * axis.stride + axis.dilation * (axis.filter - 1) + 1 +
                  shape.output_padding[i] - axis.pad_before - axis.pad_after;
    }
    if (static_cast<int32_t>(axis.size) <= 0 || axis.outputs() != shape.outputs[i])
      return "GradOutput's shape does not follow from the input's and the filter's";
  }
  const auto& [d, h, w] = shape.axes;
  t = {};
  t.batch = shape.batch, t.cin = shape.in_channels, t.cout = shape.out_channels;
  t.cin1G = CeilDiv(t.cin, kFractalRows), t.cout1G = CeilDiv(t.cout, kFractalRows);
  t.dout = shape.outputs[0], t.ho = shape.outputs[1], t.wo = shape.outputs[2];
  std::tie(t.di, t.padFront, t.padBack, t.dk, t.strideD, t.dilationD) =
      std::tie(d.size, d.pad_before, d.pad_after, d.filter, d.stride, d.dilation);
  std::tie(t.hi, t.padUp, t.padDown, t.hk, t.strideH, t.dilationH) =
      std::tie(h.size, h.pad_before, h.pad_after, h.filter, h.stride, h.dilation);
  std::tie(t.wi, t.padLeft, t.padRight, t.wk, t.strideW, t.dilationW) =
      std::tie(w.size, w.pad_before, w.pad_after, w.filter, w.stride, w.dilation);
  t.group = t.singleCoreGroup = t.stepM = t.stepN = t.stepKa = t.stepKb = t.singleCoreBatch = 1;
  t.al0Pbuffer = t.bl0Pbuffer = t.cl0Pbuffer = t.al1Pbuffer = t.bl1Pbuffer = 1;
  t.singleCoreCout = t.cout1G * kFractalRows, t.singleCoreCin = uint64_t{t.cin1G} * kFractalRows, t.singleCoreHo = t.ho;
  t.baseM = t.baseK = t.baseN = kTile;
  return nullptr;
}

// L1 holds the whole lines that a tile's places touch, for each plane of 16 channels.
const char* FitLines(uint32_t& channels, uint64_t width) {
  constexpr uint64_t kRoomForLines = 448 << 10;
  const uint64_t planes = kRoomForLines / ((CeilDiv(uint64_t{kTile}, width) + 1) * width * kBlockBytes);
  channels = std::min<uint64_t>(channels, planes * kFractalRows);
  return planes == 0 ? "two lines of the feature map do not fit L1" : nullptr;
}

bool Accept(const char* objection) {
  if (objection != nullptr) fmt::print(stderr, "belay: GetTiling finds no tiling: {}\n", objection);
  return objection == nullptr;
}

}  // namespace

bool SolveBackwardTiling(const ConvShape& shape, Conv3DBackpropInputTilingData& tiling) {
  TConv3DBackpropInputTiling& t = tiling.conv3DDxTiling;
  if (!Accept(Solve(shape, t))) return false;
  t.c0 = kFractalRows, t.c0Bits = 4;
  t.cout1 = t.singleCoreCout1 = t.cout1G, t.cin1 = t.singleCoreCin1 = t.cin1G;
  t.singleCoreM = uint64_t{t.hi} * t.wi;
  t.singleCoreDin = t.baseD = t.baseBatch = t.baseGroup = t.stepBatch = t.stepGroup = 1;
  // The padding that GradOutput needs once zeros stand between its strides.
  t.backpropPadUp = t.dilationH * (t.hk - 1) - t.padUp;
  t.backpropPadLeft = t.dilationW * (t.wk - 1) - t.padLeft;
  t.backpropPadTail = t.di + t.padFront - (t.dout - 1) * t.strideD - 1;
  t.backpropPadDown = t.hi + t.padUp - (t.ho - 1) * t.strideH - 1;
  t.backpropPadRight = t.wi + t.padLeft - (t.wo - 1) * t.strideW - 1;
  return Accept(FitLines(t.baseK, t.wi));
}

bool SolveBackwardTiling(const ConvShape& shape, Conv3DBackpropFilterTilingData& tiling) {
  TConv3DBpFilterTiling& t = tiling.dwTiling;
  if (!Accept(Solve(shape, t))) return false;
  t.channelSize = t.m0 = t.k0 = t.n0 = kFractalRows;
  t.singleCoreDk = 1;
  t.bl1Bound = kTile * kTile;
  tiling.params.totalL1Size = 512 << 10;
  tiling.basicBlockTiling = {t.singleCoreCout, t.cin1G * kFractalRows * t.hk * t.wk, t.ho * t.wo};
  return Accept(FitLines(t.baseN, t.wo));
}

}  // namespace belay
