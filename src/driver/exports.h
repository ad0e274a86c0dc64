#pragma once

#include "driver/tokens.h"

namespace belay::driver {

// Follows each kernel with its description for the Python module; see belay/isa/exports.h. Runs after the other edits.
void ExportKernels(Tokens& tokens);

}  // namespace belay::driver
