// Conversions between element types.
//
// Each type has one step to and one from a hub: float if that holds it exactly, else double. A pair of types is a
// chain of such steps through a small buffer. Steps before the last are exact or round to odd, so a value is rounded
// only once.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/convert.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <utility>

#include "compute/map-inl.h"
#include "compute/minifloat.h"
#include "compute/shortcuts.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

struct Link {
  Rounding rounding = Rounding::kNone;
  bool saturate = true;
  Type type = Type::kFloat;
};

using Step = void (*)(const Rows&, Link);

template <class D, class V>
HWY_INLINE V ToIntegral(D d, V x, Rounding rounding) {
  if (rounding <= Rounding::kEven) return hn::Round(x);
  if (rounding == Rounding::kFloor) return hn::Floor(x);
  if (rounding == Rounding::kCeil) return hn::Ceil(x);
  const V whole = hn::Trunc(x);
  if (rounding == Rounding::kTruncate) return whole;
  const V half = hn::Set(d, 0.5);
  const V rest = hn::Abs(hn::Sub(x, whole));
  const V halved = hn::Mul(whole, half);
  const auto outward = rounding == Rounding::kAway
                           ? hn::Ge(rest, half)
                           : hn::And(hn::Gt(rest, hn::Zero(d)), hn::Eq(halved, hn::Trunc(halved)));
  return hn::IfThenElse(outward, hn::Add(whole, hn::CopySign(hn::Set(d, 1), x)), whole);
}

struct Format {
  double epsilon;
  double smallest_normal;
  double largest;
};

template <typename T>
constexpr Format kFormat = std::is_same_v<T, Half>       ? Format{0x1p-10, 0x1p-14, 65504}
                           : std::is_same_v<T, Bfloat16> ? Format{0x1p-7, 0x1p-126, 0x1.fep127}
                                                         : Format{0x1p-23, 0x1p-126, 0x1.fffffep127};

// Rounds to a value that T holds exactly, or to one that overflows it.
template <typename T, class D, class V>
HWY_INLINE V ToPrecision(D d, V x, Rounding rounding) {
  if (rounding <= Rounding::kEven) return x;  // the narrowing that follows does this
  const V binade = hn::Max(hn::And(x, hn::Inf(d)), hn::Set(d, kFormat<T>.smallest_normal));
  const V ulp = hn::Mul(binade, hn::Set(d, kFormat<T>.epsilon));
  V result = hn::Mul(ToIntegral(d, hn::Div(x, ulp), rounding), ulp);
  const V largest = hn::Set(d, kFormat<T>.largest);
  if (rounding != Rounding::kAway && rounding != Rounding::kCeil) result = hn::Min(result, largest);
  if (rounding != Rounding::kAway && rounding != Rounding::kFloor) result = hn::Max(result, hn::Neg(largest));
  return hn::IfThenElse(hn::IsFinite(x), hn::CopySign(result, x), x);
}

// Rounds to odd above 2^53, where double runs out of bits.
template <class D>
HWY_INLINE hn::Vec<D> Int64ToDouble(D d, hn::Vec<hn::RebindToSigned<D>> x) {
  const hn::RebindToSigned<D> di;
  const auto low = hn::Set(di, 0x7ff);
  const auto sticky = hn::AndNot(low, hn::Or(x, hn::Add(hn::And(x, low), low)));
  const auto limit = hn::Set(di, int64_t{1} << 53);
  return hn::ConvertTo(d, hn::IfThenElse(hn::Or(hn::Gt(x, limit), hn::Lt(x, hn::Neg(limit))), sticky, x));
}

template <typename From, class D>
HWY_INLINE hn::Vec<D> LoadAsHub(D d, const std::byte* from) {
  using Hub = hn::TFromD<D>;
  if constexpr (std::is_same_v<Lane<From>, Hub>) {
    return Load<From>(d, from);
  } else {
    const auto raw = LoadRaw(hn::Rebind<From, D>(), from);
    const hn::RebindToSigned<D> di;
    if constexpr (std::is_same_v<From, int64_t>) {
      return Int64ToDouble(d, raw);
    } else if constexpr (sizeof(From) == sizeof(Hub)) {
      return hn::ConvertTo(d, raw);
    } else if constexpr (std::is_same_v<From, uint32_t>) {
      return hn::ConvertTo(d, hn::BitCast(di, hn::PromoteTo(hn::RebindToUnsigned<D>(), raw)));
    } else if constexpr (sizeof(From) == 4) {
      return hn::PromoteTo(d, raw);
    } else {
      return hn::ConvertTo(d, hn::PromoteTo(di, raw));
    }
  }
}

