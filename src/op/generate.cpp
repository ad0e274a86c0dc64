// Writes what the vendor's build would generate from a project's definitions.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "isa/op_request.h"
#include "op/aclnn_signature.h"

namespace belay::op {
namespace {

using Form = AclnnParameter::Form;
using Role = AclnnParameter::Role;

// AddCustom becomes add_custom, ConcatDV2 concat_dv2, and STFT stft.
std::string SnakeCase(std::string_view type) {
  const auto is = [&](int (*test)(int), size_t at) { return at < type.size() && test(type[at]) != 0; };
  std::string name;
  for (size_t at = 0; at < type.size(); ++at) {
    if (at > 0 && is(std::isupper, at) && type[at - 1] != '_' &&
        (!is(std::isupper, at - 1) || is(std::islower, at + 1)))
      name += '_';
    name += static_cast<char>(std::tolower(type[at]));
  }
  return name;
}

Form FormOf(const Parameter& parameter, bool arrays_as_tensors) {
  if (parameter.passing == Parameter::Passing::kScalar) return Form::kScalar;
  if (parameter.passing == Parameter::Passing::kScalarList) return Form::kScalarList;
  if (parameter.passing == Parameter::Passing::kArray && !arrays_as_tensors) {
    const ge::DataType type = parameter.types.empty() ? ge::DT_INT64 : parameter.types[0];
    return type == ge::DT_FLOAT ? Form::kFloatArray : type == ge::DT_BOOL ? Form::kBoolArray : Form::kIntArray;
  }
  return parameter.presence == ops::DYNAMIC ? Form::kTensorList : Form::kTensor;
}

struct Interface {
  std::string declarations;
  std::string definitions;

  void Add(const std::string& head, const std::string& body) {
    declarations += fmt::format("__attribute__((visibility(\"default\"))) {};\n", head);
    definitions += fmt::format("{} {{\n  {};\n}}\n", head, body);
  }
};

void AddFirstPhase(Interface& interface, const Operator& op, const std::string& name, uint32_t version,
                   bool arrays_as_tensors) {
  constexpr std::array kTypes = {"const aclTensor*",
                                 "const aclTensorList*",
                                 "const aclScalar*",
                                 "const aclScalarList*",
                                 "const aclIntArray*",
                                 "const aclFloatArray*",
                                 "const aclBoolArray*",
                                 "bool",
                                 "int64_t",
                                 "double",
                                 "const char*"};
  std::string parameters;
  std::string addresses;
  for (const AclnnParameter& parameter : AclnnParameters(op, version, arrays_as_tensors)) {
    parameters += fmt::format("{} {}, ", kTypes[static_cast<int>(parameter.form)], parameter.name);
    addresses += fmt::format("&{}, ", parameter.name);
  }
  interface.Add(
      fmt::format("aclnnStatus {}{}GetWorkspaceSize({}uint64_t* workspaceSize, aclOpExecutor** executor)", name,
                  arrays_as_tensors ? "Tensor" : "", parameters),
      fmt::format("const void* const arguments[] = {{{}nullptr}};\n  return belay_aclnn_prepare(__func__, kBuilder, "
                  "\"{}\", {}, {}, arguments, workspaceSize, executor)",
                  addresses, op.type, version, arrays_as_tensors));
}

Interface InterfaceOf(const Operator& op) {
  uint32_t latest = 0;
  for (const Parameter& input : op.inputs) latest = std::max(latest, input.version);
  for (const Attribute& attribute : op.attributes) latest = std::max(latest, attribute.version);
  Interface interface;
  for (uint32_t version = 0; version <= latest; ++version) {
    const std::string name = "aclnn" + op.type + (version > 0 ? fmt::format("V{}", version) : "");
    AddFirstPhase(interface, op, name, version, false);
    if (std::ranges::count(op.inputs, Parameter::Passing::kArray, &Parameter::passing) > 0)
      AddFirstPhase(interface, op, name, version, true);
    interface.Add(
        fmt::format(
            "aclnnStatus {}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)",
            name),
        fmt::format("return belay_aclnn_run(__func__, \"{}\", workspace, workspaceSize, executor, stream)", op.type));
  }
  return interface;
}

}  // namespace

std::vector<AclnnParameter> AclnnParameters(const Operator& op, uint32_t version, bool arrays_as_tensors) {
  constexpr std::array kAttributeForms = {Form::kBool,      Form::kInt,      Form::kDouble,    Form::kString,
                                          Form::kBoolArray, Form::kIntArray, Form::kFloatArray};
  // The suffixes keep a name apart from the keywords, and from the two parameters that follow.
  std::vector<AclnnParameter> parameters;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const Parameter& input = op.inputs[i];
    if (input.version <= version)
      parameters.push_back({Role::kInput, i, FormOf(input, arrays_as_tensors), input.name + "In"});
  }
  for (size_t i = 0; i < op.attributes.size(); ++i) {
    const Attribute& attribute = op.attributes[i];
    // The interface has no type for a list of lists, which therefore keeps its default.
    if (attribute.version > version || attribute.kind == Attribute::Kind::kListListInt) continue;
    parameters.push_back(
        {Role::kAttribute, i, kAttributeForms[static_cast<int>(attribute.kind)], attribute.name + "Attr"});
  }
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    const Parameter& output = op.outputs[i];
    if (op.InputNamed(output.name)) continue;
    parameters.push_back(
        {Role::kOutput, i, output.presence == ops::DYNAMIC ? Form::kTensorList : Form::kTensor, output.name + "Out"});
  }
  return parameters;
}

}  // namespace belay::op

void belay_op_generate(const belay::OpRequest* request) {
  using namespace belay::op;
  const std::filesystem::path directory = request->directory;
  std::filesystem::create_directory(directory / "aclnnop");
  const auto write = [&](const std::filesystem::path& name, const std::string& text) {
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(directory / name);
    file << text << std::flush;
  };
  std::string builder;
  for (const unsigned char c : request->builder) builder += fmt::format("\\{:03o}", c);
  std::string source = fmt::format("static const char kBuilder[] = \"{}\";\n", builder);
  const std::vector<std::string> types = DefinedTypes();
  std::string structures;
  for (const std::string& type : types) {
    const Interface interface = InterfaceOf(FindOperator(type));
    const std::string header = fmt::format("aclnn_{}.h", SnakeCase(type));
    write(header,
          fmt::format("#pragma once\n#include \"aclnn/acl_meta.h\"\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n{}"
                      "#ifdef __cplusplus\n}}\n#endif\n",
                      interface.declarations));
    write(std::filesystem::path("aclnnop") / header, fmt::format("#include \"../{}\"\n", header));
    source += fmt::format("#include \"{}\"\n{}", header, interface.definitions);
    if (types.size() == 1 || type == request->type) structures = KernelTilingStructures(type, std::nullopt);
  }
  write(belay::kInterfaceSource, source);
  write(belay::kTilingHeader, structures.empty() ? "" : "#include \"kernel_tiling/kernel_tiling.h\"\n" + structures);
}
