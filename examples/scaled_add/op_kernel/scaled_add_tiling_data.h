#pragma once

#include <cstdint>

struct ScaledAddTilingData {
  uint64_t length;
  uint32_t tile;  // in elements
  float alpha;
};