// Integers saturate, and NaN gives 0.
template <typename To, class D, class V>
HWY_INLINE auto ToInteger(D d, V x, Rounding rounding) {
  using Limits = std::numeric_limits<To>;
  const hn::RebindToSigned<D> di;
  const hn::Rebind<To, D> to;
  constexpr bool kFloat = std::is_same_v<hn::TFromD<D>, float>;
  const V number = hn::IfThenZeroElse(hn::IsNaN(x), x);
  if constexpr (sizeof(To) == sizeof(hn::TFromD<D>)) {
    // Highway's portable target wraps at exactly the first value too large.
    if constexpr (kFloat && HWY_TARGET != HWY_EMU128) {
      if (rounding <= Rounding::kEven) return hn::NearestInt(number);
    }
    const V whole = ToIntegral(d, number, rounding);
    const auto too_large = hn::RebindMask(di, hn::Ge(whole, hn::Neg(hn::Set(d, Limits::min()))));
    return hn::IfThenElse(too_large, hn::Set(di, Limits::max()), hn::ConvertTo(di, whole));
  } else {
    const V clamped = hn::Clamp(number, hn::Set(d, Limits::min()), hn::Set(d, Limits::max()));
    // This sum rounds to even, and has the integer in its low bits.
    const V sum = hn::Add(rounding <= Rounding::kEven ? clamped : ToIntegral(d, clamped, rounding),
                          hn::Set(d, kFloat ? 0x1.8p23 : 0x1.8p52));
    return hn::BitCast(
        to, hn::TruncateTo(hn::RebindToUnsigned<decltype(to)>(), hn::BitCast(hn::RebindToUnsigned<D>(), sum)));
  }
}

template <typename To, typename From, typename Hub>
HWY_INLINE void ThroughWith(Rows rows, Rounding rounding) {
  const hn::ScalableTag<Hub> d;
  const size_t length = rows.length;
  for (size_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    std::byte* to = rows.dst + row * rows.dst_stride;
    const auto next = [&](size_t count) HWY_ATTR __attribute__((always_inline)) {
      const auto x = LoadAsHub<From>(d, from);
      if constexpr (std::is_same_v<To, From>) {
        StoreRaw(hn::CopySign(ToIntegral(d, x, rounding), x), to, count);
      } else if constexpr (std::is_same_v<To, Hub>) {
        StoreRaw(x, to, count);
      } else if constexpr (std::is_integral_v<To>) {
        StoreRaw(ToInteger<To>(d, x, rounding), to, count);
      } else if constexpr (std::is_same_v<To, float>) {
        StoreRaw(hn::DemoteTo(hn::Rebind<float, decltype(d)>(), ToPrecision<To>(d, x, rounding)), to, count);
      } else {
        Store<To>(ToPrecision<To>(d, x, rounding), to, count);
      }
      from += hn::Lanes(d) * sizeof(From);
      to += hn::Lanes(d) * sizeof(To);
    };
    for (size_t vectors = length / hn::Lanes(d); vectors > 0; --vectors) next(hn::Lanes(d));
    if (length % hn::Lanes(d) != 0) next(length % hn::Lanes(d));
  }
}

// The common rounding gets a loop of its own, with no test of the mode in it.
template <typename To, typename From, typename Hub>
void Through(const Rows& rows, Link link) {
  if (std::is_same_v<From, Hub> && link.rounding > Rounding::kEven)
    return ThroughWith<To, From, Hub>(rows, link.rounding);
  ThroughWith<To, From, Hub>(rows, Rounding::kEven);
}

void CopyStep(const Rows& rows, Link link) {
  Rows bytes = rows;
  bytes.length *= SizeOf(link.type);
  Copy(bytes);
}

