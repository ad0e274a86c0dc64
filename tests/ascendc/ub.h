// For tests of vector calls: tensors made from, and compared with, lists of doubles.
#pragma once

#include <cmath>
#include <random>

#include "kernel_operator.h"
#include "support/device.h"

namespace test {

using Values = std::vector<double>;

// In a list of expected values, an element that the call need not write.
inline constexpr double kAny = NAN;

template <typename Function>
Values Tabulate(size_t count, Function function) {
  Values values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<double>(function(i));
  return values;
}

// Multiples of `step`, which every type of the test must hold exactly.
inline Values Random(size_t count, double lowest, double highest, double step = 1) {
  static std::mt19937 random(1);
  const auto steps = static_cast<uint64_t>((highest - lowest) / step) + 1;
  return Tabulate(count, [&](size_t) { return lowest + step * static_cast<double>(random() % steps); });
}

class Ub {
 public:
  template <typename T>
  AscendC::LocalTensor<T> Blank(uint32_t count) {
    AscendC::TBuf<> buffer;
    pipe.InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>(count);
  }

  template <typename T>
  AscendC::LocalTensor<T> Of(const Values& values) {
    const AscendC::LocalTensor<T> tensor = Blank<T>(values.size());
    for (size_t i = 0; i < values.size(); ++i) tensor.SetValue(i, values[i]);
    return tensor;
  }

  template <typename T>
  AscendC::LocalTensor<T> Filled(uint32_t count, double value) {
    return Of<T>(Values(count, value));
  }

  AscendC::TPipe pipe;
};

// The tolerance is relative for large values and absolute for small ones.
template <typename T>
testing::AssertionResult Holds(const AscendC::LocalTensor<T>& tensor, const Values& want, double tolerance = 0) {
  for (size_t i = 0; i < want.size(); ++i) {
    if (std::isnan(want[i])) continue;
    const auto got = static_cast<double>(tensor.GetValue(i));
    if (got != want[i] && !(std::abs(got - want[i]) <= tolerance * std::max(1.0, std::abs(want[i])))) {
      return testing::AssertionFailure() << "element " << i << " is " << got << ", not " << want[i];
    }
  }
  return testing::AssertionSuccess();
}

template <typename T>
AscendC::GlobalTensor<T> Global(const Gm<T>& array) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(array.data());
  return tensor;
}

inline void InUb(void (*body)(Ub&)) {
  OnVector(1, [&] {
    Ub ub;
    body(ub);
  });
}

}  // namespace test

// A test whose body runs on one vector core, with `ub`.
#define UB_TEST(suite, name)                     \
  static void suite##name(test::Ub& ub);         \
  TEST(suite, name) { test::InUb(suite##name); } \
  static void suite##name([[maybe_unused]] test::Ub& ub)

// The expression gives element `i`.
#define EXPECT_NEAR_EACH(tensor, count, tolerance, ...) \
  EXPECT_TRUE(test::Holds(                              \
      tensor, test::Tabulate(count, [&]([[maybe_unused]] size_t i) -> double { return __VA_ARGS__; }), tolerance))
#define EXPECT_EACH(tensor, count, ...) EXPECT_NEAR_EACH(tensor, count, 0, __VA_ARGS__)
#define EXPECT_UB_FINDING(kind, text, ...) EXPECT_FINDING(kind, text, test::InUb([](test::Ub& ub) { __VA_ARGS__; }))
