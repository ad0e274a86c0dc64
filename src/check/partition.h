// Finds, among many accesses to GM, the small groups within which some may conflict.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "check/access.h"

namespace belay::check {

using Group = std::vector<const Access*>;

// Every pair of accesses that have different owners, conflict and share bytes (or, as scalar stores, a cache line) is
// together in some group. A footprint comes as its runs, and a series may come as its members; they live only during
// the call.
void ForEachSuspectGroup(Group accesses, const std::function<void(const Group&)>& visit);

// An access's bytes, widened to whole cache lines if it is a scalar store.
Range Reach(const Access& access);

}  // namespace belay::check