// Keeps the low bits of each integer.
template <typename To, typename From>
void Wrap(const Rows& rows, Link /*link*/) {
  const hn::ScalableTag<From> d;
  for (size_t row = 0; row < rows.count; ++row) {
    for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
      const auto x = LoadRaw(d, rows.src[0].data + row * rows.src[0].stride + done * sizeof(From));
      StoreRaw(hn::TruncateTo(hn::Rebind<To, decltype(d)>(), x), rows.dst + row * rows.dst_stride + done * sizeof(To),
               rows.length - done);
    }
  }
}

constexpr bool FitsFloat(Type type) { return IsFloat(type) || SizeOf(type) < 4; }

template <typename Hub>
Step StepToHub(Type from) {
  return WithType(from, []<typename T>(T) -> Step {
    constexpr bool kWide = !FitsFloat(kTypeOf<T>) || std::is_same_v<T, float>;
    if constexpr (kWide == std::is_same_v<Hub, double> && !std::is_same_v<T, uint64_t>) return Through<Hub, T, Hub>;
    return nullptr;
  });
}

template <typename Hub>
Step StepFromHub(Type to) {
  return WithType(to, []<typename T>(T) -> Step {
    constexpr bool kFromFloat = sizeof(T) < 8 && !std::is_same_v<T, uint32_t>;
    constexpr bool kFromDouble = sizeof(T) >= 4 && !std::is_same_v<T, uint64_t>;
    if constexpr (std::is_same_v<Hub, float> ? kFromFloat : kFromDouble) return Through<T, Hub, Hub>;
    return nullptr;
  });
}

struct Chain {
  std::array<std::pair<Step, Link>, 6> steps;
  size_t size = 0;

  void Add(Step step, Link link) { steps[size++] = {step, link}; }
};

void PlanArithmetic(Chain& chain, Type to, Type from, Link link) {
  const bool wraps = !link.saturate && !IsFloat(to);
  if (wraps && SizeOf(to) < 4 && SizeOf(from) < 8) {
    if (IsFloat(from) || SizeOf(from) < 4) PlanArithmetic(chain, Type::kInt32, from, {link.rounding});
    chain.Add(SizeOf(to) == 1 ? Wrap<uint8_t, uint32_t> : Wrap<uint16_t, uint32_t>, link);
  } else if (wraps && SizeOf(to) < 8 && SizeOf(from) == 8) {
    chain.Add(Wrap<uint32_t, uint64_t>, link);
    if (SizeOf(to) < 4) PlanArithmetic(chain, to, Type::kInt32, link);
  } else if (!IsFloat(to) && (to == from || (wraps && !IsFloat(from) && SizeOf(to) == SizeOf(from)))) {
    chain.Add(CopyStep, {.type = to});
  } else if (wraps && to == Type::kUint32 && !IsFloat(from)) {
    PlanArithmetic(chain, Type::kInt32, from, {});
  } else if (from == Type::kInt32 && to == Type::kFloat && link.rounding <= Rounding::kEven) {
    chain.Add(Through<float, int32_t, float>, link);
  } else if (FitsFloat(from) && StepFromHub<float>(to) != nullptr) {
    if (from != Type::kFloat) chain.Add(StepToHub<float>(from), link);
    if (to != Type::kFloat || from == Type::kFloat) chain.Add(StepFromHub<float>(to), link);
  } else {
    if (FitsFloat(from) && from != Type::kFloat) chain.Add(StepToHub<float>(from), link);
    chain.Add(StepToHub<double>(FitsFloat(from) ? Type::kFloat : from), link);
    if (StepFromHub<double>(to) != nullptr) return chain.Add(StepFromHub<double>(to), link);
    chain.Add(StepFromHub<double>(Type::kFloat), {Rounding::kOdd});
    chain.Add(StepFromHub<float>(to), link);
  }
}

