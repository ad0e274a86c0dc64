#include "compute/cube.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cube.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "compute/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

// What a vector of words says, worked out once for all the sums that they apply to.
template <typename To, typename From>
class Quantizer {
 public:
  HWY_INLINE Quantizer(const std::byte* words, bool splat) {
    auto low = hn::Set(di, ReadElement<int32_t>(words));
    auto high = hn::Set(di, ReadElement<int32_t>(words + 4));
    if (!splat) hn::LoadInterleaved2(di, reinterpret_cast<const int32_t*>(words), low, high);
    scale_ = hn::BitCast(d, hn::AndNot(hn::Set(di, 0x1fff), low));
    const auto shifts =
        std::is_same_v<To, int16_t> ? hn::FirstN(di, hn::Lanes(di)) : hn::TestBit(high, hn::Set(di, 16));
    any_shift_ = !hn::AllFalse(di, shifts);
    shift_ = hn::IfThenElseZero(shifts, hn::Add(hn::And(high, hn::Set(di, 15)), hn::Set(di, 1)));
    limit_ = hn::IfThenElse(shifts, hn::Set(di, INT16_MAX), hn::Set(di, INT32_MAX));
    offset_ = hn::ShiftRight<23>(hn::ShiftLeft<18>(high));
    // A value saturates to nine bits and then, with its offset, to a byte. Together that is one range.
    const auto lowest =
        hn::Sub(hn::IfThenElseZero(hn::TestBit(high, hn::Set(di, 1 << 14)), hn::Set(di, INT8_MIN)), offset_);
    const auto highest = hn::Add(lowest, hn::Set(di, 255));
    least_ = hn::ConvertTo(d, hn::Clamp(hn::Set(di, -256), lowest, highest));
    most_ = hn::ConvertTo(d, hn::Clamp(hn::Set(di, 255), lowest, highest));
  }

  HWY_INLINE void operator()(std::byte* to, const std::byte* sums, size_t count) const {
    auto value = LoadRaw(d, sums);
    if constexpr (std::is_same_v<From, int32_t>) {
      auto whole = hn::BitCast(di, value);
      if (any_shift_) whole = hn::Clamp(hn::Shr(whole, shift_), hn::Not(limit_), limit_);
      if constexpr (std::is_same_v<To, int16_t>) return StoreRaw(hn::DemoteTo(hn::Rebind<To, D>(), whole), to, count);
      value = hn::ConvertTo(d, whole);
    }
    value = hn::Mul(value, scale_);
    if constexpr (std::is_same_v<To, float>) return StoreRaw(value, to, count);
    // The addition rounds to even, and leaves the integer in the low bits.
    value = hn::Add(hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(value), value), least_, most_), hn::Set(d, 0x1.8p23F));
    const auto bits = hn::BitCast(hn::RebindToUnsigned<D>(), hn::Add(hn::BitCast(di, value), offset_));
    StoreRaw(hn::TruncateTo(hn::Rebind<uint8_t, D>(), bits), to, count);
  }

 private:
  using D = hn::ScalableTag<float>;
  static constexpr D d = {};
  static constexpr hn::RebindToSigned<D> di = {};

  hn::Vec<D> scale_, least_, most_;
  hn::Vec<hn::RebindToSigned<D>> shift_, limit_, offset_;
  bool any_shift_;
};

// The inner loop is the one along which the words stay the same.
template <typename To, typename From>
void QuantizeAs(const Rows rows) {
  const size_t lanes = hn::Lanes(hn::ScalableTag<float>());
  const Rows::Source sums = rows.src[0], words = rows.src[1];
  const size_t band = words.stride == 0 && !words.splat ? rows.count : 1;
  const size_t width = words.splat ? rows.length : lanes;
  for (size_t first = 0; first < rows.count; first += band) {
    for (size_t left = 0; left < rows.length; left += width) {
      const Quantizer<To, From> quantize(words.data + first * words.stride + left * sizeof(uint64_t), words.splat);
      std::byte* to = rows.dst + first * rows.dst_stride + left * sizeof(To);
      const std::byte* from = sums.data + first * sums.stride + left * sizeof(From);
      const size_t steps = words.splat ? CeilDiv(width, lanes) : band;
      const size_t to_step = words.splat ? lanes * sizeof(To) : rows.dst_stride;
      const size_t from_step = words.splat ? lanes * sizeof(From) : sums.stride;
      for (size_t i = 0, count = rows.length - left; i < steps; ++i, count -= words.splat ? lanes : 0) {
        quantize(to + i * to_step, from + i * from_step, count);
      }
    }
  }
}

