// What the handles of the aclnn interface point to.
#pragma once

#include "aclnn/acl_meta.h"
#include "op/types.h"

struct aclTensor {
  belay::op::Tensor view;  // its data is the start of the storage
  belay::op::Lengths strides;
  int64_t offset;
  belay::op::Lengths storage;
};

struct aclScalar {
  ge::DataType type;
  long double value;  // holds any 64-bit integer
};

struct aclIntArray : std::vector<int64_t> {};
struct aclFloatArray : std::vector<float> {};
struct aclBoolArray : std::vector<bool> {};
struct aclTensorList : std::vector<const aclTensor*> {};
struct aclScalarList : std::vector<const aclScalar*> {};

namespace belay::op {

// Appends the value as an element of the type. Throws Refusal unless that is a real number of whole bytes.
void AppendNumber(std::vector<uint8_t>& bytes, ge::DataType type, long double value);

}  // namespace belay::op
