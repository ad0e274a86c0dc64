#include "belay/isa/tile_prefetch.h"

#include "lower/tiles.h"

namespace belay {

using lower::Core;
using lower::Kind;

namespace {

// A prefetch races with nothing, but its bytes must exist.
void CheckAllocated(Core& core, const void* data, uint64_t size) {
  const machine::GlobalMemory& memory = machine::GlobalMemory::Instance();
  const Range bytes = Region::Of(reinterpret_cast<uint64_t>(data), size).bounds();
  if (size == 0 || !memory.Owns(bytes.begin)) return;
  const std::optional<machine::Allocation> found = memory.Find(bytes.begin);
  if (!found || bytes.begin < found->range.begin || bytes.end > found->range.end)
    core.Error(Kind::kOutOfBounds, "covers {}", memory.Describe(bytes));
}

}  // namespace

bool PrefetchToL2(Call call, const GlobalView& src, const void* workspace, const TileView& scratch) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return false;
  lower::CheckGlobal(core, src);
  uint64_t elements = 1;
  for (int axis = 4; axis >= 0; elements *= src.shape[axis--]) {
    if (src.shape[axis] > 1 && static_cast<uint64_t>(src.stride[axis]) != elements) return false;
  }
  CheckAllocated(core, workspace, 1);
  CheckAllocated(core, src.data, elements * SizeOf(src.type) / ValuesPerElement(src.type));
  // The scalar unit passes control words through the scratch tile, and waits until they have gone.
  lower::Pieces pieces(core);
  lower::Spoil(pieces, Pipe::kS, scratch, sizeof(uint64_t), {});
  for (const Pipe pipe : {Pipe::kV, Pipe::kMte2, Pipe::kMte3}) core.pipes().Order(Pipe::kS, pipe);
  return true;
}

}  // namespace belay
