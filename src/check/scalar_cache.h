// Which lines of GM a core's scalar cache may hold, and which of its stores may not have left it.
#pragma once

#include <map>
#include <vector>

#include "check/access.h"

namespace belay::check {

class ScalarCache {
 public:
  // What the core knew when the line was filled; null if it is not held.
  const order::Clock* Find(uint64_t address);
  // The same for every line of the range, where one that is not held counts as `fresh`; null if they differ.
  const order::Clock* FindForAll(Range bytes, const order::Clock& fresh) const;
  bool AllFilledUnder(Range bytes, int32_t view) const;
  size_t stretches() const { return held_.size(); }
  // Lines that are held already stay as they are.
  void Fill(Range bytes, const order::Clock& known);

  bool HasDirtyLines() const { return !dirty_.empty(); }
  void Store(const Access& store);
  // A store that overlaps the region and is still in the cache, or null.
  const Access* FindDirty(const Region& region, Range bounds, Range& shared) const;

  // Returns whether any store was written back.
  bool Clean(Range lines, Tick now);
  void MoveStoresTo(std::vector<Access>& all);

 private:
  struct Held {
    uint64_t end;
    order::Clock known;
  };

  void Retire(Range bytes, std::optional<Tick> clean_tick);

  std::map<uint64_t, Held> held_;
  std::map<uint64_t, Held>::iterator last_held_ = held_.end();
  std::map<uint64_t, Access> dirty_;  // plain, disjoint runs
  std::vector<Access> retired_;
};

}  // namespace belay::check
