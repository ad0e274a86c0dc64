#include "report/finding.h"

// Debuggers break here, with the kernel that made the finding still on the stack.
extern "C" [[gnu::noinline]] BELAY_ENTRY void belay_on_finding(const char* kind, const char* message) {
  __asm__ volatile("" : : "r"(kind), "r"(message) : "memory");
}

namespace belay::report {

void TellDebugger(const Finding& finding) {
  belay_on_finding(kKindNames[static_cast<int>(finding.key.kind)].data(), finding.message.c_str());
}

void FindingSet::Add(Finding finding, uint32_t core, std::string core_name) {
  const std::lock_guard lock(mutex_);
  Finding& kept = findings_[finding.key];
  if (kept.cores.empty()) TellDebugger(finding);
  if (kept.cores.empty() || core < *kept.cores.begin()) {
    finding.cores = std::move(kept.cores);
    finding.core = std::move(core_name);
    kept = std::move(finding);
  }
  kept.cores.insert(core);
}

std::vector<Finding> FindingSet::Take() {
  const std::lock_guard lock(mutex_);
  std::vector<Finding> all;
  all.reserve(findings_.size());
  for (auto& [key, finding] : findings_) all.push_back(std::move(finding));
  findings_.clear();
  return all;
}

}  // namespace belay::report
