// Floats of 8 and 4 bits. They have so few values that tables define them: decoding is a look-up, and encoding a
// binary search among the magnitudes, which serves HiFloat8's tapered precision as well as the regular formats.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/minifloat.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <bit>
#include <cmath>
#include <vector>

#include "compute/lanes-inl.h"
#include "compute/minifloat.h"

#ifndef BELAY_COMPUTE_MINIFLOAT_TABLES
#define BELAY_COMPUTE_MINIFLOAT_TABLES
namespace belay::compute {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

double Regular(int code, int mantissa_bits, int bias) {
  const int exponent = code >> mantissa_bits;
  const int significand = code % (1 << mantissa_bits) + (exponent > 0 ? 1 << mantissa_bits : 0);
  return std::ldexp(significand, std::max(exponent, 1) - bias - mantissa_bits);
}

// A prefix gives the exponent's width. The exponent is a sign and a magnitude whose leading 1 is implied.
double Tapered(int code) {
  if (code < 8) return code == 0 ? 0 : std::ldexp(1.0, code - 23);
  const int width = code >= 32 ? code / 32 + 1 : code / 16;
  const int mantissa_bits = std::min(3, 5 - width);
  int exponent = 0;
  if (width > 0) {
    const int field = code >> mantissa_bits;
    const int top = 1 << (width - 1);
    exponent = (field & top) != 0 ? -(top + field % top) : top + field % top;
  }
  return std::ldexp(code % (1 << mantissa_bits) + (1 << mantissa_bits), exponent - mantissa_bits);
}

struct Minifloat {
  int sign;      // the bit, if there is one
  int overflow;  // the code after the largest finite value
  int nan;
  double (*magnitude)(int code);

  bool has_infinity = false;
  std::array<float, 256> values{};
  // The finite magnitudes in order, the points halfway to the next, and their codes, which end with the overflow's.
  std::array<float, 256> ladder{};
  std::array<float, 256> middles{};
  std::array<int32_t, 256> codes{};
  int finite = 0;
};

Minifloat Tabulate(Minifloat format) {
  const int count = format.sign != 0 ? format.sign : 256;
  std::vector<std::pair<double, int>> sorted;
  for (int code = 0; code < count; ++code) {
    const bool special = format.magnitude(code) >= format.magnitude(format.overflow);
    const float value = !special                                         ? static_cast<float>(format.magnitude(code))
                        : code == format.overflow && format.has_infinity ? kInfinity
                                                                         : kNan;
    format.values[code | format.sign] = -value;
    format.values[code] = value;
    if (!special) sorted.emplace_back(format.magnitude(code), code);
  }
  if (format.nan != 0) format.values[format.nan] = kNan;
  std::ranges::sort(sorted);
  format.finite = static_cast<int>(sorted.size());
  format.codes[format.finite] = std::min(format.overflow, count - 1);
  sorted.emplace_back(format.magnitude(format.overflow), 0);
  for (int i = 0; i < format.finite; ++i) {
    format.ladder[i] = static_cast<float>(sorted[i].first);
    format.middles[i] = static_cast<float>((sorted[i].first + sorted[i + 1].first) / 2);
    format.codes[i] = sorted[i].second;
  }
  return format;
}

const Minifloat& FormatOf(Type type) {
  static const std::array formats = {
      Tabulate({0x80, 0x7f, 0x7f, [](int code) { return Regular(code, 3, 7); }}),
      Tabulate({0x80, 0x7c, 0x7e, [](int code) { return Regular(code, 2, 15); }, true}),
      Tabulate({0x80, 0x6f, 0x80, Tapered, true}),
      Tabulate({0, 0xff, 0xff, [](int code) { return std::ldexp(1.0, code - 127); }}),
      Tabulate({8, 8, 0, [](int code) { return Regular(code, 1, 1); }}),
      Tabulate({8, 8, 0, [](int code) { return Regular(code, 2, 1); }}),
  };
  return formats[Index(type) - Index(Type::kFloat8E4m3)];
}

}  // namespace
}  // namespace belay::compute
#endif

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

void DecodeRow(Type from, const Rows& rows) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> di;
  const float* values = FormatOf(from).values.data();
  for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
    const auto codes = hn::PromoteTo(di, LoadRaw(hn::Rebind<uint8_t, decltype(d)>(), rows.src[0].data + done));
    StoreRaw(hn::GatherIndex(d, values, codes), rows.dst + done * sizeof(float), rows.length - done);
  }
}

