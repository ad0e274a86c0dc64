// Diagnostics for other programs to read.
#pragma once

#include <span>

#include "report/diagnostic.h"

namespace belay::report {

std::string ToJson(std::string_view soc, std::span<const Diagnostic> diagnostics);

// SARIF 2.1.0. Relative paths are those under the current directory.
std::string ToSarif(std::span<const Diagnostic> diagnostics);

}  // namespace belay::report
