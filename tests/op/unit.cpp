// A unit test in the vendor's style, with the real tiling function. operators_test.py links it with project/'s kernel.
#include "base/registry/op_impl_space_registry_v2.h"
#include "gtest/gtest.h"
#include "op_tiling_context_builder.h"
#include "tikicpulib.h"

extern "C" __global__ __aicore__ void probe(GM_ADDR parts, GM_ADDR bias, GM_ADDR picks, GM_ADDR seen, GM_ADDR workspace,
                                            GM_ADDR tiling);

template <int kNone>
__aicore__ inline uint8_t* Outer() {
  return nullptr;
}

// The debug mode lets one kernel call another. A helper may have a kernel's name.
__global__ __aicore__ void Outer(GM_ADDR parts, GM_ADDR seen, GM_ADDR workspace, GM_ADDR tiling) {
  probe(parts, Outer<0>(), nullptr, seen, workspace, tiling);
}

namespace {

template <typename T = uint8_t>
T* Alloc(size_t count) {
  return static_cast<T*>(AscendC::GmAlloc(count * sizeof(T)));
}

void Tile(uint8_t* copy, uint64_t& key) {
  int64_t picks[] = {0, 0, 1};
  gert::Tensor tensor({{3}, {3}}, {}, gert::kOnHost, ge::DT_INT64, picks);
  fe::PlatFormInfos platform;
  platform.Init();
  platform.SetCoreNumByCoreType("AiCore");
  platform.SetPlatformRes("AICoreSpec", std::map<std::string, std::string>{{"ub_size", "4096"}});
  const auto data = gert::TilingData::CreateCap(sizeof(ProbeTiling));
  const auto workspaces = gert::ContinuousVector::Create<size_t>(1);
  gert::OpTilingContextBuilder builder;
  builder.OpType("Probe").IOInstanceNum({1, 0, 1}, {1}).InputTensors({&tensor, &tensor}).OutputTensors({&tensor});
  builder.AppendAttr(int64_t{2}).AppendAttr(true).AppendAttr(0.5F).AppendAttr(ge::AscendString("ab"));
  builder.AppendAttr(std::vector<int64_t>{3, 4}).PlatformInfo(&platform);
  builder.TilingData(reinterpret_cast<gert::TilingData*>(data.get()));
  auto holder = builder.Workspace(reinterpret_cast<gert::ContinuousVector*>(workspaces.get())).Build();
  gert::TilingContext* context = holder.GetContext();
  EXPECT_EQ(Ops::Base::GetUbSize(context), 4096U);
  const auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
  ASSERT_EQ(registry->GetOpImpl("Probe")->tiling(context), ge::GRAPH_SUCCESS);
  ASSERT_EQ(context->GetRawTilingData()->GetDataSize(), sizeof(ProbeTiling));
  std::memcpy(copy, context->GetRawTilingData()->GetData(), sizeof(ProbeTiling));
  key = context->GetTilingKey();
}

TEST(Unit, RunsTheBranchOfTheKeyOnTheCoresOfTheMode) {
  uint8_t* tiling = Alloc(sizeof(ProbeTiling));
  uint64_t key = 0;
  Tile(tiling, key);
  auto* part = Alloc<float>(2);
  part[1] = 8;
  auto* list = Alloc<uint64_t>(4);
  list[0] = 24, list[1] = 1, list[2] = 2, list[3] = reinterpret_cast<uint64_t>(part);
  const auto run = [&] {
    auto* seen = Alloc<float>(7);
    ICPU_RUN_KF(Outer, 1, reinterpret_cast<uint8_t*>(list), reinterpret_cast<uint8_t*>(seen), Alloc(32), tiling);
    return std::vector(seen, seen + 7);
  };
  EXPECT_EQ(run(), std::vector<float>(7));
  ICPU_SET_TILING_KEY(key);
  EXPECT_EQ(run(), (std::vector<float>{1, 8, -1, 0.5, 27, 1, 32}));
  AscendC::SetKernelMode(KernelMode::AIC_MODE);
  EXPECT_EQ(run(), std::vector<float>(7));
}

}  // namespace