void EncodeRow(Type to, Rounding rounding, bool saturate, const Rows& rows) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> di;
  const Minifloat& format = FormatOf(to);
  const auto one = hn::Set(di, 1);
  // HiFloat8 has no rounding to even, and its negative zero is NaN.
  const bool tapered = to == Type::kHiFloat8;
  if (tapered && rounding <= Rounding::kEven) rounding = Rounding::kAway;
  for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
    const auto x = LoadRaw(d, rows.src[0].data + done * sizeof(float));
    const auto negative = hn::Lt(hn::BitCast(di, x), hn::Zero(di));
    const auto magnitude = hn::Abs(x);
    auto rung = hn::Zero(di);
    for (int step = static_cast<int>(std::bit_floor<unsigned>(format.finite - 1)); step > 0; step /= 2) {
      const auto next = hn::Min(hn::Add(rung, hn::Set(di, step)), hn::Set(di, format.finite - 1));
      const auto reached = hn::Le(hn::GatherIndex(d, format.ladder.data(), next), magnitude);
      rung = hn::IfThenElse(hn::RebindMask(di, reached), next, rung);
    }
    const auto below = hn::GatherIndex(d, format.ladder.data(), rung);
    const auto middle = hn::GatherIndex(d, format.middles.data(), rung);
    const auto odd = hn::TestBit(hn::GatherIndex(di, format.codes.data(), rung), one);
    const auto tie = hn::RebindMask(di, hn::Eq(magnitude, middle));
    auto up = hn::RebindMask(
        di, hn::Gt(magnitude, rounding <= Rounding::kEven || rounding == Rounding::kAway ? middle : below));
    if (rounding <= Rounding::kEven) up = hn::Or(up, hn::And(tie, odd));
    if (rounding == Rounding::kAway) up = hn::Or(up, tie);
    if (rounding == Rounding::kFloor) up = hn::And(up, negative);
    if (rounding == Rounding::kCeil) up = hn::AndNot(negative, up);
    if (rounding == Rounding::kOdd) up = hn::AndNot(odd, up);
    if (rounding == Rounding::kTruncate) up = hn::FirstN(di, 0);
    rung = hn::Add(rung, hn::IfThenElseZero(hn::Or(up, hn::RebindMask(di, hn::IsInf(x))), one));
    if (saturate) rung = hn::Min(rung, hn::Set(di, format.finite - 1));
    auto code = hn::GatherIndex(di, format.codes.data(), rung);
    const auto is_signed = tapered ? hn::And(negative, hn::Gt(code, hn::Zero(di))) : negative;
    code = hn::Or(code, hn::IfThenElseZero(is_signed, hn::Set(di, format.sign)));
    code = hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(x)), hn::Set(di, format.nan), code);
    StoreRaw(hn::DemoteTo(hn::Rebind<uint8_t, decltype(d)>(), code), rows.dst + done, rows.length - done);
  }
}

void UnpackRow(Type from, const Rows& rows) {
  const hn::ScalableTag<uint16_t> d;
  const hn::Repartition<int8_t, decltype(d)> bytes;
  const auto sign = hn::Set(bytes, from == Type::kInt4x2 ? 8 : 0);
  for (size_t done = 0; done < rows.length; done += hn::Lanes(bytes)) {
    const auto pairs = hn::PromoteTo(d, LoadRaw(hn::Rebind<uint8_t, decltype(d)>(), rows.src[0].data + done / 2));
    const auto spread = hn::BitCast(bytes, hn::And(hn::Or(pairs, hn::ShiftLeft<4>(pairs)), hn::Set(d, 0x0f0f)));
    StoreRaw(hn::Sub(hn::Xor(spread, sign), sign), rows.dst + done, rows.length - done);
  }
}

void PackRow(bool clamp, const Rows& rows) {
  const hn::ScalableTag<uint16_t> d;
  const hn::Repartition<int8_t, decltype(d)> bytes;
  for (size_t done = 0; done < rows.length; done += hn::Lanes(bytes)) {
    auto values = LoadRaw(bytes, rows.src[0].data + done);
    if (clamp) values = hn::Clamp(values, hn::Set(bytes, -8), hn::Set(bytes, 7));
    const auto spread = hn::And(hn::BitCast(d, values), hn::Set(d, 0x0f0f));
    StoreRaw(hn::TruncateTo(hn::Rebind<uint8_t, decltype(d)>(), hn::Or(spread, hn::ShiftRight<4>(spread))),
             rows.dst + done / 2, (rows.length - done) / 2);
  }
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(DecodeRow);
HWY_EXPORT(EncodeRow);
HWY_EXPORT(UnpackRow);
HWY_EXPORT(PackRow);

void Decode(Type from, const Rows& rows) { HWY_DYNAMIC_DISPATCH(DecodeRow)(from, rows); }

void Encode(Type to, Rounding rounding, bool saturate, const Rows& rows) {
  HWY_DYNAMIC_DISPATCH(EncodeRow)(to, rounding, saturate, rows);
}

void Unpack(Type from, const Rows& rows) { HWY_DYNAMIC_DISPATCH(UnpackRow)(from, rows); }

void Pack(bool clamp, const Rows& rows) { HWY_DYNAMIC_DISPATCH(PackRow)(clamp, rows); }

}  // namespace belay::compute
#endif
