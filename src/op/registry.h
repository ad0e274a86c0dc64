// The operators that the process has loaded, as their definitions stand for its chip.
#pragma once

#include "belay/op/definition.h"
#include "op/types.h"

namespace belay::op {

using Parameter = ops::OpParamDef;
using Attribute = ops::OpAttrDef;

struct Operator {
  // The input that an output shares its name, and so its memory, with.
  std::optional<size_t> InputNamed(std::string_view name) const;
  // A table of all that it takes and gives.
  std::string Describe() const;

  std::string type;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<Attribute> attributes;
  size_t combinations = 1;
  Functions functions;
  std::map<std::string, std::string> extras;
  bool launches_when_empty = false;
  bool strict_formats = false;
  std::string unfit;  // why it cannot run on this chip; empty if it can
};

std::vector<std::string> DefinedTypes();
// The type must be one of those.
const Operator& FindOperator(const std::string& type);

// The host's tiling structures as kernels declare them. GET_TILING_DATA is to read the one for this type and key.
std::string KernelTilingStructures(const std::string& type, std::optional<uint64_t> key);

}  // namespace belay::op
