// Copies, fills and transposes touch exactly their own bytes.
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "compute/kernels.h"
#include "compute/targets.h"

namespace belay::compute {
namespace {

constexpr size_t kBytes = 1 << 16;
struct alignas(64) Memory : std::array<std::byte, kBytes> {};

TEST(Move, MatchesLoopsOverBytes) {
  std::mt19937 random(1);
  static Memory from, got, wanted;
  std::ranges::generate(from, [&] { return static_cast<std::byte>(random()); });
  ForEachTarget([&] {
    for (int round = 0; round < 1500; ++round) {
      const int kind = round % 5;
      const size_t size = kind < 3 ? 1 : 1 << random() % 4;
      const size_t unit = kind < 3 && random() % 2 == 0 ? 64 : size;
      const bool is_long = kind < 3 && round % 7 == 0;
      const size_t longest = unit == 1 ? (round % 3 == 0 ? 8 : 200) : 8;
      const size_t length = kind < 3 ? unit * (1 + random() % longest) + (is_long ? 2048 : 0) : 1 + random() % 40;
      const size_t rows = 1 + random() % (is_long ? 8 : 40);
      const size_t to_stride = (kind == 4 ? rows : length) * size + unit * (random() % 3);
      const size_t from_stride = (length + random() % 9) * size;
      const size_t start = unit * (random() % 4);
      got.fill(std::byte{0});
      wanted = got;
      for (size_t row = 0; row < rows; ++row) {
        for (size_t i = 0; i < length; ++i) {
          std::memcpy(&wanted[start + (kind == 4 ? i * to_stride + row * size : row * to_stride + i * size)],
                      &from[row * from_stride + (kind == 3 ? 0 : i * size)], size);
        }
      }
      const Rows plane = {length, rows, &got[start], to_stride, {{{from.data(), from_stride, kind == 3}}}};
      if (kind == 0) Copy(plane);
      if (kind == 1) FindCopy(length, rows)(plane);
      if (kind == 2 && !TryStream(plane)) Copy(plane);
      if (kind == 3) Fill(size, plane);
      if (kind == 4) Transpose(size, plane);
      ASSERT_EQ(std::memcmp(&got, &wanted, kBytes), 0) << "round " << round;
    }
  });
}

TEST(Move, TakesEveryOtherElement) {
  std::mt19937 random(2);
  static Memory from, got, wanted;
  std::ranges::generate(from, [&] { return static_cast<std::byte>(random()); });
  ForEachTarget([&] {
    for (int round = 0; round < 200; ++round) {
      const size_t size = 1 << round % 4;
      const size_t count = 1 + random() % 200;
      got.fill(std::byte{0});
      wanted = got;
      // The last element ends the memory.
      const std::byte* first = from.data() + kBytes - (2 * count - 1) * size;
      for (size_t i = 0; i < count; ++i) std::memcpy(&wanted[i * size], first + 2 * i * size, size);
      Copy({size, count, got.data(), size, {{{first, 2 * size, false}}}});
      ASSERT_EQ(std::memcmp(&got, &wanted, kBytes), 0) << "round " << round;
    }
  });
}

}  // namespace
}  // namespace belay::compute
