// Folds findings by kind and source lines, and drops those that are suppressed or were met before.
#pragma once

#include <set>
#include <span>

#include "report/diagnostic.h"
#include "report/suppressions.h"

namespace belay::report {

struct Rules {
  bool strict = false;
  Suppressions suppressions = {};
};

class Digest {
 public:
  // Returns the new ones in source order, the fatal ones last.
  std::vector<Diagnostic> Add(std::vector<Finding> findings, const Rules& rules);

 private:
  using Place = std::pair<std::string, int>;
  using Identity = std::tuple<Kind, Severity, Place, Place, std::string>;

  std::set<Identity> seen_;
};

// The diagnostics of many digests, each kind and set of lines once.
class Collection {
 public:
  // Returns whether any was new.
  bool Add(std::span<const Diagnostic> diagnostics);
  const std::vector<Diagnostic>& all() const { return all_; }

 private:
  std::set<std::string> seen_;
  std::vector<Diagnostic> all_;
};

}  // namespace belay::report
