// Transposes and changes of layout.
#pragma once

#include "belay/ascendc/std.h"
#include "belay/ascendc/tensor.h"

namespace AscendC {

// clang-format off
enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW
};
// clang-format on

struct TransposeParamsExt {
  constexpr TransposeParamsExt() = default;
  constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
BELAY_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::TransposeFractal({"Transpose"}, dst.local(), src.local());
}
template <typename T>
BELAY_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
                         const TransposeParamsExt& params) {
  const TransposeType type = params.transposeType;
  if (type == TransposeType::TRANSPOSE_TYPE_NONE) return;
  if (type == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src);
  if (type < TransposeType::TRANSPOSE_ND2ND_B16) belay::Refuse({"Transpose"}, "does not take this transposeType");
  belay::TransposeChannels({"Transpose"}, dst.local(), src.local(), scratch.local(), params.nSize, params.cSize,
                           uint32_t{params.hSize} * params.wSize, type == TransposeType::TRANSPOSE_NCHW2NHWC);
}

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dst_high, bool src_high, uint8_t repeats, uint16_t dst_stride,
                                 uint16_t src_stride)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_stride),
        srcRepStride(src_stride) {}

  BELAY_API belay::BlockLists lists() const {
    belay::Uses<belay::CoreKind::kVector>();
    return {{}, {}, repeatTimes, dstRepStride, srcRepStride, dstHighHalf, srcHighHalf};
  }

  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;
};

template <typename T>
BELAY_API void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                              const TransDataTo5HDParams& params) {
  belay::BlockLists lists = params.lists();
  for (int i = 0; i < 16; ++i) lists.dst[i] = dst[i].local(), lists.src[i] = src[i].local();
  belay::TransposeBlocks({"TransDataTo5HD"}, lists);
}
template <typename T>
BELAY_API void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams& params) {
  belay::BlockLists lists = params.lists();
  for (int i = 0; i < 16; ++i) {
    lists.dst[i] = belay::AnywhereInUb(dst[i], belay::kTypeOf<T>);
    lists.src[i] = belay::AnywhereInUb(src[i], belay::kTypeOf<T>);
  }
  belay::TransposeBlocks({"TransDataTo5HD"}, lists);
}
template <typename T>
BELAY_API void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                              const TransDataTo5HDParams& params) {
  belay::BlockLists lists = params.lists();
  lists.dst[0].type = belay::kTypeOf<T>;
  belay::TransposeListedBlocks({"TransDataTo5HD"}, dst.local(), src.local(), lists);
}

template <typename SrcLayout, typename DstLayout>
struct TransDataParams {
  SrcLayout srcLayout;
  DstLayout dstLayout;
};

}  // namespace AscendC

namespace belay::asc {

template <size_t kRank, typename Shape>
void CopyShape(int64_t* to, const Shape& shape) {
  static_assert(std::tuple_size_v<Shape> == kRank, "the shape's rank does not fit its format");
  std::apply([&](auto... lengths) { ((*to++ = lengths), ...); }, shape);
}

template <const AscendC::TransDataConfig& kConfig, typename T, typename Params>
BELAY_API void Relay(const Local& dst, const Local& src, const Local* scratch, const Params& params) {
  using Format = AscendC::DataFormat;
  constexpr bool kToPlain = kConfig.dstFormat == Format::NCDHW;
  constexpr Format kBlocked = kToPlain ? kConfig.srcFormat : kConfig.dstFormat;
  constexpr size_t kRank = kBlocked == Format::FRACTAL_Z_3D ? 7 : 6;
  static_assert((kToPlain || kConfig.srcFormat == Format::NCDHW) && kBlocked > Format::NCDHW,
                "TransData converts between NCDHW and NDC1HWC0 or FRACTAL_Z_3D");
  static_assert(sizeof(T) == 2, "TransData takes 16-bit elements");
  Relayout relayout = {kToPlain, kBlocked == Format::FRACTAL_Z_3D, {}, {}};
  CopyShape<kToPlain ? kRank : 5>(kToPlain ? relayout.blocked : relayout.plain, params.srcLayout.GetShape());
  CopyShape<kToPlain ? 5 : kRank>(kToPlain ? relayout.plain : relayout.blocked, params.dstLayout.GetShape());
  Uses<CoreKind::kVector>();
  ConvertLayout({"TransData"}, dst, src, scratch, relayout);
}

}  // namespace belay::asc

namespace AscendC {

template <const TransDataConfig& kConfig, typename T, typename SrcLayout, typename DstLayout>
BELAY_API void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
                         const TransDataParams<SrcLayout, DstLayout>& params) {
  belay::asc::Relay<kConfig, T>(dst.local(), src.local(), &scratch.local(), params);
}
template <const TransDataConfig& kConfig, typename T, typename SrcLayout, typename DstLayout>
BELAY_API void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                         const TransDataParams<SrcLayout, DstLayout>& params) {
  belay::asc::Relay<kConfig, T>(dst.local(), src.local(), nullptr, params);
}

}  // namespace AscendC
