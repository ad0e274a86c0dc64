// The last gather that read each block of UB. Offsets pick blocks in no pattern that a region could describe, and
// another pipe may be filling the blocks between them.
#pragma once

#include <vector>

#include "check/access.h"

namespace belay::check {

class GatheredBlocks {
 public:
  // Notes the blocks that the offsets name, of those that lie wholly in the table.
  void Record(const Instruction& gather, const std::byte* offsets, Tick tick, const report::Site* site);

  bool MayOverlap(Range bounds, Tick known) const { return latest_ > known && bounds_.Meets(bounds); }

  // Visits the reads later than `known` in the region, a stretch of blocks at a time.
  template <typename Visit>
  void ForEachOverlap(const Region& region, Tick known, Visit visit) const {
    region.ForEachRun([&](Range run) {
      const uint64_t end = std::min(run.end, bounds_.end);
      for (uint64_t at = std::max(run.begin, bounds_.begin); at < end;) {
        const uint64_t begin = at;
        const Mark mark = marks_[at / kBlockBytes];
        while (at < end && marks_[at / kBlockBytes] == mark) at = std::min(end, RoundUp(at + 1, kBlockBytes));
        if (mark.tick <= known) continue;
        const Range shared = {begin, at};
        visit(Access{Region::Of(begin, at - begin), shared, sites_[mark.site], mark.tick, Pipe::kV, Use::kRead},
              shared);
      }
    });
  }

 private:
  struct alignas(8) Mark {
    Tick tick;
    uint32_t site;

    bool operator==(const Mark&) const = default;
  };

  std::span<const uint32_t> Thinned(std::span<const uint32_t> offsets, uint32_t scale, uint32_t skew);

  struct {
    std::pair<uint32_t, uint32_t> units;
    std::vector<uint32_t> offsets;
    std::vector<uint32_t> thinned;
  } last_;
  std::vector<Mark> marks_;
  std::vector<const report::Site*> sites_;
  Range bounds_ = kNoRange;
  Tick latest_ = 0;
};

}  // namespace belay::check
