// The headers that a source is given before its first line, precompiled where that pays.
#pragma once

#include "driver/cache.h"
#include "driver/toolchain.h"

namespace belay::driver {

struct Prelude {
  Strings preprocessor_flags;
  Strings compiler_flags;
  std::optional<Entry> precompiled;
};

// Only the built-ins, and only for a source in the vendor's dialect.
Prelude PlainPrelude(const Source& source, const CommandLine& line, const Toolchain& toolchain);

// Also the standard and belay headers that the source will include anyway.
Prelude PrecompiledPrelude(const Source& source, const CommandLine& line, const Toolchain& toolchain,
                           const Cache& cache);

}  // namespace belay::driver
