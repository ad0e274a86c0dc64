// Most sources are compiled once, for the host and all cores alike. One whose text depends on the kind of core, or
// whose kernels follow raw pointers, is also compiled for the cores, into objects whose symbols are then made private.
#include "driver/unit.h"

#include <future>
#include <set>

#include "driver/diagnosis.h"
#include "driver/object_file.h"
#include "driver/prelude.h"
#include "driver/rewriter.h"

namespace belay::driver {
namespace {

class Unit {
 public:
  Unit(const Source& source, const CommandLine& line, const Toolchain& toolchain, Prelude prelude, Path directory)
      : source_(source),
        line_(line),
        toolchain_(toolchain),
        prelude_(std::move(prelude)),
        directory_(std::move(directory)),
        libraries_{std::filesystem::weakly_canonical(toolchain.include_directory()) / "", "/usr/include/c++/",
                   "/usr/lib/gcc/", "/usr/lib/llvm", "/usr/lib/clang/"} {}

  Strings Build() {
    const std::map<Pass, std::string> texts = ChoosePasses();
    // Two libraries in one process may differ only in their device code.
    std::string unit = toolchain_.identity() + (needs_.watched_pointers ? " watched" : "");
    for (const auto& [pass, text] : texts) unit = Hash(Strings{unit, Hash(text)});
    std::vector<std::future<std::string>> passes;
    Strings objects;
    for (const auto& [pass, text] : texts) {
      objects.push_back(texts.size() == 1 ? directory_ / kObjectFile : FileOf(pass, "o"));
      passes.push_back(
          std::async(std::launch::async, &Unit::Compile, this, pass, std::cref(text), unit, objects.back()));
    }
    std::set<std::string> seen;
    for (auto& pass : passes) {
      if (std::string warnings = pass.get(); seen.insert(warnings).second) warnings_ += warnings;
    }
    if (texts.size() > 1) {
      toolchain_.Run(Strings{"ld", "-r", "-o", directory_ / kObjectFile} + objects);
      for (const Path object : objects) std::filesystem::remove(object);
    }
    WriteFile(directory_ / kWarningsFile, warnings_);
    return {inputs_.begin(), inputs_.end()};
  }

 private:
  Path FileOf(Pass pass, std::string_view extension) const {
    return directory_ / fmt::format("pass{}.{}", Index(pass), extension);
  }

  // In an operator's kernel and in the vendor's debug mode, no text is compiled without the device's macros.
  bool IsAllForDevice() const {
    return line_.tiling_key || std::ranges::any_of(line_.preprocessor_flags, [](const std::string& flag) {
             return flag.starts_with("ASCENDC_CPU_DEBUG");
           });
  }

  // Returns the text and the warnings.
  std::pair<std::string, std::string> Preprocess(Pass pass) const {
    const Path output = FileOf(pass, "text");
    const Pass macros = pass == Pass::kHost && IsAllForDevice() ? Pass::kVector : pass;
    std::string warnings =
        toolchain_.Run(toolchain_.Compile() + prelude_.preprocessor_flags + line_.preprocessor_flags +
                       toolchain_.OwnHeaders() + toolchain_.PassMacros(macros) +
                       Strings{"-include", "belay/isa/at_start.h", "-xc++", "-E", source_.path, "-o", output});
    std::string text = ReadFile(output);
    std::filesystem::remove(output);
    return {std::move(text), std::move(warnings)};
  }

