// The belay command: compile each source, link, then deliver or run the result.
#include <set>

#include "driver/failure.h"
#include "driver/operators.h"
#include "driver/tools.h"

namespace belay::driver {
namespace {

namespace fs = std::filesystem;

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

void Build(CommandLine line) {
  const Toolchain toolchain(line);
  if (line.configures_clangd) return fmt::print("{}", ClangdConfiguration(line, toolchain));
  const Cache cache = Cache::FromEnvironment();
  const std::vector<Entry> operators = AddProjects(line, cache);
  std::vector<Entry> units = CompileAll(line, toolchain, cache);
  if (line.compile_only) {
    for (size_t i = 0; i < units.size(); ++i) {
      const Path output =
          line.output.empty() ? Path(line.sources[i].path).filename().replace_extension(".o") : Path(line.output);
      Deliver(units[i].directory / kObjectFile, output);
      if (line.writes_dependencies) WriteDependencies(line, output, {&units[i], 1});
    }
    return cache.Trim();
  }

  units.insert(units.end(), operators.begin(), operators.end());
  const Entry program = Link(units, line, toolchain, cache);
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

int Main(const CommandLine& line) {
  if (line.task == Task::kOperator) return RunOperator(line, Cache::FromEnvironment());
  line.task == Task::kVariant ? BuildVariant(line, Cache::FromEnvironment()) : Build(line);
  return 0;
}

}  // namespace
}  // namespace belay::driver

int main(int argc, char** argv) {
  using namespace belay::driver;
  try {
    const auto line = ParseCommandLine({argv + 1, argv + argc});
    return line ? Main(*line) : 0;
  } catch (const Failure& failure) {
    Say(failure.what());
    return failure.status();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "belay: %s\n", error.what());
    return belay::kExitUsage;
  }
}
