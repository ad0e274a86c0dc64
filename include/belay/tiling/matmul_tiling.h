// The host classes that choose a TCubeTiling. Setters fill in a request, which src/tiling/ solves.
#pragma once

#include "belay/tiling/cube_tiling.h"
#include "belay/tiling/platform.h"
#include "belay/tiling/tiling_data.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(TCubeTiling)
#define BELAY_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name)
BELAY_CUBE_TILING_FIELDS(BELAY_FIELD)
#undef BELAY_FIELD
END_TILING_DATA_DEF

}  // namespace optiling

namespace matmul_tiling {

// clang-format off
enum class DataType : int32_t {
  DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE,
  DT_BOOL, DT_STRING, DT_DUAL_SUB_INT8, DT_DUAL_SUB_UINT8, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QINT16, DT_QINT32,
  DT_QUINT8, DT_QUINT16, DT_RESOURCE, DT_STRING_REF, DT_DUAL, DT_VARIANT, DT_BF16, DT_UNDEFINED, DT_INT4, DT_UINT1,
  DT_INT2, DT_UINT2, DT_BFLOAT16, DT_HIFLOAT8, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2, DT_FLOAT4_E2M1, DT_FLOAT8_E8M0,
  DT_FLOAT4_E1M2, DT_MAX,
};
enum class TPosition : int32_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX,
};
// clang-format on
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
  int32_t ubSize = 0;
  int32_t l1Size = 0;
  int32_t l0cSize = 0;
};

struct MatTilingType {
  TPosition pos = TPosition::GM;
  CubeFormat type = CubeFormat::ND;
  DataType dataType = DataType::DT_FLOAT;
  bool isTrans = false;
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0;
  uint64_t l0CSize = 0;
  uint64_t ubSize = 0;
  uint64_t l0ASize = 0;
  uint64_t l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t config_type = 1, bool l1_caches_ub = false,
                     ScheduleType schedule = ScheduleType::INNER_PRODUCT, MatrixTraverse order = MatrixTraverse::NOSET,
                     bool vector_nd_to_nz = false)
      : mmConfigType(config_type),
        enableL1CacheUB(l1_caches_ub),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(vector_nd_to_nz) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

}  // namespace matmul_tiling

namespace belay {

struct TilingRequest {
  // What is asked of one of M, N and K. A value below 1 leaves the choice to the solver.
  struct Dimension {
    int32_t size = -1;
    int32_t share = -1;
    int32_t least_share = -1;
    int32_t most_share = -1;
    int32_t share_unit = -1;
    int32_t base = -1;
    int32_t least_base = -1;
    int32_t most_base = -1;
  };
  struct Memories {
    int64_t l1, l0a, l0b, l0c, ub, bias;
  };

  matmul_tiling::MatTilingType a, b, c, bias;
  Dimension m, n, k;
  Memories memories;
  int32_t cores = 1;
  bool splits_k = false;
  bool sparse = false;
  bool scales_by_channel = false;
  matmul_tiling::ScheduleType schedule = matmul_tiling::ScheduleType::INNER_PRODUCT;
  // The fields that are given outright: whole shapes, batch layouts, the bias and the order.
  TCubeTiling given;
};

// If there is no tiling, says why on standard error and returns false.
BELAY_ENTRY bool SolveTiling(const TilingRequest& request, TCubeTiling& tiling);

}  // namespace belay

