// The loop that every elementwise operation shares.
// Highway includes this once per target, hence the toggling guard.
#if defined(BELAY_COMPUTE_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BELAY_COMPUTE_MAP_INL_H
#undef BELAY_COMPUTE_MAP_INL_H
#else
#define BELAY_COMPUTE_MAP_INL_H
#endif

#include "compute/lanes-inl.h"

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

// `Operation::Apply` takes three vectors; with fewer sources, some repeat.
template <typename Operation, int kArity, typename T, class D = Tag<T>>
void Map(const Rows& rows) {
  const size_t length = rows.length;
  typename Reader<T, D>::Splat splats[3];
  for (size_t row = 0; row < rows.count; ++row) {
    Reader<T, D> first(rows.src[0], row, splats[0]);
    Reader<T, D> second(rows.src[kArity / 2], row, splats[1]);
    Reader<T, D> third(rows.src[kArity - 1], row, splats[2]);
    std::byte* to = rows.dst + row * rows.dst_stride;
    for (size_t done = 0; done < length; done += hn::MaxLanes(D())) {
      const auto a = first.Next();
      const auto b = kArity > 1 ? second.Next() : a;
      const auto c = kArity > 2 ? third.Next() : a;
      Store<T>(Operation::Apply(D(), a, b, c), to + done * sizeof(T), length - done);
    }
  }
}

}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