// A type without arithmetic is first widened to, or last narrowed from, one that holds it.
Chain Plan(Type to, Type from, Rounding rounding, bool saturate) {
  const auto holder = [](Type type) {
    return HasArithmetic(type) ? type : type == Type::kInt4x2 ? Type::kInt8 : Type::kFloat;
  };
  const bool decodes = from != holder(from) && from != Type::kInt4x2;
  const bool encodes = to != holder(to) && to != Type::kInt4x2;
  Chain chain;
  if (ValuesPerElement(from) == 2)
    chain.Add([](const Rows& row, Link link) { Unpack(link.type, row); }, {.type = from});
  if (decodes) chain.Add([](const Rows& row, Link link) { Decode(link.type, row); }, {.type = from});
  if (holder(to) != holder(from) || (HasArithmetic(to) && HasArithmetic(from))) {
    PlanArithmetic(chain, holder(to), holder(from), {encodes ? Rounding::kOdd : rounding, saturate});
  }
  if (encodes) {
    chain.Add([](const Rows& row, Link link) { Encode(link.type, link.rounding, link.saturate, row); },
              {rounding, saturate, to});
  }
  if (ValuesPerElement(to) == 2) {
    chain.Add([](const Rows& row, Link link) { Pack(link.saturate, row); }, {.saturate = saturate && !encodes});
  }
  return chain;
}

void ConvertRows(Type to, Type from, Rounding rounding, bool saturate, const Rows& rows) {
  const Chain chain = Plan(to, from, rounding, saturate);
  if (chain.size == 1 && HasArithmetic(to) && HasArithmetic(from))
    return chain.steps[0].first(rows, chain.steps[0].second);
  constexpr size_t kChunk = 512;
  HWY_ALIGN double buffers[2][kChunk];
  const size_t values = rows.length * ValuesPerElement(to);
  for (size_t row = 0; row < rows.count; ++row) {
    for (size_t done = 0; done < values; done += kChunk) {
      const void* input = rows.src[0].data + row * rows.src[0].stride + done * SizeOf(from) / ValuesPerElement(from);
      for (size_t i = 0; i < chain.size; ++i) {
        void* output = buffers[i % 2];
        if (i + 1 == chain.size) output = rows.dst + row * rows.dst_stride + done * SizeOf(to) / ValuesPerElement(to);
        chain.steps[i].first(Rows::Flat(output, input, HWY_MIN(kChunk, values - done)), chain.steps[i].second);
        input = output;
      }
    }
  }
}

// Goes from source to destination through steps that each round as Work does.
template <typename To, typename From, typename Work, Op... kOps>
HWY_FLATTEN void Scale(const Instruction& piece, const Pointers& pointers) {
  using D = hn::ScalableTag<float>;
  constexpr std::array kSteps = {kOps...};
  const Rows rows = RowsOf(piece, pointers);
  const D d;
  typename Reader<Work, D>::Splat splats[3];
  for (size_t row = 0; row < rows.count; ++row) {
    const auto reader = [&](size_t i) HWY_ATTR {
      return Reader<Work, D>(rows.src[std::min(i + 1, kSteps.size())], row, splats[i]);
    };
    Reader<Work, D> factors[] = {reader(0), reader(1), reader(2)};
    const std::byte* from = rows.src[0].data + row * rows.src[0].stride;
    std::byte* to = rows.dst + row * rows.dst_stride;
    // Several vectors go a step at a time, since rounding to half takes long.
    const auto next = [&]<size_t kVectors>(hwy::SizeTag<kVectors>, size_t count) HWY_ATTR {
      hn::Vec<D> x[kVectors];
      const auto each = [&](auto step) HWY_ATTR {
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v) step(x[v]);
      };
      each([&](auto& one) HWY_ATTR {
        one = LoadAsHub<From>(d, std::exchange(from, from + hn::Lanes(d) * sizeof(From)));
        if constexpr (sizeof(From) > sizeof(Work)) one = RoundAs<Work>(one);
      });
#pragma GCC unroll 3
      for (size_t i = 0; i < kSteps.size(); ++i) {
        each([&](auto& one) HWY_ATTR {
          const auto by = factors[i].Next();
          one = RoundAs<Work>(kSteps[i] == Op::kMul ? one * by : kSteps[i] == Op::kAdd ? one + by : one - by);
        });
      }
      each([&](auto& one) HWY_ATTR {
        if constexpr (std::is_integral_v<To>) {
          StoreRaw(ToInteger<To>(d, one, Rounding::kEven), to, count);
        } else {
          Store<To>(one, to, count);
        }
        to += hn::Lanes(d) * sizeof(To);
      });
    };
    size_t left = rows.length;
    for (; left >= 4 * hn::Lanes(d); left -= 4 * hn::Lanes(d)) next(hwy::SizeTag<4>(), hn::Lanes(d));
    for (; left > 0; left -= HWY_MIN(left, hn::Lanes(d))) next(hwy::SizeTag<1>(), left);
  }
}

