// Memory for tiles in automatic mode. The vendor's compiler knows when a tile is last used, and belay learns it only
// afterwards. So when a memory is full it takes the tiles used longest ago for dead, and stops if one was not.
#include "belay/isa/tile_lease.h"

#include "lower/tiles.h"

namespace belay {
namespace {

using lower::Core;
using lower::Kind;

struct Lease {
  Space space;
  Range bytes;
  uint64_t last_use;
  bool lost = false;
};

struct Leases : Core::Registers {
  std::map<uint32_t, Lease> in_scope;
  uint32_t made = 0;
  uint64_t uses = 0;

  // The latest use of any tile that holds some of these bytes, or 0.
  uint64_t LastUse(Space space, Range bytes) const {
    uint64_t last = 0;
    for (const auto& [number, lease] : in_scope) {
      if (Holds(lease, space, bytes)) last = std::max(last, lease.last_use);
    }
    return last;
  }

  static bool Holds(const Lease& lease, Space space, Range bytes) {
    return !lease.lost && lease.space == space && lease.bytes.Meets(bytes);
  }
};

Leases& LeasesOf(Core& core) { return lower::Extension<Leases>(lower::RegistersOf(core).leases); }

}  // namespace

TileLease LeaseTile(Call call, const TileFormat& format) {
  Core& core = Core::Enter(call);
  const Space space = lower::SpaceOf(format.location);
  if (space == Space::kImmediate) core.Fail(Kind::kUnsupported, "of type Ctrl is not in belay");
  const uint64_t capacity = core.soc().capacity(space);
  const uint32_t alignment = space == Space::kL0c                                ? 1024
                             : space == Space::kL0a || space == Space::kL0b      ? lower::kFractalBytes
                             : space == Space::kBias || space == Space::kFixpipe ? 64
                                                                                 : kBlockBytes;
  const uint64_t size = RoundUp(lower::BytesOf(format), alignment);
  if (size > capacity) core.Fail(Kind::kCapacity, "needs {} bytes of {}, which has {}", size, Name(space), capacity);

  // Of the places that touch another tile or an end of the memory, the lowest of those idle for longest.
  Leases& leases = LeasesOf(core);
  std::pair best = {leases.LastUse(space, {0, size}), uint64_t{0}};
  const auto consider = [&](uint64_t begin) {
    if (begin + size <= capacity) best = std::min(best, {leases.LastUse(space, {begin, begin + size}), begin});
  };
  for (const auto& [number, lease] : leases.in_scope) {
    if (lease.space == space && !lease.lost) consider(lease.bytes.end);
  }
  const Range bytes = {best.second, best.second + size};
  for (auto& [number, lease] : leases.in_scope) lease.lost |= Leases::Holds(lease, space, bytes);
  leases.in_scope[++leases.made] = {space, bytes, ++leases.uses};
  return {static_cast<uint32_t>(bytes.begin), leases.made};
}

uint32_t FindTileLease(Call call, pto::TileType location, uint32_t address) {
  for (const auto& [number, lease] : LeasesOf(Core::Enter(call)).in_scope) {
    if (Leases::Holds(lease, lower::SpaceOf(location), {address, address + 1})) return number;
  }
  return 0;
}

void RenewTileLease(Call call, uint32_t number) {
  Core& core = Core::Enter(call);
  Leases& leases = LeasesOf(core);
  const auto found = leases.in_scope.find(number);
  if (found == leases.in_scope.end()) return;
  Lease& lease = found->second;
  if (lease.lost) {
    core.Fail(Kind::kUnsupported,
              "is used again after a later tile took its {}; another choice of tiles to share it is not in belay, so "
              "narrow their scopes",
              Name(lease.space));
  }
  lease.last_use = ++leases.uses;
}

void EndTileLease(Call call, uint32_t number) { LeasesOf(Core::Enter(call)).in_scope.erase(number); }

}  // namespace belay
