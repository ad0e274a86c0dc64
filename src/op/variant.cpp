#include "op/variant.h"

#include <dlfcn.h>
#include <sys/wait.h>

#include <array>
#include <mutex>

#include "isa/shell.h"

namespace belay::op {
namespace {

// The builder prints the compiler's messages itself, and the library's path on its standard output.
std::string Build(const std::string& command, const Operator& op, uint64_t key) {
  std::string path;
  int status = -1;
  if (FILE* output = popen(command.c_str(), "re")) {
    std::array<char, 4096> buffer = {};
    path.assign(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), output));
    status = pclose(output);
  }
  if (!path.empty()) return path;
  Refusal refusal("cannot build the kernel of {} for the tiling key {}", op.type, key);
  const bool explained =
      WIFEXITED(status) && WEXITSTATUS(status) >= kExitUsage && WEXITSTATUS(status) <= kExitUnsupported;
  refusal.status = explained ? WEXITSTATUS(status) : kExitCompileError;
  throw Refusal(refusal);
}

}  // namespace

Launcher BuildVariant(const std::string& builder, const Operator& op, uint64_t key, size_t pointers,
                      const std::string& macros) {
  static std::mutex mutex;
  static auto& built = *new std::map<std::tuple<const Operator*, uint64_t, std::string>, Launcher>;
  const std::lock_guard lock(mutex);
  Launcher& launcher = built[{&op, key, macros}];
  if (launcher != nullptr) return launcher;

  if (pointers > KernelArguments::kMost)
    throw Refusal("{} has {} arguments, and the limit is {}", op.type, pointers, KernelArguments::kMost);
  const auto extra = [&](const char* name) { return op.extras.contains(name) ? op.extras.at(name) : ""; };
  std::string command = builder + " --";
  for (const std::string& word : {op.type, extra("opInterface.value"), extra("opFile.value"), std::to_string(key),
                                  std::to_string(pointers), macros, KernelTilingStructures(op.type, key)}) {
    command += " " + ForShell(word);
  }
  void* library = dlopen(Build(command, op, key).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    Refusal refusal("cannot load the kernel of {}: {}", op.type, dlerror());
    refusal.status = kExitCompileError;
    throw Refusal(refusal);
  }
  return launcher = reinterpret_cast<Launcher>(dlsym(library, "belay_launch"));
}

}  // namespace belay::op
