// The vector unit's instructions on every Highway target, against scalar arithmetic.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "compute/compute.h"
#include "compute/targets.h"

namespace belay::compute {
namespace {

using enum Op;
using enum Type;

constexpr std::array kReals = {kHalf, kBfloat16, kFloat};
constexpr std::array kIntegers = {kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64};
constexpr std::array<size_t, 4> kLengths = {1, 7, 64, 333};
constexpr std::byte kUntouched{0xa5};

std::mt19937_64 random_bits(1);

// Elements of one type, followed by slack that no instruction may write.
struct Array {
  Type type;
  size_t count;
  std::vector<std::byte> bytes = std::vector(count * SizeOf(type) + kReadSlack, kUntouched);

  uint64_t bits(size_t i) const {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[i * SizeOf(type)], SizeOf(type));
    return value;
  }
  void SetBits(size_t i, uint64_t value) { std::memcpy(&bytes[i * SizeOf(type)], &value, SizeOf(type)); }
  bool bit(size_t i) const { return (std::to_integer<int>(bytes[i / 8]) >> i % 8 & 1) != 0; }

  __int128_t integer(size_t i) const {
    const int unused = 64 - 8 * static_cast<int>(SizeOf(type));
    return IsSigned(type) ? __int128_t{static_cast<int64_t>(bits(i) << unused) >> unused} : __int128_t{bits(i)};
  }
  double real(size_t i) const {
    if (!IsFloat(type)) return static_cast<double>(integer(i));
    if (type == kHalf) return static_cast<float>(Half::FromBits(bits(i)));
    return std::bit_cast<float>(static_cast<uint32_t>(bits(i) << (type == kFloat ? 0 : 16)));
  }
  void Set(size_t i, double value) {
    SetBits(i, type == kHalf       ? Half(value).bits()
               : type == kBfloat16 ? Bfloat16(value).bits()
               : type == kFloat    ? BitsOf(static_cast<float>(value))
                                   : static_cast<uint64_t>(static_cast<int64_t>(value)));
  }

  Operand operand() const { return Operand::In(Space::kUb, type, Region::Of(0, count * SizeOf(type))); }
  bool SlackIsIntact() const {
    return std::all_of(bytes.end() - kReadSlack, bytes.end(), [](std::byte one) { return one == kUntouched; });
  }
};

double Rounded(Type type, double value) {
  Array one = {type, 1};
  one.Set(0, value);
  return one.real(0);
}

// A third each of special values, moderate ones, and any bits at all.
Array Random(Type type, size_t count) {
  constexpr std::array<double, 12> kSpecial = {0, -0.0, 1, -1, 2, -2, 0.5, INFINITY, -INFINITY, NAN, 6e-8, 1e-40};
  Array array = {type, count};
  for (size_t i = 0; i < count; ++i) {
    const uint64_t choice = random_bits() % 3;
    if (choice == 0) array.Set(i, kSpecial[random_bits() % (IsFloat(type) ? kSpecial.size() : 6)]);
    if (choice == 1) array.Set(i, std::uniform_real_distribution(-20.0, 20.0)(random_bits));
    if (choice == 2) array.SetBits(i, random_bits());
  }
  return array;
}

void RunOn(const Instruction& instruction, Array& dst, std::initializer_list<const Array*> sources) {
  Pointers pointers = {dst.bytes.data(), {}};
  std::ranges::transform(sources, pointers.src.begin(), [](const Array* one) { return one->bytes.data(); });
  Execute(instruction, pointers);
  EXPECT_TRUE(dst.SlackIsIntact());
}

testing::AssertionResult Near(Type type, double got, double want, double ulps) {
  const double rounded = Rounded(type, want);
  const int mantissa = type == kHalf ? 10 : type == kBfloat16 ? 7 : 23;
  const double ulp = std::ldexp(1.0, std::max(std::ilogb(want), type == kHalf ? -14 : -126) - mantissa);
  if (std::isnan(want) ? std::isnan(got) : got == rounded || std::abs(got - want) <= ulps * ulp) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << got << " is not " << want;
}

double Larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? NAN : std::max(a, b); }

