// Runs an operator's host functions for one call.
#include <algorithm>
#include <mutex>
#include <set>

#include "op/call.h"

namespace belay::op {
namespace {

// The vendor's buffer has the size of the kernel's structure, which only its compiler knows.
constexpr size_t kMostTilingBytes = 256 << 10;
constexpr size_t kMostWorkspaces = 16;

template <typename Visit>
void ForEach(const std::vector<Parameter>& parameters, auto& tensors, Visit visit) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    for (auto& tensor : tensors[i]) visit(parameters[i], tensor);
  }
}

template <typename Visit>
void ForEach(auto& call, Visit visit) {
  ForEach(call.op->inputs, call.inputs, visit);
  ForEach(call.op->outputs, call.outputs, visit);
}

template <typename T>
std::span<const T> Allowed(const std::vector<T>& listed, bool any, size_t combination) {
  return any ? std::span(listed) : std::span(&listed[std::min(combination, listed.size() - 1)], 1);
}

// Unless the definition is strict, a format that only names the axes passes for ND, and ND for it.
bool IsAlike(const Operator& op, ge::Format given, ge::Format wanted) {
  const std::set plain = {ge::FORMAT_ND,    ge::FORMAT_NCHW,  ge::FORMAT_NHWC, ge::FORMAT_HWCN,
                          ge::FORMAT_NDHWC, ge::FORMAT_NCDHW, ge::FORMAT_NC,   ge::FORMAT_NCL};
  return given == wanted || (!op.strict_formats && plain.contains(given) && plain.contains(wanted) &&
                             (given == ge::FORMAT_ND || wanted == ge::FORMAT_ND));
}

// The input that an output takes its type or its shape from.
const Tensor* Leader(const Call& call, const Parameter& parameter, ops::FollowType what) {
  const bool follows = parameter.follows == ops::FollowType::ALL || parameter.follows == what;
  const std::optional<size_t> input = call.op->InputNamed(follows ? parameter.followed : "");
  return input && !call.inputs[*input].empty() ? call.inputs[*input].data() : nullptr;
}

// The combinations that fit all that is known, those with the very formats first. No format stands for ND.
std::vector<size_t> Combinations(const Call& call) {
  std::vector<size_t> exact;
  std::vector<size_t> alike;
  for (size_t i = 0; i < call.op->combinations; ++i) {
    bool fits = true;
    bool same = true;
    ForEach(call, [&](const Parameter& parameter, const Tensor& tensor) {
      const Tensor* leader = Leader(call, parameter, ops::FollowType::DTYPE);
      const auto formats = Allowed(parameter.formats, parameter.any_format, i);
      fits = fits && (tensor.type == ge::DT_UNDEFINED ||
                      (std::ranges::count(Allowed(parameter.types, parameter.any_type, i), tensor.type) > 0 &&
                       (leader == nullptr || leader->type == tensor.type)));
      fits = fits && (!tensor.format || std::ranges::any_of(formats, [&](ge::Format format) {
               return IsAlike(*call.op, *tensor.format, format);
             }));
      same = same && std::ranges::count(formats, tensor.format.value_or(ge::FORMAT_ND)) > 0;
    });
    if (fits) (same ? exact : alike).push_back(i);
  }
  exact.insert(exact.end(), alike.begin(), alike.end());
  if (!exact.empty()) return exact;
  std::vector<std::string> given;
  ForEach(call, [&](const Parameter& parameter, const Tensor& tensor) {
    if (tensor.type == ge::DT_UNDEFINED) return;
    given.push_back(fmt::format("{} {}{}", NameOf(tensor.type), parameter.name,
                                tensor.format.value_or(ge::FORMAT_ND) == ge::FORMAT_ND
                                    ? ""
                                    : " in " + ge::TypeUtils::FormatToSerialString(*tensor.format)));
  });
  throw Refusal("{} has no variant for {}", call.op->type, fmt::join(given, ", "));
}

void ChooseFormats(Call& call, size_t combination) {
  ForEach(call, [&](const Parameter& parameter, Tensor& tensor) {
    const auto formats = Allowed(parameter.formats, parameter.any_format, combination);
    const ge::Format wanted = tensor.format.value_or(ge::FORMAT_ND);
    // The host still sees the names of the axes where the kernel is built for ND.
    tensor.format = wanted != ge::FORMAT_ND || std::ranges::count(formats, wanted) > 0 ? wanted : formats[0];
  });
}

