// TConv3DApiTiling, and the host class that chooses one.
#pragma once

#include "belay/tiling/platform.h"
#include "belay/tiling/tiling_data.h"

// The fields that the manual describes, widest first.
// clang-format off
#define BELAY_CONV3D_TILING_FIELDS(X)                                                                                 \
  X(uint64_t, orgDo) X(uint64_t, orgHo) X(uint64_t, orgWo) X(uint64_t, orgDi) X(uint64_t, orgHi) X(uint64_t, orgWi)   \
  X(uint64_t, singleCoreDo) X(uint64_t, singleCoreM) X(uint32_t, singleCoreCo) X(uint32_t, orgCo) X(uint32_t, orgCi)  \
  X(uint32_t, groups) X(uint32_t, kernelD) X(uint32_t, kernelH) X(uint32_t, kernelW) X(uint32_t, strideD)             \
  X(uint32_t, strideH) X(uint32_t, strideW) X(uint32_t, dilationD) X(uint32_t, dilationH) X(uint32_t, dilationW)      \
  X(uint32_t, padHead) X(uint32_t, padTail) X(uint32_t, padUp) X(uint32_t, padDown) X(uint32_t, padLeft)              \
  X(uint32_t, padRight) X(uint32_t, mL0) X(uint32_t, kL0) X(uint32_t, nL0) X(uint32_t, kAL1) X(uint32_t, kBL1)        \
  X(uint32_t, nBL1) X(uint32_t, mAL1) X(uint8_t, al1FullLoad) X(uint8_t, bl1FullLoad) X(uint8_t, iterateMNOrder)      \
  X(uint8_t, biasFullLoadFlag)
// clang-format on

namespace AscendC::tiling {

struct TConv3DApiTiling {
#define BELAY_FIELD(type, name) type name = 0;
  BELAY_CONV3D_TILING_FIELDS(BELAY_FIELD)
#undef BELAY_FIELD
};

}  // namespace AscendC::tiling

using AscendC::tiling::TConv3DApiTiling;

namespace optiling {

BEGIN_TILING_DATA_DEF(TConv3DApiTiling)
BELAY_CONV3D_TILING_FIELDS(TILING_DATA_FIELD_DEF)
END_TILING_DATA_DEF

}  // namespace optiling

namespace ConvCommonApi {

enum class ConvFormat : uint32_t {
  ND,
  NCHW,
  NHWC,
  HWCN,
  DHWNC,
  DHWCN,
  NDHWC,
  NCDHW,
  NC1HWC0,
  NDC1HWC0,
  FRACTAL_Z_3D,
  MAX
};
enum class ConvDtype : uint32_t { FLOAT16, FLOAT32, BF16, INT4, INT8, UINT8, INT32, INT64, UINT64, CONVDTYPEMAX };
enum class TPosition : uint8_t { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC };

}  // namespace ConvCommonApi

namespace belay {

// Fills in the output's shape and the tile sizes. If it cannot, says why on standard error and returns false.
BELAY_ENTRY bool SolveConvTiling(TConv3DApiTiling& tiling, bool types_are_valid);

}  // namespace belay

namespace Conv3dTilingApi {

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0, btSize = 0, fbSize = 0;
};

class Conv3dTiling {
  using Format = ConvCommonApi::ConvFormat;
  using Dtype = ConvCommonApi::ConvDtype;
  using Position = ConvCommonApi::TPosition;

 public:
  // The tiles fit every chip that belay models.
  explicit Conv3dTiling(const platform_ascendc::PlatformAscendC& /*platform*/) : Conv3dTiling(PlatformInfo()) {}
  explicit Conv3dTiling(const PlatformInfo& /*platform*/) {
    SetStride(1, 1, 1);
    SetDilation(1, 1, 1);
    SetGroups(1);
  }

  void SetOrgWeightShape(int64_t channels, int64_t d, int64_t h, int64_t w) {
    t_.orgCo = channels, t_.kernelD = d, t_.kernelH = h, t_.kernelW = w;
  }
  void SetOrgInputShape(int64_t channels, int64_t d, int64_t h, int64_t w) {
    t_.orgCi = channels, t_.orgDi = d, t_.orgHi = h, t_.orgWi = w;
  }
  void SetSingleWeightShape(int64_t channels, int64_t d, int64_t h, int64_t w) {
    single_weights_ = channels * d * h * w;
  }
  void SetSingleOutputShape(int64_t channels, int64_t d, int64_t m) {
    t_.singleCoreCo = channels, t_.singleCoreDo = d, t_.singleCoreM = m;
  }
  void SetPadding(int64_t head, int64_t tail, int64_t up, int64_t down, int64_t left, int64_t right) {
    t_.padHead = head, t_.padTail = tail, t_.padUp = up, t_.padDown = down, t_.padLeft = left, t_.padRight = right;
  }
  void SetStride(int64_t d, int64_t h, int64_t w) { t_.strideD = d, t_.strideH = h, t_.strideW = w; }
  void SetDilation(int64_t d, int64_t h, int64_t w) { t_.dilationD = d, t_.dilationH = h, t_.dilationW = w; }
  void SetGroups(int64_t groups) { t_.groups = groups; }

  void SetInputType(Position, Format format, Dtype type) { Take(format == Format::NDC1HWC0, type); }
  void SetWeightType(Position, Format format, Dtype type) { Take(format == Format::FRACTAL_Z_3D, type); }
  void SetOutputType(Position, Format format, Dtype type) { Take(format == Format::NDC1HWC0, type); }
  void SetBiasType(Position, Format format, Dtype type) {
    valid_ = valid_ && format == Format::ND && type <= Dtype::FLOAT32;
  }

  int64_t GetTiling(TConv3DApiTiling& tiling) {
    const bool whole_weights = single_weights_ == int64_t{t_.orgCi} * t_.kernelD * t_.kernelH * t_.kernelW;
    if (!belay::SolveConvTiling(t_, valid_ && whole_weights)) return -1;
    tiling = t_;
    return 0;
  }
  int64_t GetTiling(optiling::TConv3DApiTiling& tiling) {
    if (GetTiling(t_) != 0) return -1;
    tiling = __builtin_bit_cast(optiling::TConv3DApiTiling, t_);
    return 0;
  }

 private:
  void Take(bool right_format, Dtype type) {
    valid_ = valid_ && right_format && (type == Dtype::FLOAT16 || type == Dtype::BF16);
  }

  TConv3DApiTiling t_;
  int64_t single_weights_ = 0;
  bool valid_ = true;
};
using Conv3dTilingBase = Conv3dTiling;

}  // namespace Conv3dTilingApi
