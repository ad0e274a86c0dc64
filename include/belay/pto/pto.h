// All of PTO.
#pragma once

#include "belay/pto/fifo.h"
#include "belay/pto/intrinsics.h"
#include "belay/pto/matmul.h"
#include "belay/pto/move.h"

#if BELAY_ARCH == 3510
#include "belay/pto/registers.h"

namespace pto {
constexpr uint32_t BLOCK_SIZE = 32;
}
#define PTO_CEIL(x, y) ((((x) + (y)-1) / (y)) * (y))
#endif

// The vendor checks these only in debug builds.
#ifdef _DEBUG
#define PTO_ASSERT(condition, message) ((condition) ? void() : belay::FailAssertionWith(#condition, "%s", message))
#else
#define PTO_ASSERT(condition, message) void()
#endif
