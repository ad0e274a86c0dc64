#include "op/registry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "runtime/options.h"

namespace belay::op {
namespace {

struct Registered {
  Functions functions;
  ops::OpDef* (*make)(const char*) = nullptr;
  std::map<std::string, ops::OpAICoreConfig (*)()> configs;
  std::optional<Operator> resolved;
};

struct Structure {
  std::string name;
  std::span<const TilingField> fields;
};

struct Registry {
  std::recursive_mutex mutex;  // a definition's constructor registers functions
  std::map<std::string, Registered, std::less<>> operators;
  std::map<std::string, Structure> structures;  // by owner
};

Registry& Instance() {
  static auto& registry = *new Registry;
  return registry;
}

template <typename Definitions>
auto& Named(Definitions& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Definitions::value_type::name);
  if (found != all.end()) return *found;
  all.emplace_back().name = name;
  return all.back();
}

// The names under which a definition may list the chip, best first. The A3 runs whatever was built for the 910B.
std::vector<std::string> FamiliesOf(const Soc& soc) {
  if (soc.arch == Arch::k3510) return {"ascend950", "ascend910_95"};
  if (soc.name.starts_with("Ascend910_93")) return {"ascend910_93", "ascend910b"};
  return {"ascend910b", "ascend910_93"};
}

void Configure(Operator& op, const ops::OpAICoreConfig& config) {
  for (const Parameter& input : config.inputs) Named(op.inputs, input.name) = input;
  for (const Parameter& output : config.outputs) Named(op.outputs, output.name) = output;
  op.extras = config.extras;
}

void Follow(const Operator& op, Parameter& parameter) {
  const std::optional<size_t> input = op.InputNamed(parameter.followed);
  if (!input) return;
  const Parameter& leader = op.inputs[*input];
  if (parameter.follows == ops::FollowType::ALL || parameter.follows == ops::FollowType::DTYPE)
    std::tie(parameter.types, parameter.any_type) = std::tie(leader.types, leader.any_type);
  if (parameter.follows == ops::FollowType::ALL || parameter.follows == ops::FollowType::FORMAT)
    std::tie(parameter.formats, parameter.any_format) = std::tie(leader.formats, leader.any_format);
}

Operator Resolve(const std::string& type, const Registered& registered) {
  const std::unique_ptr<ops::OpDef> definition(registered.make(type.c_str()));
  Operator op = {type};
  Configure(op, definition->belay_common);
  std::map<std::string, ops::OpAICoreConfig>& configs = definition->belay_core.configs;
  for (const auto& [soc, make] : registered.configs) configs.try_emplace(soc, make());
  const std::vector<std::string> families = FamiliesOf(runtime::ProcessSoc());
  const auto family = std::ranges::find_if(families, [&](const std::string& name) { return configs.contains(name); });
  if (family != families.end()) {
    Configure(op, configs.at(*family));
  } else {
    op.unfit = fmt::format("{} has no AddConfig for {}", type, families[0]);
    for (const auto& [soc, config] : configs) op.unfit += (soc == configs.begin()->first ? ", only for " : ", ") + soc;
  }
  op.attributes.assign(definition->belay_attributes.begin(), definition->belay_attributes.end());
  op.functions = registered.functions;
  op.launches_when_empty = definition->belay_core.launches_when_empty;
  op.strict_formats = definition->belay_strict_formats;
  if (op.functions.tiling == nullptr) op.unfit = fmt::format("{} has no tiling function for this chip", type);

  for (std::vector<Parameter>* side : {&op.inputs, &op.outputs}) {
    for (Parameter& parameter : *side) {
      Follow(op, parameter);
      if (parameter.formats.empty()) parameter.FormatList({ge::FORMAT_ND});
      if (parameter.types.empty()) op.unfit = fmt::format("the definition gives {} no type", parameter.name);
      if (!parameter.any_type) op.combinations = std::max(op.combinations, parameter.types.size());
      if (!parameter.any_format) op.combinations = std::max(op.combinations, parameter.formats.size());
    }
  }
  for (size_t i = 0; i < std::min<size_t>(op.inputs.size(), 64); ++i) {
    if (op.inputs[i].passing == Parameter::Passing::kArray) op.functions.inputs_dependency |= uint64_t{1} << i;
  }
  return op;
}

void Declare(const Structure& structure, std::set<std::string>& declared, std::string& text) {
  if (!declared.insert(structure.name).second) return;
  std::string fields;
  for (const TilingField& field : structure.fields) {
    for (const auto& [owner, nested] : Instance().structures) {
      if (nested.name == field.type) Declare(nested, declared, text);
    }
    fields += fmt::format("  {} {}{} = {{}};\n", field.type, field.name,
                          field.count > 0 ? fmt::format("[{}]", field.count) : "");
  }
  text += fmt::format("struct alignas(8) {} {{\n{}}};\n", structure.name, fields);
}

}  // namespace

