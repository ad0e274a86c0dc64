// Stands in for the driver when clangd reads a source, which it takes for CUDA because of <<<>>>.
#pragma once

// The libraries' headers would otherwise look for CUDA's.
#undef __CUDA__
// clang wraps some standard headers in its own, which use this.
#define __device__ __attribute__((device))

#include "belay/cce/builtins.h"
#include "belay/isa/at_start.h"

// clang looks for one of these, by the version of CUDA that it finds.
extern "C" int cudaConfigureCall(int64_t blocks, const void* unused = nullptr, void* stream = nullptr);
extern "C" int __cudaPushCallConfiguration(int64_t blocks, const void* unused = nullptr, void* stream = nullptr);

#define g_coreType 2
