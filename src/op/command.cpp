// belay op: one call of an operator, from files to files.
#include <algorithm>
#include <future>

#include "acl/acl.h"
#include "isa/op_request.h"
#include "isa/region.h"
#include "op/call.h"
#include "op/npy.h"
#include "runtime/process.h"

namespace belay::op {
namespace {

namespace fs = std::filesystem;

// For each declaration, the values that the command gives it.
template <typename Declaration>
std::vector<std::vector<std::string>> Assign(const std::vector<Declaration>& declarations, const char* what,
                                             const std::vector<std::string>& assignments) {
  std::vector<std::vector<std::string>> values(declarations.size());
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw Refusal("'{}' is not of the form NAME=VALUE", assignment);
    const auto found = std::ranges::find(declarations, assignment.substr(0, equals), &Declaration::name);
    if (found == declarations.end()) throw Refusal("there is no {} named '{}'", what, assignment.substr(0, equals));
    std::vector<std::string>& given = values[found - declarations.begin()];
    given.push_back(assignment.substr(equals + 1));
    if (given.size() > 1 && found->presence != ops::DYNAMIC)
      throw Refusal("the {} {} is given twice", what, found->name);
  }
  return values;
}

std::string InstanceName(const Parameter& parameter, size_t instance) {
  return parameter.name + (parameter.presence == ops::DYNAMIC ? std::to_string(instance) : "");
}

// TYPE, SHAPE or TYPE:SHAPE.
Tensor ParseOutput(std::string_view text) {
  Tensor tensor;
  if (!text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0) {
    const std::string_view name = text.substr(0, text.find_first_of(":[("));
    const auto types = ElementTypes();
    const auto type = std::ranges::find(types, name, &ElementType::name);
    if (type == types.end()) throw Refusal("there is no type named '{}'", name);
    tensor.type = type->code;
    text.remove_prefix(name.size() + (text.substr(name.size()).starts_with(':') ? 1 : 0));
  }
  if (!text.empty()) tensor.shape = ParseIntegers(text);
  if (tensor.shape) tensor.elements();
  return tensor;
}

ge::Format ParseFormat(const std::string& name) {
  for (int code = 0; code < ge::FORMAT_MAX; ++code) {
    const auto format = static_cast<ge::Format>(code);
    if (ge::TypeUtils::FormatToSerialString(format) == name) return format;
  }
  throw Refusal("there is no format named '{}'", name);
}

void TakeInputs(Call& call, const OpRequest& request) {
  const auto paths = Assign(call.op->inputs, "input", request.inputs);
  for (size_t i = 0; i < paths.size(); ++i) {
    const Parameter& input = call.op->inputs[i];
    if (paths[i].empty() && (input.presence == ops::REQUIRED || input.presence == ops::DYNAMIC))
      throw Refusal("the input {} is missing", input.name);
    std::vector<Tensor>& tensors = call.inputs.emplace_back();
    for (const std::string& path : paths[i])
      tensors.push_back(ReadNpy(path, "input " + InstanceName(input, tensors.size())));
  }
}

void TakeOutputs(Call& call, const OpRequest& request) {
  const auto given = Assign(call.op->outputs, "output", request.outputs);
  for (size_t i = 0; i < given.size(); ++i) {
    const Parameter& output = call.op->outputs[i];
    std::vector<Tensor>& tensors = call.outputs.emplace_back();
    for (const std::string& text : given[i]) tensors.push_back(ParseOutput(text));
    if (const std::optional<size_t> input = call.op->InputNamed(output.name)) {
      if (!tensors.empty()) throw Refusal("the output {} is also an input, and has its type and shape", output.name);
      tensors = call.inputs[*input];
    } else if (tensors.empty() && output.presence == ops::DYNAMIC) {
      throw Refusal("the output {0} is a list; give --output {0}= once for each of its tensors", output.name);
    } else if (tensors.empty()) {
      tensors.emplace_back();
    }
  }
}

void TakeFormats(Call& call, const OpRequest& request) {
  std::vector<Parameter> all = call.op->inputs;
  all.insert(all.end(), call.op->outputs.begin(), call.op->outputs.end());
  const auto given = Assign(all, "tensor", request.formats);
  for (size_t i = 0; i < all.size(); ++i) {
    if (given[i].empty()) continue;
    for (Tensor& tensor : i < call.inputs.size() ? call.inputs[i] : call.outputs[i - call.inputs.size()])
      tensor.format = ParseFormat(given[i].back());
  }
}

void TakeAttributes(Call& call, const OpRequest& request) {
  const auto given = Assign(call.op->attributes, "attribute", request.attributes);
  for (size_t i = 0; i < given.size(); ++i) {
    const Attribute& attribute = call.op->attributes[i];
    if (given[i].empty() && attribute.presence == ops::REQUIRED)
      throw Refusal("the attribute {} is missing", attribute.name);
    AppendAttribute(call.attributes, attribute, given[i].empty() ? attribute.fallback : given[i][0]);
  }
}

// Each output's file, once it is known that all can be written.
std::vector<std::pair<fs::path, Tensor*>> PlaceOutputs(Call& call, const OpRequest& request) {
  std::vector<std::pair<fs::path, Tensor*>> files;
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    for (size_t instance = 0; instance < call.outputs[i].size(); ++instance) {
      Tensor& tensor = call.outputs[i][instance];
      const std::string name = InstanceName(call.op->outputs[i], instance);
      if (FindType(tensor.type) == nullptr || FindType(tensor.type)->npy.empty())
        throw Refusal("the output {} is {}, which a .npy file cannot hold", name, NameOf(tensor.type));
      const fs::path path = fs::path(request.directory) / (name + ".npy");
      for (const std::string& input : request.inputs) {
        std::error_code missing;
        if (fs::equivalent(input.substr(input.find('=') + 1), path, missing))
          throw Refusal("{} is an input, and would be overwritten; choose another directory with -o", path.string());
      }
      if (tensor.data == nullptr) tensor.data = Allocate(tensor.bytes(), "output " + name);
      files.emplace_back(path, &tensor);
    }
  }
  return files;
}

