// The Matmul object's template arguments. Most of MatmulConfig only tunes the vendor's library, and changes no result.
#pragma once

#include "belay/ascendc/tensor.h"
#include "belay/isa/matmul.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255,
};
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

inline constexpr uint32_t SHARED_CO1_BUFFER_SIZE = 64 * 1024;

// Programs fill these in by position, so the order of the fields is the vendor's.
struct MatmulConfig {
  bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
  uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
  bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false, doSpecialMDL = false;
  bool enableInit = true;
  BatchMode batchMode = BatchMode::NONE;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true;
  bool enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
  bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false;
  bool isCO1Shared = false;
  uint32_t sharedCO1BufferSize = SHARED_CO1_BUFFER_SIZE;
  BatchOutMode bmmOutMode = SINGLE_BATCH;
  bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulQuantParams {
  bool isPerTensor, hasAntiQuantOffset;
};
struct MatmulBatchParams {
  bool isNBatch = false;
  BatchMode batchMode = BatchMode::NONE;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode = SINGLE_BATCH;
};
struct MatmulFuncParams {
  bool intrinsicsCheck = false, enVecND2NZ = false, enableDoubleCache = false, enableL1CacheUB = false;
  uint32_t doMTE2Preload = 0;
  IterateOrder iterateOrder = IterateOrder::ORDER_M;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
  bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
  bool enableRelu = false;
};
struct MatmulBiasParams {
  bool enableSetBias = true;
};

namespace belay::asc {

constexpr MatmulConfig MatmulTemplate(bool MatmulConfig::*kind, bool long_rows, bool loops, bool vector_nd_to_nz,
                                      BatchMode batches, bool unit_flag) {
  MatmulConfig config;
  config.*kind = true;
  config.intrinsicsCheck = long_rows, config.isNBatch = loops, config.enVecND2NZ = vector_nd_to_nz;
  config.batchMode = batches, config.enUnitFlag = unit_flag;
  return config;
}

constexpr void Apply(MatmulConfig& to, const MatmulShapeParams& from) {
  to.singleCoreM = from.singleCoreM, to.singleCoreN = from.singleCoreN, to.singleCoreK = from.singleCoreK;
  to.basicM = from.basicM, to.basicN = from.basicN, to.basicK = from.basicK;
}
constexpr void Apply(MatmulConfig& to, const MatmulQuantParams& from) {
  to.isPerTensor = from.isPerTensor, to.hasAntiQuantOffset = from.hasAntiQuantOffset;
}
constexpr void Apply(MatmulConfig& to, const MatmulBatchParams& from) {
  to.isNBatch = from.isNBatch, to.batchMode = from.batchMode;
  to.isBiasBatch = from.isBiasBatch, to.bmmOutMode = from.bmmOutMode;
}
constexpr void Apply(MatmulConfig& to, const MatmulFuncParams& from) {
  to.intrinsicsCheck = from.intrinsicsCheck, to.enVecND2NZ = from.enVecND2NZ;
  to.enableDoubleCache = from.enableDoubleCache, to.enableL1CacheUB = from.enableL1CacheUB;
  to.doMTE2Preload = from.doMTE2Preload, to.iterateOrder = from.iterateOrder, to.scheduleType = from.scheduleType;
  to.enableReuse = from.enableReuse, to.enableUBReuse = from.enableUBReuse, to.isPartialOutput = from.isPartialOutput;
  to.isA2B2Shared = from.isA2B2Shared, to.isEnableChannelSplit = from.isEnableChannelSplit;
  to.enableKdimReorderLoad = from.enableKdimReorderLoad, to.enableRelu = from.enableRelu;
  to.enableL1BankConflictOptimise = from.enableL1BankConflictOptimise;
}
constexpr void Apply(MatmulConfig& to, const MatmulBiasParams& from) { to.enableSetBias = from.enableSetBias; }

}  // namespace belay::asc

constexpr MatmulConfig GetNormalConfig(bool long_rows = false, bool loops = false, bool vector_nd_to_nz = false,
                                       BatchMode batches = BatchMode::BATCH_LESS_THAN_L1, bool reuse = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT, bool unit_flag = true,
                                       bool dual_master = false, BatchOutMode batch_output = SINGLE_BATCH) {
  auto config =
      belay::asc::MatmulTemplate(&MatmulConfig::doNorm, long_rows, loops, vector_nd_to_nz, batches, unit_flag);
  config.enableReuse = reuse, config.iterateOrder = order, config.scheduleType = schedule;
  config.enableMixDualMaster = dual_master, config.bmmOutMode = batch_output;
  return config;
}

constexpr MatmulConfig GetMDLConfig(bool long_rows = false, bool loops = false, uint32_t preload = 0,
                                    bool vector_nd_to_nz = false, bool per_tensor = false, bool has_offset = false,
                                    bool unit_flag = false, bool reuse = true, bool reuse_ub = true,
                                    bool l1_caches_ub = false, bool dual_master = false, bool reorder_k = false,
                                    bool avoid_bank_conflicts = false) {
  auto config = belay::asc::MatmulTemplate(&MatmulConfig::doMultiDataLoad, long_rows, loops, vector_nd_to_nz,
                                           BatchMode::NONE, unit_flag);
  config.doMTE2Preload = preload, config.isPerTensor = per_tensor, config.hasAntiQuantOffset = has_offset;
  config.enableReuse = reuse, config.enableUBReuse = reuse_ub, config.enableL1CacheUB = l1_caches_ub;
  config.enableMixDualMaster = dual_master, config.enableKdimReorderLoad = reorder_k;
  config.enableL1BankConflictOptimise = avoid_bank_conflicts;
  return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool long_rows = false, bool loops = false, uint32_t preload = 0,
                                           bool vector_nd_to_nz = false, bool per_tensor = false,
                                           bool has_offset = false) {
  auto config = GetMDLConfig(long_rows, loops, preload, vector_nd_to_nz, per_tensor, has_offset);
  config.doMultiDataLoad = false, config.doSpecialMDL = true;
  return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool long_rows = false, bool loops = false,
                                      BatchMode batches = BatchMode::BATCH_LESS_THAN_L1) {
  auto config = belay::asc::MatmulTemplate(&MatmulConfig::doBasicBlock, long_rows, loops, false, batches, false);
  config.basicM = m, config.basicN = n, config.basicK = k;
  return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool long_rows = false, bool loops = false, bool vector_nd_to_nz = false,
                                            BatchMode batches = BatchMode::BATCH_LESS_THAN_L1,
                                            bool double_cache = false, bool unit_flag = true) {
  auto config =
      belay::asc::MatmulTemplate(&MatmulConfig::doIBShareNorm, long_rows, loops, vector_nd_to_nz, batches, unit_flag);
  config.enableDoubleCache = double_cache;
  return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode kMode, typename... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
  constexpr MatmulConfig kByMode[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
  MatmulConfig config = kByMode[static_cast<int>(kMode)];
  (belay::asc::Apply(config, params), ...);
  return config;
}

// A field of -1 is left to the tiling that comes at run time.
struct MatmulApiStaticTiling : TCubeTiling {
#define BELAY_FIELD(name) -1,
  constexpr MatmulApiStaticTiling() : TCubeTiling{BELAY_CUBE_TILING_FIELDS(BELAY_FIELD)} {}
#undef BELAY_FIELD

  MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

template <TPosition kPosition, CubeFormat kFormat, typename Element, bool kMayTranspose = false,
          LayoutMode kLayout = LayoutMode::NONE, bool kShared = false, TPosition kSource = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = kPosition;
  static constexpr CubeFormat format = kFormat;
  static constexpr bool isTrans = kMayTranspose;
  static constexpr LayoutMode layout = kLayout;
  static constexpr bool ibShare = kShared;
  static constexpr TPosition srcPos = kSource;
};

template <TPosition kPosition, TPosition kIndexPosition, CubeFormat kFormat, typename Element,
          bool kMayTranspose = false, LayoutMode kLayout = LayoutMode::NONE, bool kShared = false>
struct SparseMatmulType : MatmulType<kPosition, kFormat, Element, kMayTranspose, kLayout, kShared> {
  static constexpr TPosition indexPosition = kIndexPosition;
};

template <typename T>
struct GetMmDstType {
  using Type = std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};

using DataCopyOutParams = belay::TileCopy;

template <void (*kCopyOut)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
          void (*kCopyA)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
          void (*kCopyB)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {
  static constexpr auto DataCopyOutPtr = kCopyOut;
  static constexpr auto CopyA1Ptr = kCopyA;
  static constexpr auto CopyB1Ptr = kCopyB;
};

namespace Impl {

inline constexpr int32_t QUEUE_DEPTH = 1;
inline constexpr int32_t L1_SIZE = 512 * 1024;

namespace Detail {

#define BELAY_POLICY(name, triangle)                             \
  template <const auto& kConfig, typename...>                    \
  struct name {                                                  \
    using BuiltIn = name;                                        \
    static constexpr auto kTriangle = belay::Triangle::triangle; \
  };
BELAY_POLICY(MatmulPolicy, kWhole)
BELAY_POLICY(NBuffer33MatmulPolicy, kWhole)
BELAY_POLICY(TrianUpperMatmulPolicy, kUpper)
BELAY_POLICY(TrianLowerMatmulPolicy, kLower)
#undef BELAY_POLICY

}  // namespace Detail
}  // namespace Impl

// Keeps as much of K in L1 as fits, in two buffers unless all of it does.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1_bytes = Impl::L1_SIZE) {
  const auto size = [](uint64_t value) { return static_cast<int32_t>(value); };
  MatmulApiStaticTiling t;
  t.cfg = config;
  if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return t;
  const int32_t a_bytes = size(belay::asc::BytesOf<typename A::T>(config.basicM * config.basicK));
  const int32_t b_bytes = size(belay::asc::BytesOf<typename B::T>(config.basicN * config.basicK));
  t.baseM = size(config.basicM), t.baseN = size(config.basicN), t.baseK = size(config.basicK);
  t.dbL0A = 2 * a_bytes <= size(TOTAL_L0A_SIZE) ? 2 : 1;
  t.dbL0B = 2 * b_bytes <= size(TOTAL_L0B_SIZE) ? 2 : 1;
  t.isBias = config.enableSetBias;
  if (config.singleCoreM == 0 || config.singleCoreN == 0 || config.singleCoreK == 0) return t;
  t.M = t.singleCoreM = size(config.singleCoreM);
  t.N = t.singleCoreN = size(config.singleCoreN);
  t.Ka = t.Kb = t.singleCoreK = size(config.singleCoreK);
  const int32_t bias_bytes = t.isBias * t.baseN * size(sizeof(typename Bias::T));
  const int32_t slots = (l1_bytes - bias_bytes) / (a_bytes + b_bytes);
  const int32_t steps = CeilDivision(t.singleCoreK, t.baseK);
  t.stepKa = t.stepKb = slots >= steps ? steps : slots > 1 ? slots / 2 : 1;
  t.depthA1 = t.depthB1 = t.stepKa * (slots >= steps || slots < 2 ? 1 : 2);
  t.stepM = t.stepN = t.dbL0C = 1;
  t.iterateOrder = t.transLength = t.shareMode = t.shareUbSize = 0;
  t.shareL1Size = t.depthA1 * (a_bytes + b_bytes) + bias_bytes;
  t.shareL0CSize = t.baseM * t.baseN * size(sizeof(float));
  return t;
}

}  // namespace AscendC
