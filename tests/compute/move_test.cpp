// Copies, fills and transposes touch exactly their own bytes.
#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <random>
#include <utility>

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

// Axes in any order, with gaps or without. In one that `overlaps`, the inner two are alike.
Region RandomLayout(std::mt19937& random, uint64_t bytes, std::array<uint32_t, 3> count, bool overlaps) {
  Region region = {0, bytes, {}, count};
  std::array order = {0, 1, 2};
  if (random() % 3 != 0) std::ranges::shuffle(order, random);
  for (const int axis : order) {
    bytes += random() % 4 == 0 ? 16 : 0;
    region.stride[axis] = std::exchange(bytes, bytes * count[axis]);
  }
  if (overlaps) region.stride[0] = region.stride[1] = region.bytes;
  return region;
}

TEST(Move, FollowsAllThreeAxesInOrder) {
  std::mt19937 random(3);
  static Memory from, got, wanted;
  // As floats, these are never NaN.
  std::ranges::generate(from, [&] { return static_cast<std::byte>(random() & 0xbf); });
  const auto pick = [&](uint32_t most) { return static_cast<uint32_t>(1 + random() % most); };
  ForEachTarget([&] {
    for (int round = 0; round < 900; ++round) {
      const Op op = round % 3 == 0 ? Op::kTranspose : Op::kCopy;
      const Atomic atomic = round % 3 == 1 ? Atomic::kAdd : Atomic::kNone;
      const Type type =
          std::array{Type::kInt16, Type::kFloat, Type::kInt8}[random() % (atomic == Atomic::kAdd ? 2 : 3)];
      const uint32_t size = SizeOf(type), middle = pick(5), outer = pick(2);
      const uint32_t length = random() % 4 == 0 ? pick(30) : (16U << random() % 3) / size;
      const uint32_t rows = random() % 2 == 0 ? length : pick(19);
      const bool turns = op == Op::kTranspose;
      const Region src = RandomLayout(random, uint64_t{length} * size, {rows, middle, outer}, false);
      const Region dst = RandomLayout(random, uint64_t{turns ? rows : length} * size,
                                      {turns ? length : rows, middle, outer}, !turns && round % 5 == 0);
      got.fill(std::byte{1});
      wanted = got;
      src.ForEachIndex([&](uint32_t row, uint32_t j, uint32_t k) {
        for (uint32_t i = 0; i < length; ++i) {
          std::byte* to = &wanted[dst.RunAddress(turns ? i : row, j, k) + uint64_t{turns ? row : i} * size];
          uint32_t value = 0, old = 0;
          std::memcpy(&value, &from[src.RunAddress(row, j, k) + uint64_t{i} * size], size);
          std::memcpy(&old, to, size);
          const float sum = std::bit_cast<float>(old) + std::bit_cast<float>(value);
          if (atomic == Atomic::kAdd) value = type == Type::kFloat ? std::bit_cast<uint32_t>(sum) : old + value;
          std::memcpy(to, &value, size);
        }
      });
      Instruction move(op, Pipe::kFix, Operand::In(Space::kGm, type, dst), Operand::In(Space::kL1, type, src));
      move.atomic = atomic;
      Execute(move, {got.data(), {from.data()}});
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
