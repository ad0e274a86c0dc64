// The scalar unit: who the core is, and single loads and stores.
#include "belay/isa/launch.h"
#include "lower/operands.h"

namespace belay {

using lower::Core;
using lower::Kind;
using lower::Use;

namespace {

std::byte* AccessLocal(Core& core, const Local& tensor, uint32_t index, Use use) {
  const uint32_t size = SizeOf(tensor.type);
  const uint64_t address = tensor.address + uint64_t{index} * size;
  if (tensor.space != Space::kUb || tensor.queue_buffer >= 0) lower::CheckUbTensor(core, tensor, "scalar", 1);
  if (!core.Runs(CoreKind::kVector)) [[unlikely]] {
    thread_local uint64_t nowhere;
    return reinterpret_cast<std::byte*>(&(nowhere = 0));
  }
  if (address < tensor.buffer_begin || address + size > tensor.buffer_end) [[unlikely]] {
    lower::Bind(core, tensor, Region::Of(uint64_t{index} * size, size), use);
  }
  return core.AccessUb(address, size, use);
}

}  // namespace

const char belay_uses_cube = 0;
const char belay_uses_vector = 0;

bool IsOnCore() { return Core::Current() != nullptr; }

const Identity& Self(Call call) { return Core::Enter(call).identity(); }

const void* LoadLocal(Call call, const Local& tensor, uint32_t index) {
  return AccessLocal(Core::Enter(call), tensor, index, Use::kRead);
}

void* StoreLocal(Call call, const Local& tensor, uint32_t index) {
  return AccessLocal(Core::Enter(call), tensor, index, Use::kWrite);
}

const void* LoadGlobal(Call call, const void* address, uint32_t bytes) {
  return Core::Enter(call).AccessGm(reinterpret_cast<uint64_t>(address), bytes, Use::kRead);
}

void* StoreGlobal(Call call, const void* address, uint32_t bytes) {
  return Core::Enter(call).AccessGm(reinterpret_cast<uint64_t>(address), bytes, Use::kWrite);
}

void* UbPointer(uint64_t address) {
  return Core::Enter({"a cast to __ubuf__"}).memory().base(Space::kUb) + static_cast<uint32_t>(address);
}

void CleanDataCache(Call call, const void* address, bool whole) {
  const uint64_t line = reinterpret_cast<uint64_t>(address) / kCacheLineBytes * kCacheLineBytes;
  Core::Enter(call).CleanCache(whole ? Range{0, UINT64_MAX} : Range{line, line + kCacheLineBytes});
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
