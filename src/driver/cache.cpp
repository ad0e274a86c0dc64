#include "driver/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <random>
#include <set>

#include "driver/failure.h"

namespace belay::driver {

namespace fs = std::filesystem;

class FileLock {
 public:
  FileLock(const Path& path, int operation, int flags = 0)
      : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | flags, 0600)) {
    struct stat locked = {};
    struct stat named = {};
    // The path may have been evicted while this waited.
    held_ = file_ >= 0 && flock(file_, operation) == 0 && fstat(file_, &locked) == 0 &&
            stat(path.c_str(), &named) == 0 && locked.st_ino == named.st_ino;
  }
  FileLock(const FileLock&) = delete;
  ~FileLock() { close(file_); }

  bool held() const { return held_; }

 private:
  int file_;
  bool held_;
};

namespace {

std::string RandomName() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

void MarkUsed(const Path& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

// A new file can hide a header that was found further along the search path, so a directory counts by which of the
// inputs' names it holds.
std::string Listing(const Path& directory, const std::set<std::string>& names) {
  std::set<std::string> present;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, missing)) {
    if (names.contains(entry.path().filename())) present.insert(entry.path().filename());
  }
  return fmt::format("{}", fmt::join(present, "/"));
}

std::string Fingerprint(const std::string& key, const Strings& inputs) {
  constexpr uintmax_t kLargestHashed = 1 << 20;
  std::set<std::string> names;
  for (const Path input : inputs) names.insert({input.filename(), input.parent_path().filename()});
  Strings parts = {key};
  for (const std::string& input : inputs) {
    std::error_code missing;
    const bool stamped =
        input.starts_with("/usr/") || input.starts_with("/lib") || fs::file_size(input, missing) > kLargestHashed;
    parts.push_back(input);
    parts.push_back(input == Cache::kVolatile ? RandomName()
                    : input.ends_with('/')    ? Listing(input, names)
                    : stamped                 ? Stamp(input)
                                              : Hash(ReadFile(input)));
  }
  return Hash(parts);
}

bool ChangedSince(const Strings& inputs, const timespec& start) {
  return std::ranges::any_of(inputs, [&](const std::string& input) {
    struct stat status = {};
    return !input.ends_with('/') && stat(input.c_str(), &status) == 0 &&
           std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) > std::pair(start.tv_sec, start.tv_nsec);
  });
}

uint64_t BytesOf(const Path& path) {
  // Even an empty item costs something, which bounds how many there are to look through.
  uint64_t bytes = 64 << 10;
  std::error_code gone;
  for (const fs::directory_entry& file : fs::directory_iterator(path, gone)) {
    const uintmax_t size = file.file_size(gone);
    bytes += gone ? 0 : size;
  }
  return bytes;
}

}  // namespace

// Eviction deletes only inside a directory of belay's own naming.
Cache::Cache(const Path& root, uint64_t most_bytes)
    : root_(fs::absolute(root) / "compiled-1"), most_bytes_(most_bytes) {
  std::error_code error;
  if (fs::create_directories(root_, error)) fs::permissions(root_, fs::perms::owner_all);
  if (error || access(root_.c_str(), W_OK) != 0) {
    throw Failure::Usage("cannot use the cache in {}: {}; set BELAY_CACHE_DIR to a writable directory", root_.string(),
                         error ? error.message() : std::strerror(errno));
  }
}

Cache Cache::FromEnvironment() {
  uint32_t mib = 1024;
  if (const std::string text = Environment("BELAY_CACHE_MB"); !text.empty()) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mib);
    if (error != std::errc() || *end != '\0') throw Failure::Usage("BELAY_CACHE_MB is '{}'; it must be a number", text);
  }
  for (const auto& [variable, below] :
       {std::pair("BELAY_CACHE_DIR", ""), {"XDG_CACHE_HOME", "belay"}, {"HOME", ".cache/belay"}}) {
    if (!Environment(variable).empty()) return {Path(Environment(variable)) / below, uint64_t{mib} << 20};
  }
  throw Failure::Usage("there is no place for the cache; set BELAY_CACHE_DIR, XDG_CACHE_HOME or HOME");
}

std::optional<Entry> Cache::Find(const std::string& key) const {
  const Path list = root_ / (key + ".inputs");
  Entry entry;
  std::ifstream file(list);
  for (std::string input; std::getline(file, input, '\0');) entry.inputs.push_back(std::move(input));
  entry.directory = root_ / Fingerprint(key, entry.inputs);
  entry.lock = std::make_shared<FileLock>(entry.directory, LOCK_SH);
  if (!entry.lock->held()) return std::nullopt;
  MarkUsed(list);
  MarkUsed(entry.directory);
  return entry;
}

Entry Cache::Reserve() const {
  for (;;) {
    const Path directory = root_ / RandomName();
    fs::create_directory(directory);
    if (auto lock = std::make_shared<FileLock>(directory, LOCK_SH); lock->held()) return {directory, {}, lock};
  }
}

Entry Cache::Obtain(const std::string& key, const Recipe& recipe) const {
  if (auto found = Find(key)) return *found;
  // One builds while the others wait for its result.
  const Path list = root_ / (key + ".inputs");
  const FileLock builder(list, LOCK_EX, O_CREAT);
  if (auto found = Find(key)) return *found;

  Entry entry = Reserve();
  grown_ = true;
  timespec start = {};
  clock_gettime(CLOCK_REALTIME, &start);
  try {
    entry.inputs = recipe(entry.directory);
  } catch (...) {
    fs::remove_all(entry.directory);
    throw;
  }
  const Path named = root_ / Fingerprint(key, entry.inputs);
  // If a file was saved during the build, nobody knows which version was read.
  if (ChangedSince(entry.inputs, start)) return entry;
  if (std::rename(entry.directory.c_str(), named.c_str()) == 0) entry.directory = named;
  // A torn list is harmless: it names no entry.
  WriteFile(list, fmt::format("{}", fmt::join(entry.inputs, std::string_view("\0", 1))));
  return entry;
}

bool Cache::WasWanted(const std::string& key) const {
  const Path list = root_ / (key + ".inputs");
  const bool wanted = fs::exists(list);
  std::ofstream(list, std::ios::app).flush();
  return wanted;
}

void Cache::Trim() const {
  if (!grown_) return;
  std::vector<std::tuple<fs::file_time_type, Path, uint64_t>> items;
  uint64_t total = 0;
  std::error_code gone;
  for (const fs::directory_entry& item : fs::directory_iterator(root_, gone)) {
    total += std::get<2>(items.emplace_back(item.last_write_time(gone), item.path(), BytesOf(item.path())));
  }
  std::ranges::sort(items);
  for (const auto& [time, path, bytes] : items) {
    if (total <= most_bytes_) break;
    const FileLock lock(path, LOCK_EX | LOCK_NB);
    const Path doomed = root_ / RandomName();
    if (!lock.held() || std::rename(path.c_str(), doomed.c_str()) != 0) continue;
    fs::remove_all(doomed, gone);
    total -= bytes;
  }
}

}  // namespace belay::driver
