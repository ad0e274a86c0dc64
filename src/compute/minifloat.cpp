// Floats of 8 and 4 bits. They have so few values that tables define them, which serves HiFloat8's tapered precision as
// well as the regular formats. A float's code depends only on its top bits, so encoding is a look-up too.
// The regular formats also have arithmetic for their common cases.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/minifloat.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <bit>
#include <cmath>
#include <mutex>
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
  // A regular format's magnitude, moved up this far, is a half that is too small by the scale.
  int shift = 0;
  float scale = 1;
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
      Tabulate({0x80, 0x7f, 0x7f, [](int code) { return Regular(code, 3, 7); }, false, 7, 0x1p8F}),
      Tabulate({0x80, 0x7c, 0x7e, [](int code) { return Regular(code, 2, 15); }, true, 8}),
      Tabulate({0x80, 0x6f, 0x80, Tapered, true}),
      Tabulate({0, 0xff, 0xff, [](int code) { return std::ldexp(1.0, code - 127); }}),
      Tabulate({8, 8, 0, [](int code) { return Regular(code, 1, 1); }, false, 9, 0x1p14F}),
      Tabulate({8, 8, 0, [](int code) { return Regular(code, 2, 1); }, false, 8, 0x1p14F}),
  };
  return formats[Index(type) - Index(Type::kFloat8E4m3)];
}

uint8_t CodeOf(float x, Type to, Rounding rounding, bool saturate) {
  const Minifloat& format = FormatOf(to);
  if (std::isnan(x)) return format.nan;
  // HiFloat8 has no rounding to even, and its negative zero is NaN.
  const bool tapered = to == Type::kHiFloat8;
  if (rounding <= Rounding::kEven) rounding = tapered ? Rounding::kAway : Rounding::kEven;
  const float magnitude = std::abs(x);
  const float* second = &format.ladder[1];
  auto rung = std::upper_bound(second, second + format.finite - 1, magnitude) - second;
  const bool inexact = magnitude > format.ladder[rung];
  const bool odd = format.codes[rung] % 2 != 0;
  const float middle = format.middles[rung];
  const bool up = rounding == Rounding::kEven    ? magnitude > middle || (magnitude == middle && odd)
                  : rounding == Rounding::kAway  ? magnitude >= middle
                  : rounding == Rounding::kFloor ? inexact && x < 0
                  : rounding == Rounding::kCeil  ? inexact && x > 0
                                                 : rounding == Rounding::kOdd && inexact && !odd;
  if ((up || std::isinf(x)) && (!saturate || rung + 1 < format.finite)) ++rung;
  const int code = format.codes[rung];
  return std::signbit(x) && (!tapered || code != 0) ? code | format.sign : code;
}

// What is left of a float without these bits, rounded to odd, still tells a value from a tie and from neither.
constexpr int kDroppedBits = 18;

const uint8_t* CodesOf(Type to, Rounding rounding, bool saturate) {
  struct Table {
    std::once_flag filled;
    std::array<uint8_t, 1 << (32 - kDroppedBits)> codes;
  };
  static Table tables[6][Index(Rounding::kOdd) + 1][2];
  Table& table = tables[Index(to) - Index(Type::kFloat8E4m3)][Index(rounding)][saturate ? 1 : 0];
  std::call_once(table.filled, [&] {
    for (uint32_t top = 0; top < table.codes.size(); ++top) {
      table.codes[top] = CodeOf(std::bit_cast<float>(top << kDroppedBits), to, rounding, saturate);
    }
  });
  return table.codes.data();
}

}  // namespace
}  // namespace belay::compute
#endif

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

void DecodeRow(Type from, Rows rows) {
  const hn::ScalableTag<float> d;
  const hn::Rebind<int16_t, decltype(d)> d16;
  const Minifloat& format = FormatOf(from);
  const auto* codes = reinterpret_cast<const uint8_t*>(rows.src[0].data);
  if (format.shift == 0) {
    for (size_t i = 0; i < rows.length; ++i) std::memcpy(rows.dst + 4 * i, &format.values[codes[i]], sizeof(float));
    return;
  }
  const int shift = format.shift;
  const int to_sign = std::countl_zero(static_cast<uint16_t>(format.sign));
  const auto unsigned_bits = hn::Set(d16, format.sign - 1);
  const auto scale = hn::Set(d, format.scale);
  const auto last_number = hn::Set(d16, format.overflow - (format.has_infinity ? 0 : 1));
  for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
    const auto code = hn::PromoteTo(d16, hn::LoadU(hn::Rebind<uint8_t, decltype(d)>(), codes + done));
    const auto sign = hn::And(hn::ShiftLeftSame(code, to_sign), hn::Set(d16, INT16_MIN));
    const auto rest = hn::And(code, unsigned_bits);
    const auto bits = hn::IfThenElse(rest > last_number, hn::Set(d16, 0x7e00), hn::ShiftLeftSame(rest, shift));
    const auto value = WidenHalf(d, hn::BitCast(hn::RebindToUnsigned<decltype(d16)>(), hn::Or(sign, bits)));
    StoreRaw(value * scale, rows.dst + done * sizeof(float), rows.length - done);
  }
}

// Adding a large enough power of two rounds a magnitude to even, and leaves its significand in the sum's low bits.
void EncodeRegular(const Minifloat& format, bool saturate, Rows rows) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> di;
  const int dropped = 13 + format.shift;
  const int from_sign = std::countl_zero(static_cast<uint32_t>(format.sign));
  const auto least_normal = hn::BitCast(di, hn::Set(d, 0x1p-14F * format.scale));
  const auto highest = hn::Set(di, format.codes[format.finite - (saturate ? 1 : 0)]);
  const auto sign = hn::Set(di, format.sign);
  const auto nan = hn::Set(di, format.nan);
  for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
    const auto x = LoadRaw(d, rows.src[0].data + done * sizeof(float));
    const auto magnitude = hn::Min(hn::Abs(x), hn::Set(d, 0x1p20F));
    const auto binade = hn::Max(hn::BitCast(di, hn::And(magnitude, hn::Inf(d))), least_normal);
    const auto large = binade + hn::Set(di, dropped << 23);
    const auto significand = hn::BitCast(di, magnitude + hn::BitCast(d, large)) - large;
    auto code = hn::Min(significand + hn::ShiftRightSame(binade - least_normal, dropped), highest);
    code = hn::Or(code, hn::And(hn::ShiftRightSame(hn::BitCast(di, x), from_sign), sign));
    code = hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(x)), nan, code);
    StoreRaw(hn::DemoteTo(hn::Rebind<uint8_t, decltype(d)>(), code), rows.dst + done, rows.length - done);
  }
}

void EncodeRow(Type to, Rounding rounding, bool saturate, Rows rows) {
  if (rounding <= Rounding::kEven && FormatOf(to).shift != 0) return EncodeRegular(FormatOf(to), saturate, rows);
  constexpr size_t kChunk = 128;
  const hn::ScalableTag<uint32_t> d;
  const auto dropped = hn::Set(d, (1 << kDroppedBits) - 1);
  const uint8_t* codes = CodesOf(to, rounding, saturate);
  HWY_ALIGN uint32_t tops[kChunk];
  for (size_t done = 0; done < rows.length; done += kChunk) {
    const size_t count = HWY_MIN(rows.length - done, kChunk);
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto bits = LoadRaw(d, rows.src[0].data + (done + i) * sizeof(float));
      hn::Store(hn::ShiftRight<kDroppedBits>(hn::Or(bits, hn::And(bits, dropped) + dropped)), d, tops + i);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) rows.dst[done + i] = std::byte{codes[tops[i]]};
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
