// What the generated entry of an operator's kernel needs.
#pragma once

#include "belay/ascendc/api.h"
#include "belay/op/arguments.h"
#include "belay/op/keys.h"

namespace belay::op {

template <typename Kernel, size_t... kIndex>
BELAY_API void Enter(Kernel kernel, const KernelArguments& arguments, std::index_sequence<kIndex...> /*pointers*/) {
  static_assert(std::is_invocable_v<Kernel, decltype(arguments.pointers[kIndex])...>,
                "a kernel takes a template argument for each field of its key, and a GM_ADDR for each input and output "
                "of the definition, the workspace and the tiling data");
  SetWorkspace(arguments.system_workspace);
  kernel(arguments.pointers[kIndex]...);
}

template <uint64_t kCode>
struct TypeOfCode;

}  // namespace belay::op

// clang-format off
#define BELAY_TYPE(code, name) template <> struct belay::op::TypeOfCode<code> { using Type = name; };
BELAY_TYPE(0, float) BELAY_TYPE(1, half) BELAY_TYPE(2, int8_t) BELAY_TYPE(3, int32_t) BELAY_TYPE(4, uint8_t)
BELAY_TYPE(6, int16_t) BELAY_TYPE(7, uint16_t) BELAY_TYPE(8, uint32_t) BELAY_TYPE(9, int64_t) BELAY_TYPE(10, uint64_t)
BELAY_TYPE(11, double) BELAY_TYPE(12, bool) BELAY_TYPE(27, bfloat16_t)
BELAY_TYPE(29, AscendC::int4b_t)
#undef BELAY_TYPE
    // clang-format on
