#include "report/site.h"

#include <backtrace.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

namespace belay::report {
namespace {

std::filesystem::path ModuleOf(uintptr_t pc) {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(pc), &info) != 0 ? info.dli_fname : "";
}

const std::filesystem::path& OwnModule() {
  static const auto& path = *new std::filesystem::path(ModuleOf(reinterpret_cast<uintptr_t>(&ModuleOf)));
  return path;
}

bool IsLibraryCode(uintptr_t pc) {
  const std::filesystem::path module = ModuleOf(pc);
  const std::string name = module.filename();
  return module == OwnModule() || std::ranges::any_of(std::array{"libc.so", "libstdc++.so", "libasan.so", "libtsan.so"},
                                                      [&](const char* library) { return name.starts_with(library); });
}

bool IsLibraryHeader(const std::string& file) {
  static const auto& own =
      *new std::string(std::filesystem::weakly_canonical(OwnModule().parent_path() / "../include").string() + "/");
  return file.starts_with(own) || file.starts_with("/usr/include/");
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

std::vector<Location> Locate(const Site* site) {
  const auto ignore = [](void*, const char*, int) {};
  static backtrace_state* const state = backtrace_create_state(nullptr, 1, ignore, nullptr);
  std::vector<Location> chain;
  if (site == nullptr) return chain;
  for (const uintptr_t pc : site->frames) {
    if (IsLibraryCode(pc - 1)) continue;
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
        ignore, &chain);
  }
  // A kernel's own stub stands between its launch and belay.
  if (chain.size() > 1 && site->call.name == chain[0].function) chain.erase(chain.begin());
  // Recursion says nothing new after its first turn.
  const auto same_line = [](const Location& a, const Location& b) { return a.line == b.line && a.file == b.file; };
  chain.erase(std::unique(chain.begin(), chain.end(), same_line), chain.end());
  return chain;
}

}  // namespace belay::report
