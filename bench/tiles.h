// What the benchmarks of PTO's instructions share.
#pragma once

#include <unistd.h>

#include <cmath>
#include <cstddef>
#include <pto/pto-inst.hpp>

#include "timing.h"

using namespace pto;

constexpr int kRows = 64, kColumns = 128, kCount = kRows * kColumns;  // five float operands all but fill UB
constexpr int kTurns = 100;

// The native loop's operands, and also the image of UB.
template <typename To, typename From>
struct alignas(64) Arrays {
  To z[kCount];
  From x[kCount], y[kCount], tmp[kCount];
  int32_t index[kCount];
  uint8_t mask[kRows * 32];
  From column[kRows];
  float scales[kRows];
  uint32_t offsets[kCount / 8];
};

template <typename T, int kHeight = kRows, int kWidth = kColumns, int kValidWidth = kWidth>
using Vec = Tile<TileType::Vec, T, kHeight, kWidth, kWidth == 1 ? BLayout::ColMajor : BLayout::RowMajor, kHeight,
                 kValidWidth, SLayout::NoneBox, 512, PadValue::Zero>;

template <typename T>
T Placed(size_t address) {
  T tile;
  TASSIGN(tile, address);
  return tile;
}

template <typename T, int kHeight = kRows, int kWidth = kColumns>
using Global = GlobalTensor<T, Shape<1, 1, 1, kHeight, kWidth>, pto::Stride<1, 1, 1, kWidth, 1>>;

#define TILE(name, array, ...) __VA_ARGS__ name = Placed<__VA_ARGS__>(offsetof(Image, array))
template <typename To, typename From>
struct Tiles {
  using Image = Arrays<To, From>;
  Global<To> gm;
  TILE(z, z, Vec<To>);
  TILE(z_column, z, Vec<To, kRows, 1>);
  TILE(z_row, z, Vec<To, 1>);
  TILE(z_line, z, Vec<To, 1, kCount>);
  TILE(z_turned, z, Vec<To, kColumns, kRows>);
  TILE(z_half, z, Vec<To, kRows, kColumns / 2>);
  TILE(z_left, z, Vec<To, kRows, kColumns, kColumns / 2>);
  TILE(x, x, Vec<From>);
  TILE(x_half, x, Vec<From, kRows, kColumns / 2>);
  TILE(y, y, Vec<From>);
  TILE(row, y, Vec<From, 1>);
  TILE(tmp, tmp, Vec<From>);
  TILE(lists, tmp, Vec<From, 1, kCount>);
  TILE(offsets, offsets, Vec<uint32_t, kRows, kColumns / 8>);
  TILE(index, index, Vec<int32_t>);
  TILE(mask, mask, Vec<uint8_t, kRows, 32, kColumns / 8>);
  TILE(column, column, Vec<From, kRows, 1>);
  TILE(scales, scales, Vec<float, kRows, 1>);
};

template <typename To, typename From>
__global__ __vector__ void Repeat(Arrays<To, From>* image, void (*instruction)(Tiles<To, From>&), int turns) {
  constexpr int kBlocks = sizeof *image / 32;
  auto all = Placed<Vec<uint8_t, kBlocks / 2, 64>>(0);
  Global<uint8_t, kBlocks / 2, 64> bytes(reinterpret_cast<uint8_t*>(image));
  TLOAD(all, bytes);
  Tiles<To, From> tiles = {Global<To>(image->z)};
  for (int turn = 0; turn < turns; ++turn) {
    pipe_barrier(PIPE_ALL);
    instruction(tiles);
  }
}

// Each program defines it, because clang-tidy cannot read a launch in a header.
template <typename To, typename From>
void LaunchRepeat(Arrays<To, From>* image, void (*instruction)(Tiles<To, From>&), int turns);

// Both sides start from the same data, and what they print is dropped.
template <typename Image, typename Launch>
void Compare(const char* name, Image& host, void (*loop)(Image&), Launch launch, int turns = kTurns) {
  if (!bench::Wanted(name)) return;
  Image* image = nullptr;
  aclrtMalloc(reinterpret_cast<void**>(&image), sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(image, sizeof host, &host, sizeof host, ACL_MEMCPY_HOST_TO_DEVICE);
  std::fflush(stdout);
  const int screen = dup(STDOUT_FILENO);
  if (std::freopen("/dev/null", "w", stdout) == nullptr) std::abort();
  const double native_ms = bench::Time([&] {
    for (int turn = 0; turn < turns; ++turn) {
      loop(host);
      __asm__ volatile("" : : "r"(&host) : "memory");
    }
  });
  const double kernel_ms = bench::TimeTurns(turns, [&](int count) { launch(image, count); });
  std::fflush(stdout);
  dup2(screen, STDOUT_FILENO);
  close(screen);
  bench::Report(name, kernel_ms, "native", native_ms);
  aclrtFree(image);
}

template <typename To, typename From>
[[gnu::noinline]] void Measure(const char* name, void (*instruction)(Tiles<To, From>&),
                               void (*loop)(Arrays<To, From>&)) {
  static Arrays<To, From> a;
  uint32_t seed = 1;
  float falling = 0;
  const auto noise = [&] { return (seed = seed * 1664525 + 1013904223) >> 24; };
  for (int i = 0; i < kCount; ++i) {
    a.z[i] = static_cast<To>(1);
    a.x[i] = static_cast<From>(1 + noise() / 256.0F);
    a.y[i] = static_cast<From>(1 + noise() / 256.0F);
    a.tmp[i] = static_cast<From>(falling = (i % 64 == 0 ? 100 : falling) - seed % 251 / 256.0F);  // sorted lists
    a.offsets[i / 8] = seed / 256 % (kCount / 8) * 32;
    a.index[i] = seed / 256 % kCount;
  }
  std::generate(std::begin(a.mask), std::end(a.mask), noise);
  std::copy_n(a.y, kRows, a.column);
  std::fill_n(a.scales, kRows, 3.0F);
  Compare(name, a, loop, [&](Arrays<To, From>* image, int turns) { LaunchRepeat(image, instruction, turns); });
}

// The native side is a statement for row `r`, column `c` and so element `i`.
#define EACH(rows, columns, ...)                             \
  [](auto& a) {                                              \
    for (size_t r = 0; r < (rows); ++r) {                    \
      for (size_t c = 0; c < (columns); ++c) {               \
        [[maybe_unused]] const size_t i = r * (columns) + c; \
        __VA_ARGS__;                                         \
      }                                                      \
    }                                                        \
  }
#define LINE(name, To, From, instruction, ...) \
  Measure<To, From>(                           \
      name, [](Tiles<To, From>& t) { instruction; }, __VA_ARGS__)
#define MAP(NAME, T, operands, ...) \
  LINE(#NAME ", " #T, T, T, NAME operands, EACH(kRows, kColumns, a.z[i] = __VA_ARGS__))
