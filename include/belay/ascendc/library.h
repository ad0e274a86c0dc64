// What the high-level calls share: each has a form with a scratch tensor and a form without.
#pragma once

#include "belay/ascendc/kernel_tiling.h"
#include "belay/ascendc/tensor.h"
#include "belay/isa/library.h"
#include "belay/isa/scratch.h"

namespace belay::asc {

// For a count that is left out.
inline constexpr uint32_t kWholeTensor = UINT32_MAX;

template <typename T>
BELAY_API uint32_t CountOf(const AscendC::LocalTensor<T>& tensor, uint32_t count) {
  return count == kWholeTensor ? tensor.GetSize() : count;
}

template <typename T>
BELAY_API Term TermOf(const AscendC::LocalTensor<T>& tensor) {
  return {&tensor.local(), 0};
}
template <typename T>
BELAY_API Term TermOf(const T& value) {
  return {nullptr, static_cast<double>(value)};
}

}  // namespace belay::asc

// The scratch of a call that needs what belay/isa/scratch.h says, or for BELAY_SCRATCH_IF nothing in some of its forms.
#define BELAY_SCRATCH(...) belay::scratch::Require(call, scratch, belay::scratch::__VA_ARGS__.least)
#define BELAY_SCRATCH_IF(needed, ...) \
  belay::scratch::Require(call, scratch, (needed) ? belay::scratch::__VA_ARGS__.least : 0)

#define BELAY_LIST(...) __VA_ARGS__
#define BELAY_TENSOR(T) const ::AscendC::LocalTensor<T>&

// `head`, `before` and `after` are in parentheses: the template's parameters, and the function's on either side of the
// scratch tensor, `after` with a leading comma. The body has `call` and `scratch`.
#define BELAY_LIBRARY_CALL(name, head, before, after, ...)                                        \
  template <BELAY_LIST head>                                                                      \
  BELAY_API void name(BELAY_LIST before, BELAY_TENSOR(uint8_t) scratch_tensor BELAY_LIST after) { \
    const belay::Local* const scratch = &scratch_tensor.local();                                  \
    BELAY_LIBRARY_BODY(name, __VA_ARGS__)                                                         \
  }                                                                                               \
  template <BELAY_LIST head>                                                                      \
  BELAY_API void name(BELAY_LIST before BELAY_LIST after) {                                       \
    const belay::Local* const scratch = nullptr;                                                  \
    BELAY_LIBRARY_BODY(name, __VA_ARGS__)                                                         \
  }
#define BELAY_LIBRARY_BODY(name, ...) \
  using namespace belay;              \
  using namespace belay::asc;         \
  const Call call = {#name};          \
  Uses<CoreKind::kVector>();          \
  __VA_ARGS__;
