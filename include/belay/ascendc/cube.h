// The cube's basic API on A2 and A3: loads into L0, Mmad and Fixpipe.
#pragma once

#include "belay/ascendc/tensor.h"
#include "belay/isa/cube.h"

namespace AscendC {

// Programs construct these by position, in an order that is not always that of the fields.
struct LoadData2DParams {
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0;
  uint8_t sid = 0;
  uint16_t dstGap = 0;
  bool ifTranspose = false;
  uint8_t addrMode = 0;

  BELAY_API LoadData2DParams() {}
  BELAY_API LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t stream, uint16_t gap,
                             bool transposes, uint8_t backwards)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(stride),
        sid(stream),
        dstGap(gap),
        ifTranspose(transposes),
        addrMode(backwards) {}
};
using LoadData2dParams = LoadData2DParams;

// The 950's. Programs for both chips name it in code that A2 never runs.
struct LoadData2DParamsV2 {
  uint32_t mStartPosition = 0, kStartPosition = 0;
  uint16_t mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;

  // With constructors, seven values in braces can only be a LoadData2DParams.
  BELAY_API LoadData2DParamsV2() {}
  BELAY_API LoadData2DParamsV2(uint32_t row, uint32_t column, uint16_t rows, uint16_t columns, int32_t src_stride,
                               uint16_t dst_stride, bool transposes, uint8_t stream)
      : mStartPosition(row),
        kStartPosition(column),
        mStep(rows),
        kStep(columns),
        srcStride(src_stride),
        dstStride(dst_stride),
        ifTranspose(transposes),
        sid(stream) {}
};

struct LoadData2dTransposeParams {
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;

  BELAY_API LoadData2dTransposeParams() {}
  BELAY_API LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                      uint16_t fractal_gap, uint8_t backwards = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(stride),
        dstGap(gap),
        dstFracGap(fractal_gap),
        addrMode(backwards) {}
};

template <typename T>
struct LoadData3DParamsV2 {
  uint8_t padList[PAD_SIZE] = {};
  uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false;
  T padValue = T(0);
  bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;

  BELAY_API LoadData3DParamsV2() {}
  BELAY_API LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], uint16_t height, uint16_t width, uint16_t channels,
                               uint16_t columns, uint16_t rows, uint16_t column, uint16_t row, uint8_t stride_w,
                               uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,
                               uint8_t dilation_h, bool transposes, bool small_k, T pad, bool wide_filter = false,
                               bool tall_filter = false, bool right = false)
      : padList{pads[0], pads[1], pads[2], pads[3]},
        l1H(height),
        l1W(width),
        channelSize(channels),
        kExtension(columns),
        mExtension(rows),
        kStartPt(column),
        mStartPt(row),
        strideW(stride_w),
        strideH(stride_h),
        filterW(filter_w),
        filterH(filter_h),
        dilationFilterW(dilation_w),
        dilationFilterH(dilation_h),
        enTranspose(transposes),
        enSmallK(small_k),
        padValue(pad),
        filterSizeW(wide_filter),
        filterSizeH(tall_filter),
        fMatrixCtrl(right) {}
};

struct LoadData3DParamsV2Pro {
  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x010101010101;

  BELAY_API LoadData3DParamsV2Pro() {}
  BELAY_API LoadData3DParamsV2Pro(uint16_t channels, bool transposes, bool small_k, bool wide_filter, bool tall_filter,
                                  bool right, uint64_t window, uint64_t filter)
      : channelSize(channels),
        enTranspose(transposes),
        enSmallK(small_k),
        filterSizeW(wide_filter),
        filterSizeH(tall_filter),
        fMatrixCtrl(right),
        extConfig(window),
        filterConfig(filter) {}
};

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true;
  bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0;

  BELAY_API LoadDataRepeatParam() {}
  BELAY_API LoadDataRepeatParam(uint16_t stride, uint8_t times, uint8_t mode)
      : repeatStride(stride), repeatTime(times), repeatMode(mode) {}
};

template <typename T>
struct InitConstValueParams {
  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = T(0);

  BELAY_API InitConstValueParams() {}
  BELAY_API InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
};

// The chip ignores fmOffset, enSsparse and the Winograd flags.
struct MmadParams {
  uint16_t m = 0, n = 0, k = 0;
  bool isBias = false;
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
  uint8_t unitFlag = 0;
  bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;

