// Runs the kernel alone, with tiling data of the test's own choosing.
#define DTYPE_X1 half
#include "../../../op_kernel/scaled_add.cpp"
#include "gtest/gtest.h"
#include "tikicpulib.h"

TEST(ScaledAdd, CoversManySmallTilesAndARaggedEnd) {
  constexpr int kLength = 1001;
  auto* x1 = static_cast<half*>(GmAlloc(kLength * sizeof(half)));
  auto* x2 = static_cast<half*>(GmAlloc(kLength * sizeof(half)));
  auto* y = static_cast<half*>(GmAlloc(kLength * sizeof(half)));
  auto* tiling = static_cast<ScaledAddTilingData*>(GmAlloc(sizeof(ScaledAddTilingData)));
  *tiling = {kLength, 64, -2};
  for (int i = 0; i < kLength; ++i) x1[i] = i, x2[i] = i % 7;

  SetKernelMode(KernelMode::AIV_MODE);
  ICPU_RUN_KF(scaled_add<2>, 3, reinterpret_cast<uint8_t*>(x1), reinterpret_cast<uint8_t*>(x2),
              reinterpret_cast<uint8_t*>(y), nullptr, reinterpret_cast<uint8_t*>(tiling));

  for (int i = 0; i < kLength; ++i) ASSERT_EQ(static_cast<float>(y[i]), i - 2 * (i % 7)) << i;
  for (void* memory : std::initializer_list<void*>{x1, x2, y, tiling}) GmFree(memory);
}
