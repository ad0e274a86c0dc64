// Says why a source did not compile, where the compiler's own words would mislead.
#pragma once

#include "driver/failure.h"

namespace belay::driver {

// Tells a fault in the source from a wrong option, and from a vendor's name that belay lacks.
Failure Diagnose(std::string_view tool, const std::string& messages);

// Throws Failure if a compiler would misread the file's bytes.
void CheckEncoding(const std::string& path, std::string_view text);

// Makes a compiler's messages name a kernel as the user wrote it, not as the rewriter wrapped it.
void HideKernelWrappers(std::string& messages);

std::string WithoutColour(std::string_view text);

}  // namespace belay::driver
