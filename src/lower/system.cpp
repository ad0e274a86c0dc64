#include "belay/isa/system.h"

#include "lower/system.h"

namespace belay {
namespace {

using lower::Core;
using lower::Kind;
using lower::RegistersOf;
using lower::SystemOf;

constexpr uint64_t kKeepsInfinities = uint64_t{1} << 48, kSaturatesIntegers = uint64_t{1} << 53,
                   kCounts = uint64_t{1} << 56, kWrapsCasts = uint64_t{1} << 59;

}  // namespace

SystemRegisters& SystemRegistersOf(Call call) { return SystemOf(Core::Enter(call)); }

uint64_t ControlRegister(Call call) {
  const lower::Registers& registers = RegistersOf(Core::Enter(call));
  return (registers.saturate_floats ? 0 : kKeepsInfinities) | (registers.counter_mode ? kCounts : 0) |
         (registers.saturate_casts ? 0 : kWrapsCasts) | (registers.saturate_integers ? kSaturatesIntegers : 0);
}

void SetControlRegister(Call call, uint64_t bits) {
  Core& core = Core::Enter(call);
  if (const uint64_t others = bits & ~(kKeepsInfinities | kSaturatesIntegers | kCounts | kWrapsCasts); others != 0)
    core.Fail(Kind::kUnsupported, "of CTRL[{}] is not in belay", std::countr_zero(others));
  lower::Registers& registers = RegistersOf(core);
  registers.saturate_floats = (bits & kKeepsInfinities) == 0;
  registers.saturate_integers = (bits & kSaturatesIntegers) != 0;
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

Space SpaceOfPointer(Call call, const void* pointer, Space declared) {
  Core& core = Core::Enter(call);
  if (core.memory().NearUb(BitsOf(pointer))) return Space::kUb;
  if (BitsOf(pointer) > UINT32_MAX) return Space::kGm;
  if (declared == Space::kGm) {
    core.Fail(Kind::kUnsupported,
              "of a pointer that may be into L1 or L0C is not in belay; use asc_dump_l1buf or asc_dump_cbuf");
  }
  return declared;
}

uint64_t PlaceCubeArray(const void* key, uint64_t bytes, Space space) {
  Core& core = Core::Enter({"an array"});
  const auto [entry, fresh] = core.ub_arrays().try_emplace(key);
  if (!fresh) return entry->second;
  // By space, from UB to FB.
  constexpr std::array<uint32_t, 7> kAlignments = {32, 32, 512, 512, 1024, 64, 128};
  uint32_t& reserved = RegistersOf(core).reserved[Index(space)];
  const uint32_t left = core.soc().capacity(space) - std::min(reserved, core.soc().capacity(space));
  if (bytes > left) core.Fail(Kind::kCapacity, "needs {} bytes of {}, and {} are left", bytes, Name(space), left);
  entry->second = RoundUp(reserved, kAlignments[Index(space)]);
  reserved = entry->second + RoundUp(bytes, kAlignments[Index(space)]);
  return entry->second;
}

uint32_t ArchVersion(Call call) { return Index(Core::Enter(call).soc().arch); }

int64_t StackBase(Call call) { return reinterpret_cast<int64_t>(Core::Enter(call).stack_base()); }

int64_t MemoryBase(Call call) { return reinterpret_cast<int64_t>(Core::Enter(call).memory().base(Space::kUb)); }

void KeepUp(Costly which) {
  which == Costly::kStatus ? machine::prepare_core.store(lower::KeepStatus) : lower::always_locates.store(true);
}

}  // namespace belay
