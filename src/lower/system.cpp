#include "belay/isa/system.h"

#include "lower/registers.h"

namespace belay {
namespace {

using lower::Core;
using lower::Kind;
using lower::RegistersOf;

constexpr uint64_t kKeepsInfinities = uint64_t{1} << 48, kCounts = uint64_t{1} << 56, kWrapsCasts = uint64_t{1} << 59;

SystemRegisters& SystemOf(Core& core) {
  struct Held : Core::Registers, SystemRegisters {};
  return lower::Extension<Held>(RegistersOf(core).system);
}

}  // namespace

SystemRegisters& SystemRegistersOf(Call call) { return SystemOf(Core::Enter(call)); }

uint64_t ControlRegister(Call call) {
  const lower::Registers& registers = RegistersOf(Core::Enter(call));
  return (registers.saturate_floats ? 0 : kKeepsInfinities) | (registers.counter_mode ? kCounts : 0) |
         (registers.saturate_casts ? 0 : kWrapsCasts);
}

void SetControlRegister(Call call, uint64_t bits) {
  Core& core = Core::Enter(call);
  if (const uint64_t others = bits & ~(kKeepsInfinities | kCounts | kWrapsCasts); others != 0)
    core.Fail(Kind::kUnsupported, "of CTRL[{}] is not in belay", std::countr_zero(others));
  lower::Registers& registers = RegistersOf(core);
  registers.saturate_floats = (bits & kKeepsInfinities) == 0;
  registers.saturate_casts = (bits & kWrapsCasts) == 0;
  if (std::exchange(registers.counter_mode, (bits & kCounts) != 0) != ((bits & kCounts) != 0))
    registers.mask_site = core.site();
}

int64_t ProgramCounter(Call call) {
  Core::Enter(call);
  return reinterpret_cast<int64_t>(__builtin_return_address(0));
}

uint32_t CompressedLanes(Call call, Type type) {
  const lower::Registers& registers = RegistersOf(Core::Enter(call));
  return registers.counter_mode ? registers.mask[0] : kRepeatBytes / SizeOf(type);
}

const BlockLists& WithRegisteredBlocks(Call call, BlockLists&& lists, uint32_t dst, uint32_t src, Type type) {
  Core& core = Core::Enter(call);
  const SystemRegisters& registers = SystemOf(core);
  for (const auto& [first, list] : {std::pair(dst, lists.dst), std::pair(src, lists.src)}) {
    if (first > 6 || (registers.block_addresses_set >> first & 3) != 3)
      core.Fail(Kind::kOperand, "needs addresses in VA{} and the register after it", first);
    for (uint32_t i = 0; i < 16; ++i) list[i] = AnywhereInUb(registers.block_addresses[first + i / 8][i % 8], type);
  }
  return lists;
}

Space SpaceOfPointer(Call call, const void* pointer) {
  Core& core = Core::Enter(call);
  if (core.memory().NearUb(BitsOf(pointer))) return Space::kUb;
  if (BitsOf(pointer) <= UINT32_MAX)
    core.Fail(Kind::kUnsupported, "of L1 or L0C is not in belay; use asc_dump_l1buf or asc_dump_cbuf");
  return Space::kGm;
}

}  // namespace belay
