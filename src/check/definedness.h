// Tracks which on-chip bytes hold data that something wrote. Undefined data travels with values, and matters only
// where it leaves the core or reaches a scalar, so padding lanes stay quiet.
#pragma once

#include <vector>

#include "machine/observer.h"

namespace belay::check {

// A bit for each byte, under a bit for each 64 bytes that are all defined.
class DefinedBytes {
 public:
  bool All(Range range);
  bool None(Range range);
  void Define(Range range);
  void Undefine(Range range);

  // The first stretch of undefined bytes in the range; empty if there is none.
  Range FirstHole(Range range);

 private:
  void Grow(uint64_t end) {
    if (end > 64 * fine_.size()) [[unlikely]] {
      fine_.resize(RoundUp(CeilDiv(end, 64), 64));
      coarse_.resize(fine_.size() / 64);
    }
  }

  std::vector<uint64_t> fine_;
  std::vector<uint64_t> coarse_;
};

class Definedness {
 public:
  struct Leak {
    Space space;
    Range bytes;
  };

  // Moves definedness from the sources to the destination. Returns undefined bytes that reach GM, if any do.
  std::optional<Leak> Flow(const Instruction& instruction, const machine::Placements& placements);

  DefinedBytes& in(Space space) { return spaces_[Index(space)]; }

 private:
  // Undefined bytes of one run of one source, counted from the run's start.
  struct Hole {
    int source;
    std::array<uint32_t, Region::kAxes> index;
    Range bytes;
  };

  void FindHoles(int source, const Operand& operand, const machine::Placement& placement);
  void Spread(const Instruction& instruction, const Hole& hole);
  void SpreadThroughSelect(const Instruction& select, const Hole& hole, const std::byte* bits);
  void SpreadThroughAnd(const Instruction& instruction, const Hole& hole, const std::byte* mask);
  void SpreadToChosen(const Instruction& instruction, const machine::Placements& placements);
  void SpreadThroughScatter(const Instruction& scatter, const machine::Placements& placements);
  void SpreadThroughMmad(const Instruction& mmad);

  std::array<DefinedBytes, kOnChipSpaces> spaces_;
  std::vector<Hole> holes_;
};

// GM needs no shadow: bytes that nothing wrote still hold the poison pattern. Eight bytes of it in a row count, which
// data does not hit by chance. Returns the first such stretch in the range; empty if there is none.
Range FirstFreshStretch(Range range);

}  // namespace belay::check
