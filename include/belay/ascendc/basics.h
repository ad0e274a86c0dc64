// Ascend C's positions, constants and element types, and who the running core is.
#pragma once

#include "belay/ascendc/kernel_tiling.h"
#include "belay/cce/builtins.h"
#include "belay/isa/launch.h"
#include "belay/isa/vector.h"
#include "belay/op/tiling_access.h"

#define GM_ADDR uint8_t*
#define ASCEND_IS_AIC (::belay::Self({"ASCEND_IS_AIC"}).kind == ::belay::CoreKind::kCube)
#define ASCEND_IS_AIV (::belay::Self({"ASCEND_IS_AIV"}).kind == ::belay::CoreKind::kVector)
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#ifndef likely
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif

BELAY_API uint8_t* GetSysWorkSpacePtr() { return belay::Workspace(); }

namespace AscendC {

// clang-format off
enum class TPosition : uint8_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, C2PIPE2GM,
  C2PIPE2LOCAL, MAX
};
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class EngineType : int32_t { AIC = 1, AIV = 2 };

inline constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

inline constexpr uint8_t
    DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2, PAD_SIZE = 4,
    MRG_SORT_ELEMENT_LEN = 4, DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0, VDEQ_TENSOR_SIZE = 16,
    B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8, B16_DATA_NUM_PER_BLOCK = 16,
    B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr int32_t
    DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256, MAX_REPEAT_TIMES = 255,
    ONE_BYTE_BIT_SIZE = 8, BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, BYTE_PER_FRACTAL = 512, ONE_REPEAT_BYTE_SIZE = 256,
    FULL_MASK_LEN = 128, HALF_MASK_LEN = 64, B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64,
    NCHW_CONV_ADDR_LIST_SIZE = 16, K_MAX_DIM = 8, TOTAL_VEC_LOCAL_SIZE = 184 * 1024;
inline constexpr uint32_t
    TOTAL_UB_SIZE = 192 * 1024, TMP_UB_OFFSET = 184 * 1024, TMP_UB_SIZE = 8 * 1024, TOTAL_L1_SIZE = 512 * 1024 - 128,
    TOTAL_L0A_SIZE = 64 * 1024, TOTAL_L0B_SIZE = 64 * 1024, TOTAL_L0C_SIZE = 128 * 1024, CACHE_LINE_SIZE = 64,
    ONE_REPEAT_FLOAT_SIZE = 64, ONE_REPEAT_HALF_SIZE = 128, FLOAT_REPEAT_SIZE = 64, HALF_REPEAT_SIZE = 128,
    ONE_BLK_FLOAT_NUM = 8, ONE_BLK_HALF_NUM = 16, BRCB_BROADCAST_NUMBER = 8, INT4_TWO = 2, INT4_BIT_NUM = 4,
    F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;
inline constexpr uint64_t FULL_MASK = ~uint64_t{0}, MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};
inline constexpr size_t RESERVED_WORKSPACE = 16 << 20;
// clang-format on

using int4b_t = belay::Int4;

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;
template <bool kCondition, typename T, typename U>
using Conditional = std::conditional<kCondition, T, U>;
template <typename T, typename... Types>
constexpr bool SupportType() {
  return (std::is_same_v<T, Types> || ...);
}

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

constexpr Hardware GetPhyType(TPosition position) {
  using H = Hardware;
  constexpr H kByPosition[] = {H::GM, H::L1, H::L0A, H::L1, H::L0B, H::L1,     H::BIAS,   H::L0C, H::GM,
                               H::UB, H::UB, H::UB,  H::L1, H::L1,  H::FIXBUF, H::FIXBUF, H::MAX};
  return kByPosition[static_cast<int>(position)];
}

BELAY_API int64_t GetBlockIdx() { return belay::Self({"GetBlockIdx"}).index(); }
BELAY_API int64_t GetBlockNum() { return belay::Self({"GetBlockNum"}).blocks; }
BELAY_API int64_t GetSubBlockIdx() { return belay::Self({"GetSubBlockIdx"}).sub_block; }
BELAY_API int64_t GetSubBlockNum() { return belay::Self({"GetSubBlockNum"}).sub_blocks; }
BELAY_API int64_t GetTaskRatio() { return belay::Self({"GetTaskRatio"}).sub_blocks; }
BELAY_API int64_t GetTaskRation() { return GetTaskRatio(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
BELAY_API void InitSocState() { belay::ResetModes({"InitSocState"}); }

// For kernels that a test calls as plain functions.
BELAY_API void SetGCoreType(int type) {
  belay::ChooseCoreKind(type == AIC ? belay::CoreKind::kCube : belay::CoreKind::kVector);
}

template <EngineType kEngine, auto kFunction, typename... Args>
BELAY_API void Async(Args... args) {
  if ((kEngine == EngineType::AIC) == ASCEND_IS_AIC) kFunction(args...);
}

BELAY_API void SetSyncBaseAddr(uint64_t address) { set_ffts_base_addr(address); }

using ::GetSysWorkSpacePtr;
// An operator's kernel is given the user's part, and the system's is set before it starts.
BELAY_API void SetSysWorkspace(uint8_t* workspace) {
  if (belay::Workspace() == nullptr) belay::SetWorkspace(workspace);
}
BELAY_API void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }
BELAY_API void SetSysWorkspaceForce(uint8_t* workspace) { belay::SetWorkspace(workspace); }
BELAY_API uint8_t* GetUserWorkspace(uint8_t* workspace) {
  if (belay::op::IsTestLaunch()) return workspace;
  uint8_t* system = belay::Workspace();
  return (system != nullptr ? system : workspace) + RESERVED_WORKSPACE;
}

}  // namespace AscendC

namespace matmul = AscendC;

namespace belay::asc {

constexpr Space SpaceOf(AscendC::TPosition position) {
  constexpr Space kByHardware[] = {Space::kGm,  Space::kUb,   Space::kL1,      Space::kL0a,      Space::kL0b,
                                   Space::kL0c, Space::kBias, Space::kFixpipe, Space::kImmediate};
  return kByHardware[static_cast<int>(AscendC::GetPhyType(position))];
}

template <typename T, typename = void>
struct Primitive {
  using Type = T;
};
template <typename T>
struct Primitive<T, std::void_t<typename T::LiteType>> {
  using Type = typename T::LiteType;
};

template <typename T>
inline constexpr bool kIsInt4 = std::is_same_v<typename Primitive<T>::Type, AscendC::int4b_t>;

template <typename T>
BELAY_API constexpr uint64_t BytesOf(uint64_t elements) {
  return kIsInt4<T> ? elements / 2 : elements * sizeof(typename Primitive<T>::Type);
}

template <typename T>
BELAY_API T FromBits(uint64_t bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

// Tensors of structures exist, though no instruction computes on them.
template <typename Element>
constexpr Type TagOf() {
  using T = typename Primitive<Element>::Type;
  if constexpr (sizeof(T) <= 8 && (sizeof(T) & (sizeof(T) - 1)) == 0) return TypeOf<T>();
  return Type::kUint8;
}
template <typename T>
inline constexpr Type kTagOf = TagOf<T>();

}  // namespace belay::asc

namespace AscendC {

template <typename T>
BELAY_API uint64_t GetScalarBitcodeValue(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <typename T>
using PrimT = typename belay::asc::Primitive<T>::Type;

}  // namespace AscendC
