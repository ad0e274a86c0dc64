// The scalar unit: who the core is, and single loads and stores.
#include <chrono>
#include <cstring>

#include "belay/isa/launch.h"
#include "lower/operands.h"

namespace belay {

using lower::Core;
using lower::Kind;
using lower::Use;
using machine::Caller;

namespace {

using machine::Frame;
using machine::ThisFrame;

// Apart, so that the usual case needs few registers.
[[gnu::noinline]] void* CheckGlobal(Call call, uint64_t address, uint32_t bytes, Use use, Frame entry) {
  Core& core = Core::EnterScalar(call, entry);
  const machine::ScalarAccess access = {address, bytes, use, entry[1]};
  return core.AdvancesRun(access) ? reinterpret_cast<void*>(address) : core.AccessGm(access, false);
}

[[gnu::always_inline]] inline void* AccessGlobal(Call call, const void* address, uint32_t bytes, Use use) {
  const auto at = reinterpret_cast<uint64_t>(address);
  Core* core = Core::Current();
  if (core != nullptr && core->ContinuesRun({at, bytes, use, Caller()})) [[likely]] {
    return const_cast<void*>(address);
  }
  return CheckGlobal(call, at, bytes, use, ThisFrame());
}

}  // namespace

const char belay_uses_cube = 0;
const char belay_uses_vector = 0;

bool IsOnCore() { return Core::Current() != nullptr; }

const Identity& Self(Call call) { return Core::Enter(call).identity(); }

uint32_t PhysicalCore(Call call) {
  const Core& core = Core::Enter(call);
  const Identity& self = core.identity();
  const uint32_t first = self.kind == CoreKind::kCube ? 0 : core.soc().cube_cores;
  return first + self.index() % core.soc().cores(self.kind);
}

int64_t SystemTicks(Call call) {
  const std::chrono::nanoseconds tick(Core::Enter(call).soc().arch == Arch::k2201 ? 20 : 1);
  return std::chrono::steady_clock::now().time_since_epoch() / tick;
}

void* CheckLocalAccess(Call call, const Local& tensor, uint32_t index, bool store) {
  const uint32_t size = SizeOf(tensor.type);
  const machine::ScalarAccess access = {tensor.address + uint64_t{index} * size, size, store ? Use::kWrite : Use::kRead,
                                        Caller(), ScalarWindows::NameOf(tensor).rest};
  if (Core* core = Core::Current(); core != nullptr && core->ContinuesRun(access)) {
    return core->memory().base(Space::kUb) + access.address;
  }
  Core& core = Core::EnterScalar(call, ThisFrame());
  bool suspect = tensor.space != Space::kUb || (tensor.queue_buffer >= 0 && lower::MayBeFreed(core, tensor));
  if (suspect) lower::CheckUbTensor(core, tensor, "scalar", 1);
  if (!core.Runs(CoreKind::kVector)) [[unlikely]] {
    thread_local uint64_t nowhere;
    return &(nowhere = 0);
  }
  if (access.address < tensor.buffer_begin || access.address + size > tensor.buffer_end) [[unlikely]] {
    lower::Bind(core, tensor, Region::Of(uint64_t{index} * size, size), access.use);
    suspect = true;
  }
  return suspect ? core.AccessUb(access.address, size, access.use)
                 : core.AccessUb(machine::ScalarAccess(access), &tensor);
}

const void* LoadGlobal(Call call, const void* address, uint32_t bytes) {
  return AccessGlobal(call, address, bytes, Use::kRead);
}

void* StoreGlobal(Call call, const void* address, uint32_t bytes) {
  return AccessGlobal(call, address, bytes, Use::kWrite);
}

void LoadUncached(Call call, void* value, const void* address, uint32_t bytes) {
  Core& core = Core::Enter(call);
  const auto at = reinterpret_cast<uint64_t>(address);
  core.CleanCache(machine::CacheLineOf(at));
  std::memcpy(value, core.AccessGm({at, bytes, Use::kRead}, true), bytes);
  core.CleanCache(machine::CacheLineOf(at));
}

// It is modelled as a copy that the scalar unit waits for, which touches its own bytes and not a whole line.
void StoreUncached(Call call, void* address, const void* value, uint32_t bytes) {
  const auto type = static_cast<Type>(Index(Type::kUint8) + 2 * std::countr_zero(bytes));
  uint64_t bits = 0;
  std::memcpy(&bits, value, bytes);
  const Operand dst = Operand::In(Space::kGm, type, Region::Of(reinterpret_cast<uint64_t>(address), bytes));
  Core& core = Core::Enter(call);
  if (address == machine::GlobalMemory::Instance().doorbell()) return lower::RingDoorbell(core, bits);
  core.pipes().Order(Pipe::kS, Pipe::kMte3);
  lower::Pieces(core).Fill(Pipe::kMte3, dst, bits);
  core.pipes().Order(Pipe::kMte3, Pipe::kS);
}

void* UbPointer(uint64_t address) {
  // The vendor's debug mode has no address spaces, and its unit tests cast their tiling data to __ubuf__.
  if (machine::GlobalMemory::Instance().Owns(address)) return reinterpret_cast<void*>(address);
  return Core::Enter({"a cast to __ubuf__"}).memory().base(Space::kUb) + static_cast<uint32_t>(address);
}

void* PlaceUbArray(const void* key, uint64_t bytes) {
  Core& core = Core::Enter({"a __ubuf__ array"});
  const auto [entry, fresh] = core.ub_arrays().try_emplace(key);
  if (fresh) {
    const Local room = lower::ImplicitScratch(core, RoundUp(bytes, kBlockBytes));
    entry->second = room.address;
    lower::RegistersOf(core).reserved[Index(Space::kUb)] += RoundUp(bytes, kBlockBytes);
  }
  return core.memory().base(Space::kUb) + entry->second;
}

void CleanDataCache(Call call, const void* address, bool whole) {
  Core::Enter(call).CleanCache(whole ? Range{0, UINT64_MAX}
                                     : machine::CacheLineOf(reinterpret_cast<uint64_t>(address)));
}

void SetWorkspace(const void* workspace) { lower::RegistersOf(Core::Enter({"SetSysWorkspace"})).workspace = workspace; }

uint8_t* Workspace() {
  return static_cast<uint8_t*>(const_cast<void*>(lower::RegistersOf(Core::Enter({"GetSysWorkSpacePtr"})).workspace));
}

void Lack(Call call, const char* what) {
  if (IsOnCore()) Core::Enter(call).Fail(Kind::kUnsupported, "{} is not in belay", what);
  machine::fail_on_host({{Kind::kUnsupported, report::Severity::kFatal, report::HostSite(call.name)},
                         fmt::format("{} {} is not in belay", call.name, what)});
  __builtin_unreachable();
}

}  // namespace belay
