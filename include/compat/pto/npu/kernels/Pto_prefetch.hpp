#pragma once

#include "acl/acl.h"
#include "belay/pto/pto.h"

namespace pto {

// Warms the L2 cache, which changes no value. The parameters choose which engine does it.
template <bool kUsesSdma = true, int kVectorCores = -1>
void PTO_PREFETCH(void* tensor, uint64_t bytes, aclrtStream stream) {
  static_assert(kUsesSdma || kVectorCores > 0, "PTO_PREFETCH without SDMA needs a number of vector cores");
  if (bytes != 0) aclrtCmoAsync(tensor, bytes, ACL_RT_CMO_TYPE_PREFETCH, stream);
}

}  // namespace pto
