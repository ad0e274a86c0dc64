// Tiling data for kernels, and the launches of unit tests.
#include <atomic>
#include <cstring>

#include "acl/acl.h"
#include "belay/isa/launch.h"
#include "belay/op/cpu_debug.h"
#include "belay/op/tiling_access.h"
#include "machine/core.h"
#include "machine/global_memory.h"

uint64_t belay_tiling_key = 0;

namespace belay::op {
namespace {

std::atomic<KernelMode> mode = KernelMode::MIX_MODE;
std::atomic<int> test_launches = 0;

}  // namespace

void ReadTiling(const char* call, void* copy, const void* tiling, size_t offset, size_t bytes) {
  const uint64_t begin = reinterpret_cast<uint64_t>(tiling) + offset;
  size_t present = bytes;
  if (machine::Core::Current() != nullptr) {
    machine::Core& core = machine::Core::Enter({call});
    if (tiling == nullptr) core.Fail(report::Kind::kOutOfBounds, "has a null pointer");
    if (const std::optional<machine::Allocation> owner = machine::GlobalMemory::Instance().Find(begin)) {
      present = std::min<uint64_t>(bytes, owner->range.end - std::min(begin, owner->range.end));
      if (present < bytes) {
        core.Warn(report::Kind::kUninitialized, "reads a structure of {} bytes, and the host wrote only {}", bytes,
                  present);
      }
    }
  }
  std::memcpy(copy, reinterpret_cast<const void*>(begin), present);
  std::memset(static_cast<char*>(copy) + present, 0, bytes - present);
}

bool IsTestLaunch() { return test_launches > 0; }

// In the mixed mode, which is the default, a kernel has the cores that its own kind calls for.
TestLaunch::TestLaunch(int64_t blocks) : ticket_(Configure(blocks, nullptr)) {
  if (mode != KernelMode::MIX_MODE) ConfigureOnly(mode == KernelMode::AIC_MODE ? CoreKind::kCube : CoreKind::kVector);
  ++test_launches;
}

TestLaunch::~TestLaunch() {
  EndLaunch(ticket_);
  aclrtSynchronizeDevice();
  --test_launches;
}

}  // namespace belay::op

namespace AscendC {

// The vendor's maps a new file.
void* GmAlloc(size_t bytes) {
  void* memory = nullptr;
  if (aclrtMalloc(&memory, std::max<size_t>(bytes, 1), ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS)
    aclrtMemset(memory, std::max<size_t>(bytes, 1), 0, std::max<size_t>(bytes, 1));
  return memory;
}

void GmFree(void* memory) { aclrtFree(memory); }

void SetKernelMode(KernelMode mode) { belay::op::mode = mode; }

}  // namespace AscendC