Functions& FunctionsOf(const char* type) {
  const std::lock_guard lock(Instance().mutex);
  return Instance().operators[type].functions;
}

bool Define(const char* type, ops::OpDef* (*make)(const char*)) {
  const std::lock_guard lock(Instance().mutex);
  Instance().operators[type].make = make;
  return true;
}

bool DefineConfig(const char* type, const char* soc, ops::OpAICoreConfig (*make)()) {
  const std::lock_guard lock(Instance().mutex);
  Instance().operators[type].configs[soc] = make;
  return true;
}

std::vector<std::string> DefinedTypes() {
  const std::lock_guard lock(Instance().mutex);
  std::vector<std::string> types;
  for (const auto& [type, registered] : Instance().operators) {
    if (registered.make != nullptr) types.push_back(type);
  }
  return types;
}

const Operator& FindOperator(const std::string& type) {
  const std::lock_guard lock(Instance().mutex);
  Registered& registered = Instance().operators.at(type);
  if (!registered.resolved) registered.resolved = Resolve(type, registered);
  return *registered.resolved;
}

std::optional<size_t> Operator::InputNamed(std::string_view name) const {
  const auto found = std::ranges::find(inputs, name, &Parameter::name);
  return found != inputs.end() ? std::optional<size_t>(found - inputs.begin()) : std::nullopt;
}

std::string Operator::Describe() const {
  constexpr std::array kKinds = {"bool",          "int",          "float",          "string",
                                 "list of bools", "list of ints", "list of floats", "list of lists of ints"};
  std::string text = fmt::format("{} takes{}:", type, combinations > 1 ? ", with the types of any one column" : "");
  const auto row = [&](const char* option, const std::string& name, const std::string& rest) {
    text += fmt::format("\n  {:<8} {:<16} {}", option, name, rest.substr(0, rest.find_last_not_of(' ') + 1));
  };
  const auto tensors = [&](const char* option, const std::vector<Parameter>& side) {
    for (const Parameter& parameter : side) {
      std::string rest = parameter.any_type && parameter.types.size() > 1 ? "any of " : "";
      for (const ge::DataType code : parameter.types) rest += fmt::format("{:<9} ", NameOf(code));
      if (std::ranges::count(parameter.formats, ge::FORMAT_ND) != std::ssize(parameter.formats)) {
        rest += "in";
        for (const ge::Format format : parameter.formats) rest += " " + ge::TypeUtils::FormatToSerialString(format);
      }
      row(option, parameter.name,
          rest + (parameter.presence == ops::DYNAMIC    ? " (a list)"
                  : parameter.presence != ops::REQUIRED ? " (optional)"
                                                        : ""));
    }
  };
  tensors("--input", inputs);
  tensors("--output", outputs);
  for (const Attribute& attribute : attributes) {
    row("--attr", attribute.name,
        kKinds[static_cast<int>(attribute.kind)] +
            (attribute.presence == ops::REQUIRED ? "" : fmt::format(", by default '{}'", attribute.fallback)));
  }
  return text;
}

