// What the chip would execute for the pieces of one call.
//
// belay's own plumbing through the latch is free. Where a call is one vector instruction, its repeats set the cost;
// elsewhere each piece of arithmetic is an instruction of its own, as in the vendor's libraries.
#pragma once

#include <vector>

#include "belay/isa/vector.h"
#include "timing/parameters.h"
#include "timing/tape.h"

namespace belay::timing {

enum class Conflict : uint8_t { kNone, kTwoSources, kBlockStride };

// The cycles that UB's banks need for one repeat.
struct Banking {
  double cycles = 1;
  Conflict cause = Conflict::kNone;
};

// Of a call that is one vector instruction. Where there are several operands the first is the destination.
Banking BankingOf(std::span<const Strided> operands);

class Cost {
 public:
  explicit Cost(const Parameters& chip) : chip_(chip) {}

  // With no repeats, the call is not known to be one vector instruction.
  void Start(uint32_t repeats, Banking banking);
  void Add(const Instruction& piece);

  double cycles() const { return std::max(arithmetic_, moving_) + conflict_cycles; }

  double conflict_cycles = 0;
  Conflict conflict = Conflict::kNone;
  double operations = 0;  // of arithmetic, on single elements
  bool composite = false;
  bool stores = false;
  std::vector<Rows> transfers;

 private:
  void AddTransfer(const Instruction& piece, const Operand& in_gm);
  void AddMove(const Instruction& piece);
  void AddProduct(const Instruction& piece);
  void AddVector(const Instruction& piece);

  const Parameters& chip_;
  uint32_t repeats_ = 0;
  Banking banking_;
  double arithmetic_ = 0;
  double moving_ = 0;  // which the arithmetic does along the way
};

}  // namespace belay::timing
