// Programs that load their own device code. They build, so that their other kernels can run.
#include "belay/isa/core.h"
#include "runtime/rt.h"

namespace {

[[noreturn]] void LackBinaries(const char* call) { belay::Lack({call}, "of code compiled for the chip"); }

}  // namespace

rtError_t rtRegisterAllKernel(const rtDevBinary_t*, void**) { LackBinaries(__func__); }
rtError_t rtBinaryLoadWithoutTilingKey(const void*, uint64_t, void**) { LackBinaries(__func__); }
rtError_t rtKernelLaunchWithHandleV2(void*, uint64_t, uint32_t, rtArgsEx_t*, void*, rtStream_t,
                                     const rtTaskCfgInfo_t*) {
  LackBinaries(__func__);
}
