#include "driver/build.h"

#include <unistd.h>

#include <future>
#include <set>

#include "driver/diagnosis.h"

namespace belay::driver {

namespace fs = std::filesystem;

void Say(std::string_view messages) {
  const bool colour = isatty(STDERR_FILENO) != 0 && Environment("NO_COLOR").empty() && Environment("TERM") != "dumb";
  fmt::print(stderr, "{}", colour ? std::string(messages) : WithoutColour(messages));
}

std::vector<Entry> CompileAll(const CommandLine& line, const Toolchain& toolchain, const Cache& cache) {
  std::vector<std::future<Entry>> pending;
  pending.reserve(line.sources.size());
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
  Entry linked =
      cache.Obtain(Hash(Strings{toolchain.identity(), fs::current_path()} + command), [&](const Path& directory) {
        std::set<std::string> inputs;
        std::string warnings;
        Strings link = command + Strings{"-o", directory / kProgramFile};
        // Where the linker folds the copies of an inline function, the units' address ranges nest, and libbacktrace
        // then finds no line for the code around them.
        for (size_t i = 0; i < objects.size() && objects.size() > 1; ++i) {
          const std::string ungrouped = directory / fmt::format("{}.o", i);
          toolchain.Run({"ld", "-r", "--force-group-allocation", "-o", ungrouped, objects[i]});
          *std::ranges::find(link, objects[i]) = ungrouped;
          objects[i] = ungrouped;
        }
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
        if (objects.size() > 1) std::ranges::for_each(objects, [](const Path& object) { fs::remove(object); });
        WriteFile(directory / kWarningsFile, warnings);
        return Strings(inputs.begin(), inputs.end());
      });
  Say(ReadFile(linked.directory / kWarningsFile));
  return linked;
}

}  // namespace belay::driver
