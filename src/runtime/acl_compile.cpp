// Kernels that a program compiles and loads as it runs. The command builds each source into a library with exports,
// as for Python, and a binary is that library behind a line that gives its size.
#include <dlfcn.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <list>
#include <map>
#include <set>
#include <sstream>

#include "acl/acl_rt_compile.h"
#include "belay/isa/launch.h"
#include "isa/exit_status.h"
#include "isa/shell.h"
#include "runtime/acl_call.h"
#include "runtime/caller.h"
#include "runtime/options.h"

namespace belay::runtime {
namespace {

namespace fs = std::filesystem;

template <typename... Args>
void Demand(bool holds, aclError code, fmt::format_string<Args...> reason, Args&&... args) {
  if (!holds) throw Refusal{code, report::Kind::kOperand, fmt::format(reason, std::forward<Args>(args)...)};
}

template <typename T>
T* Given(T* pointer) {
  Demand(pointer != nullptr, ACL_ERROR_RTC_INVALID_INPUT, "has a null pointer");
  return pointer;
}

class Folder {
 public:
  Folder() {
    std::error_code none;
    path_ = fs::temp_directory_path(none) / "belay-XXXXXX";
    Demand(!none && mkdtemp(path_.data()) != nullptr, ACL_ERROR_RTC_FAILURE, "cannot make a temporary folder");
  }
  Folder(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const fs::path& name) const { return path_ / name; }

  fs::path Write(const fs::path& name, std::string_view text) const {
    Demand(name.is_relative() && !name.lexically_normal().native().starts_with("../"), ACL_ERROR_RTC_INVALID_INPUT,
           "has the name {}, which leads out of the program's own files", name.native());
    const fs::path path = *this / name.lexically_normal();
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    Demand((std::ofstream(path, std::ios::binary) << text).flush().good(), ACL_ERROR_RTC_FAILURE, "cannot write {}",
           path.native());
    return path;
  }

  std::string Read(const fs::path& name) const {
    return (std::ostringstream() << std::ifstream(*this / name, std::ios::binary).rdbuf()).str();
  }

