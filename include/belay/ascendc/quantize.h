// Quantisation, and filtering by masks.
#pragma once

#include "belay/ascendc/library.h"

namespace AscendC {

// Its constants repeat the call's arguments, for the vendor's compiler.
struct AscendQuantConfig {
  uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {};

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
  uint32_t m, n, calCount;
};

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

}  // namespace AscendC

namespace belay::asc {

BELAY_API Grid2d RowsOf(Call call, uint32_t count, uint32_t columns) {
  if (columns == 0 || count % columns != 0) Refuse(call, "has a count that is not a multiple of its scale's");
  return {count / columns, columns, columns};
}

// One long row is taken as several, if it divides evenly.
template <typename Dst, AscendC::DeQuantMode kMode>
BELAY_API Grid2d RowsOf(const AscendC::DequantParams& shape) {
  const uint32_t count = shape.calCount;
  const bool folds = kMode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && shape.m == 1 && count > 0 &&
                     count * sizeof(Dst) % AscendC::ONE_BLK_SIZE == 0 && shape.n % count == 0;
  return folds ? Grid2d{shape.n / count, count, count} : Grid2d{shape.m, shape.n, count};
}

template <bool kTransposed, typename In, typename Scale>
BELAY_API Scaling GroupsOf(Call call, const AscendC::LocalTensor<In>& src, const Scale& scale, Term offset, uint32_t k,
                           const AscendC::AntiQuantShapeInfo& info) {
  const uint32_t n = RowsOf(call, src.GetSize(), k).rows;
  uint32_t groups = 1;
  if constexpr (!std::is_convertible_v<Scale, float>) {
    groups = kTransposed ? info.scaleWidth : info.scaleHeight;
    if (groups == 0) groups = scale.GetShapeInfo().shapeDim == 2 ? scale.GetShapeInfo().shape[kTransposed] : 0;
    if (groups == 0 && n > 0) groups = scale.GetSize() / n;
  }
  return {kTransposed ? Grid2d{n, k, k} : Grid2d{k, n, n}, TermOf(scale), offset, groups, kTransposed};
}

}  // namespace belay::asc

