// Mmad on every Highway target, against sums taken one product at a time.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

#include "compute/compute.h"
#include "compute/targets.h"

namespace belay::compute {
namespace {

struct Shape {
  uint32_t m, n, k;
};

// Lines along k, in fractals of `height` lines by 32 bytes. The padding is poison.
template <typename T>
class Fractals {
 public:
  Fractals(const std::vector<T>& values, uint32_t lines, uint32_t k, uint32_t height = 16)
      : run_(32 * height),
        across_(CeilDiv(k, kStrip)),
        down_(CeilDiv(lines, 16U)),
        bytes_(size_t{across_} * down_ * 512 + kReadSlack) {
    Poison(bytes_.data(), bytes_.size());
    for (size_t line = 0; line < lines; ++line) {
      for (size_t i = 0; i < k; ++i) {
        const size_t at = (line / 16 * across_ + i / kStrip) * run_ + line % 16 * 32 + i % kStrip * sizeof(T);
        std::memcpy(&bytes_[at], &values[line * k + i], sizeof(T));
      }
    }
  }

  Operand operand(Space space) const {
    return Operand::In(space, kTypeOf<T>, Region::Of(0, run_, {across_, run_}, {down_, across_ * run_}));
  }
  const std::byte* data() const { return bytes_.data(); }

 private:
  static constexpr uint32_t kStrip = 32 / sizeof(T);

