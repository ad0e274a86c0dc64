// ACL's allocations, copies and fills.
#include <unistd.h>

#include <cstring>

#include "machine/core.h"
#include "runtime/acl_call.h"
#include "runtime/process.h"

namespace belay::runtime {
namespace {

using machine::GlobalMemory;
using machine::Use;
using report::Kind;

enum class Side { kHost, kDevice, kEither };

// Fresh memory is poisoned, so all of it must fit in the host's too.
uint64_t Capacity() {
  return std::min<uint64_t>(uint64_t{ProcessSoc().hbm_gib} << 30, sysconf(_SC_PHYS_PAGES) * getpagesize());
}

class HostBlocks {
 public:
  static HostBlocks& Instance() {
    static auto& blocks = *new HostBlocks;
    return blocks;
  }

  void* Allocate(size_t bytes) {
    void* memory = bytes <= Capacity() ? std::aligned_alloc(kCacheLineBytes, RoundUp(bytes, kCacheLineBytes)) : nullptr;
    const std::lock_guard lock(mutex_);
    if (memory != nullptr) sizes_[reinterpret_cast<uint64_t>(memory)] = bytes;
    return memory;
  }

  bool Forget(void* memory) {
    const std::lock_guard lock(mutex_);
    return sizes_.erase(reinterpret_cast<uint64_t>(memory)) > 0;
  }

  // How many bytes follow the address in its block; unlimited if it is in none.
  uint64_t Room(uint64_t address) {
    const std::lock_guard lock(mutex_);
    const auto after = sizes_.upper_bound(address);
    if (after == sizes_.begin()) return UINT64_MAX;
    const uint64_t end = std::prev(after)->first + std::prev(after)->second;
    return address < end ? end - address : UINT64_MAX;
  }

 private:
  std::mutex mutex_;
  std::map<uint64_t, uint64_t> sizes_;
};

// Checks one side of a transfer, and adds it to the chore's accesses.
void Touch(Chore& chore, const char* call, const Region& region, Use use, Side side) {
  const std::string_view role = use == Use::kRead ? "source" : "destination";
  const auto refuse = [](std::string reason) {
    throw Refusal{ACL_ERROR_RT_PARAM_INVALID, Kind::kOutOfBounds, std::move(reason)};
  };
  GlobalMemory& memory = GlobalMemory::Instance();
  const Range bounds = region.bounds();
  Require(region.address != 0, "has a null {}", role);
  if (!memory.Owns(region.address)) {
    Require(side != Side::kDevice, "takes its {} to be on the device, but it is not memory from aclrtMalloc", role);
    const uint64_t room = HostBlocks::Instance().Room(region.address);
    if (bounds.end - bounds.begin > room) {
      refuse(fmt::format("{} {} bytes past the end of a block from aclrtMallocHost", Verb(use),
                         bounds.end - bounds.begin - room));
    }
    return;
  }
  Require(side != Side::kHost, "takes its {} to be on the host, but it is memory from aclrtMalloc", role);
  const std::optional<machine::Allocation> allocation = memory.Find(region.address);
  if (!allocation || allocation->freed_at != UINT64_MAX)
    refuse(fmt::format("has a {} that is outside every allocation, or already freed", role));
  if (bounds.end > allocation->range.end) {
    refuse(
        fmt::format("{} {}, {} past its end", Verb(use), memory.Describe(bounds), bounds.end - allocation->range.end));
  }
  if (ProcessOptions().check) chore.accesses.push_back({region, bounds, report::HostSite(call), 0, Pipe::kMte2, use});
}

// Memory that the host has filled from end to end needs no search for bytes that nothing wrote.
void NoteFilled(const Region& to) {
  if (to.count[0] == 1) GlobalMemory::Instance().NoteHostWrite(to.bounds());
}

Chore Copy(const char* call, void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t bytes, size_t rows,
           aclrtMemcpyKind kind) {
  constexpr std::array kTo = {Side::kHost, Side::kDevice, Side::kHost, Side::kDevice, Side::kEither};
  constexpr std::array kFrom = {Side::kHost, Side::kHost, Side::kDevice, Side::kDevice, Side::kEither};
  Require(static_cast<size_t>(kind) < kTo.size(), "has an unknown kind of copy, {}", Index(kind));
  Require(bytes <= dst_pitch, "copies {} bytes to a destination of {}", bytes, dst_pitch);
  Require(bytes <= src_pitch && rows <= UINT32_MAX, "has rows of {} bytes that are {} apart", bytes, src_pitch);
  const Region to = Region::Of(reinterpret_cast<uint64_t>(dst), bytes, {static_cast<uint32_t>(rows), dst_pitch});
  const Region from = Region::Of(reinterpret_cast<uint64_t>(src), bytes, {static_cast<uint32_t>(rows), src_pitch});
  if (to.empty()) return {[] {}};
  Chore chore = {[to, from] {
    for (uint32_t row = 0; row < to.count[0]; ++row) {
      std::memmove(reinterpret_cast<void*>(to.RunAddress(row, 0, 0)),
                   reinterpret_cast<void*>(from.RunAddress(row, 0, 0)), to.bytes);
    }
    if (!GlobalMemory::Instance().Owns(from.address)) NoteFilled(to);
  }};
  Touch(chore, call, to, Use::kWrite, kTo[kind]);
  Touch(chore, call, from, Use::kRead, kFrom[kind]);
  return chore;
}

Chore Fill(const char* call, void* dst, size_t room, int32_t value, size_t bytes) {
  Require(bytes <= room, "sets {} bytes of a destination of {}", bytes, room);
  if (bytes == 0) return {[] {}};
  const Region to = Region::Of(reinterpret_cast<uint64_t>(dst), bytes);
  Chore chore = {[=] {
    std::memset(dst, value, bytes);
    NoteFilled(to);
  }};
  Touch(chore, call, to, Use::kWrite, Side::kEither);
  return chore;
}

// A transfer that involves ordinary host memory is over when its call returns, as with the vendor's runtime.
void Enqueue(aclrtStream stream, Chore chore, const void* dst, const void* src) {
  const auto pinned = [](const void* pointer) {
    const auto address = reinterpret_cast<uint64_t>(pointer);
    return GlobalMemory::Instance().Owns(address) || HostBlocks::Instance().Room(address) != UINT64_MAX;
  };
  const StreamClock end = Streams::Instance().Add(StreamOf(stream), std::move(chore));
  if (!pinned(dst) || !pinned(src)) Streams::Instance().Synchronize(end);
}

template <typename Allocate>
aclError ServeAllocation(const char* call, void** result, size_t bytes, Allocate allocate) {
  return Serve(call, [&] {
    Output(result) = nullptr;
    // Programs with no workspace ask for none, and the vendor's runtime just says no.
    if (bytes == 0) return NoteError(ACL_ERROR_INVALID_PARAM, fmt::format("{} is asked for 0 bytes", call));
    if ((*result = allocate()) != nullptr) return ACL_SUCCESS;
    throw Refusal{ACL_ERROR_RT_MEMORY_ALLOCATION, Kind::kCapacity,
                  fmt::format("cannot find {} bytes: the device or this host has {} in all", bytes, Capacity())};
  });
}

}  // namespace

}  // namespace belay::runtime

