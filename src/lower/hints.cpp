// Cache hints, which only the profiler heeds.
#include "belay/isa/copy.h"
#include "machine/core.h"
#include "machine/tracer.h"

namespace belay {

using machine::Core;
using machine::Use;

void HintL2(const void* address, uint64_t bytes, bool reads, bool writes, bool bypass) {
  machine::Tracer* tracer = Core::Current() != nullptr ? Core::Current()->pipes().tracer() : nullptr;
  if (tracer == nullptr) return;
  const auto begin = reinterpret_cast<uint64_t>(address);
  if (reads) tracer->HintL2({begin, begin + bytes}, Use::kRead, bypass);
  if (writes) tracer->HintL2({begin, begin + bytes}, Use::kWrite, bypass);
}

}  // namespace belay
