// `kernel<<<config>>>(arguments)` becomes `((void)::belay::ConfigureLaunch(config), kernel(arguments))`.
#include "driver/rewriter.h"

namespace belay::driver {
namespace {

bool IsTriple(const Tokens& tokens, int at, std::string_view sign) {
  return tokens[at] == sign && tokens[at + 1] == sign && tokens[at + 2] == sign;
}

bool IsOwnName(const Tokens& tokens, int at) {
  return tokens.IsName(at) && !tokens.Is(at, {"return", "else", "do", "if", "for", "while", "constexpr"});
}

// The first token of the expression that ends before `at`; -1 if none does.
int CalleeStart(const Tokens& tokens, int at) {
  for (int last = at - 1;;) {
    if (tokens[last] == ">") last = tokens.AnglePartner(last) - 1;
    if (tokens[last] == "]" && tokens.Partner(last) > 0) {
      last = tokens.Partner(last) - 1;
      continue;
    }
    if (tokens[last] == ")") {
      const int open = tokens.Partner(last);
      if (open < 0 || (!IsOwnName(tokens, open - 1) && tokens[open - 1] != ">")) return open;
      last = open - 1;
      continue;
    }
    if (!IsOwnName(tokens, last)) return -1;
    const int joint = tokens[last - 1] == "template" ? last - 2 : last - 1;
    if (!tokens.Is(joint, {"::", ".", "->"})) return last;
    if (tokens[joint] == "::" && !IsOwnName(tokens, joint - 1) && tokens[joint - 1] != ">") return joint;
    last = joint - 1;
  }
}

}  // namespace

void RewriteLaunches(Tokens& tokens, bool is_variant) {
  for (int open = 0; open < tokens.size(); ++open) {
    if (!IsTriple(tokens, open, "<") || tokens[open - 1] == "operator") continue;
    const int callee = CalleeStart(tokens, open);
    if (callee < 0) tokens.Fail(open, kExitCompileError, "<<< must follow the name of a kernel");
    int close = open + 3;
    for (; !IsTriple(tokens, close, ">") || tokens[close + 3] != "("; close = tokens.After(close)) {
      if (close >= tokens.size() || tokens[close] == ";" || tokens.Closes(close)) {
        tokens.Fail(open, kExitCompileError, "a launch is written kernel<<<blocks, nullptr, stream>>>(arguments)");
      }
    }
    if (tokens[tokens.Partner(close + 3)] != ")")
      tokens.Fail(close, kExitCompileError, "the launch's arguments have no closing )");
    // The vendor's build of an operator compiles no host function of a kernel's file.
    if (is_variant && tokens[callee] != "belay_variant") {
      tokens.Erase({callee, tokens.After(close + 3)});
      tokens.Replace(callee, "static_cast<void>(0)");
      continue;
    }
    tokens.Prepend(callee, fmt::format("((void)::belay::ConfigureLaunch({}), ", tokens.Spell({open + 3, close})));
    tokens.Erase({open, close + 3});
    tokens.Append(tokens.Partner(close + 3), ")");
    open = close + 2;
  }
}

}  // namespace belay::driver
