#include "../op_kernel/scaled_add_tiling_data.h"
#include "../op_kernel/scaled_add_tiling_key.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

static ge::graphStatus Tile(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  OP_CHECK_IF(
      context->GetInputShape(1)->GetStorageShape() != shape || context->GetOutputShape(0)->GetStorageShape() != shape,
      OP_LOGE(context, "x1, x2 and y must have one shape"), return ge::GRAPH_FAILED);

  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  uint64_t ub_bytes = 0;
  chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  // Each element has two buffers in each of three queues, and two floats for the arithmetic.
  const uint64_t element_bytes = 6 * ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType()) + 2 * sizeof(float);

  auto* tiling = context->GetTilingData<ScaledAddTilingData>();
  tiling->length = shape.GetShapeSize();
  tiling->tile = Ops::Base::FloorAlign<uint64_t>(ub_bytes / element_bytes, 256);
  tiling->alpha = *context->GetAttrs()->GetFloat(0);

  const auto tiles = Ops::Base::CeilDiv<uint64_t>(tiling->length, tiling->tile);
  context->SetBlockDim(std::min<uint64_t>(tiles, chip.GetCoreNumAiv()));
  // A second buffer is of use only to a core that has a second tile.
  ASCENDC_TPL_SEL_PARAM(context, tiles > chip.GetCoreNumAiv() ? 2U : 1U);
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(ScaledAdd).Tiling(Tile);

}  // namespace optiling
