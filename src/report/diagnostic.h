// A finding with its source lines looked up, and its text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/finding.h"

namespace belay::report {

struct Diagnostic {
  struct Line {
    std::string file;  // empty if the line has no place
    int number = 0;
    std::string message;
    bool quoted = false;  // whether the text form shows the source
  };

  Kind kind;
  bool is_error;
  Line head;
  std::vector<Line> related;

  std::string_view kind_name() const { return kKindNames[static_cast<int>(kind)]; }
  std::string_view severity_name() const { return is_error ? "error" : "warning"; }
};

// Relative to the current directory, if it is under that.
std::string ShortPath(const std::string& file);
// Users' text must not steer the terminal.
std::string Printable(std::string text);

Diagnostic Describe(const Finding& finding, bool strict);

std::string ToText(const Diagnostic& diagnostic, bool colour);

}  // namespace belay::report
