// Lays out a kernel's arguments as the vendor's runtime does, and launches it.
#include <algorithm>

#include "acl/acl.h"
#include "belay/isa/numbers.h"
#include "machine/global_memory.h"
#include "op/call.h"
#include "runtime/options.h"
#include "runtime/streams.h"

namespace belay::op {
namespace {

using machine::GlobalMemory;

constexpr uint64_t kSystemWorkspace = 16 << 20;

// See ListTensorDesc.
std::vector<uint64_t> ListOf(const std::vector<Tensor>& tensors) {
  std::vector<uint64_t> words(1);
  for (uint64_t index = 0; index < tensors.size(); ++index) {
    const Lengths& shape = *tensors[index].shape;
    words.push_back(shape.size() | index << 32);
    words.insert(words.end(), shape.begin(), shape.end());
    if (shape.empty()) words.push_back(UINT32_MAX);
  }
  words[0] = words.size() * sizeof(uint64_t);
  for (const Tensor& tensor : tensors) words.push_back(reinterpret_cast<uint64_t>(tensor.data));
  return words;
}

std::vector<uint8_t> Repeated(const ops::ScalarVar& scalar, uint64_t bytes) {
  using ops::ScalarType;
  constexpr std::array kSizes = {8, 8, 4, 4, 2, 2, 1, 1, 4, 2};
  const auto real = static_cast<float>(scalar.value);
  const uint64_t bits = scalar.type == ScalarType::FLOAT32   ? std::bit_cast<uint32_t>(real)
                        : scalar.type == ScalarType::FLOAT16 ? Half(real).bits()
                        : scalar.value < 0                   ? static_cast<uint64_t>(static_cast<int64_t>(scalar.value))
                                                             : static_cast<uint64_t>(scalar.value);
  const uint64_t last = kSizes[static_cast<int>(scalar.type)] - 1;
  std::vector<uint8_t> filled(bytes);
  for (uint64_t i = 0; i < bytes; ++i) filled[i] = bits >> 8 * (i & last);
  return filled;
}

void InitializeOutputs(const Call& call, void* stream) {
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const Parameter& output = call.op->outputs[i];
    if (output.initial.empty()) continue;
    for (const Tensor& tensor : call.outputs[i]) {
      const size_t column = std::ranges::find(output.types, tensor.type) - output.types.begin();
      const std::vector<uint8_t> bytes =
          Repeated(output.initial[std::min(column, output.initial.size() - 1)], tensor.bytes());
      aclrtMemcpyAsync(tensor.data, bytes.size(), bytes.data(), bytes.size(), ACL_MEMCPY_DEFAULT, stream);
    }
  }
}

}  // namespace

void* Allocate(uint64_t bytes, std::string name) {
  size_t free = 0;
  size_t total = 0;
  aclrtGetMemInfo(ACL_HBM_MEM, &free, &total);
  void* memory = GlobalMemory::Instance().Allocate(bytes, total, false);
  if (memory == nullptr) throw Refusal("{} needs {} bytes, and the device or this host has {} free", name, bytes, free);
  GlobalMemory::Instance().Name(memory, std::move(name));
  return memory;
}

void* Upload(std::span<const uint8_t> bytes, std::string name) {
  auto* memory = static_cast<uint8_t*>(Allocate(bytes.size(), std::move(name)));
  std::ranges::copy(bytes, memory);
  const auto address = reinterpret_cast<uint64_t>(memory);
  GlobalMemory::Instance().NoteHostWrite({address, address + bytes.size()});
  return memory;
}

void Release(const void* memory) { runtime::Streams::Instance().Free(reinterpret_cast<uint64_t>(memory), {}); }

size_t ComputedShapes(const Operator& op) { return std::ranges::count(op.outputs, true, &Parameter::computes_shape); }

void Launch(const Call& call, const Plan& plan, void* workspace, void* shapes, void* stream) {
  if (plan.launch == nullptr) return;
  if (plan.initializes_outputs) InitializeOutputs(call, stream);
  std::vector<void*> pointers;
  std::vector<void*> own;
  const auto pass = [&](const std::vector<Parameter>& parameters, const Tensors& tensors) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].presence == ops::DYNAMIC) {
        const std::vector<uint64_t> words = ListOf(tensors[i]);
        own.push_back(Upload({reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof words[0]},
                             "the list " + parameters[i].name));
      }
      pointers.push_back(parameters[i].presence == ops::DYNAMIC ? own.back()
                         : tensors[i].empty()                   ? nullptr
                                                                : tensors[i][0].data);
    }
  };
  pass(call.op->inputs, call.inputs);
  pass(call.op->outputs, call.outputs);
  if (ComputedShapes(*call.op) > 0) pointers.push_back(shapes);
  // A kernel is given the address past the system's part, even if the host asked for less than that.
  const uint64_t user = plan.workspace_bytes > 0
                            ? reinterpret_cast<uint64_t>(workspace) + kSystemWorkspace
                            : reinterpret_cast<uint64_t>(own.emplace_back(Allocate(0, "the workspace")));
  pointers.push_back(reinterpret_cast<void*>(user));
  pointers.push_back(own.emplace_back(Upload(plan.tiling, "the tiling data")));

  KernelArguments arguments = {{}, reinterpret_cast<uint8_t*>(user - kSystemWorkspace)};
  std::ranges::transform(pointers, arguments.pointers, [](void* pointer) { return static_cast<uint8_t*>(pointer); });
  plan.launch(plan.blocks, stream, &arguments);
  std::ranges::for_each(own, Release);
}

// The top bit of a rank's lower half says whether the lengths have 64 bits or 32.
void ReadShapes(Call& call, const void* shapes) {
  constexpr uint32_t kWide = 1U << 31;
  const auto* words = static_cast<const uint64_t*>(shapes);
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (!call.op->outputs[i].computes_shape) continue;
    const std::string& name = call.op->outputs[i].name;
    const uint32_t rank = static_cast<uint32_t>(words[0]) & ~kWide;
    if (rank >= kShapeWords) throw Refusal("the kernel wrote no shape for {}", name);
    Lengths shape(rank);
    for (size_t axis = 0; axis < rank; ++axis)
      shape[axis] = static_cast<int64_t>(words[1 + axis] & ((words[0] & kWide) != 0 ? UINT64_MAX : UINT32_MAX));
    for (Tensor& tensor : call.outputs[i]) {
      if (Tensor{tensor.type, tensor.format, shape}.elements() > tensor.elements())
        throw Refusal("the kernel gave {} the shape [{}], which its memory cannot hold", name, fmt::join(shape, ", "));
      tensor.shape = shape;
    }
    words += kShapeWords;
  }
}

}  // namespace belay::op
