#pragma once

#include "driver/functions.h"

namespace belay::driver {

// Whether device code may load or store through a raw __gm__ or __ubuf__ pointer.
bool MayDereferenceDevicePointers(const Tokens& tokens, std::span<const DeviceFunction> functions);

}  // namespace belay::driver
