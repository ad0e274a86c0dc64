// All of PTO.
#pragma once

#include "belay/pto/fifo.h"
#include "belay/pto/intrinsics.h"
#include "belay/pto/matmul.h"
#include "belay/pto/move.h"
#include "belay/pto/prefetch.h"

#if BELAY_ARCH == 3510
#include "belay/pto/registers.h"

namespace pto {
constexpr uint32_t BLOCK_SIZE = 32;
}
#define PTO_CEIL(x, y) ((((x) + (y)-1) / (y)) * (y))
#endif

// These ask the chip for a scheduler of cross-core flags, which in belay every kernel has. A kernel's kind comes from
// its architecture flag, and a mixed kernel that needs its ratio declared can only be launched from a binary.
#define PTO_SYNCALL_AIV_KERNEL_META(kernel) static_assert(true)
#define PTO_SYNCALL_AIC_KERNEL_META(kernel) static_assert(true)
#define PTO_SYNCALL_MIX_AIC_KERNEL_META(kernel, cubes, vectors) static_assert((cubes) == 1 && (vectors) <= 2)

// The vendor checks these only in debug builds.
#ifdef _DEBUG
#define PTO_ASSERT(condition, message) ((condition) ? void() : belay::FailAssertionWith(#condition, "%s", message))
#else
#define PTO_ASSERT(condition, message) void()
#endif
