#pragma once

#include "driver/cache.h"
#include "driver/toolchain.h"

namespace belay::driver {

// The files of a unit's entry.
constexpr const char* kObjectFile = "unit.o";
constexpr const char* kWarningsFile = "warnings";

// Compiles one source into one object, or finds it in the cache.
Entry CompileUnit(const Source& source, const CommandLine& line, const Toolchain& toolchain, const Cache& cache);

}  // namespace belay::driver