std::string KernelTilingStructures(const std::string& type, std::optional<uint64_t> key) {
  const std::lock_guard lock(Instance().mutex);
  const std::map<std::string, Structure>& structures = Instance().structures;
  std::set<std::string> declared;
  std::string text;
  for (const auto& [owner, structure] : structures) {
    if (owner == type || owner.starts_with(type + "_")) Declare(structure, declared, text);
  }
  auto chosen = key ? structures.find(fmt::format("{}_{}", type, *key)) : structures.end();
  if (chosen == structures.end()) chosen = structures.find(type);
  if (chosen != structures.end()) text += fmt::format("using belay_tiling_struct = {};\n", chosen->second.name);
  return text.empty() ? "" : fmt::format("belay_host_tiling {{\n{}}}\n", text);
}

}  // namespace belay::op

bool belay::RegisterTilingData(const char* owner, const char* name, const TilingField* fields, size_t count) {
  const std::lock_guard lock(op::Instance().mutex);
  op::Instance().structures[owner] = {name, {fields, count}};
  return true;
}

namespace ops {
namespace {

template <typename Value>
OpAttrDef& Typed(OpAttrDef& attribute, OpAttrDef::Kind kind, const Value& fallback) {
  attribute.kind = kind;
  attribute.fallback = fmt::format("{}", fallback);
  return attribute;
}

}  // namespace

using belay::op::Named;

OpParamDef& OpParamDef::InitValue(uint64_t value) { return InitValue({ScalarType::UINT8, value}); }
OpParamDef& OpParamDef::InitValue(const ScalarVar& value) { return initial.assign(1, value), *this; }
OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) { return initial = values, *this; }

OpAttrDef& OpAttrDef::Bool(bool value) { return Typed(*this, Kind::kBool, value); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Typed(*this, Kind::kInt, value); }
OpAttrDef& OpAttrDef::Float(float value) { return Typed(*this, Kind::kFloat, value); }
OpAttrDef& OpAttrDef::String(const char* value) { return Typed(*this, Kind::kString, value); }
OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& values) { return Typed(*this, Kind::kListInt, values); }
OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& values) { return Typed(*this, Kind::kListFloat, values); }
OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& values) {
  return Typed(*this, Kind::kListBool, std::vector<int64_t>(values.begin(), values.end()));
}
OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& values) {
  return Typed(*this, Kind::kListListInt, values);
}

OpAICoreConfig::OpAICoreConfig(const char* /*soc*/) {}
OpAICoreConfig::OpAICoreConfig(const OpAICoreConfig& other) = default;
OpAICoreConfig& OpAICoreConfig::operator=(const OpAICoreConfig& other) = default;
OpAICoreConfig::~OpAICoreConfig() = default;
OpParamDef& OpAICoreConfig::Input(const char* name) { return Named(inputs, name); }
OpParamDef& OpAICoreConfig::Output(const char* name) { return Named(outputs, name); }
OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) { return extras[key] = value, *this; }

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
  return configs[soc] = config, *this;
}

OpDef::OpDef(const char* type) : belay_core{&belay::op::FunctionsOf(type)} {}
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return Named(belay_attributes, name); }

}  // namespace ops

gert::OpImplRegisterV2& gert::OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
  for (const int32_t input : inputs) functions_->inputs_dependency |= uint64_t{1} << (input & 63);
  return *this;
}

const belay::op::Functions* gert::OpImplSpaceRegistryV2::GetOpImpl(const char* type) const {
  belay::op::Registry& registry = belay::op::Instance();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.operators.find(type);
  if (found == registry.operators.end()) return nullptr;
  // A definition sets its functions when it is made.
  if (found->second.make != nullptr) belay::op::FindOperator(type);
  return &found->second.functions;
}
