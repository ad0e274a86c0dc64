// Memory would idle while a kernel computes. So the machine says what it expects to load next, and long loops of
// arithmetic ask for it a line at a time.
#pragma once

#include "isa/region.h"

namespace belay::compute {

class Lookahead {
 public:
  // The third replaces the first.
  void Expect(Range bytes) { expected_[turn_++ % 2] = bytes; }

  // The start of so many bytes to ask for, or 0.
  uint64_t Take(uint64_t bytes) {
    Range& oldest = expected_[(turn_ + (expected_[turn_ % 2].begin < expected_[turn_ % 2].end ? 0 : 1)) % 2];
    return oldest.begin < oldest.end ? (oldest.begin += bytes) - bytes : 0;
  }

 private:
  std::array<Range, 2> expected_ = {};
  uint32_t turn_ = 0;
};

[[gnu::tls_model("initial-exec")]] constinit inline thread_local Lookahead lookahead;

}  // namespace belay::compute
