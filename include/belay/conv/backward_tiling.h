// The tilings of Conv3D's two gradients, and the host classes that choose them.
#pragma once

#include "belay/conv/conv3d_tiling.h"
#include "belay/isa/cube.h"

// U is a uint32_t field, and F one of another type.
// clang-format off
#define BELAY_BACKWARD_SHAPE(U)                                                                                        \
  U(batch) U(cin) U(cout) U(cin1G) U(cout1G) U(dout) U(ho) U(wo) U(di) U(hi) U(wi) U(dk) U(hk) U(wk) U(group)          \
  U(strideD) U(strideH) U(strideW) U(padFront) U(padBack) U(padUp) U(padDown) U(padLeft) U(padRight) U(dilationD)      \
  U(dilationH) U(dilationW) U(al0Pbuffer) U(bl0Pbuffer) U(cl0Pbuffer) U(al1Pbuffer) U(bl1Pbuffer) U(baseM) U(baseK)    \
  U(baseN) U(stepM) U(stepN) U(stepKa) U(stepKb) U(iterateOrder) U(hf32Flag) U(singleCoreGroup) U(singleCoreCout)      \
  U(singleCoreHo)
#define BELAY_BACKWARD_TILINGS(X, U, F, S)                                                                             \
  X(TConv3DBackpropInputTiling, BELAY_BACKWARD_SHAPE(U) F(uint64_t, singleCoreBatch) F(uint64_t, singleCoreCin)        \
    F(uint64_t, singleCoreM) U(cout1) U(cin1) U(c0) U(c0Bits) U(backpropPadTail) U(backpropPadUp) U(backpropPadDown)   \
    U(backpropPadLeft) U(backpropPadRight) U(singleCoreCout1) U(singleCoreCin1) U(singleCoreDin) U(baseD)              \
    U(baseBatch) U(baseGroup) U(stepBatch) U(stepGroup) U(initOutputFlag))                                             \
  X(TConv3DBpFilterTiling, BELAY_BACKWARD_SHAPE(U) F(uint64_t, singleCoreBatch) F(uint64_t, singleCoreCin)             \
    U(channelSize) U(m0) U(k0) U(n0) U(bl1Bound) U(singleCoreDk))                                                      \
  X(Conv3DBpFilterParams, U(totalL1Size))                                                                              \
  X(TConv3DBpFilterBasicBlockTiling, U(singleCoreM) U(singleCoreN) U(singleCoreK))                                     \
  X(Conv3DBackpropInputTilingData, S(TConv3DBackpropInputTiling, conv3DDxTiling))                                      \
  X(Conv3DBackpropFilterTilingData, S(Conv3DBpFilterParams, params) S(TConv3DBpFilterTiling, dwTiling)                 \
    S(TConv3DBpFilterBasicBlockTiling, basicBlockTiling))
// clang-format on

#define BELAY_FIELD(type, name) type name = {};
#define BELAY_WORD(name) BELAY_FIELD(uint32_t, name)
#define BELAY_HOST_WORD(name) TILING_DATA_FIELD_DEF(uint32_t, name)
#define BELAY_STRUCT(name, ...) \
  namespace AscendC::tiling {   \
  struct alignas(8) name {      \
    __VA_ARGS__                 \
  };                            \
  }                             \
  using AscendC::tiling::name;
#define BELAY_HOST_STRUCT(name, ...) BEGIN_TILING_DATA_DEF(name) __VA_ARGS__ END_TILING_DATA_DEF
BELAY_BACKWARD_TILINGS(BELAY_STRUCT, BELAY_WORD, BELAY_FIELD, BELAY_FIELD)
namespace optiling {
BELAY_BACKWARD_TILINGS(BELAY_HOST_STRUCT, BELAY_HOST_WORD, TILING_DATA_FIELD_DEF, TILING_DATA_FIELD_DEF_STRUCT)
}
#undef BELAY_HOST_STRUCT
#undef BELAY_STRUCT
#undef BELAY_HOST_WORD
#undef BELAY_WORD
#undef BELAY_FIELD
#undef BELAY_BACKWARD_TILINGS
#undef BELAY_BACKWARD_SHAPE

namespace belay {

// The forward convolution, along its depth, height and width. An input of size 0 follows from the output.
struct ConvShape {
  uint32_t batch = 0, in_channels = 0, out_channels = 0;
  ImageAxis axes[3];
  uint32_t outputs[3] = {}, output_padding[3] = {};
  bool types_are_valid = true;
};

// Each says on standard error why it finds no tiling, and then returns false.
BELAY_ENTRY bool SolveBackwardTiling(const ConvShape& shape, Conv3DBackpropInputTilingData& tiling);
BELAY_ENTRY bool SolveBackwardTiling(const ConvShape& shape, Conv3DBackpropFilterTilingData& tiling);

}  // namespace belay

