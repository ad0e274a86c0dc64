#include "driver/tools.h"

#include "driver/failure.h"

namespace belay::driver {
namespace {

std::string InYamlQuotes(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace

void BecomeDebugger(const Path& program, const Strings& arguments) {
  const Path gdb = FindProgram("gdb");
  if (gdb.empty()) throw Failure::Usage("cannot find gdb; install it");
  BecomeProgram(gdb, Strings{"gdb", "-q", "-x", Home() / "share/belay_gdb.py", "--args", program} + arguments);
}

// clang reads <<<>>> only in CUDA sources.
std::string ClangdConfiguration(const CommandLine& line, const Toolchain& toolchain) {
  Strings flags = {"-xcuda", "--cuda-host-only", "-nocudainc", "-nocudalib", "-std=gnu++17", "-Wno-narrowing"};
  for (size_t i = 0; i < line.preprocessor_flags.size(); i += 2) {
    const std::string& option = line.preprocessor_flags[i];
    const std::string& value = line.preprocessor_flags[i + 1];
    // clangd works in each source's own directory.
    std::error_code missing;
    const bool names_path = option != "-D" && option != "-U" && std::filesystem::exists(value, missing);
    flags.push_back(option + (names_path ? std::filesystem::absolute(value).string() : value));
  }
  std::ranges::copy_if(line.compiler_flags, std::back_inserter(flags),
                       [](const std::string& flag) { return flag.starts_with("-std=") || flag.starts_with("-W"); });
  flags = flags + toolchain.OwnHeaders() +
          toolchain.PassMacros(line.only_kind == CoreKind::kCube ? Pass::kCube : Pass::kVector) +
          Strings{"-includebelay/cce/editor.h"};
  std::erase(flags, "-DBELAY_DRIVER");
  std::ranges::transform(flags, flags.begin(), InYamlQuotes);
  return fmt::format(R"(# Written by `belay cc --clangd`.
If:
  PathMatch: '.*\.(asc|cce|h|hpp)'
CompileFlags:
  Compiler: clang++
  Add:
    - {}
Diagnostics:
  Suppress: [kern_call_not_global_function, ref_bad_target]
)",
                     fmt::join(flags, "\n    - "));
}

}  // namespace belay::driver
