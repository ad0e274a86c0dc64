// A kernel's twins for the graph compiler, which may fuse them with other kernels. A launch runs the kernel itself, so
// here they are only compiled.
#pragma once

#include "belay/cce/builtins.h"

namespace sk {

struct SkSystemArgs {
  uint16_t skBlockIdx;
  uint16_t skNumBlocks;

  BELAY_API uint16_t SkGetBlockIdx() const { return skBlockIdx; }
  BELAY_API uint16_t SkGetNumBlocks() const { return skNumBlocks; }
};

}  // namespace sk

namespace belay::asc {

template <auto kKernel, uint64_t kAbilities, auto... kTwins>
inline constexpr bool kCanBind = sizeof...(kTwins) >= 1 && sizeof...(kTwins) <= 4 && kAbilities < 16;

}  // namespace belay::asc

#define __sk__ __aicore__
#define SK_BIND(...) \
  static_assert(::belay::asc::kCanBind<__VA_ARGS__>, "SK_BIND takes a kernel, a mask of 4 bits, and 1 to 4 functions")
