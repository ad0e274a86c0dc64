// Moves elements between memory and host vectors. 16-bit floats compute in float lanes.
// Highway includes this once per target, hence the toggling guard.
#if defined(BELAY_COMPUTE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BELAY_COMPUTE_LANES_INL_H
#undef BELAY_COMPUTE_LANES_INL_H
#else
#define BELAY_COMPUTE_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>
#include <limits>

#include "compute/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
constexpr bool kIsNarrowFloat = std::is_same_v<T, Half> || std::is_same_v<T, Bfloat16>;

template <typename T>
using Lane = std::conditional_t<kIsNarrowFloat<T>, float, T>;

template <typename T>
using Tag = hn::ScalableTag<Lane<T>>;

// Highway's own half conversions are right only where the hardware does them.
constexpr bool kHardwareHalf = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

template <class D>
HWY_INLINE hn::Vec<D> WidenHalf(D d, hn::Vec<hn::Rebind<uint16_t, D>> bits) {
  if constexpr (kHardwareHalf) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
  } else {
    const hn::RebindToUnsigned<D> du;
    const auto wide = hn::PromoteTo(du, bits);
    const auto magnitude = hn::BitCast(d, hn::ShiftLeft<13>(hn::And(wide, hn::Set(du, 0x7fff))));
    const auto scaled = hn::Mul(magnitude, hn::Set(d, 0x1p112F));
    const auto value = hn::IfThenElse(hn::Ge(scaled, hn::Set(d, 0x1p16F)), hn::Or(scaled, hn::Inf(d)), scaled);
    return hn::CopySignToAbs(value, hn::BitCast(d, hn::ShiftLeft<16>(wide)));
  }
}

// Both narrowings round to nearest even.
template <class D>
HWY_INLINE auto NarrowHalf(D d, hn::Vec<D> value) {
  const hn::Rebind<uint16_t, D> d16;
  if constexpr (kHardwareHalf) {
    return hn::BitCast(d16, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), value));
  } else {
    const hn::RebindToSigned<D> di;
    const auto magnitude = hn::Min(hn::Abs(value), hn::Set(d, 0x1p16F));
    const auto bits = hn::BitCast(di, magnitude);
    const auto bias = hn::Add(hn::And(hn::ShiftRight<13>(bits), hn::Set(di, 1)), hn::Set(di, 0xfff - (112 << 23)));
    const auto normal = hn::ShiftRight<13>(hn::Add(bits, bias));
    // Adding one half leaves a subnormal's rounded bits at the bottom of the sum.
    const auto tiny = hn::Sub(hn::BitCast(di, hn::Add(magnitude, hn::Set(d, 0.5F))), hn::Set(di, 0x3f000000));
    auto result = hn::IfThenElse(hn::Lt(bits, hn::Set(di, 113 << 23)), tiny, normal);
    result = hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(value)), hn::Set(di, 0x7fff), result);
    const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(di, value)), hn::Set(di, 0x8000));
    return hn::DemoteTo(d16, hn::Or(result, sign));
  }
}

template <class D>
HWY_INLINE auto NarrowBfloat16(D /*d*/, hn::Vec<D> value) {
  const hn::RebindToUnsigned<D> du;
  const auto bits = hn::BitCast(du, value);
  const auto bias = hn::Add(hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1)), hn::Set(du, 0x7fff));
  const auto quiet = hn::Or(bits, hn::Set(du, 0x400000));
  const auto rounded = hn::IfThenElse(hn::RebindMask(du, hn::IsNaN(value)), quiet, hn::Add(bits, bias));
  return hn::TruncateTo(hn::Rebind<uint16_t, D>(), hn::ShiftRight<16>(rounded));
}

template <class D>
HWY_INLINE hn::Vec<D> LoadRaw(D d, const std::byte* from) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

// Writes at most `count` lanes, and nothing after them.
template <class V>
HWY_INLINE void StoreRaw(V value, std::byte* to, size_t count) {
  const hn::DFromV<V> d;
  using T = hn::TFromV<V>;
  if (HWY_LIKELY(count >= hn::Lanes(d))) return hn::StoreU(value, d, reinterpret_cast<T*>(to));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  hn::BlendedStore(value, hn::FirstN(d, count), d, reinterpret_cast<T*>(to));
#else
  HWY_ALIGN T lanes[hn::MaxLanes(d)];
  hn::Store(value, d, lanes);
  std::memcpy(to, lanes, count * sizeof(T));
#endif
}

template <typename T, class D>
HWY_INLINE hn::Vec<D> Widen(D d, hn::Vec<hn::Rebind<uint16_t, D>> bits) {
  if constexpr (std::is_same_v<T, Half>) {
    return WidenHalf(d, bits);
  } else {
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
  }
}

template <typename T, class V>
HWY_INLINE auto Narrow(V value) {
  if constexpr (std::is_same_v<T, Half>) {
    return NarrowHalf(hn::DFromV<V>(), value);
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    return NarrowBfloat16(hn::DFromV<V>(), value);
  } else {
    return value;
  }
}

template <typename T, class D>
HWY_INLINE hn::Vec<D> Load(D d, const std::byte* from) {
  if constexpr (kIsNarrowFloat<T>) {
    return Widen<T>(d, LoadRaw(hn::Rebind<uint16_t, D>(), from));
  } else {
    return LoadRaw(d, from);
  }
}

template <typename T, class V>
HWY_INLINE void Store(V value, std::byte* to, size_t count) {
  StoreRaw(Narrow<T>(value), to, count);
}

// The value as T would hold it, still in its lanes.
template <typename T, class V>
HWY_INLINE V RoundAs(V value) {
  if constexpr (kIsNarrowFloat<T>) {
    return Widen<T>(hn::DFromV<V>(), Narrow<T>(value));
  } else {
    return value;
  }
}

template <typename T>
HWY_INLINE T ReadElement(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// The chip's maximum and minimum pass NaN on, and rank -0 below +0.
template <bool kLargest, class V>
HWY_INLINE V Extreme(V a, V b) {
  const V plain = kLargest ? hn::Max(a, b) : hn::Min(a, b);
  if constexpr (std::is_floating_point_v<hn::TFromV<V>>) {
    const V swapped = kLargest ? hn::Max(b, a) : hn::Min(b, a);
    const V merged = kLargest ? hn::And(plain, swapped) : hn::Or(plain, swapped);
    return hn::IfThenElse(hn::Or(hn::IsNaN(a), hn::IsNaN(b)), hn::NaN(hn::DFromV<V>()), merged);
  } else {
    return plain;
  }
}

// Calls visit with a value of the C++ type that `type` names. A type without arithmetic gives an empty result.
template <typename Visit>
auto WithType(Type type, Visit visit) {
  switch (type) {
    case Type::kInt8:
      return visit(int8_t{});
    case Type::kUint8:
      return visit(uint8_t{});
    case Type::kInt16:
      return visit(int16_t{});
    case Type::kUint16:
      return visit(uint16_t{});
    case Type::kInt32:
      return visit(int32_t{});
    case Type::kUint32:
      return visit(uint32_t{});
    case Type::kInt64:
      return visit(int64_t{});
    case Type::kUint64:
      return visit(uint64_t{});
    case Type::kHalf:
      return visit(Half{});
    case Type::kBfloat16:
      return visit(Bfloat16{});
    case Type::kFloat:
      return visit(float{});
    default:
      return decltype(visit(float{}))();
  }
}

}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
