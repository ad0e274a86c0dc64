// The objects for Conv3D's gradients. Their setters fill in a job, and src/lower/conv3d_backward.cpp does the work.
#pragma once

#include "belay/ascendc/tensor.h"
#include "belay/conv/backward_tiling.h"
#include "belay/isa/conv_backward.h"

namespace belay::asc {

template <bool kOfFilter, class Other, class Gradient, class Result>
class BackwardObject {
  using Format = ConvCommonApi::ConvFormat;

 public:
  using SrcT = typename Gradient::Type;
  using DstT = typename Result::Type;
  static_assert(AscendC::SupportType<SrcT, half, bfloat16_t>() && std::is_same_v<SrcT, typename Other::Type> &&
                    std::is_same_v<DstT, std::conditional_t<kOfFilter, float, SrcT>>,
                "the operands are both half or both bfloat16_t; the input's gradient is the same, the filter's float");
  static_assert(Gradient::format == Format::NDC1HWC0 &&
                    (kOfFilter ? Result::format : Other::format) == Format::FRACTAL_Z_3D &&
                    (kOfFilter ? Other::format : Result::format) == Format::NDC1HWC0,
                "feature maps are NDC1HWC0, and weights FRACTAL_Z_3D");

  struct {
    bool isFirstIter_ = true;
  } ctx;

  BELAY_API void SetGradOutput(const AscendC::GlobalTensor<SrcT>& gradient) { job_.gradient = gradient.GetPhyAddr(); }

  template <bool = true>
  BELAY_API bool Iterate(bool /*reserved*/ = false) {
    Uses<CoreKind::kCube>();
    job_.tile = ctx.isFirstIter_ ? 0 : job_.tile + 1;
    ctx.isFirstIter_ = false;
    return SumBackwardTile({"Iterate"}, job_);
  }
  template <bool = true>
  BELAY_API void GetTensorC(const AscendC::GlobalTensor<DstT>& output, uint8_t atomic = kOfFilter,
                            bool sequential = false) {
    if (sequential || ctx.isFirstIter_)
      Refuse({"GetTensorC"}, "must follow Iterate, and enSequentialWrite is reserved");
    WriteBackwardTile({"GetTensorC"}, job_, output.end(), atomic != 0);
  }
  // GetTensorC holds nothing once it has been issued.
  BELAY_API void End() {}

 protected:
  template <typename Tiling>
  void Adopt(const Tiling& t) {
    job_ = {kOfFilter,
            kTypeOf<SrcT>,
            {{t.di, t.padFront, t.padBack, t.dk, t.strideD, t.dilationD},
             {t.hi, t.padUp, t.padDown, t.hk, t.strideH, t.dilationH},
             {t.wi, t.padLeft, t.padRight, t.wk, t.strideW, t.dilationW}},
            {t.dout, t.ho, t.wo},
            t.cin1G,
            t.cout1G,
            t.baseM,
            t.baseN,
            t.baseK};
  }

  BackwardJob job_ = {kOfFilter, kTypeOf<SrcT>};
};

}  // namespace belay::asc

namespace ConvBackpropApi {

template <ConvCommonApi::TPosition kPosition, ConvCommonApi::ConvFormat kFormat, typename T>
struct ConvType {
  using Type = T;
  static constexpr ConvCommonApi::TPosition pos = kPosition;
  static constexpr ConvCommonApi::ConvFormat format = kFormat;
};

template <class Weight, class Size, class Gradient, class Result>
struct Conv3DBackpropInput : belay::asc::BackwardObject<false, Weight, Gradient, Result> {
  BELAY_API void Init(const TConv3DBackpropInputTiling* t) {
    this->Adopt(*t);
    SetSingleShape(t->singleCoreM, uint64_t{t->dk} * t->hk * t->wk * t->cout, t->singleCoreCin);
  }
  BELAY_API void SetWeight(const AscendC::GlobalTensor<typename Weight::Type>& weight) {
    this->job_.other = weight.GetPhyAddr();
  }
  BELAY_API void SetSingleShape(uint64_t m, uint64_t k, uint32_t n) {
    this->job_.m = m, this->job_.k = k, this->job_.n = n;
  }
  BELAY_API void SetStartPosition(uint32_t slice, int32_t line) { this->job_.slice = slice, this->job_.line = line; }
};

template <class Input, class Size, class Gradient, class Result>
struct Conv3DBackpropFilter : belay::asc::BackwardObject<true, Input, Gradient, Result> {
  BELAY_API void Init(const TConv3DBpFilterTiling* t) {
    this->Adopt(*t);
    SetSingleShape(t->singleCoreCout, t->singleCoreCin * t->hk * t->wk, uint64_t{t->singleCoreHo} * t->wo);
  }
  BELAY_API void SetInput(const AscendC::GlobalTensor<typename Input::Type>& input) {
    this->job_.other = input.GetPhyAddr();
  }
  BELAY_API void SetSingleShape(uint64_t m, uint64_t n, uint64_t k) {
    this->job_.m = m, this->job_.n = n, this->job_.k = k;
  }
  BELAY_API void SetStartPosition(uint32_t line) { this->job_.line = line; }
};

}  // namespace ConvBackpropApi
