// What the cube's APIs remember about a core between calls.
#pragma once

#include <bit>
#include <map>
#include <vector>

#include "belay/isa/cube.h"
#include "machine/global_memory.h"

namespace belay::lower {

// GM through which a vector core and its cube core pass data.
class PassingMemory {
 public:
  PassingMemory() = default;
  PassingMemory(const PassingMemory&) = delete;
  ~PassingMemory() {
    for (const uint64_t address : owned_) machine::GlobalMemory::Instance().Free(address, 0);
  }

  // A slot keeps its place until it is asked to grow.
  uint64_t Reserve(int slot, uint64_t bytes) {
    Range& range = slots_[slot];
    if (range.end - range.begin < bytes) {
      bytes = std::bit_ceil(bytes);
      owned_.push_back(reinterpret_cast<uint64_t>(machine::GlobalMemory::Instance().AllocateOwn(bytes)));
      range = {owned_.back(), owned_.back() + bytes};
    }
    return range.begin;
  }

 private:
  std::map<int, Range> slots_;
  std::vector<uint64_t> owned_;
};

struct CubeRegisters {
  struct Image {
    ImageAxis down, across;
  };

  std::array<Image, 2> images;  // left and right
  uint64_t image_pad_bits = 0;
  uint32_t image_boundary = 0;
  uint32_t repeat_stride = 0;
  uint32_t repeats = 1;
  bool repeats_along_columns = false;

  bool hf32 = false;
  Rounding hf32_ties = Rounding::kEven;
  FixpipeRegisters fixpipe;

  bool drives_cube = false;  // a vector core after REGIST_MATMUL_OBJ
  int32_t matmul_objects = 0;
  PassingMemory passing;
};

}  // namespace belay::lower