  BELAY_API MmadParams() {}
  BELAY_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates, int32_t offset, bool sparse,
                       bool winograd_a, bool winograd_b)
      : m(rows),
        n(columns),
        k(depth),
        isBias(accumulates),
        fmOffset(offset),
        enSsparse(sparse),
        enWinogradA(winograd_a),
        enWinogradB(winograd_b) {}
  BELAY_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit_flag, bool from_bias,
                       bool from_zero)
      : m(rows), n(columns), k(depth), unitFlag(unit_flag), cmatrixSource(from_bias), cmatrixInitVal(from_zero) {}
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;  // A2 and A3 ignore it, and refuse a destination in UB
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;

  BELAY_API FixpipeParamsV220() {}
  BELAY_API FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t src_stride, uint32_t dst_stride, bool relu,
                              QuantMode_t mode = NoQuant, int64_t scale = 0, uint16_t matrices = 1,
                              uint16_t src_matrix_stride = 0, uint16_t dst_matrix_stride = 0, uint8_t unit_flag = 0,
                              bool splits_channels = false)
      : nSize(columns),
        mSize(rows),
        srcStride(src_stride),
        dstStride(dst_stride),
        reluEn(relu),
        quantPre(mode),
        deqScalar(scale),
        ndNum(matrices),
        srcNdStride(src_matrix_stride),
        dstNdStride(dst_matrix_stride),
        unitFlag(unit_flag),
        isChannelSplit(splits_channels) {}
};

struct QuantParams {
  BELAY_API QuantParams(QuantMode_t mode = NoQuant, uint64_t scale = 0) : quantPre(mode), deqScalar(scale) {}

  QuantMode_t quantPre;
  uint64_t deqScalar;
};

struct Nz2NdParams {
  bool nz2ndEn = false;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
};

// The older form, which the manual no longer lists: a burst is a column of fractals, in 32-byte blocks of L0C.
template <typename T = int32_t>
struct FixpipeParams {
  uint16_t cburstNum = 1, burstLen = 1, srcStride = 0;
  uint32_t dstStride = 0;
  QuantParams quantParams;
  bool reluEn = false;
  Nz2NdParams nz2ndParams;
  uint8_t unitFlag = 0;
};

struct DataCopyCO12DstParams {
  uint16_t nSize = 0, mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
  uint8_t sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;

  BELAY_API DataCopyCO12DstParams() {}
  BELAY_API DataCopyCO12DstParams(uint16_t columns, uint16_t rows, uint32_t dst_stride, uint16_t src_stride,
                                  QuantMode_t mode, uint8_t relu, bool splits_channels, bool to_nd)
      : nSize(columns),
        mSize(rows),
        dstStride(dst_stride),
        srcStride(src_stride),
        quantPre(mode),
        reluPre(relu),
        channelSplit(splits_channels),
        nz2ndEn(to_nd) {}
};

}  // namespace AscendC

namespace belay::asc {

BELAY_API void Load2d(const Local& dst, const End& src, const AscendC::LoadData2DParams& p) {
  Uses<CoreKind::kCube>();
  const auto turn = p.ifTranspose ? FractalRun::Turn::kFractals : FractalRun::Turn::kNone;
  LoadFractalRun({"LoadData"}, dst, src,
                 {p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, p.addrMode != 0, turn, 0});
}

template <typename T>
BELAY_API void Load3d(const Local& dst, const Local& src, const AscendC::LoadData3DParamsV2<T>& p) {
  Uses<CoreKind::kCube>();
  if (p.enSmallK) Refuse({"LoadData"}, "has enSmallK, which A2 and A3 do not have");
  LoadPatches({"LoadData"}, dst, src,
              {{0, 0, 0, p.filterH + 256U * p.filterSizeH, p.strideH, p.dilationFilterH},
               {0, 0, 0, p.filterW + 256U * p.filterSizeW, p.strideW, p.dilationFilterW},
               p.channelSize,
               p.mStartPt,
               p.kStartPt,
               p.mExtension,
               p.kExtension,
               p.enTranspose,
               p.fMatrixCtrl});
}

BELAY_API void Multiply(Call call, const Local& c, const Local& a, const Local& b, const Local* bias,
                        const AscendC::MmadParams& p, bool sparse) {
  using Start = MmadOrder::Start;
  Uses<CoreKind::kCube>();
  const Start start = p.cmatrixInitVal && !p.isBias ? Start::kZero : p.cmatrixSource ? Start::kBias : Start::kSums;
  MultiplyFractals(call, c, a, b, bias, {p.m, p.n, p.k, start, p.unitFlag, p.kDirectionAlign, sparse});
}

template <const AscendC::FixpipeConfig& kConfig>
BELAY_API void Drain(const End& dst, const Local& src, const Local& scales, const AscendC::FixpipeParamsV220& p) {
  static_assert(kConfig.format != AscendC::CO2Layout::COLUMN_MAJOR, "A2 and A3 do not write column-major results");
  Uses<CoreKind::kCube>();
  WriteSums({"Fixpipe"}, dst, src,
            {p.mSize, p.nSize, p.srcStride, p.dstStride, p.quantPre, p.reluEn, p.unitFlag,
             kConfig.format == AscendC::CO2Layout::ROW_MAJOR && dst.local == nullptr, p.isChannelSplit},
            {{p.ndNum, p.srcNdStride, p.dstNdStride}, p.deqScalar, scales});
}

BELAY_API void Drain(const End& dst, const Local& src, const AscendC::DataCopyCO12DstParams& p) {
  Uses<CoreKind::kCube>();
  if (p.clipReluPre != 0 || p.eltWiseOp != 0)
    Refuse({"DataCopy"}, "has clipReluPre or eltWiseOp, which A2 and A3 lack");
  WriteSums({"DataCopy"}, dst, src,
            {p.mSize, p.nSize, p.srcStride, p.dstStride, p.quantPre, p.reluPre, p.unitFlag, p.nz2ndEn, p.channelSplit},
            FixpipeRegistersOf({"DataCopy"}));
}

}  // namespace belay::asc

