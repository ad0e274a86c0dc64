// Entry points behind Ascend C's vector calls.
#pragma once

#include "belay/isa/terms.h"

namespace belay {

// Which elements a call covers.
struct Extent {
  enum class Form : uint8_t {
    kCount,     // the first `low` elements
    kLeading,   // the first `low` lanes of each repeat
    kBits,      // the lanes whose bits are set
    kRegister,  // whatever the mask register says
  };

  Form form;
  int64_t repeats;
  uint64_t low;
  uint64_t high;
};

// A tensor with strides in 32-byte blocks or, without a tensor, a scalar.
struct Strided {
  const Local* tensor;
  uint32_t block_stride;
  uint32_t repeat_stride;
  uint64_t bits;
};

BELAY_ENTRY void MapVector(Call call, Op op, const Extent& extent, const Strided* operands, uint32_t count);
BELAY_ENTRY void CastVector(Call call, Rounding rounding, const Extent& extent, const Strided& dst, const Strided& src);
BELAY_ENTRY void ReduceVector(Call call, Op op, const Extent& extent, const Local& dst, const Strided& src,
                              const Local& scratch, bool with_index);

BELAY_ENTRY void SetMaskMode(Call call, bool counter);
BELAY_ENTRY void SetMask(Call call, const Extent& mask);
BELAY_ENTRY void SetDequantScale(Call call, Half scale);

BELAY_ENTRY void SortRepeats(Call call, const Local& dst, const Local& scores, const Local& indices, int32_t repeats);

struct MergeLists {
  const Local* lists[4];
  const uint16_t* lengths;
  uint32_t valid_bits;
  uint32_t repeats;
  bool stop_when_exhausted;
};
BELAY_ENTRY void MergeSorted(Call call, const Local& dst, const MergeLists& lists);
// How many records each list gave to the last merge that stopped early.
BELAY_ENTRY const uint32_t* MergeProgress(Call call);

// Sixteen blocks on each side, given as tensors or, with no buffer, as bare addresses.
struct BlockLists {
  Local dst[16];
  Local src[16];
  uint32_t repeats;
  uint32_t dst_repeat_stride;
  uint32_t src_repeat_stride;
  bool dst_high_half;
  bool src_high_half;
};
BELAY_ENTRY void TransposeBlocks(Call call, const BlockLists& lists);
BELAY_ENTRY void TransposeFractal(Call call, const Local& dst, const Local& src);

// Converts between NCDHW and one of its blocked forms. Both shapes are as the user gave them.
struct Relayout {
  bool to_plain;
  bool fractal;  // FRACTAL_Z_3D, or else NDC1HWC0
  int64_t plain[5];
  int64_t blocked[7];
};
BELAY_ENTRY void ConvertLayout(Call call, const Local& dst, const Local& src, const Local* scratch,
                               const Relayout& relayout);

}  // namespace belay