  // Notes what the text was made from, and what it needs.
  void Study(const std::string& text) {
    const Tokens tokens(text, libraries_);
    const Needs found = Survey(tokens, line_.tiling_key);
    for (bool Needs::*need : {&Needs::has_device_code, &Needs::may_run_on_cube, &Needs::may_run_on_vector,
                              &Needs::constant_core_type, &Needs::watched_pointers}) {
      needs_.*need = needs_.*need || found.*need;
    }
    for (const std::string& file : tokens.Files()) {
      const bool in_prelude = prelude_.precompiled && Path(file).parent_path() == prelude_.precompiled->directory;
      if (in_prelude || !inputs_.insert(file).second || file.starts_with("/usr/include/") ||
          std::ranges::any_of(libraries_, [&](const std::string& library) { return file.starts_with(library); }) ||
          !std::filesystem::is_regular_file(file)) {
        continue;
      }
      const std::string contents = ReadFile(file);
      CheckEncoding(file, contents);
      mentions_pass_macro_ = mentions_pass_macro_ || MentionsPassMacro(contents);
      inputs_.insert(Path(file).parent_path() / "./");
      for (const char* unstable : {"__has_include", "__TIME", "__DATE__"}) {
        if (contents.find(unstable) != std::string::npos) inputs_.emplace(Cache::kVolatile);
      }
    }
  }

  std::map<Pass, std::string> ChoosePasses() {
    for (const Path directory : line_.include_directories) inputs_.insert(directory / "./");
    if (prelude_.precompiled) inputs_.insert(prelude_.precompiled->inputs.begin(), prelude_.precompiled->inputs.end());
    std::string host;
    std::tie(host, warnings_) = Preprocess(Pass::kHost);
    Study(host);

    // What the host's text says of the kernels' kinds holds for all the passes.
    const bool unsure = !needs_.has_device_code;
    std::map<Pass, std::string> texts;
    if (needs_.may_run_on_cube || unsure) texts[Pass::kCube] = host;
    if (needs_.may_run_on_vector || unsure) texts[Pass::kVector] = host;
    if (line_.only_kind && texts.size() == 2 && !needs_.declares_kind) {
      texts.erase(line_.only_kind == CoreKind::kCube ? Pass::kVector : Pass::kCube);
    }
    if (mentions_pass_macro_) {
      std::map<Pass, std::future<std::pair<std::string, std::string>>> pending;
      for (const auto& [pass, text] : texts) {
        if (pass == Pass::kVector && IsAllForDevice()) continue;
        pending[pass] = std::async(std::launch::async, &Unit::Preprocess, this, pass);
      }
      for (auto& [pass, result] : pending) Study(texts[pass] = result.get().first);
    }

    needs_.watched_pointers = needs_.watched_pointers || line_.watch_pointers;
    device_text_differs_ = std::ranges::any_of(texts, [&](const auto& entry) { return !SameCode(entry.second, host); });
    if (!needs_.has_device_code || (!device_text_differs_ && !needs_.constant_core_type && !needs_.watched_pointers))
      return {{Pass::kOnly, std::move(host)}};
    if (texts.size() == 2 && !needs_.constant_core_type && SameCode(texts[Pass::kCube], texts[Pass::kVector])) {
      texts = {{Pass::kDevice, std::move(texts[Pass::kVector])}};
    }
    texts[Pass::kHost] = std::move(host);
    return texts;
  }

  bool SameCode(const std::string& a, const std::string& b) const {
    if (a == b) return true;
    const Tokens left(a, libraries_);
    const Tokens right(b, libraries_);
    return left.Spell({0, left.size()}) == right.Spell({0, right.size()});
  }

