// The two phases of a generated aclnn function. As in the vendor's, the caller gives the outputs and nothing is
// inferred.
#include <algorithm>
#include <mutex>
#include <set>

#include "machine/global_memory.h"
#include "op/aclnn_signature.h"
#include "op/aclnn_values.h"
#include "op/call.h"
#include "runtime/acl_call.h"
#include "runtime/process.h"

struct aclOpExecutor {
  // A strided tensor, and the contiguous copy that the kernel works on.
  struct Copy {
    belay::op::Tensor view;
    belay::op::Lengths strides;
    void* contiguous;
    bool read;
    bool written;
  };

  explicit aclOpExecutor(const belay::op::Operator& op) : call{&op} {}
  aclOpExecutor(const aclOpExecutor&) = delete;
  ~aclOpExecutor() { std::ranges::for_each(own, belay::op::Release); }

  belay::op::Call call;
  belay::op::Plan plan;
  std::vector<void*> own;
  std::vector<Copy> copies;
  std::map<size_t, aclTensor*> reshaped;  // the outputs whose shapes the kernel computes
  bool repeatable = false;
};

namespace belay::op {
namespace {

using Form = AclnnParameter::Form;
using Role = AclnnParameter::Role;

class Executors {
 public:
  static Executors& Instance() {
    static auto& executors = *new Executors;
    return executors;
  }

  aclOpExecutor* Add(std::shared_ptr<aclOpExecutor> executor) {
    const std::lock_guard lock(mutex_);
    // A handle is never used again, so a stale one is always noticed.
    auto* handle = reinterpret_cast<aclOpExecutor*>(++made_ * alignof(aclOpExecutor));
    live_[handle] = std::move(executor);
    return handle;
  }
  std::shared_ptr<aclOpExecutor> Find(const aclOpExecutor* handle) {
    const std::lock_guard lock(mutex_);
    if (!live_.contains(handle)) throw Refusal("the executor was never made, or has already served its one run");
    return live_[handle];
  }
  void Remove(const aclOpExecutor* handle) {
    const std::lock_guard lock(mutex_);
    live_.erase(handle);
  }

