// The transposition that all larger ones are made of.
// Highway includes this once per target, hence the toggling guard.
#if defined(BELAY_COMPUTE_SQUARE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BELAY_COMPUTE_SQUARE_INL_H
#undef BELAY_COMPUTE_SQUARE_INL_H
#else
#define BELAY_COMPUTE_SQUARE_INL_H
#endif

#include "compute/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {

constexpr size_t kSquareBytes = 16;

// Transposes a square of 128-bit rows: interleaving the two halves log2(edge) times is a transposition.
template <typename T>
HWY_INLINE void TransposeSquare(std::byte* to, size_t to_stride, const std::byte* from, size_t from_stride) {
  constexpr size_t kSide = kSquareBytes / sizeof(T);
  const hn::FixedTag<T, kSide> d;
  hn::Vec<decltype(d)> rows[kSide];
  HWY_UNROLL(16)
  for (size_t i = 0; i < kSide; ++i) rows[i] = LoadRaw(d, from + i * from_stride);
  HWY_UNROLL(4)
  for (size_t width = 1; width < kSide; width *= 2) {
    hn::Vec<decltype(d)> mixed[kSide];
    HWY_UNROLL(8)
    for (size_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kSide / 2]);
    }
    HWY_UNROLL(16)
    for (size_t i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
  HWY_UNROLL(16)
  for (size_t i = 0; i < kSide; ++i) StoreRaw(rows[i], to + i * to_stride, kSide);
}

}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