void Fill(Side& side, const Tensors& declared, uint64_t on_host) {
  for (size_t i = 0; i < declared.size(); ++i) {
    side.Declare(declared[i].size());
    for (const Tensor& tensor : declared[i]) {
      gert::StorageShape shape;
      for (const int64_t length : tensor.shape.value_or(Lengths())) shape.MutableOriginShape().AppendDim(length);
      shape.MutableStorageShape() = shape.GetOriginShape();
      const ge::Format format = tensor.format.value_or(ge::FORMAT_ND);
      side.tensors.emplace_back(shape, gert::StorageFormat(format, format, {}),
                                i < 64 && (on_host >> i & 1) != 0 ? gert::kOnHost : gert::kOnDeviceHbm, tensor.type,
                                tensor.data);
    }
  }
}

Node NodeOf(const Call& call) {
  Node node = {call.op->type, call.op->type, {}, {}, call.attributes, FindPlatform(nullptr)};
  Fill(node.inputs, call.inputs, call.op->functions.inputs_dependency);
  Fill(node.outputs, call.outputs, 0);
  return node;
}

std::string DescribeShapes(const Call& call) {
  std::vector<std::string> shapes;
  ForEach(call, [&](const Parameter& parameter, const Tensor& tensor) {
    if (!tensor.shape) return;
    shapes.push_back(fmt::format("{} {}[{}]", parameter.name, NameOf(tensor.type), fmt::join(*tensor.shape, ", ")));
  });
  return fmt::format("{}", fmt::join(shapes, ", "));
}

template <typename Context>
void Run(const Call& call, const char* what, ge::graphStatus (*function)(Context*), Node& node) {
  Context context(node);
  std::string reason;
  try {
    if (function(&context) == ge::GRAPH_SUCCESS) return;
  } catch (const std::exception& error) {
    reason = fmt::format(" with the exception '{}'", error.what());
  }
  throw Refusal("the {} of {} refuses {}{}", what, call.op->type, DescribeShapes(call), reason);
}

bool AnyOutput(const Call& call, auto predicate) {
  return std::ranges::any_of(call.outputs,
                             [&](const auto& tensors) { return std::ranges::any_of(tensors, predicate); });
}

// The definition's table decides where it can, as the kernel is built from it.
void InferTypes(Call& call) {
  const auto untyped = [](const Tensor& tensor) { return tensor.type == ge::DT_UNDEFINED; };
  const auto choices = [&](const Parameter& parameter) {
    std::set<ge::DataType> types;
    for (const size_t i : Combinations(call)) {
      for (const ge::DataType type : Allowed(parameter.types, parameter.any_type, i)) types.insert(type);
    }
    return types;
  };
  const auto settle = [&](const Parameter& parameter, Tensor& tensor) {
    if (!untyped(tensor)) return;
    if (const Tensor* leader = Leader(call, parameter, ops::FollowType::DTYPE)) {
      tensor.type = leader->type;
    } else if (const std::set<ge::DataType> types = choices(parameter); types.size() == 1) {
      tensor.type = *types.begin();
    }
  };
  ForEach(call.op->outputs, call.outputs, settle);
  if (!AnyOutput(call, untyped)) return;
  Node node = NodeOf(call);
  if (call.op->functions.infer_datatype != nullptr)
    Run(call, "type inference", call.op->functions.infer_datatype, node);
  const gert::Tensor* inferred = node.outputs.tensors.data();
  ForEach(call.op->outputs, call.outputs, [&](const Parameter& parameter, Tensor& tensor) {
    if (untyped(tensor)) tensor.type = inferred->GetDataType();
    ++inferred;
    settle(parameter, tensor);
    if (untyped(tensor))
      throw Refusal("{} does not infer the type of {}; give it, as in --output {}={}", call.op->type, parameter.name,
                    parameter.name, NameOf(*choices(parameter).begin()));
  });
}

void InferShapes(Call& call) {
  if (!AnyOutput(call, [](const Tensor& tensor) { return !tensor.shape; })) return;
  Node node = NodeOf(call);
  for (gert::Tensor& output : node.outputs.tensors) output.GetShape().MutableOriginShape() = gert::Shape::Blank();
  if (call.op->functions.infer_shape != nullptr) Run(call, "shape inference", call.op->functions.infer_shape, node);
  size_t next = 0;
  ForEach(call.op->outputs, call.outputs, [&](const Parameter& parameter, Tensor& tensor) {
    const size_t index = next++;
    if (tensor.shape) return;
    const gert::Shape& shape = node.outputs.tensors[index].GetOriginShape();
    if (!shape.is_blank()) {
      tensor.shape.emplace(&shape[0], &shape[0] + std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum));
    } else if (const Tensor* leader = Leader(call, parameter, ops::FollowType::SHAPE)) {
      tensor.shape = leader->shape;
    }
    if (!tensor.shape || std::ranges::any_of(*tensor.shape, [](int64_t length) { return length < 0; })) {
      throw Refusal("{} does not infer the shape of {}; give {}, as in --output {}=8,1024", call.op->type,
                    parameter.name, parameter.computes_shape ? "one that is large enough" : "it", parameter.name);
    }
  });
}