 private:
  std::mutex mutex_;
  std::map<const aclOpExecutor*, std::shared_ptr<aclOpExecutor>> live_;
  uintptr_t made_ = 0;
};

template <typename T>
T Argument(const void* address) {
  return *static_cast<const T*>(address);
}

// Both ends must lie in one allocation, as the host does the copying.
void CheckStrided(const Tensor& view, const Lengths& strides, const std::string& name) {
  const int64_t element = ge::GetSizeByDataType(view.type);
  const auto start = reinterpret_cast<uint64_t>(view.data);
  __int128 least = start;
  __int128 most = start;
  for (size_t axis = 0; axis < strides.size(); ++axis)
    (strides[axis] < 0 ? least : most) += static_cast<__int128>((*view.shape)[axis] - 1) * strides[axis] * element;
  const std::optional<machine::Allocation> owner = machine::GlobalMemory::Instance().Find(start);
  if (!owner || owner->freed_at != UINT64_MAX || least < owner->range.begin || most + element > owner->range.end)
    throw Refusal("the strides of {} lead outside its allocation", name);
}

Tensor TakeTensor(aclOpExecutor& executor, const Parameter& parameter, const aclTensor* handle, bool is_input) {
  if (handle == nullptr) throw Refusal("the list {} has a null tensor", parameter.name);
  Tensor tensor = handle->view;
  if (FindType(tensor.type) == nullptr || tensor.elements() == 0) return tensor;
  tensor.data = static_cast<char*>(tensor.data) + handle->offset * FindType(tensor.type)->bits / 8;
  const Lengths plain = ContiguousStrides(*tensor.shape);
  bool contiguous = true;
  for (size_t axis = 0; axis < plain.size(); ++axis)
    contiguous = contiguous && ((*tensor.shape)[axis] == 1 || handle->strides[axis] == plain[axis]);
  if (contiguous || parameter.strides == Parameter::Strides::kIgnored) return tensor;
  if (parameter.strides == Parameter::Strides::kRefused)
    throw Refusal("{} is not contiguous, and the definition does not say AutoContiguous", parameter.name);
  CheckStrided(tensor, handle->strides, parameter.name);
  void* copy = executor.own.emplace_back(Allocate(tensor.bytes(), "the contiguous copy of " + parameter.name));
  const bool written = !is_input || std::ranges::count(executor.call.op->outputs, parameter.name, &Parameter::name) > 0;
  executor.copies.push_back({tensor, handle->strides, copy, is_input, written});
  tensor.data = copy;
  return tensor;
}

// Scalars and arrays become tensors on the device.
Tensor TakeNumbers(aclOpExecutor& executor, const Parameter& input, ge::DataType type, const auto& numbers,
                   bool scalar) {
  if (input.scalar_type != ge::DT_UNDEFINED) type = input.scalar_type;
  const std::optional<size_t> like = executor.call.op->InputNamed(input.scalar_like);
  if (like && !executor.call.inputs[*like].empty()) type = executor.call.inputs[*like][0].type;
  std::vector<uint8_t> bytes;
  for (const long double number : numbers) AppendNumber(bytes, type, number);
  return {type, ge::FORMAT_ND, scalar ? Lengths() : Lengths{std::ssize(numbers)},
          executor.own.emplace_back(Upload(bytes, "input " + input.name))};
}

std::vector<Tensor> TakeTensors(aclOpExecutor& executor, const AclnnParameter& slot, const void* handle) {
  const bool is_input = slot.role == Role::kInput;
  const Parameter& parameter = (is_input ? executor.call.op->inputs : executor.call.op->outputs)[slot.index];
  if (handle == nullptr && parameter.presence != ops::OPTIONAL) throw Refusal("{} is null", parameter.name);
  if (handle == nullptr) return {};
  std::vector<Tensor> tensors;
  std::vector<long double> numbers;
  switch (slot.form) {
    case Form::kTensorList:
      for (const aclTensor* each : *static_cast<const aclTensorList*>(handle))
        tensors.push_back(TakeTensor(executor, parameter, each, is_input));
      return tensors;
    case Form::kScalar: {
      const auto& scalar = *static_cast<const aclScalar*>(handle);
      return {TakeNumbers(executor, parameter, scalar.type, std::array{scalar.value}, true)};
    }
    case Form::kScalarList: {
      const auto& list = *static_cast<const aclScalarList*>(handle);
      if (list.empty() || std::ranges::count(list, nullptr) > 0) throw Refusal("{} lacks a scalar", parameter.name);
      for (const aclScalar* each : list) numbers.push_back(each->value);
      return {TakeNumbers(executor, parameter, list[0]->type, numbers, false)};
    }
    case Form::kIntArray: {
      const bool wide = std::ranges::count(parameter.types, ge::DT_INT64) > 0;
      return {TakeNumbers(executor, parameter, wide ? ge::DT_INT64 : parameter.types.at(0),
                          *static_cast<const aclIntArray*>(handle), false)};
    }
    case Form::kFloatArray:
      return {TakeNumbers(executor, parameter, ge::DT_FLOAT, *static_cast<const aclFloatArray*>(handle), false)};
    case Form::kBoolArray:
      return {TakeNumbers(executor, parameter, ge::DT_BOOL, *static_cast<const aclBoolArray*>(handle), false)};
    default:
      if (parameter.computes_shape) executor.reshaped[slot.index] = static_cast<aclTensor*>(const_cast<void*>(handle));
      return {TakeTensor(executor, parameter, static_cast<const aclTensor*>(handle), is_input)};
  }
}

// False if the caller left it to its default.
bool TakeAttribute(gert::RuntimeAttrs& attributes, Form form, const void* address) {
  if (form == Form::kBool) return attributes.Append(Argument<bool>(address)), true;
  if (form == Form::kInt) return attributes.Append(Argument<int64_t>(address)), true;
  if (form == Form::kDouble) return attributes.Append(static_cast<float>(Argument<double>(address))), true;
  if (Argument<const void*>(address) == nullptr) return false;
  if (form == Form::kString) attributes.Append(ge::AscendString(Argument<const char*>(address)));
  if (form == Form::kIntArray) attributes.Append(*Argument<const aclIntArray*>(address));
  if (form == Form::kFloatArray) attributes.Append(*Argument<const aclFloatArray*>(address));
  if (form == Form::kBoolArray) attributes.Append(*Argument<const aclBoolArray*>(address));
  return true;
}

void TakeArguments(aclOpExecutor& executor, const std::vector<AclnnParameter>& slots, const void* const* arguments) {
  Call& call = executor.call;
  const Operator& op = *call.op;
  call.inputs.resize(op.inputs.size());
  call.outputs.resize(op.outputs.size());
  // A scalar may take its type from a tensor that follows it.
  for (const bool tensors : {true, false}) {
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].role == Role::kAttribute || (slots[i].form <= Form::kTensorList) != tensors) continue;
      (slots[i].role == Role::kInput ? call.inputs : call.outputs)[slots[i].index] =
          TakeTensors(executor, slots[i], Argument<const void*>(arguments[i]));
    }
  }
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    if (const std::optional<size_t> input = op.InputNamed(op.outputs[i].name)) call.outputs[i] = call.inputs[*input];
  }
  for (size_t i = 0; i < op.attributes.size(); ++i) {
    const auto slot = std::ranges::find_if(
        slots, [&](const AclnnParameter& each) { return each.role == Role::kAttribute && each.index == i; });
    if (slot != slots.end() && TakeAttribute(call.attributes, slot->form, arguments[slot - slots.begin()])) continue;
    if (op.attributes[i].presence == ops::REQUIRED) throw Refusal("{} has no value", op.attributes[i].name);
    AppendAttribute(call.attributes, op.attributes[i], op.attributes[i].fallback);
  }
}

