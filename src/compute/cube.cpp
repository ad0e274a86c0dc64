#include "compute/cube.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cube.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "compute/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

void QuantizeRows(Type to, Type from, const Rows& rows) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> di;
  const auto clamp = [](auto value, auto lowest, auto highest) { return hn::Min(hn::Max(value, lowest), highest); };
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* sums = rows.src[0].data + row * rows.src[0].stride;
    const std::byte* words = rows.src[1].data + row * rows.src[1].stride;
    std::byte* dst = rows.dst + row * rows.dst_stride;
    for (size_t i = 0; i < rows.length; i += hn::Lanes(d)) {
      auto low = hn::Set(di, ReadElement<int32_t>(words));
      auto high = hn::Set(di, ReadElement<int32_t>(words + 4));
      if (!rows.src[1].splat) hn::LoadInterleaved2(di, reinterpret_cast<const int32_t*>(words + 8 * i), low, high);
      auto value = LoadRaw(d, sums + 4 * i);
      if (from == Type::kInt32) {
        const auto whole = hn::BitCast(di, value);
        const auto shifted = hn::Shr(whole, hn::Add(hn::And(high, hn::Set(di, 15)), hn::Set(di, 1)));
        const auto narrow = clamp(shifted, hn::Set(di, INT16_MIN), hn::Set(di, INT16_MAX));
        if (to == Type::kInt16) {
          StoreRaw(hn::DemoteTo(hn::Rebind<int16_t, decltype(d)>(), narrow), dst + 2 * i, rows.length - i);
          continue;
        }
        value = hn::ConvertTo(d, hn::IfThenElse(hn::TestBit(high, hn::Set(di, 16)), narrow, whole));
      }
      value = hn::Mul(value, hn::BitCast(d, hn::AndNot(hn::Set(di, 0x1fff), low)));
      if (to == Type::kFloat) {
        StoreRaw(value, dst + 4 * i, rows.length - i);
        continue;
      }
      value = clamp(hn::IfThenZeroElse(hn::IsNaN(value), value), hn::Set(d, -256), hn::Set(d, 255));
      const auto offset = hn::ShiftRight<23>(hn::ShiftLeft<18>(high));
      const auto lowest = hn::IfThenElseZero(hn::TestBit(high, hn::Set(di, 1 << 14)), hn::Set(di, INT8_MIN));
      const auto result = clamp(hn::Add(hn::NearestInt(value), offset), lowest, hn::Add(lowest, hn::Set(di, 255)));
      StoreRaw(hn::DemoteTo(hn::Rebind<uint8_t, decltype(d)>(), hn::And(result, hn::Set(di, 255))), dst + i,
               rows.length - i);
    }
  }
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
