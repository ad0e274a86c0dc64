// The cube's scaling of sums on every Highway target, against one element at a time.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "compute/cube.h"
#include "compute/targets.h"

namespace belay::compute {
namespace {

constexpr size_t kRows = 5, kColumns = 48;

template <typename T>
std::byte* BytesOf(std::vector<T>& values) {
  return reinterpret_cast<std::byte*>(values.data());
}

uint32_t Quantized(Type to, Type from, uint32_t sum, uint64_t word) {
  auto whole = static_cast<int32_t>(sum);
  if (to == Type::kInt16 || (word >> 36 & 1) != 0) whole = std::clamp(whole >> (1 + (word >> 32 & 15)), -32768, 32767);
  if (to == Type::kInt16) return static_cast<uint16_t>(whole);
  const float value = (from == Type::kInt32 ? static_cast<float>(whole) : std::bit_cast<float>(sum)) *
                      std::bit_cast<float>(static_cast<uint32_t>(word & 0xffffe000));
  if (to == Type::kFloat) return std::bit_cast<uint32_t>(value);
  const int offset = static_cast<int>(word >> 37 & 255) - static_cast<int>(word >> 37 & 256);
  const int lowest = (word >> 46 & 1) != 0 ? -128 : 0;
  const int nine_bits = std::isnan(value) ? 0 : static_cast<int>(std::nearbyint(std::clamp(value, -256.0F, 255.0F)));
  return static_cast<uint8_t>(std::clamp(nine_bits + offset, lowest, lowest + 255));
}

TEST(Quantize, FollowsEachFieldOfItsWords) {
  std::mt19937_64 random(1);
  ForEachTarget([&] {
    for (int round = 0; round < 300; ++round) {
      const Type to = std::array{Type::kInt8, Type::kFloat, Type::kInt16}[round % 3];
      const Type from = to == Type::kInt16 || round % 2 == 0 ? Type::kInt32 : Type::kFloat;
      std::vector<uint32_t> sums(kRows * kColumns + kReadSlack);
      for (uint32_t& sum : sums) {
        const int32_t whole = static_cast<int32_t>(random()) >> (random() % 2 == 0 ? 21 : random() % 32);
        const float real =
            random() % 20 == 0 ? std::array{NAN, INFINITY, -INFINITY}[random() % 3] : static_cast<float>(whole) / 2;
        sum = from == Type::kInt32 ? whole : std::bit_cast<uint32_t>(real);
      }
      std::vector<uint64_t> words(sums.size());
      for (uint64_t& word : words) {
        word = random() << 32 | std::bit_cast<uint32_t>(static_cast<float>(1 + random() % 8) / 4) | random() % 0x2000;
      }
      const bool splat = random() % 3 == 0;
      const size_t length = 1 + random() % kColumns, pitch = splat ? 0 : random() % 2 * kColumns, size = SizeOf(to);
      std::vector<std::byte> got(kRows * kColumns * size);
      Quantize(to, from,
               {length,
                kRows,
                got.data(),
                kColumns * size,
                {{{BytesOf(sums), 4 * kColumns, false}, {BytesOf(words), 8 * pitch, splat}}}});
      for (size_t i = 0; i < kRows * kColumns; ++i) {
        uint32_t bits = 0;
        std::memcpy(&bits, &got[i * size], size);
        const uint64_t word = words[splat ? 0 : i / kColumns * pitch + i % kColumns];
        ASSERT_EQ(bits, i % kColumns < length ? Quantized(to, from, sums[i], word) : 0) << round << " at " << i;
      }
    }
  });
}

TEST(Quantize, AppliesEveryMxScale) {
  std::vector<float> values = {0,       -0.0F,   1,       -1.875F, 448, 57344, 0x1p-16F, -0x3p-16F,
                               0x7p-9F, 0x5p-9F, 0xfp-9F, 0xbp-6F, 6,   0.5F,  INFINITY, NAN};
  std::vector<float> factors = {NAN};
  for (int exponent = -127; exponent <= 127; ++exponent) factors.push_back(std::ldexp(1.0F, exponent));
  ForEachTarget([&] {
    std::vector<Bfloat16> got(16 * factors.size());
    Quantize(Type::kBfloat16, Type::kFloat,
             {16, factors.size(), BytesOf(got), 32, {{{BytesOf(values), 0, false}, {BytesOf(factors), 4, true}}}});
    for (size_t i = 0; i < got.size(); ++i) {
      const double wanted = double{values[i % 16]} * factors[i / 16];
      ASSERT_TRUE(std::isnan(wanted) ? std::isnan(float{got[i]}) : got[i].bits() == Bfloat16(wanted).bits()) << i;
    }
  });
}

}  // namespace
}  // namespace belay::compute
