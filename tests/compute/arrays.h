// Arrays of any element type, for running instructions on.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "compute/shortcuts.h"
#include "compute/targets.h"

namespace belay::compute {

using enum Op;
using enum Type;

constexpr std::array kReals = {kHalf, kBfloat16, kFloat};
constexpr std::array kIntegers = {kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64};
constexpr std::array<size_t, 4> kLengths = {1, 7, 64, 333};
constexpr std::byte kUntouched{0xa5};

inline std::mt19937_64 random_bits(1);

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
  Operand InRows(uint32_t rows) const {
    const uint64_t each = count / rows * SizeOf(type);
    return Operand::In(Space::kUb, type, Region::Of(0, each, {rows, each}));
  }
  Array Row(size_t row, size_t length) const {
    Array one = {type, length};
    std::memcpy(one.bytes.data(), &bytes[row * length * SizeOf(type)], length * SizeOf(type));
    return one;
  }
  bool SlackIsIntact() const {
    return std::all_of(bytes.end() - kReadSlack, bytes.end(), [](std::byte one) { return one == kUntouched; });
  }
};

inline double Rounded(Type type, double value) {
  Array one = {type, 1};
  one.Set(0, value);
  return one.real(0);
}

// A third each of special values, moderate ones, and any bits at all.
inline Array Random(Type type, size_t count) {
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

inline void RunOn(const Instruction& instruction, Array& dst, std::initializer_list<const Array*> sources) {
  Pointers pointers = {dst.bytes.data(), {}};
  std::ranges::transform(sources, pointers.src.begin(), [](const Array* one) { return one->bytes.data(); });
  Execute(instruction, pointers);
  EXPECT_TRUE(dst.SlackIsIntact());
}

// Each operand is that many rows.
inline void RunKernel(Instruction::Kernel kernel, uint32_t rows, Array& dst,
                      std::initializer_list<const Array*> sources) {
  Instruction piece(kConvert, Pipe::kV, dst.InRows(rows));
  for (const Array* source : sources) piece.Read(source->InRows(rows));
  piece.kernel = kernel;
  RunOn(piece, dst, sources);
}

inline testing::AssertionResult Near(Type type, double got, double want, double ulps) {
  const double rounded = Rounded(type, want);
  const int mantissa = type == kHalf ? 10 : type == kBfloat16 ? 7 : 23;
  const double ulp = std::ldexp(1.0, std::max(std::ilogb(want), type == kHalf ? -14 : -126) - mantissa);
  if (std::isnan(want) ? std::isnan(got) : got == rounded || std::abs(got - want) <= ulps * ulp) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << got << " is not " << want;
}

}  // namespace belay::compute