namespace AscendC {

template <typename T>
BELAY_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params) {
  belay::asc::Load2d(dst.local(), src.end(), params);
}
template <typename T>
BELAY_API void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params) {
  belay::asc::Load2d(dst.local(), src.end(), params);
}

template <typename T, template <typename> class Source>
BELAY_API void LoadData(const LocalTensor<T>&, const Source<T>&, const LoadData2DParamsV2&) {
  belay::Lack({"LoadData"}, "with LoadData2DParamsV2");
}

template <typename T>
BELAY_API void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                     const LoadData2dTransposeParams& p) {
  belay::Uses<belay::CoreKind::kCube>();
  belay::LoadFractalRun({"LoadDataWithTranspose"}, dst.local(), src.end(),
                        {p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, p.addrMode != 0,
                         belay::FractalRun::Turn::kSquares, p.dstFracGap});
}

template <typename T = int8_t, typename U = uint8_t>
BELAY_API void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& index,
                                  const LoadData2DParams& p) {
  static_assert(std::is_same_v<PrimT<T>, int8_t> && std::is_same_v<PrimT<U>, uint8_t>,
                "sparse matrices are int8_t, and their indices uint8_t");
  belay::Uses<belay::CoreKind::kCube>();
  belay::LoadSparse({"LoadDataWithSparse"}, dst.local(), src.local(), index.local(), p.startIndex, p.repeatTimes);
}

BELAY_API void SetFmatrix(uint16_t height, uint16_t width, const uint8_t padding[4], const FmatrixMode& mode) {
  belay::SetImageShape({"SetFmatrix"}, mode == FmatrixMode::FMATRIX_RIGHT, height, width, padding);
}
template <typename T>
BELAY_API void SetLoadDataPaddingValue(T value) {
  belay::SetImagePadding({"SetLoadDataPaddingValue"}, belay::BitsOf(value));
}
BELAY_API void SetLoadDataBoundary(uint32_t bytes) { belay::SetImageBoundary({"SetLoadDataBoundary"}, bytes); }
BELAY_API void SetLoadDataRepeat(const LoadDataRepeatParam& p) {
  belay::SetImageRepeat({"SetLoadDataRepeat"}, p.repeatStride, p.repeatTime, p.repeatMode != 0);
}

template <typename T, const IsResetLoad3dConfig& kConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = PrimT<T>>
BELAY_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& p) {
  static_assert(std::is_same_v<PrimT<T>, U>, "the pad value must have the tensors' element type");
  if constexpr (kConfig.isSetFMatrix) SetFmatrix(p.l1H, p.l1W, p.padList, static_cast<FmatrixMode>(p.fMatrixCtrl));
  if constexpr (kConfig.isSetPadding) SetLoadDataPaddingValue(p.padValue);
  belay::asc::Load3d(dst.local(), src.local(), p);
}

template <typename T>
BELAY_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& p) {
  const uint8_t unused[PAD_SIZE] = {};
  const uint64_t window = p.extConfig, filter = p.filterConfig;
  belay::asc::Load3d(
      dst.local(), src.local(),
      LoadData3DParamsV2<int>(unused, 0, 0, p.channelSize, window, window >> 16, window >> 32, window >> 48, filter,
                              filter >> 8, filter >> 16, filter >> 24, filter >> 32, filter >> 40, p.enTranspose,
                              p.enSmallK, 0, p.filterSizeW, p.filterSizeH, p.fMatrixCtrl));
}

template <typename T, typename U = PrimT<T>>
BELAY_API void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& p) {
  static_assert(std::is_same_v<PrimT<T>, U>, "the value must have the tensor's element type");
  belay::Uses<belay::CoreKind::kCube>();
  belay::FillBlocks({"Fill"}, dst.local(), p.repeatTimes, p.blockNum, p.dstGap, belay::BitsOf(p.initValue));
}
template <typename T, typename U = PrimT<T>>
BELAY_API void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {
  Fill(dst, params);
}

