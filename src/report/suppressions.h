// Findings that the user has declared intended. Each line of the file is `KIND FILE` or `KIND FILE:LINE`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/finding.h"

namespace belay::report {

class Suppressions {
 public:
  // Adds a file's rules. Throws std::runtime_error, naming the line, if it is unreadable or malformed.
  void Read(const std::string& path);

  bool Cover(Kind kind, std::span<const Location> places) const;

 private:
  struct Rule {
    std::optional<Kind> kind;
    std::string file;
    int line = 0;
  };

  std::vector<Rule> rules_;
};

}  // namespace belay::report
