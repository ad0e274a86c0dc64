// DataCopy, DataCopyPad and the atomic modes of copies to GM.
#pragma once

#include "belay/ascendc/tensor.h"
#include "belay/cce/copies.h"
#include "belay/isa/cube.h"

namespace AscendC {

struct DataCopyParams {
  BELAY_API DataCopyParams() {}
  BELAY_API DataCopyParams(uint16_t count, uint16_t length, uint16_t src_gap, uint16_t dst_gap)
      : blockCount(count), blockLen(length), srcStride(src_gap), dstStride(dst_gap) {}

  BELAY_API belay::Bursts bursts() const { return {blockCount, blockLen, srcStride, dstStride}; }

  uint16_t blockCount = 1;
  uint16_t blockLen = 0;
  union {
    uint16_t srcStride = 0;
    uint16_t srcGap;
  };
  union {
    uint16_t dstStride = 0;
    uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  BELAY_API DataCopyExtParams() {}
  BELAY_API DataCopyExtParams(uint16_t count, uint32_t bytes, uint32_t src_gap, uint32_t dst_gap, uint32_t reserved)
      : blockCount(count), blockLen(bytes), srcStride(src_gap), dstStride(dst_gap), rsv(reserved) {}

  BELAY_API belay::Bursts bursts() const { return {blockCount, blockLen, srcStride, dstStride}; }

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  BELAY_API DataCopyPadExtParams() {}
  BELAY_API DataCopyPadExtParams(bool given, uint8_t left, uint8_t right, T value)
      : isPad(given), leftPadding(left), rightPadding(right), paddingValue(value) {}

  BELAY_API belay::Padding padding() const { return {isPad, leftPadding, rightPadding, belay::BitsOf(paddingValue)}; }

  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue = 0;
};

// The value is an element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct Nd2NzParams {
  BELAY_API Nd2NzParams() {}
  BELAY_API Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t src_matrix, uint16_t src_row,
                        uint16_t dst_column, uint16_t dst_row, uint16_t dst_matrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(src_matrix),
        srcDValue(src_row),
        dstNzC0Stride(dst_column),
        dstNzNStride(dst_row),
        dstNzMatrixStride(dst_matrix) {}

  BELAY_API belay::FractalCopy shape() const {
    return {ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzMatrixStride, dstNzNStride, dstNzC0Stride};
  }

  uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
  BELAY_API Nz2NdParamsFull() {}
  BELAY_API Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t src_matrix,
                            uint16_t src_column, uint16_t dst_row, uint16_t dst_matrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(src_matrix),
        srcNStride(src_column),
        dstDStride(dst_row),
        dstNdMatrixStride(dst_matrix) {}

  uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  uint16_t dstDStride = 0, dstNdMatrixStride = 1;
};

struct SliceInfo {
  BELAY_API SliceInfo() {}
  BELAY_API SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t burst, uint32_t length = 0)
      : startIndex(first), endIndex(last), stride(gap), burstLen(burst), shapeValue(length) {}

  uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;
};

// clang-format off
enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE
};
// clang-format on
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

// These act only between L0C and UB, a path that A2 and A3 lack.
struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  int padMode = 0;
  uint64_t padValue = 0;
  uint64_t deqTensorAddr = 0;
};

}  // namespace AscendC

namespace belay::asc {

// A slice with no length takes the tensor's.
template <typename Dst, typename Src>
BELAY_API void CopySliced(const Dst& dst, const Src& src, const AscendC::SliceInfo* dst_info,
                          const AscendC::SliceInfo* src_info, uint32_t dimensions) {
  if (dimensions > AscendC::K_MAX_DIM) Refuse({"DataCopy"}, "has more than 8 dimensions");
  const auto describe = [](const AscendC::SliceInfo& info, const AscendC::ShapeInfo& shape, uint32_t axis) -> Slice {
    const uint32_t length = info.shapeValue == 0 && axis < shape.shapeDim ? shape.shape[axis] : info.shapeValue;
    return {info.startIndex, info.endIndex, info.stride, info.burstLen, length};
  };
  Slice to[AscendC::K_MAX_DIM];
  Slice from[AscendC::K_MAX_DIM];
  for (uint32_t axis = 0; axis < dimensions; ++axis) {
    to[axis] = describe(dst_info[axis], dst.GetShapeInfo(), axis);
    from[axis] = describe(src_info[axis], src.GetShapeInfo(), axis);
  }
  CopySlices({"DataCopy"}, dst.end(), src.end(), to, from, dimensions);
}

template <typename T>
BELAY_API void SetAtomic(Call call, Atomic op) {
  SetAtomicElement(call, kTypeOf<T>);
  SetAtomicOp(call, op);
}

}  // namespace belay::asc

