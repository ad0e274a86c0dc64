// What the vendor's build works out by scanning an operator's kernel: its tiling structure, and the template arguments
// that a tiling key stands for.
#include <algorithm>

#include "driver/rewriter.h"

namespace belay::driver {
namespace {

std::string WithKey(std::string condition, uint64_t key) {
  constexpr std::string_view kVariable = "TILING_KEY_VAR";
  for (size_t at = 0; (at = condition.find(kVariable)) != std::string::npos;)
    condition.replace(at, kVariable.size(), fmt::format("{}ULL", key));
  return condition;
}

// Returns the type that the kernel registers for this key; empty if it registers none.
std::string TakeRegistrations(Tokens& tokens, std::optional<uint64_t> key) {
  std::string type;
  std::vector<std::pair<std::string, std::string>> special;
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "belay_register_tiling" || tokens[at + 1] != "(") continue;
    const std::string_view quoted = tokens[at + 2];
    std::string named = tokens.Spell({at + 4, tokens.Partner(at + 1)});
    if (quoted.size() <= 2) {
      type = std::move(named);
    } else if (key) {
      special.emplace_back(WithKey(std::string(quoted.substr(1, quoted.size() - 2)), *key), std::move(named));
    }
    tokens.Erase({at, tokens.After(at + 1)});
  }
  for (const auto& [condition, named] : special)
    type = fmt::format("::std::conditional_t<({}), {}, {}>", condition, named, type);
  return type;
}

// A key's header may lack a guard, since the vendor's macros leave nothing in a kernel. Returns the first declaration.
Span DropRepeats(Tokens& tokens, std::string_view name, std::string_view next) {
  Span first = {};
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != name || tokens[at + 1] != next) continue;
    Span declaration = {tokens.StatementStart(at), at};
    while (declaration.end < tokens.size() && tokens[declaration.end] != ";")
      declaration.end = tokens.After(declaration.end);
    if (first.end == 0) {
      first = declaration;
    } else {
      tokens.Erase(declaration);
    }
  }
  return first;
}

std::string KeyArguments(const Tokens& tokens, Span fields, std::string_view kernel, uint64_t key) {
  const bool is_template = std::ranges::any_of(FindDeviceFunctions(tokens), [&](const DeviceFunction& function) {
    return function.in_namespace && tokens[function.name] == kernel && tokens.Has(function.head, {"template"});
  });
  std::vector<std::string> arguments;
  for (int at = fields.begin; at < fields.end && is_template; ++at) {
    if (!tokens.Is(at, {"belay_value_field", "belay_type_field"})) continue;
    const std::string value = fmt::format("::belay::op::DecodeKey(belay_key_fields, {}ULL, {})", key, arguments.size());
    arguments.push_back(tokens[at] == "belay_value_field" ? value
                                                          : fmt::format("::belay::op::TypeOfCode<{}>::Type", value));
  }
  return arguments.empty() ? "" : fmt::format("<{}>", fmt::join(arguments, ", "));
}

}  // namespace

void RewriteTiling(Tokens& tokens, std::optional<uint64_t> key) {
  const std::string registered = TakeRegistrations(tokens, key);
  const Span fields = DropRepeats(tokens, "belay_key_fields", "[");
  DropRepeats(tokens, "belay_key_choice", "=");
  for (int at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].starts_with("belay_")) continue;
    if (tokens[at] == "belay_host_tiling" && tokens[at + 1] == "{") {
      // A kernel that registers a structure of its own does not see the host's.
      const int close = tokens.Partner(at + 1);
      tokens.Erase({at, registered.empty() ? at + 2 : close});
      tokens.Erase({close, close + 1});
      if (!registered.empty()) at = close;
    } else if (tokens[at] == "belay_tiling_struct" && !registered.empty()) {
      tokens.Replace(at, registered);
    } else if (tokens[at] == "belay_key_arguments" && key) {
      tokens.Replace(at, KeyArguments(tokens, fields, tokens[at - 1], *key));
    }
  }
}

}  // namespace belay::driver