// Gives the node what is worked out once, when an operator is first used: its view of the chip, and its parsed facts.
void Introduce(const Call& call, const std::string& builder, Node& node) {
  static std::mutex mutex;
  static auto& known = *new std::map<const Operator*, std::pair<fe::PlatFormInfos, void*>>;
  const std::lock_guard lock(mutex);
  if (!known.contains(call.op)) {
    const Functions& functions = call.op->functions;
    fe::PlatFormInfos platform = *FindPlatform(nullptr);
    platform.counts_cubes = UsesCube(builder, *call.op);
    node.platform = &platform;
    if (functions.tiling_parse != nullptr) {
      node.compile_info = functions.compile_info_creator();
      Run(call, "TilingParse function", functions.tiling_parse, node);
    }
    known[call.op] = {platform, node.compile_info};
  }
  node.platform = &known[call.op].first;
  node.compile_info = known[call.op].second;
}

// What the vendor's build tells a kernel of each tensor.
std::string Macros(const Call& call, size_t combination) {
  std::string text;
  const auto define = [&](const std::vector<Parameter>& parameters, const Tensors& tensors, bool outputs) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      std::string name = parameter.name + (outputs && call.op->InputNamed(parameter.name) ? "_REF" : "");
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
      const Tensor tensor =
          !tensors[i].empty() ? tensors[i][0] : Tensor{Allowed(parameter.types, parameter.any_type, combination)[0]};
      const auto formats = Allowed(parameter.formats, parameter.any_format, combination);
      const ge::Format format = std::ranges::count(formats, tensor.format) > 0 ? *tensor.format : formats[0];
      text +=
          fmt::format("#define DTYPE_{0} {1}\n#define ORIG_DTYPE_{0} {2}\n#define FORMAT_{0} FORMAT_{3}\n", name,
                      FindType(tensor.type) != nullptr ? FindType(tensor.type)->kernel : "unknown",
                      ge::TypeUtils::DataTypeToSerialString(tensor.type), ge::TypeUtils::FormatToSerialString(format));
    }
  };
  define(call.op->inputs, call.inputs, false);
  define(call.op->outputs, call.outputs, true);
  return text;
}

}  // namespace

void Infer(Call& call) {
  InferTypes(call);
  ChooseFormats(call, Combinations(call)[0]);
  InferShapes(call);
}

Plan Prepare(Call& call, const std::string& builder) {
  const Operator& op = *call.op;
  if (!op.unfit.empty()) throw Refusal("{}", op.unfit);
  Plan plan;
  plan.combination = Combinations(call)[0];
  ChooseFormats(call, plan.combination);
  const bool has_outputs = AnyOutput(call, [](const Tensor& /*any*/) { return true; });
  const bool has_elements = AnyOutput(call, [](const Tensor& tensor) { return tensor.elements() > 0; });
  if (has_outputs && !has_elements && !op.launches_when_empty) return plan;

  Node node = NodeOf(call);
  const auto tiling = gert::TilingData::CreateCap(kMostTilingBytes);
  const auto workspaces = gert::ContinuousVector::Create<size_t>(kMostWorkspaces);
  node.tiling = reinterpret_cast<gert::TilingData*>(tiling.get());
  node.workspaces = reinterpret_cast<gert::ContinuousVector*>(workspaces.get());
  Introduce(call, builder, node);
  unsaved_tiling_data = nullptr;
  Run(call, "tiling function", op.functions.tiling, node);
  if (unsaved_tiling_data != nullptr) {
    Refusal refusal("SetDataPtr without a later SaveToBuffer is not in belay");
    refusal.status = kExitUnsupported;
    throw Refusal(refusal);
  }

  plan.key = node.key;
  plan.blocks = node.blocks;
  plan.initializes_outputs = node.needs_atomic;
  // A kernel has one workspace, however many the host names.
  if (node.workspaces->GetSize() > 0) plan.workspace_bytes = *static_cast<const size_t*>(node.workspaces->GetData());
  const auto* data = static_cast<const uint8_t*>(node.tiling->GetData());
  plan.tiling.assign(data, data + node.tiling->GetDataSize());
  plan.tiling.resize((plan.tiling.size() + 7) / 8 * 8);
  const size_t pointers = op.inputs.size() + op.outputs.size() + (ComputedShapes(op) > 0 ? 1 : 0) + 2;
  plan.launch = BuildVariant(builder, op, plan.key, pointers, Macros(call, plan.combination));
  return plan;
}

}  // namespace belay::op
