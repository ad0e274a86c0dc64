// The belay command: compile each source, link, then deliver or run the result.
#include <unistd.h>

#include <future>
#include <set>

#include "driver/diagnosis.h"
#include "driver/tools.h"
#include "driver/unit.h"

namespace belay::driver {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgramFile = "program";

void Say(std::string_view messages) {
  const bool colour = isatty(STDERR_FILENO) != 0 && Environment("NO_COLOR").empty() && Environment("TERM") != "dumb";
  fmt::print(stderr, "{}", colour ? std::string(messages) : WithoutColour(messages));
}

std::vector<Entry> CompileAll(const CommandLine& line, const Toolchain& toolchain, const Cache& cache) {
  std::vector<std::future<Entry>> pending;
  for (const Source& source : line.sources) {
    pending.push_back(std::async([&] { return CompileUnit(source, line, toolchain, cache); }));
  }
  std::vector<Entry> units;
  for (auto& unit : pending) Say(ReadFile(units.emplace_back(unit.get()).directory / kWarningsFile));
  return units;
}

Entry Link(const std::vector<Entry>& units, const CommandLine& line, const Toolchain& toolchain, const Cache& cache) {
  const Path library = toolchain.library_directory();
  Strings objects;
  for (const Entry& unit : units) objects.push_back(unit.directory / kObjectFile);
  // Even a program that calls nothing writes its report. Each library keeps to its own device code, as on the chip, and
  // stays loaded, since findings point into it.
  const Strings command = Strings{toolchain.compiler()} + line.compiler_flags + objects + line.linker_flags +
                          Strings{"-pthread",
                                  "-Wl,--no-as-needed",
                                  library / "libbelay.so",
                                  "-Xlinker",
                                  "-rpath",
                                  "-Xlinker",
                                  library,
                                  "-Wl,--as-needed,-Bsymbolic-functions,-z,nodelete"};
  return cache.Obtain(Hash(Strings{toolchain.identity(), fs::current_path()} + command), [&](const Path& directory) {
    std::set<std::string> inputs;
    std::string warnings;
    const Strings link = command + Strings{"-o", directory / kProgramFile};
    std::string trace;
    try {
      trace = toolchain.Run(link + Strings{"-Wl,--trace"});
    } catch (const Failure&) {
      toolchain.Run(link);  // to fail with only the errors
      throw;
    }
    for (const std::string& said : SplitOn(trace, '\n')) {
      const std::string file = said.substr(0, said.ends_with(')') ? said.rfind('(') : said.size());
      std::error_code missing;
      if (!fs::is_regular_file(file, missing)) {
        warnings += said + "\n";
      } else if (std::ranges::count(objects, file) == 0) {
        inputs.insert(file);
      }
    }
    WriteFile(directory / kWarningsFile, warnings);
    return Strings(inputs.begin(), inputs.end());
  });
}

// A program that is running cannot be written to, but it can be replaced.
void Deliver(const Path& from, const Path& to) {
  std::error_code error;
  if (fs::exists(to, error) && !fs::is_regular_file(to, error)) return WriteFile(to, ReadFile(from));
  fs::remove(to, error);
  if (!fs::copy_file(from, to, error)) throw Failure::Usage("cannot write {}: {}", to.string(), error.message());
}

std::string ForMake(std::string_view path) {
  std::string escaped;
  for (const char c : path) escaped += std::string(c == '$' ? "$" : c == ' ' || c == '#' ? "\\" : "") + c;
  return escaped;
}

void WriteDependencies(const CommandLine& line, Path output, std::span<const Entry> units) {
  std::set<std::string> files;
  for (const Entry& unit : units) {
    for (const std::string& input : unit.inputs) {
      std::error_code missing;
      if (fs::is_regular_file(input, missing)) files.insert(ForMake(input));
    }
  }
  std::string rules =
      fmt::format("{}: {}\n", line.dependency_target.empty() ? ForMake(output.string()) : line.dependency_target,
                  fmt::join(files, " \\\n "));
  if (line.phony_dependencies) rules += fmt::format("{}:\n", fmt::join(files, ":\n"));
  WriteFile(line.dependency_file.empty() ? output.replace_extension(".d") : Path(line.dependency_file), rules);
}

void Main(const CommandLine& line) {
  const Toolchain toolchain(line);
  if (line.configures_clangd) return fmt::print("{}", ClangdConfiguration(line, toolchain));
  const Cache cache = Cache::FromEnvironment();
  const std::vector<Entry> units = CompileAll(line, toolchain, cache);
  if (line.compile_only) {
    for (size_t i = 0; i < units.size(); ++i) {
      const Path output =
          line.output.empty() ? Path(line.sources[i].path).filename().replace_extension(".o") : Path(line.output);
      Deliver(units[i].directory / kObjectFile, output);
      if (line.writes_dependencies) WriteDependencies(line, output, {&units[i], 1});
    }
    return cache.Trim();
  }

  const Entry program = Link(units, line, toolchain, cache);
  Say(ReadFile(program.directory / kWarningsFile));
  cache.Trim();
  if (line.runs) {
    for (const auto& [name, value] : line.environment) setenv(name.c_str(), value.c_str(), 1);
    if (line.debugs) BecomeDebugger(program.directory / kProgramFile, line.program_arguments);
    const std::string name = line.sources.empty() ? kProgramFile : Path(line.sources[0].path).stem();
    BecomeProgram(program.directory / kProgramFile, Strings{name} + line.program_arguments);
  }
  const Path output = line.output.empty() ? "a.out" : line.output;
  Deliver(program.directory / kProgramFile, output);
  if (line.writes_dependencies) WriteDependencies(line, output, units);
}

}  // namespace
}  // namespace belay::driver

int main(int argc, char** argv) {
  using namespace belay::driver;
  try {
    if (const auto line = ParseCommandLine({argv + 1, argv + argc})) Main(*line);
    return 0;
  } catch (const Failure& failure) {
    Say(failure.what());
    return failure.status();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "belay: %s\n", error.what());
    return belay::kExitUsage;
  }
}
