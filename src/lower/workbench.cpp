#include "lower/workbench.h"

#include "lower/rescale.h"
#include "machine/tracer.h"

namespace belay::lower {
namespace {

// A temporary that nothing else refers to can take the result.
bool IsSpare(const Value& value, uint32_t rows, uint32_t columns) {
  return value.storage.use_count() == 1 && value.rows == rows && value.columns == columns;
}

}  // namespace

Value Value::Rows(uint32_t first, uint32_t count) const {
  return {bench, space, type, address + first * pitch, count, columns, pitch, storage};
}

Value Value::Columns(uint32_t first, uint32_t count) const {
  return {bench, space, type, address + uint64_t{first} * SizeOf(type), rows, count, pitch, storage};
}

Value Value::Reshaped(uint32_t new_rows, uint32_t new_columns) const {
  if (rows > 1 && pitch != uint64_t{columns} * SizeOf(type))
    return Expanded(*this, rows, columns).Reshaped(new_rows, new_columns);
  return {bench, space, type, address, new_rows, new_columns, uint64_t{new_columns} * SizeOf(type), storage};
}

Operand Value::Over(uint32_t all_rows, uint32_t all_columns) const {
  if (space == Space::kImmediate) return Operand::Immediate(type, address);
  Operand operand =
      Operand::In(space, type, Region::Of(address, uint64_t{columns} * SizeOf(type), {all_rows, rows > 1 ? pitch : 0}));
  operand.splat = columns < all_columns;
  return operand;
}

Workbench::Workbench(Core& core, const Local* scratch, bool needs_scratch) : pieces_(core) {
  if (core.tracer() != nullptr) core.tracer()->Assume();
  if (!needs_scratch || (scratch != nullptr && scratch->space == Space::kImmediate)) return;
  const Local place = scratch != nullptr ? *scratch : ImplicitScratch(core, kBlockBytes);
  CheckUbTensor(core, place, "scratch");
  if (place.address >= place.buffer_end) return;
  spoilt_ = Bind(core, place, Region::Of(0, std::min(kScratchBytes, place.buffer_end - place.address)), Use::kWrite);
  pieces_.Poison(Pipe::kV, *spoilt_);
}

Value Workbench::View(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch, Use use) {
  const uint64_t size = SizeOf(tensor.type);
  const uint64_t pitch_bytes = (pitch != 0 ? pitch : columns) * size;
  CheckUbTensor(core(), tensor, use == Use::kRead ? "source" : "destination", rows * columns == 1 ? size : kBlockBytes);
  const Operand all = Bind(core(), tensor, Region::Of(0, columns * size, {rows, pitch_bytes}), use);
  if (spoilt_ && !all.empty() && all.bounds().Meets(spoilt_->bounds()) && SharedBytes(all, *spoilt_)) {
    core().Error(Kind::kOverlap, "has its scratch at UB address {}, over an operand at {}", spoilt_->address,
                 all.address);
  }
  return {this, Space::kUb, tensor.type, tensor.address, rows, columns, pitch_bytes, nullptr};
}

Value Workbench::In(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch) {
  return View(tensor, rows, columns, pitch, Use::kRead);
}

Value Workbench::Floats(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch) {
  CheckType(core(), tensor.type, kReals | Types{Type::kBfloat16});
  return As(Type::kFloat, In(tensor, rows, columns, pitch));
}

Value Workbench::Out(const Local& tensor, uint32_t rows, uint32_t columns, uint32_t pitch) {
  return View(tensor, rows, columns, pitch, Use::kWrite);
}

Value Workbench::Scalar(Type type, double value) {
  return {this, Space::kImmediate, type, BitsAs(type, value), 1, 1, 0, nullptr};
}

Value Workbench::Fresh(Type type, uint32_t rows, uint32_t columns) {
  const uint64_t pitch = uint64_t{columns} * SizeOf(type);
  const uint64_t bytes = RoundUp(rows * pitch + 1, kCacheLineBytes);
  uint64_t address = 0;
  for (const auto& [begin, end] : taken_) {
    if (address + bytes <= begin) break;
    address = end;
  }
  if (address + bytes > kCompareRegister)
    core().Fail(Kind::kUnsupported, "on {} by {} elements is not in belay", rows, columns);
  taken_[address] = address + bytes;
  return {this, Space::kLatch, type,  address,
          rows, columns,       pitch, std::shared_ptr<void>(this, [this, address](void*) { taken_.erase(address); })};
}

void Workbench::Assign(const Value& dst, Value src, Rounding rounding) {
  if (src.type != dst.type && (src.columns < dst.columns || src.space == Space::kImmediate)) src = As(dst.type, src);
  const Operand from = src.Over(dst.rows, dst.columns);
  Instruction move(from.splat             ? Op::kFill
                   : src.type == dst.type ? Op::kCopy
                                          : Op::kConvert,
                   Pipe::kV, dst.operand(), from);
  move.rounding = rounding;
  pieces_.IssueJoined(move);
}

void Workbench::AssignScaled(const Value& dst, Value src, std::span<const std::pair<Op, Value>> factors) {
  std::array<std::pair<Op, Operand>, Instruction::kMaxSources - 1> operands;
  std::ranges::transform(factors, operands.begin(), [&](const auto& step) {
    return std::pair(step.first, step.second.Over(dst.rows, dst.columns));
  });
  Rescale(pieces_, Pipe::kV, dst.operand(), src.operand(), std::span(operands).first(factors.size()), [&] {
    src = As(factors[0].second.type, std::move(src));
    for (const auto& [op, factor] : factors) src = Apply(op, std::move(src), factor);
    Assign(dst, src);
  });
}

void Workbench::Issue(Op op, const Value& dst, const Value& left, const Value& right) {
  if (!compute::Supports(op, dst.type)) core().Fail(Kind::kOperand, "does not take {}", Name(dst.type));
  Instruction step(op, Pipe::kV, dst.operand(), left.Over(dst.rows, dst.columns));
  if (Arity(op) > 1) step.Read(right.Over(dst.rows, dst.columns));
  pieces_.IssueJoined(step);
}

Value As(Type type, Value value, Rounding rounding) {
  if (value.type == type) return value;
  if (value.space == Space::kImmediate) value = Expanded(value, 1, 1);
  Value converted = value.bench->Fresh(type, value.rows, value.columns);
  converted.bench->Assign(converted, std::move(value), rounding);
  return converted;
}

Value Expanded(const Value& value, uint32_t rows, uint32_t columns) {
  Value copy = value.bench->Fresh(value.type, rows, columns);
  value.bench->Assign(copy, value);
  return copy;
}

Value Transposed(const Value& value) {
  Value turned = value.bench->Fresh(value.type, value.columns, value.rows);
  value.bench->pieces().Issue({Op::kTranspose, Pipe::kV, turned.operand(), value.operand()});
  return turned;
}

Value Apply(Op op, Value value) {
  Value result =
      IsSpare(value, value.rows, value.columns) ? value : value.bench->Fresh(value.type, value.rows, value.columns);
  value.bench->Issue(op, result, value, value);
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a copy marks its storage as shared.
Value Apply(Op op, Value left, Value right) {
  // An empty side makes the result empty.
  const auto longer = [](uint32_t a, uint32_t b) { return a == 1 ? b : a; };
  const uint32_t rows = longer(left.rows, right.rows);
  const uint32_t columns = longer(left.columns, right.columns);
  Value result = IsSpare(left, rows, columns)    ? left
                 : IsSpare(right, rows, columns) ? right
                                                 : left.bench->Fresh(left.type, rows, columns);
  left.bench->Issue(op, result, left, right);
  return result;
}

Value Apply(Op op, Value left, double right) {
  Value scalar = left.bench->Scalar(left.type, right);
  return Apply(op, std::move(left), std::move(scalar));
}

Value EachRow(Op op, const Value& value) {
  if (value.columns == 0 || !compute::Supports(op, value.type)) {
    value.bench->core().Fail(Kind::kOperand, "cannot reduce rows of {} {}", value.columns, Name(value.type));
  }
  Value result = value.bench->Fresh(value.type, value.rows, 1);
  value.bench->pieces().Issue({op, Pipe::kV, result.operand(), value.operand()});
  return result;
}

// Folds the lower half of the rows onto the upper, again and again.
Value EachColumn(Op op, const Value& value) {
  constexpr std::array kSteps = {Op::kAdd, Op::kMax, Op::kMin, Op::kMul};
  if (value.rows == 0) value.bench->core().Fail(Kind::kOperand, "cannot reduce no rows");
  const Value rest = Expanded(value, value.rows, value.columns);
  for (uint32_t rows = value.rows; rows > 1; rows -= rows / 2) {
    const Value upper = rest.Rows(0, rows / 2);
    value.bench->Issue(kSteps[Index(op) - Index(Op::kReduceSum)], upper, upper, rest.Rows(rows - rows / 2, rows / 2));
  }
  return Expanded(rest.Rows(0, 1), 1, value.columns);
}

}  // namespace belay::lower
