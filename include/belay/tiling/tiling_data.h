// Host-side tiling structures. Each is laid out as the plain structure that the kernel reads, and can list its fields,
// from which that structure's text is made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "belay/isa/terms.h"

namespace belay {

// Ends the program with a finding if the buffer is too small.
BELAY_ENTRY void SaveTilingData(void* buffer, size_t capacity, const void* data, size_t bytes);

// The vendor's SetDataPtr makes each setter write to the buffer. Here SaveToBuffer must still follow.
extern BELAY_ENTRY thread_local void* unsaved_tiling_data;

template <typename Data>
struct TilingData {
  void SetDataPtr(void* buffer) { unsaved_tiling_data = buffer; }
  size_t GetDataSize() const { return sizeof(Data); }
  BELAY_API void SaveToBuffer(void* buffer, size_t capacity) const {
    SaveTilingData(buffer, capacity, static_cast<const Data*>(this), sizeof(Data));
  }
};

struct TilingField {
  const char* name;
  const char* type;
  size_t count;  // 0 unless it is an array
};

template <int kIndex>
struct FieldIndex {};

// A kernel does not know the host's aliases.
template <typename T>
constexpr const char* PlainTypeName() {
  if constexpr (std::is_enum_v<T>) return PlainTypeName<std::underlying_type_t<T>>();
  if constexpr (std::is_same_v<T, bool>) return "bool";
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  constexpr const char* kIntegers[2][4] = {{"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
                                           {"int8_t", "int16_t", "int32_t", "int64_t"}};
  return kIntegers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
}

// `owner` is an operator's type, alone or followed by _ and a tiling key, or a nested structure's name followed by Op.
BELAY_ENTRY bool RegisterTilingData(const char* owner, const char* name, const TilingField* fields, size_t count);

template <typename Data, int... kIndex>
bool RegisterTilingFields(const char* owner, std::integer_sequence<int, kIndex...> /*fields*/) {
  static constexpr TilingField kFields[] = {Data::belay_field(FieldIndex<kIndex + 1>())..., {}};
  return RegisterTilingData(owner, Data::belay_name, kFields, sizeof...(kIndex));
}

}  // namespace belay

#define BELAY_JOIN_EXPANDED(a, b) a##b
#define BELAY_JOIN(a, b) BELAY_JOIN_EXPANDED(a, b)
#define BELAY_UNIQUE(prefix) BELAY_JOIN(prefix, __COUNTER__)

#define BELAY_DESCRIBE_FIELD(...)                                                                     \
  static constexpr ::belay::TilingField belay_field(::belay::FieldIndex<__COUNTER__ - belay_begin>) { \
    return {__VA_ARGS__};                                                                             \
  }

#define BEGIN_TILING_DATA_DEF(name)                    \
  struct alignas(8) name : ::belay::TilingData<name> { \
    static constexpr const char* belay_name = #name;   \
    static constexpr int belay_begin = __COUNTER__;
#define TILING_DATA_FIELD_DEF(type, name)                        \
  BELAY_DESCRIBE_FIELD(#name, ::belay::PlainTypeName<type>(), 0) \
  void set_##name(type value) { name##_ = value; }               \
  type get_##name() const { return name##_; }                    \
  type name##_ = {};
#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                          \
  BELAY_DESCRIBE_FIELD(#name, ::belay::PlainTypeName<type>(), count)                          \
  void set_##name(const type* values) { __builtin_memmove(name##_, values, sizeof name##_); } \
  type* get_##name() { return name##_; }                                                      \
  type name##_[count] = {};
#define TILING_DATA_FIELD_DEF_STRUCT(type, name)   \
  BELAY_DESCRIBE_FIELD(#name, type::belay_name, 0) \
  type name;
#define END_TILING_DATA_DEF                                   \
  static constexpr int belay_end = __COUNTER__ - belay_begin; \
  }                                                           \
  ;
#define REGISTER_TILING_DATA_CLASS(owner, name)                       \
  [[maybe_unused]] static const bool BELAY_UNIQUE(belay_registered) = \
      ::belay::RegisterTilingFields<name>(#owner, std::make_integer_sequence<int, name::belay_end - 1>());
