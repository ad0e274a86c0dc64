// The 950's vector registers. They do not outlive a vector function, so they can lie in the latch.
#include "lower/tiles.h"

namespace belay {

using lower::Core;
using lower::Kind;

namespace {

Operand Register(Core& core, const void* name, Type type, uint32_t bytes) {
  constexpr size_t kMost = 1024;
  auto& names = lower::TileRegistersOf(core).vector_registers;
  const size_t slot = std::ranges::find(names, name) - names.begin();
  if (slot == kMost) core.Fail(Kind::kUnsupported, "of more than {} different registers is not in belay", kMost);
  if (slot == names.size()) names.push_back(name);
  return lower::Latch(type, Region::Of(slot * kRepeatBytes, std::min(bytes, kRepeatBytes)));
}

}  // namespace

void FillRegister(Call call, const void* name, uint32_t bytes, Type type, uint64_t bits) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::Pieces pieces(core);
  pieces.Fill(Pipe::kV, Register(core, name, type, kRepeatBytes), 0);
  pieces.Fill(Pipe::kV, Register(core, name, type, bytes), bits);
}

void MoveRegister(Call call, const void* name, bool stores, uint32_t address, uint32_t bytes, uint32_t alignment) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  if (address % alignment != 0)
    core.Error(Kind::kMisaligned, "has UB address {}, which must be a multiple of {}", address, alignment);
  const Operand held = Register(core, name, Type::kUint8, bytes);
  const Operand in_ub = Operand::In(Space::kUb, held.type, Region::Of(address, held.bytes));
  core.Issue({Op::kCopy, Pipe::kV, stores ? in_ub : held, stores ? held : in_ub});
}

}  // namespace belay
