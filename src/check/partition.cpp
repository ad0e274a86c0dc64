// Splits the accesses again and again along some projection in which they fall apart: the address itself, or the
// address modulo a stride, which separates column bands and round-robin tiles without visiting their rows.
#include "check/partition.h"

#include <algorithm>
#include <utility>

#include "machine/loans.h"

namespace belay::check {
namespace {

constexpr size_t kSmallGroup = 12;
constexpr size_t kLargestIrreducible = 512;
constexpr size_t kMostPitches = 6;

bool IsScalarStore(const Access& access) { return access.pipe == Pipe::kS && access.use == Use::kWrite; }

bool IsSuspect(const Group& group) {
  const Access& first = *group.front();
  return std::ranges::any_of(group, [&](const Access* other) { return other->owner != first.owner; }) &&
         std::ranges::any_of(group, [&](const Access* other) { return Conflict(other->use, first.use); });
}

// The addresses from `origin`, modulo `pitch`; a pitch of 0 leaves them whole.
Range Project(const Access& access, uint64_t origin, uint64_t pitch) {
  const Range reach = Reach(access);
  if (pitch == 0) return reach;
  uint64_t span = reach.end - reach.begin;
  const auto fold = [&](uint64_t stride, uint32_t count) { span -= stride % pitch == 0 ? stride * (count - 1) : 0; };
  for (int axis = 0; axis < Region::kAxes; ++axis) fold(access.region.stride[axis], access.region.count[axis]);
  fold(std::abs(access.step), access.members);
  const uint64_t begin = (reach.begin - origin) % pitch;
  return begin + span <= pitch ? Range{begin, begin + span} : Range{0, pitch};
}

std::vector<uint64_t> Pitches(const Group& group) {
  std::vector<uint64_t> pitches = {0};
  const auto add = [&](uint64_t stride, uint32_t count) {
    if (count > 1 && std::ranges::find(pitches, stride) == pitches.end()) pitches.push_back(stride);
  };
  for (const Access* access : group) {
    if (pitches.size() > kMostPitches) break;
    for (int axis = 0; axis < Region::kAxes; ++axis) add(access->region.stride[axis], access->region.count[axis]);
    add(std::abs(access->step), access->members);
  }
  return pitches;
}

// Cuts at every gap or, failing that, once at the median if few accesses straddle it. Empty if neither works.
std::vector<Group> Split(const Group& group, uint64_t origin, uint64_t pitch, bool only_at_gaps) {
  std::vector<std::pair<Range, const Access*>> items;
  items.reserve(group.size());
  for (const Access* access : group) items.emplace_back(Project(*access, origin, pitch), access);
  std::ranges::stable_sort(items, {}, [](const auto& item) { return item.first.begin; });

  std::vector<Group> parts;
  Group part;
  uint64_t end = 0;
  for (const auto& [range, access] : items) {
    if (!part.empty() && range.begin >= end) {
      if (IsSuspect(part)) parts.push_back(part);
      part.clear();
    }
    part.push_back(access);
    end = std::max(end, range.end);
  }
  if (part.size() < group.size()) {
    parts.push_back(std::move(part));
    return parts;
  }

  if (only_at_gaps) return {};
  const uint64_t cut = items[items.size() / 2].first.begin;
  parts.resize(2);
  for (const auto& [range, access] : items) {
    if (range.begin < cut) parts[0].push_back(access);
    if (range.end > cut) parts[1].push_back(access);
  }
  if (10 * parts[1].size() > 7 * group.size()) parts.clear();
  return parts;
}

std::vector<Access> Members(const Group& group) {
  std::vector<Access> members;
  for (const Access* series : group) {
    Access member = *series;
    if (const auto footprint = std::exchange(member.footprint, nullptr)) {
      footprint->ForEachRun([&](Range run) {
        member.region = Region::Of(member.bounds = run);
        members.push_back(member);
      });
      continue;
    }
    member.members = 1;
    member.step = member.tick_step = 0;
    for (uint32_t i = 0; i < series->members; ++i) {
      member.bounds = member.region.bounds();
      members.push_back(member);
      member.region.address -= series->step;
      member.tick -= series->tick_step;
    }
  }
  return members;
}

}  // namespace

Range Reach(const Access& access) {
  if (!IsScalarStore(access)) return access.bounds;
  return {machine::CacheLineOf(access.bounds.begin).begin, machine::CacheLineOf(access.bounds.end - 1).end};
}

void ForEachSuspectGroup(Group accesses, const std::function<void(const Group&)>& visit) {
  if (accesses.empty() || !IsSuspect(accesses)) return;
  // Footprints are spelt out only where they may matter, and only once.
  const bool sparse = std::ranges::any_of(accesses, [](const Access* access) { return access->footprint != nullptr; });
  if (!sparse && accesses.size() <= kSmallGroup) return visit(accesses);
  uint64_t origin = UINT64_MAX;
  for (const Access* access : accesses) origin = std::min(origin, Reach(*access).begin);
  for (const uint64_t pitch : Pitches(accesses)) {
    std::vector<Group> parts = Split(accesses, origin, pitch, sparse);
    if (parts.empty()) continue;
    accesses = {};
    for (Group& part : parts) ForEachSuspectGroup(std::move(part), visit);
    return;
  }
  // Irregular accesses pair up into series that span everything; their members do fall apart.
  if (!sparse && (accesses.size() <= kLargestIrreducible ||
                  std::ranges::all_of(accesses, [](const Access* access) { return access->members == 1; }))) {
    return visit(accesses);
  }
  const std::vector<Access> members = Members(accesses);
  accesses.clear();
  for (const Access& member : members) accesses.push_back(&member);
  ForEachSuspectGroup(std::move(accesses), visit);
}

}  // namespace belay::check
