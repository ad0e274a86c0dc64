// Host-side tiling structures. Each is laid out as the plain structure that the kernel reads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "belay/isa/terms.h"

namespace belay {

// Ends the program with a finding if the buffer is too small.
BELAY_ENTRY void SaveTilingData(void* buffer, size_t capacity, const void* data, size_t bytes);

template <typename Data>
struct TilingData {
  size_t GetDataSize() const { return sizeof(Data); }
  BELAY_API void SaveToBuffer(void* buffer, size_t capacity) const {
    SaveTilingData(buffer, capacity, static_cast<const Data*>(this), sizeof(Data));
  }
};

}  // namespace belay

#define BEGIN_TILING_DATA_DEF(name) struct alignas(8) name : ::belay::TilingData<name> {
#define TILING_DATA_FIELD_DEF(type, name)          \
  void set_##name(type value) { name##_ = value; } \
  type get_##name() const { return name##_; }      \
  type name##_ = {};
#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                          \
  void set_##name(const type* values) { __builtin_memmove(name##_, values, sizeof name##_); } \
  type* get_##name() { return name##_; }                                                      \
  type name##_[count] = {};
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) type name;
#define END_TILING_DATA_DEF \
  }                         \
  ;
// Only an operator project looks a structure up by its operator's name.
#define REGISTER_TILING_DATA_CLASS(op, name) static_assert(sizeof(name) > 0);
