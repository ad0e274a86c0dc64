// What one core knows to have finished on every core of its launch.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "order/clock.h"

namespace belay::order {

// After a barrier all cores share one dense table; flags between a few cores then add only a short overlay.
class View {
 public:
  Clock Of(uint32_t core) const;
  bool Covers(const View& other) const;

  void Join(uint32_t core, Clock clock);
  void Join(const View& other);

 private:
  struct Table {
    std::vector<Clock> clocks;
    // Its own number, then those of tables that it grew from and so is known to cover.
    std::array<uint64_t, 16> lineage = {};
  };

  Clock InTable(uint32_t core) const { return table_ && core < table_->clocks.size() ? table_->clocks[core] : Clock{}; }
  bool CoversTable(const View& other) const;
  void Flatten(const Table* extra);

  std::shared_ptr<const Table> table_;
  std::vector<std::pair<uint32_t, Clock>> overlay_;
};

}  // namespace belay::order