double Digamma(double x) {
  if (x == 0) return std::copysign(INFINITY, -x);
  if (x < 0) return x == std::floor(x) ? NAN : Digamma(1 - x) - M_PI / std::tan(M_PI * (x - std::round(x)));
  if (x < 1e4) {
    double sum = 0;
    for (; x < 200; ++x) sum += 1 / x;
    return std::log(x) - 0.5 / x - 1 / (12 * x * x) + 1 / (120 * x * x * x * x) - sum;
  }
  return std::log(x) - 0.5 / x;
}

struct RealCase {
  Op op;
  double ulps;
  double (*want)(double, double);
  double largest = INFINITY;  // of the arguments that have a promise
};

#define F(...) [](double a, [[maybe_unused]] double b) -> double { return __VA_ARGS__; }
const RealCase kRealCases[] = {
    {kAbs, 0, F(std::abs(a))},
    {kNeg, 0, F(-a)},
    {kRelu, 0, F(Larger(a, 0))},
    {kExp, 2, F(std::exp(a))},
    {kLn, 3, F(std::log(a))},
    {kSqrt, 0, F(std::sqrt(a))},
    {kRsqrt, 2, F(1 / std::sqrt(a))},
    {kReciprocal, 0, F(1 / a)},
    {kAdd, 0, F(a + b)},
    {kSub, 0, F(a - b)},
    {kMul, 0, F(a* b)},
    {kDiv, 0, F(a / b)},
    {kMax, 0, F(Larger(a, b))},
    {kMin, 0, F(-Larger(-a, -b))},
    {kLeakyRelu, 0, F(a < 0 ? a * b : a)},
    {kSin, 1, F(std::sin(a)), 65504},
    {kCos, 1, F(std::cos(a)), 65504},
    {kTan, 1, F(std::tan(a)), 65504},
    {kAsin, 1, F(std::asin(a))},
    {kAcos, 1, F(std::acos(a))},
    {kAtan, 1, F(std::atan(a))},
    {kSinh, 1, F(std::sinh(a))},
    {kCosh, 1, F(std::cosh(a))},
    {kTanh, 1, F(std::tanh(a))},
    {kAsinh, 1, F(std::asinh(a))},
    {kAcosh, 1, F(std::acosh(a))},
    {kAtanh, 1, F(std::atanh(a))},
    {kErf, 3, F(std::erf(a))},
    {kErfc, 3, F(std::erfc(a))},
    {kLgamma, 1, F(std::lgamma(a))},
    {kDigamma, 1, F(Digamma(a))},
    {kLog2, 1, F(std::log2(a))},
    {kLog10, 1, F(std::log10(a))},
    {kSigmoid, 1, F(1 / (1 + std::exp(-a)))},
    {kSign, 0, F((a > 0) - (a < 0))},
    {kFmod, 0, F(std::fmod(a, b))},
    {kRemainder, 1, F(std::fmod(a, b) + (std::fmod(a, b) != 0 && (a < 0) != (b < 0) ? b : 0))},
    {kPow, 1, F(std::pow(a, b))},
};
#undef F

TEST(Elementwise, MatchesTheHostOnReals) {
  ForEachTarget([] {
    for (const auto& [op, ulps, want, largest] : kRealCases) {
      for (const Type type : kReals) {
        for (const size_t length : kLengths) {
          const Array a = Random(type, length), b = Random(type, length);
          Array dst = {type, length};
          Instruction instruction(op, Pipe::kV, dst.operand(), a.operand(), b.operand());
          const bool splat = instruction.src[1].splat = length == 64;
          RunOn(instruction, dst, {&a, &b});
          for (size_t i = 0; i < length; ++i) {
            const double x = a.real(i), y = b.real(splat ? 0 : i);
            if (std::isfinite(x) && std::abs(x) > largest) continue;
            const auto near = Near(type, dst.real(i), want(x, y), ulps);
            EXPECT_TRUE(near) << "op " << Index(op) << " on " << Name(type) << " " << x << ", " << y;
            if (!near) break;
          }
        }
      }
    }
  });
}

