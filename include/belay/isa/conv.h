// The entry point behind the Conv3D object.
#pragma once

#include "belay/conv/conv3d_tiling.h"
#include "belay/isa/copy.h"

namespace belay {

// Each pointer is to the first element that this core needs of the whole tensor.
struct ConvJob {
  TConv3DApiTiling tiling;
  const void* input = nullptr;
  const void* weight = nullptr;
  End bias = {};
  int64_t first_depth = 0;  // counted from the start of the padding
  int64_t first_place = 0;  // in the output's plane
};

BELAY_ENTRY void Convolve(Call call, const ConvJob& job, const End& output);

}  // namespace belay
