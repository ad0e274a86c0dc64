// The accesses of one kind that one pipe has made to one memory, kept as descriptors.
//
// What a pipe is known to have finished is always a prefix of its work, so a search goes back only as far as the first
// entry that is already ordered. Loops stay small: a repeat of the same bytes replaces its older self, and in GM an
// evenly spaced series is one entry.
#pragma once

#include <vector>

#include "check/access.h"

namespace belay::check {

class AccessLog {
 public:
  // An access from the hot regions, which have already folded its repeats.
  void AddCold(const Access& access);
  void AddScalarStore(Range bytes, const report::Site* site, Tick tick);

  // Makes the access the next member of a series in GM, if it can be one.
  [[gnu::always_inline]] bool ExtendSeries(const Region& region, Range bounds, const Origin& origin, Tick tick) {
    for (auto entry = recent_.rbegin(); entry != recent_.rend(); ++entry) {
      if (entry->origin() != origin || !entry->region.SameShape(region) || entry->footprint) continue;
      const auto step = static_cast<int64_t>(region.address - entry->region.address);
      const Tick tick_step = tick - entry->tick;
      if (entry->members > 1 && (step != entry->step || tick_step != entry->tick_step)) continue;
      entry->tick = tick;
      if (step == 0) return true;
      entry->region.address = region.address;
      entry->bounds.Cover(bounds);
      entry->step = step;
      entry->tick_step = tick_step;
      ++entry->members;
      bounds_.Cover(bounds);
      return true;
    }
    return false;
  }
  void StartSeries(const Access& access);
  void StartSeries(const Region& region, Range bounds, Origin origin, Tick tick, Pipe pipe, Use use);

  bool MayOverlap(Range bounds) const { return bounds_.Meets(bounds); }

  // Visits entries later than `known` that share bytes with the region: every recent one, and the latest older one.
  template <typename Visit>
  void ForEachOverlap(const Region& region, Range bounds, Tick known, Visit visit) const {
    const auto test = [&](const Access& entry) {
      if (!entry.bounds.Meets(bounds)) return false;
      const Series series(entry, entry.MembersAfter(known));
      if (!series.bounds().Meets(bounds)) return false;
      const std::optional<Range> shared = entry.footprint ? entry.footprint->SharedBytes(region, bounds)
                                                          : belay::SharedBytes(series.first, region, series.repeat);
      if (shared) visit(entry, *shared);
      return shared.has_value();
    };
    for (const Access& entry : recent_) {
      if (entry.tick > known) test(entry);
    }
    for (size_t end = older_.size(); end > 0 && older_[end - 1].tick > known;) {
      const size_t chunk = (end - 1) / kChunk;
      if (!chunk_bounds_[chunk].Meets(bounds)) {
        end = chunk * kChunk;
      } else if (test(older_[--end])) {
        return;
      }
    }
  }

  void MoveTo(std::vector<Access>& all);

 private:
  static constexpr size_t kChunk = 64;

  void Append(const Access& access, size_t most_recent);
  void Archive(const Access& access);
  void DropReplaced();

  Range bounds_ = kNoRange;
  std::vector<Access> recent_;  // in no order, and none earlier than any older one
  std::vector<Access> older_;   // by tick
  std::vector<Range> chunk_bounds_;
  size_t compact_at_ = 1024;
};

}  // namespace belay::check