template <typename T, typename U, typename S>
BELAY_API void Mmad(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<S>& b,
                    const MmadParams& params) {
  belay::asc::Multiply({"Mmad"}, c.local(), a.local(), b.local(), nullptr, params, false);
}
template <typename T, typename U, typename S, typename V>
BELAY_API void Mmad(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<S>& b,
                    const LocalTensor<V>& bias, const MmadParams& params) {
  belay::asc::Multiply({"Mmad"}, c.local(), a.local(), b.local(), &bias.local(), params, false);
}
template <typename T = int32_t, typename U = int8_t>
BELAY_API void MmadWithSparse(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<U>& b,
                              const MmadParams& params) {
  static_assert(std::is_same_v<PrimT<U>, int8_t>, "sparse matrices are int8_t");
  belay::asc::Multiply({"MmadWithSparse"}, c.local(), a.local(), b.local(), nullptr, params, true);
}

BELAY_API void SetHF32Mode(bool enabled) { belay::EnableHf32({"SetHF32Mode"}, enabled); }
BELAY_API void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
BELAY_API void SetHF32TransMode(bool to_zero) {
  belay::SetHf32Ties({"SetHF32TransMode"}, to_zero ? belay::Rounding::kTruncate : belay::Rounding::kEven);
}
BELAY_API void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which one Mmad works through its fractals changes no value.
BELAY_API void SetMMRowMajor() {}
BELAY_API void SetMMColumnMajor() {}
BELAY_API void SetMMLayoutTransform(bool /*row_major*/) {}

#define BELAY_WRITE_OUTS(Destination)                                                                                  \
  template <typename T, typename U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                                      \
  BELAY_API void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {      \
    belay::asc::Drain<kConfig>(dst.end(), src.local(), {}, params);                                                    \
  }                                                                                                                    \
  template <typename T, typename U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR, typename S = uint64_t>               \
  BELAY_API void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales,           \
                         const FixpipeParamsV220& params) {                                                            \
    static_assert(std::is_same_v<PrimT<S>, uint64_t>, "quantisation words are uint64_t");                              \
    belay::asc::Drain<kConfig>(dst.end(), src.local(), scales.local(), params);                                        \
  }                                                                                                                    \
  template <typename T, typename U>                                                                                    \
  BELAY_API void DataCopy(const Destination<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) { \
    belay::asc::Drain(dst.end(), src.local(), params);                                                                 \
  }
BELAY_WRITE_OUTS(GlobalTensor)
BELAY_WRITE_OUTS(LocalTensor)
#undef BELAY_WRITE_OUTS

template <typename T, typename U>
BELAY_API void Fixpipe(const GlobalTensor<T>& dst, const LocalTensor<U>& src, const FixpipeParams<U>& old) {
  const Nz2NdParams& nd = old.nz2ndParams;
  const uint16_t rows = old.burstLen * ONE_BLK_SIZE / (BLOCK_CUBE * sizeof(U));
  const FixpipeParamsV220 params(nd.nz2ndEn ? nd.originalNSize : old.cburstNum * BLOCK_CUBE, rows,
                                 AlignUp(rows, BLOCK_CUBE) + old.srcStride * BLOCK_CUBE,
                                 old.dstStride + (nd.nz2ndEn ? 0 : old.burstLen * sizeof(T) / sizeof(U)), old.reluEn,
                                 old.quantParams.quantPre, old.quantParams.deqScalar, nd.ndNum, nd.srcNdStride,
                                 nd.dstNdStride, old.unitFlag);
  nd.nz2ndEn ? Fixpipe<T, U, CFG_ROW_MAJOR>(dst, src, params) : Fixpipe<T, U, CFG_NZ>(dst, src, params);
}

BELAY_API void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride) {
  belay::FixpipeRegistersOf({"SetFixpipeNz2ndFlag"}).batch = {matrices, src_stride, dst_stride};
}
BELAY_API void SetFixpipePreQuantFlag(uint64_t word) {
  belay::FixpipeRegistersOf({"SetFixpipePreQuantFlag"}).scale = word;
}
template <typename T, bool kForRelu = false>
BELAY_API void SetFixPipeConfig(const LocalTensor<T>& scales, bool clears_unit_flags = false) {
  static_assert(!kForRelu, "A2 and A3 take no ReLU tensor");
  belay::FixpipeRegistersOf({"SetFixPipeConfig"}).scales = scales.local();
  if (clears_unit_flags) belay::ClearUnitFlags({"SetFixPipeConfig"});
}
template <typename T>
BELAY_API void SetFixPipeConfig(const LocalTensor<T>& /*reserved*/, const LocalTensor<T>& scales,
                                bool clears_unit_flags = false) {
  SetFixPipeConfig(scales, clears_unit_flags);
}

}  // namespace AscendC
