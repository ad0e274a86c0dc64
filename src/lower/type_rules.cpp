#include "lower/type_rules.h"

#include <algorithm>

namespace belay::lower {
namespace {

using enum Type;

constexpr Types kIntegers = {kInt16, kUint16, kInt32, kUint32};

constexpr Types TypesOn2201(Op op) {
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kMax:
    case Op::kMin:
    case Op::kNeg:
    case Op::kIota:
    case Op::kReduceSum:
    case Op::kReduceMax:
    case Op::kReduceMin:
      return kNumbers;
    case Op::kRelu:
      return kReals | Types{kInt32};
    // Bit operations work on any integer as pairs of bytes.
    case Op::kNot:
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
      return kIntegers | kBytes;
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return kIntegers;
    case Op::kFill:
      return kWords;
    case Op::kCopy:
      return kWords | kBytes | Types{kInt64, kUint64};
    default:
      return kReals;
  }
}

constexpr uint32_t Mode(Rounding rounding) { return 1U << Index(rounding); }

constexpr uint32_t kExact = Mode(Rounding::kNone);
constexpr uint32_t kRounded = Mode(Rounding::kEven) | Mode(Rounding::kFloor) | Mode(Rounding::kCeil) |
                              Mode(Rounding::kAway) | Mode(Rounding::kTruncate);

struct Conversion {
  Type from;
  Types to;
  uint32_t modes;
};

constexpr auto kConversionsOn2201 = std::to_array<Conversion>({
    {kInt4x2, {kHalf}, kExact},
    {kInt8, {kHalf}, kExact},
    {kUint8, {kHalf}, kExact},
    {kInt16, {kHalf}, kExact | kRounded},
    {kInt16, {kFloat}, kExact},
    {kHalf, {kInt4x2, kInt8, kUint8}, kExact | kRounded},
    {kHalf, {kInt16, kInt32}, kRounded},
    {kHalf, {kFloat}, kExact},
    {kBfloat16, {kInt32}, kRounded},
    {kBfloat16, {kFloat}, kExact},
    {kInt32, {kInt16, kInt64}, kExact},
    {kInt32, {kHalf}, UINT32_MAX},
    {kInt32, {kFloat}, kExact | kRounded},
    {kFloat, {kInt16, kBfloat16, kInt32, kFloat, kInt64}, kRounded},
    {kFloat, {kHalf}, kExact | kRounded | Mode(Rounding::kOdd)},
    {kInt64, {kInt32}, kExact},
    {kInt64, {kFloat}, kRounded},
});

}  // namespace

void CheckType(Core& core, Type type, Types on_2201) {
  if (core.soc().arch == Arch::k2201 && !on_2201.Has(type)) {
    core.Error(Kind::kOperand, "does not take {} on {}", Name(type), core.soc().name);
  }
}

void CheckArithmetic(Core& core, Op op, Type type) {
  const Types taken = TypesOn2201(op);
  if (taken.Has(type)) return;
  if (compute::Supports(op, type)) return CheckType(core, type, taken);
  if (core.soc().arch == Arch::k2201) core.Fail(Kind::kOperand, "does not take {} on {}", Name(type), core.soc().name);
  core.Fail(Kind::kUnsupported, "on {} is not in belay", Name(type));
}

void CheckConversion(Core& core, Type to, Type from, Rounding rounding) {
  if (!compute::Supports(Op::kConvert, to) || !compute::Supports(Op::kConvert, from)) {
    core.Fail(Kind::kOperand, "cannot convert {} to {}", Name(from), Name(to));
  }
  if (core.soc().arch != Arch::k2201 || !core.checked()) return;
  const auto* rule = std::ranges::find_if(kConversionsOn2201,
                                          [&](const Conversion& one) { return one.from == from && one.to.Has(to); });
  if (rule == kConversionsOn2201.end()) {
    core.Error(Kind::kOperand, "cannot convert {} to {} on {}", Name(from), Name(to), core.soc().name);
  } else if ((rule->modes & Mode(rounding)) == 0 && core.call().dialect == Dialect::kAscendC) {
    // PTO picks a mode that exists.
    constexpr std::array kNames = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    core.Error(Kind::kOperand, "cannot convert {} to {} with CAST_{} on {}", Name(from), Name(to),
               kNames[Index(rounding)], core.soc().name);
  }
}

}  // namespace belay::lower
