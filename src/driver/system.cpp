#include "driver/system.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cstring>
#include <fstream>
#include <semaphore>
#include <sstream>
#include <thread>

#include "driver/failure.h"

namespace belay::driver {
namespace {

std::vector<char*> Pointers(const Strings& strings) {
  std::vector<char*> pointers;
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// The driver reads the compiler's messages, so they must not be translated.
Strings PlainEnvironment() {
  Strings variables = {"LC_ALL=C"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LC_ALL=")) variables.emplace_back(*variable);
  }
  return variables;
}

}  // namespace

std::string ReadFile(const Path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Failure::Usage("cannot read {}: {}", path.string(), std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void WriteFile(const Path& path, std::string_view bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) {
    throw Failure::Usage("cannot write {}: {}", path.string(), std::strerror(errno));
  }
}

Strings SplitOn(std::string_view text, char separator) {
  Strings parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(std::move(part));
  }
  return parts;
}

std::string Hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string Hash(const Strings& parts) { return Hash(fmt::format("{}", fmt::join(parts, std::string_view("\0", 1)))); }

std::string Stamp(const Path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Path Home() { return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path(); }

Path FindProgram(const std::string& name) {
  for (const std::string& directory :
       name.find('/') == std::string::npos ? SplitOn(Environment("PATH"), ':') : Strings{"."}) {
    Path candidate = Path(directory) / name;
    if (access(candidate.c_str(), X_OK) == 0 && !is_directory(candidate)) return candidate;
  }
  return {};
}

Outcome RunProgram(const Strings& command) {
  static std::counting_semaphore<> slots(std::max(1U, std::thread::hardware_concurrency()));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Failure::Usage("cannot make a pipe: {}", std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  slots.acquire();
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &actions, nullptr, Pointers(command).data(),
                                 Pointers(PlainEnvironment()).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  std::array<char, 1 << 16> buffer;
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;)
    output.append(buffer.data(), count);
  close(ends[0]);
  int status = -1;
  if (error == 0) waitpid(child, &status, 0);
  slots.release();
  if (error != 0)
    throw Failure::Usage("cannot run {}: {}; belay needs a C++ compiler and binutils", command[0],
                         std::strerror(error));
  return {status == 0, std::move(output)};
}

void BecomeProgram(const Path& program, const Strings& arguments) {
  execv(program.c_str(), Pointers(arguments).data());
  throw Failure::Usage("cannot run {}: {}", program.string(), std::strerror(errno));
}

}  // namespace belay::driver
