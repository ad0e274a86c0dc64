// numpy's files. Both functions throw Refusal.
#pragma once

#include <filesystem>

#include "op/types.h"

namespace belay::op {

// Reads any version, order and byte order into device memory of this name. Elements of two raw bytes are bfloat16.
Tensor ReadNpy(const std::filesystem::path& path, const std::string& name);

// The file appears whole or not at all.
void WriteNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace belay::op
