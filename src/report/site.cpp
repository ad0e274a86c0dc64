#include "report/site.h"

#include <backtrace.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

namespace {

thread_local const link_map* only_module = nullptr;

}  // namespace

// libbacktrace reads every module that is loaded when it is first asked, and never another. The linker sends its
// search here, so that each module gets a state of its own, when it is first needed.
using VisitModule = int (*)(dl_phdr_info* module, size_t size, void* data);
extern "C" int __real_dl_iterate_phdr(VisitModule visit, void* data);
extern "C" int __wrap_dl_iterate_phdr(VisitModule visit, void* data) {
  if (only_module == nullptr) return __real_dl_iterate_phdr(visit, data);
  std::pair wrapped(visit, data);
  return __real_dl_iterate_phdr(
      [](dl_phdr_info* module, size_t size, void* inner) {
        const auto [visit, data] = *static_cast<decltype(wrapped)*>(inner);
        return module->dlpi_addr == only_module->l_addr ? visit(module, size, data) : 0;
      },
      &wrapped);
}

namespace belay::report {
namespace {

void Ignore(void* /*data*/, const char* /*message*/, int /*error*/) {}

// Null if the address is in no module.
backtrace_state* LineTables(uintptr_t pc) {
  static std::mutex mutex;
  static auto& states = *new std::map<const link_map*, backtrace_state*>;
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(reinterpret_cast<void*>(pc), &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0)
    return nullptr;
  const std::lock_guard lock(mutex);
  backtrace_state*& state = states[module];
  if (state != nullptr) return state;
  state = backtrace_create_state(*module->l_name != '\0' ? module->l_name : nullptr, 1, Ignore, nullptr);
  only_module = module;
  backtrace_pcinfo(
      state, pc, [](void*, uintptr_t, const char*, int, const char*) { return 1; }, Ignore, nullptr);
  only_module = nullptr;
  return state;
}

std::filesystem::path ModuleOf(uintptr_t pc) {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(pc), &info) != 0 ? info.dli_fname : "";
}

const std::filesystem::path& OwnModule() {
  static const auto& path = *new std::filesystem::path(ModuleOf(reinterpret_cast<uintptr_t>(&ModuleOf)));
  return path;
}

bool IsInterpreter(const std::filesystem::path& module) {
  static const auto& python =
      *new std::filesystem::path(ModuleOf(reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, "Py_IsInitialized"))));
  const std::string name = module.filename();
  return (!python.empty() && module == python) || name.starts_with("libffi") || name == "_native.abi3.so";
}

bool IsLibraryCode(const std::filesystem::path& module) {
  const std::string name = module.filename();
  return module == OwnModule() || std::ranges::any_of(std::array{"libc.so", "libstdc++.so", "libasan.so", "libtsan.so"},
                                                      [&](const char* library) { return name.starts_with(library); });
}

bool IsLibraryHeader(const std::string& file) {
  static const auto& own =
      *new std::string(std::filesystem::weakly_canonical(OwnModule().parent_path() / "../include").string() + "/");
  // A program remembers where the headers were, and belay may have moved since.
  return file.starts_with(own) || file.starts_with("/usr/include/") ||
         file.find("/include/belay/") != std::string::npos;
}

// Drops the parameters and belay's wrapper from a function's name.
std::string PlainName(const char* symbol) {
  if (symbol == nullptr) return "";
  const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                         std::free);
  std::string plain;
  int depth = 0;
  for (const char c : std::string_view(demangled ? demangled.get() : symbol)) {
    if (c == '(' || c == '<') ++depth;
    if (depth == 0) plain += c;
    if (c == ')' || c == '>') --depth;
  }
  if (plain.ends_with(" const")) plain.resize(plain.size() - 6);
  if (plain.ends_with("operator")) plain += "()";
  return plain.substr(plain.find_last_of(": ") + 1);
}

}  // namespace

const Site* InternSite(Call call, std::span<const uintptr_t> frames) {
  static std::mutex mutex;
  static auto& sites = *new std::map<std::pair<const char*, std::vector<uintptr_t>>, Site>;
  const std::vector<uintptr_t> chain(frames.begin(), frames.end());
  const std::lock_guard lock(mutex);
  return &sites.try_emplace({call.name, chain}, Site{call, chain}).first->second;
}

size_t Unwind(std::span<uintptr_t> frames) {
  std::span<uintptr_t> rest = frames;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& free = *static_cast<std::span<uintptr_t>*>(data);
        int interrupted = 0;
        const uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
        if (pc == 0 || free.empty()) return _URC_END_OF_STACK;
        free.front() = pc + interrupted;
        free = free.subspan(1);
        return _URC_NO_REASON;
      },
      &rest);
  return frames.size() - rest.size();
}

const Site* HostSite(const char* call) {
  std::array<uintptr_t, kMaxFrames> frames;
  return InternSite({call}, std::span(frames).first(Unwind(frames)));
}

void ReadLineTables(const void* address) { LineTables(reinterpret_cast<uintptr_t>(address)); }

std::vector<Location> Locate(const Site* site) {
  std::vector<Location> chain;
  if (site == nullptr) return chain;
  for (const uintptr_t pc : site->frames) {
    const std::filesystem::path module = ModuleOf(pc - 1);
    if (IsInterpreter(module)) break;
    backtrace_state* const state = IsLibraryCode(module) ? nullptr : LineTables(pc - 1);
    if (state == nullptr) continue;
    backtrace_pcinfo(
        state, pc - 1,
        [](void* data, uintptr_t, const char* file, int line, const char* function) {
          if (file == nullptr || line == 0) return 0;
          const std::string path = std::filesystem::path(file).lexically_normal();
          if (!IsLibraryHeader(path)) {
            static_cast<std::vector<Location>*>(data)->push_back({path, line, PlainName(function)});
          }
          return 0;
        },
        Ignore, &chain);
  }
  // A kernel's own stub stands between its launch and belay.
  if (chain.size() > 1 && site->call.name == chain[0].function) chain.erase(chain.begin());
  // Recursion says nothing new after its first turn.
  const auto same_line = [](const Location& a, const Location& b) { return a.line == b.line && a.file == b.file; };
  chain.erase(std::unique(chain.begin(), chain.end(), same_line), chain.end());
  return chain;
}

}  // namespace belay::report
