// The loop that every elementwise operation shares.
// Highway includes this once per target, hence the toggling guard.
#if defined(BELAY_COMPUTE_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BELAY_COMPUTE_MAP_INL_H
#undef BELAY_COMPUTE_MAP_INL_H
#else
#define BELAY_COMPUTE_MAP_INL_H
#endif

#include "compute/lanes-inl.h"
#include "compute/lookahead.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {

// One row of a source. A splat becomes a vector that is read again and again, so one loop serves every form.
template <typename T, class D>
class Reader {
 public:
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  using Splat = Bits[hn::MaxLanes(D())];

  // The splat lives outside, which lets the reader stay in registers.
  HWY_INLINE Reader(const Rows::Source& source, size_t row, Splat& splat) : from_(source.data + row * source.stride) {
    if (!source.splat) return;
    const hn::Rebind<Bits, D> raw;
    hn::StoreU(hn::Set(raw, ReadElement<Bits>(from_)), raw, splat);
    from_ = reinterpret_cast<const std::byte*>(splat);
    step_ = 0;
  }

  HWY_INLINE hn::Vec<D> Next() {
    const auto values = Load<T>(D(), from_);
    from_ += step_;
    return values;
  }

 private:
  const std::byte* from_;
  size_t step_ = hn::MaxLanes(D()) * sizeof(T);
};

// What a loop over a row of so many bytes should ask for as it goes: the next load, or else what it has anyway.
HWY_INLINE const std::byte* AheadOf(const std::byte* row, size_t bytes) {
  constexpr size_t kShortest = 1024;
  const uint64_t ahead = bytes >= kShortest ? lookahead.Take(bytes) : 0;
  return ahead != 0 ? reinterpret_cast<const std::byte*>(ahead) : row;
}

// `Operation::Apply` takes three vectors; with fewer sources, some repeat.
template <typename Operation, int kArity, typename T, class D = Tag<T>>
void Map(const Rows& rows) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  // A long operation has time to look ahead. A short one takes a cache line of lanes in each turn.
  constexpr bool kShort = requires { requires Operation::kShort; };
  constexpr size_t kVectors = CeilDiv(kCacheLineBytes, kLanes * sizeof(hn::TFromD<D>));
  const size_t length = rows.length;
  typename Reader<T, D>::Splat splats[3];
  for (size_t row = 0; row < rows.count; ++row) {
    Reader<T, D> first(rows.src[0], row, splats[0]);
    Reader<T, D> second(rows.src[kArity / 2], row, splats[1]);
    Reader<T, D> third(rows.src[kArity - 1], row, splats[2]);
    const auto next = [&](auto read_second) HWY_ATTR __attribute__((always_inline)) {
      const auto a = first.Next();
      const auto b = kArity > 1 ? read_second() : a;
      const auto c = kArity > 2 ? third.Next() : a;
      return Operation::Apply(D(), a, b, c);
    };
    const auto from_memory = [&]() HWY_ATTR __attribute__((always_inline)) { return second.Next(); };
    std::byte* to = rows.dst + row * rows.dst_stride;
    size_t done = 0;
    const auto by_lines = [&](auto read_second) HWY_ATTR __attribute__((always_inline)) {
      for (; done + kVectors * kLanes <= length; done += kVectors * kLanes) {
#pragma GCC unroll 2
        for (size_t i = 0; i < kVectors; ++i) Store<T>(next(read_second), to + (done + i * kLanes) * sizeof(T), kLanes);
      }
    };
    if constexpr (kShort && kLanes * sizeof(hn::TFromD<D>) >= 32) {
      if (kArity == 2 && rows.src[1].splat) {
        const auto held = second.Next();
        by_lines([&]() HWY_ATTR __attribute__((always_inline)) { return held; });
      } else {
        by_lines(from_memory);
      }
    }
    const std::byte* ahead = kShort ? to : AheadOf(to, length * sizeof(T));
    for (; done < length; done += kLanes) {
      if constexpr (!kShort) __builtin_prefetch(ahead + done * sizeof(T), 0, 2);
      Store<T>(next(from_memory), to + done * sizeof(T), length - done);
    }
  }
}

}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
