// Turns a vector call's mask, repeats and strides into plain strided regions.
#pragma once

#include "belay/isa/vector.h"
#include "lower/operands.h"

namespace belay::lower {

// Neighbouring lanes of some repeats: `length` lanes from `first`, in each of `blocks` consecutive blocks.
struct Patch {
  uint32_t first;
  uint32_t length;
  uint32_t blocks;
  uint32_t first_repeat;
  uint32_t repeats;
  uint32_t spacing = 0;  // if set, the lanes come this many apart, not a block

  // Its inner axis is the blocks, and its middle axis the repeats.
  [[gnu::always_inline]] Region In(const Strided& operand) const {
    const uint32_t size = SizeOf(operand.tensor->type);
    const uint64_t block_stride = uint64_t{operand.block_stride} * kBlockBytes;
    const uint64_t repeat_stride = uint64_t{operand.repeat_stride} * kBlockBytes;
    const uint32_t packed = ValuesPerElement(operand.tensor->type) - 1;
    const uint32_t offset = first * size >> packed;
    return Region::Of(first_repeat * repeat_stride + offset / kBlockBytes * block_stride + offset % kBlockBytes,
                      uint64_t{length} * size >> packed, {blocks, spacing != 0 ? spacing * size : block_stride},
                      {repeats, repeat_stride});
  }
};

// Applies the call's mask to the core's register, as the vendor's library does.
void ApplyMask(Core& core, const Extent& extent);

class Lanes {
 public:
  // Also applies the mask.
  Lanes(Core& core, const Extent& extent, std::span<const Strided> operands);

  uint32_t per_repeat() const { return per_repeat_; }
  uint32_t repeats() const { return repeats_ + (tail_ > 0 ? 1 : 0); }

  // For instructions that ignore the mask. A partial repeat is completed or dropped.
  void CoverWholeRepeats(bool complete) {
    mask_ = ~__uint128_t{0};
    repeats_ += std::exchange(tail_, 0) > 0 && complete ? 1 : 0;
  }

  // In counter mode, Copy keeps its repeats and moves the whole count in each.
  void CountEachRepeat(uint32_t repeats) {
    tail_ += std::exchange(repeats_, 0) * per_repeat_;
    tail_repeats_ = repeats;
  }

  template <typename Visit>
  void ForEachPatch(Visit visit) const {
    for (uint32_t lane = Next(0, true); lane < per_repeat_ && repeats_ > 0;) {
      const uint32_t end = Next(lane, false);
      Cut(lane, end, 0, repeats_, visit);
      lane = Next(end, true);
    }
    if (tail_repeats_ > 0) Cut(0, tail_, repeats_, tail_repeats_, visit);
  }

  // The same, but evenly spaced stretches of a mask are one patch.
  template <typename Visit>
  void ForEachComb(Visit visit) const {
    if (!ragged_) return ForEachPatch(visit);
    Patch comb = {};
    ForEachPatch([&](const Patch& patch) {
      const uint32_t spacing = comb.blocks == 1 ? patch.first - comb.first : comb.spacing;
      if (patch.length == comb.length && patch.first == comb.first + comb.blocks * spacing) {
        comb.spacing = spacing;
        ++comb.blocks;
        return;
      }
      if (comb.blocks > 0) visit(comb);
      comb = patch;
    });
    if (comb.blocks > 0) visit(comb);
  }

  // Whether the mask has several gaps and the repeats no others. Never for the timer, which follows each stretch.
  bool ragged() const { return ragged_; }
  // The lanes of such repeats, as far as the mask's last.
  Patch Span() const;
  __uint128_t mask() const { return mask_; }

 private:
  // The first lane from `lane` whose mask bit is `set`.
  uint32_t Next(uint32_t lane, bool set) const;

  template <typename Visit>
  void Cut(uint32_t lane, uint32_t end, uint32_t first_repeat, uint32_t repeats, Visit& visit) const {
    const uint32_t per_block = per_repeat_ / 8;
    while (lane < end) {
      const uint32_t length = dense_ ? end - lane : std::min(end - lane, per_block - lane % per_block);
      const uint32_t blocks = !dense_ && uniform_ && length == per_block ? (end - lane) / per_block : 1;
      visit(Patch{lane, length, blocks, first_repeat, repeats});
      lane += length * blocks;
    }
  }

  __uint128_t mask_;
  uint32_t per_repeat_;
  uint32_t repeats_;
  uint32_t tail_ = 0;  // lanes of a last, partial repeat
  uint32_t tail_repeats_ = 1;
  bool ragged_ = false;
  bool dense_ = true;    // every block stride is 1
  bool uniform_ = true;  // every operand has one element size
};

}  // namespace belay::lower
