// The compiler's raw copies of bursts.
#pragma once

#include "belay/cce/builtins.h"
#include "belay/isa/raw_copy.h"

// Lengths and gaps count 32-byte blocks. The third argument matters only where it chooses a vector core.
#define BELAY_COPY_BLOCKS(name, to, from, kind)                                                             \
  BELAY_API void name(const void* dst, const void* src, uint8_t sub_block, uint16_t count, uint16_t length, \
                      uint16_t src_gap, uint16_t dst_gap) {                                                 \
    belay::Uses<belay::CoreKind::kind>();                                                                   \
    belay::CopyRaw(belay::Intrinsic(#name), dst, src,                                                       \
                   {belay::Space::to, belay::Space::from, count, 32U * length, 32U * (length + dst_gap),    \
                    32U * (length + src_gap), sub_block});                                                  \
  }
BELAY_COPY_BLOCKS(copy_gm_to_ubuf, kUb, kGm, kVector)
BELAY_COPY_BLOCKS(copy_ubuf_to_gm, kGm, kUb, kVector)
BELAY_COPY_BLOCKS(copy_ubuf_to_ubuf, kUb, kUb, kVector)
BELAY_COPY_BLOCKS(copy_ubuf_to_cbuf, kL1, kUb, kVector)
BELAY_COPY_BLOCKS(copy_cbuf_to_ubuf, kUb, kL1, kCube)
BELAY_COPY_BLOCKS(copy_cbuf_to_gm, kGm, kL1, kCube)
#undef BELAY_COPY_BLOCKS

// These two count bytes, and their strides run from start to start.
BELAY_API void copy_ubuf_to_gm_align_v2(const void* dst, const void* src, uint8_t /*stream*/, uint32_t count,
                                        uint32_t bytes, uint8_t /*cache hint*/, uint64_t dst_stride,
                                        uint32_t src_stride) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::CopyRaw(belay::Intrinsic("copy_ubuf_to_gm_align_v2"), dst, src,
                 {belay::Space::kGm, belay::Space::kUb, count, bytes, dst_stride, src_stride});
}

BELAY_API void copy_gm_to_cbuf_align_v2(const void* dst, const void* src, uint8_t /*stream*/, uint32_t count,
                                        uint32_t bytes, uint8_t left_pad, uint8_t right_pad, bool /*pad source*/,
                                        uint8_t /*cache hint*/, uint64_t src_stride, uint32_t dst_stride) {
  constexpr belay::Call kCall = belay::Intrinsic("copy_gm_to_cbuf_align_v2");
  belay::Uses<belay::CoreKind::kCube>();
  if (left_pad != 0 || right_pad != 0) belay::Lack(kCall, "with padding");
  belay::CopyRaw(kCall, dst, src, {belay::Space::kL1, belay::Space::kGm, count, bytes, dst_stride, src_stride});
}