using namespace belay;
using namespace belay::runtime;

// The policy picks a page size.
aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return ServeAllocation(__func__, pointer, size, [&] { return GlobalMemory::Instance().Allocate(size, Capacity()); });
}

aclError aclrtMallocAlign32(void** pointer, size_t size, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(pointer, std::max(size, RoundUp(size, kBlockBytes)), policy);
}

aclError aclrtFree(void* pointer) {
  const char* call = __func__;
  if (pointer == nullptr) return NoteError(ACL_ERROR_INVALID_PARAM, "aclrtFree has a null pointer");
  return Serve(call, [&] {
    const auto address = reinterpret_cast<uint64_t>(pointer);
    const std::optional<machine::Allocation> allocation = GlobalMemory::Instance().Find(address);
    Chore erasure;
    if (allocation && allocation->range.begin == address && allocation->freed_at == UINT64_MAX) {
      Touch(erasure, call, Region::Of(address, allocation->range.end - address), Use::kWrite, Side::kDevice);
    }
    Require(Streams::Instance().Free(address, std::move(erasure.accesses)),
            "has a pointer that did not come from aclrtMalloc, or is already freed");
  });
}

aclError aclrtMallocHost(void** pointer, size_t size) {
  return ServeAllocation(__func__, pointer, size, [&] { return HostBlocks::Instance().Allocate(size); });
}

aclError aclrtFreeHost(void* pointer) {
  if (pointer == nullptr) return NoteError(ACL_ERROR_INVALID_PARAM, "aclrtFreeHost has a null pointer");
  return Serve(__func__, [&] {
    Require(HostBlocks::Instance().Forget(pointer),
            "has a pointer that did not come from aclrtMallocHost, or is already freed");
    // A copy that is still queued must not land in someone else's memory.
    Streams::Instance().AfterAll([pointer] { std::free(pointer); });
  });
}

aclError aclrtGetMemInfo(aclrtMemAttr /*attribute*/, size_t* free, size_t* total) {
  return Serve(__func__, [&] {
    Output(total) = Capacity();
    Output(free) = *total - std::min(*total, GlobalMemory::Instance().bytes_in_use());
  });
}

aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t count, aclrtMemcpyKind kind) {
  const char* call = __func__;
  return Serve(call, [&] { Streams::Instance().RunNow(Copy(call, dst, room, src, count, count, 1, kind)); });
}

aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  const char* call = __func__;
  return Serve(call, [&] { Enqueue(stream, Copy(call, dst, room, src, count, count, 1, kind), dst, src); });
}

aclError aclrtMemcpy2d(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  const char* call = __func__;
  return Serve(call,
               [&] { Streams::Instance().RunNow(Copy(call, dst, dst_pitch, src, src_pitch, width, height, kind)); });
}

aclError aclrtMemcpy2dAsync(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream) {
  const char* call = __func__;
  return Serve(call,
               [&] { Enqueue(stream, Copy(call, dst, dst_pitch, src, src_pitch, width, height, kind), dst, src); });
}

aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t count) {
  const char* call = __func__;
  return Serve(call, [&] { Streams::Instance().RunNow(Fill(call, dst, room, value, count)); });
}

aclError aclrtMemsetAsync(void* dst, size_t room, int32_t value, size_t count, aclrtStream stream) {
  const char* call = __func__;
  return Serve(call, [&] { Enqueue(stream, Fill(call, dst, room, value, count), dst, dst); });
}

// L2 is coherent, so managing it changes no value.
aclError aclrtCmoAsync(void* src, size_t size, aclrtCmoType /*type*/, aclrtStream stream) {
  const char* call = __func__;
  return Serve(call, [&] {
    Chore unused;
    StreamOf(stream);
    Touch(unused, call, Region::Of(reinterpret_cast<uint64_t>(src), size), Use::kRead, Side::kDevice);
  });
}
