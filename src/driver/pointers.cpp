// Follows device pointers from name to name, through declarations, assignments, calls and returns, and asks whether one
// reaches a `*`, a `[` or a `->`. It knows no scopes, so it errs towards yes, which costs only time.
#include "driver/pointers.h"

#include <set>

namespace belay::driver {
namespace {

const std::string kDereference = "*";

class Flow {
 public:
  explicit Flow(const Tokens& tokens) : tokens_(tokens) {}

  // `T* name`, `T name`, and the second name of `T *a, *b`.
  void Declare(int name) {
    constexpr int kLongestType = 16;
    if (tokens_[name - 1] == "*" && tokens_[name - 2] == ",") {
      for (int at = tokens_.StatementStart(name); tokens_.IsName(at) && at < name; ++at)
        Link(tokens_[at], tokens_[name]);
    }
    for (int at = name - 1, steps = 0; steps < kLongestType; --at, ++steps) {
      if (tokens_[at] == ">" && tokens_.IsName(at + 1) && at + 1 == name) return;
      if (tokens_[at] == ">") at = tokens_.AnglePartner(at) - 1;
      if (!tokens_.IsName(at) && !tokens_.Is(at, {"*", "&", "::"})) return;
      if (tokens_.IsName(at)) Link(tokens_[at], tokens_[name]);
    }
  }

  void Assign(int from, std::string_view to) {
    int end = from;
    while (end < tokens_.size() && !tokens_.Is(end, {";", ",", "="}) && !tokens_.Closes(end)) end = tokens_.After(end);
    LinkValue({from, end}, to);
  }

  void Follow(const DeviceFunction& function) {
    const std::string_view name = tokens_[function.name];
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      Link(ArgumentOf(name, i), tokens_[function.parameters[i].name]);
    }
    for (int at = function.body.begin; at < function.body.end; ++at) {
      if (tokens_[at] == "return") Assign(at + 1, name);
      if (tokens_[at] == "(") Call(at);
      if (tokens_.Is(at, {"[", "->"})) LinkValue({OperandStart(at), at}, kDereference);
      const bool declares_or_multiplies = (tokens_.IsName(at - 1) && !tokens_.Is(at - 1, {"return", "else", "do"})) ||
                                          tokens_[at - 1].find_first_of("0123456789") == 0;
      if (tokens_[at] == "*" && !declares_or_multiplies) LinkValue({at + 1, OperandEnd(at + 1)}, kDereference);
    }
  }

  bool Reaches(Words sources) const {
    std::set<std::string_view> seen = sources;
    for (std::vector<std::string_view> work = sources; !work.empty();) {
      const auto found = edges_.find(work.back());
      work.pop_back();
      if (found == edges_.end()) continue;
      for (const std::string& next : found->second) {
        if (seen.insert(next).second) work.push_back(next);
      }
    }
    return seen.contains(kDereference);
  }

 private:
  static std::string ArgumentOf(std::string_view function, size_t index) {
    return fmt::format("{}#{}", function, index);
  }

  void Link(std::string_view from, std::string_view to) { edges_[std::string(from)].emplace(to); }

  // The name before a bracket, past any template arguments; -1 if there is none.
  int Callee(int open) const {
    const int name = tokens_[open - 1] == ">" ? tokens_.AnglePartner(open - 1) - 1 : open - 1;
    return tokens_.IsName(name) && !tokens_.Is(name, {"return", "else"}) ? name : -1;
  }

  // An expression's value comes from its names, but not from those in subscripts or in the arguments of calls.
  void LinkValue(Span expression, std::string_view to) {
    for (int at = expression.begin; at < std::min(expression.end, tokens_.size()); ++at) {
      const bool call = tokens_[at] == "(" && Callee(at) >= 0 && !tokens_[Callee(at)].ends_with("_cast");
      if (call || tokens_.Is(at, {"[", "{"})) at = tokens_.Partner(at);
      // Only as a call is `data` a tensor's pointer.
      if (tokens_.IsName(at)) Link(tokens_[at] == "data" && tokens_[at + 1] == "(" ? "data()" : tokens_[at], to);
    }
  }

  void Call(int open) {
    if (Callee(open) < 0) return;
    const std::string_view callee = tokens_[Callee(open)];
    const bool copies = callee.ends_with("memcpy") || callee.ends_with("memmove") || callee.ends_with("memset");
    size_t index = 0;
    for (const Span argument : tokens_.Split(open, true)) {
      LinkValue(argument, copies ? kDereference : ArgumentOf(callee, index++));
    }
  }

  int OperandStart(int end) const {
    if (tokens_[end - 1] != ")" || tokens_.Partner(end - 1) < 0) return end - 1;
    const int open = tokens_.Partner(end - 1);
    return Callee(open) >= 0 ? Callee(open) : open;
  }

  int OperandEnd(int at) const {
    for (;; at = tokens_.After(at)) {
      if (tokens_[at] == "<" && tokens_[at - 1].ends_with("_cast")) {
        at = std::max(at, tokens_.AnglePartner(at));
      } else if (!tokens_.IsName(at) && !tokens_.Is(at, {"(", "[", "::", ".", "->", "++", "--"})) {
        return at;
      }
    }
  }

  const Tokens& tokens_;
  std::map<std::string, std::set<std::string>, std::less<>> edges_;
};

}  // namespace

bool MayDereferenceDevicePointers(const Tokens& tokens, std::span<const DeviceFunction> functions) {
  if (functions.empty()) return false;
  Flow flow(tokens);
  for (int at = 0; at < tokens.size(); ++at) {
    if (!tokens.IsName(at)) continue;
    if (tokens.Is(at + 1, {"=", ",", ";", "(", ")", "[", "{"})) flow.Declare(at);
    if (tokens[at + 1] == "=") flow.Assign(at + 2, tokens[at]);
  }
  for (const DeviceFunction& function : functions) flow.Follow(function);
  return flow.Reaches({"__gm__", "__ubuf__", "data()", "GetPhyAddr", "GetSysWorkSpacePtr", "GetUserWorkspace"});
}

}  // namespace belay::driver
