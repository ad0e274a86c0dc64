// PTO's enumerations, which its headers and their lowering share. Host code includes them too.
#pragma once

#include <cstdint>

namespace pto {

enum class TileType { Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight, Ctrl };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class CompactMode { Null, Normal, RowPlusOne, RowAlignedPadding };
enum class PadValue : uint64_t { Null, Zero, Max, Min, CustomBase = 1ULL << 32 };
enum class TileLayoutCustom : uint8_t { ND, DN, NZ, ZN, ZZ, NONE };
// clang-format off
enum class Layout {
  ND, DN, NZ, SCALE, MX_A_ND, MX_A_DN, MX_A_ZZ, MX_B_ND, MX_B_DN, MX_B_NN, HIF4_A_ZZ, HIF4_B_NN,
  NC1HWC0, GNC1HWC0, NCHW, GNCHW, NHWC, NDC1HWC0, NCDHW, FRACTAL_Z, FRACTAL_Z_S16S8, FRACTAL_Z_3D, MAX
};
// clang-format on

// Grouped by pipe, in the order of belay::Pipe.
// clang-format off
enum class Op : uint16_t {
  SCALAR, TRESHAPE, TCI, SETFMATRIX, SET_IMG2COL_RPT, SET_IMG2COL_PADDING,

  VECTOR, MGATHER_VEC, MSCATTER, TABS, TADD, TADDDEQRELU, TADDRELUCONV, TADDS, TAND, TANDS, TAXPY, TCMP, TCMPS,
  TCOLARGMAX, TCOLARGMIN, TCOLEXPAND, TCOLEXPANDADD, TCOLEXPANDDIV, TCOLEXPANDEXPDIF, TCOLEXPANDMAX, TCOLEXPANDMIN,
  TCOLEXPANDMUL, TCOLEXPANDSUB, TCOLMAX, TCOLMIN, TCOLPROD, TCOLSUM, TCONCAT, TCVT, TDEINTERLEAVE, TDEQUANT, TDIV,
  TDIVS, TEXP, TEXPANDS, TFILLPAD_VEC, TFMOD, TFMODS, TFUSEDMULADD, TFUSEDMULADDRELU, TGATHER, TGATHERB, THISTOGRAM,
  TINTERLEAVE, TLOG, TLRELU, TMAX, TMAXS, TMIN, TMINS, TMOV_V2V, TMRGSORT, TMUL, TMULADDDST, TMULS, TNEG, TNOT, TOR,
  TORS, TPAIRREDUCESUM, TPARTADD, TPARTARGMAX, TPARTARGMIN, TPARTMAX, TPARTMIN, TPARTMUL, TPOW, TPOWS, TPRELU, TQUANT,
  TRANDOM, TRECIP, TRELU, TREM, TREMS, TROWARGMAX, TROWARGMIN, TROWEXPAND, TROWEXPANDADD, TROWEXPANDDIV,
  TROWEXPANDEXPDIF, TROWEXPANDMAX, TROWEXPANDMIN, TROWEXPANDMUL, TROWEXPANDSUB, TROWMAX, TROWMIN, TROWPROD, TROWSUM,
  TRSQRT, TSCATTER, TSEL, TSELS, TSHL, TSHLS, TSHR, TSHRS, TSORT32, TSQRT, TSUB, TSUBRELU, TSUBRELUCONV, TSUBS, TTRANS,
  TTRI, TXOR, TXORS,

  TMATMUL, TGEMV,
  TMOV_M2L, TMOV_M2R, TMOV_M2B, TEXTRACT_M2LR, TIMG2COL,
  TLOAD, TPREFETCH, TEXPANDS_MAT, TFILLPAD_MAT, MGATHER_MAT,
  TSTORE_VEC, TSTORE_MAT,
  TSTORE_ACC, TMOV_M2S, TMOV_A2M, TEXTRACT_A2M, TINSERT_A2M, TMOV_A2V, TMOV_V2M, TEXTRACT_V2M,
  OP_COUNT
};
// clang-format on

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD };
enum class SaturationMode : uint8_t { ON, OFF };
enum class CmpMode : uint8_t { EQ, NE, LT, LE, GT, GE };
enum class MaskPattern : uint8_t { P0101 = 1, P1010, P0001, P0010, P0100, P1000, P1111 };
enum class PrintFormat : uint8_t { Width8_Precision4, Width8_Precision2, Width10_Precision6 };
enum class HistByte : uint8_t { BYTE_0, BYTE_1, BYTE_2, BYTE_3 };

