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
    fmt::print(stderr, "{}", ToText(diagnostic, WantsColour()));
    if (diagnostic.kind == Kind::kUnsupported) {
      status_ = status_.value_or(kExitUnsupported);
    } else if (diagnostic.is_error) {
      status_ = kExitFinding;
    }
  }
  Record(fresh);
}

void Reporter::Record(std::span<const Diagnostic> diagnostics) {
  const std::lock_guard lock(mutex_);
  if (published_.Add(diagnostics)) WriteReport();
}

bool Reporter::WriteReport() const {
  const std::lock_guard lock(mutex_);
  return (options_.report_path.empty() || Write(options_.report_path, ToJson(options_.soc(), published_.all()))) &&
         (options_.sarif_path.empty() || Write(options_.sarif_path, ToSarif(published_.all())));
}

std::optional<int> Reporter::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::vector<Diagnostic> Reporter::diagnostics() const {
  const std::lock_guard lock(mutex_);
  return published_.all();
}

}  // namespace belay::report
