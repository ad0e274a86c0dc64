// Qualifiers, casts to UB pointers, and the other words that only the vendor's compiler knows.
#include "driver/rewriter.h"

namespace belay::driver {
namespace {

bool StartsOperand(const Tokens& tokens, int at) {
  if (tokens[at].empty() || tokens.Is(at, {"const", "noexcept", "override", "__attribute__"})) return false;
  return tokens.IsName(at) || std::isdigit(static_cast<unsigned char>(tokens[at][0])) != 0 ||
         tokens.Is(at, {"(", "&", "*", "::", "++", "--"});
}

// `__ubuf__ T name[N];` becomes a reference into the core's UB.
void RewriteUbArray(Tokens& tokens, int qualifier, int name) {
  int end = name + 1;
  while (tokens[end] == "[") end = tokens.After(end);
  const int start = tokens.StatementStart(qualifier);
  if (tokens[end] != ";" || tokens.Has({start, name}, {"extern", "static"})) {
    if (tokens.Is(end, {")", ","}) && tokens.Has({start, name}, {"("})) return;  // a parameter
    tokens.Fail(name, kExitUnsupported, "a __ubuf__ array that is not a plain local declaration is not in belay");
  }
  const std::string type = fmt::format("belay_array_{}", tokens[name]);
  tokens.Prepend(start, "typedef ");
  tokens.Append(end,
                fmt::format(" static char {0}_key; auto& {1} = ::belay::UbArray<{0}>(&{0}_key);", type, tokens[name]));
  tokens.Replace(name, type);
}

// The chip's UB addresses are small numbers, and the host's are not.
void RewriteUbType(Tokens& tokens, int qualifier) {
  int before = qualifier - 1;
  while (tokens.IsName(before) && tokens[before] != "return") --before;
  int after = qualifier + 1;
  while (tokens.IsName(after) || tokens.Is(after, {"::", "*", "<"})) {
    after = 1 + (tokens[after] == "<" ? std::max(after, tokens.AnglePartner(after)) : after);
  }
  const bool pointer = tokens[after - 1] == "*";
  if (pointer && tokens[before] == "<" && tokens[before - 1] == "reinterpret_cast") {
    tokens.Replace(before - 1, "::belay::UbCast");
  } else if (pointer && tokens[before] == "(" && tokens[after] == ")" && StartsOperand(tokens, after + 1) &&
             (!tokens.IsName(before - 1) || tokens.Is(before - 1, {"return", "else"}))) {
    tokens.Append(after, "(::belay::UbAddress)");
  } else if (tokens[after] == "[" && tokens.IsName(after - 1) && !tokens.Has({qualifier, after}, {"*"})) {
    RewriteUbArray(tokens, qualifier, after - 1);
  }
}

// Kernels read two of the chip's registers with inline assembly.
void RewriteAssembly(Tokens& tokens, int at) {
  const int open = tokens[at + 1] == "(" ? at + 1 : at + 2;
  const std::string_view code = tokens[open + 1];
  if (tokens[open] != "(" || !code.starts_with("\"MOV %0")) return;
  const bool clock = code.find("SYS_CNT") != std::string_view::npos;
  const int target = open + 4;
  if ((!clock && code.find("PC") == std::string_view::npos) || tokens[target] != "(") {
    tokens.Fail(at, kExitUnsupported, fmt::format("the assembly {} is not in belay", code));
  }
  const std::string assignment = tokens.Spell({target, tokens.After(target)}) + (clock ? " = get_sys_cnt()" : " = 0");
  tokens.Erase({at, tokens.After(open)});
  tokens.Replace(at, assignment);
}

void RewriteCoreType(Tokens& tokens, int at, Pass pass) {
  if (tokens[at - 1] == "::") tokens.Erase({tokens[at - 2] == "AscendC" ? at - 2 : at - 1, at});
  const bool fixed = pass == Pass::kCube || pass == Pass::kVector || IsConstantCoreType(tokens, at);
  tokens.Replace(at, !fixed ? "::belay::CoreType()" : pass == Pass::kCube ? "1" : pass == Pass::kVector ? "2" : "0");
}

}  // namespace

bool IsConstantCoreType(const Tokens& tokens, int at) {
  return tokens[at] == "g_coreType" &&
         (tokens.Is(at + 1, {">", ","}) || tokens[at - 1] == "<" ||
          tokens.Has({tokens.StatementStart(at), at}, {"constexpr", "template", "static_assert", "using", "typedef"}));
}

void RewriteKeywords(Tokens& tokens, Pass pass) {
  bool is_inline = false;
  for (int at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    if (tokens.Is(at, {"__simd_vf__", "__simd_callee__"}) && pass != Pass::kHost) {
      tokens.Fail(at, kExitUnsupported,
                  fmt::format("programming the 950's vector registers ({}) is not in belay", token));
    }
    if (token == "g_coreType") RewriteCoreType(tokens, at, pass);
    if (tokens.Is(at, {"asm", "__asm__"})) RewriteAssembly(tokens, at);
    if (tokens.Is(at, {";", "{", "}"})) is_inline = false;

    const bool repeated = tokens.Is(at, {"inline", "__inline__"}) && std::exchange(is_inline, true);
    int dropped = DeviceQualifierLength(tokens, at);
    if (repeated || tokens.Is(at, {"__global__", "__host__", "__vector__", "__cube__", "__gm__", "__ubuf__",
                                   "__kfc_workspace__"})) {
      dropped = 1;
    } else if (tokens.Is(at, {"__mix__", "KERNEL_TASK_TYPE_DEFAULT", "KERNEL_TASK_TYPE"}) && tokens[at + 1] == "(") {
      dropped = tokens.After(at + 1) - at;
    }
    tokens.Erase({at, at + dropped});
    if (token == "__ubuf__") RewriteUbType(tokens, at);
  }
}

}  // namespace belay::driver
