// Every conversion on every Highway target, against a search among the values that the destination type can hold.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "compute/kernels.h"

namespace belay::compute {
namespace {

using enum Type;
using Real = long double;  // holds every int64_t

constexpr int kTypes = Index(kInt4x2) + 1;

int BitsIn(Type type) { return static_cast<int>(8 * SizeOf(type) / ValuesPerElement(type)); }
bool IsInteger(Type type) { return type < kHalf || type == kInt4x2; }

struct Ieee {
  int exponent_bits;
  int mantissa_bits;
  int bias;
};

Ieee LayoutOf(Type type) {
  constexpr Ieee kLayouts[] = {{5, 10, 15}, {8, 7, 127}, {8, 23, 127}, {4, 3, 7}, {5, 2, 15},
                               {},          {},          {2, 1, 1},    {1, 2, 1}};
  return kLayouts[Index(type) - Index(kHalf)];
}

// The value of a code, were the format to go on without infinities and NaN.
Real Magnitude(Type type, uint64_t code) {
  if (type == kFloat8E8m0) return std::ldexp(1.0L, static_cast<int>(code) - 127);
  if (type == kHiFloat8) {
    // Each run of codes is one binade.
    constexpr int kEighths[] = {0, 1, -1, 2, 3, -2, -3};
    constexpr int kQuarters[] = {4, 5, 6, 7, -4, -5, -6, -7};
    const int at = static_cast<int>(code);
    if (at < 8) return at == 0 ? 0 : std::ldexp(1.0L, at - 23);
    if (at < 64) return std::ldexp(1 + at % 8 / 8.0L, kEighths[at / 8 - 1]);
    if (at < 96) return std::ldexp(1 + at % 4 / 4.0L, kQuarters[at / 4 - 16]);
    return std::ldexp(1 + at % 2 / 2.0L, at < 112 ? at / 2 - 40 : 48 - at / 2);
  }
  const auto [exponent_bits, mantissa_bits, bias] = LayoutOf(type);
  const int exponent = static_cast<int>(code >> mantissa_bits);
  const Real fraction = std::ldexp(static_cast<Real>(code & ((1U << mantissa_bits) - 1)), -mantissa_bits);
  return exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
}

// The code that follows the largest finite value.
uint64_t Overflow(Type type) {
  constexpr uint64_t kCodes[] = {0x7c00, 0x7f80, 0x7f800000, 0x7f, 0x7c, 0x6f, 0xff, 8, 8};
  return kCodes[Index(type) - Index(kHalf)];
}

Real ValueOf(Type type, uint64_t bits) {
  const int unused = 64 - BitsIn(type);
  if (IsInteger(type)) {
    const bool is_signed = type == kInt4x2 || Index(type) % 2 == 0;
    return is_signed ? static_cast<Real>(static_cast<int64_t>(bits << unused) >> unused) : bits;
  }
  if (type == kFloat8E8m0) return bits == 0xff ? NAN : Magnitude(type, bits);
  const uint64_t sign = uint64_t{1} << (BitsIn(type) - 1);
  const uint64_t code = bits & (sign - 1);
  Real value = Magnitude(type, code);
  if (code == Overflow(type)) value = type == kFloat8E4m3 ? NAN : INFINITY;
  if (type == kHiFloat8 ? bits == sign : code > Overflow(type)) value = NAN;
  return (bits & sign) != 0 ? -value : value;
}

// Whether a magnitude between two neighbours goes to the greater.
bool RoundsUp(Real magnitude, Real low, Real high, bool low_is_odd, bool negative, Rounding rounding) {
  if (magnitude <= low) return false;
  const Real middle = (low + high) / 2;
  switch (rounding) {
    case Rounding::kFloor:
      return negative;
    case Rounding::kCeil:
      return !negative;
    case Rounding::kTruncate:
      return false;
    case Rounding::kAway:
      return magnitude >= middle;
    case Rounding::kOdd:
      return !low_is_odd;
    default:
      return magnitude > middle || (magnitude == middle && low_is_odd);
  }
}

Real Integral(Real x, Rounding rounding) {
  if (!std::isfinite(x)) return x;
  const Real low = std::floor(std::abs(x));
  return std::copysign(low + RoundsUp(std::abs(x), low, low + 1, std::fmod(low, 2) != 0, x < 0, rounding), x);
}

Real ToInteger(Type to, Type from, Real x, Rounding rounding, bool saturate) {
  if (std::isnan(x)) return 0;
  const auto clamp = [&](Type type) {
    const uint64_t top = uint64_t{1} << (BitsIn(type) - 1);
    const Real lowest = std::min<Real>(ValueOf(type, top), 0);
    return std::clamp(Integral(x, rounding), lowest, lowest + 2.0L * top - 1);
  };
  if (saturate || (!IsInteger(from) && BitsIn(to) >= 32)) return clamp(to);
  const auto bits = static_cast<uint64_t>(static_cast<int64_t>(IsInteger(from) ? x : clamp(kInt32)));
  return ValueOf(to, bits & UINT64_MAX >> (64 - BitsIn(to)));
}

Real ToFloat(Type to, Real x, Rounding rounding, bool saturate) {
  const bool tiny = ValuesPerElement(to) == 2;
  if (std::isnan(x)) return tiny ? 0 : x;
  if (to == kHiFloat8 && rounding <= Rounding::kEven) rounding = Rounding::kAway;
  static const std::array<uint64_t, 128> tapered_order = [] {
    std::array<uint64_t, 128> codes;
    std::iota(codes.begin(), codes.end(), 0);
    std::ranges::sort(codes, {}, [](uint64_t code) { return Magnitude(kHiFloat8, code); });
    return codes;
  }();
  const auto code = [&](uint64_t rank) { return to == kHiFloat8 ? tapered_order[rank] : rank; };
  const uint64_t finite = to == kHiFloat8 ? 127 : Overflow(to);
  uint64_t low = 0;
  for (uint64_t high = finite; high - low > 1;) {
    const uint64_t middle = (low + high) / 2;
    (Magnitude(to, code(middle)) <= std::abs(x) ? low : high) = middle;
  }
  low += std::isinf(x) || RoundsUp(std::abs(x), Magnitude(to, code(low)), Magnitude(to, code(low + 1)),
                                   code(low) % 2 != 0, x < 0, rounding);
  if (low == finite && (tiny || (saturate && !HasArithmetic(to)))) --low;
  const Real magnitude = ValueOf(to, code(low));
  return to == kFloat8E8m0 || (to == kHiFloat8 && magnitude == 0) ? magnitude : std::copysign(magnitude, x);
}

Real Expected(Type to, Type from, Real x, Rounding rounding, bool saturate) {
  if (IsInteger(to)) return ToInteger(to, from, x, rounding, saturate);
  return to == kFloat && from == kFloat ? Integral(x, rounding) : ToFloat(to, x, rounding, saturate);
}

// Random bits, with runs of ones and zeros that make ties, extremes, subnormals, infinities and NaN common.
std::vector<uint64_t> Samples(Type type, size_t count, std::mt19937_64& random) {
  std::vector<uint64_t> samples(count);
  const int width = BitsIn(type);
  for (uint64_t& bits : samples) {
    bits = random();
    if (type == kFloat && random() % 2 == 0) bits = (bits & 0x807fffff) | (100 + random() % 64) << 23;
    for (uint64_t runs = random() % 4; runs > 0; --runs) {
      const uint64_t low = (uint64_t{1} << random() % width) - 1;
      const uint64_t run = random() % 3 != 0 ? low : ~low;
      bits = random() % 2 == 0 ? bits | run : bits & ~run;
    }
    bits &= UINT64_MAX >> (64 - width);
  }
  return samples;
}

uint64_t BitsAt(const std::vector<uint8_t>& memory, Type type, size_t index) {
  if (BitsIn(type) == 4) return memory[index / 2] >> index % 2 * 4 & 0xf;
  uint64_t bits = 0;
  std::memcpy(&bits, &memory[index * SizeOf(type)], SizeOf(type));
  return bits;
}

void CheckPair(Type to, Type from, Rounding rounding, bool saturate, std::mt19937_64& random) {
  constexpr uint8_t kUntouched = 0xa5;
  size_t count = random() % 8 == 0 ? 513 + random() % 64 : 1 + random() % 160;
  if (BitsIn(to) == 4) count += count % 2;
  const std::vector<uint64_t> samples = Samples(from, count, random);
  std::vector<uint8_t> input(count * 8 + kReadSlack);
  std::vector<Real> expected;
  for (size_t i = 0; i < count; ++i) {
    if (BitsIn(from) == 4) input[i / 2] |= samples[i] << i % 2 * 4;
    if (BitsIn(from) > 4) std::memcpy(&input[i * SizeOf(from)], &samples[i], SizeOf(from));
    expected.push_back(Expected(to, from, ValueOf(from, samples[i]), rounding, saturate));
  }
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const size_t bytes = count * BitsIn(to) / 8;
    std::vector<uint8_t> output(bytes + 1, kUntouched);
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    Convert(to, from, rounding, saturate, Rows::Flat(output.data(), input.data(), count / ValuesPerElement(to)));
    hwy::SetSupportedTargetsForTest(0);
    ASSERT_EQ(output[bytes], kUntouched);
    for (size_t i = 0; i < count; ++i) {
      const Real got = ValueOf(to, BitsAt(output, to, i));
      if (std::isnan(got) && std::isnan(expected[i])) continue;
      if (got == expected[i] && (IsInteger(to) || std::signbit(got) == std::signbit(expected[i]))) continue;
      FAIL() << kTypeNames[Index(from)] << " " << ValueOf(from, samples[i]) << " to " << kTypeNames[Index(to)]
             << " gave " << got << ", not " << expected[i] << "; rounding " << Index(rounding) << ", saturation "
             << saturate << ", " << hwy::TargetName(target);
    }
  }
}

TEST(Convert, EveryPairOfTypesInEveryMode) {
  std::mt19937_64 random(1);
  for (int pair = 0; pair < kTypes * kTypes; ++pair) {
    const auto to = static_cast<Type>(pair / kTypes);
    const auto from = static_cast<Type>(pair % kTypes);
    if (!Supports(Op::kConvert, to) || !Supports(Op::kConvert, from)) continue;
    for (int mode = 0; mode < 2 * (Index(Rounding::kOdd) + 1); ++mode) {
      CheckPair(to, from, static_cast<Rounding>(mode / 2), mode % 2 != 0, random);
    }
  }
}

template <typename T>
void CheckScalars() {
  std::mt19937_64 random(2);
  const auto same = [](T got, Real exact) {
    const Real expected = ToFloat(kTypeOf<T>, exact, Rounding::kEven, false);
    const Real value = ValueOf(kTypeOf<T>, got.bits());
    return std::isnan(value) ? std::isnan(expected)
                             : value == expected && std::signbit(value) == std::signbit(expected);
  };
  const std::vector<uint64_t> samples = Samples(kTypeOf<T>, 20000, random);
  const std::vector<uint64_t> floats = Samples(kFloat, samples.size(), random);
  for (size_t i = 1; i < samples.size(); ++i) {
    const T a = T::FromBits(samples[i - 1]);
    const T b = T::FromBits(samples[i]);
    const Real x = ValueOf(kTypeOf<T>, a.bits());
    const Real y = ValueOf(kTypeOf<T>, b.bits());
    ASSERT_TRUE(same(static_cast<float>(a), x) && same(a + b, x + y) && same(a - b, x - y) && same(a * b, x * y) &&
                same(a / b, x / y) && same(-a, -x) && (a < b) == (x < y))
        << x << " and " << y;
    ASSERT_TRUE(same(std::bit_cast<float>(static_cast<uint32_t>(floats[i])), ValueOf(kFloat, floats[i]))) << floats[i];
  }
}

TEST(Convert, ScalarHalfRoundsAfterEveryOperation) { CheckScalars<Half>(); }
TEST(Convert, ScalarBfloat16RoundsAfterEveryOperation) { CheckScalars<Bfloat16>(); }

}  // namespace
}  // namespace belay::compute