namespace ConvBackpropApi {

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

}  // namespace ConvBackpropApi

namespace belay::asc {

template <typename Plain, typename Host, bool kOfFilter>
class BackwardTiling {
  using Format = ConvCommonApi::ConvFormat;
  using Dtype = ConvCommonApi::ConvDtype;
  using Position = ConvCommonApi::TPosition;

 public:
  // The tiles fit every chip that belay models.
  BackwardTiling() = default;
  explicit BackwardTiling(const platform_ascendc::PlatformAscendC& /*platform*/) {}
  explicit BackwardTiling(const ConvBackpropApi::PlatformInfo& /*platform*/) {}

  bool SetWeightShape(int64_t out_channels, int64_t in_channels, int64_t d, int64_t h, int64_t w) {
    shape_.out_channels = out_channels, shape_.in_channels = in_channels;
    return Set(&ImageAxis::filter, d, h, w);
  }
  bool SetInputShape(int64_t /*batch*/, int64_t channels, int64_t d, int64_t h, int64_t w) {
    shape_.in_channels = channels;
    return Set(&ImageAxis::size, d, h, w);
  }
  bool SetGradOutputShape(int64_t batch, int64_t channels, int64_t d, int64_t h, int64_t w) {
    shape_.batch = batch, shape_.out_channels = channels;
    shape_.outputs[0] = d, shape_.outputs[1] = h, shape_.outputs[2] = w;
    return Allow(d, h, w);
  }
  bool SetOutputPadding(int64_t d, int64_t h, int64_t w) {
    shape_.output_padding[0] = d, shape_.output_padding[1] = h, shape_.output_padding[2] = w;
    return Allow(d, h, w);
  }
  void SetPadding(int64_t front, int64_t back, int64_t up, int64_t down, int64_t left, int64_t right) {
    Set(&ImageAxis::pad_before, front, up, left);
    Set(&ImageAxis::pad_after, back, down, right);
  }
  void SetStride(int64_t d, int64_t h, int64_t w) { Set(&ImageAxis::stride, d, h, w); }
  void SetDilation(int64_t d, int64_t h, int64_t w) { Set(&ImageAxis::dilation, d, h, w); }

  void SetInputType(Position, Format format, Dtype type) { Take(format == Format::NDC1HWC0 && IsNarrow(type)); }
  void SetGradOutputType(Position, Format format, Dtype type) { Take(format == Format::NDC1HWC0 && IsNarrow(type)); }
  void SetWeightType(Position, Format format, Dtype type) {
    Take(format == Format::FRACTAL_Z_3D && (kOfFilter ? type == Dtype::FLOAT32 : IsNarrow(type)));
  }

  int64_t GetTiling(Plain& tiling) const { return SolveBackwardTiling(shape_, tiling) ? 0 : -1; }
  int64_t GetTiling(Host& tiling) const {
    Plain plain;
    if (GetTiling(plain) != 0) return -1;
    static_assert(sizeof plain == sizeof tiling);
    __builtin_memcpy(static_cast<void*>(&tiling), &plain, sizeof plain);
    return 0;
  }

 private:
  static bool IsNarrow(Dtype type) { return type == Dtype::FLOAT16 || type == Dtype::BF16; }
  bool Take(bool valid) { return shape_.types_are_valid &= valid, valid; }
  bool Allow(int64_t d, int64_t h, int64_t w) { return Take(((d | h | w) >> 31) == 0); }
  bool Set(uint32_t ImageAxis::*field, int64_t d, int64_t h, int64_t w) {
    shape_.axes[0].*field = d, shape_.axes[1].*field = h, shape_.axes[2].*field = w;
    return Allow(d, h, w);
  }

  ConvShape shape_;
};

}  // namespace belay::asc

namespace ConvBackpropApi {

using Conv3DBpInputTiling =
    belay::asc::BackwardTiling<Conv3DBackpropInputTilingData, optiling::Conv3DBackpropInputTilingData, false>;
using Conv3dBpFilterTiling =
    belay::asc::BackwardTiling<Conv3DBackpropFilterTilingData, optiling::Conv3DBackpropFilterTilingData, true>;
using Conv3DBpInputTilingBase = Conv3DBpInputTiling;
using Conv3dBpFilterTilingBase = Conv3dBpFilterTiling;

}  // namespace ConvBackpropApi
