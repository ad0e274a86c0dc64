// Entry points by which a tile gets memory in PTO's automatic mode.
#pragma once

#include "belay/isa/tile.h"

namespace belay {

// Tiles that lie in the same memory have the same number. It is 0 for memory that belay did not choose.
struct TileLease {
  uint32_t address;
  uint32_t number;
};

BELAY_ENTRY TileLease LeaseTile(Call call, const TileFormat& format);
// The lease that covers an address.
BELAY_ENTRY uint32_t FindTileLease(Call call, pto::TileType location, uint32_t address);
// Each use of a tile does this, and fails if its memory has gone to another.
BELAY_ENTRY void RenewTileLease(Call call, uint32_t number);
BELAY_ENTRY void EndTileLease(Call call, uint32_t number);

}  // namespace belay
