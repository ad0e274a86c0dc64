// PTO's constants, pad values and small helpers.
#pragma once

#include "belay/pto/type.h"

#if BELAY_ARCH == 3510
#define PTO_NPU_ARCH_A5
#else
#define PTO_NPU_ARCH_A2A3
#endif

namespace pto {

constexpr int DYNAMIC = -1;
constexpr int REPEAT_BYTE = 256, REPEAT_MAX = 255, REPEAT_STRIDE_MAX = 255;
constexpr int BLOCK_BYTE_SIZE = 32, BLOCK_LEN = 16, FIXP_BURST_UNIT_LEN = 64;
constexpr uint64_t BLOCK_MAX_PER_REPEAT = 8, MASK_LEN = 64;
constexpr uint32_t SHIFT_BLOCK_LEN = 4, SHIFT_BLOCK_BYTE = 5, SHIFT_FRACTAL_BYTE = 9;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024, TMP_UB_OFFSET = 184 * 1024;
constexpr int CUBE_BLOCK_SIZE = 512, C0_SIZE_BYTE = 32, FRACTAL_NZ_ROW = 16, FRACTAL_ZZ_ROW = 16, ACC_C0_SIZE = 16;
constexpr uint32_t B4_C0_SIZE = 64;
constexpr int MX_COL_LEN = 2, MX_ROW_LEN = 16, MX_BLOCK_SIZE = 32;

namespace TileConfig {
constexpr int alignedSize = 32, fixedRowSize = 16, fixedColSize = 16, fixedMxRowSize = 16, fixedMxColSize = 2;
constexpr int fractalABSize = 512, fractalCSize = 1024, fractalMxSize = 32;
}  // namespace TileConfig

constexpr bool isCustomPadValue(PadValue value) { return value >= PadValue::CustomBase; }
constexpr uint32_t getCustomPadBits(PadValue value) { return static_cast<uint32_t>(value); }

template <typename T>
constexpr PadValue PadValueCustom(T value) {
  static_assert(sizeof(T) <= 4, "a pad value has at most 32 bits: write it in the tile's element type");
  using Bits = std::conditional_t<sizeof(T) == 1, uint8_t, std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;
  return static_cast<PadValue>(static_cast<uint64_t>(PadValue::CustomBase) | __builtin_bit_cast(Bits, value));
}
constexpr PadValue PadValueCustom16(uint16_t bits) { return PadValueCustom(bits); }

template <auto kValue>
inline constexpr PadValue PadCustom =
    PadValueCustom(std::conditional_t<std::is_integral_v<decltype(kValue)>, uint32_t, float>(kValue));

template <MaskPattern kPattern>
constexpr int GetTimesByMask() {
  return kPattern == MaskPattern::P1111 ? 1 : kPattern <= MaskPattern::P1010 ? 2 : 4;
}

template <typename T, typename... Types>
inline constexpr bool isSupportType = (std::is_same_v<T, Types> || ...);

constexpr int32_t CeilDivision(int32_t value, int32_t unit) { return unit == 0 ? 0 : (value + unit - 1) / unit; }
constexpr uint32_t CeilAlignment(uint32_t value, uint32_t unit) {
  return unit == 0 ? 0 : (value + unit - 1) / unit * unit;
}

}  // namespace pto

namespace belay::tiles {

constexpr bool kIs950 = BELAY_ARCH == 3510;

}  // namespace belay::tiles
