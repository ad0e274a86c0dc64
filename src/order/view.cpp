#include "order/view.h"

#include <algorithm>
#include <atomic>

namespace belay::order {

Clock View::Of(uint32_t core) const {
  for (const auto& [id, clock] : overlay_) {
    if (id == core) return clock;
  }
  return InTable(core);
}

bool View::CoversTable(const View& other) const {
  if (!other.table_ || table_ == other.table_ ||
      (table_ && std::ranges::count(table_->lineage, other.table_->lineage[0]) > 0))
    return true;
  for (uint32_t core = 0; core < other.table_->clocks.size(); ++core) {
    const Clock& theirs = other.table_->clocks[core];
    if (table_ && core < table_->clocks.size() && table_->clocks[core].Covers(theirs)) continue;
    if (!Of(core).Covers(theirs)) return false;
  }
  return true;
}

bool View::Covers(const View& other) const {
  return std::ranges::all_of(other.overlay_, [&](const auto& entry) { return Of(entry.first).Covers(entry.second); }) &&
         CoversTable(other);
}

void View::Join(uint32_t core, Clock clock) {
  constexpr size_t kLongestOverlay = 8;
  clock = clock.WithoutView();
  for (auto& [id, known] : overlay_) {
    if (id == core) return known.Join(clock);
  }
  const Clock known = InTable(core);
  if (known.Covers(clock)) return;
  overlay_.emplace_back(core, clock.Joined(known));
  if (overlay_.size() > kLongestOverlay) Flatten(nullptr);
}

void View::Join(const View& other) {
  if (!CoversTable(other)) {
    if (other.CoversTable(*this)) {
      const auto own = std::exchange(*this, other).overlay_;
      for (const auto& [core, clock] : own) Join(core, clock);
      return;
    }
    Flatten(other.table_.get());
  }
  for (const auto& [core, clock] : other.overlay_) Join(core, clock);
}

void View::Flatten(const Table* extra) {
  static std::atomic<uint64_t> tables_made = 0;
  auto table = std::make_shared<Table>(table_ ? *table_ : Table());
  std::shift_right(table->lineage.begin(), table->lineage.end(), 1);
  table->lineage[0] = ++tables_made;
  const auto join = [&](uint32_t core, const Clock& clock) {
    if (core >= table->clocks.size()) table->clocks.resize(core + 1);
    table->clocks[core].Join(clock);
  };
  for (uint32_t core = 0; extra != nullptr && core < extra->clocks.size(); ++core) join(core, extra->clocks[core]);
  for (const auto& [core, clock] : overlay_) join(core, clock);
  table_ = std::move(table);
  overlay_.clear();
}

}  // namespace belay::order
