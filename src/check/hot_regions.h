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
  // A bit for each slot.
  class Set {
   public:
    void Add(size_t first, uint64_t bits) {
      words_[first / 64] |= bits << first % 64;
      if (bits != 0) used_ |= 1U << first / 64;
    }
    template <typename Visit>
    [[gnu::always_inline]] void ForEach(Visit visit) const {
      for (uint32_t used = used_; used != 0; used &= used - 1) {
        const int word = std::countr_zero(used);
        for (uint64_t rest = words_[word]; rest != 0; rest &= rest - 1) visit(64 * word + std::countr_zero(rest));
      }
    }

   private:
    uint32_t used_ = 0;
    std::array<uint64_t, 4> words_ = {};
  };

  // Where a slot keeps what one pipe's use of it concerns.
  struct Mark {
    const uint64_t* defined_in;
    Tick* own;
    Tick* used;
    const report::Site** site;
  };

  struct Slot {
    Region region;
    order::Clock written;
    order::Clock used;        // read or written
    const Slot* first;        // of the table
    uint64_t defined_in = 0;  // the caller's
    Set neighbours;           // the slots that may share bytes with this one
    Range bounds;
    order::Clock read;
    std::array<std::array<const report::Site*, kPipes>, 2> sites;

    const order::Clock& Conflicting(Use use) const { return use == Use::kRead ? written : used; }

    // Visits the latest accesses to any of the slot's bytes that may conflict with this use.
    template <typename Visit>
    void ForEachRival(Use use, Visit visit) const {
      visit(Conflicting(use));
      neighbours.ForEach([&](int index) { visit(first[index].Conflicting(use)); });
    }

    order::Clock Rivals(Use use) const {
      order::Clock latest;
      ForEachRival(use, [&](const order::Clock& last) { latest.Join(last); });
      return latest;
    }

    // Returns whether it is the pipe's first such use.
    bool Record(Pipe pipe, Use use, const order::Clock& tick, const report::Site* site) {
      order::Clock& own = use == Use::kRead ? read : written;
      const bool is_first = own[pipe] == 0;
      own.Join(tick);
      used.Join(tick);
      sites[use != Use::kRead][Index(pipe)] = site;
      return is_first;
    }

    Mark MarkOf(Pipe pipe, Use use) {
      return {&defined_in, &(use == Use::kRead ? read : written)[pipe], &used[pipe],
              &sites[use != Use::kRead][Index(pipe)]};
    }
  };

  // Nothing races in the latch, so its slots need no neighbours.
  explicit HotRegions(Space space) : races_(space != Space::kLatch) { slots_.reserve(kSlots); }

  // Whether all the operands of one more instruction are sure to fit.
  bool HasRoom() const { return slots_.size() + Instruction::kMaxSources < kSlots; }

  Slot& Find(const Region& region, Range bounds) {
    for (size_t at = (bounds.begin << 20 | bounds.end) * 0x9e3779b97f4a7c15 >> 54;; ++at) {
      uint8_t& number = table_[at % table_.size()];
      if (number == 0) {
        number = slots_.size() + 1;
        return Add(region, bounds);
      }
      Slot& slot = slots_[number - 1];
      if (slot.bounds != bounds || slot.region.bytes != region.bytes) continue;
      // One plain run has strides that mean nothing.
      if (region.bytes == bounds.end - bounds.begin || slot.region.SameShape(region)) return slot;
    }
  }

  // Visits the accesses later than `known` that conflict with this one, with some bytes that they share.
  template <typename Visit>
  void ForEachHazard(const Region& region, Range bounds, Use use, const order::Clock& known, Visit visit) const {
    Near(bounds).ForEach([&](int index) {
      const Slot& slot = slots_[index];
      if (known.Covers(slot.Conflicting(use))) return;
      const std::optional<Range> shared = belay::SharedBytes(slot.region, region);
      if (!shared) return;
      ForEachAccess(slot, [&](const Access& access) {
        if (access.tick > known[access.pipe] && Conflict(access.use, use)) visit(access, *shared);
      });
    });
  }

  // Empties the table, and returns what it held, earliest first.
  std::vector<Access> Take();

 private:
  static constexpr size_t kSlots = 256;
  static constexpr size_t kGroup = 16;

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

  // The slots whose bounds meet these.
  Set Near(Range bounds) const;
  Slot& Add(const Region& region, Range bounds);

  const bool races_;
  std::vector<Slot> slots_;
  // The slots' bounds again, side by side for a quick search.
  std::array<int32_t, kSlots> begins_{};
  std::array<int32_t, kSlots> ends_{};
  std::array<Range, kSlots / kGroup> group_bounds_;
  std::array<uint8_t, 4 * kSlots> table_{};  // numbers from 1
};

}  // namespace belay::check
