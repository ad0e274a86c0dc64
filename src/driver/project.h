// Where the parts of an operator project are, in the ops-math layout or msopgen's.
#pragma once

#include <set>

#include "driver/cache.h"
#include "driver/command_line.h"

namespace belay::driver {

class Project {
 public:
  struct Kernel {
    Path file;
    std::string name;
  };

  // Throws Failure unless the directory has host sources.
  Project(const Path& directory, const Soc& soc);

  const Path& directory() const { return directory_; }
  const std::vector<Path>& host_sources() const { return host_sources_; }
  // The host sources, for other chips or of other projects, that define functions which a linker's messages miss.
  std::set<Path> SourcesFor(const std::string& messages) const;
  // The definition may name the function and the stem of its file.
  Kernel FindKernel(const std::string& type, const std::string& function, const std::string& stem) const;
  // By the words in its source and in the headers beside it.
  bool UsesCube(const Kernel& kernel) const;
  Strings IncludeDirectories(const Cache& cache) const;

 private:
  bool IsForOtherChips(const Path& file) const;
  std::vector<Path> Groups() const;
  std::map<Path, Path> Neighbours() const;

  Path directory_;
  Arch arch_;
  Path root_;  // of the repository that holds it, if that shares headers
  std::vector<Path> host_sources_;
  std::vector<Path> kernel_files_;
};

}  // namespace belay::driver