  std::string Compile(Pass pass, const std::string& text, const std::string& unit, const std::string& object) const {
    const bool device = pass > Pass::kHost;
    std::string code = Rewrite(Tokens(text, libraries_),
                               {pass, unit, std::string(line_.soc->name), line_.auto_sync, device_text_differs_,
                                line_.only_kind, line_.exports.has_value(), line_.tiling_key, IsAllForDevice()});
    if (line_.exports && source_.path == line_.sources[0].path) code += "\n# 1 \"<python>\"\n" + *line_.exports + "\n";
    if (line_.soc_is_chosen && !device) {
      code += fmt::format(
          "\n# 1 \"<belay>\" 3\nnamespace belay {{ __attribute__((visibility(\"default\"))) void ChooseSoc(const "
          "char*); }}\n"
          "__attribute__((constructor(102))) static void belay_choose_soc() {{ belay::ChooseSoc(\"{}\"); }}\n",
          line_.soc->name);
    }
    const Path input = FileOf(pass, "ii");
    WriteFile(input, code);
    // The host's pass has lost its kernels' bodies, so what only they use looks unused.
    const Strings quiet = pass == Pass::kHost ? Strings{"-Wno-unused"} : Strings{};
    std::string warnings =
        toolchain_.Run(toolchain_.Compile() + prelude_.compiler_flags + quiet +
                       (device && needs_.watched_pointers ? toolchain_.Instrumentation() : Strings{}) +
                       Strings{"-pipe", "-c", input, "-o", object});
    std::filesystem::remove(input);
    if (pass != Pass::kHost) RecordKernelUses(object);
    if (device) MakePrivate(object);
    return warnings;
  }

  // Only the registrations, which have a priority, run at start-up; the program's own initialisers run once, on the
  // host.
  void MakePrivate(const std::string& object) const {
    const std::string ungrouped = object + ".ungrouped";
    toolchain_.Run({"ld", "-r", "--force-group-allocation", "-o", ungrouped, object});
    Strings command = {"objcopy", "--keep-global-symbol=belay_nothing", "-R", ".init_array", "-R", ".fini_array"};
    for (const std::string& symbol : needs_.watched_pointers ? UndefinedSymbols(ungrouped) : Strings{}) {
      constexpr std::string_view kHookPrefix = "__tsan_";
      const bool hook = symbol.starts_with(kHookPrefix);
      if (!hook && symbol != "memcpy" && symbol != "memmove" && symbol != "memset") continue;
      command.push_back(
          fmt::format("--redefine-sym={}=belay_hook_{}", symbol, symbol.substr(hook ? kHookPrefix.size() : 0)));
    }
    toolchain_.Run(command + Strings{ungrouped, object});
    std::filesystem::remove(ungrouped);
  }

  const Source& source_;
  const CommandLine& line_;
  const Toolchain& toolchain_;
  const Prelude prelude_;
  const Path directory_;
  const Strings libraries_;  // headers that need no rewriting; belay's come first

  Needs needs_;
  bool mentions_pass_macro_ = false;
  bool device_text_differs_ = false;
  std::set<std::string> inputs_;
  std::string warnings_;
};

// Precompiled headers come first, so they can clash with a name that the user declares before including them.
bool MayBeOrderOfHeaders(std::string_view errors) {
  return std::ranges::any_of(std::array{"ambiguous", "redecl", "redefin", "conflict", "PCH", "precompiled"},
                             [&](const char* word) { return errors.find(word) != std::string_view::npos; });
}

}  // namespace

Entry CompileUnit(const Source& source, const CommandLine& line, const Toolchain& toolchain, const Cache& cache) {
  const std::string key =
      Hash(Strings{"unit", toolchain.identity(), std::filesystem::current_path(), source.path,
                   line.exports && source.path == line.sources[0].path ? *line.exports : "",
                   fmt::format("{} {} {} {} {} {}", source.in_dialect, line.soc->name, line.soc_is_chosen,
                               line.only_kind ? Index(*line.only_kind) : -1, line.auto_sync, line.watch_pointers)} +
           line.preprocessor_flags);
  return cache.Obtain(key, [&](const Path& directory) {
    const Prelude prelude = PrecompiledPrelude(source, line, toolchain, cache);
    try {
      return Unit(source, line, toolchain, prelude, directory).Build();
    } catch (const Failure& failure) {
      if (!prelude.precompiled || !MayBeOrderOfHeaders(failure.what())) throw;
      return Unit(source, line, toolchain, PlainPrelude(source, line, toolchain), directory).Build();
    }
  });
}

}  // namespace belay::driver
