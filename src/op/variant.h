// A kernel, built for one tiling key and one set of types.
#pragma once

#include "belay/op/arguments.h"
#include "op/registry.h"

namespace belay::op {

using Launcher = void (*)(uint32_t blocks, void* stream, const KernelArguments* arguments);

bool UsesCube(const std::string& builder, const Operator& op);

// `builder` is the shell command, of the driver's making, that builds this project's variants. Throws Refusal.
Launcher BuildVariant(const std::string& builder, const Operator& op, uint64_t key, size_t pointers,
                      const std::string& macros);

}  // namespace belay::op
