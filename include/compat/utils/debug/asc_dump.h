#pragma once

#include "belay/cce/vector_forms.h"
#include "belay/isa/system.h"

template <typename T>
BELAY_API void asc_dump_gm(const T* data, uint32_t label, uint32_t count) {
  belay::DumpElements(belay::Intrinsic(__func__), {nullptr, data, belay::kTypeOf<T>}, label, count, nullptr, 0);
}

#define BELAY_DUMP(name, memory)                                                                           \
  template <typename T>                                                                                    \
  BELAY_API void name(const T* data, uint32_t label, uint32_t count) {                                     \
    belay::Local place = belay::AnywhereInUb(belay::BitsOf(data), belay::kTypeOf<T>);                      \
    place.space = belay::Space::memory;                                                                    \
    belay::DumpElements(belay::Intrinsic(#name), {&place, nullptr, place.type}, label, count, nullptr, 0); \
  }
BELAY_DUMP(asc_dump_ubuf, kUb)
BELAY_DUMP(asc_dump_l1buf, kL1)
BELAY_DUMP(asc_dump_cbuf, kL0c)
#undef BELAY_DUMP

// Types have no address spaces here, so the driver adds the last argument from the pointer's declaration.
template <typename T>
BELAY_API void asc_dump(const T* data, uint32_t label, uint32_t count, belay::Space declared = belay::Space::kGm) {
  const belay::Space space = belay::SpaceOfPointer(belay::Intrinsic(__func__), data, declared);
  if (space == belay::Space::kGm) return asc_dump_gm(data, label, count);
  if (space == belay::Space::kUb) return asc_dump_ubuf(data, label, count);
  space == belay::Space::kL1 ? asc_dump_l1buf(data, label, count) : asc_dump_cbuf(data, label, count);
}
