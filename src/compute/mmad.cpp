// Matrix multiplication on fractals.
//
// A and B are widened to float panels, and each element of C then adds its products in order of k. Products of 16-bit
// floats are exact, so fused and unfused targets agree. int8 sums are exact in float up to 1,024 terms. A
// single row would use each value of a panel once, so it takes B's fractals as they are.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/mmad.cpp"
#include <hwy/foreach_target.h>

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include "compute/move.h"
#include "compute/square-inl.h"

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

// B as it lies in L0B, or widened: fractals of 16 lines along k.
struct Fractals {
  Type type;
  const std::byte* data;
  size_t stride[2];  // along k and n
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

template <typename T, class D>
HWY_INLINE hn::Vec<D> LoadFloats(D d, const std::byte* from) {
  if constexpr (std::is_same_v<T, int8_t>) {
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), LoadRaw(hn::Rebind<T, D>(), from)));
  } else {
    return Load<T>(d, from);
  }
}

// Adds `depth` products to each of 16 sums, from 16 bytes of each line. The squares turn in registers.
template <typename T>
HWY_INLINE void AddSquares(float* sums, const float* a, const std::byte* lines, size_t line_bytes, size_t depth) {
  constexpr size_t kSide = kSquareBytes / sizeof(T);
  const hn::CappedTag<float, kSide> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  HWY_ALIGN std::byte turned[kSide][kEdge * sizeof(T)];
  hn::Vec<decltype(d)> vectors[kEdge / kLanes];
  HWY_UNROLL(4)
  for (size_t line = 0; line < kEdge; line += kSide) {
    TransposeSquare<hwy::UnsignedFromSize<sizeof(T)>>(turned[0] + line * sizeof(T), sizeof turned[0],
                                                      lines + line * line_bytes, line_bytes);
  }
  HWY_UNROLL(4)
  for (size_t v = 0; v < kEdge / kLanes; ++v) vectors[v] = hn::LoadU(d, sums + v * kLanes);
  HWY_UNROLL(16)
  for (size_t k = 0; k < depth; ++k) {
    HWY_UNROLL(4)
    for (size_t v = 0; v < kEdge / kLanes; ++v) {
      vectors[v] = hn::MulAdd(hn::Set(d, a[k]), LoadFloats<T>(d, turned[k] + v * kLanes * sizeof(T)), vectors[v]);
    }
  }
  HWY_UNROLL(4)
  for (size_t v = 0; v < kEdge / kLanes; ++v) hn::StoreU(vectors[v], d, sums + v * kLanes);
}

// Lines are one block long, unless B has been widened.
template <typename T, bool kWidened = false>
void AddRowOf(const Product& product, const Fractals& b, const float* a, float* sums, size_t sums_stride) {
  constexpr size_t kSide = kSquareBytes / sizeof(T);
  const size_t line_bytes = kWidened ? product.strip * sizeof(T) : kBlockBytes, strip = line_bytes / sizeof(T);
  const size_t panels = product.column_fractals, stride = b.stride[1];
  const auto add = [&](size_t k, size_t depth) HWY_ATTR __attribute__((always_inline)) {
    const std::byte* lines = b.data + k / strip * b.stride[0] + k % strip * sizeof(T);
    for (size_t n = 0; n < panels; ++n)
      AddSquares<T>(sums + n * sums_stride, a + k, lines + n * stride, line_bytes, depth);
  };
  size_t k = 0;
  for (; k + kSide <= product.depth; k += kSide) add(k, kSide);
  if (k < product.depth) add(k, product.depth - k);
}

