// AIPP: loading an image to L1, with its channels swapped, converted, normalised and padded on the way.
#pragma once

#include "belay/ascendc/tensor.h"
#include "belay/isa/image.h"

namespace AscendC {

enum class AippInputFormat : uint8_t { YUV420SP_U8 = 0, XRGB8888_U8 = 1, RGB888_U8 = 4, YUV400_U8 = 9 };

template <typename T>
struct AippPaddingParams {
  uint32_t paddingMode = 0;
  T paddingValueCh0 = 0, paddingValueCh1 = 0, paddingValueCh2 = 0, paddingValueCh3 = 0;
};
struct AippSwapParams {
  bool isSwapRB = false, isSwapUV = false, isSwapAX = false;
};
struct AippSingleLineParams {
  bool isSingleLineCopy = false;
};
struct AippDataTypeConvParams {
  uint8_t dtcMeanCh0 = 0, dtcMeanCh1 = 0, dtcMeanCh2 = 0;
  half dtcMinCh0 = 0, dtcMinCh1 = 0, dtcMinCh2 = 0, dtcVarCh0 = 1, dtcVarCh1 = 1, dtcVarCh2 = 1;
  uint32_t dtcRoundMode = 0;
};
template <typename T>
struct AippChannelPaddingParams {
  uint32_t cPaddingMode = 0;
  T cPaddingValue = 0;
};
struct AippColorSpaceConvParams {
  bool isEnableCsc = false;
  int16_t cscMatrixR0C0 = 0, cscMatrixR0C1 = 0, cscMatrixR0C2 = 0, cscMatrixR1C0 = 0, cscMatrixR1C1 = 0,
          cscMatrixR1C2 = 0, cscMatrixR2C0 = 0, cscMatrixR2C1 = 0, cscMatrixR2C2 = 0;
  uint8_t cscBiasIn0 = 0, cscBiasIn1 = 0, cscBiasIn2 = 0, cscBiasOut0 = 0, cscBiasOut1 = 0, cscBiasOut2 = 0;
};
template <typename T>
struct AippParams {
  AippPaddingParams<T> paddingParams;
  AippSwapParams swapParams;
  AippSingleLineParams singleLineParams;
  AippDataTypeConvParams dtcParams;
  AippChannelPaddingParams<T> cPaddingParams;
  AippColorSpaceConvParams cscParams;
};

struct LoadImageToLocalParams {
  uint16_t horizSize = 0, vertSize = 0, horizStartPos = 0, vertStartPos = 0, srcHorizSize = 0;
  uint8_t topPadSize = 0, botPadSize = 0;
  uint16_t leftPadSize = 0, rightPadSize = 0;
  uint8_t sid = 0;

  LoadImageToLocalParams() = default;
  BELAY_API LoadImageToLocalParams(uint16_t width, uint16_t height, uint16_t x, uint16_t y, uint16_t source_width,
                                   uint8_t top, uint8_t bottom, uint16_t left, uint16_t right)
      : horizSize(width),
        vertSize(height),
        horizStartPos(x),
        vertStartPos(y),
        srcHorizSize(source_width),
        topPadSize(top),
        botPadSize(bottom),
        leftPadSize(left),
        rightPadSize(right) {}
};

template <typename T, typename U>
BELAY_API void SetAippFunctions(const GlobalTensor<T>& pixels, const GlobalTensor<T>& chroma, AippInputFormat format,
                                const AippParams<U>& config) {
  static_assert(std::is_same_v<T, uint8_t>, "images are of uint8_t");
  using belay::BitsOf;
  using Settings = belay::ImageSettings;
  const auto& [pad, swap, line, scale, channels, c] = config;
  // clang-format off
  belay::SetImageSettings({"SetAippFunctions"}, {
      pixels.GetPhyAddr(), chroma.GetPhyAddr(), static_cast<Settings::Format>(format), belay::kTypeOf<U>,
      static_cast<Settings::Border>(pad.paddingMode),
      {BitsOf(pad.paddingValueCh0), BitsOf(pad.paddingValueCh1), BitsOf(pad.paddingValueCh2),
       BitsOf(pad.paddingValueCh3)},
      swap.isSwapRB, swap.isSwapUV, swap.isSwapAX, line.isSingleLineCopy,
      {scale.dtcMeanCh0, scale.dtcMeanCh1, scale.dtcMeanCh2}, {scale.dtcMinCh0, scale.dtcMinCh1, scale.dtcMinCh2},
      {scale.dtcVarCh0, scale.dtcVarCh1, scale.dtcVarCh2}, scale.dtcRoundMode,
      channels.cPaddingMode, BitsOf(channels.cPaddingValue), c.isEnableCsc,
      {{c.cscMatrixR0C0, c.cscMatrixR0C1, c.cscMatrixR0C2}, {c.cscMatrixR1C0, c.cscMatrixR1C1, c.cscMatrixR1C2},
       {c.cscMatrixR2C0, c.cscMatrixR2C1, c.cscMatrixR2C2}},
      {c.cscBiasIn0, c.cscBiasIn1, c.cscBiasIn2}, {c.cscBiasOut0, c.cscBiasOut1, c.cscBiasOut2}});
  // clang-format on
}
template <typename T, typename U>
BELAY_API void SetAippFunctions(const GlobalTensor<T>& pixels, AippInputFormat format, const AippParams<U>& config) {
  SetAippFunctions(pixels, GlobalTensor<T>(), format, config);
}

template <typename T>
BELAY_API void LoadImageToLocal(const LocalTensor<T>& dst, const LoadImageToLocalParams& p) {
  belay::Uses<belay::CoreKind::kCube>();
  belay::LoadImage({"LoadImageToLocal"}, dst.local(), {p.vertStartPos, p.vertSize, p.topPadSize, p.botPadSize},
                   {p.horizStartPos, p.horizSize, p.leftPadSize, p.rightPadSize}, p.srcHorizSize);
}

}  // namespace AscendC
