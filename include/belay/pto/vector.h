// PTO's instructions on the vector unit. Each form of signature is one macro; src/lower/tile_rules.cpp has the meaning.
#pragma once

#include "belay/pto/conv_tile.h"
#include "belay/pto/event.h"

namespace belay::tiles {

template <typename T>
auto Argument(const T& tile) -> decltype(tile.View(), TileOperand()) {
  return {tile.View(), 0};
}
template <typename T, std::enable_if_t<!pto::is_tile_data_v<T> && !pto::is_conv_tile_v<T>, int> = 0>
TileOperand Argument(const T& scalar) {
  return {{}, BitsOf(scalar)};
}

template <typename... Arguments>
BELAY_API pto::RecordEvent Compute(Call call, pto::Op op, const Arguments&... arguments) {
  const TileOperand operands[] = {Argument(arguments)...};
  ComputeTiles(call, op, operands, sizeof...(arguments));
  return {};
}

// Tells an overload that takes a further tile from one that takes an event in its place.
template <typename Tile, typename... Events>
using IfTile = std::enable_if_t<pto::is_tile_data_v<Tile>, IfEvents<Events...>>;

}  // namespace belay::tiles

namespace pto {

struct MrgSortExecutedNumList {
  uint16_t mrgSortList0, mrgSortList1, mrgSortList2, mrgSortList3;
};

#define BELAY_RUN_AS(NAME, op, ...) \
  return belay::tiles::Compute(belay::tiles::Begin(#NAME, events...), Op::op, __VA_ARGS__)
#define BELAY_RUN(NAME, ...) BELAY_RUN_AS(NAME, NAME, __VA_ARGS__)
#define BELAY_DONE BELAY_API belay::tiles::IfEvents<E...>

// In the name of a form, T is a tile and S a scalar. What follows NAME is the template's first parameter, if any.
#define BELAY_TT(NAME, ...)                                    \
  template <__VA_ARGS__ typename D, typename A, typename... E> \
  BELAY_DONE NAME(D& dst, A& a, E&... events) {                \
    BELAY_RUN(NAME, dst, a);                                   \
  }
#define BELAY_TTT(NAME, ...)                                                       \
  template <__VA_ARGS__ typename D, typename A, typename B, typename... E>         \
  BELAY_API belay::tiles::IfTile<B, E...> NAME(D& dst, A& a, B& b, E&... events) { \
    BELAY_RUN(NAME, dst, a, b);                                                    \
  }
#define BELAY_TTTT(NAME, ...)                                                            \
  template <__VA_ARGS__ typename D, typename A, typename B, typename C, typename... E>   \
  BELAY_API belay::tiles::IfTile<C, E...> NAME(D& dst, A& a, B& b, C& c, E&... events) { \
    BELAY_RUN(NAME, dst, a, b, c);                                                       \
  }
#define BELAY_TTTTTT(NAME)                                                                           \
  template <typename D, typename A, typename B, typename I, typename J, typename K, typename... E>   \
  BELAY_API belay::tiles::IfTile<K, E...> NAME(D& dst, A& a, B& b, I& i, J& j, K& k, E&... events) { \
    BELAY_RUN(NAME, dst, a, b, i, j, k);                                                             \
  }
#define BELAY_TTS(NAME, ...)                                              \
  template <__VA_ARGS__ typename D, typename A, typename... E>            \
  BELAY_DONE NAME(D& dst, A& a, typename A::DType scalar, E&... events) { \
    BELAY_RUN(NAME, dst, a, scalar);                                      \
  }
#define BELAY_TTST(NAME, ...)                                                     \
  template <__VA_ARGS__ typename D, typename A, typename B, typename... E>        \
  BELAY_DONE NAME(D& dst, A& a, typename A::DType scalar, B& tmp, E&... events) { \
    BELAY_RUN(NAME, dst, a, scalar, tmp);                                         \
  }
#define BELAY_PRECISION auto = 0,

// clang-format off
BELAY_TT(TABS, ) BELAY_TT(TNEG, ) BELAY_TT(TNOT, ) BELAY_TT(TRELU, )
BELAY_TT(TEXP, BELAY_PRECISION) BELAY_TT(TLOG, BELAY_PRECISION) BELAY_TT(TRECIP, BELAY_PRECISION)
BELAY_TT(TSQRT, BELAY_PRECISION) BELAY_TT(TRSQRT, BELAY_PRECISION) BELAY_TTT(TRSQRT, BELAY_PRECISION)

BELAY_TTT(TADD, ) BELAY_TTT(TSUB, ) BELAY_TTT(TMUL, ) BELAY_TTT(TMAX, ) BELAY_TTT(TMIN, )
BELAY_TTS(TADDS, ) BELAY_TTS(TSUBS, ) BELAY_TTS(TMULS, ) BELAY_TTS(TMAXS, ) BELAY_TTS(TMINS, )
BELAY_TTT(TAND, ) BELAY_TTT(TOR, ) BELAY_TTTT(TXOR, ) BELAY_TTT(TSHL, ) BELAY_TTT(TSHR, )
BELAY_TTS(TANDS, ) BELAY_TTS(TORS, ) BELAY_TTST(TXORS, ) BELAY_TTS(TSHLS, ) BELAY_TTS(TSHRS, )
BELAY_TTT(TDIV, BELAY_PRECISION) BELAY_TTT(TFMOD, BELAY_PRECISION)
BELAY_TTS(TDIVS, BELAY_PRECISION) BELAY_TTS(TFMODS, BELAY_PRECISION)
BELAY_TTTT(TREM, BELAY_PRECISION) BELAY_TTTT(TPOW, BELAY_PRECISION)
BELAY_TTST(TREMS, BELAY_PRECISION) BELAY_TTST(TPOWS, BELAY_PRECISION)
BELAY_TTTT(TPRELU, ) BELAY_TTS(TLRELU, ) BELAY_TTS(TAXPY, ) BELAY_TTTT(TDEQUANT, )
BELAY_TTT(TMULADDDST, ) BELAY_TTT(TFUSEDMULADD, ) BELAY_TTT(TFUSEDMULADDRELU, )
BELAY_TTT(TSUBRELU, ) BELAY_TTT(TSUBRELUCONV, ) BELAY_TTT(TADDRELUCONV, )

BELAY_TTT(TPARTADD, ) BELAY_TTT(TPARTMUL, ) BELAY_TTT(TPARTMAX, ) BELAY_TTT(TPARTMIN, )
BELAY_TTTTTT(TPARTARGMAX) BELAY_TTTTTT(TPARTARGMIN)

BELAY_TT(TROWEXPAND, ) BELAY_TT(TCOLEXPAND, )
#define BELAY_EXPAND(NAME, ...) \
  BELAY_TTT(TROWEXPAND##NAME, __VA_ARGS__) BELAY_TTTT(TROWEXPAND##NAME, __VA_ARGS__) \
  BELAY_TTT(TCOLEXPAND##NAME, __VA_ARGS__)
BELAY_EXPAND(ADD, ) BELAY_EXPAND(SUB, ) BELAY_EXPAND(MUL, ) BELAY_EXPAND(MAX, ) BELAY_EXPAND(MIN, )
BELAY_EXPAND(EXPDIF, ) BELAY_EXPAND(DIV, BELAY_PRECISION)

BELAY_TTT(TROWSUM, ) BELAY_TTT(TROWPROD, ) BELAY_TTT(TROWMAX, ) BELAY_TTT(TROWMIN, )
BELAY_TT(TCOLSUM, ) BELAY_TT(TCOLPROD, ) BELAY_TT(TCOLMAX, ) BELAY_TT(TCOLMIN, ) BELAY_TT(TPAIRREDUCESUM, )
BELAY_TTT(TROWARGMAX, ) BELAY_TTT(TROWARGMIN, ) BELAY_TTT(TCOLARGMAX, ) BELAY_TTT(TCOLARGMIN, )
BELAY_TTTT(TROWARGMAX, ) BELAY_TTTT(TROWARGMIN, ) BELAY_TTTT(TCOLARGMAX, ) BELAY_TTTT(TCOLARGMIN, )

BELAY_TTT(TTRANS, ) BELAY_TTT(TCONCAT, ) BELAY_TTTTTT(TCONCAT) BELAY_TTT(TSORT32, ) BELAY_TTTT(TSORT32, )
BELAY_TTTT(TGATHER, ) BELAY_TTT(TGATHERB, ) BELAY_TTT(TSCATTER, )
BELAY_TTTT(TINTERLEAVE, ) BELAY_TTT(TDEINTERLEAVE, ) BELAY_TTTT(TDEINTERLEAVE, )

template <auto = 0, typename D, typename A, typename... E>
BELAY_DONE TDIVS(D& dst, typename D::DType scalar, A& a, E&... events) { BELAY_RUN(TDIVS, dst, scalar, a); }
// clang-format on

template <typename D, typename... E>
BELAY_DONE TEXPANDS(D& dst, typename D::DType scalar, E&... events) {
  if constexpr (D::Loc == TileType::Mat) {
    belay::FillMatTile(belay::tiles::Begin<D::Loc>("TEXPANDS", events...), dst.View(), belay::BitsOf(scalar), false);
    return {};
  } else {
    BELAY_RUN(TEXPANDS, dst, scalar);
  }
}

template <typename D, typename A, typename B, typename T, typename... E>
BELAY_DONE TADDDEQRELU(D& dst, A& a, B& b, float scale, T& tmp, E&... events) {
  BELAY_RUN(TADDDEQRELU, dst, a, b, scale, tmp);
}

#define BELAY_CONVERT(parameters, ...)                                                                      \
  template <bool kSetsControl = true, typename D, typename A, typename... E>                                \
  BELAY_DONE TCVT(D& dst, A& a, BELAY_LIST parameters, E&... events) {                                      \
    static_assert(kSetsControl, "belay lacks TCVT<false>, which leaves saturation to the CTRL register");   \
    BELAY_RUN(TCVT, dst, a, __VA_ARGS__);                                                                   \
  }                                                                                                         \
  template <bool kSetsControl = true, typename D, typename A, typename T, typename... E>                    \
  BELAY_API belay::tiles::IfTile<T, E...> TCVT(D& dst, A& a, T& tmp, BELAY_LIST parameters, E&... events) { \
    static_assert(kSetsControl, "belay lacks TCVT<false>, which leaves saturation to the CTRL register");   \
    BELAY_RUN(TCVT, dst, a, __VA_ARGS__, tmp);                                                              \
  }
#define BELAY_LIST(...) __VA_ARGS__
BELAY_CONVERT((RoundMode mode), mode)
BELAY_CONVERT((RoundMode mode, SaturationMode saturation), mode, saturation)

template <typename D, typename A, typename B, typename... E>
BELAY_DONE TCMP(D& dst, A& a, B& b, CmpMode mode, E&... events) {
  BELAY_RUN(TCMP, dst, a, b, mode);
}
template <typename D, typename A, typename... E>
BELAY_DONE TCMPS(D& dst, A& a, typename A::DType scalar, CmpMode mode, E&... events) {
  BELAY_RUN(TCMPS, dst, a, scalar, mode);
}
template <typename D, typename A, typename B, typename... E>
BELAY_API belay::tiles::IfTile<B, E...> TCMPS(D& dst, A& a, B& b, CmpMode mode, E&... events) {
  BELAY_RUN(TCMPS, dst, a, b, mode);
}
template <typename D, typename M, typename T, typename... E>
BELAY_DONE TSEL(D& dst, M& mask, D& a, D& b, T& tmp, E&... events) {
  BELAY_RUN(TSEL, dst, mask, a, b, tmp);
}
template <typename D, typename M, typename A, typename T, typename... E>
BELAY_DONE TSELS(D& dst, M& mask, A& a, T& tmp, typename A::DType scalar, E&... events) {
  BELAY_RUN(TSELS, dst, mask, a, scalar, tmp);
}

template <typename D, typename A, typename T, typename... E>
BELAY_DONE TCOLSUM(D& dst, A& a, T& tmp, bool as_tree, E&... events) {
  BELAY_RUN(TCOLSUM, dst, a, tmp, as_tree);
}

template <typename D, typename T, int kDescending, typename... E>
BELAY_DONE TCI(D& dst, T start, E&... events) {
  BELAY_RUN(TCI, dst, static_cast<typename D::DType>(start), kDescending);
}
template <typename D, typename S, typename T, int kDescending, typename... E>
BELAY_DONE TCI(D& dst, T start, S& tmp, E&... events) {
  BELAY_RUN(TCI, dst, static_cast<typename D::DType>(start), kDescending, tmp);
}
template <typename D, int kUpper, typename... E>
BELAY_DONE TTRI(D& dst, int diagonal, E&... events) {
  BELAY_RUN(TTRI, dst, static_cast<typename D::DType>(1), diagonal, kUpper);
}

template <uint16_t kRounds = 10, typename D, typename... E>
BELAY_DONE TRANDOM(D& dst, TRandomKey& key, TRandomCounter& counter, E&... events) {
  static_assert(kRounds == 7 || kRounds == 10, "TRANDOM takes 7 or 10 rounds");
  static_assert(D::isRowMajor && std::is_integral_v<typename D::DType> && sizeof(typename D::DType) == 4,
                "TRANDOM fills a row-major tile of int32_t or uint32_t");
  BELAY_RUN(TRANDOM, dst, kRounds, key[0], key[1], counter[0], counter[1], counter[2], counter[3]);
}

template <TFillPadMode = TFillPadMode::Normal, typename D, typename A, typename... E>
BELAY_API std::enable_if_t<D::Loc == TileType::Vec, RecordEvent> TFILLPAD(D& dst, A& a, E&... events) {
  static_assert(D::PadVal != PadValue::Null, "give the destination tile a PadValue");
  BELAY_RUN_AS(TFILLPAD, TFILLPAD_VEC, dst, a);
}
template <typename D, PadValue kPad = PadValue::Zero, typename... E>
BELAY_API std::enable_if_t<D::Loc == TileType::Mat, RecordEvent> TFILLPAD(D& dst, D& /*same*/, E&... events) {
  static_assert(kPad <= PadValue::Zero, "a Mat tile can be padded only with PadValue::Zero");
  belay::FillMatTile(belay::tiles::Begin<D::Loc>("TFILLPAD", events...), dst.View(), 0, true);
  return {};
}
template <typename D, typename A, typename... E>
BELAY_DONE TFILLPAD_INPLACE(D& dst, A& a, E&... events) {
  BELAY_RUN_AS(TFILLPAD_INPLACE, TFILLPAD_VEC, dst, a);
}
template <typename D, typename A, typename... E>
BELAY_DONE TFILLPAD_EXPAND(D& dst, A& a, E&... events) {
  BELAY_RUN_AS(TFILLPAD_EXPAND, TFILLPAD_VEC, dst, a);
}

template <typename D, typename A, typename B, typename I, typename J, typename... E>
BELAY_API belay::tiles::IfTile<J, E...> TCONCAT(D& dst, A& a, B& b, I& a_lengths, J& b_lengths, E&... events) {
  BELAY_RUN(TCONCAT, dst, a, b, a_lengths, b_lengths);
}

template <typename D, typename A, MaskPattern kPattern = MaskPattern::P1111, auto kAxis = GatherAxis::GATHER_ROW,
          typename... E>
BELAY_DONE TGATHER(D& dst, A& a, E&... events) {
  BELAY_RUN(TGATHER, dst, a, kPattern, kAxis);
}
template <typename D, typename A, typename K, typename C, typename T, CmpMode kMode, typename... E>
BELAY_DONE TGATHER(D& dst, A& a, K& thresholds, C& counts, T& tmp, int offset, E&... events) {
  BELAY_RUN(TGATHER, dst, a, thresholds, counts, tmp, offset, kMode);
}
template <MaskPattern kPattern = MaskPattern::P1111, auto kAxis = ScatterAxis::SCATTER_ROW, typename D, typename A,
          typename... E>
BELAY_DONE TSCATTER(D& dst, A& a, E&... events) {
  BELAY_RUN(TSCATTER, dst, a, kPattern, kAxis);
}

template <typename D, typename A, typename... E>
BELAY_DONE TMRGSORT(D& dst, A& a, uint32_t block_length, E&... events) {
  BELAY_RUN(TMRGSORT, dst, a, block_length);
}
#define BELAY_MERGE(types, parameters, ...)                                                                 \
  template <typename D, typename T, BELAY_LIST types, bool kExhausted, typename... E>                       \
  BELAY_DONE TMRGSORT(D& dst, MrgSortExecutedNumList& taken, T& tmp, BELAY_LIST parameters, E&... events) { \
    BELAY_RUN(TMRGSORT, dst, kExhausted ? &taken : nullptr, tmp, __VA_ARGS__);                              \
  }
BELAY_MERGE((typename A, typename B), (A & a, B& b), a, b)
BELAY_MERGE((typename A, typename B, typename C), (A & a, B& b, C& c), a, b, c)
BELAY_MERGE((typename A, typename B, typename C, typename F), (A & a, B& b, C& c, F& f), a, b, c, f)

template <auto kType, typename D, typename A, typename P, typename... E>
BELAY_DONE TQUANT(D& dst, A& a, P& scales, P* offsets = nullptr, E&... events) {
  static_assert(kType == QuantType::INT8_SYM || kType == QuantType::INT8_ASYM,
                "MX formats take pointers to three tiles");
  if (kType == QuantType::INT8_SYM || offsets == nullptr) BELAY_RUN(TQUANT, dst, a, scales, kType, 0);
  BELAY_RUN(TQUANT, dst, a, scales, *offsets, 0);
}
template <auto kType, typename D, typename A, typename P, typename T, typename... E>
BELAY_API belay::tiles::IfTile<T, E...> TQUANT(D& dst, A& a, P& scales, T& tmp, P* offsets = nullptr, E&... events) {
  if (kType == QuantType::INT8_SYM || offsets == nullptr) BELAY_RUN(TQUANT, dst, a, scales, kType, tmp);
  BELAY_RUN(TQUANT, dst, a, scales, *offsets, tmp);
}
template <int kAxis, auto kAlgorithm, bool kInterleave = false, typename D, typename A, typename X, typename M,
          typename S, typename... E>
BELAY_DONE TQUANT(D& dst, A& a, X* exponents, M* maxima, S* scales, E&... events) {
  BELAY_RUN(TQUANT, dst, a, *exponents, *maxima, *scales, static_cast<MxQuantAlg>(kAlgorithm), kAxis, kInterleave);
}
template <QuantType kType, typename D, typename A, typename X, typename M, typename S,
          auto kScaling = QuantScaleAlg::OCP, typename... E>
BELAY_DONE TQUANT(D& dst, A& a, X* exponents, M* maxima, S* scales, E&... events) {
  constexpr auto kAlgorithm = static_cast<MxQuantAlg>(2 * static_cast<int>(kType) + static_cast<int>(kScaling));
  return TQUANT<1, kAlgorithm>(dst, a, exponents, maxima, scales, events...);
}

template <HistByte kByte, typename D, typename A, typename I, typename... E>
BELAY_DONE THISTOGRAM(D& dst, A& a, I& prefixes, E&... events) {
  BELAY_RUN(THISTOGRAM, dst, a, prefixes, kByte);
}

// Programs also call these by the names of their back ends.
#define BELAY_IMPL(NAME)                        \
  template <typename... Tiles>                  \
  BELAY_API void NAME##_IMPL(Tiles&... tiles) { \
    NAME(tiles...);                             \
  }
BELAY_IMPL(TCONCAT)
BELAY_IMPL(TCOLEXPAND)
BELAY_IMPL(TROWEXPANDSUB)

#undef BELAY_CONVERT
#undef BELAY_DONE
#undef BELAY_EXPAND
#undef BELAY_IMPL
#undef BELAY_LIST
#undef BELAY_MERGE
#undef BELAY_PRECISION
#undef BELAY_RUN
#undef BELAY_RUN_AS
#undef BELAY_TT
#undef BELAY_TTS
#undef BELAY_TTST
#undef BELAY_TTT
#undef BELAY_TTTT
#undef BELAY_TTTTTT

}  // namespace pto