// A is one plain row, and as many zeros after it. Without `spare` memory, only the first row of C is written.
void MultiplyRow(const Product& product, const Fractals& b, float* spare) {
  const hn::CappedTag<float, kEdge> d;
  const auto add_row = b.type == Type::kHalf                          ? AddRowOf<Half>
                       : b.type == Type::kBfloat16                    ? AddRowOf<Bfloat16>
                       : b.type == Type::kInt8                        ? AddRowOf<int8_t>
                       : product.strip * sizeof(float) == kBlockBytes ? AddRowOf<float>
                                                                      : AddRowOf<float, true>;
  const size_t panels = product.column_fractals, stride = product.c_stride[1];
  for (size_t n = 0; n < panels; ++n) {
    std::memmove(product.c + n * stride, product.start + n * product.start_stride[1], kEdge * sizeof(float));
  }
  add_row(product, b, product.a, product.c, stride);
  if (spare == nullptr) return;

  // The other rows of C get B times zeros, which is zero unless an infinity or a NaN has shown in the first.
  bool finite = true;
  for (size_t i = 0; i < panels * kEdge; i += hn::Lanes(d)) {
    finite &= hn::AllTrue(d, hn::IsFinite(hn::LoadU(d, product.c + i / kEdge * stride + i % kEdge)));
    hn::StoreU(hn::Zero(d), d, spare + i);
  }
  if (!finite) add_row(product, b, product.a + product.pitch, spare, kEdge);
  for (size_t i = 0; i < panels * kEdge; i += hn::Lanes(d)) {
    const auto nothing = hn::LoadU(d, spare + i);
    const float* start = product.start + i / kEdge * product.start_stride[1] + i % kEdge;
    float* c = product.c + i / kEdge * stride + i % kEdge;
    const size_t step = product.start_row_stride;
    HWY_UNROLL(16)
    for (size_t row = 1; row < kEdge; ++row)
      hn::StoreU(hn::Add(hn::LoadU(d, start + row * step), nothing), d, c + row * kEdge);
  }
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

// C = start + sums, saturating. In each fractal, the sums after the first `rows` are zeros.
void AddSaturating(const Product product, const float* sums, size_t rows) {
  const hn::CappedTag<int32_t, kEdge> d;
  for (size_t panel = 0; panel < product.column_fractals; ++panel) {
    for (size_t band = 0; band < product.row_fractals; ++band) {
      const float* start = product.start + panel * product.start_stride[1] + band * product.start_stride[0];
      float* c = product.c + panel * product.c_stride[1] + band * product.c_stride[0];
      for (size_t row = 0; row < kEdge; ++row, start += product.start_row_stride, c += kEdge, sums += kEdge) {
        HWY_UNROLL(4)
        for (size_t i = 0; i < kEdge; i += hn::Lanes(d)) {
          auto a = hn::LoadU(d, reinterpret_cast<const int32_t*>(start + i));
          if (row < rows) {
            const auto b = hn::ConvertTo(d, hn::Load(hn::RebindToFloat<decltype(d)>(), sums + i));
            const auto sum = hn::Add(a, b);
            const auto overflowed = hn::Lt(hn::AndNot(hn::Xor(a, b), hn::Xor(a, sum)), hn::Zero(d));
            a = hn::IfThenElse(overflowed, hn::Xor(hn::ShiftRight<31>(a), hn::Set(d, INT32_MAX)), sum);
          }
          hn::StoreU(a, d, reinterpret_cast<int32_t*>(c + i));
        }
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
HWY_EXPORT(MultiplyRow);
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

std::byte* BytesOf(float* floats) { return reinterpret_cast<std::byte*>(floats); }

// Widens each run, and puts them side by side.
void WidenRuns(const Operand& from, const std::byte* data, float* to) {
  const size_t values = from.elements() * ValuesPerElement(from.type);
  const bool dense = from.stride[0] == from.bytes;
  for (size_t i = 0; i < from.count[1]; ++i) {
    Widen(from.type, {dense ? values * from.count[0] : values,
                      dense ? 1 : from.count[0],
                      BytesOf(to + i * from.count[0] * values),
                      values * sizeof(float),
                      {{{data + i * from.stride[1], from.stride[0], false}}}});
  }
}

// Values narrower than a byte are widened before they are transposed, and the others after.
void PackPanels(const Operand& right, const std::byte* data, size_t pitch, float* b, float* spare) {
  const bool packed = ValuesPerElement(right.type) > 1;
  const Type type = packed ? Type::kFloat : right.type;
  const uint64_t size = SizeOf(type), strip = pitch / right.count[0], fractal = kEdge * strip * size;
  const Axis along = {right.count[0], fractal}, across = {right.count[1], fractal * right.count[0]};
  const Region lines =
      Region::Of(0, strip * size, {kEdge, strip * size}, packed ? along : Axis{along.count, right.stride[0]},
                 packed ? across : Axis{across.count, right.stride[1]});
  const Region panels = Region::Of(0, kEdge * size, {static_cast<uint32_t>(strip), kEdge * size}, along, across);
  const bool widens_after = type != Type::kFloat;
  if (packed) WidenRuns(right, data, spare);
  TransposePlanes(Operand::In(Space::kLatch, type, panels), Operand::In(right.space, type, lines),
                  {BytesOf(widens_after ? spare : b), {packed ? BytesOf(spare) : data}});
  if (widens_after) Widen(type, Rows::Flat(b, spare, right.count[1] * pitch * kEdge));
}

}  // namespace

void Mmad(const Instruction& mmad, const Pointers& pointers) {
  const Operand& c = mmad.dst;
  const Operand& left = mmad.src[0];
  const Operand& right = mmad.src[1];
  const size_t strip = kBlockBytes / SizeOf(left.type) * ValuesPerElement(left.type);
  const size_t pitch = left.count[0] * strip;
  const size_t a_floats = c.count[0] * kEdge * pitch;
  const size_t b_floats = c.count[1] * kEdge * pitch;
  const size_t c_floats = c.count[0] * kFractalFloats * c.count[1];
  float* a = Workspace(a_floats + b_floats + std::max(b_floats, c_floats));
  float* b = a + a_floats;
  float* spare = b + b_floats;
  const bool one_row = left.bytes == kBlockBytes;
  const bool rounds = mmad.rounding != Rounding::kNone;
  Fractals fractals = {right.type, pointers.src[1], {right.stride[0], right.stride[1]}};
  WidenRuns(left, pointers.src[0], a);
  if (!one_row) {
    PackPanels(right, pointers.src[1], pitch, b, spare);
  } else {
    std::fill_n(a + pitch, rounds ? a_floats - pitch : pitch, 0.0F);
    if (rounds || !HasArithmetic(right.type)) {
      WidenRuns(right, pointers.src[1], b);
      fractals = {Type::kFloat, BytesOf(b), {kEdge * strip * sizeof(float), kEdge * pitch * sizeof(float)}};
    }
  }
  if (rounds) HWY_DYNAMIC_DISPATCH(RoundMantissas)(a, a_floats + b_floats, mmad.shape.mantissa_bits, mmad.rounding);
  const auto multiply = [&](const Product& product) {
    one_row ? HWY_DYNAMIC_DISPATCH(MultiplyRow)(product, fractals, c.type == Type::kFloat ? spare : nullptr)
            : HWY_DYNAMIC_DISPATCH(Multiply)(product);
  };

  static constexpr std::array<float, kEdge> kZeros{};
  Product product = {a,
                     b,
                     pitch,
                     strip,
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
  if (c.type == Type::kFloat) return multiply(product);

  constexpr size_t kExactDepth = 1024;
  partial.c = spare;
  partial.c_stride[0] = kFractalFloats;
  partial.c_stride[1] = c.count[0] * kFractalFloats;
  for (size_t k = 0; k < mmad.shape.k; k += kExactDepth) {
    partial.a = a + (one_row ? k : k * kEdge);
    partial.b = b + k * kEdge;
    partial.depth = std::min(kExactDepth, mmad.shape.k - k);
    multiply(partial);
    fractals.data += kExactDepth / strip * fractals.stride[0];
    HWY_DYNAMIC_DISPATCH(AddSaturating)(product, spare, one_row ? 1 : kEdge);
    product.start = product.c;
    std::copy_n(product.c_stride, 2, product.start_stride);
    product.start_row_stride = kEdge;
  }
}

}  // namespace belay::compute
#endif
