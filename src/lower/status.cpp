// The status register, whose bits tell whether a core's arithmetic has met or made a value out of range.
//
// The kernels of src/compute raise no flags, so elementwise results are worked out again here, exactly and slowly.
#include <cmath>
#include <cstring>

#include "lower/system.h"
#include "lower/type_rules.h"

namespace belay {
namespace {

using namespace lower;

enum Bit {
  kOverflow = 5,
  kUnderflow = 6,
  kNegativeToUnsigned = 7,
  kCubeOverflow = 10,
  kVectorInputNotFinite = 14,
  kCubeInputNotFinite = 15,
};

// An operand's elements in order. Memory that nothing has written reads as 0, and so sets no bit.
std::vector<double> Values(const Operand& operand, const std::byte* data) {
  const uint32_t size = SizeOf(operand.type);
  std::vector<double> values;
  operand.ForEachRun([&](Range run) {
    for (uint64_t at = run.begin; at != run.end; at += size) {
      uint64_t bits = 0;
      std::memcpy(&bits, data + (at - operand.address), size);
      const uint32_t unused = 64 - 8 * size;
      if (!IsFloat(operand.type)) {
        values.push_back(IsSigned(operand.type) ? static_cast<double>(static_cast<int64_t>(bits << unused) >> unused)
                                                : static_cast<double>(bits));
      } else if (bits == kPoisonWord >> (unused - 32)) {
        values.push_back(0);
      } else {
        values.push_back(operand.type == Type::kHalf
                             ? static_cast<float>(Half::FromBits(bits))
                             : std::bit_cast<float>(static_cast<uint32_t>(bits << (unused - 32))));
      }
    }
  });
  return values;
}

bool AllFinite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

double LeastMagnitude(const std::vector<double>& values) {
  double least = INFINITY;
  for (const double value : values) least = value != 0 ? std::min(least, std::abs(value)) : least;
  return least;
}

// 0 for an operation that cannot leave its type's range.
double Exact(Op op, double a, double b, double c) {
  constexpr double kFarthestExponent = 700;
  switch (op) {
    case Op::kConvert:
      return a;
    case Op::kAdd:
      return a + b;
    case Op::kSub:
      return a - b;
    case Op::kMul:
      return a * b;
    case Op::kDiv:
      return a / b;
    case Op::kMulAdd:
      return a * b + c;
    case Op::kLeakyRelu:
      return a < 0 ? a * b : a;
    case Op::kReciprocal:
      return 1 / a;
    case Op::kExp:
      return std::exp(std::clamp(a, -kFarthestExponent, kFarthestExponent));
    default:
      return 0;
  }
}

double Rounded(Type type, double value) {
  const auto single = static_cast<float>(value);
  if (type == Type::kFloat) return single;
  return type == Type::kHalf ? static_cast<float>(Half(single)) : static_cast<float>(Bfloat16(single));
}

class Status : public machine::Probe {
 public:
  explicit Status(Core& core) : core_(core) {}

  uint64_t Read() const {
    if (tiny_products_) core_.Fail(Kind::kUnsupported, "after products that may underflow in the cube is not in belay");
    return bits_;
  }

  void Before(const Instruction& instruction, const compute::Rows& rows) override {
    const Op op = instruction.op;
    const bool cube = op == Op::kMmad;
    // A copy into the latch is the first step of a calculation.
    const bool computes = op <= Op::kPow || op == Op::kConvert || IsComparison(op) || IsReduction(op) ||
                          (op == Op::kCopy && instruction.dst.space == Space::kLatch);
    sums_finite_values_ = false;
    if (!cube && !(instruction.pipe == Pipe::kV && computes)) return;
    Sources sources;
    bool finite = true;
    for (int i = 0; i < instruction.sources; ++i) {
      const Operand& src = instruction.src[i];
      if (HasArithmetic(src.type)) sources[i] = Values(src, rows.src[i].data);
      if (AllFinite(sources[i])) continue;
      finite = false;
      // The latch also holds infinities of belay's own, in the lanes that a mask leaves out.
      if (cube || src.space != Space::kLatch) Set(cube ? kCubeInputNotFinite : kVectorInputNotFinite);
    }
    sums_finite_values_ = finite && (cube || op == Op::kReduceSum);
    tiny_products_ = tiny_products_ || (cube && LeastMagnitude(sources[0]) * LeastMagnitude(sources[1]) < 0x1p-149);
    if (IsElementwise(op) && !sources[0].empty()) CheckResults(instruction, sources);
  }

  void After(const Instruction& instruction, const compute::Rows& rows) override {
    if (!sums_finite_values_) return;
    const bool cube = instruction.op == Op::kMmad;
    for (const double sum : Values(instruction.dst, rows.dst)) {
      // The cube's integers saturate.
      if (IsFloat(instruction.dst.type) ? !std::isfinite(sum) : sum == INT32_MAX || sum == INT32_MIN)
        Set(cube ? kCubeOverflow : kOverflow);
    }
  }

 private:
  using Sources = std::array<std::vector<double>, Instruction::kMaxSources>;

  void Set(Bit bit) { bits_ |= uint64_t{1} << bit; }

  void CheckResults(const Instruction& instruction, const Sources& sources) {
    const Operand& dst = instruction.dst;
    const Type type = dst.type;
    const uint64_t count = dst.elements() * dst.count[0] * dst.count[1] * dst.count[2];
    const double limit = std::ldexp(1, 8 * static_cast<int>(SizeOf(type)) - 1);
    for (uint64_t i = 0; i < count && HasArithmetic(type); ++i) {
      // A source with fewer elements repeats each of them.
      const auto at = [&](int source) {
        return sources[source].empty() ? 0 : sources[source][i * sources[source].size() / count];
      };
      const double exact = Exact(instruction.op, at(0), at(1), at(2));
      if (instruction.op == Op::kConvert && IsFloat(instruction.src[0].type) && !IsSigned(type) && exact < 0)
        Set(kNegativeToUnsigned);
      if (!std::isfinite(at(0) + at(1) + at(2) + exact) || exact == 0) continue;
      if (IsFloat(type)) {
        if (std::isinf(Rounded(type, exact))) Set(kOverflow);
        if (Rounded(type, exact) == 0) Set(kUnderflow);
      } else if (kNumbers.Has(type) && (exact >= limit || exact < -limit) &&
                 (instruction.op != Op::kConvert || instruction.src[0].space == Space::kLatch)) {
        Set(kOverflow);  // saturating arithmetic ends in a conversion from the latch
      }
    }
  }

  Core& core_;
  uint64_t bits_ = 0;
  bool sums_finite_values_ = false;
  bool tiny_products_ = false;
};

}  // namespace

void lower::KeepStatus(Core& core) { core.probe<Status>(); }

uint64_t StatusRegister(Call call) { return Core::Enter(call).probe<Status>().Read(); }

}  // namespace belay
