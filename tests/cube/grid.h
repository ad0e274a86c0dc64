// Matrices of small whole numbers, whose products every type of the cube holds exactly.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "kernel_operator.h"
#include "support/device.h"

namespace test {

constexpr int Up(int value, int unit) { return (value + unit - 1) / unit * unit; }

template <typename T>
constexpr bool kIsInt4 = std::is_same_v<T, AscendC::int4b_t>;
template <typename T>
using SumOf = std::conditional_t<kIsInt4<T> || std::is_same_v<T, int8_t>, int32_t, float>;
// The values in 32 bytes.
template <typename T>
constexpr int kStrip = kIsInt4<T> ? 64 : 32 / sizeof(T);

struct Grid {
  int rows, columns;
  std::vector<double> values = std::vector<double>(rows * columns);

  template <typename At>
  static Grid Of(int rows, int columns, At at) {
    Grid grid = {rows, columns};
    for (int i = 0; i < rows * columns; ++i) grid.values[i] = at(i / columns, i % columns);
    return grid;
  }
  static Grid Random(int rows, int columns) {
    static std::mt19937 random(1);
    return Of(rows, columns, [](int, int) { return static_cast<int>(random() % 15) - 7; });
  }

  // Zero outside.
  double operator()(int row, int column) const {
    return row >= 0 && row < rows && column >= 0 && column < columns ? values[row * columns + column] : 0;
  }
  Grid Part(int row, int column, int height, int width) const {
    return Of(height, width, [&](int i, int j) { return (*this)(row + i, column + j); });
  }
  Grid Turned() const {
    return Of(columns, rows, [&](int i, int j) { return (*this)(j, i); });
  }
  Grid operator*(const Grid& right) const {
    Grid product = {rows, right.columns};
    for (int i = 0; i < rows; ++i) {
      double* sums = &product.values[i * right.columns];
      for (int k = 0; k < columns; ++k) {
        const double factor = values[i * columns + k], *line = &right.values[k * right.columns];
        for (int j = 0; j < right.columns; ++j) sums[j] += factor * line[j];
      }
    }
    return product;
  }
  // A single row is added to every row.
  Grid operator+(const Grid& other) const {
    return Of(rows, columns, [&](int i, int j) { return (*this)(i, j) + other(i % other.rows, j); });
  }
  template <typename Map>
  Grid Mapped(Map map) const {
    return Of(rows, columns, [&](int i, int j) { return map((*this)(i, j), j); });
  }

  // Strips of columns one after another, padded with zeros.
  Grid Nz(int strip) const {
    const int height = Up(rows, 16);
    return Of(Up(columns, strip) / strip * height, strip,
              [&](int i, int j) { return (*this)(i % height, i / height * strip + j); });
  }
  // Bands of rows one after another, each in strips.
  Grid Zz(int strip, int band = 16) const {
    const int strips = Up(columns, strip) / strip;
    return Of(Up(rows, band) * strips, strip, [&](int i, int j) {
      return (*this)(i / band / strips * band + i % band, i / band % strips * strip + j);
    });
  }

  template <typename T>
  std::vector<T> As() const {
    std::vector<T> stored(values.size() / (kIsInt4<T> ? 2 : 1));
    for (size_t i = 0; i < stored.size(); ++i) {
      if constexpr (kIsInt4<T>) {
        stored[i].storage = (static_cast<int>(values[2 * i]) & 15) | (static_cast<int>(values[2 * i + 1]) & 15) << 4;
      } else {
        stored[i] = static_cast<T>(values[i]);
      }
    }
    return stored;
  }
};

// A k by n matrix with two values in each four along k. `kept` and `index` have a line for each column.
struct Sparse {
  Grid dense, kept, index;

  static Sparse Random(int k, int n) {
    Sparse b = {{k, n}, Grid::Random(n, k / 2), {n, k / 8}};
    std::mt19937 random(2);
    for (int column = 0; column < n; ++column) {
      for (int group = 0; group < k / 4; ++group) {
        const int first = random() % 3, second = first + 1 + random() % (3 - first);
        b.dense.values[(4 * group + first) * n + column] = b.kept(column, 2 * group);
        b.dense.values[(4 * group + second) * n + column] = b.kept(column, 2 * group + 1);
        b.index.values[column * k / 8 + group / 2] += (first | (second - 1) << 2) << group % 2 * 4;
      }
    }
    return b;
  }
};

template <typename T>
AscendC::GlobalTensor<T> Global(const Gm<T>& array) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(array.data());
  return tensor;
}

template <typename T>
testing::AssertionResult Holds(const Gm<T>& array, const Grid& expected) {
  const std::vector<T> got = array.Read(), wanted = expected.As<T>();
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (static_cast<double>(got.at(i)) == static_cast<double>(wanted[i])) continue;
    return testing::AssertionFailure() << "row " << i / expected.columns << ", column " << i % expected.columns
                                       << " is " << static_cast<double>(got[i]) << ", not "
                                       << static_cast<double>(wanted[i]);
  }
  return testing::AssertionSuccess();
}

// A quantisation word, and what the manual says that it makes of a sum.
struct Scale {
  float factor;
  int offset = 0;
  bool is_signed = true;

  uint64_t word() const {
    return belay::BitsOf(factor) | static_cast<uint64_t>(offset & 0x1ff) << 37 | uint64_t{is_signed} << 46;
  }
  double Byte(double sum) const {
    const double shifted = std::clamp(std::nearbyint(sum * factor), -256.0, 255.0) + offset;
    return is_signed ? std::clamp(shifted, -128.0, 127.0) : std::clamp(shifted, 0.0, 255.0);
  }
  static Scale ForColumn(int column) { return {0.25F * (column % 7 - 2), column % 9 - 4}; }
  static std::vector<uint64_t> Words(int columns) {
    std::vector<uint64_t> words;
    for (int column = 0; column < columns; ++column) words.push_back(ForColumn(column).word());
    return words;
  }
};

}  // namespace test
