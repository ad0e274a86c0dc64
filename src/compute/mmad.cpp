// Matrix multiplication on fractals.
//
// A and B are widened to float panels, and each element of C then adds its products in order of k. Products of 16-bit
// floats are exact, so fused and unfused targets agree. int8 sums are exact in float up to 1,024 terms.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/mmad.cpp"
#include <hwy/foreach_target.h>

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include "compute/lanes-inl.h"

#ifndef BELAY_COMPUTE_MMAD_SHARED
#define BELAY_COMPUTE_MMAD_SHARED
namespace belay::compute {
namespace {

constexpr size_t kEdge = kFractalRows;
constexpr size_t kFractalFloats = kEdge * kEdge;

// A is bands of 16 rows, each a run of fractals. B is a panel of [k][16] for each 16 columns. C and its start are
// fractals.
struct Product {
  const float* a;
  const float* b;
  size_t pitch;  // k, padded: the length of A's rows and of B's panels
  size_t strip;  // the width of A's fractals
  size_t depth;
  size_t row_fractals;
  size_t column_fractals;
  float* c;
  size_t c_stride[2];
  const float* start;
  size_t start_stride[2];
  size_t start_row_stride;
};

}  // namespace
}  // namespace belay::compute
#endif

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

template <size_t kRows, size_t kPanels>
HWY_INLINE void MultiplyBlock(const Product& product, size_t row, size_t panel) {
  const hn::CappedTag<float, kEdge> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  constexpr size_t kVectors = kPanels * kEdge / kLanes;
  const auto offset = [&](const size_t* stride, size_t row_stride, size_t i, size_t vector) {
    return row / kEdge * stride[0] + (row % kEdge + i) * row_stride + (panel + vector * kLanes / kEdge) * stride[1] +
           vector * kLanes % kEdge;
  };
  hn::Vec<decltype(d)> sums[kRows][kVectors];
  HWY_UNROLL(16)
  for (size_t i = 0; i < kRows; ++i) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      sums[i][v] = hn::LoadU(d, product.start + offset(product.start_stride, product.start_row_stride, i, v));
    }
  }
  const size_t pitch = product.pitch;
  const size_t strip = product.strip;
  const float* b = product.b + panel * pitch * kEdge;
  for (size_t k = 0; k < product.depth; k += strip) {
    const float* a = product.a + (row / kEdge * pitch + k) * kEdge + row % kEdge * strip;
    for (const float* end = a + HWY_MIN(strip, product.depth - k); a != end; ++a, b += kEdge) {
      hn::Vec<decltype(d)> columns[kVectors];
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v) {
        columns[v] = hn::Load(d, b + v * kLanes / kEdge * pitch * kEdge + v * kLanes % kEdge);
      }
      HWY_UNROLL(16)
      for (size_t i = 0; i < kRows; ++i) {
        const auto factor = hn::Set(d, a[i * strip]);
        HWY_UNROLL(4)
        for (size_t v = 0; v < kVectors; ++v) sums[i][v] = hn::MulAdd(factor, columns[v], sums[i][v]);
      }
    }
  }
  float* c = product.c;
  const size_t c_stride[2] = {product.c_stride[0], product.c_stride[1]};
  HWY_UNROLL(16)
  for (size_t i = 0; i < kRows; ++i) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[i][v], d, c + offset(c_stride, kEdge, i, v));
  }
}

template <size_t kRows, size_t kPanels>
HWY_NOINLINE size_t MultiplyPanels(const Product& product, size_t panel) {
  for (; panel + kPanels <= product.column_fractals; panel += kPanels) {
    for (size_t row = 0; row < product.row_fractals * kEdge; row += kRows) {
      MultiplyBlock<kRows, kPanels>(product, row, panel);
    }
  }
  return panel;
}

