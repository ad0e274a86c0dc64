// Compiled things, kept by the content of all they were made from.
//
// A recipe's key names a list of the files that it last read, and those files' contents name the entry. An entry is
// built in a directory of its own and then renamed, so a killed or concurrent run never leaves half of one. Whoever
// uses an entry holds a shared lock on it, which keeps it from being evicted.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "driver/system.h"

namespace belay::driver {

class FileLock;

struct Entry {
  Path directory;
  Strings inputs;
  std::shared_ptr<FileLock> lock;

  std::string id() const { return directory.filename(); }
};

class Cache {
 public:
  // Fills the directory, and returns the files that it read. A name that ends in / is a directory that it searched.
  using Recipe = std::function<Strings(const Path& directory)>;

  // As an input, this stands for something that may differ on every run.
  static constexpr std::string_view kVolatile = "<volatile>";

  Cache(const Path& root, uint64_t most_bytes);
  static Cache FromEnvironment();

  std::optional<Entry> Find(const std::string& key) const;
  Entry Obtain(const std::string& key, const Recipe& recipe) const;

  // False the first time that it is asked about a key.
  bool WasWanted(const std::string& key) const;

  // Evicts the entries that were used longest ago, until the rest fit. Does nothing unless this run has added some.
  void Trim() const;

 private:
  Entry Reserve() const;

  Path root_;
  uint64_t most_bytes_;
  mutable std::atomic<bool> grown_ = false;
};

}  // namespace belay::driver
