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
      const size_t length = kind < 3 ? unit * (1 + random() % (unit == 1 ? 200 : 8)) : 1 + random() % 40;
      const size_t rows = 1 + random() % 40;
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
      if (kind == 1) FindCopy(length, true)(plane);
      if (kind == 2 && !TryStream(plane)) Copy(plane);
      if (kind == 3) Fill(size, plane);
      if (kind == 4) Transpose(size, plane);
      ASSERT_EQ(std::memcmp(&got, &wanted, kBytes), 0) << "round " << round;
    }
  });
}

}  // namespace
}  // namespace belay::compute
