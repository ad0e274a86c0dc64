#pragma once

#include <map>
#include <optional>

#include "driver/system.h"
#include "isa/op_request.h"
#include "isa/soc.h"

namespace belay::driver {

struct Source {
  std::string path;
  bool in_dialect;  // by its name or by -x; other sources may turn out to be
};

enum class Task { kProgram, kOperator, kVariant };

struct CommandLine {
  Task task = Task::kProgram;
  bool runs = false;
  std::vector<Source> sources;

  const Soc* soc = nullptr;
  bool soc_is_chosen = false;
  std::optional<CoreKind> only_kind;
  bool auto_sync = true;
  bool watch_pointers = false;
  bool verbose = false;
  std::string compiler;
  bool debugs = false;
  bool configures_clangd = false;
  std::optional<std::string> exports;  // C++ that ends the first source

  Strings include_directories;
  Strings preprocessor_flags;  // -I, -D and their kin
  Strings compiler_flags;
  Strings linker_flags;  // objects and libraries too, in order

  bool compile_only = false;
  std::string output;
  bool writes_dependencies = false;
  bool phony_dependencies = false;
  std::string dependency_file;
  std::string dependency_target;

  std::vector<Path> projects;
  OpRequest request;
  std::optional<uint64_t> tiling_key;  // if the source is a variant of an operator's kernel

  std::map<std::string, std::string> environment;  // the options of a built program
  Strings program_arguments;
};

// Nothing if the command only asked for help or the version, which is then printed. Throws Failure.
std::optional<CommandLine> ParseCommandLine(const Strings& arguments);

}  // namespace belay::driver
