// Masks, repeats and strides: how a vector call says which elements it covers.
#pragma once

#include "belay/ascendc/tensor.h"

namespace belay::asc {

// A count of leading lanes, or an array of bits.
class Mask {
 public:
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  BELAY_API Mask(T lanes) : lanes_(static_cast<uint64_t>(lanes)) {}
  BELAY_API Mask(const uint64_t* bits) : bits_(bits) {}

  // A repeat of 32-bit lanes needs one word, and the array may have no more.
  template <bool kSetMask, typename... Elements>
  BELAY_API Extent Over(int64_t repeats) const {
    Uses<CoreKind::kVector>();
    if constexpr (!kSetMask) return {Extent::Form::kRegister, repeats, 0, 0};
    if (bits_ == nullptr) return {Extent::Form::kLeading, repeats, lanes_, 0};
    return {Extent::Form::kBits, repeats, bits_[0], ((sizeof(AscendC::PrimT<Elements>) < 4) && ...) ? bits_[1] : 0};
  }

 private:
  uint64_t lanes_ = 0;
  const uint64_t* bits_ = nullptr;
};

template <bool kSetMask = true>
BELAY_API Extent First(int64_t count) {
  Uses<CoreKind::kVector>();
  return {kSetMask ? Extent::Form::kCount : Extent::Form::kRegister, 1, static_cast<uint64_t>(count), 0};
}

// Elements side by side, in a call whose widest type is `Widest`.
template <typename Widest = void, typename T>
BELAY_API Strided Dense(const AscendC::LocalTensor<T>& tensor) {
  if constexpr (std::is_void_v<Widest>) {
    return {&tensor.local(), 1, 8, 0};
  } else {
    return {&tensor.local(), 1,
            static_cast<uint32_t>(BytesOf<Widest>(8) > BytesOf<T>(8) ? 8 * BytesOf<T>(8) / BytesOf<Widest>(8) : 8), 0};
  }
}

template <typename T>
BELAY_API Strided Scalar(T value) {
  return {nullptr, 0, 0, BitsOf(value)};
}

}  // namespace belay::asc

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

struct UnaryRepeatParams {
  BELAY_API UnaryRepeatParams() {}
  BELAY_API UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat,
                              bool half_block = false)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat),
        halfBlock(half_block) {}

  BELAY_API belay::Strided dst(const belay::Local& tensor) const { return {&tensor, dstBlkStride, dstRepStride, 0}; }
  BELAY_API belay::Strided src(const belay::Local& tensor) const { return {&tensor, srcBlkStride, srcRepStride, 0}; }

  uint32_t blockNumber = 8;
  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
  BELAY_API BinaryRepeatParams() {}
  BELAY_API BinaryRepeatParams(uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat,
                               uint8_t src0_repeat, uint8_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}

  BELAY_API belay::Strided dst(const belay::Local& tensor) const { return {&tensor, dstBlkStride, dstRepStride, 0}; }
  BELAY_API belay::Strided src0(const belay::Local& tensor) const { return {&tensor, src0BlkStride, src0RepStride, 0}; }
  BELAY_API belay::Strided src1(const belay::Local& tensor) const { return {&tensor, src1BlkStride, src1RepStride, 0}; }

  uint32_t blockNumber = 8;
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

BELAY_API void SetMaskCount() { belay::SetMaskMode({"SetMaskCount"}, true); }
BELAY_API void SetMaskNorm() { belay::SetMaskMode({"SetMaskNorm"}, false); }
BELAY_API void ResetMask() { belay::SetMask({"ResetMask"}, {belay::Extent::Form::kBits, 0, FULL_MASK, FULL_MASK}); }

template <typename T, MaskMode = MaskMode::NORMAL>
BELAY_API void SetVectorMask(uint64_t high, uint64_t low) {
  belay::SetMask({"SetVectorMask"}, {belay::Extent::Form::kBits, 0, low, high});
}
template <typename T, MaskMode kMode = MaskMode::NORMAL>
BELAY_API void SetVectorMask(int32_t count) {
  using Form = belay::Extent::Form;
  belay::SetMask({"SetVectorMask"},
                 {kMode == MaskMode::COUNTER ? Form::kBits : Form::kLeading, 0, static_cast<uint64_t>(count), 0});
}

}  // namespace AscendC
