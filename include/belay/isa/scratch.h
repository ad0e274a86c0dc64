// How many bytes of scratch each high-level call takes on A2 and A3. The host's Get*TmpSize functions report these,
// and the calls hold their scratch to the least. `size` is that of an element, and `reuse` is isReuseSource.
#pragma once

#include "belay/isa/terms.h"

namespace belay::scratch {

struct Need {
  uint64_t least, most;

  constexpr Need If(bool needed) const { return needed ? *this : Need{}; }
};

// Reports scratch of less than `least` bytes. Returns what the call should use: no memory, if it needs none.
BELAY_ENTRY const Local* Require(Call call, const Local* scratch, uint64_t least);

constexpr uint64_t Up(uint64_t value, uint64_t unit = 32) { return (value + unit - 1) / unit * unit; }
constexpr uint64_t Larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
constexpr Need Between(uint64_t least, uint64_t most) { return {least, Larger(least, most)}; }
constexpr Need Exactly(uint64_t bytes) { return {bytes, bytes}; }

// An elementwise call works on as many elements at once as its scratch has room for.
struct Rate {
  uint32_t least, per_element, extra = 0;

  constexpr Need For(uint64_t count) const { return Between(least, count * per_element + extra); }
};

// Intermediate values of one repeat each, for two-byte and four-byte elements, and for floats that may be overwritten.
constexpr Rate Repeats(uint32_t size, bool reuse, uint32_t narrow, uint32_t wide, uint32_t wide_reused) {
  const uint32_t values = size < 4 ? narrow : reuse ? wide_reused : wide;
  return {256 * values, size * values};
}

// clang-format off
#define BELAY_SCRATCH_REPEATS(X)                                                                                       \
  X(Acos, 6, 2, 2) X(Acosh, 2, 1, 1) X(Asin, 6, 2, 2) X(Asinh, 3, 3, 3) X(Atan, 12, 5, 5) X(Atanh, 4, 1, 1)            \
  X(Axpy, 4, 0, 0) X(Ceil, 2, 1, 1) X(Cos, 8, 3, 2) X(Cosh, 6, 2, 2) X(Digamma, 16, 7, 6) X(Erf, 8, 3, 3)              \
  X(Erfc, 16, 7, 7) X(Floor, 2, 0, 0) X(Fmod, 8, 1, 1) X(Frac, 4, 0, 0) X(GeGLU, 4, 0, 0) X(Lgamma, 26, 8, 7)          \
  X(Log, 0, 0, 0) X(Log10, 0, 0, 0) X(Round, 1, 0, 0) X(Sigmoid, 1, 1, 1) X(Sign, 3, 3, 3) X(Silu, 0, 0, 0)            \
  X(Sin, 8, 3, 2) X(Sinh, 4, 1, 1) X(SwiGLU, 6, 0, 0) X(Tan, 10, 4, 4) X(Tanh, 4, 1, 1) X(Trunc, 2, 1, 1)              \
  X(Xor, 1, 1, 1)
// clang-format on
#define BELAY_RATE(name, ...) \
  constexpr Rate name(uint32_t size, bool reuse = false) { return Repeats(size, reuse, __VA_ARGS__); }
BELAY_SCRATCH_REPEATS(BELAY_RATE)
#undef BELAY_RATE
#undef BELAY_SCRATCH_REPEATS

constexpr Rate Clamp(uint32_t size, bool = false) { return {size < 4 ? 128U : 64U, 1}; }
constexpr Rate DropOut(uint32_t /*size*/, bool = false) { return {512, 8}; }
constexpr Rate Exp(uint32_t size, bool reuse = false) { return size < 4 ? Rate{1024, 16} : Sin(size, reuse); }
constexpr Rate Gelu(uint32_t /*size*/, bool = false) { return {768, 12}; }
constexpr Rate Log2(uint32_t size, bool = false) { return size < 4 ? Rate{256, 4} : Rate{}; }
constexpr Rate ReGlu(uint32_t size, bool = false) { return size < 4 ? Rate{1536, 12} : Rate{256, 0}; }
constexpr Rate Quant() { return {512, 2}; }
constexpr Rate WelfordUpdate(uint32_t size, bool reuse) {
  return size < 4 ? Rate{768, 12} : Repeats(4, reuse, 0, 2, 1);
}
constexpr Rate WelfordFinalize(uint32_t /*size*/, bool = false) { return {1024, 8, 512}; }
constexpr Rate Power(uint32_t size, bool integers, bool has_scalar) {
  const uint32_t values = has_scalar + (integers ? 6 : 4);
  return integers   ? Rate{256 * values, size * values}
         : size < 4 ? Rate{2048, 28, 256}
                    : Rate{256 * values + 256, 4 * values, 256};
}

// Calls that take whole rows, from one to all at once.
constexpr Need Rows(uint64_t rows, uint64_t each, uint64_t fixed = 0) {
  return Between(each + fixed, rows * each + fixed);
}

constexpr Need SoftMax(uint64_t rows, uint64_t columns, uint32_t size) {
  return Rows(rows, 4 * columns + 256 + 128 / size);
}
constexpr Need SoftMaxGrad(uint64_t rows, uint64_t columns, uint32_t size, bool front) {
  return Rows(rows, size < 4 ? 12 * columns + 384 : 4 * columns + (front ? 288 : 320));
}
constexpr Need SoftMaxFlash(uint64_t rows, uint64_t columns, uint32_t size, bool update) {
  return update ? Rows(rows, 8 * columns + 512 / size) : SoftMax(rows, columns, size);
}
constexpr Need SoftMaxFlashV2(uint64_t rows, uint64_t columns, uint32_t size, uint32_t statistic_size) {
  return Rows(rows, size < 4 ? 4 * columns + 256 + 256 / statistic_size : 288);
}
constexpr Need SoftMaxFlashV3(uint64_t rows, uint64_t columns) { return Rows(rows, 8 * columns + 416); }

// Also DeepNorm, and GroupNorm with a row for each group.
constexpr Need LayerNorm(uint64_t rows, uint64_t columns, uint32_t size, bool reuse) {
  return Rows(rows, (size == 4 && reuse ? 2 : 3) * Up(4 * columns), 2 * Up(4 * rows));
}
constexpr Need Normalize(uint64_t rows, uint64_t columns, uint32_t size, bool finds_moments) {
  const uint64_t moments = finds_moments ? Up(4 * rows) : 0;
  const uint64_t row = 8 * Up(columns, 32 / size);
  return Between(Larger(size < 4 ? 2 * row : row, Up(4 * rows)) + moments, (Up(rows, 8) + 1) * row + moments);
}
constexpr Need RmsNorm(uint64_t rows, uint64_t columns, uint32_t size) {
  return Between(16 / size * columns + 32, 16 / size * columns * rows + Up(4 * rows));
}
constexpr Need BatchNorm(uint64_t rows, uint64_t columns, uint32_t size) {
  return Between(8 * columns + 384 / size * rows, (8 + 12 * rows) * columns);
}
constexpr Need LayerNormGrad(uint64_t rows, uint64_t columns, uint32_t size, bool reuse) {
  const uint64_t row = (size < 4 ? 18 : reuse ? 16 : 24) * columns;
  return {row * (rows < columns ? rows : columns), row * Larger(rows, columns)};
}
constexpr Need LayerNormGradBeta(uint64_t rows, uint64_t columns, uint32_t size) {
  return Rows(rows, 32 / size * columns);
}

// The largest power of two below a length, to which a first step folds it.
constexpr uint64_t Folded(uint64_t length) {
  return length <= 2 ? 1 : uint64_t{1} << (63 - __builtin_clzll(length - 1));
}

constexpr Need Reduce(Op op, bool across, uint64_t rows, uint64_t columns, uint32_t size, bool reuse) {
  const uint64_t row = columns * size;
  if (op == Op::kReduceProduct && !across) return Exactly(256 + (reuse ? 0 : 32 * rows + size * Folded(columns)));
  if (reuse) return {};
  if (across) return Exactly(Folded(rows) * Up(row));
  if (op == Op::kReduceSum) return Exactly(row <= 256 ? 0 : rows * size * Folded(columns));
  return Exactly(row <= 32 ? 0 : rows * (row < 256 || size == 1 ? 32 : 256));
}
constexpr Need Sum(uint64_t count, uint32_t size) { return Exactly(Up(size * Up(count * size, 256) / 256)); }
constexpr Need Mean(uint64_t count, uint32_t size, uint32_t sum_size) {
  return Exactly(Up(Up(count * sum_size, 256) / 256) + (sum_size > size ? 2 * Up(count * size) : 0));
}
constexpr Need ReduceXorSum(uint64_t count, bool reuse) { return Exactly((reuse ? 2 : 3) * Larger(2 * count, 256)); }
constexpr Need CumSum(uint64_t rows, uint64_t columns, uint32_t size, bool along_rows) {
  if (along_rows) return Rows(Up(rows, 16) / 16, 16 * columns * (4 + size));
  return Exactly(size < 4 ? 4 * rows * columns : 0);
}
constexpr Need TopK(uint64_t rows, uint64_t columns, bool small, bool given_indices, bool largest) {
  if (!small) return Exactly(columns * (given_indices ? 16 : 20));
  return Exactly(rows * columns * (16 - 4 * given_indices - 4 * largest) + 64);
}

constexpr Need Dequant(uint64_t rows, uint64_t columns) { return Rows(rows, 4 * columns, 4 * columns + 288); }
// Only a result in bfloat16_t needs any.
constexpr Need AntiQuant(uint64_t rows, uint64_t columns, bool scalar, bool transposed) {
  if (scalar) return Between(1024, 4 * rows * columns);
  return Exactly(transposed ? 320 * rows : 8 * columns + 256 * rows);
}
constexpr Need Select(uint64_t count) {
  return Between(512 + Larger(2 * (count < 4096 ? count : 4096), 512), 512 + 2 * count);
}
// `spreads` is for a column that becomes rows of `columns`.
constexpr Need Broadcast(uint64_t rows, uint64_t columns, uint32_t size, bool spreads) {
  if (rows <= 1) return {};
  if (!spreads || size == 1) return Exactly(32);
  const uint64_t row = 32 + (columns * size % 32 != 0 ? Up(columns * size) : 0);
  return Between(32 / size * row, rows * row);
}
constexpr Need Pad(uint64_t count) { return Between(1024, 64 * count); }
constexpr Need Transpose(uint32_t scene, uint32_t size) {
  return scene > 6 ? Need{} : Need{(scene > 2 ? 512 : 256) * size, 512 * size};
}

}  // namespace belay::scratch
