// The process's findings, and the way it ends.
#pragma once

#include <vector>

#include "report/reporter.h"
#include "runtime/options.h"
#include "timing/profile.h"

namespace belay::runtime {

const Options& ProcessOptions();
report::Reporter& ProcessReporter();
// Null unless the whole run is profiled.
timing::Profile* ProcessProfile();

// Whether the library was loaded into a program that is not built on it, such as Python.
bool IsGuest();

// The findings go to this thread's Caller, if it has one.
void Publish(std::vector<report::Finding> findings);

// Ends the process with the status that its findings call for, if they call for one.
void ExitOnFindings();

// For a finding that the host's own call caused and that the call cannot return from. Throws Caller::Failed if the
// Caller allows that.
[[noreturn]] void FailOnHost(report::Finding finding);

}  // namespace belay::runtime
