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
  void AddOnChip(const Region& region, Range bounds, const report::Site* site, Tick tick, Pipe pipe, Use use);
  void AddInGm(const Access& access);

  // Visits entries later than `known` that share bytes with the region: every recent one, and the latest older one.
  template <typename Visit>
  void ForEachOverlap(const Region& region, Range bounds, Tick known, Visit visit) const {
    if (!bounds_.Meets(bounds)) return;
    const auto test = [&](const Access& entry) {
      if (!entry.bounds.Meets(bounds)) return false;
      const Series series(entry, entry.MembersAfter(known));
      if (!series.bounds().Meets(bounds)) return false;
      const std::optional<Range> shared = belay::SharedBytes(series.first, region, series.repeat);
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