 private:
  std::string path_;
};

struct Program {
  Folder folder;  // findings quote the source from here
  fs::path source;
  std::map<std::string, std::string, std::less<>> lowered_names;
  std::string log;
  std::string binary;
};

using Kernels = std::vector<Export>;

struct State {
  std::mutex mutex;
  std::list<Program> programs;
  std::list<Kernels> loaded;
  std::map<std::string, Kernels, std::less<>> libraries;  // by binary; they stay, since findings point into them
};

State& Shared() {
  static State state;
  return state;
}

template <typename Body>
aclError Locked(const char* call, Body body) {
  return Serve(call, [&] {
    const std::lock_guard lock(Shared().mutex);
    return body(Shared());
  });
}

template <typename T>
auto Find(std::list<T>& list, const void* handle, aclError code) {
  const auto found = std::ranges::find_if(list, [&](const T& each) { return &each == handle; });
  Demand(found != list.end(), code, "has a handle that was never made or is already released");
  return found;
}

template <typename Body>
aclError WithProgram(const char* call, aclrtcProg handle, Body body) {
  return Locked(call, [&](State& state) { return body(*Find(state.programs, handle, ACL_ERROR_RTC_INVALID_PROG)); });
}

std::string Heading(size_t library_bytes) { return fmt::format("belay kernels {:016x}\n", library_bytes); }

// Null if it is not one of belay's.
const Kernels* Load(std::string_view binary) {
  auto& libraries = Shared().libraries;
  if (const auto found = libraries.find(binary); found != libraries.end()) return &found->second;
  const std::string_view library = binary.substr(std::min(binary.size(), Heading(0).size()));
  if (!binary.starts_with(Heading(library.size()))) return nullptr;
  try {
    return &libraries.emplace(binary, LoadExports(Folder().Write("kernels.so", library))).first->second;
  } catch (const std::runtime_error& error) {
    throw Refusal{ACL_ERROR_RTC_LINKING, report::Kind::kOperand, fmt::format("cannot load: {}", error.what())};
  }
}

// A static kernel has no symbol to go by.
std::string SymbolOf(const Export& kernel) {
  Dl_info found = {};
  const auto* address = reinterpret_cast<const void*>(kernel.function);
  return dladdr(address, &found) != 0 && found.dli_saddr == address ? found.dli_sname : kernel.name;
}

std::string CommandFor(const Program& program, std::span<const char*> options) {
  Dl_info library = {};
  dladdr(reinterpret_cast<const void*>(&CommandFor), &library);
  std::string exports = "--exports=\n# 1 \"<name expression>\"\n";
  for (int number = 0; const auto& [expression, lowered] : program.lowered_names) {
    exports += fmt::format(
        "static const ::belay::Exported belay_named{0}(::belay::Export{{\"\", R\"belay({1})belay\", "
        "\"\"}}, {1});\n",
        number++, expression);
  }
  std::vector<std::string> words = {fs::weakly_canonical(library.dli_fname).parent_path() / "../bin/belay",
                                    "cc",
                                    "-shared",
                                    exports,
                                    program.source,
                                    "-I",
                                    program.source.parent_path(),
                                    "-o",
                                    program.folder / "kernels.so"};
  for (const char* option : options) words.emplace_back(Given(option));
  // Options that name only the architecture of the process's chip must not change the chip.
  const bool other_chip = std::ranges::any_of(words, [](const std::string& word) {
    return word.starts_with("--soc") ||
           (word.starts_with("--npu-arch=") && !word.ends_with(std::to_string(Index(ProcessSoc().arch))));
  });
  if (!other_chip) words.push_back(fmt::format("--soc={}", ProcessSoc().name));
  std::ranges::transform(words, words.begin(), ForShell);
  return fmt::format("{} > {} 2>&1", fmt::join(words, " "), ForShell((program.folder / "log").native()));
}

// A source that does not compile is the program's to handle, and no finding.
aclError Compile(const char* call, Program& program, std::span<const char*> options) {
  const int result = std::system(CommandFor(program, options).c_str());
  const int status = WIFEXITED(result) ? WEXITSTATUS(result) : -1;
  program.log = program.folder.Read("log");
  program.binary.clear();
  if (status == kExitUnsupported) {
    fmt::print(stderr, "{}", program.log);
    Lack({call}, "of this source");
  }
  if (status != 0) {
    return NoteError(status == kExitUsage          ? ACL_ERROR_RTC_INVALID_OPTION
                     : status == kExitCompileError ? ACL_ERROR_RTC_COMPILATION
                                                   : ACL_ERROR_RTC_FAILURE,
                     program.log);
  }
  const std::string library = program.folder.Read("kernels.so");
  program.binary = Heading(library.size()) + library;
  return ACL_SUCCESS;
}

const std::string& BinaryOf(const Program& program) {
  Demand(!program.binary.empty(), ACL_ERROR_RTC_INVALID_PROG, "has a program that is not compiled");
  return program.binary;
}

}  // namespace
}  // namespace belay::runtime

using namespace belay::runtime;

aclError aclrtcCreateProg(aclrtcProg* prog, const char* src, const char* name, int numHeaders, const char** headers,
                          const char** includeNames) {
  return Locked(__func__, [&](State& state) {
    Demand(numHeaders >= 0, ACL_ERROR_RTC_INVALID_INPUT, "has {} headers", numHeaders);
    std::list<Program> made(1);
    fs::path file = fs::path(name != nullptr ? name : "").filename();
    file = (file.empty() ? "default_program" : file.native()) + (file.extension() == ".asc" ? "" : ".asc");
    made.front().source = made.front().folder.Write("source" / file, Given(src));
    for (int i = 0; i < numHeaders; ++i)
      made.front().folder.Write(fs::path("source") / Given(Given(includeNames)[i]), Given(Given(headers)[i]));
    *Given(prog) = &made.front();
    state.programs.splice(state.programs.end(), made);
  });
}

aclError aclrtcDestroyProg(aclrtcProg* prog) {
  return Locked(__func__, [&](State& state) {
    state.programs.erase(Find(state.programs, *Given(prog), ACL_ERROR_RTC_INVALID_PROG));
    *prog = nullptr;
  });
}

aclError aclrtcAddNameExpr(aclrtcProg prog, const char* nameExpression) {
  return WithProgram(__func__, prog, [&](Program& program) {
    Demand(program.binary.empty(), ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION, "comes after aclrtcCompileProg");
    program.lowered_names.try_emplace(Given(nameExpression));
  });
}

