// The regions of one on-chip memory that a core has used lately, each with its last read and write by every pipe.
//
// Kernels go round a few buffers, so an operand is nearly always here already. Checking it is then one comparison of
// clocks, and logging it one store. When the table fills up, it empties into the logs.
#pragma once

#include <vector>

#include "check/access.h"

namespace belay::check {

class HotRegions {
 public:
  struct Slot {
    Region region;
    order::Clock written;
    order::Clock used;        // read or written
    uint64_t neighbours = 0;  // a bit for each slot that shares bytes with this one
    const Slot* first;        // of the table
    uint64_t defined_in = 0;  // the caller's
    Range bounds;
    order::Clock read;
    std::array<std::array<const report::Site*, kPipes>, 2> sites;

    const order::Clock& Conflicting(Use use) const { return use == Use::kRead ? written : used; }

    // The latest accesses to any of the slot's bytes that may conflict with this use.
    order::Clock Rivals(Use use) const {
      order::Clock latest = Conflicting(use);
      for (uint64_t rest = neighbours; rest != 0; rest &= rest - 1) {
        latest.Join(first[std::countr_zero(rest)].Conflicting(use));
      }
      return latest;
    }

    void Record(Pipe pipe, Use use, const order::Clock& tick, const report::Site* site) {
      (use == Use::kRead ? read : written).Join(tick);
      used.Join(tick);
      sites[use != Use::kRead][Index(pipe)] = site;
    }
  };

  // Nothing races in the latch, so its slots need no neighbours.
  explicit HotRegions(Space space) : races_(space != Space::kLatch) { slots_.reserve(kSlots); }

  // Whether all the operands of one more instruction are sure to fit.
  bool HasRoom() const { return slots_.size() + Instruction::kMaxSources < kSlots; }

  Slot& Find(const Region& region, Range bounds) {
    for (size_t at = (bounds.begin << 20 | bounds.end) * 0x9e3779b97f4a7c15 >> 56;; ++at) {
      Slot*& slot = table_[at % table_.size()];
      if (slot == nullptr) return *(slot = &Add(region, bounds));
      if (slot->bounds != bounds || slot->region.bytes != region.bytes) continue;
      // One plain run has strides that mean nothing.
      if (region.bytes == bounds.end - bounds.begin || slot->region.SameShape(region)) return *slot;
    }
  }

  // Visits the accesses later than `known` that conflict with this one, with some bytes that they share.
  template <typename Visit>
  void ForEachHazard(const Region& region, Range bounds, Use use, const order::Clock& known, Visit visit) const {
    for (uint64_t near = Near(bounds); near != 0; near &= near - 1) {
      const Slot& slot = slots_[std::countr_zero(near)];
      if (known.Covers(slot.Conflicting(use))) continue;
      const std::optional<Range> shared = belay::SharedBytes(slot.region, region);
      if (!shared) continue;
      ForEachAccess(slot, [&](const Access& access) {
        if (access.tick > known[access.pipe] && Conflict(access.use, use)) visit(access, *shared);
      });
    }
  }

  // Empties the table, and returns what it held, earliest first.
  std::vector<Access> Take();

 private:
  static constexpr size_t kSlots = 64;

  template <typename Visit>
  static void ForEachAccess(const Slot& slot, Visit visit) {
    for (int index = 0; index < kPipes; ++index) {
      const auto pipe = static_cast<Pipe>(index);
      if (slot.read[pipe] > 0)
        visit({slot.region, slot.bounds, slot.sites[0][index], slot.read[pipe], pipe, Use::kRead});
      if (slot.written[pipe] > 0)
        visit({slot.region, slot.bounds, slot.sites[1][index], slot.written[pipe], pipe, Use::kWrite});
    }
  }

  // A bit for each slot whose bounds meet these.
  uint64_t Near(Range bounds) const;
  Slot& Add(const Region& region, Range bounds);

  const bool races_;
  std::vector<Slot> slots_;
  // The slots' bounds again, side by side for a quick search.
  std::array<int32_t, kSlots> begins_{};
  std::array<int32_t, kSlots> ends_{};
  std::array<Slot*, 4 * kSlots> table_{};
};

}  // namespace belay::check