  uint64_t run_;
  uint32_t across_, down_;
  std::vector<std::byte> bytes_;
};

// B is given by columns, and a single row of A is a plain one. `expected(row, column)` is the sum that starts from
// `start`.
template <typename T, typename Sum, typename Expected>
void ExpectProduct(Shape shape, const std::vector<T>& a, const std::vector<T>& b, Sum start, Expected expected,
                   Rounding hf32 = Rounding::kNone) {
  const Fractals<T> left(a, shape.m, shape.k, shape.m == 1 ? 1 : 16);
  const Fractals<T> right(b, shape.n, shape.k);
  const uint32_t down = CeilDiv(shape.m, 16U);
  const uint32_t across = CeilDiv(shape.n, 16U);
  const Operand sums =
      Operand::In(Space::kL0c, kTypeOf<Sum>, Region::Of(0, 1024, {down, 1024}, {across, down * 1024UL}));
  Instruction mmad(Op::kMmad, Pipe::kM, sums, left.operand(Space::kL0a), right.operand(Space::kL0b), sums);
  mmad.shape = {static_cast<uint16_t>(shape.m), static_cast<uint16_t>(shape.n), static_cast<uint16_t>(shape.k), 11};
  mmad.rounding = hf32;
  ForEachTarget([&] {
    std::vector<Sum> c(size_t{down} * across * 256, start);
    auto* memory = reinterpret_cast<std::byte*>(c.data());
    Execute(mmad, {memory, {left.data(), right.data(), memory}});
    for (size_t row = 0; row < shape.m; ++row) {
      for (size_t column = 0; column < shape.n; ++column) {
        const Sum got = c[(column / 16 * down * 16 + row) * 16 + column % 16];
        const Sum wanted = expected(row, column);
        if (std::isnan(got) && std::isnan(wanted)) continue;
        ASSERT_EQ(got, wanted) << Name(kTypeOf<T>) << " " << shape.m << "x" << shape.n << "x" << shape.k << " at "
                               << row << ", " << column;
      }
    }
    // Below a plain row, A counts as zeros.
    for (size_t column = 0; shape.m == 1 && column < shape.n; ++column) {
      const bool finite =
          std::all_of(&b[column * shape.k], &b[column * shape.k] + shape.k, [](float x) { return std::isfinite(x); });
      const Sum got = c[(column / 16 * 16 + 1 + column % 15) * 16 + column % 16];
      ASSERT_TRUE(finite ? got == start : std::isnan(got)) << column;
    }
  });
}

// The values' products are exact in float, so only the additions round.
template <typename T>
void CheckFloats(uint64_t seed, const std::vector<float>& specials) {
  std::mt19937_64 random(seed);
  for (int trial = 0; trial < 40; ++trial) {
    const Shape shape = {trial % 3 == 0 ? 1 : 1 + static_cast<uint32_t>(random() % 50),
                         1 + static_cast<uint32_t>(random() % 90), 1 + static_cast<uint32_t>(random() % 70)};
    const auto fill = [&](size_t count) {
      std::vector<T> values(count);
      for (T& value : values)
        value = std::ldexp(static_cast<int>(random() % 255) - 127, static_cast<int>(random() % 12) - 8);
      for (int i = 0; i < trial % 4; ++i) values[random() % count] = specials[random() % specials.size()];
      return values;
    };
    const std::vector<T> a = fill(size_t{shape.m} * shape.k);
    const std::vector<T> b = fill(size_t{shape.n} * shape.k);
    ExpectProduct(shape, a, b, 0.5F, [&](size_t row, size_t column) {
      float sum = 0.5F;
      for (size_t i = 0; i < shape.k; ++i) sum += float{a[row * shape.k + i]} * float{b[column * shape.k + i]};
      return sum;
    });
  }
}

TEST(Mmad, AddsFloatProductsInOrderOfK) {
  CheckFloats<Half>(1, {NAN, INFINITY, -INFINITY, 0, 0x1p-24F, -0x3p-20F, 65504});
  CheckFloats<Bfloat16>(2, {NAN, INFINITY, -INFINITY, 0});
  CheckFloats<float>(3, {NAN, INFINITY, -INFINITY, 0});
}

TEST(Mmad, KeepsSubnormals) {
  ExpectProduct<float>({1, 1, 2}, {0x1p-140F, 0x1p-100F}, {2, 0x1p-45F}, 0.0F,
                       [](size_t, size_t) { return 0x1p-139F + 0x1p-145F; });
  ExpectProduct<Bfloat16>({1, 1, 1}, {0x1p-130F}, {4}, 0.0F, [](size_t, size_t) { return 0x1p-128F; });
}

TEST(Mmad, RoundsInputsToHf32) {
  constexpr float kStep = 0x1p-11F;
  const std::vector<float> a = {1 + kStep / 2, 1 + 3 * kStep / 2, -1 - 0.75F * kStep, INFINITY};
  for (const auto& [ties, rounded] : {std::pair(Rounding::kEven, std::array{1.0F, 1 + 2 * kStep}),
                                      {Rounding::kAway, {1 + kStep, 1 + 2 * kStep}},
                                      {Rounding::kTruncate, {1.0F, 1 + kStep}}}) {
    const std::array<float, 4> wanted = {rounded[0], rounded[1], -1 - kStep, INFINITY};
    ExpectProduct<float>(
        {4, 1, 1}, a, {1 + kStep / 4}, 0.0F, [&](size_t row, size_t) { return wanted[row]; }, ties);
    ExpectProduct<float>(
        {1, 4, 1}, {1 + kStep / 4}, a, 0.0F, [&](size_t, size_t column) { return wanted[column]; }, ties);
  }
}

TEST(Mmad, SumsInt8ExactlyAndSaturates) {
  std::mt19937_64 random(4);
  for (const Shape shape : {Shape{17, 33, 45}, {3, 70, 2100}, {1, 37, 2100}}) {
    for (const int32_t start : {5, INT32_MAX - 1000, INT32_MIN + 1000}) {
      // Rows of one sign, so that the order of saturation does not matter.
      std::vector<int8_t> a(size_t{shape.m} * shape.k);
      std::vector<int8_t> b(size_t{shape.n} * shape.k);
      for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<int8_t>(i / shape.k % 2 * 128 + random() % 128);
      for (int8_t& value : b) value = static_cast<int8_t>(-128 + static_cast<int>(random() % 8));
      ExpectProduct(shape, a, b, start, [&](size_t row, size_t column) {
        int64_t sum = start;
        for (size_t i = 0; i < shape.k; ++i) sum += int64_t{a[row * shape.k + i]} * b[column * shape.k + i];
        return static_cast<int32_t>(std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX));
      });
    }
  }
}

}  // namespace
}  // namespace belay::compute
