// Moves the body of each kernel into a local struct; see belay/isa/launch.h.
#include <algorithm>
#include <array>

#include "driver/exports.h"
#include "driver/pointers.h"
#include "driver/rewriter.h"

namespace belay::driver {
namespace {

// The cube and vector cores of a block, as template arguments.
constexpr std::string_view kInferred = "-1, -1";
constexpr std::string_view kCubeOnly = "1, 0";
constexpr std::string_view kVectorOnly = "0, 1";

// With a key, this looks for that key's own type and not for the default.
std::string_view TaskType(const Tokens& tokens, Span span, std::optional<uint64_t> key = std::nullopt) {
  static const std::map<std::string_view, std::string_view> kTypes = {
      {"KERNEL_TYPE_AIV_ONLY", kVectorOnly}, {"KERNEL_TYPE_MIX_AIV_1_0", kVectorOnly},
      {"KERNEL_TYPE_AIC_ONLY", kCubeOnly},   {"KERNEL_TYPE_MIX_AIC_1_0", kCubeOnly},
      {"KERNEL_TYPE_MIX_AIC_1_1", "1, 1"},   {"KERNEL_TYPE_MIX_AIC_1_2", "1, 2"},
      {"KERNEL_TYPE_AICORE", kInferred}};
  for (int at = span.begin; at < span.end; ++at) {
    if (tokens[at] != (key ? "KERNEL_TASK_TYPE" : "KERNEL_TASK_TYPE_DEFAULT") || tokens[at + 1] != "(") continue;
    if (key) {
      const std::string number(tokens[at + 2]);
      if (std::isdigit(number[0]) == 0)
        tokens.Fail(at, kExitCompileError, "KERNEL_TASK_TYPE takes a plain number as its key");
      if (std::strtoull(number.c_str(), nullptr, 0) != key) continue;
    }
    const std::string_view name = tokens[tokens.Partner(at + 1) - 1];
    if (const auto found = kTypes.find(name); found != kTypes.end()) return found->second;
    tokens.Fail(at, kExitUnsupported, fmt::format("the kernel type {} is not in belay", name));
  }
  return "";
}

// A kind may stand on an earlier declaration, or in a function that the kernel calls.
class Kinds {
 public:
  Kinds(const Tokens& tokens, std::span<const DeviceFunction> functions, std::optional<uint64_t> key)
      : tokens_(tokens) {
    if (key) of_key_ = TaskType(tokens, {0, tokens.size()}, key);
    if (key && tokens.Has({0, tokens.size()}, {"belay_kind_choice"}))
      of_key_ = "belay_key_choice.cubes(), belay_key_choice.vectors()";
    int outside = 0;
    const auto look_until = [&](int end) {
      if (const std::string_view type = TaskType(tokens, {outside, end}); !type.empty()) file_wide_ = type;
    };
    for (const DeviceFunction& function : functions) {
      if (!function.kernel) continue;
      look_until(function.body.begin);
      outside = function.body.end;
      if (!function.defined() && !Attribute(function).empty()) declared_[tokens[function.name]] = Attribute(function);
    }
    look_until(tokens.size());
  }

  // Empty if the source does not say.
  std::string Of(const DeviceFunction& kernel) const {
    if (!of_key_.empty()) return std::string(of_key_);
    if (std::string attribute = Attribute(kernel); !attribute.empty()) return attribute;
    if (const auto found = declared_.find(tokens_[kernel.name]); found != declared_.end()) return found->second;
    const std::string_view own = TaskType(tokens_, kernel.body);
    return std::string(own.empty() ? file_wide_ : own);
  }

 private:
  std::string Attribute(const DeviceFunction& kernel) const {
    for (int at = kernel.head.begin; at < kernel.head.end; ++at) {
      if (tokens_[at] == "__vector__") return std::string(kVectorOnly);
      if (tokens_[at] == "__cube__") return std::string(kCubeOnly);
      if (tokens_[at] != "__mix__" || tokens_[at + 1] != "(") continue;
      std::string arguments;
      for (int each = at + 2; each < tokens_.Partner(at + 1); ++each) {
        arguments.append(tokens_[each]).append(tokens_[each] == "," ? " " : "");
      }
      return arguments;
    }
    return "";
  }

