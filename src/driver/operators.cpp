#include "driver/operators.h"

#include <dlfcn.h>

#include <set>

#include "driver/failure.h"
#include "driver/project.h"
#include "isa/shell.h"

namespace belay::driver {
namespace {

namespace fs = std::filesystem;

void AddIncludes(CommandLine& line, const Strings& directories) {
  for (const std::string& directory : directories) {
    line.include_directories.push_back(directory);
    line.preprocessor_flags.insert(line.preprocessor_flags.end(), {"-I", directory});
  }
}

// The line's options for a part of a project. A forced header is meant for the user's own sources only.
CommandLine LineFor(const CommandLine& line, const Strings& directories) {
  CommandLine part = {.runs = true, .soc = line.soc, .soc_is_chosen = true, .only_kind = line.only_kind};
  std::tie(part.auto_sync, part.watch_pointers, part.verbose, part.compiler, part.compiler_flags) =
      std::tie(line.auto_sync, line.watch_pointers, line.verbose, line.compiler, line.compiler_flags);
  for (size_t i = 0; i < line.preprocessor_flags.size(); i += 2) {
    const std::string& option = line.preprocessor_flags[i];
    const std::string& value = line.preprocessor_flags[i + 1];
    if (option == "-D" || option == "-U") {
      part.preprocessor_flags.insert(part.preprocessor_flags.end(), {option, value});
    } else if (option != "-include") {
      AddIncludes(part, {fs::absolute(value)});
    } else if (line.sources.empty()) {
      part.preprocessor_flags.insert(part.preprocessor_flags.end(), {option, fs::absolute(value)});
    }
  }
  AddIncludes(part, directories);
  part.linker_flags = {"-shared"};
  return part;
}

std::string BuilderOf(const CommandLine& line, const Project& project) {
  Strings words = {fs::canonical("/proc/self/exe"),
                   "variant",
                   project.directory(),
                   "--soc",
                   std::string(line.soc->name),
                   "--compiler",
                   fs::absolute(Toolchain(line).compiler())};
  if (!line.auto_sync) words.emplace_back("--cce-auto-sync=off");
  if (line.watch_pointers) words.emplace_back("--watch-pointers");
  if (line.verbose) words.emplace_back("-v");
  if (line.only_kind) {
    words.push_back(
        fmt::format("--npu-arch=dav-{}-{}", Index(line.soc->arch), line.only_kind == CoreKind::kCube ? "cube" : "vec"));
  }
  words = words + line.compiler_flags + LineFor(line, {}).preprocessor_flags;
  std::ranges::transform(words, words.begin(), ForShell);
  return fmt::format("{}", fmt::join(words, " "));
}

struct HostCode {
  CommandLine line;
  std::vector<Entry> units;
  Entry library;
};

// It runs once for each call and has no loops over data, so it is not worth optimising.
HostCode BuildHost(const CommandLine& line, const Project& project, const Cache& cache) {
  HostCode host = {LineFor(line, project.IncludeDirectories(cache))};
  host.line.compiler_flags.emplace_back("-O0");
  // A unit test's macros for the debug mode are meant for kernels.
  Strings& flags = host.line.preprocessor_flags;
  for (auto at = flags.begin(); at != flags.end();) {
    const bool debugs = at[1].starts_with("ASCENDC_CPU_DEBUG") || at[1].starts_with("__CCE_");
    at = debugs ? flags.erase(at, at + 2) : at + 2;
  }
  const Toolchain toolchain(host.line);
  host.line.linker_flags.emplace_back("-Wl,-z,defs");
  std::set<Path> seen;
  for (std::set<Path> more(project.host_sources().begin(), project.host_sources().end());;) {
    host.line.sources.clear();
    for (const Path& source : more) host.line.sources.push_back({source, false});
    seen.merge(more);
    for (const Entry& unit : CompileAll(host.line, toolchain, cache)) host.units.push_back(unit);
    try {
      host.library = Link(host.units, host.line, toolchain, cache);
      return host;
    } catch (const Failure& failure) {
      more = project.SourcesFor(failure.what());
      std::erase_if(more, [&](const Path& source) { return seen.contains(source); });
      if (more.empty()) throw;
    }
  }
}

template <typename Function>
Function* Load(const HostCode& host, const char* name) {
  void* library = dlopen((host.library.directory / kProgramFile).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw Failure(kExitCompileError, fmt::format("belay: cannot load the host code: {}\n", dlerror()));
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// A name for generated text. Findings leave out frames under belay's headers, which the rewriter does not know by this
// spelling.
std::string HiddenFile(const CommandLine& line) {
  return "/." + fs::weakly_canonical(Toolchain(line).include_directory() / "belay/op/generated").string();
}

// The project's kernel becomes an ordinary device function, as it does in the vendor's build. The rewriter completes
// belay_key_arguments.
constexpr const char* kVariant = R"(#define BELAY_VARIANT
#define TILING_KEY_VAR {key}ULL
{macros}#include "belay/op/kernel.h"
#include "kernel_tiling/kernel_tiling.h"
{structures}#undef __global__
#define __global__ __aicore__ inline
#include "{file}"
#undef __global__
#line 1 "{hidden}"
namespace belay_variant {{
__global__ void {name}(::belay::op::KernelArguments belay_arguments) {{
  ::belay::op::Enter([](auto... belay_pointers) -> decltype(::{name} belay_key_arguments(belay_pointers...)) {{
    ::{name} belay_key_arguments(belay_pointers...);
  }}, belay_arguments, ::std::make_index_sequence<{pointers}>());
}}
}}
extern "C" __attribute__((visibility("default"))) void belay_launch(uint32_t belay_blocks, void* belay_stream,
    const ::belay::op::KernelArguments* belay_arguments) {{
  belay_variant::{name}<<<belay_blocks, nullptr, belay_stream>>>(*belay_arguments);
}}
)";

}  // namespace

int RunOperator(const CommandLine& line, const Cache& cache) {
  const Project project(line.projects[0], *line.soc);
  const HostCode host = BuildHost(line, project, cache);
  cache.Trim();
  OpRequest request = line.request;
  request.builder = BuilderOf(line, project);
  request.verbose = line.verbose;
  for (const auto& [name, value] : line.environment) setenv(name.c_str(), value.c_str(), 1);
  return Load<decltype(belay_op_run)>(host, "belay_op_run")(&request);
}

void BuildVariant(const CommandLine& line, const Cache& cache) {
  enum { kType, kFunction, kStem, kKey, kPointers, kMacros, kStructures, kWords };
  const Strings& words = line.program_arguments;
  if (words.size() != kKey && words.size() != kWords)
    throw Failure::Usage("this command is for libbelay; see belay op --help");
  const Project project(line.projects[0], *line.soc);
  // Where the caller stands has no bearing on what is built.
  fs::current_path("/");
  const Project::Kernel kernel = project.FindKernel(words[kType], words[kFunction], words[kStem]);
  if (words.size() == kKey) return fmt::print("{}", project.UsesCube(kernel) ? "cube" : "vector");
  CommandLine part = LineFor(line, project.IncludeDirectories(cache));
  part.tiling_key = std::stoull(words[kKey]);
  const Toolchain toolchain(part);
  const std::string text = fmt::format(kVariant, fmt::arg("key", *part.tiling_key), fmt::arg("macros", words[kMacros]),
                                       fmt::arg("structures", words[kStructures]),
                                       fmt::arg("file", kernel.file.string()), fmt::arg("hidden", HiddenFile(part)),
                                       fmt::arg("name", kernel.name), fmt::arg("pointers", words[kPointers]));
  const Entry source = cache.Obtain(Hash(text), [&](const Path& directory) {
    WriteFile(directory / "variant.asc", text);
    return Strings();
  });
  part.sources = {{source.directory / "variant.asc", true}};
  const Entry library = Link(CompileAll(part, toolchain, cache), part, toolchain, cache);
  cache.Trim();
  fmt::print("{}", (library.directory / kProgramFile).string());
}

std::vector<Entry> AddProjects(CommandLine& line, const Cache& cache) {
  const CommandLine original = line;
  // A unit test that brings its own tiling structures forces their header.
  const bool has_structures = std::ranges::count(line.preprocessor_flags, "-include") > 0;
  std::vector<Entry> units;
  for (const Path& directory : original.projects) {
    const Project project(directory, *line.soc);
    HostCode host = BuildHost(original, project, cache);
    OpRequest request = {.type = line.request.type, .builder = BuilderOf(original, project)};
    const Entry generated =
        cache.Obtain(Hash(Strings{host.library.id(), request.builder, request.type}), [&](const Path& place) {
          request.directory = place;
          Load<decltype(belay_op_generate)>(host, "belay_op_generate")(&request);
          WriteFile(place / kInterfaceSource,
                    fmt::format("#line 1 \"{}\"\n{}", HiddenFile(host.line), ReadFile(place / kInterfaceSource)));
          return Strings();
        });
    host.line.sources = {{generated.directory / kInterfaceSource, false}};
    units.insert(units.end(), host.units.begin(), host.units.end());
    units.push_back(CompileAll(host.line, Toolchain(host.line), cache)[0]);
    AddIncludes(line, Strings{generated.directory} + project.IncludeDirectories(cache));
    if (!has_structures && original.projects.size() == 1 && fs::file_size(generated.directory / kTilingHeader) > 0)
      line.preprocessor_flags.insert(line.preprocessor_flags.end(), {"-include", generated.directory / kTilingHeader});
  }
  return units;
}

}  // namespace belay::driver
