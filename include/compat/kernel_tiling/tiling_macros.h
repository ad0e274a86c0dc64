// How a kernel reads its tiling data and key. Unit tests often bring their own macros.
#pragma once

#include "belay/op/tiling_access.h"

#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR belay_tiling_key
#endif
#ifndef TILING_KEY_IS
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#endif
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

// The driver reads these, wherever in the file they stand, and gives belay_tiling_struct its meaning.
#ifndef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(...) BELAY_QUALIFIER(belay_register_tiling("", __VA_ARGS__))
#endif
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) BELAY_QUALIFIER(belay_register_tiling(condition, __VA_ARGS__))
#define REGISTER_NONE_TILING
#define KERNEL_TASK_TYPE(key, type) BELAY_QUALIFIER(KERNEL_TASK_TYPE(key, type))

#define BELAY_READ_TILING(call, name, tiling, offset, ...) \
  __VA_ARGS__ name;                                        \
  ::belay::op::ReadTiling(call, &name, (const void*)(tiling), offset, sizeof name)
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, tiling) BELAY_READ_TILING("GET_TILING_DATA", name, tiling, 0, belay_tiling_struct);
#endif
#ifndef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) \
  BELAY_READ_TILING("GET_TILING_DATA_WITH_STRUCT", name, tiling, 0, type);
#endif
#ifndef GET_TILING_DATA_MEMBER
#define GET_TILING_DATA_MEMBER(type, member, name, tiling) \
  BELAY_READ_TILING("GET_TILING_DATA_MEMBER", name, tiling, offsetof(type, member), decltype(type::member));
#endif
#ifndef GET_TILING_DATA_PTR_WITH_STRUCT
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) auto* name = reinterpret_cast<type*>(tiling);
#endif
#define __tiling_data_ptr__
#define COPY_TILING_WITH_STRUCT(type, source, name)                               \
  BELAY_READ_TILING("COPY_TILING_WITH_STRUCT", belay_##name, &(source), 0, type); \
  const auto* name = &belay_##name;
#define COPY_TILING_WITH_ARRAY(type, count, source, name)                                              \
  BELAY_READ_TILING("COPY_TILING_WITH_ARRAY", belay_##name, source, 0, std::remove_cv_t<type[count]>); \
  const auto* name = &belay_##name;
