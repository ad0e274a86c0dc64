// The on-chip memories of one core.
#pragma once

#include <memory>

#include "isa/soc.h"
#include "machine/mapping.h"

namespace belay::machine {

// UB starts on a multiple of 4 GiB, so the low 32 bits of a host pointer into it are the chip's address. Memory is
// borrowed from a pool and poisoned only as far as the kernel reaches.
class LocalMemory {
 public:
  LocalMemory(const Soc& soc, CoreKind kind);
  LocalMemory(const LocalMemory&) = delete;
  LocalMemory& operator=(const LocalMemory&) = delete;
  ~LocalMemory();

  std::byte* base(Space space) const { return base_ + Index(space) * kSpacing; }
  uint32_t capacity(Space space) const;

  uint32_t ready(Space space) const { return ready_[Index(space)]; }
  // Whether the memory has this many bytes, which are then ready for use.
  bool Reach(Space space, uint64_t end) { return end <= ready_[Index(space)] || Extend(space, end); }

  // Whether a host address points into UB or strays just outside it.
  bool NearUb(uint64_t address) const { return (address - reinterpret_cast<uintptr_t>(base_)) < kSpacing; }

 private:
  // Skewed, so that equal offsets of two memories fall in different cache sets.
  static constexpr size_t kSpacing = (size_t{2} << 20) + 5 * kRepeatBytes;

  bool Extend(Space space, uint64_t end);

  const Soc& soc_;
  CoreKind kind_;
  std::unique_ptr<Mapping> mapping_;
  std::byte* base_;
  std::array<uint32_t, kOnChipSpaces> ready_{};
};

}  // namespace belay::machine