namespace AscendC {

#define BELAY_DATA_COPY(Dst, Src)                                                                        \
  template <typename T>                                                                                  \
  BELAY_API void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count) {                        \
    belay::CopyElements({"DataCopy"}, dst.end(), src.end(), belay::asc::kIsInt4<T> ? count / 2 : count); \
  }                                                                                                      \
  template <typename T>                                                                                  \
  BELAY_API void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params,            \
                          const DataCopyEnhancedParams& /*unused*/ = {}) {                               \
    belay::CopyBlocks({"DataCopy"}, dst.end(), src.end(), params.bursts());                              \
  }
BELAY_DATA_COPY(LocalTensor, GlobalTensor)
BELAY_DATA_COPY(GlobalTensor, LocalTensor)
BELAY_DATA_COPY(LocalTensor, LocalTensor)
#undef BELAY_DATA_COPY

// Only a bias changes type on its way.
template <typename T, typename U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
BELAY_API void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params) {
  belay::CopyBlocks({"DataCopy"}, dst.end(), src.end(), params.bursts());
}

template <typename T>
BELAY_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
  belay::CopyNdToNz({"DataCopy"}, dst.end(), src.end(), params.shape());
}
template <typename T>
BELAY_API void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params) {
  belay::CopyNdToNz({"DataCopy"}, dst.end(), src.end(), params.shape());
}
template <typename T>
BELAY_API void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  belay::CopyNzToNd({"DataCopy"}, dst.end(), src.end(),
                    {params.ndNum, params.nValue, params.dValue, params.dstNdMatrixStride, params.dstDStride,
                     uint64_t{params.srcNdMatrixStride} * CUBE_MAX_SIZE, 1, params.srcNStride});
}

template <typename T>
BELAY_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dst_slices[],
                        const SliceInfo src_slices[], uint32_t dimensions = 1) {
  belay::asc::CopySliced(dst, src, dst_slices, src_slices, dimensions);
}
template <typename T>
BELAY_API void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dst_slices[],
                        const SliceInfo src_slices[], uint32_t dimensions = 1) {
  belay::asc::CopySliced(dst, src, dst_slices, src_slices, dimensions);
}

#define BELAY_DATA_COPY_PAD(Params, PadParams)                                                              \
  template <typename T>                                                                                     \
  BELAY_API void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,   \
                             const PadParams& pad) {                                                        \
    belay::CopyBytes({"DataCopyPad"}, dst.end(), src.end(), params.bursts(), pad.padding());                \
  }                                                                                                         \
  template <typename T>                                                                                     \
  BELAY_API void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) { \
    belay::CopyBytes({"DataCopyPad"}, dst.end(), src.end(), params.bursts(), {});                           \
  }                                                                                                         \
  template <typename T>                                                                                     \
  BELAY_API void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,    \
                             const Nd2NzParams& to_nz) {                                                    \
    belay::CopyBytesToL1({"DataCopyPad"}, dst.local(), src.local(), params.bursts(), to_nz.shape());        \
  }
BELAY_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
BELAY_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<PrimT<T>>)
#undef BELAY_DATA_COPY_PAD

template <typename T, TPosition = TPosition::MAX>
BELAY_API void SetPadValue(T value) {
  belay::SetPadBits({"SetPadValue"}, belay::BitsOf(value));
}

template <typename T>
BELAY_API void Fill(const GlobalTensor<T>& dst, uint64_t count, T value) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::FillGlobal({"Fill"}, dst.end(), count, belay::BitsOf(value));
}
template <typename T>
BELAY_API void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, T value) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::FillGlobal({"InitGlobalMemory"}, dst.end(), count, belay::BitsOf(value));
}
template <typename T>
BELAY_API void InitOutput(const GlobalTensor<T>& dst, uint32_t count, T value = 0) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::FillGlobal({"InitOutput"}, dst.end(), count, belay::BitsOf(value));
}

template <typename T>
BELAY_API void SetAtomicAdd() {
  belay::asc::SetAtomic<T>({"SetAtomicAdd"}, belay::Atomic::kAdd);
}
template <typename T>
BELAY_API void SetAtomicMax() {
  belay::asc::SetAtomic<T>({"SetAtomicMax"}, belay::Atomic::kMax);
}
template <typename T>
BELAY_API void SetAtomicMin() {
  belay::asc::SetAtomic<T>({"SetAtomicMin"}, belay::Atomic::kMin);
}
template <typename T>
BELAY_API void SetAtomicType() {
  belay::SetAtomicElement({"SetAtomicType"}, belay::kTypeOf<T>);
}
BELAY_API void SetAtomicNone() { belay::SetAtomicOp({"SetAtomicNone"}, belay::Atomic::kNone); }
BELAY_API void DisableDmaAtomic() { belay::SetAtomicOp({"DisableDmaAtomic"}, belay::Atomic::kNone); }

// The manual does not list this, but operators call it.
template <typename T>
BELAY_API void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
  copy_ubuf_to_gm(dst, src, 0, params.blockCount, params.blockLen, params.srcStride, params.dstStride);
}

}  // namespace AscendC