enum class QuantType { MXFP8, MXFP4_E2M1, INT8_SYM, INT8_ASYM };
enum class QuantScaleAlg { OCP, NV };
enum class MxQuantAlg { OcpMxFp8E4M3, NvMxFp8E4M3, OcpMxFp4E2M1, NvMxFp4E2M1, Hif4 };
enum class VecStoreMode { ND, NZ };

enum class STPhase : uint8_t { Unspecified = 0, Partial = 2, Final = 3 };
enum class AccPhase : uint8_t { Unspecified = 0, Unknown = 0, Partial = 2, Final = 3 };
enum class AccToVecMode : uint8_t { SingleModeVec0, SingleModeVec1, DualModeSplitM, DualModeSplitN };
enum class ReluPreMode : uint8_t { NoRelu, NormalRelu };
enum class AtomicType : uint8_t { AtomicNone, AtomicAdd };
enum class TFillPadMode : uint8_t { Normal, InPlace, Expand };
enum class TInsertMode : uint8_t { SPLIT2 = 2, SPLIT4 = 3 };
enum class SetFmatrixMode { FMATRIX_A_AUTO, FMATRIX_B_AUTO, FMATRIX_A_MANUAL, FMATRIX_B_MANUAL };

enum class SyncAllMode : uint8_t { Hard, Soft };
enum class SyncCoreType : uint8_t { AIVOnly, AICOnly, Mix };

enum class Coalesce : uint8_t { Row, Elem };
enum class GatherAxis : uint8_t { GATHER_ROW, GATHER_COL };
enum class GatherOOB : uint8_t { Undefined, Clamp, Wrap, Zero };
enum class GatherExec : uint8_t { Scalar, Simt };
enum class ScatterAxis : uint8_t { SCATTER_ROW, SCATTER_COL };
enum class ScatterAtomicOp : uint8_t { None, Add, Max, Min };
enum class ScatterOOB : uint8_t { Undefined, Skip, Clamp, Wrap };
enum class ScatterConflict : uint8_t { Last, Default };

enum TileSplitAxis : uint8_t { TILE_NO_SPLIT, TILE_UP_DOWN, TILE_LEFT_RIGHT, TILE_UP_DOWN_ODD, TILE_LEFT_RIGHT_ODD };
enum Direction : uint8_t { UNDEFINED, DIR_C2V, DIR_V2C, DIR_BOTH, DIR_V2C_CTRL, DIR_C2V_GM, DIR_V2C_GM, DIR_BOTH_GM };
enum class LayoutMode_t : uint8_t { NZ2NZ, NZ2ND, NZ2DN };
enum ClipReluMode_t { NOCLIP_RELU, CLIP_RELU };

// belay computes to the higher precision under either choice.
enum class DivAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class ExpAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class FmodAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class FmodSAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class LogAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class PowAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class RecipAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class RemAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class RemSAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class RsqrtAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };
enum class SqrtAlgorithm : uint8_t { DEFAULT, HIGH_PRECISION };

namespace GlobalTensorDim {
constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5;
}

constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
constexpr int32_t SYNCALL_SOFT_WORKSPACE_INT32 = 16;

constexpr int PTO_RANDOM_KEY_SIZE = 2, PTO_RANDOM_COUNTER_SIZE = 4;
using TRandomKey = uint32_t[PTO_RANDOM_KEY_SIZE];
using TRandomCounter = uint32_t[PTO_RANDOM_COUNTER_SIZE];

}  // namespace pto
