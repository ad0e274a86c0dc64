// The chip's number types, and the tags that name them in instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace belay {

// A 16-bit float that rounds to nearest even after every operation, alike on every compiler.
template <int kMantissaBits>
class Float16 {
 public:
  Float16() = default;
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  constexpr Float16(T value) : bits_(Round(static_cast<double>(value))) {}
  template <int kOther>
  constexpr explicit Float16(Float16<kOther> other) : Float16(static_cast<float>(other)) {}

  static constexpr Float16 FromBits(uint16_t bits) { return __builtin_bit_cast(Float16, bits); }
  constexpr uint16_t bits() const { return bits_; }

  constexpr operator float() const {
    const uint32_t wide = static_cast<uint32_t>(bits_) << 16;
    if constexpr (kBias == 127) return __builtin_bit_cast(float, wide);
    const uint32_t magnitude = bits_ & 0x7fffU;
    uint32_t result = magnitude << (23 - kMantissaBits);
    if (magnitude >= kInfinity) {
      result |= 0x7f800000U;
    } else if (magnitude >= 1U << kMantissaBits) {
      result += (127U - kBias) << 23;
    } else {
      result = __builtin_bit_cast(uint32_t, static_cast<float>(magnitude) * 0x1p-24F);
    }
    return __builtin_bit_cast(float, result | (wide & 0x80000000U));
  }

  constexpr Float16 operator-() const { return FromBits(bits_ ^ 0x8000U); }
  constexpr Float16 operator+() const { return *this; }

 private:
  static constexpr int kBias = (1 << (14 - kMantissaBits)) - 1;
  static constexpr uint32_t kInfinity = (2U * kBias + 1) << kMantissaBits;

  static constexpr uint16_t Round(double value) {
    const auto wide = __builtin_bit_cast(uint64_t, value);
    const auto sign = static_cast<uint32_t>(wide >> 48) & 0x8000U;
    const uint64_t fraction = wide & ((1ULL << 52) - 1);
    const int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023 + kBias;
    if (exponent == 1024 + kBias && fraction != 0) return sign | 0x7fffU;
    if (exponent > 2 * kBias) return sign | kInfinity;
    if (exponent < -kMantissaBits) return sign;
    const int dropped = 52 - kMantissaBits + (exponent < 1 ? 1 - exponent : 0);
    const uint64_t significand = fraction | 1ULL << 52;
    const uint64_t rounded = (significand + (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    return sign | static_cast<uint32_t>(rounded + (exponent > 1 ? (exponent - 1) << kMantissaBits : 0));
  }

  uint16_t bits_;
};

using Half = Float16<10>;
using Bfloat16 = Float16<7>;

// Arithmetic stays narrow with its own type and with integers; with float or double it widens, as in C.
template <typename Left, typename Right, typename = void>
struct NarrowResult {};
template <int kBits>
struct NarrowResult<Float16<kBits>, Float16<kBits>> {
  using Type = Float16<kBits>;
};
template <int kBits, typename T>
struct NarrowResult<Float16<kBits>, T, std::enable_if_t<std::is_integral_v<T>>> {
  using Type = Float16<kBits>;
};
template <int kBits, typename T>
struct NarrowResult<T, Float16<kBits>, std::enable_if_t<std::is_integral_v<T>>> {
  using Type = Float16<kBits>;
};

#define BELAY_NARROW_OPERATOR(op)                                                                      \
  template <typename Left, typename Right, typename Result = typename NarrowResult<Left, Right>::Type> \
  constexpr Result operator op(Left left, Right right) {                                               \
    return static_cast<float>(Result(left)) op static_cast<float>(Result(right));                      \
  }                                                                                                    \
  template <int kBits, typename Right>                                                                 \
  constexpr Float16<kBits>& operator op##=(Float16<kBits>& left, Right right) {                        \
    return left = left op right;                                                                       \
  }
BELAY_NARROW_OPERATOR(+)
BELAY_NARROW_OPERATOR(-)
BELAY_NARROW_OPERATOR(*)
BELAY_NARROW_OPERATOR(/)
#undef BELAY_NARROW_OPERATOR

enum class Type : uint8_t {
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kHalf,
  kBfloat16,
  kFloat,
  // The rest are only moved, converted and multiplied as matrices.
  kFloat8E4m3,
  kFloat8E5m2,
  kHiFloat8,
  kFloat8E8m0,
  // An element of these is one byte that holds two values, the first in its low half.
  kFloat4E2m1x2,
  kFloat4E1m2x2,
  kInt4x2,
};

constexpr const char* kTypeNames[] = {
    "int8_t",        "uint8_t",    "int16_t",       "uint16_t",        "int32_t",         "uint32_t",
    "int64_t",       "uint64_t",   "half",          "bfloat16_t",      "float",           "float8_e4m3_t",
    "float8_e5m2_t", "hifloat8_t", "float8_e8m0_t", "float4_e2m1x2_t", "float4_e1m2x2_t", "int4b_t"};

constexpr bool HasArithmetic(Type type) { return type <= Type::kFloat; }
constexpr uint32_t ValuesPerElement(Type type) { return type >= Type::kFloat4E2m1x2 ? 2 : 1; }

// A number type on which scalar code cannot compute.
template <Type kType>
struct Encoded {
  uint8_t bits;
};

using Float8E4m3 = Encoded<Type::kFloat8E4m3>;
using Float8E5m2 = Encoded<Type::kFloat8E5m2>;
using HiFloat8 = Encoded<Type::kHiFloat8>;
using Float8E8m0 = Encoded<Type::kFloat8E8m0>;
using Float4E2m1x2 = Encoded<Type::kFloat4E2m1x2>;
using Float4E1m2x2 = Encoded<Type::kFloat4E1m2x2>;

// The APIs' int4b_t: in scalar code, one value in the low half of a byte.
struct Int4 {
  Int4() = default;
  constexpr explicit Int4(int32_t value) : storage(value & 0xf) {}
  constexpr operator int8_t() const { return static_cast<int8_t>(((storage & 0xf) ^ 8) - 8); }

  uint8_t storage;
};

// A type with no arithmetic on the chip moves as unsigned bits of its size.
template <typename Qualified>
constexpr Type TypeOf() {
  using T = std::remove_cv_t<Qualified>;
  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                "an element must be 1, 2, 4 or 8 bytes long");
  if constexpr (std::is_same_v<T, Half>) return Type::kHalf;
  if constexpr (std::is_same_v<T, Bfloat16>) return Type::kBfloat16;
  if constexpr (std::is_same_v<T, float>) return Type::kFloat;
  if constexpr (std::is_same_v<T, Int4>) return Type::kInt4x2;
  constexpr bool kSigned = std::is_integral_v<T> && std::is_signed_v<T>;
  return static_cast<Type>(2 * __builtin_ctz(sizeof(T)) + (kSigned ? 0 : 1));
}

template <typename T>
inline constexpr Type kTypeOf = TypeOf<T>();
template <Type kType>
inline constexpr Type kTypeOf<Encoded<kType>> = kType;
template <Type kType>
inline constexpr Type kTypeOf<const Encoded<kType>> = kType;

// Two bits for each type hold the logarithm of its size.
constexpr uint32_t SizeOf(Type type) { return 1U << (0x25fa50ULL >> 2 * static_cast<int>(type) & 3); }

template <typename T>
inline uint64_t BitsOf(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

}  // namespace belay
