#include "check/scalar_cache.h"

#include "machine/loans.h"

namespace belay::check {
namespace {

// The first entry of a map of disjoint runs that may reach the address or lie after it.
template <typename Map>
auto FirstNear(Map& runs, uint64_t address) {
  const auto after = runs.upper_bound(address);
  return after == runs.begin() ? after : std::prev(after);
}

Access Cut(Access access, Range bytes) {
  access.bounds = bytes;
  access.region = Region::Of(bytes);
  return access;
}

bool SameMoment(const Access& a, const Access& b) {
  return a.tick == b.tick && a.view == b.view && a.fill_view == b.fill_view;
}

}  // namespace

const order::Clock* ScalarCache::Find(uint64_t address) {
  const auto holds = [&](auto entry) {
    return entry != held_.end() && entry->first <= address && address < entry->second.end;
  };
  if (!holds(last_held_)) last_held_ = FirstNear(held_, address);
  return holds(last_held_) ? &last_held_->second.known : nullptr;
}

const order::Clock* ScalarCache::FindForAll(Range bytes, const order::Clock& fresh) const {
  for (auto entry = FirstNear(held_, bytes.begin); entry != held_.end() && entry->first < bytes.end; ++entry) {
    const auto& [end, known] = entry->second;
    if (entry->first <= bytes.begin && end >= bytes.end) return &known;
    if (end > bytes.begin && known != fresh) return nullptr;
  }
  return &fresh;
}

bool ScalarCache::AllFilledUnder(Range bytes, int32_t view) const {
  for (auto entry = FirstNear(held_, bytes.begin); entry != held_.end() && entry->first < bytes.end; ++entry) {
    if (entry->second.end > bytes.begin && entry->second.known.view() != view) return false;
  }
  return true;
}

void ScalarCache::Fill(Range bytes, const order::Clock& known) {
  for (uint64_t at = bytes.begin; at < bytes.end; at = last_held_->second.end) {
    if (Find(at) != nullptr) continue;
    const auto next = last_held_ != held_.end() && last_held_->first <= at ? std::next(last_held_) : last_held_;
    const uint64_t begin = machine::CacheLineOf(at).begin;
    const uint64_t end =
        std::min(machine::CacheLineOf(bytes.end - 1).end, next != held_.end() ? next->first : UINT64_MAX);
    if (last_held_ != next && last_held_->second.end == begin && last_held_->second.known == known) {
      last_held_->second.end = end;
    } else {
      last_held_ = held_.emplace_hint(next, begin, Held{end, known});
    }
  }
}

void ScalarCache::Store(const Access& store) {
  const auto before = FirstNear(dirty_, store.bounds.begin);
  if (before != dirty_.end() && before->first <= store.bounds.begin && SameMoment(before->second, store)) {
    Access& run = before->second;
    if (store.bounds.end <= run.bounds.end) return;
    const auto next = std::next(before);
    if (run.bounds.end == store.bounds.begin && run.site == store.site &&
        (next == dirty_.end() || next->first >= store.bounds.end)) {
      run.bounds.end = store.bounds.end;
      run.region.bytes += store.region.bytes;
      return;
    }
  }
  // The new store takes over the duty to be cleaned.
  Retire(store.bounds, std::nullopt);
  dirty_.emplace(store.bounds.begin, store);
}

const Access* ScalarCache::FindDirty(const Region& region, Range bounds, Range& shared) const {
  if (dirty_.empty()) return nullptr;
  for (auto entry = FirstNear(dirty_, bounds.begin); entry != dirty_.end() && entry->first < bounds.end; ++entry) {
    if (const auto bytes = belay::SharedBytes(entry->second.region, region)) {
      shared = *bytes;
      return &entry->second;
    }
  }
  return nullptr;
}

void ScalarCache::Retire(Range bytes, std::optional<Tick> clean_tick) {
  for (auto entry = FirstNear(dirty_, bytes.begin); entry != dirty_.end() && entry->first < bytes.end;) {
    if (!entry->second.bounds.Meets(bytes)) {
      ++entry;
      continue;
    }
    const Access store = entry->second;
    const Range whole = store.bounds;
    entry = dirty_.erase(entry);
    if (whole.begin < bytes.begin) dirty_.emplace(whole.begin, Cut(store, {whole.begin, bytes.begin}));
    if (whole.end > bytes.end) dirty_.emplace(bytes.end, Cut(store, {bytes.end, whole.end}));
    retired_.push_back(Cut(store, {std::max(whole.begin, bytes.begin), std::min(whole.end, bytes.end)}));
    retired_.back().clean_tick = clean_tick.value_or(store.tick);
  }
}

bool ScalarCache::Clean(Range lines, Tick now) {
  const size_t retired = retired_.size();
  Retire(lines, now);
  for (auto entry = FirstNear(held_, lines.begin); entry != held_.end() && entry->first < lines.end;) {
    const auto [begin, held] = *entry;
    if (held.end <= lines.begin) {
      ++entry;
      continue;
    }
    entry = held_.erase(entry);
    if (begin < lines.begin) held_.emplace(begin, Held{lines.begin, held.known});
    if (held.end > lines.end) held_.emplace(lines.end, held);
  }
  last_held_ = held_.end();
  return retired_.size() > retired;
}

void ScalarCache::MoveStoresTo(std::vector<Access>& all) {
  Retire({0, UINT64_MAX}, order::kNever);
  all.insert(all.end(), retired_.begin(), retired_.end());
  retired_.clear();
}

}  // namespace belay::check