template <typename To, typename From, typename Work, Op... kOps>
constexpr std::pair<ScalingForm, Instruction::Kernel> kScaling = {
    {kTypeOf<To>, kTypeOf<From>, kTypeOf<Work>, sizeof...(kOps), {kOps...}}, Scale<To, From, Work, kOps...>};

Instruction::Kernel ChooseScaling(const ScalingForm& form) {
  using enum Op;
  static constexpr std::array kScalings = {
      // Quantisation.
      kScaling<int8_t, float, Half, kMul, kAdd>,
      kScaling<int8_t, Half, Half, kMul, kAdd>,
      kScaling<int8_t, float, float, kMul>,
      kScaling<uint8_t, float, float, kMul, kAdd>,
      // Its inverse.
      kScaling<float, int32_t, float, kAdd, kMul>,
      kScaling<Half, int32_t, float, kAdd, kMul>,
      kScaling<Bfloat16, int32_t, float, kAdd, kMul>,
      kScaling<Half, int8_t, Half, kAdd, kMul>,
      kScaling<Bfloat16, int8_t, float, kAdd, kMul>,
      kScaling<float, int8_t, float, kSub, kMul>,
      kScaling<float, int16_t, float, kSub, kMul>,
      // The last steps of a norm.
      kScaling<float, float, float, kMul, kMul>,
      kScaling<Half, float, float, kMul, kMul>,
      kScaling<float, float, float, kMul, kMul, kAdd>,
      kScaling<Half, float, float, kMul, kMul, kAdd>,
  };
  const auto* found = std::ranges::find_if(kScalings, [&](const auto& known) { return known.first == form; });
  return found != kScalings.end() ? found->second : nullptr;
}

template <typename T>
void IotaOf(std::byte* dst, size_t count, T first, T step) {
  const hn::ScalableTag<T> d;
  // Integers can add up their steps, which would round floats differently.
  const auto unit = hn::Set(d, std::is_integral_v<T> ? step : 1);
  const auto stride = hn::Set(d, static_cast<T>(hn::Lanes(d))) * unit;
  auto numbers = hn::Iota(d, 0) * unit;
  const auto next = [&](size_t room) HWY_ATTR __attribute__((always_inline)) {
    StoreRaw(hn::Add(hn::Set(d, first), std::is_integral_v<T> ? numbers : numbers * hn::Set(d, step)), dst, room);
    numbers = hn::Add(numbers, stride);
    dst += hn::Lanes(d) * sizeof(T);
  };
#pragma GCC unroll 2
  for (size_t vectors = count / hn::Lanes(d); vectors > 0; --vectors) next(hn::Lanes(d));
  if (count % hn::Lanes(d) != 0) next(count % hn::Lanes(d));
}

void IotaLanes(void* dst, size_t count, double first, double step, bool real) {
  auto* to = static_cast<std::byte*>(dst);
  if (real) return IotaOf(to, count, static_cast<float>(first), static_cast<float>(step));
  IotaOf<uint32_t>(to, count, static_cast<int64_t>(first), static_cast<int64_t>(step));
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(ConvertRows);
HWY_EXPORT(IotaLanes);
HWY_EXPORT(ChooseScaling);

Instruction::Kernel FindScaling(const ScalingForm& form) { return HWY_DYNAMIC_DISPATCH(ChooseScaling)(form); }

void Convert(Type to, Type from, Rounding rounding, bool saturate, const Rows& rows) {
  HWY_DYNAMIC_DISPATCH(ConvertRows)(to, from, rounding, saturate, rows);
}

void Iota(void* dst, size_t count, double first, double step, bool real) {
  HWY_DYNAMIC_DISPATCH(IotaLanes)(dst, count, first, step, real);
}

}  // namespace belay::compute
#endif
