// Turns a kernel's wild pointer, stack overflow or abort into a finding, and stops one that is cancelled.
#pragma once

#include <pthread.h>

#include "isa/region.h"

namespace belay::machine {

class Core;

void CatchCrashesOnThisThread();

// Ends the thread's core if its launch is cancelled and it is in the kernel's own code, where it holds no lock.
void StopIfCancelled(pthread_t thread);

// Reports the signal, if one ended the core's fiber.
void ReportCrash(Core& core, Range stack_guard);

}  // namespace belay::machine
