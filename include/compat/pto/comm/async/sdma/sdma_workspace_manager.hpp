#pragma once

#include "acl/acl.h"

namespace pto::comm::sdma {

// Owns the GM through which kernels reach the SDMA engine.
class SdmaWorkspaceManager {
 public:
  SdmaWorkspaceManager() = default;
  SdmaWorkspaceManager(const SdmaWorkspaceManager&) = delete;
  ~SdmaWorkspaceManager() { Finalize(); }

  bool Init() { return workspace_ != nullptr || aclrtMalloc(&workspace_, 512, ACL_MEM_MALLOC_HUGE_FIRST) == 0; }
  void Finalize() {
    if (workspace_ != nullptr) aclrtFree(workspace_);
    workspace_ = nullptr;
  }
  void* GetWorkspaceAddr() const { return workspace_; }

 private:
  void* workspace_ = nullptr;
};

}  // namespace pto::comm::sdma
