// What the command does for gdb and clangd.
#pragma once

#include "driver/toolchain.h"

namespace belay::driver {

[[noreturn]] void BecomeDebugger(const Path& program, const Strings& arguments);

// The text of a .clangd file for sources that are built with these options.
std::string ClangdConfiguration(const CommandLine& line, const Toolchain& toolchain);

}  // namespace belay::driver
