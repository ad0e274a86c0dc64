// Folds findings by kind and source lines, and drops those that are suppressed or were met before.
#pragma once

#include <set>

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

}  // namespace belay::report
