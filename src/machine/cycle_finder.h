// Tells a loop that can only end through memory from one that counts, and so may end by itself.
#pragma once

#include "machine/known_sites.h"

namespace belay::machine {

class CycleFinder {
 public:
  // Takes in the kernel's variables as they are during the present call of the API.
  void Sample(CallChain chain);
  // Whether they have been the same twice.
  bool found() const { return found_; }

 private:
  uint64_t samples_ = 0;
  size_t kept_ = 0;
  bool found_ = false;
};

}  // namespace belay::machine
