// PTO's elementwise instructions.
#pragma once

#include "belay/pto/event.h"

namespace belay::tiles {

constexpr Rounding RoundingOf(pto::RoundMode mode) {
  constexpr Rounding kModes[] = {Rounding::kNone, Rounding::kEven,     Rounding::kAway, Rounding::kFloor,
                                 Rounding::kCeil, Rounding::kTruncate, Rounding::kOdd};
  return kModes[static_cast<int>(mode)];
}

constexpr bool SaturatesByDefault(Type to, Type from) {
  if (from == Type::kHalf) return to != Type::kUint8 && to != Type::kInt8 && to != Type::kInt16;
  if (from == Type::kFloat || from == Type::kInt32) return to != Type::kInt16;
  return from != Type::kInt64 || to != Type::kInt32;
}

}  // namespace belay::tiles

namespace pto {

template <typename D, typename A, typename B, typename... E>
BELAY_API RecordEvent TADD(D& dst, A& src0, B& src1, E&... events) {
  const belay::TileSource sources[] = {{src0.View(), 0}, {src1.View(), 0}};
  belay::MapTile(belay::tiles::Begin("TADD", events...), belay::Op::kAdd, dst.View(), sources, 2);
  return {};
}
template <auto = ExpAlgorithm::DEFAULT, typename D, typename A, typename... E>
BELAY_API RecordEvent TEXP(D& dst, A& src, E&... events) {
  const belay::TileSource source = {src.View(), 0};
  belay::MapTile(belay::tiles::Begin("TEXP", events...), belay::Op::kExp, dst.View(), &source, 1);
  return {};
}
template <typename D, typename A, typename B, typename... E>
BELAY_API RecordEvent TPARTMAX(D& dst, A& src0, B& src1, E&... events) {
  belay::MapPartialTiles(belay::tiles::Begin("TPARTMAX", events...), belay::Op::kMax, dst.View(), src0.View(),
                         src1.View());
  return {};
}
#define BELAY_PTO_ROWS(NAME, op)                                                                                     \
  template <typename D, typename A, typename S, typename... E>                                                       \
  BELAY_API RecordEvent NAME(D& dst, A& src, S& tmp, E&... events) {                                                 \
    belay::ReduceTileRows(belay::tiles::Begin(#NAME, events...), belay::Op::op, dst.View(), src.View(), tmp.View()); \
    return {};                                                                                                       \
  }
BELAY_PTO_ROWS(TROWSUM, kReduceSum)
BELAY_PTO_ROWS(TROWMAX, kReduceMax)
#undef BELAY_PTO_ROWS
#define BELAY_PTO_EXPAND(NAME, op)                                                                                    \
  template <typename D, typename A, typename B, typename... E>                                                        \
  BELAY_API RecordEvent NAME(D& dst, A& src0, B& src1, E&... events) {                                                \
    belay::ExpandTileRows(belay::tiles::Begin(#NAME, events...), belay::Op::op, dst.View(), src0.View(), src1.View(), \
                          nullptr);                                                                                   \
    return {};                                                                                                        \
  }
BELAY_PTO_EXPAND(TROWEXPANDSUB, kSub)
BELAY_PTO_EXPAND(TROWEXPANDDIV, kDiv)
#undef BELAY_PTO_EXPAND

template <typename D, typename A, typename... E>
BELAY_API RecordEvent TCVT(D& dst, A& src, RoundMode mode, E&... events) {
  belay::ConvertTile(belay::tiles::Begin("TCVT", events...), dst.View(), src.View(), belay::tiles::RoundingOf(mode),
                     belay::tiles::SaturatesByDefault(D::kFormat.type, A::kFormat.type));
  return {};
}

}  // namespace pto
