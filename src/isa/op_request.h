// What the driver asks of libbelay once it has loaded an operator project's host code.
#pragma once

#include <string>
#include <vector>

#include "belay/isa/terms.h"

namespace belay {

// The lists hold NAME=VALUE.
struct OpRequest {
  std::string type;  // may be empty if the project defines only one
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> formats;
  std::vector<std::string> attributes;
  std::string directory;  // for the outputs; without one, the operator is only described
  std::string builder;    // the shell command that builds a variant of a kernel
  bool verbose = false;
};

// Of the generated interface.
constexpr const char* kInterfaceSource = "aclnn.cpp";
constexpr const char* kTilingHeader = "belay_tiling_data.h";

}  // namespace belay

// Runs `belay op`, and returns its exit status.
extern "C" BELAY_ENTRY int belay_op_run(const belay::OpRequest* request);
// Writes, into the request's directory, the aclnn functions and the kernels' tiling structures.
extern "C" BELAY_ENTRY void belay_op_generate(const belay::OpRequest* request);
