#include "check/access_log.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <unordered_set>
#include <utility>

namespace belay::check {
namespace {

// Whether two accesses in GM look alike to other cores, apart from where and when.
bool Alike(const Access& a, const Access& b) {
  return a.site == b.site && a.allocation == b.allocation && a.view == b.view && a.fill_view == b.fill_view &&
         a.polls == b.polls && a.region.SameShape(b.region);
}

}  // namespace

void AccessLog::AddOnChip(const Region& region, Range bounds, const report::Site* site, Tick tick, Pipe pipe, Use use) {
  bounds_.Cover(bounds);
  for (Access& entry : recent_) {
    if (entry.bounds == bounds && entry.region.SameShape(region)) {
      entry.tick = tick;
      entry.site = site;
      return;
    }
    // A loop of scalar stores grows one run.
    if (pipe == Pipe::kS && entry.tick == tick && entry.site == site && entry.bounds.end == bounds.begin) {
      entry.bounds.end = bounds.end;
      entry.region.bytes += region.bytes;
      return;
    }
  }
  Append({region, bounds, site, tick, pipe, use}, 8);
}

void AccessLog::AddInGm(const Access& access) {
  bounds_.Cover(access.bounds);
  for (auto entry = recent_.rbegin(); entry != recent_.rend(); ++entry) {
    if (!Alike(*entry, access)) continue;
    const auto step = static_cast<int64_t>(access.region.address - entry->region.address);
    const Tick tick_step = access.tick - entry->tick;
    if (entry->members > 1 && (step != entry->step || tick_step != entry->tick_step)) continue;
    entry->tick = access.tick;
    if (step == 0) return;
    entry->region.address = access.region.address;
    entry->bounds.Cover(access.bounds);
    entry->step = step;
    entry->tick_step = tick_step;
    ++entry->members;
    return;
  }
  Append(access, 16);
}

void AccessLog::Append(const Access& access, size_t most_recent) {
  if (recent_.size() < most_recent) return recent_.push_back(access);
  // Scalar accesses share ticks; among those, the front one came first.
  const auto stalest = std::ranges::min_element(recent_, {}, &Access::tick);
  Archive(*stalest);
  if (access.pipe == Pipe::kS) {
    recent_.erase(stalest);
    recent_.push_back(access);
  } else {
    *stalest = access;
  }
  if (older_.size() >= compact_at_) DropReplaced();
}

void AccessLog::Archive(const Access& access) {
  if (older_.size() % kChunk == 0) chunk_bounds_.push_back(kNoRange);
  chunk_bounds_.back().Cover(access.bounds);
  older_.push_back(access);
}

// Whatever is unordered with an entry is also unordered with a later one like it.
void AccessLog::DropReplaced() {
  const auto hash = [](const Access* access) {
    return boost::hash_value(std::tuple(access->bounds.begin, access->bounds.end, access->view));
  };
  const auto same = [](const Access* a, const Access* b) {
    return a->bounds == b->bounds && a->step == b->step && a->tick_step == b->tick_step && Alike(*a, *b);
  };
  const std::vector<Access> all = std::exchange(older_, {});
  std::unordered_set<const Access*, decltype(hash), decltype(same)> seen(all.size());
  std::vector<const Access*> kept;
  for (auto entry = all.rbegin(); entry != all.rend(); ++entry) {
    if (seen.insert(&*entry).second) kept.push_back(&*entry);
  }
  chunk_bounds_.clear();
  std::for_each(kept.rbegin(), kept.rend(), [&](const Access* entry) { Archive(*entry); });
  compact_at_ = std::max(compact_at_, (kept.size() > all.size() / 2 ? 4 : 2) * kept.size());
}

void AccessLog::MoveTo(std::vector<Access>& all) {
  all.insert(all.end(), older_.begin(), older_.end());
  all.insert(all.end(), recent_.begin(), recent_.end());
  *this = {};
}

}  // namespace belay::check