// Only a product that may be subnormal has bits to round off.
void ScaleToBfloat16(const Rows rows) {
  const hn::CappedTag<float, kFractalRows / 2> d;
  const hn::Repartition<uint16_t, decltype(d)> d16;
  for (size_t row = 0; row < rows.count; ++row) {
    const auto factor = ReadElement<float>(rows.src[1].data + row * rows.src[1].stride);
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    HWY_UNROLL(2)
    for (size_t i = 0; i < kFractalRows; i += hn::Lanes(d16)) {
      auto low = hn::Mul(LoadRaw(d, from + 4 * i), hn::Set(d, factor));
      auto high = hn::Mul(LoadRaw(d, from + 4 * (i + hn::Lanes(d))), hn::Set(d, factor));
      if (HWY_UNLIKELY(factor < 0x1p-100F)) low = RoundAs<Bfloat16>(low), high = RoundAs<Bfloat16>(high);
      StoreRaw(hn::ConcatOdd(d16, hn::BitCast(d16, high), hn::BitCast(d16, low)),
               rows.dst + row * rows.dst_stride + 2 * i, kFractalRows);
    }
  }
}

void QuantizeRows(Type to, Type from, const Rows& rows) {
  if (to == Type::kBfloat16) return ScaleToBfloat16(rows);
  if (to == Type::kInt16) return QuantizeAs<int16_t, int32_t>(rows);
  if (from == Type::kInt32)
    return (to == Type::kFloat ? QuantizeAs<float, int32_t> : QuantizeAs<uint8_t, int32_t>)(rows);
  (to == Type::kFloat ? QuantizeAs<float, float> : QuantizeAs<uint8_t, float>)(rows);
}

// The first index of a pair counts from its group's first place, and the second from its second.
void DensifyRows(const Rows& rows) {
  const hn::FixedTag<uint8_t, 16> d;
  const auto table = [&](auto of_place) {
    std::array<uint8_t, 16> lanes;
    for (unsigned place = 0; place < lanes.size(); ++place) lanes[place] = of_place(place / 4, place % 4);
    return hn::LoadU(d, lanes.data());
  };
  const auto index_byte = table([](unsigned group, unsigned) { return group / 2; });
  for (unsigned which = 0; which < 2; ++which) {
    const auto shift = [&](unsigned group) { return group % 2 * 4 + which * 2; };
    const auto value_byte = table([&](unsigned group, unsigned) { return 2 * group + which; });
    const auto field = table([&](unsigned group, unsigned) { return 3U << shift(group); });
    const auto mine =
        table([&](unsigned group, unsigned at) { return at < which ? 255 : (at - which) << shift(group); });
    for (size_t row = 0; row < rows.count; ++row) {
      for (size_t half = 0; half < 2; ++half) {
        const auto values = LoadRaw(d, rows.src[0].data + row * rows.src[0].stride + 8 * half);
        const auto indices = LoadRaw(d, rows.src[1].data + row * rows.src[1].stride + 2 * half);
        const auto here = hn::Eq(hn::And(hn::TableLookupBytes(indices, index_byte), field), mine);
        const auto spread = hn::IfThenElseZero(here, hn::TableLookupBytes(values, value_byte));
        std::byte* dst = rows.dst + row * rows.dst_stride + 16 * half;
        StoreRaw(which == 0 ? spread : hn::Add(spread, LoadRaw(d, dst)), dst, 16);
      }
    }
  }
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(QuantizeRows);
HWY_EXPORT(DensifyRows);

void Quantize(Type to, Type from, const Rows& rows) { HWY_DYNAMIC_DISPATCH(QuantizeRows)(to, from, rows); }

void Densify(const Rows& rows) { HWY_DYNAMIC_DISPATCH(DensifyRows)(rows); }

}  // namespace belay::compute
#endif