  const Tokens& tokens_;
  std::string_view of_key_;
  std::string_view file_wide_;
  std::map<std::string_view, std::string> declared_;
};

struct Signature {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  std::string workspace;
};

Signature NameParameters(Tokens& tokens, const DeviceFunction& function) {
  Signature signature;
  for (const Parameter& parameter : function.parameters) {
    const std::string name = parameter.named ? std::string(tokens[parameter.name])
                                             : fmt::format("belay_unnamed{}", signature.arguments.size());
    if (!parameter.named) tokens.Append(parameter.name, " " + name);
    signature.parameters.push_back((parameter.named ? "" : "[[maybe_unused]] ") + tokens.Spell(parameter.declaration));
    signature.arguments.push_back(fmt::format("static_cast<decltype({0})&&>({0}){1}", name,
                                              tokens.Has(parameter.declaration, {"..."}) ? "..." : ""));
    if (tokens.Has(parameter.declaration, {"__kfc_workspace__"})) signature.workspace = name;
  }
  return signature;
}

std::string PassName(Pass pass) {
  return fmt::format("::belay::Pass::k{}",
                     std::array{"Only", "Host", "Cube", "Vector", "Device"}[static_cast<int>(pass)]);
}

std::string OpenStruct(const RewriteOptions& options) {
  return fmt::format("struct belay_key {{ static const char* belay_unit() {{ return \"{}\"; }}", options.unit);
}

std::string CloseStruct(std::string_view body) {
  return fmt::format("static auto belay_body() {{ return &{}; }} }};", body);
}

void RewriteKernel(Tokens& tokens, const DeviceFunction& kernel, std::string kind, const RewriteOptions& options) {
  if (kind.empty())
    kind = !options.only_kind ? kInferred : options.only_kind == CoreKind::kCube ? kCubeOnly : kVectorOnly;
  const std::string_view name = tokens[kernel.name];
  // A member of the same name would hide the overloads that the body calls.
  const std::string member = std::string(name) + (tokens.Has(kernel.body, {name}) ? "_body" : "");
  Signature signature = NameParameters(tokens, kernel);
  const int close = kernel.body.end - 1;
  std::string prologue =
      signature.workspace.empty() ? "" : fmt::format("::belay::SetWorkspace({});", signature.workspace);
  if (options.pass == Pass::kHost) {
    tokens.Erase({kernel.body.begin + 1, close});
    for (std::string& parameter : signature.parameters) {
      if (!parameter.starts_with("[[maybe_unused]]")) parameter.insert(0, "[[maybe_unused]] ");
    }
  }
  tokens.Append(kernel.body.begin, fmt::format("{} static void {}({}) {{ {}", OpenStruct(options), member,
                                               fmt::join(signature.parameters, ", "), prologue));
  const std::string nested = options.nests_kernels ? fmt::format("if (::belay::IsOnCore()) return belay_key::{}({});",
                                                                 member, fmt::join(signature.arguments, ", "))
                                                   : "";
  signature.arguments.insert(signature.arguments.begin(),
                             fmt::format(R"({{"{}", "{}", {}}})", name, options.soc, options.auto_sync));
  tokens.Append(close, fmt::format("{} {} ::belay::RunKernel<{}, belay_key, {}>({}); }}", CloseStruct(member), nested,
                                   PassName(options.pass), kind, fmt::join(signature.arguments, ", ")));
}

// Another file's kernels reach only the host's copy of this function.
void RewriteExported(Tokens& tokens, const DeviceFunction& function, const RewriteOptions& options) {
  const std::string_view name = tokens[function.name];
  if (tokens[function.name - 1] == "::" || name == "operator") {
    if (options.pass != Pass::kHost) return;
    return tokens.Append(
        function.body.begin,
        fmt::format(R"(if (::belay::IsOnCore()) ::belay::Lack({{"{}"}}, "called from another file, as a )"
                    R"(non-inline member that is compiled for each kind of core,");)",
                    name));
  }
  const Signature signature = NameParameters(tokens, function);
  const std::string arguments = fmt::format("{}", fmt::join(signature.arguments, ", "));
  tokens.Append(function.body.begin,
                fmt::format("using belay_result = decltype({}({})); {} static belay_result Run({}) {{", name, arguments,
                            OpenStruct(options), fmt::join(signature.parameters, ", ")));
  tokens.Append(function.body.end - 1, fmt::format("{} return ::belay::RunDeviceFunction<{}, belay_key>({}); }}",
                                                   CloseStruct("Run"), PassName(options.pass), arguments));
}

