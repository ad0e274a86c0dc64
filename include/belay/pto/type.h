// PTO's macros and element types. Host code includes this too, so it needs nothing of the device dialect.
#pragma once

#include "belay/isa/numbers.h"
#include "belay/isa/tile_terms.h"

#ifdef __aicore__
#define AICORE __aicore__
#else
#define AICORE
#endif
#define PTO_INLINE inline __attribute__((always_inline))
#define PTO_INST AICORE PTO_INLINE
#define PTO_INTERNAL AICORE PTO_INLINE
#define PTO_STATIC_ASSERT(...) static_assert(__VA_ARGS__)
#define OP_NAME(name)
#define OP_TYPE(name)

// Host files name this as an Arm compiler would.
#if !defined(__fp16) && !defined(__aarch64__)
#define __fp16 belay::Half
#endif

namespace pto {

using int4b_t = belay::Int4;

}  // namespace pto