namespace AscendC {

#define BELAY_QUANT(after, count, columns)                                                                        \
  BELAY_LIBRARY_CALL(                                                                                             \
      AscendQuant, (typename T, bool kReuseSource = false, const AscendQuantConfig& = ASCEND_QUANT_DEFAULT_CFG),  \
      (BELAY_TENSOR(int8_t) dst, BELAY_TENSOR(T) src), after,                                                     \
      QuantizeRows(call, dst.local(), src.local(), {RowsOf(call, count, columns), TermOf(scale), TermOf(offset)}, \
                   BELAY_SCRATCH(Quant())))
BELAY_QUANT((, float scale, float offset, uint32_t count = belay::asc::kWholeTensor), CountOf(src, count), 1)
BELAY_QUANT((, BELAY_TENSOR(T) scale, T offset), src.GetSize(), scale.GetSize())
BELAY_QUANT((, BELAY_TENSOR(T) scale, T offset, uint32_t scales, uint32_t count), count, scales)
BELAY_QUANT((, BELAY_TENSOR(T) scale, BELAY_TENSOR(T) offset), src.GetSize(), scale.GetSize())
BELAY_QUANT((, BELAY_TENSOR(T) scale, BELAY_TENSOR(T) offset, uint32_t scales, uint32_t offsets, uint32_t count), count,
            scales == offsets ? scales : 0)
#undef BELAY_QUANT

#define BELAY_DEQUANT(Scale, after, shape)                                                               \
  BELAY_LIBRARY_CALL(AscendDequant,                                                                      \
                     (typename T, typename U, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW), \
                     (BELAY_TENSOR(T) dst, BELAY_TENSOR(int32_t) src, Scale scale), after,               \
                     const Grid2d rows = RowsOf<T, kMode>(BELAY_LIST shape);                             \
                     DequantizeRows(call, dst.local(), src.local(), {rows, TermOf(scale), {}},           \
                                    BELAY_SCRATCH(Dequant(1, rows.valid))))
BELAY_DEQUANT(BELAY_TENSOR(U), (, DequantParams params), (params))
BELAY_DEQUANT(U, (, DequantParams params), (params))
BELAY_DEQUANT(BELAY_TENSOR(U), (, uint32_t count = belay::asc::kWholeTensor),
              ({1, src.GetSize(), CountOf(scale, count)}))
#undef BELAY_DEQUANT

#define BELAY_ANTIQUANT(offset, ...)                                                                                   \
  BELAY_LIBRARY_CALL(                                                                                                  \
      AscendAntiQuant, (typename In, typename Out, bool kTransposed),                                                  \
      (BELAY_TENSOR(Out) dst, BELAY_TENSOR(In) src, __VA_ARGS__), (, uint32_t k, const AntiQuantShapeInfo& info = {}), \
      const Scaling scaling = GroupsOf<kTransposed>(call, src, scale, offset, k, info);                                \
      DequantizeRows(                                                                                                  \
          call, dst.local(), src.local(), scaling,                                                                     \
          BELAY_SCRATCH_IF(kTypeOf<Out> == Type::kBfloat16, AntiQuant(scaling.shape.rows, scaling.shape.columns,       \
                                                                      scaling.scale.tensor == nullptr, kTransposed))))
BELAY_ANTIQUANT(TermOf(offset), BELAY_TENSOR(Out) offset, BELAY_TENSOR(Out) scale)
BELAY_ANTIQUANT(TermOf(offset), Out offset, Out scale)
BELAY_ANTIQUANT({}, BELAY_TENSOR(Out) scale)
BELAY_ANTIQUANT({}, Out scale)
#undef BELAY_ANTIQUANT

// Modes 1 and 2 have a byte for each element, 3 and 4 a bit. Mode 0 tells from the shape.
BELAY_LIBRARY_CALL(DropOut, (typename T, bool kInitBitMode = false, uint32_t kMode = 0),
                   (BELAY_TENSOR(T) dst, BELAY_TENSOR(T) src, BELAY_TENSOR(uint8_t) mask),
                   (, float keep, const DropOutShapeInfo& info),
                   const bool bits = kMode == 0 ? info.maskLastAxis < info.srcLastAxis : kMode > 2;
                   ChooseByMask(call, dst.local(),
                                {{info.firstAxis, info.srcLastAxis, info.srcLastAxis},
                                 mask.local(),
                                 info.maskLastAxis,
                                 bits,
                                 TermOf(src),
                                 {},
                                 1 / keep},
                                BELAY_SCRATCH_IF(!bits, DropOut(sizeof(T)))))

#define BELAY_SELECT(name, X, Y)                                                                                      \
  template <typename T, typename U, bool kReuseMask = true>                                                           \
  BELAY_API void name(const LocalTensor<T>& dst, X if_zero, Y otherwise, const LocalTensor<U>& mask,                  \
                      const LocalTensor<uint8_t>& scratch, const SelectWithBytesMaskShapeInfo& info) {                \
    BELAY_LIBRARY_BODY(name, ChooseByMask(call, dst.local(),                                                          \
                                          {{info.firstAxis, info.srcLastAxis, info.srcLastAxis},                      \
                                           mask.local(),                                                              \
                                           info.maskLastAxis,                                                         \
                                           false,                                                                     \
                                           TermOf(otherwise),                                                         \
                                           TermOf(if_zero),                                                           \
                                           1},                                                                        \
                                          scratch::Require(call, &scratch.local(),                                    \
                                                           scratch::Select(info.firstAxis* info.srcLastAxis).least))) \
  }
BELAY_SELECT(Select, BELAY_TENSOR(T), T)
BELAY_SELECT(Select, T, BELAY_TENSOR(T))
BELAY_SELECT(SelectWithBytesMask, BELAY_TENSOR(T), T)
BELAY_SELECT(SelectWithBytesMask, T, BELAY_TENSOR(T))
#undef BELAY_SELECT

}  // namespace AscendC
