// A compiler's options follow a compiler's rules, so they are sorted out first. CLI11 reads the rest.
#include "driver/command_line.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>

#include "driver/failure.h"
#include "driver/tokens.h"

namespace belay::driver {
namespace {

constexpr const char* kCompilerHelp =
    R"(Sources are .asc, .cce, .cpp, .cc or .cxx; objects and libraries go to the linker.
-I, -D, -U, -include, -O, -g, -std=, -l, -L, -W..., -f... and -m... mean what they do to a compiler.
The defaults are -O1 and -std=gnu++17.)";

constexpr const char* kOperatorHelp =
    R"(With only DIR, it lists what the operator takes. -o DIR receives NAME.npy for each output.
-I, -D, -O, -g, -std=, -W... and -f... mean what they do to a compiler.)";

constexpr const char* kStatusHelp = R"(
Exit status: the program's own, or
  64  a wrong command line or an unreadable input
  65  the source does not compile
  66  at least one error finding
  69  the program uses something that belay lacks)";

bool IsOneOf(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

bool StartsWithOneOf(std::string_view word, Words prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

// libbelay stands in for these.
bool IsVendorLibrary(std::string_view name) {
  return IsOneOf(name, {"ascendcl",        "acl_rt",        "acl_rtc",
                        "ascendc_runtime", "runtime",       "runtime_camodel",
                        "tiling_api",      "platform",      "register",
                        "graph",           "graph_base",    "c_sec",
                        "ascendalog",      "unified_dlog",  "nnopbase",
                        "profapi",         "error_manager", "mmpa",
                        "ascend_dump",     "cust_opapi",    "opapi",
                        "opp_registry",    "metadef",       "exe_graph",
                        "cpudebug",        "tikcpp_debug",  "tikicpulib_stubreg"});
}

// These steer only the vendor's code generator or its own tools.
bool HasNoBearing(std::string_view option) {
  return IsOneOf(option, {"-dc", "-Xhost-start", "-Xhost-end", "-Xaicore-start", "-Xaicore-end", "--sanitizer"}) ||
         StartsWithOneOf(option, {"--cce-fatobj-link", "--cce-enable-print", "--cce-pto-enable", "--cce-simd-vf-fusion",
                                  "--cce-enable-sanitizer", "--gcc-toolchain=", "--run-mode="});
}

class Sorter {
 public:
  Sorter(const Strings& arguments, CommandLine& line) : arguments_(arguments), line_(line) {}

  // Returns the arguments that are not a compiler's.
  Strings Sort() {
    Strings rest;
    for (; next_ < arguments_.size(); ++next_) {
      const std::string& argument = arguments_[next_];
      if (argument == "--") {
        line_.program_arguments.assign(arguments_.begin() + next_ + 1, arguments_.end());
        break;
      }
      if (IsOneOf(argument,
                  {"--soc", "--npu-arch", "--cce-aicore-arch", "--compiler", "--threads", "--report", "--sarif",
                   "--suppress", "--op", "--name", "--input", "--output", "--attr", "--format", "--profile"}) &&
          next_ + 1 < arguments_.size()) {
        rest.insert(rest.end(), {argument, arguments_[++next_]});
      } else if (next_ > 0 && !argument.starts_with('-')) {
        TakeFile(argument);
      } else if (next_ == 0 || !TakeOption(argument)) {
        rest.push_back(argument);
      }
    }
    return rest;
  }

 private:
  // The value of an option, joined to it or following it; nothing if the argument is another option.
  std::optional<std::string> Value(std::string_view option) {
    const std::string& argument = arguments_[next_];
    if (!argument.starts_with(option)) return std::nullopt;
    if (argument.size() > option.size()) return argument.substr(option.size());
    if (++next_ == arguments_.size()) throw Failure::Usage("{} needs a value", option);
    return arguments_[next_];
  }

  void TakeFile(const std::string& path) {
    std::error_code ignored;
    if (access(path.c_str(), R_OK) != 0) throw Failure::Usage("cannot read {}: {}", path, std::strerror(errno));
    if (line_.task != Task::kProgram) {
      if (!std::filesystem::is_directory(path, ignored) || !line_.projects.empty())
        throw Failure::Usage("belay op takes one project's directory, and {} is not that", path);
      return line_.projects.push_back(path);
    }
    if (!std::filesystem::is_regular_file(path, ignored)) throw Failure::Usage("{} is not a file", path);
    const std::string extension = Path(path).extension();
    if (IsOneOf(extension, {".o", ".a", ".so"}) || path.find(".so.") != std::string::npos) {
      line_.linker_flags.push_back(std::filesystem::absolute(path));
    } else if (!language_.empty() || IsOneOf(extension, {".asc", ".cce", ".cpp", ".cc", ".cxx"})) {
      line_.sources.push_back({path, IsOneOf(language_, {"asc", "cce"}) || IsOneOf(extension, {".asc", ".cce"})});
    } else {
      throw Failure::Usage(
          "{} is not a source (.asc, .cce, .cpp, .cc, .cxx), an object or a library; a program's own "
          "arguments follow --",
          path);
    }
  }

  bool TakeValued() {
    for (const std::string option : {"-I", "-isystem", "-iquote", "-idirafter", "-include", "-D", "-U"}) {
      const auto value = Value(option);
      if (!value) continue;
      if (!IsOneOf(option, {"-include", "-D", "-U"})) line_.include_directories.push_back(*value);
      line_.preprocessor_flags.insert(line_.preprocessor_flags.end(), {option, *value});
      return true;
    }
    for (const auto& [option, field] : {std::pair("-o", &line_.output),
                                        {"-MF", &line_.dependency_file},
                                        {"-MT", &line_.dependency_target},
                                        {"-MQ", &line_.dependency_target},
                                        {"-x", &language_}}) {
      const auto value = Value(option);
      if (!value) continue;
      *field = *value;
      if (language_ == "none") language_.clear();
      if (!IsOneOf(language_, {"", "asc", "cce", "c++"}))
        throw Failure::Usage("-x takes asc, cce or c++, not {}", language_);
      return true;
    }
    for (const std::string option : {"-l", "-L", "-Xlinker"}) {
      const auto value = Value(option);
      if (!value) continue;
      if (option != "-l" || !IsVendorLibrary(*value))
        line_.linker_flags.insert(line_.linker_flags.end(), {option, *value});
      return true;
    }
    if (const auto value = Value("-mllvm")) {
      if (!value->starts_with("-cce-")) line_.compiler_flags.insert(line_.compiler_flags.end(), {"-mllvm", *value});
      return true;
    }
    return false;
  }

  bool TakeOption(const std::string& option) {
    if (HasNoBearing(option) || TakeValued()) return true;
    if (option == "--enable-simt")
      throw Failure(kExitUnsupported, "belay: SIMT programming (--enable-simt) is not in belay\n");
    if (option == "-c") {
      line_.compile_only = true;
    } else if (IsOneOf(option, {"-MD", "-MMD", "-MP"})) {
      (option == "-MP" ? line_.phony_dependencies : line_.writes_dependencies) = true;
    } else if (option == "--cce-pto-auto-enable") {
      line_.preprocessor_flags.insert(line_.preprocessor_flags.end(), {"-D", "__PTO_AUTO__"});
    } else if (IsOneOf(option, {"-shared", "-rdynamic", "-pie", "-no-pie", "-s"}) ||
               StartsWithOneOf(option, {"-Wl,", "-fuse-ld=", "-static-lib"})) {
      line_.linker_flags.push_back(option);
    } else if (IsOneOf(option, {"-w", "-pthread", "-pipe"}) ||
               StartsWithOneOf(option, {"-O", "-g", "-std=", "-W", "-f", "-m", "-pedantic"})) {
      line_.compiler_flags.push_back(option);
    } else {
      return false;
    }
    return true;
  }

  const Strings& arguments_;
  CommandLine& line_;
  size_t next_ = 0;
  std::string language_;
};

void ChooseChip(CommandLine& line, const std::string& soc, std::string_view architecture) {
  line.soc_is_chosen = !soc.empty() || !architecture.empty();
  if (architecture.ends_with("-vec") || architecture.ends_with("-cube")) {
    line.only_kind = architecture.ends_with("-vec") ? CoreKind::kVector : CoreKind::kCube;
  }
  const std::string_view family = line.only_kind ? architecture.substr(0, architecture.rfind('-')) : architecture;
  const bool is_950 = IsOneOf(family, {"dav-3510", "dav-c310"});
  if (IsOneOf(family, {"dav-1001", "dav-2002", "dav-3002", "dav-c100", "dav-m200", "dav-m300"})) {
    throw Failure(kExitUnsupported, fmt::format("belay: the architecture {} is not in belay\n", family));
  }
  if (!is_950 && !IsOneOf(family, {"", "dav-2201", "dav-c220"})) {
    throw Failure::Usage(
        "unknown architecture '{}'; use dav-2201, dav-3510, or dav-c220 or dav-c310 with or without -vec or -cube",
        architecture);
  }
  line.soc = FindSoc(!soc.empty() ? soc : is_950 ? "Ascend950" : kDefaultSoc);
  if (line.soc == nullptr) {
    std::array<std::string_view, kSocs.size()> names;
    std::ranges::transform(kSocs, names.begin(), &Soc::name);
    throw Failure::Usage("unknown SoC '{}'; the known ones are {}", soc, fmt::join(names, ", "));
  }
  if (!family.empty() && is_950 != (line.soc->arch == Arch::k3510)) {
    throw Failure::Usage("{} does not have the architecture {}", line.soc->name, architecture);
  }
}

// The options that a built program reads from its environment.
void AddProgramOptions(CLI::App& command, CommandLine& line) {
  const auto flag = [&](const char* name, const char* variable, const char* help) {
    command.add_flag_callback(
        name, [&line, variable] { line.environment[variable] = "1"; }, help);
  };
  const auto option = [&](const char* name, const char* variable, const char* help) {
    return command.add_option_function<std::string>(
        name, [&line, variable](const std::string& value) { line.environment[variable] = value; }, help);
  };
  flag("--no-check", "BELAY_NO_CHECK", "Compute values only");
  flag("--strict", "BELAY_STRICT", "Count warnings as errors");
  flag("--zero-memory", "BELAY_ZERO_MEMORY", "Start memory as zeros, not NaNs");
  option("--threads", "BELAY_THREADS", "Host threads; default: all usable processors")->check(CLI::Range(1, 1024));
  option("--report", "BELAY_REPORT", "Write the findings to this file as JSON");
  option("--sarif", "BELAY_SARIF", "Write the findings to this file as SARIF");
  option("--suppress", "BELAY_SUPPRESS", "Read intended findings from this file")->check(CLI::ExistingFile);
}

void AddToolOptions(CLI::App& app, CLI::App& run, CLI::App& cc, CommandLine& line) {
  app.add_flag_callback(
      "--home", [] { throw CLI::CallForVersion(Home(), 0); }, "Print the directory of belay's own files and exit");
  run.add_flag_callback(
      "--gdb",
      [&line] {
        line.debugs = true;
        line.compiler_flags = Strings{"-g", "-O0"} + line.compiler_flags;
      },
      "Build with -g -O0 and start gdb, which stops at each finding");
  cc.add_flag("--clangd", line.configures_clangd, "Print a .clangd file for these options, and compile nothing");
  // For the Python module.
  cc.add_option_function<std::string>("--exports", [&line](const std::string& code) {
      line.exports = code;
      line.preprocessor_flags.insert(line.preprocessor_flags.end(), {"-include", "belay/isa/exports.h"});
    })->group("");
}

void AddOperatorOptions(CLI::App& op, std::initializer_list<CLI::App*> others, CommandLine& line) {
  const auto list = [&](const char* name, Strings& values, const char* form, const char* help) {
    op.add_option(name, values, help)->type_name(form)->take_all()->allow_extra_args(false);
  };
  list("--input", line.request.inputs, "NAME=FILE", "A .npy file; repeat the name for a list of tensors");
  list("--attr", line.request.attributes, "NAME=VALUE", "An attribute, such as 3, 0.5, true or 1,2");
  list("--output", line.request.outputs, "NAME=TYPE:SHAPE",
       "What the project does not infer: float16:8,1024, or either part");
  list("--format", line.request.formats, "NAME=FORMAT",
       "A tensor's format, such as NHWC, if the definition has several");
  op.add_option("--name", line.request.type, "The operator's type, if the project defines several");
  op.add_option_function<std::string>(
      "--profile",
      [&line](const std::string& path) { line.environment["BELAY_PROFILE"] = std::filesystem::absolute(path); },
      "Write what belay profile does to this directory");
  for (CLI::App* command : others) {
    command->add_option("--name", line.request.type,
                        "Of a project's several operators, the one whose tiling data to use");
    command->add_option("--op", line.projects, "Add an operator project: its aclnn functions, host code and headers")
        ->type_name("DIR")
        ->check(CLI::ExistingDirectory)
        ->take_all()
        ->allow_extra_args(false);
  }
}

void CheckOperator(CommandLine& line) {
  if (line.projects.empty()) throw Failure::Usage("belay op needs a project's directory; see belay op --help");
  if (line.compile_only || line.writes_dependencies || !line.linker_flags.empty())
    throw Failure::Usage("-c, -MD and a linker's options are not for belay op");
  if (line.task == Task::kVariant) return;
  if (!line.program_arguments.empty()) throw Failure::Usage("arguments after -- are for belay run");
  const OpRequest& request = line.request;
  if (line.output.empty() && !(request.inputs + request.attributes + request.outputs).empty())
    throw Failure::Usage("belay op needs -o DIR, the directory for the outputs");
  for (const char* variable : {"BELAY_REPORT", "BELAY_SARIF"}) {
    for (const std::string& input : line.environment.contains(variable) ? request.inputs : Strings()) {
      std::error_code missing;
      if (std::filesystem::equivalent(input.substr(input.find('=') + 1), line.environment[variable], missing))
        throw Failure::Usage("{} is an input, and would be overwritten", line.environment[variable]);
    }
  }
  line.request.directory = line.output;
}

void CheckOutputs(const CommandLine& line) {
  if (line.configures_clangd) return;
  const bool has_objects = !line.compile_only && std::ranges::any_of(line.linker_flags, [](const std::string& flag) {
    return flag.starts_with('/');
  });
  if (line.sources.empty() && !has_objects && (line.projects.empty() || line.runs))
    throw Failure::Usage("no source files; see belay --help");
  if (line.runs &&
      (line.compile_only || !line.output.empty() || std::ranges::count(line.linker_flags, "-shared") > 0)) {
    throw Failure::Usage("-c, -o and -shared are for belay cc");
  }
  if (!line.runs && !line.program_arguments.empty()) throw Failure::Usage("arguments after -- are for belay run");
  if (line.compile_only && line.sources.size() > 1 && !line.output.empty())
    throw Failure::Usage("-c with -o takes one source");
  const auto variable = [&](const char* name) {
    return line.environment.contains(name) ? line.environment.at(name) : "";
  };
  for (const std::string& written :
       {line.output, line.dependency_file, variable("BELAY_REPORT"), variable("BELAY_SARIF")}) {
    for (const Source& source : line.sources) {
      std::error_code missing;
      if (std::filesystem::equivalent(written, source.path, missing))
        throw Failure::Usage("{} is a source, and would be overwritten", written);
    }
  }
}

}  // namespace

std::optional<CommandLine> ParseCommandLine(const Strings& arguments) {
  CommandLine line;
  std::string soc;
  std::string architecture;
  std::string auto_sync = "on";
  CLI::App app("Runs Ascend C and PTO programs on the CPU, and reports the bugs that the chip would hide.", "belay");
  app.set_version_flag("--version", "belay " BELAY_VERSION);
  app.footer(kStatusHelp + 1);
  app.require_subcommand(0, 1);
  CLI::App* run = app.add_subcommand("run", "Compile and run: belay run [options] FILE... [-- ARGS]");
  CLI::App* cc = app.add_subcommand("cc", "Compile only, with -c, -o, -shared and -MD: belay cc [options] FILE...");
  CLI::App* profile = app.add_subcommand(
      "profile", "Run, and estimate the time on the chip: belay profile [options] -o DIR FILE... [-- ARGS]");
  CLI::App* op = app.add_subcommand(
      "op", "Run an operator project: belay op [options] DIR --input NAME=FILE.npy... [--attr NAME=VALUE...] -o DIR");
  CLI::App* variant = app.add_subcommand("variant")->group("");
  for (CLI::App* command : {run, cc, profile, op, variant}) {
    command->option_defaults()->take_last();
    command->footer(std::string(command == op ? kOperatorHelp : kCompilerHelp) + kStatusHelp);
    command->add_option("--soc", soc, fmt::format("The chip; default {}", kDefaultSoc));
    command->add_option("--npu-arch,--cce-aicore-arch", architecture,
                        "dav-2201, dav-3510, dav-c220[-vec|-cube] or dav-c310[-vec|-cube]");
    command->add_flag("--cce-auto-sync{on}", auto_sync,
                      "=off drops the synchronisation that the vendor's compiler adds");
    command->add_flag("--watch-pointers", line.watch_pointers,
                      "Check raw pointer accesses even if the source seems to have none");
    command->add_option("--compiler", line.compiler, "g++ or clang++; default $BELAY_CXX, then g++");
    command->add_flag("-v,--verbose", line.verbose, "Print the commands that belay runs");
  }
  for (CLI::App* command : {run, profile, op}) AddProgramOptions(*command, line);
  AddOperatorOptions(*op, {run, cc, profile}, line);
  AddToolOptions(app, *run, *cc, line);

  const bool has_command = !arguments.empty() && IsOneOf(arguments[0], {"run", "cc", "profile", "op", "variant"});
  if (has_command)
    line.task = arguments[0] == "op" ? Task::kOperator : arguments[0] == "variant" ? Task::kVariant : Task::kProgram;
  try {
    Strings own = has_command ? Sorter(arguments, line).Sort() : arguments;
    std::ranges::reverse(own);
    app.parse(own);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Failure::Usage("{}; see belay {}--help", error.what(), has_command ? arguments[0] + " " : "");
  }
  if (!has_command) throw Failure(kExitUsage, app.help());
  if (!IsOneOf(auto_sync, {"on", "off"})) throw Failure::Usage("--cce-auto-sync takes on or off, not '{}'", auto_sync);
  line.runs = !cc->parsed();
  if (profile->parsed()) {
    if (line.output.empty()) throw Failure::Usage("belay profile needs -o DIR, the directory for its report");
    line.environment["BELAY_PROFILE"] = std::filesystem::absolute(std::exchange(line.output, ""));
  }
  line.auto_sync = auto_sync == "on";
  ChooseChip(line, soc, architecture);
  line.task == Task::kProgram ? CheckOutputs(line) : CheckOperator(line);
  return line;
}

}  // namespace belay::driver
