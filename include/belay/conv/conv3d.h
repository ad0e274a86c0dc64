// The Conv3D object. Its setters fill in a job, and src/lower/conv3d.cpp does the work.
#pragma once

#include "belay/ascendc/tensor.h"
#include "belay/isa/conv.h"

using ConvCommonApi::ConvFormat;

namespace ConvApi {

template <AscendC::TPosition kPosition, ConvFormat kFormat, typename Element>
struct ConvType {
  using T = Element;
  static constexpr AscendC::TPosition pos = kPosition;
  static constexpr ConvFormat format = kFormat;
};

struct ConvParam {};

}  // namespace ConvApi

namespace Conv3dApi {

struct Conv3dParam : ConvApi::ConvParam {};

template <class Input, class Weight, class Output,
          class Bias = ConvApi::ConvType<AscendC::TPosition::GM, ConvFormat::ND, half>, class = Conv3dParam>
class Conv3D {
  using T = typename Input::T;
  static_assert(Input::format == ConvFormat::NDC1HWC0 && Weight::format == ConvFormat::FRACTAL_Z_3D &&
                    Output::format == ConvFormat::NDC1HWC0,
                "Conv3D takes NDC1HWC0 feature maps and FRACTAL_Z_3D weights");
  static_assert(AscendC::SupportType<T, half, bfloat16_t>() && std::is_same_v<T, typename Weight::T> &&
                    std::is_same_v<T, typename Output::T> && AscendC::SupportType<typename Bias::T, half, float>(),
                "Conv3D takes half or bfloat16_t throughout, and a half or float bias");

 public:
  BELAY_API void Init(const void* tiling) { job_.tiling = *static_cast<const TConv3DApiTiling*>(tiling); }
  BELAY_API void SetInput(const AscendC::GlobalTensor<T>& input) { job_.input = input.GetPhyAddr(); }
  BELAY_API void SetWeight(const AscendC::GlobalTensor<T>& weight) { job_.weight = weight.GetPhyAddr(); }
  BELAY_API void SetBias(const AscendC::GlobalTensor<typename Bias::T>& bias) { job_.bias = bias.end(); }
  BELAY_API void SetSingleOutputShape(uint64_t channels, uint64_t d, uint64_t m) {
    job_.tiling.singleCoreCo = channels, job_.tiling.singleCoreDo = d, job_.tiling.singleCoreM = m;
  }
  BELAY_API void SetInputStartPosition(int64_t d, int64_t m) { job_.first_depth = d, job_.first_place = m; }
  BELAY_API void IterateAll(const AscendC::GlobalTensor<T>& output, bool /*reserved*/ = false) {
    belay::Uses<belay::CoreKind::kCube>();
    belay::Convolve({"IterateAll"}, job_, output.end());
  }
  // IterateAll holds nothing once it has been issued.
  BELAY_API void End() {}

 private:
  belay::ConvJob job_;
};

}  // namespace Conv3dApi
