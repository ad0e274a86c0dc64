// PTO's loads, stores and moves.
#pragma once

#include "belay/pto/event.h"

namespace pto {

template <typename T, typename G, typename... E>
BELAY_API RecordEvent TLOAD(T& dst, G& src, E&... events) {
  belay::LoadTile(belay::tiles::Begin<T::Loc>("TLOAD", events...), dst.View(), src.View());
  return {};
}

template <typename T, typename G, AtomicType kAtomic = AtomicType::AtomicNone, typename... E>
BELAY_API RecordEvent TSTORE(G& dst, T& src, E&... events) {
  belay::StoreTile(belay::tiles::Begin<T::Loc>("TSTORE", events...), dst.View(), src.View(),
                   static_cast<belay::Atomic>(kAtomic), 0);
  return {};
}

template <typename D, typename S, typename... E>
BELAY_API RecordEvent TEXTRACT(D& dst, S& src, uint16_t row = 0, uint16_t column = 0, E&... events) {
  belay::ExtractTile(belay::tiles::Begin<S::Loc>("TEXTRACT", events...), dst.View(), src.View(), row, column);
  return {};
}

template <typename D, typename S, typename T, typename... E>
BELAY_API RecordEvent TTRANS(D& dst, S& src, T& tmp, E&... events) {
  belay::TransposeTile(belay::tiles::Begin("TTRANS", events...), dst.View(), src.View(), tmp.View());
  return {};
}

}  // namespace pto
