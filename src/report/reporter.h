// Turns findings into diagnostics on standard error, the JSON report and an exit status.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "report/diagnostic.h"
#include "report/suppressions.h"

namespace belay::report {

class Reporter {
 public:
  struct Options {
    std::string_view (*soc)();  // a file may choose it after the reporter is made
    std::string report_path;
    Suppressions suppressions;
    bool strict = false;
  };

  explicit Reporter(Options options);

  // Prints the findings whose kind and lines are new, in source order.
  void Publish(std::vector<Finding> findings);

  // False, after saying why, if the file cannot be written.
  bool WriteReport() const;

  // The status that the findings force on the process, if any.
  std::optional<int> status() const;

 private:
  using Place = std::pair<std::string, int>;
  using Identity = std::tuple<Kind, Severity, Place, Place, std::string>;

  const Options options_;
  const bool colour_;
  mutable std::recursive_mutex mutex_;
  std::set<Identity> seen_;
  std::vector<Diagnostic> published_;
};

}  // namespace belay::report
