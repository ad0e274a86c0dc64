#include "driver/project.h"

#include "driver/failure.h"

namespace belay::driver {
namespace {

namespace fs = std::filesystem;

bool IsSource(const Path& file) {
  return std::set<Path>{".cpp", ".cc", ".cxx", ".asc", ".cce"}.contains(file.extension());
}

// Hand-written aclnn functions are left out.
std::vector<Path> FilesUnder(const Path& directory) {
  std::vector<Path> files;
  std::error_code missing;
  for (fs::recursive_directory_iterator at(directory, missing), end; at != end; ++at) {
    if (at->path().filename() == "op_api") at.disable_recursion_pending();
    if (at->is_regular_file()) files.push_back(at->path());
  }
  std::ranges::sort(files);
  return files;
}

// A name without its underscores and capitals, in which a type and its kernel agree.
std::string Letters(std::string name) {
  std::erase(name, '_');
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

// The name before the parameters that follow each __global__. The text is not preprocessed.
Strings KernelNames(const std::string& text) {
  constexpr const char* kSpaces = " \t\r\n";
  Strings names;
  for (size_t at = 0; (at = text.find("__global__", at)) != std::string::npos; ++at) {
    const size_t start = text.find_first_not_of(kSpaces, text.find_first_of(kSpaces, text.find("void", at)));
    if (start != std::string::npos) names.push_back(text.substr(start, text.find_first_of("( \t\r\n", start) - start));
  }
  return names;
}

}  // namespace

Project::Project(const Path& directory, const Soc& soc) : directory_(fs::canonical(directory)), arch_(soc.arch) {
  for (Path above = directory_; root_.empty() && above.has_relative_path(); above = above.parent_path()) {
    if (fs::is_directory(above / "common/inc")) root_ = above;
  }
  for (const Path& file : FilesUnder(directory_ / "op_host")) {
    if (IsSource(file) && !IsForOtherChips(file)) host_sources_.push_back(file);
  }
  kernel_files_ = FilesUnder(directory_ / "op_kernel");
  if (!fs::exists(directory_ / "op_host")) {
    for (const Path& file : fs::directory_iterator(directory_)) {
      if (!IsSource(file)) continue;
      const std::string text = ReadFile(file);
      if (!KernelNames(text).empty()) kernel_files_.push_back(file);
      if (text.find("gert::") != std::string::npos || text.find("OP_ADD") != std::string::npos)
        host_sources_.push_back(file);
    }
  }
  std::erase_if(kernel_files_, [&](const Path& file) { return IsForOtherChips(file); });
  if (host_sources_.empty()) {
    throw Failure::Usage("{} is not an operator project: it has no op_host directory with sources for {}",
                         directory.string(), soc.name);
  }
}

bool Project::IsForOtherChips(const Path& file) const {
  const std::string path = "/" + file.lexically_relative(directory_).string();
  const Strings marks = arch_ == Arch::k2201 ? Strings{"arch35", "_apt.", "_simt_"} : Strings{"arch22", "arch32"};
  return std::ranges::any_of(marks + Strings{"arch20", "arch38"},
                             [&](const std::string& mark) { return path.find(mark) != std::string::npos; });
}

// The directories that hold other projects, nearest first.
std::vector<Path> Project::Groups() const {
  std::vector<Path> groups = {directory_.parent_path()};
  std::error_code none;
  for (const Path& group : fs::directory_iterator(root_, none)) groups.push_back(group);
  return groups;
}

// The vendor's build links the host code of all projects and all chips into one library.
std::set<Path> Project::SourcesFor(const std::string& messages) const {
  constexpr std::string_view kMissing = "undefined reference to `";
  std::set<std::string> names;
  for (size_t at = 0; (at = messages.find(kMissing, at)) != std::string::npos;) {
    at += kMissing.size();
    const std::string name = messages.substr(at, messages.find_first_of("(['", at) - at);
    if (name.find(' ') == std::string::npos)
      names.insert(name.substr(name.starts_with("optiling::") ? 10 : name.starts_with("ops::") ? 5 : 0) + "(");
  }
  std::set<Path> sources;
  const auto search = [&](const Path& project) {
    for (const Path& file : FilesUnder(project / "op_host")) {
      if (names.empty() || !IsSource(file) || (project != directory_ && IsForOtherChips(file))) continue;
      const std::string text = ReadFile(file);
      // A definition starts at the margin, and has a body.
      const auto is_defined = [&](const std::string& name) {
        for (size_t at = 0; (at = text.find(name, at)) != std::string::npos; ++at) {
          const bool at_margin = std::isalpha(static_cast<unsigned char>(text[text.rfind('\n', at) + 1])) != 0;
          if (at_margin && text.find('{', at) < text.find(';', at)) return true;
        }
        return false;
      };
      if (std::erase_if(names, is_defined) > 0) sources.insert(file);
    }
  };
  search(directory_);
  std::error_code none;
  for (const Path& group : root_.empty() ? std::vector<Path>() : Groups()) {
    for (const Path& project : fs::directory_iterator(group, none)) {
      if (!names.empty()) search(project);
    }
  }
  return sources;
}

Project::Kernel Project::FindKernel(const std::string& type, const std::string& function,
                                    const std::string& stem) const {
  std::vector<Kernel> kernels;
  for (const Path& file : kernel_files_) {
    if (!IsSource(file)) continue;
    for (const std::string& name : KernelNames(ReadFile(file))) kernels.push_back({file, name});
  }
  const auto is_named = [&](const Kernel& kernel) {
    return function.empty() ? Letters(kernel.name) == Letters(type) : kernel.name == function;
  };
  // A file for this chip comes before one for all chips.
  const auto best = std::ranges::max_element(kernels, {}, [&](const Kernel& kernel) {
    const std::string path = kernel.file.lexically_relative(directory_);
    const bool special = path.find("arch") != std::string::npos || path.find("_apt.") != std::string::npos;
    return std::tuple(is_named(kernel), special, kernel.file.stem() == stem);
  });
  if (best != kernels.end() && (is_named(*best) || best->file.stem() == stem || kernels.size() == 1)) return *best;
  throw Failure::Usage("no source in {} has a __global__ function for {}", (directory_ / "op_kernel").string(), type);
}

bool Project::UsesCube(const Kernel& kernel) const {
  return std::ranges::any_of(kernel_files_, [&](const Path& file) {
    const bool is_beside = !IsSource(file) && file.string().starts_with((kernel.file.parent_path() / "").string());
    const std::string text = file == kernel.file || is_beside ? ReadFile(file) : "";
    return std::ranges::any_of(std::array{"Mmad(", "Mmad<", "MatmulType<", "_MIX_AIC_1_", "_AIC_ONLY"},
                               [&](const char* word) { return text.find(word) != std::string::npos; });
  });
}

// The vendor's build installs each project's kernel files in a directory of the project's name, so one reaches
// another's as ../NAME/FILE. Maps each such NAME/FILE to the file.
std::map<Path, Path> Project::Neighbours() const {
  std::map<Path, Path> files;
  std::set<std::string> seen = {"..", "op_kernel", "op_host"};
  const std::vector<Path> homes = Groups();
  std::error_code none;
  for (std::vector<Path> unread = kernel_files_; !unread.empty();) {
    const std::string text = ReadFile(unread.back());
    unread.pop_back();
    for (size_t at = 0; (at = text.find("../", at)) != std::string::npos;) {
      at += 3;
      const std::string name = text.substr(at, text.find_first_of("/\"\n", at) - at);
      const auto home =
          std::ranges::find_if(homes, [&](const Path& each) { return fs::exists(each / name / "op_kernel", none); });
      if (home == homes.end() || !seen.insert(name).second) continue;
      for (const Path& file : FilesUnder(*home / name / "op_kernel")) {
        files[name / file.lexically_relative(*home / name / "op_kernel")] = file;
        unread.push_back(file);
      }
    }
  }
  return files;
}

Strings Project::IncludeDirectories(const Cache& cache) const {
  Strings directories = {directory_ / "op_kernel", directory_ / "op_host"};
  if (!root_.empty()) directories.insert(directories.end(), {root_ / "common/inc", root_});
  const std::map<Path, Path> neighbours = Neighbours();
  if (neighbours.empty()) return directories;
  Strings key = {"neighbours"};
  for (const auto& [name, file] : neighbours) key.push_back(file);
  const Entry entry = cache.Obtain(Hash(key), [&](const Path& directory) {
    fs::create_directories(directory / "_/_");
    for (const auto& [name, file] : neighbours) {
      fs::create_directories((directory / name).parent_path());
      WriteFile(directory / name, fmt::format("#include \"{}\"\n", file.string()));
    }
    return Strings();
  });
  return directories + Strings{entry.directory / "_", entry.directory / "_/_"};
}

}  // namespace belay::driver
