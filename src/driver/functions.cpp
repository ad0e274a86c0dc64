#include "driver/functions.h"

#include <optional>

namespace belay::driver {
namespace {

const Words kQualifiers = {"const",    "volatile",   "struct",       "class",  "enum",        "union",
                           "typename", "__restrict", "__restrict__", "__gm__", "__ubuf__",    "__kfc_workspace__",
                           "__cbuf__", "__ca__",     "__cb__",       "__cc__", "__biasbuf__", "__fbuf__"};
const Words kTypeWords = {"void",   "bool",     "char",  "short",  "int", "long",
                          "signed", "unsigned", "float", "double", "auto"};
// These take parentheses but name no function.
const Words kSpecifiers = {"__attribute__", "__mix__", "__launch_bounds__", "alignas", "decltype", "explicit"};

Parameter ParseParameter(const Tokens& tokens, Span span) {
  Parameter parameter = {span, span.begin, false};
  bool has_type = false;
  for (int at = span.begin; at < span.end; at = tokens.After(at)) {
    if (tokens[at] == "=") {
      parameter.declaration.end = at;
      break;
    }
    if (parameter.named || tokens[at] == "[") continue;
    if (tokens.Is(at, kSpecifiers)) {
      has_type = has_type || tokens[at] == "decltype";
      ++at;
    } else if (tokens[at] == "(") {
      // As in `int (&name)[4]`.
      const int last = std::min(tokens.Partner(at), span.end) - 1;
      parameter.name = last;
      parameter.named = tokens.IsName(last) && !tokens.Is(last, kQualifiers);
      if (!parameter.named) return parameter;
      continue;
    } else if (tokens[at] == "<") {
      at = std::max(at, tokens.AnglePartner(at));
    } else if (tokens.IsName(at) && !tokens.Is(at, kQualifiers)) {
      parameter.named = has_type && !tokens.Is(at, kTypeWords) && !tokens.Is(at - 1, {"::", "template"});
      has_type = true;
    }
    parameter.name = tokens.After(at) - 1;
  }
  return parameter;
}

// The bracket that opens the parameters of the declaration in which `at` stands, and the name before it.
std::optional<std::pair<int, int>> FindParameters(const Tokens& tokens, int at) {
  int name = at;
  for (; at < tokens.size() && !tokens.Is(at, {";", "{", "="}) && !tokens.Closes(at); at = tokens.After(at)) {
    if (tokens[at] == "operator") {
      name = at;
      for (at += 2; at < tokens.size() && !tokens.Is(at, {"(", ";"});) ++at;
      return tokens[at] == "(" ? std::optional(std::pair(at, name)) : std::nullopt;
    }
    if (tokens.IsName(at)) name = at;
    if (tokens[at] == "<") at = std::max(at, tokens.AnglePartner(at));
    if (tokens[at] == "(" && !tokens.Is(at - 1, kSpecifiers)) return std::pair(at, name);
  }
  return std::nullopt;
}

// A constructor's initialisers may have braces of their own.
Span FindBody(const Tokens& tokens, int at) {
  while (at < tokens.size() && !tokens.Is(at, {";", "{"}) && !tokens.Closes(at)) at = tokens.After(at);
  if (tokens[at] != "{") return {at, at};
  int last = at;
  while (tokens.Is(tokens.After(last), {"{", ","}) && tokens.IsName(last - 1)) {
    int next = tokens.After(last);
    while (next < tokens.size() && !tokens.Is(next, {";", "{"}) && !tokens.Closes(next)) next = tokens.After(next);
    if (tokens[next] != "{") break;
    last = next;
  }
  return tokens.Partner(last) < tokens.size() ? Span{at, tokens.Partner(last) + 1} : Span{at, at};
}

bool OpensNamespace(const Tokens& tokens, int brace) {
  return tokens[brace - 2] == "extern" || tokens.Has({tokens.StatementStart(brace), brace}, {"namespace"});
}

}  // namespace

int DeviceQualifierLength(const Tokens& tokens, int at) {
  if (tokens.Is(at, {"__aicore__", "__simd_vf__", "__simd_callee__"})) return 1;
  if (tokens[at] != "[" || !tokens.Is(at + 1, {"aicore", "host"})) return 0;
  const int length = tokens.Partner(at) + 1 - at;
  // A subscript is never followed by a name.
  const bool declares = tokens.IsName(at + length) || tokens.Is(at + length, {"~", "::"});
  return (length == 3 || length == 5) && declares && tokens.Has({at, at + length}, {"aicore"}) ? length : 0;
}

std::vector<DeviceFunction> FindDeviceFunctions(const Tokens& tokens) {
  std::vector<DeviceFunction> functions;
  int scope_end = 0;  // of the outermost class or function that is open
  int handled = 0;
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "{" && at >= scope_end && !OpensNamespace(tokens, at)) scope_end = tokens.Partner(at);
    if (at < handled || (tokens[at] != "__global__" && DeviceQualifierLength(tokens, at) == 0)) continue;
    const auto found = FindParameters(tokens, at);
    if (!found) continue;
    const auto [open, name] = *found;
    DeviceFunction function = {{tokens.StatementStart(at), name}, name, {}, FindBody(tokens, tokens.After(open))};
    function.kernel = tokens.Has({at, name}, {"__global__"});
    function.in_namespace = at >= scope_end;
    for (const Span span : tokens.Split(open, true)) {
      if (tokens.Spell(span) != "void" && span.begin < span.end)
        function.parameters.push_back(ParseParameter(tokens, span));
    }
    handled = function.body.end;
    functions.push_back(std::move(function));
  }
  return functions;
}

}  // namespace belay::driver
