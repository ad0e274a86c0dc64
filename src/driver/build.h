// Compiles sources and links them, through the cache.
#pragma once

#include "driver/unit.h"

namespace belay::driver {

// The file of a linked entry.
constexpr const char* kProgramFile = "program";

// Prints a tool's messages, without colour unless a terminal shows them.
void Say(std::string_view messages);

// Both print the warnings.
std::vector<Entry> CompileAll(const CommandLine& line, const Toolchain& toolchain, const Cache& cache);
Entry Link(const std::vector<Entry>& units, const CommandLine& line, const Toolchain& toolchain, const Cache& cache);

}  // namespace belay::driver
