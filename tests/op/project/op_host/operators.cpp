// Operators in msopgen's style. Probe writes down what reaches its kernel; Positives has a shape that it computes;
// Tally uses the rest of a definition.
#include "../op_kernel/tally_key.h"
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

static ge::graphStatus TileTally(gert::TilingContext* context) {
  const gert::RuntimeAttrs& attributes = *context->GetAttrs();
  const auto* flags = attributes.GetAttrPointer<gert::TypedContinuousVector<bool>>(0);
  const auto* row = static_cast<const int64_t*>(attributes.GetListListInt(2)->Get(1)->GetData());
  const int32_t digits = 100 * flags->GetData()[1] + 10 * attributes.GetListFloat(1)->GetData()[0] + row[1];
  ASC_CPU_LOG_DEBUG("for debugging");
  ASC_CPU_LOG_INFO("digits %d", digits);
  ASC_CPU_LOG_WARNING("%ld outputs", context->GetOutputShape(0)->GetStorageShape().GetShapeSize());
  context->GetTilingData<TallyTiling>()->attributes = digits;
  context->SetTilingKey(GET_TPL_TILING_KEY(20, 15, 1, ASCENDC_TPL_MIX_AIC_1_2));
  return context->SetBlockDim(1);
}

struct Parsed {
  uint32_t letters_and_cores;
};

static ge::graphStatus ParseTally(gert::TilingParseContext* context) {
  context->GetCompiledInfo<Parsed>()->letters_and_cores =
      100 * std::strlen(context->GetCompiledJson()) + context->GetPlatformInfo()->GetCoreNum();
  return ge::GRAPH_SUCCESS;
}

DEVICE_IMPL_OP_OPTILING(Tally).Tiling(TileTally).TilingParse<Parsed>(ParseTally);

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

struct Tally : OpDef {
  explicit Tally(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_INT32, ge::DT_INT32}).IgnoreContiguous().Comment("strides are the kernel's business");
    Input("extra").ParamType(OPTIONAL).DataTypeList({ge::DT_INT32}).ScalarList().To("x").Version(1);
    Output("y").DataType({ge::DT_FLOAT, ge::DT_INT32});
    Attr("flags").AttrType(OPTIONAL).ListBool({true, false});
    Attr("reals").AttrType(OPTIONAL).ListFloat({2}).Version(1);
    OpAttrDef& table = Attr("table").AttrType(OPTIONAL).ListListInt({{1}, {2, 3}}).Comment("rows");
    if (table.IsRequired() || table.GetName() != "table") std::abort();
    SetInferDataType([](gert::InferDataTypeContext* context) { return context->SetOutputDataType(0, ge::DT_INT32); });
    FormatMatchMode(FormatCheckOption::STRICT);
    AICore().LaunchWithZeroEleOutputTensors(true);

    // Only a graph's compiler may act on these.
    const optiling::OP_CHECK_FUNC check = [](const ge::Operator&, ge::AscendString&) -> uint32_t { std::abort(); };
    Input("x")
        .UnknownShapeFormat({ge::FORMAT_NCHW})
        .DataTypeForBinQuery({ge::DT_INT8})
        .FormatForBinQuery({ge::FORMAT_NC});
    AICore().SetCheckSupport(check).SetOpSelectFormat(check).SetOpSupportInfo(check).SetOpSpecInfo(check);
    AICore().SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC());
    SetInferShapeRange([](gert::InferShapeRangeContext*) -> uint32_t { std::abort(); });
    EnableFallBack().Comment(CommentSection::BRIEF, "adds up");
  }
};
OP_ADD(Tally);

REGISTER_OP_AICORE_CONFIG(Tally, ascend910b, [] {
  OpAICoreConfig config("ascend910b");
  config.DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(true);
  config.DynamicShapeSupportFlag(true).NeedCheckSupportFlag(true).PrecisionReduceFlag(true);
  return config.ExtendCfgInfo("opFile.value", "renamed").ExtendCfgInfo("opInterface.value", "entry");
});

}  // namespace ops
