// Turns findings into diagnostics on standard error, the report files and an exit status.
#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "report/digest.h"

namespace belay::report {

bool WantsColour();

class Reporter {
 public:
  struct Options {
    std::string_view (*soc)();  // a file may choose it after the reporter is made
    std::string report_path;
    std::string sarif_path;
    Rules rules;
  };

  explicit Reporter(Options options) : options_(std::move(options)) {}

  const Rules& rules() const { return options_.rules; }

  // Prints the findings whose kind and lines are new, in source order.
  void Publish(std::vector<Finding> findings);
  // For findings that the program was handed itself. They only go into the files.
  void Record(std::span<const Diagnostic> diagnostics);

  // False, after saying why, if a file cannot be written.
  bool WriteReport() const;

  // The status that the findings force on the process, if any.
  std::optional<int> status() const;
  std::vector<Diagnostic> diagnostics() const;

 private:
  const Options options_;
  mutable std::recursive_mutex mutex_;
  Digest digest_;
  Collection published_;
  std::optional<int> status_;
};

}  // namespace belay::report
