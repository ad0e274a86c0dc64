// Calls the tiling functions of project/, from the library that operators_test.py builds, with contexts of its own.
#include "tiling/context/context_builder.h"

#define CHECK(...) \
  if (!(__VA_ARGS__)) return std::printf("line %d\n", __LINE__), 1

int main() {
  using context_ascendc::ContextBuilder;
  const context_ascendc::OpTilingRegistry registry;
  CHECK(registry.GetTilingFunc("Tally") == nullptr && !registry.LoadTilingLibrary("missing.so"));
  CHECK(registry.LoadTilingLibrary("libtiling.so"));

  const auto data = gert::TilingData::CreateCap(64);
  const auto sizes = gert::ContinuousVector::Create<size_t>(1);
  const gert::StorageShape two = {{2}, {2}};
  float reals[] = {1, -2};
  ContextBuilder builder;
  builder.SetOpNameType("node", "Tally").NodeIoNum(2, 1).IrInstanceNum({1, 2}).CompileInfo(reals);
  builder.AddInputTd(2, ge::DT_INT32, ge::FORMAT_ND, ge::FORMAT_ND, two, "values.bin");
  builder.AddInputTd(0, ge::DT_FLOAT16, ge::FORMAT_ND, ge::FORMAT_NCHW, two, reals);
  builder.AddInputTd(1, ge::DT_INT32, ge::FORMAT_ND, ge::FORMAT_ND, two);
  builder.AddOutputTd(0, ge::DT_INT32, ge::FORMAT_ND, ge::FORMAT_ND, two).AddPlatformInfo("Ascend910B4");
  builder.AddAttr("flags", {false, true}).AddAttr("reals", {4.F}).AddAttr("table", {{1}, {2, 7}});
  builder.AddAttr("count", 9).AddAttr("word", "text").AddAttr("steps", {5, 6}).AddAttr("words", {"a"});
  builder.TilingData(data.get()).Workspace(reinterpret_cast<gert::ContinuousVector*>(sizes.get()));
  const std::shared_ptr<context_ascendc::KernelRunContextHolder> holder = builder.BuildTilingContext();
  auto* context = holder->GetContext<gert::TilingContext>();
  CHECK(registry.GetTilingFunc("Tally")(context) == ge::GRAPH_SUCCESS && *context->GetTilingData<int32_t>() == 147);
  CHECK(context->GetTilingKey() == 20 + (15 << 8) + (1 << 16) + (7 << 17));
  CHECK(context->GetInputTensor(0)->GetData<uint16_t>()[1] == 0xc000 && context->GetCompileInfo() == reals);
  CHECK(context->GetDynamicInputTensor(1, 1)->GetData<int32_t>()[1] == 12);
  const gert::RuntimeAttrs& attributes = *context->GetAttrs();
  CHECK(*attributes.GetInt(3) == 9 && attributes.GetStr(4)[1] == 'e' && attributes.GetListInt(5)->GetData()[1] == 6);
  CHECK(holder->MutableComputeNodeInfo()->GetInputTdInfo(0)->GetStorageFormat() == ge::FORMAT_NCHW);
  CHECK(builder.NodeIoNum(3, 1).BuildTilingContext() == nullptr);
  CHECK(ContextBuilder().AddAttr("twice", 1).AddAttr("twice", true).BuildTilingContext() == nullptr);

  char json[] = "{ }";
  uint32_t parsed = 0;
  const auto parse =
      ContextBuilder().Inputs({json, context->GetPlatformInfo()}).Outputs({&parsed}).BuildKernelRunContext();
  gert::OpImplSpaceRegistryV2().GetOpImpl("Tally")->tiling_parse(parse->GetContext<gert::KernelContext>());
  CHECK(parsed == 340);
}
