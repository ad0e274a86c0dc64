// Turns a kernel's wild pointer, stack overflow or abort into a finding.
#pragma once

#include "isa/region.h"

namespace belay::machine {

class Core;

void CatchCrashesOnThisThread();

// Reports the signal, if one ended the core's fiber.
void ReportCrash(Core& core, Range stack_guard);

}  // namespace belay::machine
