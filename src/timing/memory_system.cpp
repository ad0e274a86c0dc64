#include "timing/memory_system.h"

namespace belay::timing {

void L2Cache::TurnTo(uint64_t page_number) {
  page_number_ = page_number;
  page_ = &pages_[page_number];
}

void L2Cache::Tidy() {
  if (arrivals_ - tidied_at_ < capacity_) return;
  tidied_at_ = arrivals_;
  page_number_ = UINT64_MAX;
  std::erase_if(pages_, [&](const auto& page) { return arrivals_ - std::ranges::max(page.second) >= capacity_; });
}

bool MemorySystem::FollowsAnotherCore(uint64_t address, uint32_t core, double now) {
  constexpr double kLatencies = 4;
  const Visit last = std::exchange(visits_[address / kSectorBytes % visits_.size()], {address, core, now});
  return last.address == address && last.core != core && now - last.time < kLatencies * chip_.gm_latency;
}

MemorySystem::Service MemorySystem::Serve(const Rows& rows, bool stores, bool bypass, uint32_t core, double now) {
  uint64_t near_bytes = 0;  // that the port moves at L2's rate
  double far_bytes = 0;     // and at HBM's
  double hbm_bytes = 0;
  uint64_t traffic = 0;
  uint64_t straddling = 0;
  uint64_t hit_bytes = 0;
  double served = now;
  const uint64_t arrivals_before = cache_.arrivals();
  uint64_t arrivals = arrivals_before;
  for (uint64_t row = 0, begin = rows.address; row < rows.count; ++row, begin += rows.pitch) {
    const uint64_t first = begin / kLineBytes;
    const uint64_t lines = (begin + rows.bytes - 1) / kLineBytes - first + 1;
    // A row that starts within one line and ends in another moves all its lines whole.
    const bool straddles = lines > 1 && begin % kLineBytes != 0;
    const uint64_t rounded = RoundUp(uint64_t{rows.bytes}, kSectorBytes);
    const uint64_t moved = straddles ? lines * kLineBytes : rounded;
    traffic += moved;
    straddling += moved - rounded;
    uint64_t misses = bypass ? lines : 0;
    for (uint64_t line = first; line < first + lines && !bypass; ++line) {
      const uint64_t arrival = cache_.Touch(line, stores);
      if (arrival > arrivals) {
        ++misses;
      } else if (arrivals - arrival < kLinesInFlight && !stores) {
        served = std::max(served, filled_[arrival % kLinesInFlight]);
      }
    }
    arrivals = cache_.arrivals();
    if (stores && !bypass) misses = 0;
    if (misses == 0) {
      near_bytes += moved;
      hit_bytes += rows.bytes;
      continue;
    }
    // The line that it shares with its neighbour is fetched again.
    if (straddles) misses = std::min(lines, misses + 1);
    const uint64_t missed = std::min(moved, misses * kLineBytes);
    near_bytes += moved - missed;
    hit_bytes += rows.bytes - std::min<uint64_t>(missed, rows.bytes);
    far_bytes += std::max<double>(missed, chip_.least_miss_bytes);
    hbm_bytes += bypass ? std::max<double>(missed, chip_.least_hbm_bytes) : misses * kLineBytes;
  }

  const uint64_t written_back = cache_.TakeWriteBacks() * kLineBytes;
  totals_.hbm += static_cast<uint64_t>(hbm_bytes) + written_back;
  (stores ? totals_.written : totals_.read) += rows.bytes * rows.count;
  totals_.hits += stores ? 0 : hit_bytes;
  if (bypass && stores) hbm_bytes *= chip_.write_back_cost;
  if (bypass && FollowsAnotherCore(rows.address, core, now)) hbm_bytes *= chip_.same_address_cost;

  const auto queue = [&](double& free, double& busy, double cycles) {
    if (cycles == 0) return;
    busy += cycles;
    free = std::max(free, now) + cycles;
    served = std::max(served, free);
  };
  queue(hbm_free_, totals_.hbm_busy, (hbm_bytes + written_back * chip_.write_back_cost) / hbm_rate_);
  queue(l2_free_, totals_.l2_busy, traffic / l2_rate_);
  const double near_rate = stores ? chip_.store_rate : chip_.hit_rate;
  const double port = std::max(near_bytes / near_rate + far_bytes / chip_.miss_rate, rows.count * chip_.row_gap);
  for (uint64_t arrival = arrivals_before + 1; arrival <= arrivals; ++arrival) {
    filled_[arrival % kLinesInFlight] = stores ? 0 : std::max(served, now + port);
  }
  const double ideal = hit_bytes / near_rate + (rows.bytes * rows.count - hit_bytes) / chip_.miss_rate;
  return {port, served, chip_.gm_latency + (far_bytes > 0 ? chip_.hbm_latency : 0),
          rows.bytes < kLineBytes ? port - ideal : 0, straddling};
}

}  // namespace belay::timing
