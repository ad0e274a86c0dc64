// Tiles that tests fill and read with scalar code, so that no instruction under test takes part in its own check.
#pragma once

#include <cmath>
#include <functional>
#include <pto/pto-inst.hpp>

#include "support/device.h"

namespace test {

using namespace pto;

using Formula = std::function<double(int row, int column)>;

// Seeded whole numbers in lowest..highest.
inline Formula Noise(uint64_t seed, int lowest = -9, int highest = 9) {
  return [=](int row, int column) {
    uint64_t bits = (seed * 1000003 + row * 4099 + column + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    return lowest + static_cast<int>((bits >> 33) % (highest - lowest + 1));
  };
}

template <typename T, int kRows = 16, int kColumns = 160, PadValue kPad = PadValue::Null>
using Vec = Tile<TileType::Vec, T, kRows, kColumns, BLayout::RowMajor, -1, -1, SLayout::NoneBox, 512, kPad>;
template <typename T>
using Column = Tile<TileType::Vec, T, 32, 1, BLayout::ColMajor, -1, -1>;
template <typename T, Layout kLayout = Layout::ND>
using Global = GlobalTensor<T, Shape<>, pto::Stride<>, kLayout>;

template <typename T>
Global<T> Plain(T* data, int rows, int columns, int pitch = 0) {
  return {data, {1, 1, 1, rows, columns}, {1, 1, 1, pitch == 0 ? columns : pitch, 1}};
}

// A tile in one of UB's slots of 20 KiB, filled if there is a formula.
template <typename T>
T Make(int slot, int rows, int columns, const Formula& values = nullptr) {
  T tile(rows, columns);
  TASSIGN(tile, slot * 20480);
  pipe_barrier(PIPE_ALL);
  if constexpr (belay::HasArithmetic(belay::kTypeOf<typename T::DType>))
    for (int i = 0; values && i < rows * columns; ++i) {
      const int row = i / columns;
      const int column = i % columns;
      tile.SetValue(row * T::RowStride + column * T::ColStride, static_cast<typename T::DType>(values(row, column)));
    }
  pipe_barrier(PIPE_ALL);
  return tile;
}

inline void ExpectSame(const std::string& name, int rows, int columns, const Formula& got, const Formula& expected,
                       double tolerance = 0) {
  for (int i = 0; i < rows * columns; ++i) {
    const double want = expected(i / columns, i % columns);
    ASSERT_NEAR(got(i / columns, i % columns), want, tolerance * std::abs(want))
        << name << " at " << i / columns << ", " << i % columns;
  }
}

template <typename T>
void Expect(const std::string& name, T& tile, const Formula& expected, double tolerance = 0) {
  pipe_barrier(PIPE_ALL);
  const auto got = [&](int row, int column) {
    return static_cast<double>(tile.GetValue(row * T::RowStride + column * T::ColStride));
  };
  ExpectSame(name, tile.GetValidRow(), tile.GetValidCol(), got, expected, tolerance);
}

template <typename T>
std::vector<T> Dense(int rows, int columns, const Formula& values) {
  std::vector<T> all;
  for (int i = 0; i < rows * columns; ++i) all.push_back(static_cast<T>(values(i / columns, i % columns)));
  return all;
}

template <typename T>
void Expect(const std::string& name, const Gm<T>& array, int rows, int columns, const Formula& expected) {
  const std::vector<T> all = array.Read();
  ExpectSame(
      name, rows, columns, [&](int row, int column) { return static_cast<double>(all[row * columns + column]); },
      expected);
}

inline Formula Product(const Formula& a, const Formula& b, int k) {
  return [=](int row, int column) {
    double sum = 0;
    for (int i = 0; i < k; ++i) sum += a(row, i) * b(i, column);
    return sum;
  };
}

template <typename T, int kRows, int kColumns, int kValidRows = kRows, int kValidColumns = kColumns>
using Nz = Tile<TileType::Mat, T, kRows, kColumns, BLayout::ColMajor, kValidRows, kValidColumns, SLayout::RowMajor>;

template <typename T>
T At(uint32_t address) {
  T tile;
  TASSIGN(tile, address);
  return tile;
}

// Takes a matrix from GM through L1 to a tile of the cube.
template <typename Staging, typename T, typename Element>
void Feed(T& tile, Element* data) {
  auto staging = At<Staging>(0);
  auto global = Plain(data, staging.GetValidRow(), staging.GetValidCol());
  TLOAD(staging, global);
  pipe_barrier(PIPE_ALL);
  TMOV(tile, staging);
  pipe_barrier(PIPE_ALL);
}

}  // namespace test

// An instruction and what it leaves in a tile, as a formula of the row `r` and the column `c`.
#define CHECK(instruction, tile, ...) CHECK_NEAR(instruction, tile, 0, __VA_ARGS__)
#define CHECK_NEAR(instruction, tile, tolerance, ...)                                                            \
  instruction;                                                                                                   \
  test::Expect(                                                                                                  \
      #instruction, tile, [&]([[maybe_unused]] int r, [[maybe_unused]] int c) -> double { return __VA_ARGS__; }, \
      tolerance)
