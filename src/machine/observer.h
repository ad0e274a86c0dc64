// How the checker watches a core. Calls come on the core's own fiber, in the order of execution.
#pragma once

#include <memory>
#include <optional>

#include "compute/compute.h"
#include "machine/global_memory.h"
#include "order/clock.h"

namespace belay::machine {

class Core;

// An operand's place, which the machine works out anyway.
struct Placement {
  Range bounds;
  const std::byte* host;  // sources only
  uint32_t allocation;    // GM only
  bool uncached;          // scalar loads only
  bool maybe_fresh;       // GM only: may hold bytes that nothing has written
  mutable void* memo;
};

struct Placements {
  Placement dst;
  std::array<Placement, Instruction::kMaxSources> src;
  // The memos are the observer's own. They last as long as a replayed instruction does.
  mutable uint64_t memo_generation = 0;
  mutable uint64_t routine_version = 0;
};

enum class Use : uint8_t { kRead, kWrite, kAtomic };

constexpr Use StoreOf(const Instruction& instruction) {
  return instruction.atomic == Atomic::kNone ? Use::kWrite : Use::kAtomic;
}

constexpr uint64_t kGranuleBytes = 256;
constexpr int kScalarRuns = 8;

// The element's index, if the table can be seen as an array of such.
inline std::optional<uint32_t> IndexIn(Range table, Range element) {
  const uint64_t bytes = element.end - element.begin;
  const uint64_t offset = element.begin - table.begin;
  const int shift = std::countr_zero(bytes);
  const bool fits = std::has_single_bit(bytes) && bytes <= 8 && (offset & (bytes - 1)) == 0 &&
                    element.end <= table.end && (table.end - table.begin) >> shift <= UINT32_MAX;
  return fits ? std::optional<uint32_t>(offset >> shift) : std::nullopt;
}

class Observer {
 public:
  virtual ~Observer() = default;

  // Each comes just before the access itself.
  virtual void Execute(const Instruction& instruction, const Placements& placements) = 0;
  // The same for the replayed step of this number.
  virtual void Repeat(const Instruction& instruction, const Placements& placements, size_t step) = 0;
  // See Core::TrySparse.
  virtual bool TrySparse(const Instruction& instruction, const Placements& placements,
                         std::span<const uint32_t> indices) = 0;
  // Returns whether it has no need to see more such accesses to the granule, until the core does something else.
  virtual bool AccessUb(Range bytes, Use use) = 0;
  // Returns whether like loads from anywhere in the allocation may go unseen for now, as the lookups of some run.
  virtual bool AccessGm(const Placement& placement, Use use, Range allocation) = 0;
  virtual void StartLookups(int run) = 0;
  // These follow such an access. The first returns a part of `wanted` that is as free as its granule, `least`.
  virtual Range FreeAround(Range wanted, Range least, Use use) = 0;
  // Whether like accesses to `ahead` may go unseen for now, as the run of this number. Recount then tells of them.
  virtual bool Clear(int run, Space space, Range ahead, Use use, const Placement& placement) = 0;
  virtual void Announce(Range stores_to_gm) = 0;
  virtual void Recount(int run, Range done) = 0;
  virtual void Recount(int run, std::span<const uint32_t> looked_up) = 0;
  virtual void CleanCache(Range lines) = 0;
  // Another core has written these bytes, knowing only that the work in `follows` was over.
  virtual void Receive(const Operand& place, Pipe carrier, const order::Clock& follows) = 0;

  // Comes before the core signals or waits for another.
  virtual void Synchronize() = 0;
  virtual void Finish() = 0;
};

class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;
  virtual std::unique_ptr<Observer> Watch(Core& core) = 0;
};

}  // namespace belay::machine
