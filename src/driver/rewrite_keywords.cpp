// Qualifiers, casts to UB pointers, and the other words that only the vendor's compiler knows.
#include <set>

#include "driver/rewriter.h"

namespace belay::driver {
namespace {

bool StartsOperand(const Tokens& tokens, int at) {
  if (tokens[at].empty() || tokens.Is(at, {"const", "noexcept", "override", "__attribute__"})) return false;
  return tokens.IsName(at) || std::isdigit(static_cast<unsigned char>(tokens[at][0])) != 0 ||
         tokens.Is(at, {"(", "&", "*", "::", "++", "--"});
}

// The names of belay::Space.
const std::map<std::string_view, std::string_view> kCubeSpaces = {{"__cbuf__", "kL1"},      {"__ca__", "kL0a"},
                                                                  {"__cb__", "kL0b"},       {"__cc__", "kL0c"},
                                                                  {"__biasbuf__", "kBias"}, {"__fbuf__", "kFixpipe"}};

// The token after the type that a qualifier starts, and after the name if it is a declaration's.
int AfterDeclarator(const Tokens& tokens, int qualifier) {
  int after = qualifier + 1;
  while (tokens.IsName(after) || tokens.Is(after, {"::", "*", "<"})) {
    after = 1 + (tokens[after] == "<" ? std::max(after, tokens.AnglePartner(after)) : after);
  }
  return after;
}

// `__ubuf__ T name[N];` and `__ubuf__ Struct name{};` become references into the core's memory.
void RewriteArray(Tokens& tokens, int qualifier) {
  const int name = AfterDeclarator(tokens, qualifier) - 1;
  const bool braces = tokens[name + 1] == "{" && tokens[name + 2] == "}" && name > qualifier + 1;
  if ((tokens[name + 1] != "[" && !braces) || !tokens.IsName(name) || tokens.Has({qualifier, name}, {"*"})) return;
  int end = braces ? name + 3 : name + 1;
  while (tokens[end] == "[") end = tokens.After(end);
  const int start = tokens.StatementStart(qualifier);
  if (tokens[end] != ";" || tokens.Has({start, name}, {"extern", "static"})) {
    if (tokens.Is(end, {")", ","}) && tokens.Has({start, name}, {"("})) return;  // a parameter
    tokens.Fail(name, kExitUnsupported,
                fmt::format("a {} array that is not a plain local declaration is not in belay", tokens[qualifier]));
  }
  const std::string type = fmt::format("belay_array_{}", tokens[name]);
  const auto cube = kCubeSpaces.find(tokens[qualifier]);
  const std::string place =
      cube == kCubeSpaces.end()
          ? fmt::format("::belay::UbArray<{0}>(&{0}_key)", type)
          : fmt::format("*::belay::CubeArray<{0}>(&{0}_key, ::belay::Space::{1})", type, cube->second);
  if (braces) tokens.Erase({name + 1, end});
  tokens.Replace(qualifier, "typedef");
  tokens.Append(end, fmt::format(" static char {}_key; [[maybe_unused]] auto& {} = {};", type, tokens[name], place));
  tokens.Replace(name, type);
}

// Tells asc_dump which of the cube's memories its pointer is in, if a cast or all declarations of that name agree.
void RewriteDump(Tokens& tokens, int open) {
  const std::vector<Span> arguments = tokens.Split(open, true);
  if (arguments.size() != 3 || tokens.Partner(open) >= tokens.size()) return;
  const Span pointer = arguments[0];
  const bool casts = tokens.Has(pointer, {"__cbuf__", "__cc__"});
  std::set<std::string_view> spaces;
  for (int at = casts ? pointer.begin : 0; at < pointer.end; ++at) {
    const auto cube = kCubeSpaces.find(tokens[at]);
    if (cube == kCubeSpaces.end()) continue;
    const int name = AfterDeclarator(tokens, at) - 1;
    if (casts || (tokens.IsName(name) && tokens.Has(pointer, {tokens[name]}))) spaces.insert(cube->second);
  }
  if (spaces.size() == 1 && (spaces.contains("kL1") || spaces.contains("kL0c")))
    tokens.Prepend(tokens.Partner(open), fmt::format(", ::belay::Space::{}", *spaces.begin()));
}

// The chip's UB addresses are small numbers, and the host's are not.
void RewriteUbType(Tokens& tokens, int qualifier) {
  int before = qualifier - 1;
  while (tokens.IsName(before) && tokens[before] != "return") --before;
  const int after = AfterDeclarator(tokens, qualifier);
  const bool pointer = tokens[after - 1] == "*";
  if (pointer && tokens[before] == "<" && tokens[before - 1] == "reinterpret_cast") {
    tokens.Replace(before - 1, "::belay::UbCast");
  } else if (pointer && tokens[before] == "(" && tokens[after] == ")" && StartsOperand(tokens, after + 1) &&
             (!tokens.IsName(before - 1) || tokens.Is(before - 1, {"return", "else"}))) {
    tokens.Append(after, "(::belay::UbAddress)");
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
    const bool on_chip = token == "__ubuf__" || (token.starts_with("__") && kCubeSpaces.contains(token));
    if (repeated || on_chip ||
        tokens.Is(at, {"__global__", "__host__", "__vector__", "__cube__", "__gm__", "__kfc_workspace__"})) {
      dropped = 1;
    } else if (tokens.Is(at, {"__mix__", "KERNEL_TASK_TYPE_DEFAULT", "KERNEL_TASK_TYPE"}) && tokens[at + 1] == "(") {
      dropped = tokens.After(at + 1) - at;
    }
    tokens.Erase({at, at + dropped});
    if (token == "__ubuf__") RewriteUbType(tokens, at);
    if (on_chip) RewriteArray(tokens, at);
    if (token == "asc_dump") {
      const int open = tokens[at + 1] == "<" ? tokens.AnglePartner(at + 1) + 1 : at + 1;
      if (tokens[open] == "(") RewriteDump(tokens, open);
    }
  }
}

}  // namespace belay::driver
