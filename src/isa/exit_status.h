#pragma once

namespace belay {

enum ExitStatus { kExitUsage = 64, kExitCompileError = 65, kExitFinding = 66, kExitUnsupported = 69 };

}  // namespace belay
