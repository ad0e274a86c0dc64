#include "report/digest.h"

#include <fmt/core.h>

#include <algorithm>

namespace belay::report {

std::vector<Diagnostic> Digest::Add(std::vector<Finding> findings, const Rules& rules) {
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
    if (key.severity != Severity::kFatal && rules.suppressions.Cover(key.kind, places)) continue;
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
  std::vector<Diagnostic> diagnostics;
  for (const auto& [identity, finding] : ordered) {
    seen_.insert(identity);
    diagnostics.push_back(Describe(finding, rules.strict));
  }
  return diagnostics;
}

bool Collection::Add(std::span<const Diagnostic> diagnostics) {
  const size_t known = all_.size();
  for (const Diagnostic& one : diagnostics) {
    const Diagnostic::Line& head = one.head;
    std::string key = fmt::format("{} {} {}:{}", one.kind_name(), one.is_error,
                                  head.file.empty() ? head.message : head.file, head.number);
    for (const Diagnostic::Line& line : one.related) key += fmt::format(" {}:{}", line.file, line.number);
    if (seen_.insert(std::move(key)).second) all_.push_back(one);
  }
  return all_.size() > known;
}

}  // namespace belay::report
