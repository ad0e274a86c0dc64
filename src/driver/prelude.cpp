// Reads a source's #include lines without preprocessing it. Only unconditional includes of headers that no macro of the
// user's can change are precompiled, so a program means the same either way.
#include "driver/prelude.h"

#include <future>
#include <set>

#include "belay/tiling/codes.h"
#include "driver/diagnosis.h"
#include "driver/tokens.h"

namespace belay::driver {
namespace {

constexpr const char* kBuiltins = "belay/cce/builtins.h";
constexpr const char* kOperatorHost = "belay/op/host.h";
constexpr const char* kHostTiling = "belay/tiling/matmul_tiling.h";
constexpr const char* kVariant = "belay/op/kernel.h";
constexpr const char* kUnitTest = "belay/op/cpu_debug.h";

bool SteersLibraryHeaders(std::string_view macro) {
  return macro.starts_with("_GLIBCXX") || macro.starts_with("_LIBCPP") || macro.starts_with("__STDC") ||
         macro.starts_with("__PTO") || macro.starts_with("GTEST_") || macro.starts_with("_FILE_OFFSET") ||
         macro.starts_with("_TIME_BITS") || macro.starts_with("private") || macro.starts_with("protected") ||
         macro.starts_with("NDEBUG") || (macro.starts_with('_') && macro.find("_SOURCE") != std::string_view::npos);
}

std::string_view TakeWord(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(" \t\r(<\""));
  line.remove_prefix(word.size());
  return word;
}

class Scan {
 public:
  Scan(const Source& source, const CommandLine& line, const Toolchain& toolchain)
      : line_(line), own_(toolchain.include_directory()), in_dialect_(source.in_dialect) {
    Read(source.path, true, 0);
    if (in_dialect_) headers_.insert(kBuiltins);
  }

  bool in_dialect() const { return in_dialect_; }
  // The sources of operator projects are many and alike, so they share a few sets.
  Strings headers() const {
    if (steered_) return {};
    if (headers_.contains(kOperatorHost) && !in_dialect_ && !headers_.contains("gtest/gtest.h")) return {kOperatorHost};
    Strings names(headers_.begin(), headers_.end());
    if (headers_.contains(kVariant) || headers_.contains(kUnitTest)) {
      std::erase_if(names, [](const std::string& name) { return name.find('/') == std::string::npos; });
    }
    return names;
  }

  // A kernel compares ORIG_DTYPE_* and FORMAT_* with these in #if. Host code has enumerators of the same names.
  Strings CodeMacros() const {
    const bool wanted = line_.tiling_key || std::ranges::any_of(line_.preprocessor_flags, [](const std::string& flag) {
                          return flag.starts_with("ORIG_DTYPE_");
                        });
    if (!wanted || !in_dialect_ || headers_.contains(kOperatorHost) || headers_.contains(kHostTiling)) return {};
#define BELAY_TYPE(name, code) std::string("-DDT_" #name "=" #code),
#define BELAY_FORMAT(name, code) std::string("-DFORMAT_" #name "=" #code),
    return {BELAY_DATA_TYPES(BELAY_TYPE) BELAY_FORMATS(BELAY_FORMAT)};
#undef BELAY_TYPE
#undef BELAY_FORMAT
  }

 private:
  void Read(const Path& file, bool certain, int nesting) {
    constexpr int kDeepestInclude = 200;
    if (nesting > kDeepestInclude || !seen_.insert(std::filesystem::weakly_canonical(file)).second) return;
    const std::string text = ReadFile(file);
    CheckEncoding(file, text);
    for (const char* keyword : {"__global__", "__aicore__", "<<<"})
      in_dialect_ = in_dialect_ || text.find(keyword) != std::string::npos;
    int depth = 0;
    int directives = 0;
    int guard_depth = 0;
    bool in_comment = false;
    for (const std::string& whole : SplitOn(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text, '\n')) {
      const size_t opened = whole.rfind("/*");
      const size_t closed = whole.rfind("*/");
      const bool commented = in_comment;
      if (opened != closed)
        in_comment = closed == std::string::npos || (opened != std::string::npos && opened > closed);
      const size_t start = whole.find_first_not_of(" \t");
      if (commented || start == std::string::npos || whole[start] != '#') continue;
      std::string_view rest = std::string_view(whole).substr(start + 1);
      const std::string_view directive = TakeWord(rest);
      if (directives++ == 0 && directive == "ifndef" && nesting > 0) guard_depth = 1;
      if (directive.starts_with("if")) ++depth;
      if (directive == "endif") --depth;
      if (directive == "define") steered_ = steered_ || SteersLibraryHeaders(TakeWord(rest));
      if (directive == "include") Include(file, rest, certain && depth <= guard_depth, nesting);
    }
  }

