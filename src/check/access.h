// One logged access, or an evenly spaced series of them from one site.
#pragma once

#include "check/footprint.h"
#include "machine/observer.h"
#include "order/clock.h"
#include "report/site.h"

namespace belay::check {

using machine::Use;
using order::Tick;

// How a scalar load went to GM.
enum class Fetch : uint8_t { kCached, kAfterInvalidation, kUncached };

// What the members of a series have in common, besides their shape.
struct Origin {
  const report::Site* site;
  uint32_t allocation;
  int32_t view;
  int32_t fill_view;
  Fetch fetch;

  bool operator==(const Origin&) const = default;
};

struct Access {
  Region region;  // of the series' last member
  Range bounds;   // of the whole series
  const report::Site* site;
  Tick tick;  // of the last member
  Pipe pipe;
  Use use;

  uint32_t members = 1;
  int64_t step = 0;
  Tick tick_step = 0;

  // The rest matters in GM only.
  uint32_t allocation = 0;
  uint32_t owner = 0;  // a core, or a piece of stream work
  int32_t view = 0;
  // A scalar access goes through the core's cache: it may see memory as it was when its line was filled, and others
  // may not see it until the line is cleaned.
  int32_t fill_view = 0;
  Tick clean_tick = 0;
  Fetch fetch = Fetch::kCached;
  // If there is one, only these elements of the region count.
  std::shared_ptr<const Footprint> footprint = nullptr;

  static Access Of(const Region& region, Range bounds, const Origin& origin, Tick tick, Pipe pipe, Use use) {
    Access access = {region, bounds, origin.site, tick, pipe, use};
    access.allocation = origin.allocation;
    access.view = origin.view;
    access.fill_view = origin.fill_view;
    access.fetch = origin.fetch;
    return access;
  }

  Origin origin() const { return {site, allocation, view, fill_view, fetch}; }
  Tick first_tick() const { return tick - tick_step * static_cast<Tick>(members - 1); }

  // The members that come after `known`; there must be one.
  uint32_t MembersAfter(Tick known) const {
    return known < first_tick()        ? members
           : known + tick_step >= tick ? 1
                                       : static_cast<uint32_t>(CeilDiv(tick - known, tick_step));
  }
};

constexpr bool Conflict(Use a, Use b) { return a != b || a == Use::kWrite; }

// The last `members` of a series, as a region and one more axis.
struct Series {
  Region first;
  Axis repeat;

  Series(const Access& access, uint32_t members)
      : first(access.region), repeat{members, static_cast<uint64_t>(std::abs(access.step))} {
    if (access.step > 0) first.address -= repeat.stride * (members - 1);
  }

  Range bounds() const { return {first.address, first.end() + repeat.stride * (repeat.count - 1)}; }
};

inline std::optional<Range> SharedBytes(const Series& a, const Series& b) {
  return belay::SharedBytes(a.first, b.first, a.repeat, b.repeat);
}

}  // namespace belay::check
