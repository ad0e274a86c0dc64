#include "order/view.h"

#include <algorithm>

namespace belay::order {

Clock View::Of(uint32_t core) const {
  for (const auto& [id, clock] : overlay_) {
    if (id == core) return clock;
  }
  return table_ && core < table_->size() ? (*table_)[core] : Clock{};
}

bool View::CoversTable(const View& other) const {
  if (!other.table_ || other.table_ == table_) return true;
  for (uint32_t core = 0; core < other.table_->size(); ++core) {
    const Clock& theirs = (*other.table_)[core];
    if (table_ && core < table_->size() && (*table_)[core].Covers(theirs)) continue;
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
  clock.view() = 0;
  const Clock known = Of(core);
  if (known.Covers(clock)) return;
  clock.Join(known);
  std::erase_if(overlay_, [&](const auto& entry) { return entry.first == core; });
  overlay_.emplace_back(core, clock);
  if (overlay_.size() > kLongestOverlay) Flatten({});
}

void View::Join(const View& other) {
  if (!CoversTable(other)) {
    if (other.CoversTable(*this)) {
      const auto own = std::exchange(*this, other).overlay_;
      for (const auto& [core, clock] : own) Join(core, clock);
      return;
    }
    Flatten(*other.table_);
  }
  for (const auto& [core, clock] : other.overlay_) Join(core, clock);
}

void View::Flatten(const Table& extra) {
  auto table = std::make_shared<Table>(table_ ? *table_ : Table());
  const auto join = [&](uint32_t core, const Clock& clock) {
    if (core >= table->size()) table->resize(core + 1);
    (*table)[core].Join(clock);
  };
  for (uint32_t core = 0; core < extra.size(); ++core) join(core, extra[core]);
  for (const auto& [core, clock] : overlay_) join(core, clock);
  table_ = std::move(table);
  overlay_.clear();
}

}  // namespace belay::order
