// A strided set of bytes: the shape of every operand and of every logged access.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace belay {

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kRepeatBytes = 256;
constexpr uint32_t kCacheLineBytes = 64;
constexpr uint32_t kFractalRows = 16;

// Fresh memory holds this: a NaN in every float type.
constexpr uint32_t kPoisonWord = 0x7fda7fda;

template <typename T, typename U>
constexpr T CeilDiv(T value, U unit) {
  return (value + unit - 1) / unit;
}

template <typename T, typename U>
constexpr T RoundUp(T value, U unit) {
  return CeilDiv(value, unit) * unit;
}

struct Range {
  uint64_t begin;
  uint64_t end;

  bool Meets(const Range& other) const { return begin < other.end && other.begin < end; }
  void Cover(const Range& other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  bool operator==(const Range&) const = default;
};

constexpr Range kNoRange = {UINT64_MAX, 0};

struct Axis {
  uint32_t count = 1;
  uint64_t stride = 0;
};

// Runs of `bytes` bytes, repeated along three axes, innermost first.
struct Region {
  static constexpr int kAxes = 3;

  uint64_t address;
  uint64_t bytes;
  std::array<uint64_t, kAxes> stride;
  std::array<uint32_t, kAxes> count;

  static Region Of(uint64_t address, uint64_t bytes, Axis inner = {}, Axis middle = {}, Axis outer = {}) {
    return {address, bytes, {inner.stride, middle.stride, outer.stride}, {inner.count, middle.count, outer.count}};
  }

  static Region Of(Range run) { return Of(run.begin, run.end - run.begin); }

  bool empty() const { return bytes == 0 || count[0] == 0 || count[1] == 0 || count[2] == 0; }

  // Saturates, so that absurd strides are out of bounds and never wrap around.
  uint64_t end() const {
    const uint64_t large = (address | bytes) >> 62 | (stride[0] | stride[1] | stride[2]) >> 30;
    if (large != 0 || count[2] != 1) [[unlikely]] {
      return Region(*this).FarEnd();  // a copy, so that callers can keep the region in registers
    }
    return address + bytes + stride[0] * (count[0] - 1) + stride[1] * (count[1] - 1);
  }

  uint64_t FarEnd() const;

  Range bounds() const { return {address, end()}; }

  bool SameShape(const Region& other) const {
    return ((bytes ^ other.bytes) | (stride[0] ^ other.stride[0]) | (stride[1] ^ other.stride[1]) |
            (stride[2] ^ other.stride[2]) | (count[0] ^ other.count[0]) | (count[1] ^ other.count[1]) |
            (count[2] ^ other.count[2])) == 0;
  }

  uint64_t RunAddress(uint32_t inner, uint32_t middle, uint32_t outer) const {
    return address + inner * stride[0] + middle * stride[1] + outer * stride[2];
  }

  template <typename Visit>
  void ForEachIndex(Visit visit) const {
    for (uint32_t outer = 0; outer < count[2]; ++outer) {
      for (uint32_t middle = 0; middle < count[1]; ++middle) {
        for (uint32_t inner = 0; inner < count[0]; ++inner) visit(inner, middle, outer);
      }
    }
  }

  template <typename Visit>
  void ForEachRun(Visit visit) const {
    ForEachIndex([&](uint32_t inner, uint32_t middle, uint32_t outer) {
      const uint64_t begin = RunAddress(inner, middle, outer);
      visit(Range{begin, begin + bytes});
    });
  }
};

// Some bytes that both regions hold, each repeated along one more axis; nothing if they share none.
std::optional<Range> SharedBytes(const Region& left, const Region& right, Axis left_repeat = {},
                                 Axis right_repeat = {});

}  // namespace belay
