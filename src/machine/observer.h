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
};

enum class Use : uint8_t { kRead, kWrite, kAtomic };

constexpr Use StoreOf(const Instruction& instruction) {
  return instruction.atomic == Atomic::kNone ? Use::kWrite : Use::kAtomic;
}

constexpr uint64_t kGranuleBytes = 256;
constexpr int kScalarRuns = 8;

class Observer {
 public:
  virtual ~Observer() = default;

  // Each comes just before the access itself.
  virtual void Execute(const Instruction& instruction, const Placements& placements) = 0;
  // Returns whether it has no need to see more such accesses to the granule, until the core does something else.
  virtual bool AccessUb(Range bytes, Use use) = 0;
  virtual void AccessGm(const Placement& placement, Use use) = 0;
  // These follow such an access. The first returns a part of `wanted` that is as free as its granule, `least`.
  virtual Range FreeAround(Range wanted, Range least, Use use) = 0;
  // Whether like accesses to `ahead` may go unseen for now, as the run of this number. Recount then tells of them.
  virtual bool Clear(int run, Space space, Range ahead, Use use, const Placement& placement) = 0;
  virtual void Announce(Range stores_to_gm) = 0;
  virtual void Recount(int run, Range done) = 0;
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
