#include "check/access_log.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <utility>

namespace belay::check {

void AccessLog::AddCold(const Access& access) {
  bounds_.Cover(access.bounds);
  Archive(access);
  if (older_.size() >= compact_at_) DropReplaced();
}

void AccessLog::AddScalarStore(Range bytes, const report::Site* site, Tick tick) {
  bounds_.Cover(bytes);
  for (Access& entry : recent_) {
    if (entry.bounds == bytes) {
      entry.tick = tick;
      entry.site = site;
      return;
    }
    // A loop of stores grows one run.
    if (entry.tick == tick && entry.site == site && entry.bounds.begin <= bytes.begin &&
        bytes.begin <= entry.bounds.end) {
      entry.bounds.Cover(bytes);
      entry.region.bytes = entry.bounds.end - entry.bounds.begin;
      return;
    }
  }
  Append({Region::Of(bytes), bytes, site, tick, Pipe::kS, Use::kWrite}, 8);
}

void AccessLog::StartSeries(const Access& access) {
  bounds_.Cover(access.bounds);
  Append(access, 16);
}

void AccessLog::StartSeries(const Region& region, Range bounds, Origin origin, Tick tick, Pipe pipe, Use use) {
  StartSeries(Access::Of(region, bounds, origin, tick, pipe, use));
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
  const auto same = [](const Access& a, const Access& b) {
    return a.bounds == b.bounds && a.step == b.step && a.tick_step == b.tick_step && a.origin() == b.origin() &&
           a.region.SameShape(b.region);
  };
  const size_t before = older_.size();
  std::vector<const Access*> latest(std::bit_ceil(2 * before));
  for (auto entry = older_.rbegin(); entry != older_.rend(); ++entry) {
    if (entry->footprint) continue;
    size_t at = boost::hash_value(std::tuple(entry->bounds.begin, entry->bounds.end, entry->view, entry->site)) *
                    0x9e3779b97f4a7c15 >>
                32;
    while (latest[at &= latest.size() - 1] != nullptr && !same(*latest[at], *entry)) ++at;
    if (latest[at] == nullptr) {
      latest[at] = &*entry;
    } else {
      entry->members = 0;
    }
  }
  std::erase_if(older_, [](const Access& entry) { return entry.members == 0; });
  chunk_bounds_.assign(CeilDiv(older_.size(), kChunk), kNoRange);
  for (size_t i = 0; i < older_.size(); ++i) chunk_bounds_[i / kChunk].Cover(older_[i].bounds);
  compact_at_ = std::max(compact_at_, (older_.size() > before / 2 ? 4 : 2) * older_.size());
}

void AccessLog::MoveTo(std::vector<Access>& all) {
  all.insert(all.end(), older_.begin(), older_.end());
  all.insert(all.end(), recent_.begin(), recent_.end());
  *this = {};
}

}  // namespace belay::check