aclError aclrtcCompileProg(aclrtcProg prog, int numOptions, const char** options) {
  return WithProgram(__func__, prog, [&, call = __func__](Program& program) {
    Demand(numOptions >= 0, ACL_ERROR_RTC_INVALID_INPUT, "has {} options", numOptions);
    return Compile(call, program, {numOptions > 0 ? Given(options) : nullptr, static_cast<size_t>(numOptions)});
  });
}

// The size counts the zero at the end.
aclError aclrtcGetCompileLogSize(aclrtcProg prog, size_t* logSizeRet) {
  return WithProgram(__func__, prog, [&](Program& program) { *Given(logSizeRet) = program.log.size() + 1; });
}

aclError aclrtcGetCompileLog(aclrtcProg prog, char* log) {
  return WithProgram(__func__, prog,
                     [&](Program& program) { std::copy_n(program.log.c_str(), program.log.size() + 1, Given(log)); });
}

aclError aclrtcGetBinDataSize(aclrtcProg prog, size_t* binDataSizeRet) {
  return WithProgram(__func__, prog, [&](Program& program) { *Given(binDataSizeRet) = BinaryOf(program).size(); });
}

aclError aclrtcGetBinData(aclrtcProg prog, char* binData) {
  return WithProgram(__func__, prog, [&](Program& program) { std::ranges::copy(BinaryOf(program), Given(binData)); });
}

aclError aclrtcGetLoweredName(aclrtcProg prog, const char* nameExpression, const char** loweredName) {
  return WithProgram(__func__, prog, [&](Program& program) {
    Demand(!program.binary.empty(), ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION,
           "comes before aclrtcCompileProg");
    const auto found = program.lowered_names.find(Given(nameExpression));
    Demand(found != program.lowered_names.end(), ACL_ERROR_RTC_NAME_EXPR_NOT_VALID,
           "has '{}', which aclrtcAddNameExpr was not given", nameExpression);
    for (const belay::Export& kernel : *Load(program.binary)) {
      if (found->second.empty() && kernel.function != nullptr && found->first == kernel.name)
        found->second = SymbolOf(kernel);
    }
    *Given(loweredName) = found->second.c_str();
  });
}

aclError aclrtBinaryLoadFromData(const void* data, size_t length, const aclrtBinaryLoadOptions* /*options*/,
                                 aclrtBinHandle* binHandle) {
  return Locked(__func__, [&, call = __func__](State& state) {
    Require(data != nullptr, "has no data");
    const Kernels* kernels = Load({static_cast<const char*>(data), length});
    if (kernels == nullptr) belay::Lack({call}, "of anything but the whole result of aclrtcGetBinData");
    Output(binHandle) = &state.loaded.emplace_back(*kernels);
  });
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle) {
  return Locked(__func__,
                [&](State& state) { state.loaded.erase(Find(state.loaded, binHandle, ACL_ERROR_INVALID_PARAM)); });
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binHandle, const char* kernelName, aclrtFuncHandle* funcHandle) {
  return Locked(__func__, [&](State& state) {
    Require(kernelName != nullptr, "has no name");
    Kernels& kernels = *Find(state.loaded, binHandle, ACL_ERROR_INVALID_PARAM);
    const auto found = std::ranges::find_if(kernels, [&](const belay::Export& kernel) {
      return kernel.function != nullptr && SymbolOf(kernel) == kernelName;
    });
    Require(found != kernels.end(), "finds no kernel {}; one that is not extern \"C\" goes by its lowered name",
            kernelName);
    Output(funcHandle) = &*found;
  });
}

aclError aclrtLaunchKernelWithArgsArray(void* func, uint32_t numBlocks, aclrtStream stream, aclrtLaunchKernelCfg* cfg,
                                        void** args) {
  if (cfg != nullptr) belay::Lack({__func__}, "with a configuration");
  belay::Export kernel = {};
  const aclError status = Locked(__func__, [&](State& state) {
    for (const Kernels& kernels : state.loaded) {
      for (const belay::Export& each : kernels) kernel = &each == func ? each : kernel;
    }
    Require(kernel.function != nullptr, "has a function that is not from aclrtBinaryGetFunction, or is unloaded");
    Require(kernel.count == 0 || (args != nullptr && std::count(args, args + kernel.count, nullptr) == 0),
            "needs a pointer to each of the kernel's {} arguments", kernel.count);
    StreamOf(stream);
  });
  if (status != ACL_SUCCESS) return status;
  const belay::ConfigureLaunch configuration(numBlocks, 0, stream);
  kernel.call(kernel.function, args, nullptr);
  return ACL_SUCCESS;
}