__int128_t IntegerResult(Op op, __int128_t a, __int128_t b, __int128_t c, int width) {
  const auto times = [](__int128_t x, __int128_t y) { return static_cast<uint64_t>(x) * static_cast<uint64_t>(y); };
  const bool too_far = b < 0 || b >= width;
  // clang-format off
  switch (op) {
    case kAbs: return a < 0 ? -a : a;
    case kNeg: return -a;
    case kNot: return ~a;
    case kRelu: return a < 0 ? 0 : a;
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return times(a, b);
    case kDiv: return b == 0 ? -1 : a / b;
    case kMax: return std::max(a, b);
    case kMin: return std::min(a, b);
    case kAnd: return a & b;
    case kOr: return a | b;
    case kXor: return a ^ b;
    case kShiftLeft: return too_far ? 0 : static_cast<uint64_t>(a) << static_cast<int>(b);
    case kShiftRight: return a >> static_cast<int>(too_far ? width : b);
    case kLeakyRelu: return a < 0 ? times(a, b) : a;
    case kMulAdd: return times(a, b) + c;
    case kFmod: return b == 0 ? -1 : a % b;
    case kRemainder: return b == 0 ? -1 : (a % b + b) % b;
    default: break;
  }
  // clang-format on
  if (b < 0 && a != 1 && a != -1) return 0;
  if (b < 0) return IntegerResult(kPow, a, -b, 0, width);
  return b == 0 ? 1 : times(IntegerResult(kPow, times(a, a), b / 2, 0, width), b % 2 == 0 ? 1 : a);
}

TEST(Elementwise, WrapsOnIntegers) {
  ForEachTarget([] {
    for (const Op op : {kAbs, kNeg, kNot, kRelu,      kAdd,        kSub,       kMul,    kDiv,  kMax,       kMin,
                        kAnd, kOr,  kXor, kShiftLeft, kShiftRight, kLeakyRelu, kMulAdd, kFmod, kRemainder, kPow}) {
      for (const Type type : kIntegers) {
        ASSERT_EQ(Supports(op, type), IsSigned(type) || (op > kRelu && op != kLeakyRelu) || op == kNot);
        if (!Supports(op, type)) continue;
        const Array a = Random(type, 333), b = Random(type, 333), c = Random(type, 333);
        Array dst = {type, 333}, want = dst;
        RunOn({op, Pipe::kV, dst.operand(), a.operand(), b.operand(), c.operand()}, dst, {&a, &b, &c});
        for (size_t i = 0; i < a.count; ++i) {
          want.SetBits(i, IntegerResult(op, a.integer(i), b.integer(i), c.integer(i), 8 * SizeOf(type)));
        }
        EXPECT_TRUE(dst.bytes == want.bytes) << "op " << Index(op) << " on " << Name(type);
      }
    }
  });
}

TEST(Elementwise, RanksNegativeZeroBelowZero) {
  ForEachTarget([] {
    Array a = {kFloat, 2}, b = a, dst = a;
    a.Set(0, 0.0), a.Set(1, -0.0), b.Set(0, -0.0), b.Set(1, 0.0);
    for (const Op op : {kMax, kMin}) {
      RunOn({op, Pipe::kV, dst.operand(), a.operand(), b.operand()}, dst, {&a, &b});
      for (const size_t i : {0, 1}) EXPECT_EQ(std::signbit(dst.real(i)), op == kMin);
    }
  });
}

// Most rows hold only values that the way without a division takes.
TEST(Elementwise, DividesByOneValueExactly) {
  ForEachTarget([] {
    for (int row = 0; row < 3000; ++row) {
      Array a = Random(kFloat, 100), b = Random(kFloat, 1), dst = a;
      const auto within = [](int most) {
        return (random_bits() & 0x807fffff) | (127 - most + random_bits() % (2 * most)) << 23;
      };
      for (size_t i = row % 4 == 0 ? 40 : 0; i < a.count; ++i) a.SetBits(i, within(64 + row % 3));
      if (row % 8 != 1) b.SetBits(0, within(34) | (row % 5 == 0 ? 0x7fffff : 0));
      Operand divisor = b.operand();
      divisor.splat = true;
      RunOn({kDiv, Pipe::kV, dst.operand(), a.operand(), divisor}, dst, {&a, &b});
      for (size_t i = 0; i < a.count; ++i) {
        const auto want = static_cast<float>(a.real(i) / b.real(0));
        ASSERT_TRUE(std::isnan(want) ? std::isnan(dst.real(i)) : dst.bits(i) == BitsOf(want))
            << a.real(i) << " / " << b.real(0);
      }
    }
  });
}

