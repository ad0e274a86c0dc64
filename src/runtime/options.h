// What the environment and the program's build say about this run.
#pragma once

#include <string>

#include "isa/soc.h"

namespace belay::runtime {

struct Options {
  bool check = true;
  bool strict = false;
  bool zero_memory = false;
  unsigned threads = 1;
  std::string report_path;
  std::string sarif_path;
  std::string suppress_path;
  std::string profile_path;
};

constexpr unsigned kMostThreads = 1024;

// Throws std::runtime_error, naming the variable, if one is malformed.
Options OptionsFromEnvironment();

// The chip that the program was built for.
const Soc& ProcessSoc();

}  // namespace belay::runtime
