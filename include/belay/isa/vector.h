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

// The destination comes first.
BELAY_ENTRY void MapVector(Call call, Op op, const Extent& extent, const Strided* operands, uint32_t count);
// The same, with a result that may be rectified and whose type may differ from the sources'.
BELAY_ENTRY void FuseVector(Call call, Op op, bool rectify, const Extent& extent, const Strided* operands,
                            uint32_t count);

template <uint32_t kCount>
BELAY_API void Map(Call call, Op op, const Extent& extent, const Strided (&operands)[kCount]) {
  MapVector(call, op, extent, operands, kCount);
}

template <uint32_t kCount>
BELAY_API void Fuse(Call call, Op op, bool rectify, const Extent& extent, const Strided (&operands)[kCount]) {
  FuseVector(call, op, rectify, extent, operands, kCount);
}

BELAY_ENTRY void ShiftAndRound(Call call, const Extent& extent, const Strided (&operands)[3]);
BELAY_ENTRY void CastVector(Call call, Rounding rounding, const Extent& extent, const Strided& dst, const Strided& src);
// From int16_t to bytes, which fill one half of each block.
BELAY_ENTRY void RequantizeVector(Call call, const Extent& extent, const Strided& dst, const Strided& src, bool by_lane,
                                  bool high_half);
BELAY_ENTRY uint64_t CastScalar(Type to, float value, Rounding rounding);

// Without a destination, the bits go to the compare register.
BELAY_ENTRY void CompareVector(Call call, Op op, const Extent& extent, const Local* dst, const Strided& left,
                               const Strided& right);
BELAY_ENTRY void MoveCompareRegister(Call call, const Local& tensor, bool to_tensor);
// In the order of SELMODE. The compare register stands in for null bits, and for a null `otherwise`.
enum class Selection : uint8_t { kSameBits, kScalar, kTensor };
BELAY_ENTRY void SelectVector(Call call, Selection selection, const Extent& extent, const Strided& dst,
                              const Local* bits, const Strided& chosen, const Strided* otherwise);

BELAY_ENTRY void GatherVector(Call call, const Extent& extent, const Strided& dst, const Local& table,
                              const Local& offsets, uint32_t base);
BELAY_ENTRY void GatherBlocks(Call call, const Strided& dst, const Local& table, const Local& offsets,
                              uint32_t repeats);
// Each element fills a block.
BELAY_ENTRY void SpreadToBlocks(Call call, const Strided& dst, const Local& src, uint32_t repeats);
// Each repeat reads `lanes` elements. A pattern without a tensor is one of the fixed ones. Returns how many it kept.
BELAY_ENTRY uint64_t CompressVector(Call call, const Local& dst, const Strided& src, const Strided& pattern,
                                    uint32_t lanes, uint32_t repeats);
BELAY_ENTRY uint64_t LastCompression(Call call);

struct Interpolation {
  uint32_t terms;  // summed into each result
  uint32_t results;
  bool weight_per_block;
};
BELAY_ENTRY void Interpolate(Call call, const Extent& extent, const Strided& dst, const Local& table,
                             const Local& offsets, const Local& weights, const Local& scratch,
                             const Interpolation& shape);

// What one result covers.
enum class Group : uint8_t { kPair, kBlock, kRepeat };
// In the order of ReduceOrder.
enum class Results : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };
// The destination's stride counts one repeat's results.
BELAY_ENTRY void ReduceGroups(Call call, Op op, Group group, Results results, const Extent& extent, const Local& dst,
                              int32_t dst_stride, const Strided& src);
// The last sum, or the last extreme value or its index.
BELAY_ENTRY uint64_t LastReduction(Call call, Op op, Type type);
BELAY_ENTRY void ReduceVector(Call call, Op op, const Extent& extent, const Local& dst, const Strided& src,
                              const Local& scratch, bool with_index);

BELAY_ENTRY void SetMaskMode(Call call, bool counter);
BELAY_ENTRY void SetMask(Call call, const Extent& mask);
// A half scale, a packed word for all lanes, or the address of sixteen such words.
BELAY_ENTRY void SetDequantRegister(Call call, uint64_t bits);
BELAY_ENTRY void SetSaturation(Call call, bool of_casts, bool on);
BELAY_ENTRY bool Saturation(Call call, bool of_casts);
// Mask and atomic modes, as at the start of a kernel.
BELAY_ENTRY void ResetModes(Call call);

BELAY_ENTRY void SortRepeats(Call call, const Local& dst, const Local& scores, const Local& indices, int32_t repeats);
// Sorts each 32 scores and merges them all.
BELAY_ENTRY void SortAll(Call call, const Local& dst, const Local& scores, const Local& indices, const Local& scratch,
                         int32_t repeats);
BELAY_ENTRY void SplitRecords(Call call, const Local& scores, const Local& indices, const Local& records,
                              int32_t repeats);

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
// Each tensor holds sixteen addresses.
BELAY_ENTRY void TransposeListedBlocks(Call call, const Local& dst, const Local& src, BlockLists& lists);
BELAY_ENTRY void TransposeChannels(Call call, const Local& dst, const Local& src, const Local& scratch, uint32_t images,
                                   uint32_t channels, uint32_t pixels, bool to_channels_last);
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
