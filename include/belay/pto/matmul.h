// PTO's instructions on the cube.
#pragma once

#include "belay/pto/event.h"

namespace pto {

template <typename C, typename A, typename B, typename... E>
BELAY_API RecordEvent TMATMUL(C& c, A& a, B& b, E&... events) {
  belay::MultiplyTiles(belay::tiles::Begin<TileType::Acc>("TMATMUL", events...), c.View(), a.View(), b.View(), nullptr,
                       0);
  return {};
}

template <typename C, typename A, typename B, typename... E>
BELAY_API RecordEvent TMATMUL_ACC(C& c, C& start, A& a, B& b, E&... events) {
  const belay::TileView first = start.View();
  belay::MultiplyTiles(belay::tiles::Begin<TileType::Acc>("TMATMUL_ACC", events...), c.View(), a.View(), b.View(),
                       &first, 0);
  return {};
}

}  // namespace pto
