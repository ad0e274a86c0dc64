#include "belay/isa/scratch.h"

#include "lower/operands.h"

namespace belay {

const Local* scratch::Require(Call call, const Local* scratch, uint64_t least) {
  static constexpr Local kNone;
  if (least == 0) return &kNone;
  lower::Core& core = lower::Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return scratch;
  if (scratch == nullptr) {
    // The float forms of these two make do with half a repeat, which a tiling of all the reported UB still leaves.
    const std::string_view name = call.name;
    lower::ImplicitScratch(core, least == 256 && (name == "Ceil" || name == "Trunc") ? least / 2 : least);
  } else if (const uint32_t room = scratch->buffer_end - std::min(scratch->address, scratch->buffer_end);
             room < least) {
    core.Error(lower::Kind::kCapacity,
               "needs at least {} bytes of scratch, and has {}; its Get*TmpSize function tells how many", least, room);
  }
  return scratch;
}

}  // namespace belay