namespace matmul_tiling {

// Setters return 0, or -1 if they refuse.
class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase() : MatmulApiTilingBase(platform_ascendc::PlatformAscendC(belay::FindPlatform(nullptr))) {}
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform)
      : cube_cores_(static_cast<int32_t>(platform.GetCoreNumAic())) {
    using Memory = platform_ascendc::CoreMemType;
    const auto size = [&](Memory memory) {
      uint64_t bytes = 0;
      platform.GetCoreMemSize(memory, bytes);
      return static_cast<int64_t>(bytes);
    };
    request_.memories = whole_ = {size(Memory::L1),   size(Memory::L0_A), size(Memory::L0_B),
                                  size(Memory::L0_C), size(Memory::UB),   size(Memory::BT)};
  }
  explicit MatmulApiTilingBase(const PlatformInfo& platform) : MatmulApiTilingBase() {
    const auto size = [](uint64_t bytes) { return static_cast<int64_t>(bytes); };
    request_.memories = whole_ = {size(platform.l1Size),  size(platform.l0ASize), size(platform.l0BSize),
                                  size(platform.l0CSize), size(platform.ubSize),  whole_.bias};
  }
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition position, CubeFormat format, DataType type, bool transposed = false) {
    return Set(request_.a, {position, format, type, transposed});
  }
  int32_t SetBType(TPosition position, CubeFormat format, DataType type, bool transposed = false) {
    return Set(request_.b, {position, format, type, transposed});
  }
  int32_t SetCType(TPosition position, CubeFormat format, DataType type) {
    return Set(request_.c, {position, format, type});
  }
  int32_t SetBiasType(TPosition position, CubeFormat format, DataType type) {
    return Set(request_.bias, {position, format, type});
  }
  int32_t SetDequantType(DequantType type) { return Set(request_.scales_by_channel, type == DequantType::TENSOR); }
  int32_t SetSparse(bool sparse = false) { return Set(request_.sparse, sparse); }
  int32_t EnableBias(bool bias = false) { return Set(request_.given.isBias, bias ? 1 : 0); }
  int32_t SetBias(bool bias = false) { return EnableBias(bias); }

  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return SetEach(&Dimension::size, m, n, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    TCubeTiling& t = request_.given;
    return SetSizes({t.M, m}, {t.N, n}, {t.Ka, ka}, {t.Kb, kb}, {t.Kb, kb});
  }

  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    TCubeTiling& t = request_.given;
    return SetSizes({t.ALayoutInfoB, b}, {t.ALayoutInfoS, s}, {t.ALayoutInfoN, n}, {t.ALayoutInfoG, g},
                    {t.ALayoutInfoD, d});
  }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    TCubeTiling& t = request_.given;
    return SetSizes({t.BLayoutInfoB, b}, {t.BLayoutInfoS, s}, {t.BLayoutInfoN, n}, {t.BLayoutInfoG, g},
                    {t.BLayoutInfoD, d});
  }
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    TCubeTiling& t = request_.given;
    return SetSizes({t.CLayoutInfoB, b}, {t.CLayoutInfoS1, s}, {t.CLayoutInfoN, n}, {t.CLayoutInfoG, g},
                    {t.CLayoutInfoS2, d});
  }
  int32_t SetBatchNum(int32_t batches) { return batches < 1 ? -1 : Set(request_.given.BatchNum, batches); }
  int32_t SetBatchInfoForNormal(int32_t a_batches, int32_t b_batches, int32_t m, int32_t n, int32_t k) {
    const int32_t batches = a_batches > b_batches ? a_batches : b_batches;
    return SetALayout(a_batches, m, 1, 1, k) | SetBLayout(b_batches, n, 1, 1, k) | SetCLayout(batches, m, 1, 1, n) |
           SetBatchNum(batches) | SetShape(m, n, k);
  }

  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return SetEach(&Dimension::base, m, n, k); }
  int32_t SetSplitRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1, int32_t least_m = -1,
                        int32_t least_n = -1, int32_t least_k = -1) {
    return SetEach(&Dimension::most_base, most_m, most_n, most_k) |
           SetEach(&Dimension::least_base, least_m, least_n, least_k);
  }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t bias = -1) {
    if (l1 < -1 || l0c < -1 || ub < -1 || bias < -1) return -1;
    const auto part = [](int64_t asked, int64_t whole) { return asked < 0 || asked > whole ? whole : asked; };
    return Set(request_.memories, {part(l1, whole_.l1), whole_.l0a, whole_.l0b, part(l0c, whole_.l0c),
                                   part(ub, whole_.ub), part(bias, whole_.bias)});
  }
  int32_t SetTraverse(MatrixTraverse order) {
    return Set(request_.given.iterateOrder, order == MatrixTraverse::FIRSTN ? 1 : 0);
  }
  // The manual reserves these two: neither HF32 nor the double-buffering hints change a tiling.
  int32_t SetMadType(MatrixMadType type) { return type == MatrixMadType::MXMODE ? -1 : 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }

  // Every tiling suits both the Norm and the MDL template, so only the schedule and the order matter.
  void SetMatmulConfigParams(const MatmulConfigParams& config) {
    request_.schedule = config.scheduleType;
    if (config.traverse != MatrixTraverse::NOSET) SetTraverse(config.traverse);
  }
  void SetMatmulConfigParams(int32_t config_type = 1, bool l1_caches_ub = false,
                             ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse order = MatrixTraverse::NOSET, bool vector_nd_to_nz = false) {
    SetMatmulConfigParams(MatmulConfigParams(config_type, l1_caches_ub, schedule, order, vector_nd_to_nz));
  }

  int64_t GetTiling(TCubeTiling& tiling) { return belay::SolveTiling(request_, solved_) ? Set(tiling, solved_) : -1; }
  int64_t GetTiling(optiling::TCubeTiling& tiling) {
    return belay::SolveTiling(request_, solved_) ? Set(tiling, __builtin_bit_cast(optiling::TCubeTiling, solved_)) : -1;
  }
  int32_t GetBaseM() const { return solved_.baseM; }
  int32_t GetBaseN() const { return solved_.baseN; }
  int32_t GetBaseK() const { return solved_.baseK; }
  // No tiling is laid out for that optimisation.
  bool EnableL1BankConflictOptimise() { return false; }

 protected:
  using Dimension = belay::TilingRequest::Dimension;

  template <typename T>
  static int32_t Set(T& field, const T& value) {
    field = value;
    return 0;
  }
  int32_t SetEach(int32_t Dimension::*field, int32_t m, int32_t n, int32_t k) {
    return Set(request_.m.*field, m) | Set(request_.n.*field, n) | Set(request_.k.*field, k);
  }
  int32_t CountCores(int32_t& cores, int32_t& along_m, int32_t& along_n) const {
    if (solved_.usedCoreNum == 0) return -1;
    const auto shares = [](int32_t asked, int32_t whole, int32_t share) {
      return ((asked > 0 ? asked : whole) + share - 1) / share;
    };
    return Set(cores, solved_.usedCoreNum) | Set(along_m, shares(request_.m.size, solved_.M, solved_.singleCoreM)) |
           Set(along_n, shares(request_.n.size, solved_.N, solved_.singleCoreN));
  }

  belay::TilingRequest request_;
  TCubeTiling solved_;
  int32_t cube_cores_;

 private:
  struct Size {
    int32_t& field;
    int32_t value;
  };
  static int32_t SetSizes(Size a, Size b, Size c, Size d, Size e) {
    if (a.value < 1 || b.value < 1 || c.value < 1 || d.value < 1 || e.value < 1) return -1;
    return Set(a.field, a.value) | Set(b.field, b.value) | Set(c.field, c.value) | Set(d.field, d.value) |
           Set(e.field, e.value);
  }

  belay::TilingRequest::Memories whole_;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  MultiCoreMatmulTiling() { SetDim(cube_cores_); }
  explicit MultiCoreMatmulTiling(const platform_ascendc::PlatformAscendC& platform) : MatmulApiTilingBase(platform) {
    SetDim(cube_cores_);
  }
  explicit MultiCoreMatmulTiling(const PlatformInfo& platform) : MatmulApiTilingBase(platform) { SetDim(cube_cores_); }

  int32_t SetDim(int32_t cores) { return cores < 1 ? -1 : Set(request_.cores, cores); }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return SetEach(&Dimension::share, m, n, k); }
  int32_t SetSingleRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1, int32_t least_m = -1,
                         int32_t least_n = -1, int32_t least_k = -1) {
    return SetEach(&Dimension::most_share, most_m, most_n, most_k) |
           SetEach(&Dimension::least_share, least_m, least_n, least_k);
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return SetEach(&Dimension::share_unit, m, n, k); }
  void EnableMultiCoreSplitK(bool splits) { request_.splits_k = splits; }
  void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
    if (solved_.usedCoreNum == 0) return -1;
    return Set(m, solved_.singleCoreM) | Set(n, solved_.singleCoreN) | Set(k, solved_.singleCoreK);
  }
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) { return CountCores(cores, along_m, along_n); }
};

// One core takes the whole batch.
class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n, int32_t& batch_m, int32_t& batch_n) {
    return CountCores(cores, along_m, along_n) | Set(batch_m, 1) | Set(batch_n, 1);
  }
};

}  // namespace matmul_tiling

inline int32_t MatmulGetTmpBufSizeV2(TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {
  sizes = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize};
  return 0;
}
inline int32_t MatmulGetTmpBufSize(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {
  auto plain = __builtin_bit_cast(TCubeTiling, tiling);
  return MatmulGetTmpBufSizeV2(plain, sizes);
}
inline constexpr auto& MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto& MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
inline constexpr auto& BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto& BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