// Lane by lane over the repeats, then as a tree over neighbours.
double TreeReduce(Op op, const Array& values) {
  const auto combine = [&](double a, double b) { return Rounded(values.type, op == kReduceSum ? a + b : a * b); };
  std::vector<double> lanes(kRepeatBytes / SizeOf(values.type), op == kReduceSum ? 0 : 1);
  for (size_t i = 0; i < values.count; ++i) lanes[i % lanes.size()] = combine(lanes[i % lanes.size()], values.real(i));
  for (size_t nodes = lanes.size() / 2; nodes > 0; nodes /= 2) {
    for (size_t i = 0; i < nodes; ++i) lanes[i] = combine(lanes[2 * i], lanes[2 * i + 1]);
  }
  return lanes[0];
}

TEST(Reduce, RoundsEachNodeOfATree) {
  ForEachTarget([] {
    for (const Type type : kReals) {
      for (const size_t length : kLengths) {
        Array values = {type, length}, dst = {type, 1};
        for (size_t i = 0; i < length; ++i) values.Set(i, std::uniform_real_distribution(0.9, 1.1)(random_bits));
        for (const Op op : {kReduceSum, kReduceProduct}) {
          RunOn({op, Pipe::kV, dst.operand(), values.operand()}, dst, {&values});
          EXPECT_EQ(dst.real(0), TreeReduce(op, values)) << Name(type) << " " << length;
        }
      }
    }
  });
}

TEST(Reduce, FindsTheFirstExtremeOrNan) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kFloat, kInt8, kUint8, kInt16, kUint32, kInt64}) {
      for (const size_t length : {1, 3, 7, 9, 64, 333}) {
        const Array values = Random(type, length);
        for (const double sign : {1.0, -1.0}) {
          size_t best = 0;
          for (size_t i = 0; i < length && !std::isnan(values.real(best)); ++i) {
            if (!(sign * values.real(i) <= sign * values.real(best))) best = i;
          }
          Array value = {type, 1}, index = {kUint32, 1};
          RunOn({sign > 0 ? kReduceMax : kReduceMin, Pipe::kV, value.operand(), values.operand()}, value, {&values});
          RunOn({sign > 0 ? kArgMax : kArgMin, Pipe::kV, index.operand(), values.operand()}, index, {&values});
          EXPECT_TRUE(std::isnan(values.real(best)) ? std::isnan(value.real(0)) : value.real(0) == values.real(best));
          EXPECT_EQ(index.bits(0), best) << Name(type) << " " << length;
        }
      }
    }
  });
}

TEST(Bits, CompareIsFalseForNan) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kBfloat16, kFloat, kInt8, kUint16, kInt32, kInt64}) {
      for (const size_t length : kLengths) {
        const Array a = Random(type, length), b = Random(type, length);
        for (int mode = 0; mode < 6; ++mode) {
          Array bits = {kUint8, CeilDiv(length, 8)};
          RunOn({static_cast<Op>(Index(kLess) + mode), Pipe::kV, bits.operand(), a.operand(), b.operand()}, bits,
                {&a, &b});
          for (size_t i = 0; i < 8 * bits.count; ++i) {
            const double x = a.real(i), y = b.real(i);
            const std::array holds = {(x < y), (x > y), x == y, x <= y, x >= y, (x < y) || (x > y)};
            ASSERT_EQ(bits.bit(i), i < length && holds[mode]) << Name(type) << " mode " << mode << " at " << i;
          }
        }
      }
    }
  });
}

