// Two operators in msopgen's style. Probe writes down what reaches its kernel; Positives has a shape that it computes.
#include "probe_tiling.h"
#include "register/op_def_registry.h"
#include "utils/log/asc_cpu_log.h"

namespace optiling {

static ge::graphStatus TileProbe(gert::TilingContext* context) {
  const gert::RuntimeAttrs& attributes = *context->GetAttrs();
  const gert::Tensor& picks = *context->GetRequiredInputTensor(2);
  if (picks.GetShapeSize() != kMostPicks) {
    ASC_CPU_LOG_ERROR("picks has %ld elements", picks.GetShapeSize());
    return ge::GRAPH_FAILED;
  }
  ProbeTiling tiling;
  tiling.SetDataPtr(context->GetRawTilingData()->GetData());
  tiling.attributes.set_flag(*attributes.GetBool(1));
  tiling.attributes.set_scale(*attributes.GetFloat(2));
  tiling.set_letters(std::strlen(attributes.GetStr(3)));
  tiling.set_picks(picks.GetData<int64_t>());
  const auto& steps = *attributes.GetListInt(4);
  tiling.set_steps(std::accumulate(steps.GetData(), steps.GetData() + steps.GetSize(), 0));
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetTilingKey(*attributes.GetInt(0));
  context->SetBlockDim(1);
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  context->GetWorkspaceSizes(1)[0] = chip.GetLibApiWorkSpaceSize() + 32;
  // One key of the kernel is a mixed one.
  if (chip.GetCoreNum() != chip.GetCoreNumAic()) return ge::GRAPH_FAILED;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus TilePositives(gert::TilingContext* context) {
  *context->GetTilingData<int64_t>() = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  context->SetBlockDim(1);
  return context->SetNeedAtomic(true);
}

}  // namespace optiling

namespace ops {

struct Probe : OpDef {
  explicit Probe(const char* name) : OpDef(name) {
    Input("parts").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Input("bias").ParamType(OPTIONAL).DataTypeList({ge::DT_FLOAT}).Scalar().To(ge::DT_FLOAT);
    Input("picks").DataTypeList({ge::DT_INT64}).ValueDepend(REQUIRED);
    Output("seen").DataTypeList({ge::DT_FLOAT});
    Attr("key").Int();
    Attr("flag").AttrType(OPTIONAL).Bool(true);
    Attr("scale").AttrType(OPTIONAL).Float(0.25);
    Attr("word").AttrType(OPTIONAL).String("four");
    Attr("steps").AttrType(OPTIONAL).ListInt({1, 2});
    AICore().SetTiling(optiling::TileProbe).AddConfig("ascend910b");
  }
};
OP_ADD(Probe);

struct Positives : OpDef {
  explicit Positives(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_INT32});
    Output("x").DataType({ge::DT_INT32});
    Output("y").DataType({ge::DT_INT32}).Follow("x").OutputShapeDependOnCompute();
    Output("total").DataType({ge::DT_INT32}).InitValue({ScalarType::INT32, -7});
    AICore().SetTiling(optiling::TilePositives).AddConfig("ascend910b");
  }
};
OP_ADD(Positives);

}  // namespace ops
