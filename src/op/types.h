// Element types and tensors, as the ways of calling an operator share them.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <span>
#include <stdexcept>

#include "belay/op/tensor.h"
#include "isa/exit_status.h"

namespace belay::op {

// Ends a call of an operator before its launch.
struct Refusal : std::runtime_error {
  template <typename... Args>
  explicit Refusal(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}

  int status = kExitUsage;
};

struct ElementType {
  ge::DataType code;
  std::string_view name;    // numpy's
  std::string_view npy;     // its description in a file, without the byte order; empty if it has none
  std::string_view kernel;  // the value of DTYPE_<NAME>
  int bits;
};

std::span<const ElementType> ElementTypes();
// Null for a type without a size.
const ElementType* FindType(ge::DataType code);
std::string NameOf(ge::DataType code);

using Lengths = std::vector<int64_t>;

struct Tensor {
  ge::DataType type = ge::DT_UNDEFINED;
  std::optional<ge::Format> format;
  std::optional<Lengths> shape;
  void* data = nullptr;

  // Both throw Refusal if a length is negative or the size is absurd.
  uint64_t elements() const;
  uint64_t bytes() const { return ge::GetSizeInBytes(static_cast<int64_t>(elements()), type); }
};

Lengths ContiguousStrides(const Lengths& shape);
// The strides count elements.
void CopyStrided(void* to, const Lengths& to_strides, const void* from, const Lengths& from_strides,
                 const Lengths& shape, size_t element_bytes);

}  // namespace belay::op
