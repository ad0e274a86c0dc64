#include "belay/conv/conv3d_tiling.h"

#include <fmt/core.h>

#include "belay/isa/cube.h"
#include "isa/region.h"

namespace belay {
namespace {

const char* Solve(TConv3DApiTiling& t) {
  if (std::min({t.orgDi, t.orgHi, t.orgWi, t.singleCoreDo, t.singleCoreM}) == 0 ||
      std::min({t.orgCi, t.orgCo, t.singleCoreCo, t.kernelD, t.kernelH, t.kernelW, t.strideD, t.strideH, t.strideW,
                t.dilationD, t.dilationH, t.dilationW}) == 0) {
    return "a shape, stride or dilation is 0 or not set";
  }
  if (t.groups != 1) return "groups must be 1";
  const auto size = [](uint64_t value) { return static_cast<uint32_t>(value); };
  t.orgDo = ImageAxis{size(t.orgDi), t.padHead, t.padTail, t.kernelD, t.strideD, t.dilationD}.outputs();
  t.orgHo = ImageAxis{size(t.orgHi), t.padUp, t.padDown, t.kernelH, t.strideH, t.dilationH}.outputs();
  t.orgWo = ImageAxis{size(t.orgWi), t.padLeft, t.padRight, t.kernelW, t.strideW, t.dilationW}.outputs();
  if (t.singleCoreDo > t.orgDo || t.singleCoreM > t.orgHo * t.orgWo) return "one core's output exceeds the whole";

  // L1 holds the lines that a tile's rows read, of as many planes as fit, beside one step of weights.
  constexpr uint32_t kTile = 128;
  constexpr uint64_t kRoomForLines = 448 << 10;
  t.nL0 = t.nBL1 = std::min(kTile, RoundUp(t.singleCoreCo, kFractalRows));
  t.kL0 = t.kBL1 = kTile;
  for (t.mL0 = kTile; t.mL0 >= kFractalRows; t.mL0 /= 2) {
    const uint64_t lines = CeilDiv(t.mL0, t.orgWo) * t.strideH + uint64_t{t.dilationH} * (t.kernelH - 1) + 1;
    const uint64_t planes = kRoomForLines / (std::min(lines, t.orgHi) * t.orgWi * kBlockBytes);
    t.mAL1 = t.mL0;
    t.kAL1 = size(std::min<uint64_t>(planes, CeilDiv(t.orgCi, kFractalRows)) * t.kernelH * t.kernelW * kFractalRows);
    if (planes > 0) return nullptr;
  }
  return "the lines that the filter spans do not fit L1";
}

}  // namespace

bool SolveConvTiling(TConv3DApiTiling& tiling, bool types_are_valid) {
  const char* objection =
      types_are_valid ? Solve(tiling) : "a type or format is not Conv3D's, or one core lacks part of the weights";
  if (objection != nullptr) fmt::print(stderr, "belay: GetTiling finds no tiling: {}\n", objection);
  return objection == nullptr;
}

}  // namespace belay
