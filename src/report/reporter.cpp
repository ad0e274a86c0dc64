#include "report/reporter.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "isa/exit_status.h"
#include "report/formats.h"

namespace belay::report {
namespace {

bool Write(const std::string& path, const std::string& text) {
  if (std::ofstream(path) << text << std::flush) return true;
  fmt::print(stderr, "belay: cannot write the report to {}: {}\n", path, std::strerror(errno));
  return false;
}

}  // namespace

bool WantsColour() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr &&
         (terminal == nullptr || std::strcmp(terminal, "dumb") != 0);
}

void Reporter::Publish(std::vector<Finding> findings) {
  if (findings.empty()) return;
  const std::lock_guard lock(mutex_);
  const std::vector<Diagnostic> fresh = digest_.Add(std::move(findings), options_.rules);
  if (fresh.empty()) return;
  std::fflush(stdout);
  for (const Diagnostic& diagnostic : fresh) {
    published_.push_back(diagnostic);
    fmt::print(stderr, "{}", ToText(diagnostic, WantsColour()));
    if (diagnostic.kind == Kind::kUnsupported) {
      status_ = status_.value_or(kExitUnsupported);
    } else if (diagnostic.is_error) {
      status_ = kExitFinding;
    }
  }
  WriteReport();
}

void Reporter::Record(std::span<const Diagnostic> diagnostics) {
  const auto places = [](const Diagnostic& one) {
    std::string all = fmt::format("{} {} {}:{}", one.kind_name(), one.is_error, one.head.file, one.head.number);
    for (const Diagnostic::Line& line : one.related) all += fmt::format(" {}:{}", line.file, line.number);
    return all;
  };
  const std::lock_guard lock(mutex_);
  const size_t known = published_.size();
  for (const Diagnostic& diagnostic : diagnostics) {
    if (recorded_.insert(places(diagnostic)).second) published_.push_back(diagnostic);
  }
  if (published_.size() > known) WriteReport();
}

bool Reporter::WriteReport() const {
  const std::lock_guard lock(mutex_);
  return (options_.report_path.empty() || Write(options_.report_path, ToJson(options_.soc(), published_))) &&
         (options_.sarif_path.empty() || Write(options_.sarif_path, ToSarif(published_)));
}

std::optional<int> Reporter::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::vector<Diagnostic> Reporter::diagnostics() const {
  const std::lock_guard lock(mutex_);
  return published_;
}

}  // namespace belay::report
