// Builds operator projects. The host code becomes a library, which the driver loads so that libbelay can run it.
// libbelay calls the command again for each variant of a kernel, since only the tiling function knows which is needed.
#pragma once

#include "driver/build.h"

namespace belay::driver {

// Returns the exit status.
int RunOperator(const CommandLine& line, const Cache& cache);

// Prints the path of the library or, if no key is given, whether the kernel uses the cube.
void BuildVariant(const CommandLine& line, const Cache& cache);

// Gives the line's sources the headers of its projects, and returns the units that they must be linked with.
std::vector<Entry> AddProjects(CommandLine& line, const Cache& cache);

}  // namespace belay::driver
