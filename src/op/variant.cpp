#include "op/variant.h"

#include <dlfcn.h>
#include <sys/wait.h>

#include <array>
#include <mutex>

#include "isa/shell.h"

namespace belay::op {
namespace {

// The builder prints any messages itself, and its answer on its standard output.
std::string Ask(std::string command, const Operator& op, std::vector<std::string> words, const std::string& what) {
  const auto extra = [&](const char* name) { return op.extras.contains(name) ? op.extras.at(name) : ""; };
  words.insert(words.begin(), {"--", op.type, extra("opInterface.value"), extra("opFile.value")});
  for (const std::string& word : words) command += " " + ForShell(word);
  std::string answer;
  int status = -1;
  if (FILE* output = popen(command.c_str(), "re")) {
    std::array<char, 4096> buffer = {};
    answer.assign(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), output));
    status = pclose(output);
  }
  if (!answer.empty()) return answer;
  Refusal refusal("cannot {}", what);
  const bool explained =
      WIFEXITED(status) && WEXITSTATUS(status) >= kExitUsage && WEXITSTATUS(status) <= kExitUnsupported;
  refusal.status = explained ? WEXITSTATUS(status) : kExitCompileError;
  throw Refusal(refusal);
}

}  // namespace

bool UsesCube(const std::string& builder, const Operator& op) {
  return Ask(builder, op, {}, "find the kernel of " + op.type) == "cube";
}

Launcher BuildVariant(const std::string& builder, const Operator& op, uint64_t key, size_t pointers,
                      const std::string& macros) {
  static std::mutex mutex;
  static auto& built = *new std::map<std::tuple<const Operator*, uint64_t, std::string>, Launcher>;
  const std::lock_guard lock(mutex);
  Launcher& launcher = built[{&op, key, macros}];
  if (launcher != nullptr) return launcher;

  if (pointers > KernelArguments::kMost)
    throw Refusal("{} has {} arguments, and the limit is {}", op.type, pointers, KernelArguments::kMost);
  const std::string path =
      Ask(builder, op, {std::to_string(key), std::to_string(pointers), macros, KernelTilingStructures(op.type, key)},
          fmt::format("build the kernel of {} for the tiling key {}", op.type, key));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    Refusal refusal("cannot load the kernel of {}: {}", op.type, dlerror());
    refusal.status = kExitCompileError;
    throw Refusal(refusal);
  }
  return launcher = reinterpret_cast<Launcher>(dlsym(library, "belay_launch"));
}

}  // namespace belay::op
