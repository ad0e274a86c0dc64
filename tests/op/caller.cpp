// Calls the operators of project/ through their aclnn functions. operators_test.py builds it and reads its findings.
#include "../../examples/host.h"
#include "aclnn_positives.h"
#include "aclnn_tally.h"
#include "aclnnop/aclnn_probe.h"
#include "gtest/gtest.h"

namespace {

using example::Gm;

template <typename T>
aclTensor* Vector(const Gm<T>& memory, aclDataType type, int64_t length, int64_t stride = 1, int64_t offset = 0) {
  return aclCreateTensor(&length, 1, type, &stride, offset, ACL_FORMAT_ND, nullptr, 0, memory.data());
}

TEST(Aclnn, PassesListsScalarsArraysAndAttributes) {
  const Gm<float> parts({1, 2, 3, 4, 5, 6}), seen(7);
  const aclTensor* halves[] = {Vector(parts, ACL_FLOAT, 3), Vector(parts, ACL_FLOAT, 3, 1, 3)};
  const aclTensorList* list = aclCreateTensorList(halves, 2);
  int32_t nine = 9;
  const int64_t numbers[] = {0, 5, 1};
  const aclIntArray* picks = aclCreateIntArray(numbers, 3);
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  ASSERT_EQ(aclnnProbeGetWorkspaceSize(list, aclCreateScalar(&nine, ACL_INT32), picks, 1, false, 1.5, nullptr, picks,
                                       Vector(seen, ACL_FLOAT, 7), &bytes, &executor),
            OK);
  aclDestroyTensorList(list);
  EXPECT_EQ(bytes, (16U << 20) + 32);
  const Gm<uint8_t> workspace(bytes);
  EXPECT_EQ(aclnnProbe(workspace.data(), bytes - 1, executor, nullptr), ACLNN_ERR_PARAM_INVALID);
  ASSERT_EQ(aclnnProbe(workspace.data(), bytes, executor, nullptr), OK);
  aclrtSynchronizeStream(nullptr);
  EXPECT_EQ(seen.Read(), (std::vector<float>{2, 5, 9, -1.5, 46, 1, 32}));
  EXPECT_EQ(aclnnProbe(workspace.data(), bytes, executor, nullptr), ACLNN_ERR_PARAM_INVALID);
}

TEST(Aclnn, RefreshesAComputedShapeOnEachRun) {
  const Gm<int32_t> x({3, -1, 4, 0, 5}), y(5), total(1);
  aclTensor* result = Vector(y, ACL_INT32, 5);
  uint64_t bytes = 1;
  aclOpExecutor* executor = nullptr;
  const auto prepare = [&](const aclTensor* input) {
    return aclnnPositivesGetWorkspaceSize(input, result, Vector(total, ACL_INT32, 1), &bytes, &executor);
  };
  EXPECT_EQ(prepare(Vector(x, ACL_INT32, 3, 2)), ACLNN_ERR_PARAM_INVALID);
  EXPECT_EQ(prepare(Vector(x, ACL_FLOAT, 5)), ACLNN_ERR_PARAM_INVALID);
  ASSERT_EQ(prepare(Vector(x, ACL_INT32, 5)), OK);
  aclSetAclOpExecutorRepeatable(executor);
  for (const int count : {3, 0}) {
    ASSERT_EQ(aclnnPositives(nullptr, bytes, executor, nullptr), OK);
    int64_t* shape = nullptr;
    uint64_t rank = 0;
    aclGetViewShape(result, &shape, &rank);
    EXPECT_EQ(std::vector(shape, shape + rank), std::vector<int64_t>{count});
    EXPECT_EQ(total.Read()[0], count - 7);
    delete[] shape;
  }
  EXPECT_EQ(aclDestroyAclOpExecutor(executor), OK);
}

TEST(Aclnn, ALaterVersionTakesMore) {
  const Gm<int32_t> x({1, 2, 3, 4}), y(3);
  int64_t ten = 10;
  const aclScalar* scalars[] = {aclCreateScalar(&ten, ACL_INT64), aclCreateScalar(&ten, ACL_INT64)};
  const bool flags[] = {false, true};
  const float reals[] = {5};
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  const auto run = [&](auto* second_phase) {
    EXPECT_EQ(second_phase(nullptr, bytes, executor, nullptr), OK);
    aclrtSynchronizeStream(nullptr);
    return y.Read();
  };
  const aclTensor *strided = Vector(x, ACL_INT32, 2, 2), *result = Vector(y, ACL_INT32, 3);
  aclnnTallyGetWorkspaceSize(strided, nullptr, result, &bytes, &executor);
  EXPECT_EQ(run(aclnnTally), (std::vector{201512, 23, 2}));
  aclnnTallyV1GetWorkspaceSize(strided, aclCreateScalarList(scalars, 2), aclCreateBoolArray(flags, 2),
                               aclCreateFloatArray(reals, 1), result, &bytes, &executor);
  EXPECT_EQ(run(aclnnTallyV1), (std::vector{201512, 153, 12}));
}

}  // namespace
