// The host's compiler, belay's own files, and the flags that kernels are compiled with.
#pragma once

#include "belay/isa/launch.h"
#include "driver/command_line.h"

namespace belay::driver {

class Toolchain {
 public:
  explicit Toolchain(const CommandLine& line);

  bool is_clang() const { return clang_; }
  const Path& compiler() const { return compiler_; }
  Path include_directory() const { return prefix_ / "include"; }
  Path library_directory() const { return prefix_ / "lib"; }

  // Changes whenever the same command might give another result.
  const std::string& identity() const { return identity_; }

  // The compiler with the flags that every step shares.
  Strings Compile() const { return Strings{compiler_} + flags_; }
  Strings OwnHeaders() const;
  Strings PassMacros(Pass pass) const;
  // Makes the compiler call a hook for each load and store.
  Strings Instrumentation() const;

  // Returns the tool's warnings, or throws Failure with its errors.
  std::string Run(const Strings& command) const;

 private:
  const CommandLine& line_;
  Path prefix_;
  Path compiler_;
  bool clang_;
  Strings flags_;
  std::string identity_;
};

// Whether the text names a macro that differs between passes.
bool MentionsPassMacro(std::string_view text);

}  // namespace belay::driver
