#include "driver/toolchain.h"

#include "driver/diagnosis.h"

namespace belay::driver {
namespace {

Path ChooseCompiler(std::string name) {
  if (name.empty()) name = Environment("BELAY_CXX");
  if (name.empty()) name = "g++";
  Path found = FindProgram(name);
  if (found.empty()) {
    throw Failure::Usage("cannot find the C++ compiler {}; install it, or name another with --compiler or BELAY_CXX",
                         name);
  }
  return found;
}

}  // namespace

Toolchain::Toolchain(const CommandLine& line)
    : line_(line),
      prefix_(Home()),
      compiler_(ChooseCompiler(line.compiler)),
      clang_(std::filesystem::canonical(compiler_).filename().string().find("clang") != std::string::npos ||
             compiler_.filename().string().find("clang") != std::string::npos) {
  const Strings defaults = {"-std=gnu++17",
                            "-O1",
                            "-fwrapv",
                            "-fno-strict-aliasing",
                            "-fsigned-char",
                            "-ffp-contract=off",
                            "-fdiagnostics-color=always",
                            "-Wno-narrowing",
                            "-Wno-unknown-pragmas"};
  // Findings need each call's own return address, a chain of frames, and line tables. Kernel kinds are read from the
  // references between sections.
  const Strings needed = {
      "-fPIC",  "-fno-plt", "-fno-semantic-interposition", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
      "-frtti", "-fno-lto", "-fstack-clash-protection",    "-ffunction-sections",     "-fdata-sections"};
  const Strings unmerged =
      clang_ ? Strings{"-gdwarf-4",
                       "-Qunused-arguments",
                       "-Wno-unknown-warning-option",
                       "-mllvm",
                       "-enable-tail-merge=false",
                       "-mllvm",
                       "-simplifycfg-sink-common=false",
                       "-mllvm",
                       "-simplifycfg-hoist-common=false"}
             : Strings{"-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf", "-fno-gnu-unique"};
  Strings own = line.compiler_flags;
  std::erase(own, "-g0");
  const bool debugs = std::ranges::any_of(own, [](const std::string& flag) { return flag.starts_with("-g"); });
  flags_ = defaults + own + needed + unmerged + (debugs ? Strings{} : Strings{"-g1"});
  // A line that only calls an inlined wrapper has no instruction of its own to break at.
  const auto level = std::find_if(flags_.rbegin(), flags_.rend(), [](auto& flag) { return flag.starts_with("-O"); });
  if (debugs && *level == "-O0") flags_.emplace_back("-DBELAY_API=inline");

  Strings facts = {Stamp("/proc/self/exe"), compiler_, Stamp(compiler_)};
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"}) {
    facts.push_back(Environment(variable));
  }
  identity_ = Hash(facts + flags_ + OwnHeaders());
}

Strings Toolchain::OwnHeaders() const {
  // Findings leave out frames under this path, which must therefore be spelt as the library spells it.
  const Path headers = std::filesystem::weakly_canonical(include_directory());
  return {"-isystem",
          headers,
          "-isystem",
          headers / "compat",
          "-DBELAY_DRIVER",
          "-D__CCE__",
          fmt::format("-DBELAY_ARCH={}", Index(line_.soc->arch))};
}

Strings Toolchain::PassMacros(Pass pass) const {
  if (pass == Pass::kHost) return {};
  const int family = line_.soc->arch == Arch::k2201 ? 220 : 310;
  const char* kind = pass == Pass::kCube ? "CUBE" : "VEC";
  return {fmt::format("-D__NPU_ARCH__={}", Index(line_.soc->arch)), fmt::format("-D__CCE_AICORE__={}", family),
          fmt::format("-D__DAV_C{}__", family), fmt::format("-D__DAV_{}__", kind),
          fmt::format("-D__DAV_C{}_{}__", family, kind)};
}

bool MentionsPassMacro(std::string_view text) {
  return std::ranges::any_of(std::array{"__NPU_ARCH__", "__CCE_AICORE__", "__DAV_"},
                             [&](const char* name) { return text.find(name) != std::string_view::npos; });
}

Strings Toolchain::Instrumentation() const {
  return Strings{"-fno-sanitize=all", "-fsanitize=thread"} +
         (clang_
              ? Strings{"-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm", "-tsan-instrument-read-before-write"}
              : Strings{"--param=tsan-instrument-func-entry-exit=0"});
}

std::string Toolchain::Run(const Strings& command) const {
  if (line_.verbose) fmt::print(stderr, "{}\n", fmt::join(command, " "));
  Outcome outcome = RunProgram(command);
  HideKernelWrappers(outcome.output);
  if (!outcome.succeeded) throw Diagnose(command[0], outcome.output);
  return std::move(outcome.output);
}

}  // namespace belay::driver
