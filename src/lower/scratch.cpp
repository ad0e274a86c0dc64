#include "belay/isa/scratch.h"

#include "lower/operands.h"

namespace belay {

const Local* scratch::Require(Call call, const Local* scratch, uint64_t least) {
  static constexpr Local kNone;
  if (least == 0) return &kNone;
  lower::Core& core = lower::Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return scratch;
  if (scratch == nullptr) {
    lower::ImplicitScratch(core, least);
  } else if (const uint32_t room = scratch->buffer_end - std::min(scratch->address, scratch->buffer_end);
             room < least) {
    core.Error(lower::Kind::kCapacity,
               "needs at least {} bytes of scratch, and has {}; its Get*TmpSize function tells how many", least, room);
  }
  return scratch;
}

}  // namespace belay
