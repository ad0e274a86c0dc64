// Arithmetic on small matrices in the latch, from which the high-level calls are written as formulas.
//
// Every step is an ordinary instruction, and all steps of a call are pieces of one. A value with one row or one column
// stands for as many as the other operand has.
#pragma once

#include <map>
#include <memory>

#include "belay/isa/library.h"
#include "lower/vector.h"

namespace belay::lower {

class Workbench;

struct Value {
  Workbench* bench;
  Space space;
  Type type;
  uint64_t address;  // or a scalar's bits
  uint32_t rows;
  uint32_t columns;
  uint64_t pitch;
  std::shared_ptr<void> storage;  // of the latch, given back with the last value that uses it

  Value Rows(uint32_t first, uint32_t count) const;
  Value Columns(uint32_t first, uint32_t count) const;
  Value Reshaped(uint32_t new_rows, uint32_t new_columns) const;
  // As an operand of that many rows and columns.
  Operand Over(uint32_t all_rows, uint32_t all_columns) const;
  Operand operand() const { return Over(rows, columns); }
};

class Workbench {
 public:
  // belay spoils this much of a call's scratch, enough to show who else uses it.
  static constexpr uint32_t kScratchBytes = kRepeatBytes;

  Workbench(Core& core, const Local* scratch, bool needs_scratch = true);

  Core& core() const { return pieces_.core(); }
  Pieces& pieces() { return pieces_; }

  // Rows `pitch` elements apart, or side by side. Sources stay in UB, so store results only after the last use.
  Value In(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch = 0);
  Value Floats(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch = 0);
  Value Out(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch = 0);
  Value Scalar(Type type, double value);
  Value Fresh(Type type, uint32_t rows, uint32_t columns);

  // Converts and repeats the source as need be.
  void Assign(const Value& dst, Value src, Rounding rounding = Rounding::kEven);
  // Takes the source through up to three operations, in their factors' type, to the destination.
  void AssignScaled(const Value& dst, Value src, std::span<const std::pair<Op, Value>> factors);
  // For a source that the destination may overlap. `place` assigns it, or a copy of it.
  template <typename Place>
  void Stage(const Value& dst, const Value& src, Place place);
  void Issue(Op op, const Value& dst, const Value& left, const Value& right);

 private:
  Value View(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch, Use use);

  Pieces pieces_;
  std::optional<Operand> spoilt_;
  std::map<uint64_t, uint64_t> taken_;  // where each stretch of the latch begins and ends
};

Value As(Type type, Value value, Rounding rounding = Rounding::kEven);
// A copy in the latch with that shape, which may be written.
Value Expanded(const Value& value, uint32_t rows, uint32_t columns);
Value Transposed(const Value& value);
Value Apply(Op op, Value value);
Value Apply(Op op, Value left, Value right);
Value Apply(Op op, Value left, double right);
// One column with each row's result, and one row with each column's.
Value EachRow(Op op, const Value& value);
Value EachColumn(Op op, const Value& value);

template <typename Place>
void Workbench::Stage(const Value& dst, const Value& src, Place place) {
  pieces_.Abridge(
      Apart(dst.operand(), src.operand()), [&] { place(Expanded(src, src.rows, src.columns)); }, [&] { place(src); });
}

#define BELAY_VALUE_OPERATOR(symbol, op)                                                                         \
  inline Value operator symbol(Value left, Value right) { return Apply(op, std::move(left), std::move(right)); } \
  inline Value operator symbol(Value left, double right) { return Apply(op, std::move(left), right); }
BELAY_VALUE_OPERATOR(+, Op::kAdd)
BELAY_VALUE_OPERATOR(-, Op::kSub)
BELAY_VALUE_OPERATOR(*, Op::kMul)
BELAY_VALUE_OPERATOR(/, Op::kDiv)
#undef BELAY_VALUE_OPERATOR

}  // namespace belay::lower
