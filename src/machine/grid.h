// The cores of a launch, and sets of them.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>

#include "belay/isa/core.h"

namespace belay::machine {

// The same members, as a bit mask, of a range of blocks.
struct CoreSet {
  uint32_t first_block;
  uint32_t blocks;
  uint32_t members;

  uint32_t size() const { return blocks * std::popcount(members); }
  auto operator<=>(const CoreSet&) const = default;
};

// Cores are numbered block by block, the cube core first.
struct Grid {
  uint32_t blocks;
  uint32_t cubes;    // per block
  uint32_t vectors;  // per block

  uint32_t width() const { return cubes + vectors; }
  uint32_t size() const { return blocks * width(); }
  uint32_t PerBlock(CoreKind kind) const { return kind == CoreKind::kCube ? cubes : vectors; }
  uint32_t Members(CoreKind kind) const { return kind == CoreKind::kCube ? cubes : ((1U << vectors) - 1) << cubes; }

  // The number of the launch's nth core of a kind.
  uint32_t Nth(CoreKind kind, uint32_t n) const {
    return kind == CoreKind::kCube ? n * width() : n / vectors * width() + cubes + n % vectors;
  }

  // Numbers from size() up are the cube cores that work for vector core `id - size()`; see Core::Deputy.
  Identity Identify(uint32_t id) const {
    const uint32_t member = id % width();
    const bool cube = member < cubes || id >= size();
    return {cube ? CoreKind::kCube : CoreKind::kVector, id % size() / width(), blocks, cube ? 0 : member - cubes,
            cube ? 1 : vectors};
  }

  template <typename Visit>
  void ForEach(const CoreSet& set, Visit visit) const {
    for (uint32_t block = set.first_block; block < set.first_block + set.blocks; ++block) {
      for (uint32_t member = 0; member < width(); ++member) {
        if ((set.members >> member & 1) != 0) visit(block * width() + member);
      }
    }
  }
};

}  // namespace belay::machine
