#include "report/reporter.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "isa/exit_status.h"

namespace belay::report {
namespace {

bool WantsColour() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr &&
         (terminal == nullptr || std::strcmp(terminal, "dumb") != 0);
}

}  // namespace

Reporter::Reporter(Options options) : options_(std::move(options)), colour_(WantsColour()) {}

void Reporter::Publish(std::vector<Finding> findings) {
  if (findings.empty()) return;
  const std::lock_guard lock(mutex_);
  // Inlining and templates give one source line many sites, so fold again by line.
  std::map<Identity, Finding> by_line;
  for (Finding& finding : findings) {
    const Finding::Key& key = finding.key;
    std::vector<Location> places = Locate(key.site);
    const std::vector<Location> others = Locate(key.other);
    const auto head = [](const auto& chain) { return chain.empty() ? Place{} : Place{chain[0].file, chain[0].line}; };
    // Without debug information only the message tells findings apart.
    const Identity identity = {key.kind, key.severity, std::max(head(places), head(others)),
                               std::min(head(places), head(others)), places.empty() ? finding.message : ""};
    places.insert(places.end(), others.begin(), others.end());
    if (seen_.contains(identity)) continue;
    if (key.severity != Severity::kFatal && options_.suppressions.Cover(key.kind, places)) continue;
    const auto [kept, fresh] = by_line.try_emplace(identity, finding);
    if (fresh) continue;
    const auto rank = [](const Finding& one) {
      return std::tuple(one.cores.empty() ? 0 : *one.cores.begin(), one.message, one.key.site->frames);
    };
    if (rank(finding) < rank(kept->second)) std::swap(finding, kept->second);
    kept->second.cores.merge(finding.cores);
  }

  std::vector<std::pair<Identity, Finding>> ordered(by_line.begin(), by_line.end());
  std::ranges::stable_sort(ordered, {}, [](const auto& entry) {
    return std::pair(entry.second.key.severity == Severity::kFatal, std::get<2>(entry.first));
  });
  std::fflush(stdout);
  for (const auto& [identity, finding] : ordered) {
    seen_.insert(identity);
    published_.push_back(Describe(finding, options_.strict));
    fmt::print(stderr, "{}", ToText(published_.back(), colour_));
  }
  if (!ordered.empty()) WriteReport();
}

bool Reporter::WriteReport() const {
  if (options_.report_path.empty()) return true;
  const std::lock_guard lock(mutex_);
  std::ofstream file(options_.report_path);
  if (file << ToJson(options_.soc(), published_) << std::flush) return true;
  fmt::print(stderr, "belay: cannot write the report to {}: {}\n", options_.report_path, std::strerror(errno));
  return false;
}

std::optional<int> Reporter::status() const {
  const std::lock_guard lock(mutex_);
  std::optional<int> status;
  for (const Diagnostic& diagnostic : published_) {
    if (diagnostic.kind == Kind::kUnsupported) {
      status = kExitUnsupported;
    } else if (diagnostic.is_error) {
      return kExitFinding;
    }
  }
  return status;
}

}  // namespace belay::report