bool IsUntouched(const Tensor& tensor) {
  const std::span bytes(static_cast<const uint8_t*>(tensor.data), tensor.bytes());
  return std::ranges::all_of(bytes, [&](const uint8_t& byte) {
    return byte == static_cast<uint8_t>(kPoisonWord >> 8 * ((&byte - bytes.data()) % 4));
  });
}

void Run(const Operator& op, const OpRequest& request) {
  if (!op.unfit.empty()) throw Refusal("{}", op.unfit);
  Call call = {&op};
  Plan plan;
  std::vector<std::pair<fs::path, Tensor*>> files;
  try {
    TakeInputs(call, request);
    TakeOutputs(call, request);
    TakeFormats(call, request);
    TakeAttributes(call, request);
    Infer(call);
    files = PlaceOutputs(call, request);
    plan = Prepare(call, request.builder);
  } catch (const Refusal& refusal) {
    if (refusal.status != kExitUsage) throw;
    throw Refusal("{}\n{}", refusal.what(), op.Describe());
  }
  std::error_code error;
  fs::create_directories(request.directory, error);
  if (error) throw Refusal("cannot make the directory {}: {}", request.directory, error.message());
  if (request.verbose) {
    fmt::print(stderr, "{}: tiling key {}, {} blocks, {} bytes of tiling data, {} of workspace\n", op.type, plan.key,
               plan.blocks, plan.tiling.size(), plan.workspace_bytes);
  }

  void* shapes = Allocate(ComputedShapes(op) * kShapeWords * sizeof(uint64_t), "the computed shapes");
  Launch(call, plan, Allocate(plan.workspace_bytes, "the workspace"), shapes, nullptr);
  aclrtSynchronizeDevice();
  if (plan.launch != nullptr) ReadShapes(call, shapes);
  const auto unwritten = [](const auto& file) { return IsUntouched(*file.second); };
  const auto filled = [](const auto& file) { return file.second->elements() > 0; };
  if (runtime::ProcessOptions().check && std::ranges::any_of(files, filled) && std::ranges::all_of(files, unwritten)) {
    runtime::Publish(
        {{{report::Kind::kUninitialized, report::Severity::kWarning, report::HostSite("belay op")},
          fmt::format("the outputs of {} hold only data that nothing has written", op.type),
          {{nullptr, fmt::format("the tiling key is {}; see that the kernel has a branch for it", plan.key)}}}});
  }
  for (const auto& [path, tensor] : files) WriteNpy(path, *tensor);
}

const Operator& Choose(const OpRequest& request) {
  const std::vector<std::string> types = DefinedTypes();
  if (types.empty()) throw Refusal("the project defines no operator: none of its host sources has OP_ADD");
  if (request.type.empty() && types.size() == 1) return FindOperator(types[0]);
  if (std::ranges::count(types, request.type) > 0) return FindOperator(request.type);
  throw Refusal("the project defines {}; choose one with --name", fmt::join(types, ", "));
}

int Serve(const OpRequest& request) {
  try {
    const Operator& op = Choose(request);
    if (request.directory.empty()) {
      fmt::print("{}\n", op.Describe());
    } else {
      Run(op, request);
    }
    return 0;
  } catch (const Refusal& refusal) {
    fmt::print(stderr, "belay: {}\n", refusal.what());
    return refusal.status;
  }
}

}  // namespace
}  // namespace belay::op

// On a thread of its own, a finding's chain of calls does not go on into the driver.
int belay_op_run(const belay::OpRequest* request) {
  return std::async(std::launch::async, belay::op::Serve, std::cref(*request)).get();
}
