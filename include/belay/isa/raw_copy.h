// The entry point behind the compiler's raw copies.
#pragma once

#include "belay/isa/core.h"

namespace belay {

// Pitches and lengths are in bytes.
struct RawCopy {
  Space to;
  Space from;
  uint32_t count;
  uint64_t bytes;
  uint64_t dst_pitch;
  uint64_t src_pitch;
  uint32_t sub_block = 0;  // whose UB, for a copy that a cube core makes
};
BELAY_ENTRY void CopyRaw(Call call, const void* dst, const void* src, const RawCopy& bursts);

}  // namespace belay