  void Include(const Path& from, std::string_view rest, bool certain, int nesting) {
    const size_t open = rest.find_first_of("<\"");
    if (open == std::string_view::npos) return;
    const std::string name(rest.substr(open + 1, rest.find_first_of(">\"", open + 1) - open - 1));
    const Strings own_directory = rest[open] == '"' ? Strings{from.parent_path()} : Strings{};
    for (const Path directory : own_directory + line_.include_directories + Strings{own_ / "compat"}) {
      std::error_code missing;
      if (is_regular_file(directory / name, missing)) return Read(directory / name, certain, nesting + 1);
    }
    const bool standard = name.find_first_of("./") == std::string::npos && name != "cassert";
    if (certain && (standard || name.starts_with("belay/") || name == "gtest/gtest.h" || name == "gmock/gmock.h"))
      headers_.insert(name);
  }

  const CommandLine& line_;
  Path own_;
  bool in_dialect_;
  bool steered_ = false;
  std::set<Path> seen_;
  std::set<std::string> headers_;
};

Prelude Plain(const Scan& scan) {
  return {scan.in_dialect() ? Strings{"-include", kBuiltins} + scan.CodeMacros() : Strings{}, {}, std::nullopt};
}

}  // namespace

Prelude PlainPrelude(const Source& source, const CommandLine& line, const Toolchain& toolchain) {
  return Plain(Scan(source, line, toolchain));
}

Prelude PrecompiledPrelude(const Source& source, const CommandLine& line, const Toolchain& toolchain,
                           const Cache& cache) {
  const Scan scan(source, line, toolchain);
  const Strings headers = scan.headers();
  Strings macros;
  for (size_t i = 0; i < line.preprocessor_flags.size(); i += 2) {
    const std::string& option = line.preprocessor_flags[i];
    const std::string& value = line.preprocessor_flags[i + 1];
    if ((option == "-D" || option == "-U") && SteersLibraryHeaders(value)) macros.push_back(option + value);
  }
  const std::string key = Hash(Strings{"prelude", toolchain.identity()} + headers + macros);
  // A batch build may never meet this set of headers again; someone who runs a program will edit it and run it again.
  if (headers.empty() || (!cache.WasWanted(key) && !line.runs)) return Plain(scan);
  const auto precompile = [&](const Path& directory) {
    const Path header = directory / "prelude.h";
    WriteFile(header, fmt::format("#include <{}>\n", fmt::join(headers, ">\n#include <")));
    Strings included;
    for (const std::string& name : headers) included = included + Strings{"-include", name};
    const Strings compile = toolchain.Compile() + toolchain.OwnHeaders() + macros;
    // The entry is renamed when it is complete, and clang would miss the header at its first path.
    const Strings input =
        toolchain.is_clang() ? Strings{"-fpch-instantiate-templates", "-"} + included : Strings{header};
    auto listing = std::async([&] { return toolchain.Run(compile + Strings{"-xc++", "-E", "-w", header}); });
    toolchain.Run(compile +
                  Strings{"-xc++-header", "-o", directory / (toolchain.is_clang() ? "clang.pch" : "prelude.h.gch")} +
                  input);
    const std::string text = listing.get();
    Strings inputs = Tokens(text, Strings{""}).Files();
    std::erase(inputs, header);
    return inputs;
  };
  try {
    const Entry entry = cache.Obtain(key, precompile);
    const Path header = entry.directory / "prelude.h";
    if (!toolchain.is_clang()) return {Strings{"-include", header, "-fpch-preprocess"} + scan.CodeMacros(), {}, entry};
    return {Strings{"-imacros", header} + scan.CodeMacros(),
            {"-Xclang", "-fno-validate-pch", "-Xclang", "-include-pch", "-Xclang", entry.directory / "clang.pch"},
            entry};
  } catch (const Failure&) {
    return Plain(scan);  // the compiler will say what is wrong at the user's own line
  }
}

}  // namespace belay::driver
