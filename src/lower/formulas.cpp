// The high-level API's elementwise calls: maths, activations, quantisation and masks.
#include "lower/serve.h"

namespace belay {

using namespace lower;

namespace {

constexpr uint32_t kChunk = 16 << 10;  // elements at a time, so that any formula's temporaries fit

Value Rounded(const Value& x, Rounding rounding) {
  Value whole = x.bench->Fresh(x.type, x.rows, x.columns);
  Instruction round(Op::kConvert, Pipe::kV, whole.operand(), x.operand());
  round.rounding = rounding;
  x.bench->pieces().IssueJoined(round);
  return whole;
}

Value Swish(const Value& x, double beta) { return x * Apply(Op::kSigmoid, x * beta); }

// The approximation through tanh.
Value Gelu(const Value& x) { return x * Apply(Op::kSigmoid, (x * x * 0.044715 + 1) * x * 1.5957691216057308); }

Value FasterGeluV2(const Value& x) {
  const Value distance = Apply(Op::kMin, Apply(Op::kAbs, x * 0.7071), 1.769) - 1.769;
  return x * (Apply(Op::kSign, x + 1e-12) * (distance * distance * -0.1444 + 0.5) + 0.5);
}

// The series serves the fraction only.
Value TaylorExp(const Value& x, int highest_power) {
  const Value whole = Rounded(x, Rounding::kFloor);
  const Value fraction = x - whole;
  Value series = fraction / highest_power + 1;
  for (int power = highest_power - 1; power > 0; --power) series = std::move(series) * fraction / power + 1;
  return Apply(Op::kExp, whole) * series;
}

Value Compute(Formula formula, double parameter, const Value& x, const Value& y) {
  const int choice = static_cast<int>(std::clamp(parameter, 0.0, 255.0));
  switch (formula) {
    case Formula::kOp:
      return Arity(static_cast<Op>(choice)) == 1 ? Apply(static_cast<Op>(choice), x)
                                                 : Apply(static_cast<Op>(choice), x, y);
    case Formula::kRound:
      return Rounded(x, static_cast<Rounding>(choice));
    case Formula::kFraction:
      return x - Rounded(x, Rounding::kTruncate);
    case Formula::kTaylorExp:
      return choice == 0 ? Apply(Op::kExp, x) : TaylorExp(x, choice);
    case Formula::kGelu:
      return Gelu(x);
    case Formula::kFasterGelu:
      return Swish(x, 1.702);
    case Formula::kFasterGeluV2:
      return FasterGeluV2(x);
    case Formula::kGeGlu:
      return x * Gelu(y);
    case Formula::kReGlu:
      return x * Apply(Op::kRelu, y);
    case Formula::kSwish:
      return Swish(x, parameter);
    case Formula::kSwiGlu:
      return x * Swish(y, parameter);
    case Formula::kAxpy:
      break;
  }
  return x * parameter + y;
}

Types TypesOf(Formula formula, double parameter) {
  if (formula == Formula::kReGlu) return kReals | Types{Type::kBfloat16};
  if (formula != Formula::kOp) return kReals;
  if (parameter == Index(Op::kXor)) return {Type::kInt16, Type::kUint16};
  return parameter == Index(Op::kPow) ? kReals | Types{Type::kInt32} : kReals;
}

// A scale or an offset for the rows of one group.
Value Factor(Workbench& bench, const Term& term, Type type, const Scaling& scaling, uint32_t group) {
  if (term.tensor == nullptr) return bench.Scalar(type, term.value);
  const auto [rows, columns, valid] = scaling.shape;
  // A 64-bit scale is a float in its low half.
  if (SizeOf(term.tensor->type) == 8) {
    Local floats = *term.tensor;
    floats.type = Type::kFloat;
    return bench.In(floats, valid, 1, 2).Reshaped(1, valid);
  }
  if (scaling.transposed) return As(type, bench.In(*term.tensor, rows, scaling.groups).Columns(group, 1));
  return As(type, bench.In(*term.tensor, scaling.groups, valid).Rows(group, 1));
}

void LowerFormula(Core& core, Formula formula, double parameter, const Local& dst, const Term& x, const Term& y,
                  uint32_t count, const Local* scratch) {
  if (count == 0) return;
  CheckType(core, dst.type, TypesOf(formula, parameter));
  const Type type = IsFloat(dst.type) ? Type::kFloat : dst.type;
  Workbench bench(core, scratch);
  const Value result = bench.Out(dst, 1, count);
  const auto open = [&](const Term& term) {
    if (term.tensor == nullptr) return bench.Scalar(type, term.value);
    Value source = bench.In(*term.tensor, 1, count);
    // The manual forbids all overlap, but working in place is common and sound.
    if (source.address != result.address) ForbidOverlap(core, result.operand(), source.operand());
    return source;
  };
  const std::array sources = {open(x), open(y)};
  for (uint32_t done = 0; done < count; done += kChunk) {
    const auto part = [&](const Value& all) {
      return all.space == Space::kImmediate ? all : all.Columns(done, std::min(kChunk, count - done));
    };
    bench.Assign(part(result), Compute(formula, parameter, As(type, part(sources[0])), As(type, part(sources[1]))));
  }
}

void LowerQuantization(Core& core, const Local& dst, const Local& src, const Scaling& scaling, const Local* scratch) {
  CheckType(core, src.type, kReals);
  Workbench bench(core, scratch);
  const auto [rows, columns, valid] = scaling.shape;
  // The chip works in half, whatever it is given.
  const std::array factors = {std::pair(Op::kMul, Factor(bench, scaling.scale, Type::kHalf, scaling, 0)),
                              std::pair(Op::kAdd, Factor(bench, scaling.offset, Type::kHalf, scaling, 0))};
  bench.AssignScaled(bench.Out(dst, rows, columns), bench.In(src, rows, columns), factors);
}

void LowerDequantization(Core& core, const Local& dst, const Local& src, const Scaling& scaling, const Local* scratch) {
  CheckType(core, dst.type, kReals | Types{Type::kBfloat16});
  const auto [rows, columns, valid] = scaling.shape;
  const uint32_t length = scaling.transposed ? columns : rows;
  if (scaling.groups == 0 || length % scaling.groups != 0) {
    core.Fail(Kind::kOperand, "cannot cut {} into {} groups", length, scaling.groups);
  }
  const bool sums = src.type == Type::kInt32;
  const Type type = dst.type == Type::kHalf && !sums ? Type::kHalf : Type::kFloat;
  Workbench bench(core, scratch);
  Value x = bench.In(src, rows, valid / ValuesPerElement(src.type), columns / ValuesPerElement(src.type));
  if (src.type == Type::kInt4x2) {
    const Value halves = bench.Fresh(Type::kHalf, rows, valid);
    bench.pieces().Issue({Op::kConvert, Pipe::kV, halves.operand(), x.operand()});
    x = halves;
  }
  const Value result = bench.Out(dst, rows, valid, sums ? RoundUp(columns, kBlockBytes / SizeOf(dst.type)) : columns);
  const uint32_t each = length / scaling.groups;
  for (uint32_t group = 0; group < scaling.groups; ++group) {
    const auto part = [&](const Value& all) {
      return scaling.transposed ? all.Columns(group * each, each) : all.Rows(group * each, each);
    };
    const std::array factors = {std::pair(Op::kAdd, Factor(bench, scaling.offset, type, scaling, group)),
                                std::pair(Op::kMul, Factor(bench, scaling.scale, type, scaling, group))};
    bench.AssignScaled(part(result), part(x), factors);
  }
}

void LowerChoice(Core& core, const Local& dst, const Masking& masking, const Local* scratch) {
  CheckType(core, dst.type, kReals);
  const uint32_t rows = masking.shape.rows;
  const uint32_t columns = masking.shape.columns;
  const uint32_t needed = masking.bits ? CeilDiv(columns, 8) : columns;
  CheckLimit(core, "maskLastAxis", masking.mask_columns, needed, UINT32_MAX);
  Workbench bench(core, scratch);
  Value bits = bench.In(masking.mask, rows, needed, masking.mask_columns);
  if (!masking.bits) {
    const Value mask = std::exchange(bits, bench.Fresh(Type::kUint8, rows, CeilDiv(columns, 8)));
    bench.pieces().Issue({Op::kNotEqual, Pipe::kV, bits.operand(), mask.operand(), Operand::Immediate(mask.type, 0)});
  }
  const auto side = [&](const Term& term) {
    return (term.tensor != nullptr ? bench.In(*term.tensor, rows, columns) : bench.Scalar(dst.type, term.value))
        .Over(rows, columns);
  };
  const Value result = bench.Out(dst, rows, columns);
  bench.pieces().Issue({Op::kSelect, Pipe::kV, result.operand(), side(masking.on), side(masking.off), bits.operand()});
  if (masking.factor != 1) bench.Issue(Op::kMul, result, result, bench.Scalar(dst.type, masking.factor));
}

}  // namespace

void Evaluate(Call call, Formula formula, double parameter, const Local& dst, const Term& x, const Term& y,
              uint32_t count, const Local* scratch) {
  Serve<LowerFormula>(call, formula, parameter, dst, x, y, count, scratch);
}

void WriteProgression(Call call, const Local& dst, uint64_t first_bits, uint64_t step_bits, int32_t count) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  CheckArithmetic(core, Op::kIota, dst.type);
  if (count < 0) core.Fail(Kind::kOperand, "has count {}", count);
  Workbench bench(core, nullptr, false);
  bench.pieces().Issue({Op::kIota, Pipe::kV, bench.Out(dst, 1, count).operand(),
                        Operand::Immediate(dst.type, first_bits), Operand::Immediate(dst.type, step_bits)});
}

void QuantizeRows(Call call, const Local& dst, const Local& src, const Scaling& scaling, const Local* scratch) {
  Serve<LowerQuantization>(call, dst, src, scaling, scratch);
}

void DequantizeRows(Call call, const Local& dst, const Local& src, const Scaling& scaling, const Local* scratch) {
  Serve<LowerDequantization>(call, dst, src, scaling, scratch);
}

void ChooseByMask(Call call, const Local& dst, const Masking& masking, const Local* scratch) {
  Serve<LowerChoice>(call, dst, masking, scratch);
}

}  // namespace belay