// Without the device's macros the body may not even compile, and the vendor's host pass does not look at it.
void DropBody(Tokens& tokens, const DeviceFunction& function) {
  if (tokens.Has(function.head, {"constexpr", "auto", "__host__", "host"}) || !tokens.IsName(function.name)) return;
  const int close = function.body.end - 1;
  tokens.Erase({tokens.Partner(close) + 1, close});
  tokens.Prepend(close, fmt::format(R"(::belay::Lack({{"{}"}}, "called outside a kernel of its own file,");)",
                                    tokens[function.name]));
}

// In device code the plain names are the chip's: printf takes half and names its core, and clock counts its ticks.
void RedirectLibraryCalls(Tokens& tokens, Span body, bool own_clock) {
  for (int at = body.begin; at < body.end; ++at) {
    const bool is_clock = tokens[at] == "clock" && tokens[at + 2] == ")" && !own_clock;
    if ((tokens[at] == "printf" || is_clock) && tokens[at + 1] == "(" && !tokens.Is(at - 1, {"::", ".", "->"}))
      tokens.Prepend(at, "::cce::");
  }
}

bool IsExported(const Tokens& tokens, const DeviceFunction& function) {
  return function.in_namespace && !tokens.Has(function.head, {"inline", "__inline__", "always_inline", "static",
                                                              "constexpr", "template", "auto"});
}

}  // namespace

Needs Survey(const Tokens& tokens, std::optional<uint64_t> tiling_key) {
  const std::vector<DeviceFunction> functions = FindDeviceFunctions(tokens);
  const Kinds kinds(tokens, functions, tiling_key);
  Needs needs;
  for (const DeviceFunction& function : functions) {
    if (!function.defined() || (!function.kernel && !IsExported(tokens, function))) continue;
    const std::string kind = function.kernel ? kinds.Of(function) : "";
    needs.has_device_code = true;
    needs.declares_kind = needs.declares_kind || !kind.empty();
    needs.may_run_on_cube = needs.may_run_on_cube || kind != kVectorOnly;
    needs.may_run_on_vector = needs.may_run_on_vector || kind != kCubeOnly;
  }
  for (int at = 0; at < tokens.size() && !needs.constant_core_type; ++at) {
    needs.constant_core_type = IsConstantCoreType(tokens, at);
  }
  needs.watched_pointers = needs.has_device_code && MayDereferenceDevicePointers(tokens, functions);
  return needs;
}

void RewriteFunctions(Tokens& tokens, const RewriteOptions& options) {
  const std::vector<DeviceFunction> functions = FindDeviceFunctions(tokens);
  const Kinds kinds(tokens, functions, options.tiling_key);
  const bool own_clock =
      std::ranges::any_of(functions, [&](const DeviceFunction& function) { return tokens[function.name] == "clock"; });
  for (const DeviceFunction& function : functions) {
    if (!function.defined()) continue;
    RedirectLibraryCalls(tokens, function.body, own_clock || tokens.Has(function.head, {"__host__", "host"}));
    if (function.kernel) {
      RewriteKernel(tokens, function, kinds.Of(function), options);
      continue;
    }
    if (options.pass == Pass::kHost && options.device_text_differs) DropBody(tokens, function);
    if (options.pass != Pass::kOnly && IsExported(tokens, function)) RewriteExported(tokens, function, options);
  }
}

std::string Rewrite(Tokens tokens, const RewriteOptions& options) {
  RewriteKeywords(tokens, options.pass);
  RewriteTiling(tokens, options.tiling_key);
  RewriteLaunches(tokens, options.tiling_key.has_value());
  RewriteFunctions(tokens, options);
  if (options.exports && options.pass <= Pass::kHost) ExportKernels(tokens);
  return tokens.Rewritten();
}

}  // namespace belay::driver
