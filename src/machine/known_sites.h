// Finds the site of a call without a lock, from a hash of its chain of return addresses.
#pragma once

#include <bit>

#include "report/site.h"

namespace belay::machine {

using Frame = const uintptr_t*;

// That of the function into which this is inlined.
[[gnu::always_inline]] inline Frame ThisFrame() { return static_cast<Frame>(__builtin_frame_address(0)); }

// The calls from the frame that started a kernel down to an entry point. Kernels keep frame pointers.
struct CallChain {
  Frame innermost;
  Frame start;

  template <typename Visit>
  [[gnu::always_inline]] void ForEachReturnAddress(Visit visit) const {
    for (Frame frame = innermost; frame != nullptr;) {
      const auto caller = reinterpret_cast<Frame>(frame[0]);
      visit(frame[1]);
      // Stop at the outermost frame, which returns to the start, or at one that is no frame at all.
      if (caller <= frame || caller >= start || caller[0] == reinterpret_cast<uintptr_t>(start)) return;
      frame = caller;
    }
  }
};

// Each thread has its own.
class KnownSites {
 public:
  static KnownSites& OfThisThread();

  // Null if Learn has yet to meet it.
  [[gnu::always_inline]] const report::Site* Find(const char* name, CallChain chain) const {
    const uint64_t hash = Hash(name, chain);
    for (const Known& known : sets_[hash >> (64 - kSetBits)]) {
      if (known.hash == hash) [[likely]] {
        return known.site;
      }
    }
    return nullptr;
  }
  const report::Site* Learn(Call call, CallChain chain);

 private:
  static constexpr int kSetBits = 10;

  struct Known {
    uint64_t hash;
    const report::Site* site;
  };

  [[gnu::always_inline]] static uint64_t Hash(const char* name, CallChain chain) {
    auto hash = reinterpret_cast<uint64_t>(name);
    chain.ForEachReturnAddress([&](uintptr_t pc) { hash = (std::rotl(hash, 29) ^ pc) * 0x9e3779b97f4a7c15; });
    return hash;
  }

  Known sets_[1 << kSetBits][8] = {};
};

}  // namespace belay::machine
