// The few functions that Highway's headers need from its shared library, which spends milliseconds of every program's
// start on calibrating a timer. Only libbelay.so has these; the unit tests link Highway's own.
#undef HWY_SHARED_DEFINE  // keeps them hidden
#include <hwy/aligned_allocator.h>
#include <hwy/targets.h>

#include <cstdlib>

#include "machine/host_targets.h"

namespace hwy {

int64_t SupportedTargets() { return belay::machine::HostTargets(); }

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

void* AllocateAlignedBytes(size_t bytes, AllocPtr /*always null*/, void* /*opaque*/) {
  return std::aligned_alloc(HWY_ALIGNMENT, RoundUpTo(bytes, HWY_ALIGNMENT));
}

void FreeAlignedBytes(const void* memory, FreePtr /*always null*/, void* /*opaque*/) {
  std::free(const_cast<void*>(memory));
}

}  // namespace hwy
