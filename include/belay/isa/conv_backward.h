// The entry points behind Conv3D's two gradients.
#pragma once

#include "belay/isa/cube.h"

namespace belay {

// The input's gradient is m places by n input channels, of one slice. The filter's is m output channels by n input
// channels and taps, summed over k places of one slice.
struct BackwardJob {
  bool of_filter;
  Type type;
  ImageAxis axes[3] = {};  // of the forward convolution: depth, height, width
  uint32_t outputs[3] = {};
  uint32_t in_planes = 0, out_planes = 0;
  uint32_t base_m = 0, base_n = 0, base_k = 0;
  uint64_t m = 0, n = 0, k = 0;
  const void* gradient = nullptr;
  const void* other = nullptr;  // the weights, or the input
  int64_t slice = 0, line = 0;  // as SetStartPosition has them
  uint64_t tile = 0;
};

// Leaves the job's tile in L0C, unless it has none left.
BELAY_ENTRY bool SumBackwardTile(Call call, const BackwardJob& job);
BELAY_ENTRY void WriteBackwardTile(Call call, const BackwardJob& job, const End& output, bool adds);

}  // namespace belay