TEST(Bits, SelectAndCompressFollowTheMask) {
  ForEachTarget([] {
    for (const Type type : {kUint8, kHalf, kFloat, kInt64}) {
      for (const size_t length : kLengths) {
        const Array a = Random(type, length), b = Random(type, length), bits = Random(kUint8, length);
        Array dst = {type, length};
        Instruction select(kSelect, Pipe::kV, dst.operand(), a.operand(), b.operand(), bits.operand());
        select.first_bit = length % 8;
        RunOn(select, dst, {&a, &b, &bits});
        std::vector<uint64_t> kept;
        for (size_t i = 0; i < length; ++i) {
          ASSERT_EQ(dst.bits(i), (bits.bit(select.first_bit + i) ? a : b).bits(i));
          if (bits.bit(i)) kept.push_back(a.bits(i));
        }
        if (!Supports(kCompress, type)) continue;
        Array packed = {type, kept.size()};
        RunOn({kCompress, Pipe::kV, packed.operand(), a.operand(), bits.operand()}, packed, {&a, &bits});
        for (size_t i = 0; i < kept.size(); ++i) ASSERT_EQ(packed.bits(i), kept[i]);
      }
    }
  });
}

TEST(Gather, ScalesAndShiftsItsOffsets) {
  ForEachTarget([] {
    for (const Type type : {kUint8, kHalf, kFloat}) {
      for (const size_t length : kLengths) {
        const Array table = Random(type, 50);
        Array offsets = {kUint32, length}, dst = {type, length}, scale = {kUint32, 1}, origin = scale;
        for (size_t i = 0; i < length; ++i) offsets.SetBits(i, 10 + random_bits() % table.count);
        scale.SetBits(0, SizeOf(type)), origin.SetBits(0, 10 * SizeOf(type));
        RunOn({kGather, Pipe::kV, dst.operand(), table.operand(), offsets.operand(), scale.operand(), origin.operand()},
              dst, {&table, &offsets, &scale, &origin});
        for (size_t i = 0; i < length; ++i) ASSERT_EQ(dst.bits(i), table.bits(offsets.bits(i) - 10));
      }
    }
  });
}

TEST(Iota, CountsInSteps) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kFloat, kInt16, kInt32}) {
      Array dst = {type, 1500}, terms = {type, 2};
      terms.Set(0, -700), terms.Set(1, 3);
      RunOn({kIota, Pipe::kV, dst.operand(), Operand::Immediate(type, terms.bits(0)),
             Operand::Immediate(type, terms.bits(1))},
            dst, {});
      for (size_t i = 0; i < dst.count; ++i) ASSERT_EQ(dst.real(i), Rounded(type, -700 + 3 * static_cast<double>(i)));
    }
  });
}

TEST(Sort, IsDescendingAndStableThroughAMerge) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kFloat}) {
      Array scores = Random(type, 96), indices = {kUint32, 96}, runs = {kUint64, 96}, merged = runs;
      std::vector<uint32_t> order(96);
      std::iota(order.begin(), order.end(), 0);
      for (const uint32_t i : order) {
        indices.SetBits(i, i);
        if (std::isnan(scores.real(i))) scores.Set(i, 3);
      }
      const auto by32 = [](const Array& array) {
        return Operand::In(Space::kUb, array.type,
                           Region::Of(0, 32 * SizeOf(array.type), {3, 32 * SizeOf(array.type)}));
      };
      RunOn({kSort32, Pipe::kV, by32(runs), by32(scores), by32(indices)}, runs, {&scores, &indices});
      const Operand list = Operand::In(Space::kUb, type, Region::Of(0, 256));
      Execute({kMerge, Pipe::kV, Operand::In(Space::kUb, type, Region::Of(0, 768)), list, list, list},
              {merged.bytes.data(), {&runs.bytes[0], &runs.bytes[256], &runs.bytes[512]}});
      std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return scores.real(i); });
      for (size_t i = 0; i < order.size(); ++i)
        ASSERT_EQ(merged.bits(i), uint64_t{order[i]} << 32 | scores.bits(order[i]));
    }
  });
}

}  // namespace
}  // namespace belay::compute
