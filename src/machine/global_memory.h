// Device memory. Allocations come from one arena, far apart and at ever new addresses, so that a stray or stale
// pointer finds no neighbour.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "isa/region.h"
#include "machine/mapping.h"

namespace belay::machine {

struct Allocation {
  Range range = {};
  uint32_t number = 0;             // from 1, in order of aclrtMalloc; 0 stands for the host's own memory
  bool initialized = false;        // the host has written all of it
  uint64_t freed_at = UINT64_MAX;  // the first piece of stream work that may no longer use it
  const char* name = nullptr;      // findings use it in place of the number
};

class GlobalMemory {
 public:
  static constexpr uint64_t kArenaBytes = uint64_t{1} << 38;
  // Reading this far past an allocation is safe, and is blamed on it.
  static constexpr uint64_t kSlackBytes = uint64_t{1} << 18;

  static GlobalMemory& Instance();

  // Null if the total would pass `limit`.
  void* Allocate(uint64_t bytes, uint64_t limit, bool numbered = true);

  // Memory for belay's own use, which takes no number from the program's.
  void* AllocateOwn(uint64_t bytes) { return Allocate(bytes, UINT64_MAX, false); }

  // False unless `address` starts a live allocation. The memory lasts until Reclaim, for work still in flight.
  bool Free(uint64_t address, uint64_t next_work);
  // Releases what was freed before any unfinished work began.
  void Reclaim(uint64_t oldest_unfinished_work);

  void Name(const void* allocation, std::string name);
  void NoteHostWrite(Range written);

  // The allocation, or the loan, that starts at or shortly before the address.
  std::optional<Allocation> Find(uint64_t address) const;

  // The address that rtGetC2cCtrlAddr gives. It is in no allocation.
  void* doorbell() const { return arena_.data(); }

  uint64_t arena() const { return reinterpret_cast<uintptr_t>(arena_.data()); }
  bool Owns(uint64_t address) const { return address - arena() < kArenaBytes; }
  bool ever_used() const { return allocations_made_.load(std::memory_order_relaxed) > 0; }
  uint64_t bytes_in_use() const;

  // Such as "GM bytes 0..31 of allocation 2 (64 bytes)".
  std::string Describe(Range bytes) const;

 private:
  GlobalMemory();
  std::optional<uint64_t> FindRoom(uint64_t from, uint64_t bytes, uint64_t alignment) const;

  Mapping arena_;
  mutable std::mutex mutex_;
  std::map<uint64_t, Allocation> allocations_;
  std::multimap<uint64_t, uint64_t> freed_;  // freed_at to address
  std::set<std::string> names_;
  uint64_t cursor_;
  uint64_t bytes_in_use_ = 0;
  std::atomic<uint32_t> allocations_made_ = 0;
};

}  // namespace belay::machine
