// The parameters of a generated aclnn<Name>GetWorkspaceSize, which its header and its implementation must agree on.
#pragma once

#include "op/registry.h"

namespace belay::op {

struct AclnnParameter {
  enum class Role { kInput, kAttribute, kOutput };
  // clang-format off
  enum class Form { kTensor, kTensorList, kScalar, kScalarList, kIntArray, kFloatArray, kBoolArray, kBool, kInt, kDouble,
                    kString };
  // clang-format on

  Role role;
  size_t index;  // among the definition's inputs, attributes or outputs
  Form form;
  std::string name;
};

// An input or attribute of a later version is left out, and so is an output that is also an input.
std::vector<AclnnParameter> AclnnParameters(const Operator& op, uint32_t version, bool arrays_as_tensors);

}  // namespace belay::op
