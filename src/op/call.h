// One call of an operator: inference, tiling, and the launch.
#pragma once

#include "op/registry.h"
#include "op/variant.h"

namespace belay::op {

// For each declared input or output, its tensors.
using Tensors = std::vector<std::vector<Tensor>>;

struct Call {
  const Operator* op;
  Tensors inputs;
  Tensors outputs;
  gert::RuntimeAttrs attributes;
};

struct Plan {
  uint64_t key = 0;
  uint32_t blocks = 0;
  uint64_t workspace_bytes = 0;
  std::vector<uint8_t> tiling;
  bool initializes_outputs = false;
  size_t combination = 0;
  Launcher launch = nullptr;  // null if all outputs are empty and nothing is to run
};

// The spelling is that of --attr. All of these throw Refusal.
void AppendAttribute(gert::RuntimeAttrs& attributes, const Attribute& attribute, std::string_view text);
Lengths ParseIntegers(std::string_view text);

// Gives the outputs whatever they lack of type and shape.
void Infer(Call& call);
// Chooses the formats, runs the tiling function, and builds the kernel with `builder`.
Plan Prepare(Call& call, const std::string& builder);

// Each output whose shape the kernel computes has this many words at `shapes`: its rank, then its lengths.
constexpr size_t kShapeWords = 9;
size_t ComputedShapes(const Operator& op);
void Launch(const Call& call, const Plan& plan, void* workspace, void* shapes, void* stream);
// Once the launch is over.
void ReadShapes(Call& call, const void* shapes);

// Device memory that findings call by this name.
void* Allocate(uint64_t bytes, std::string name);
void* Upload(std::span<const uint8_t> bytes, std::string name);
// The memory lasts for the work that has been queued.
void Release(const void* memory);

}  // namespace belay::op
