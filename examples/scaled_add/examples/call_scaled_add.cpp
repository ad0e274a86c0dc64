// Calls the operator through its generated aclnn functions, with the second input transposed by its strides.
#include "../../host.h"
#include "aclnn_scaled_add.h"

constexpr int64_t kRows = 301, kColumns = 77;

aclTensor* Describe(const example::Gm<float>& memory, int64_t row_stride, int64_t column_stride) {
  const int64_t shape[] = {kRows, kColumns};
  const int64_t strides[] = {row_stride, column_stride};
  const int64_t storage = kRows * kColumns;
  return aclCreateTensor(shape, 2, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, &storage, 1, memory.data());
}

int main() {
  const example::Stream stream;
  const std::vector<float> x1 = example::SmallIntegers<float>(kRows * kColumns, 1);
  const std::vector<float> x2 = example::SmallIntegers<float>(kRows * kColumns, 2);
  const example::Gm<float> x1_gm(x1), x2_gm(x2), y_gm(x1.size());
  aclTensor* tensors[] = {Describe(x1_gm, kColumns, 1), Describe(x2_gm, 1, kRows), Describe(y_gm, kColumns, 1)};

  uint64_t workspace_bytes = 0;
  aclOpExecutor* executor = nullptr;
  if (aclnnScaledAddGetWorkspaceSize(tensors[0], tensors[1], 0.5, tensors[2], &workspace_bytes, &executor) != OK)
    return 1;
  const example::Gm<uint8_t> workspace(workspace_bytes);
  if (aclnnScaledAdd(workspace.data(), workspace_bytes, executor, stream.get()) != OK) return 1;
  stream.Wait();

  for (aclTensor* tensor : tensors) aclDestroyTensor(tensor);
  return example::Verify("scaled_add", y_gm.Read(),
                         [&](size_t i) { return x1[i] + 0.5 * x2[i % kColumns * kRows + i / kColumns]; });
}
