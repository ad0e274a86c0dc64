// The process's findings, and the way it ends.
#pragma once

#include <vector>

#include "report/finding.h"
#include "runtime/options.h"

namespace belay::runtime {

const Options& ProcessOptions();

void Publish(std::vector<report::Finding> findings);

// Ends the process with the status that its findings call for, if they call for one.
void ExitOnFindings();

// For a finding that the host's own call caused and that the program cannot outlive.
[[noreturn]] void FailOnHost(report::Finding finding);

}  // namespace belay::runtime
