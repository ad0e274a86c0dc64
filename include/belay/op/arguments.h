#pragma once

#include <cstddef>
#include <cstdint>

namespace belay::op {

struct KernelArguments {
  static constexpr size_t kMost = 128;

  // Inputs, outputs, the place for computed shapes if there is one, the user's workspace and the tiling data.
  uint8_t* pointers[kMost];
  uint8_t* system_workspace;
};

}  // namespace belay::op
