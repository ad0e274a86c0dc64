// PTO's instructions on the cube.
#pragma once

#include "belay/pto/vector.h"

namespace pto {

#define BELAY_LIST(...) __VA_ARGS__
// The operands are c, a, b, the start of the sum, and the scales of a and b.
#define BELAY_PRODUCT(NAME, gemv, types, parameters, ...)                                           \
  template <AccPhase kPhase, BELAY_LIST types, typename... E>                                       \
  BELAY_API belay::tiles::IfEvents<E...> NAME(BELAY_LIST parameters, E&... events) {                \
    static_assert(C::Loc == TileType::Acc && A::Loc == TileType::Left && B::Loc == TileType::Right, \
                  "a product takes a Left and a Right tile and gives an Acc tile");                 \
    belay::MultiplyTiles(belay::tiles::Begin<TileType::Acc>(#NAME, events...),                      \
                         {c.View(), a.View(), b.View(), __VA_ARGS__, kPhase, gemv});                \
    return {};                                                                                      \
  }
#define BELAY_PRODUCTS(NAME, gemv, types, parameters, arguments, ...)                \
  BELAY_PRODUCT(NAME, gemv, types, parameters, __VA_ARGS__)                          \
  template <BELAY_LIST types, typename... E>                                         \
  BELAY_API belay::tiles::IfEvents<E...> NAME(BELAY_LIST parameters, E&... events) { \
    return NAME<AccPhase::Unspecified>(BELAY_LIST arguments, events...);             \
  }
// clang-format off
#define BELAY_FAMILY(NAME, gemv)                                                                                       \
  BELAY_PRODUCTS(NAME, gemv, (typename C, typename A, typename B), (C& c, A& a, B& b), (c, a, b), {}, {}, {})          \
  BELAY_PRODUCTS(NAME##_ACC, gemv, (typename C, typename A, typename B), (C& c, A& a, B& b), (c, a, b), c.View(), {},  \
                 {})                                                                                                   \
  BELAY_PRODUCTS(NAME##_ACC, gemv, (typename C, typename A, typename B), (C& c, C& start, A& a, B& b),                 \
                 (c, start, a, b), start.View(), {}, {})                                                               \
  BELAY_PRODUCTS(NAME##_BIAS, gemv, (typename C, typename A, typename B, typename S), (C& c, A& a, B& b, S& bias),     \
                 (c, a, b, bias), bias.View(), {}, {})                                                                 \
  BELAY_PRODUCTS(NAME##_MX, gemv, (typename C, typename A, typename X, typename B, typename Y),                        \
                 (C& c, A& a, X& x, B& b, Y& y), (c, a, x, b, y), {}, x.View(), y.View())                              \
  BELAY_PRODUCTS(NAME##_MX, gemv, (typename C, typename A, typename X, typename B, typename Y),                        \
                 (C& c, C& start, A& a, X& x, B& b, Y& y), (c, start, a, x, b, y), start.View(), x.View(), y.View())   \
  BELAY_PRODUCTS(NAME##_MX, gemv, (typename C, typename A, typename X, typename B, typename Y, typename S),            \
                 (C& c, A& a, X& x, B& b, Y& y, S& bias), (c, a, x, b, y, bias), bias.View(), x.View(), y.View())
// clang-format on
BELAY_FAMILY(TMATMUL, false)
BELAY_FAMILY(TGEMV, true)
#undef BELAY_FAMILY
#undef BELAY_LIST
#undef BELAY_PRODUCT
#undef BELAY_PRODUCTS

// The scales of a Left or Right tile lie at a sixteenth of its address, in a buffer of their own.
template <typename T>
uint64_t GetScaleAddr(T* operand) {
  return reinterpret_cast<uintptr_t>(operand) / 16;
}

template <typename D, typename S, typename... E>
BELAY_API RecordEvent TGET_SCALE_ADDR(D& scales, S& operand, E&... events) {
  TSYNC(events...);
  scales.Place(reinterpret_cast<void*>(GetScaleAddr(operand.data())));
  return {};
}

#define BELAY_SETTING(NAME, setting)                                                                                 \
  template <typename T, SetFmatrixMode kMode = SetFmatrixMode::FMATRIX_A_MANUAL, typename... E>                      \
  BELAY_API RecordEvent NAME(T& tile, E&... events) {                                                                \
    belay::SetConvolution(belay::tiles::Begin<T::Loc>(#NAME, events...), belay::ConvSetting::setting, tile.Format(), \
                          kMode);                                                                                    \
    return {};                                                                                                       \
  }
BELAY_SETTING(SETFMATRIX, kFeatureMap)
BELAY_SETTING(SET_IMG2COL_PADDING, kPadding)
BELAY_SETTING(SET_IMG2COL_RPT, kRepeat)
#undef BELAY_SETTING

template <typename D, typename S, SetFmatrixMode kMode = SetFmatrixMode::FMATRIX_A_MANUAL, typename... E>
BELAY_API RecordEvent TIMG2COL(D& dst, S& src, uint16_t row = 0, uint16_t column = 0, E&... events) {
  static_assert(is_conv_tile_v<S> && D::Loc == TileType::Left, "TIMG2COL unfolds a ConvTile into a Left tile");
  belay::UnfoldTile(belay::tiles::Begin<S::Loc>("TIMG2COL", events...), dst.View(), src.View(), row, column, kMode);
  return {};
}

}  // namespace pto
