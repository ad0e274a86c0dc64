// Tilings against the constraints that the manual lists for TCubeTiling, and the platform's answers.
#include "belay/tiling/matmul_tiling.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace matmul_tiling {
namespace {

using platform_ascendc::CoreMemType;
using platform_ascendc::PlatformAscendC;

int64_t Parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

MultiCoreMatmulTiling ForShape(int m, int n, int k, int cores, DataType type = DataType::DT_FLOAT16) {
  MultiCoreMatmulTiling api(PlatformAscendC(belay::FindPlatform("Ascend910B2")));
  api.SetAType(TPosition::GM, CubeFormat::ND, type);
  api.SetBType(TPosition::GM, CubeFormat::ND, type);
  api.SetOrgShape(m, n, k);
  api.SetDim(cores);
  return api;
}

TEST(MatmulTiling, AnyShapeGetsAValidTiling) {
  std::mt19937_64 random(1);
  const auto size = [&] { return 1 + static_cast<int>(random() % (2 << random() % 15)); };
  for (int trial = 0; trial < 1500; ++trial) {
    const auto [type, bits] =
        std::array{std::pair(DataType::DT_INT4, 4), std::pair(DataType::DT_INT8, 8), std::pair(DataType::DT_BF16, 16),
                   std::pair(DataType::DT_FLOAT, 32)}[trial % 4];
    const int m = size();
    const int n = size();
    const int k = size();
    const int cores = 1 + static_cast<int>(random() % 48);
    const bool bias = random() % 2 == 0;
    const bool splits_k = random() % 8 == 0;
    const int l1 = random() % 4 == 0 ? 16384 : 512 * 1024 - 256;
    const int l0c = random() % 4 == 0 ? 16384 : 128 * 1024;
    MultiCoreMatmulTiling api = ForShape(m, n, k, cores, type);
    api.SetAType(TPosition::GM, CubeFormat::ND, type, random() % 2 == 0);
    api.SetBType(TPosition::GM, CubeFormat::ND, type, random() % 2 == 0);
    api.EnableBias(bias);
    api.EnableMultiCoreSplitK(splits_k);
    api.SetBufferSpace(l1, l0c);
    SCOPED_TRACE(testing::Message() << "trial " << trial << ": " << m << "x" << n << "x" << k << " on " << cores);
    TCubeTiling t;
    ASSERT_EQ(api.GetTiling(t), 0);

    EXPECT_EQ(std::tuple(t.M, t.N, t.Ka, t.Kb, t.isBias), std::tuple(m, n, k, k, bias ? 1 : 0));
    EXPECT_TRUE(t.singleCoreM <= m && t.singleCoreN <= n && (splits_k ? t.singleCoreK <= k : t.singleCoreK == k));
    EXPECT_EQ(t.usedCoreNum, Parts(m, t.singleCoreM) * Parts(n, t.singleCoreN) * Parts(k, t.singleCoreK));
    EXPECT_LE(t.usedCoreNum, cores);
    EXPECT_TRUE(t.baseM % 16 == 0 && t.baseN % 16 == 0 && t.baseK % 16 == 0 && t.baseK * bits % 256 == 0);
    const int a_bytes = t.baseM * t.baseK * bits / 8;
    const int b_bytes = t.baseN * t.baseK * bits / 8;
    const int bias_bytes = bias ? 4 * t.baseN : 0;
    EXPECT_TRUE(a_bytes * t.dbL0A <= 65536 && b_bytes * t.dbL0B <= 65536 && bias_bytes <= 1024);
    EXPECT_LE(t.baseM * t.baseN * 4 * t.dbL0C, l0c);
    EXPECT_LE(a_bytes * t.depthA1 + b_bytes * t.depthB1 + bias_bytes, l1);
    EXPECT_TRUE(t.depthA1 == t.stepM * t.stepKa || t.depthA1 == 2 * t.stepM * t.stepKa);
    EXPECT_TRUE(t.depthB1 == t.stepN * t.stepKb || t.depthB1 == 2 * t.stepN * t.stepKb);
    EXPECT_GT(std::min({t.stepM, t.stepN, t.stepKa, t.stepKb, t.dbL0A, t.dbL0B, t.dbL0C}), 0);
  }
}

TEST(MatmulTiling, UsesEveryCoreWhenTheShapeDivides) {
  for (const int cores : {2, 8, 24, 48}) {
    MultiCoreMatmulTiling api = ForShape(3072, 1024, 512, cores);
    optiling::TCubeTiling t;
    ASSERT_EQ(api.GetTiling(t), 0);
    int used = 0;
    int along_m = 0;
    int along_n = 0;
    ASSERT_EQ(api.GetCoreNum(used, along_m, along_n), 0);
    EXPECT_EQ(std::tuple(t.get_usedCoreNum(), used, along_m * along_n), std::tuple(cores, cores, cores));
    EXPECT_EQ(along_m * t.get_singleCoreM(), 3072);
  }
}

TEST(MatmulTiling, HonoursWhatIsFixed) {
  MultiCoreMatmulTiling api = ForShape(1000, 2000, 300, 16);
  api.SetFixSplit(64, 96);
  api.SetAlignSplit(128, -1, -1);
  api.SetSingleRange(-1, 480);
  api.SetTraverse(MatrixTraverse::FIRSTN);
  TCubeTiling t;
  ASSERT_EQ(api.GetTiling(t), 0);
  EXPECT_EQ(std::tuple(t.baseM, t.baseN, t.singleCoreM % 128, t.iterateOrder), std::tuple(64, 96, 0, 1));
  EXPECT_LE(t.singleCoreN, 480);
  EXPECT_EQ(std::tuple(api.GetBaseM(), api.GetBaseN(), api.GetBaseK()), std::tuple(t.baseM, t.baseN, t.baseK));

  api.SetSingleShape(250, 500);
  ASSERT_EQ(api.GetTiling(t), 0);
  EXPECT_EQ(std::tuple(t.singleCoreM, t.singleCoreN, t.usedCoreNum), std::tuple(250, 500, 16));
  SysTilingTempBufSize sizes;
  MultiCoreMatmulGetTmpBufSizeV2(t, sizes);
  EXPECT_EQ(sizes.l0cSize, 64 * 96 * 4);
}

TEST(MatmulTiling, RefusesWhatCannotFit) {
  TCubeTiling t;
  MultiCoreMatmulTiling api = ForShape(1024, 1024, 1024, 1);
  api.SetFixSplit(256, 256);
  EXPECT_EQ(api.GetTiling(t), -1);
  api.SetFixSplit(24, 32);
  EXPECT_EQ(api.GetTiling(t), -1);
  api = ForShape(12, 1024, 1024, 1);
  api.SetFixSplit(32);
  EXPECT_EQ(api.GetTiling(t), -1);
  EXPECT_EQ(ForShape(16, 16, 16, 1, DataType::DT_INT64).GetTiling(t), -1);
  EXPECT_EQ(MatmulApiTiling().GetTiling(t), -1);
}

TEST(MatmulTiling, SavesTheBytesThatAKernelReads) {
  optiling::TCubeTiling host;
  host.set_baseN(48);
  host.set_mxTypePara(7);
  TCubeTiling kernel;
  ASSERT_EQ(host.GetDataSize(), 200U);
  host.SaveToBuffer(&kernel, sizeof kernel);
  EXPECT_EQ(std::tuple(kernel.baseN, kernel.mxTypePara), std::tuple(48, 7));
}

BEGIN_TILING_DATA_DEF(OwnTiling)
TILING_DATA_FIELD_DEF(uint8_t, mode)
TILING_DATA_FIELD_DEF_ARR(uint16_t, 3, shape)
TILING_DATA_FIELD_DEF_STRUCT(optiling::TCubeTiling, cube)
END_TILING_DATA_DEF

TEST(TilingData, IsLaidOutAsThePlainStructure) {
  struct {
    uint8_t mode;
    std::array<uint16_t, 3> shape;
    TCubeTiling cube;
  } kernel{};
  const std::array<uint16_t, 3> shape = {4, 5, 6};
  OwnTiling host;
  host.set_mode(3);
  host.set_shape(shape.data());
  host.cube.set_baseN(48);
  ASSERT_EQ(host.GetDataSize(), sizeof kernel);
  host.SaveToBuffer(&kernel, sizeof kernel);
  EXPECT_EQ(std::tuple(kernel.mode, kernel.shape, kernel.cube.baseN), std::tuple(3, shape, 48));
}

TEST(Platform, DescribesTheChip) {
  EXPECT_EQ(belay::FindPlatform("Ascend1"), nullptr);
  PlatformAscendC chip(belay::FindPlatform("Ascend910B4"));
  EXPECT_EQ(std::tuple(chip.GetCoreNumAic(), chip.GetCoreNumAiv(), chip.GetCoreNum()), std::tuple(20U, 40U, 40U));
  EXPECT_EQ(chip.CalcTschNumBlocks(7, 20, 40), 4U);
  uint64_t bytes = 0;
  chip.GetCoreMemSize(CoreMemType::L2, bytes);
  EXPECT_EQ(bytes, 96U << 20);
  chip.ReserveLocalMemory(platform_ascendc::ReservedSize::RESERVED_SIZE_16K);
  chip.GetCoreMemSize(CoreMemType::UB, bytes);
  EXPECT_EQ(bytes, 196352U - 16384);
}

}  // namespace
}  // namespace matmul_tiling