void QueueCopies(const aclOpExecutor& executor, runtime::StreamId stream, bool back) {
  for (const aclOpExecutor::Copy& copy : executor.copies) {
    if (!(back ? copy.written : copy.read)) continue;
    runtime::Streams::Instance().Add(
        stream, runtime::Chore{[copy, back] {
          const Lengths& shape = *copy.view.shape;
          const size_t element = ge::GetSizeByDataType(copy.view.type);
          if (back)
            return CopyStrided(copy.view.data, copy.strides, copy.contiguous, ContiguousStrides(shape), shape, element);
          CopyStrided(copy.contiguous, ContiguousStrides(shape), copy.view.data, copy.strides, shape, element);
        }});
  }
}

void Run(aclOpExecutor& executor, void* workspace, uint64_t bytes, aclrtStream stream) {
  const uint64_t needed = executor.plan.workspace_bytes;
  if (needed > 0 && (workspace == nullptr || bytes < needed))
    throw Refusal("the workspace has {} bytes, and the first phase asked for {}", workspace == nullptr ? 0 : bytes,
                  needed);
  const runtime::StreamId id = runtime::StreamOf(stream);
  const size_t computed = executor.plan.launch != nullptr ? ComputedShapes(*executor.call.op) : 0;
  void* shapes = computed > 0 ? Allocate(computed * kShapeWords * sizeof(uint64_t), "the computed shapes") : nullptr;
  QueueCopies(executor, id, false);
  Launch(executor.call, executor.plan, workspace, shapes, stream);
  QueueCopies(executor, id, true);
  if (computed == 0) return;
  aclrtSynchronizeStream(stream);
  Call finished = executor.call;
  ReadShapes(finished, shapes);
  Release(shapes);
  for (const auto& [index, tensor] : executor.reshaped) {
    tensor->view.shape = tensor->storage = *finished.outputs[index][0].shape;
    tensor->strides = ContiguousStrides(tensor->storage);
  }
}

// A refusal is a finding as well as a status, since few callers look at the status.
template <typename Body>
aclnnStatus Serve(const char* call, Body body) {
  return runtime::Serve(call, [&] {
    try {
      body();
    } catch (const Refusal& refusal) {
      if (refusal.status != kExitUsage) {
        fmt::print(stderr, "belay: {}\n", refusal.what());
        std::fflush(nullptr);
        std::_Exit(refusal.status);
      }
      throw runtime::Refusal{ACLNN_ERR_PARAM_INVALID, report::Kind::kOperand, fmt::format("fails: {}", refusal.what())};
    }
  });
}

}  // namespace
}  // namespace belay::op

using namespace belay::op;

aclnnStatus belay_aclnn_prepare(const char* call, const char* builder, const char* type, uint32_t version,
                                bool arrays_as_tensors, const void* const* arguments, uint64_t* workspace_bytes,
                                aclOpExecutor** handle) {
  return Serve(call, [&] {
    const Operator& op = FindOperator(type);
    auto executor = std::make_shared<aclOpExecutor>(op);
    TakeArguments(*executor, AclnnParameters(op, version, arrays_as_tensors), arguments);
    executor->plan = Prepare(executor->call, builder);
    belay::runtime::Output(workspace_bytes) = executor->plan.workspace_bytes;
    belay::runtime::Output(handle) = Executors::Instance().Add(std::move(executor));
  });
}

aclnnStatus belay_aclnn_run(const char* call, const char* type, void* workspace, uint64_t bytes, aclOpExecutor* handle,
                            aclrtStream stream) {
  return Serve(call, [&] {
    const std::shared_ptr<aclOpExecutor> executor = Executors::Instance().Find(handle);
    if (executor->call.op->type != type) throw Refusal("the executor was made for {}", executor->call.op->type);
    Run(*executor, workspace, bytes, stream);
    if (!executor->repeatable) Executors::Instance().Remove(handle);
  });
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* handle) {
  return Serve(__func__, [&] { Executors::Instance().Find(handle)->repeatable = true; });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* handle) {
  return Serve(__func__, [&] {
    Executors::Instance().Find(handle);
    Executors::Instance().Remove(handle);
  });
}