// Block shapes keep every sum in a register.
void Multiply(const Product& product) {
  constexpr size_t kLanes = hn::MaxLanes(hn::CappedTag<float, kEdge>());
  size_t panel = 0;
  if constexpr (kLanes == kEdge) panel = MultiplyPanels<4, 4>(product, panel);
  MultiplyPanels<kLanes / 2, 1>(product, panel);
}

// Infinities and NaNs stay as they are.
void RoundMantissas(float* values, size_t count, int kept_bits, Rounding ties) {
  const hn::CappedTag<float, kEdge> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const int dropped = 23 - kept_bits;
  const auto below_half = hn::Set(du, (1U << (dropped - 1)) - (ties == Rounding::kAway ? 0 : 1));
  const auto parity = hn::Set(du, ties == Rounding::kEven ? 1 : 0);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto value = hn::Load(d, values + i);
    const auto bits = hn::BitCast(du, value);
    const auto bias = hn::Add(below_half, hn::And(hn::ShiftRightSame(bits, dropped), parity));
    const auto rounded = hn::And(hn::Add(bits, bias), hn::Set(du, ~0U << dropped));
    hn::Store(hn::IfThenElse(hn::IsFinite(value), hn::BitCast(d, rounded), value), d, values + i);
  }
}

// C = start + sums, saturating.
void AddSaturating(const Product& product, const float* sums) {
  const hn::CappedTag<int32_t, kEdge> d;
  for (size_t panel = 0; panel < product.column_fractals; ++panel) {
    for (size_t row = 0; row < product.row_fractals * kEdge; ++row, sums += kEdge) {
      const float* start = product.start + panel * product.start_stride[1] + row / kEdge * product.start_stride[0] +
                           row % kEdge * product.start_row_stride;
      float* c = product.c + panel * product.c_stride[1] + row / kEdge * product.c_stride[0] + row % kEdge * kEdge;
      for (size_t i = 0; i < kEdge; i += hn::Lanes(d)) {
        const auto a = hn::LoadU(d, reinterpret_cast<const int32_t*>(start + i));
        const auto b = hn::ConvertTo(d, hn::Load(hn::RebindToFloat<decltype(d)>(), sums + i));
        const auto sum = hn::Add(a, b);
        const auto overflowed = hn::Lt(hn::AndNot(hn::Xor(a, b), hn::Xor(a, sum)), hn::Zero(d));
        const auto limit = hn::Xor(hn::ShiftRight<31>(a), hn::Set(d, INT32_MAX));
        hn::StoreU(hn::IfThenElse(overflowed, limit, sum), d, reinterpret_cast<int32_t*>(c + i));
      }
    }
  }
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(Multiply);
HWY_EXPORT(RoundMantissas);
HWY_EXPORT(AddSaturating);

namespace {

float* Workspace(size_t floats) {
  thread_local hwy::AlignedFreeUniquePtr<float[]> memory;
  thread_local size_t capacity = 0;
  if (floats > capacity) {
    capacity = floats;
    memory = hwy::AllocateAligned<float>(floats + kReadSlack);
  }
  return memory.get();
}

void Widen(Type type, Rows rows) {
  if (type != Type::kFloat) return Convert(Type::kFloat, type, Rounding::kNone, true, rows);
  rows.length *= sizeof(float);
  Copy(rows);
}

void Pack(const Instruction& mmad, const Pointers& pointers, size_t pitch, float* a, float* b, float* spare) {
  const Operand& left = mmad.src[0];
  const Operand& right = mmad.src[1];
  const uint32_t size = SizeOf(left.type);
  const size_t k0 = kBlockBytes / size * ValuesPerElement(left.type);
  const auto bytes = [](float* floats) { return reinterpret_cast<std::byte*>(floats); };
  // A single row may be a plain one, whose runs are then shorter than a fractal.
  const size_t rows = left.bytes / kBlockBytes;
  if (rows < kEdge) std::fill_n(a, kEdge * pitch, 0.0F);
  for (size_t m = 0; m < left.count[1]; ++m) {
    Widen(left.type, {rows * k0,
                      left.count[0],
                      bytes(a + m * kEdge * pitch),
                      kEdge * k0 * sizeof(float),
                      {{{pointers.src[0] + m * left.stride[1], left.stride[0], false}}}});
  }
  // Values narrower than a byte are widened before they are transposed, and the others after.
  const bool packed = ValuesPerElement(right.type) > 1;
  right.ForEachIndex([&](uint32_t k, uint32_t n, uint32_t) {
    const std::byte* fractal = pointers.src[1] + k * right.stride[0] + n * right.stride[1];
    if (packed) {
      Widen(right.type, Rows::Flat(spare, fractal, kEdge * k0));
      return Transpose(sizeof(float), {k0,
                                       kEdge,
                                       bytes(b + (n * pitch + k * k0) * kEdge),
                                       kEdge * sizeof(float),
                                       {{{bytes(spare), k0 * sizeof(float), false}}}});
    }
    std::byte* panel = bytes(spare) + (n * pitch + k * k0) * kEdge * size;
    Transpose(size, {k0, kEdge, panel, kEdge * size, {{{fractal, kBlockBytes, false}}}});
  });
  if (!packed) Widen(right.type, Rows::Flat(b, spare, right.count[1] * pitch * kEdge));
}

}  // namespace

void Mmad(const Instruction& mmad, const Pointers& pointers) {
  const Operand& c = mmad.dst;
  const Type type = mmad.src[0].type;
  const size_t pitch = size_t{mmad.src[0].count[0]} * kBlockBytes / SizeOf(type) * ValuesPerElement(type);
  const size_t a_floats = c.count[0] * kEdge * pitch;
  const size_t b_floats = c.count[1] * kEdge * pitch;
  float* a = Workspace(a_floats + b_floats + std::max(b_floats, c.count[0] * kFractalFloats * c.count[1]));
  float* b = a + a_floats;
  float* spare = b + b_floats;
  Pack(mmad, pointers, pitch, a, b, spare);
  if (mmad.rounding != Rounding::kNone) {
    HWY_DYNAMIC_DISPATCH(RoundMantissas)(a, a_floats + b_floats, mmad.shape.mantissa_bits, mmad.rounding);
  }

  static constexpr std::array<float, kEdge> kZeros{};
  Product product = {a,
                     b,
                     pitch,
                     pitch / mmad.src[0].count[0],
                     mmad.shape.k,
                     c.count[0],
                     c.count[1],
                     reinterpret_cast<float*>(pointers.dst),
                     {c.stride[0] / sizeof(float), c.stride[1] / sizeof(float)},
                     kZeros.data(),
                     {0, 0},
                     0};
  Product partial = product;
  if (mmad.sources > 2) {
    const Operand& start = mmad.src[2];
    product.start = reinterpret_cast<const float*>(pointers.src[2]);
    for (const int axis : {0, 1}) product.start_stride[axis] = start.stride[axis] / sizeof(float);
    product.start_row_stride = start.space == Space::kBias ? 0 : kEdge;
  }
  if (c.type == Type::kFloat) return HWY_DYNAMIC_DISPATCH(Multiply)(product);

  constexpr size_t kExactDepth = 1024;
  partial.c = spare;
  partial.c_stride[0] = kFractalFloats;
  partial.c_stride[1] = c.count[0] * kFractalFloats;
  for (size_t k = 0; k < mmad.shape.k; k += kExactDepth) {
    partial.a = a + k * kEdge;
    partial.b = b + k * kEdge;
    partial.depth = std::min(kExactDepth, mmad.shape.k - k);
    HWY_DYNAMIC_DISPATCH(Multiply)(partial);
    HWY_DYNAMIC_DISPATCH(AddSaturating)(product, spare);
    product.start = product.c;
    std::copy_n(product.c_stride, 2, product.start_stride);
    product.start_row_stride = kEdge;
  }
}

}  // namespace belay::compute
#endif
