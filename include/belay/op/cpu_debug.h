// The calls with which unit tests run a kernel on the host.
#pragma once

#include "belay/isa/terms.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace belay::op {

// The next call of a kernel is a launch, which is over when this object's life is.
class BELAY_ENTRY TestLaunch {
 public:
  explicit TestLaunch(int64_t blocks);
  TestLaunch(const TestLaunch&) = delete;
  ~TestLaunch();

 private:
  size_t ticket_;
};

}  // namespace belay::op

namespace AscendC {

using ::KernelMode;

// The memory starts as zeros, and the host may use it directly.
BELAY_ENTRY void* GmAlloc(size_t bytes);
BELAY_ENTRY void GmFree(void* memory);
BELAY_ENTRY void SetKernelMode(KernelMode mode);

}  // namespace AscendC
