#include "check/launch_checker.h"

#include <algorithm>

#include "check/core_checker.h"
#include "check/wording.h"

namespace belay::check {

using report::Finding;
using report::Kind;
using report::Severity;

namespace {

bool IsScalar(const Access& access, Use use) { return access.pipe == Pipe::kS && access.use == use; }

// When other cores can rely on the access being over.
Tick SettledTick(const Access& access) { return std::max(access.clean_tick, access.tick); }

Series Whole(const Access& access) { return {access, access.members}; }

std::optional<Range> SharedLine(const Access& a, const Access& b) {
  std::optional<Range> shared;
  const Series first = Whole(a);
  const Series second = Whole(b);
  Region member = first.first;
  for (uint32_t i = 0; i < first.repeat.count && !shared; ++i, member.address += first.repeat.stride) {
    member.ForEachRun([&](Range run) {
      const Range lines = {machine::CacheLineOf(run.begin).begin, machine::CacheLineOf(run.end - 1).end};
      if (!shared) shared = belay::SharedBytes(Region::Of(lines), second.first, {}, second.repeat);
    });
  }
  return shared ? std::optional(machine::CacheLineOf(shared->begin)) : std::nullopt;
}

}  // namespace

std::unique_ptr<machine::Observer> LaunchChecker::Watch(machine::Core& core) {
  return std::make_unique<CoreChecker>(core, *this);
}

void LaunchChecker::Collect(uint32_t core, std::vector<Access> accesses, std::vector<order::View> views) {
  if (accesses.empty()) return;
  for (Access& access : accesses) access.owner = core;
  const std::lock_guard lock(mutex_);
  histories_[core] = {std::move(accesses), std::move(views)};
}

Tick LaunchChecker::Known(const Access& access, int32_t view, const Access& other) const {
  return view == 0 ? 0 : histories_.at(access.owner).views[view].Of(other.owner)[other.pipe];
}

// Along one pipe, knowledge only grows. So the accesses of a pipe that are unordered with a given one form a window,
// and synchronised phases cost a binary search, however often they reuse the same bytes.
void LaunchChecker::CompareGroup(Group group) {
  struct Lane {
    std::span<const Access* const> accesses;
    std::vector<Tick> settled;  // the latest SettledTick so far
  };
  const auto lane_of = [](const Access* access) { return std::tuple(access->owner, access->pipe, access->use); };
  std::ranges::stable_sort(group, {}, [&](const Access* one) { return std::pair(lane_of(one), one->fill_view); });
  std::vector<Lane> lanes;
  for (auto begin = group.begin(); begin != group.end();) {
    Lane& lane = lanes.emplace_back();
    auto end = begin;
    for (Tick latest = 0; end != group.end() && lane_of(*end) == lane_of(*begin); ++end) {
      lane.settled.push_back(latest = std::max(latest, SettledTick(**end)));
    }
    lane.accesses = {std::exchange(begin, end), end};
  }

  for (auto lane = lanes.begin(); lane != lanes.end(); ++lane) {
    const Access& sample = *lane->accesses.front();
    for (auto other = lane + 1; other != lanes.end(); ++other) {
      const Access& first = *other->accesses.front();
      if (first.owner == sample.owner || !Conflict(first.use, sample.use)) continue;
      for (const Access* b : other->accesses) {
        const size_t start =
            std::ranges::upper_bound(lane->settled, Known(*b, b->fill_view, sample)) - lane->settled.begin();
        for (const Access* a : lane->accesses.subspan(start)) {
          if (Known(*a, a->fill_view, *b) >= SettledTick(*b)) break;
          if (Reach(*a).Meets(Reach(*b))) Compare(*a, *b);
        }
      }
    }
  }
}

void LaunchChecker::Compare(const Access& a, const Access& b) {
  const Tick a_known = Known(b, b.view, a);
  const Tick b_known = Known(a, a.view, b);
  if (a.tick > a_known && b.tick > b_known) {
    if (const auto shared = SharedBytes({a, a.MembersAfter(a_known)}, Series(b, b.MembersAfter(b_known)))) {
      return ReportRace(a, b, *shared);
    }
  }
  // What remains is ordered in the program, but perhaps not through the scalar cache.
  if (a.pipe != Pipe::kS && b.pipe != Pipe::kS) return;
  const auto unsettled = [&](const Access& one, const Access& other) -> std::optional<Series> {
    const Tick known = Known(other, other.fill_view, one);
    if (SettledTick(one) <= known) return std::nullopt;
    return IsScalar(one, Use::kWrite) ? Whole(one) : Series(one, one.MembersAfter(known));
  };
  const std::optional<Series> open_a = unsettled(a, b);
  const std::optional<Series> open_b = unsettled(b, a);
  if (!open_a || !open_b) return;
  const bool a_first = b.tick > b_known;
  const Access& earlier = a_first ? a : b;
  const Access& later = a_first ? b : a;
  const std::optional<Range> shared = SharedBytes(*open_a, *open_b);
  // A load that is over cannot be harmed by a later store, however early that one's line was filled.
  if (shared && earlier.use != Use::kRead) return ReportStale(earlier, later, *shared, true);
  if (!shared && IsScalar(a, Use::kWrite) && IsScalar(b, Use::kWrite)) {
    if (const auto line = SharedLine(a, b)) ReportStale(earlier, later, *line, false);
  }
}

void LaunchChecker::Report(Finding::Key key, const Access& at, const std::function<Finding()>& describe) {
  if (reported_.emplace(key, at.owner).second) launch_.Report(describe(), at.owner);
}

void LaunchChecker::ReportRace(const Access& a, const Access& b, Range shared) {
  // The finding opens at the side that depends on the other: a read, or failing that an atomic update.
  const bool at_a = a.use == Use::kRead || (a.use == Use::kAtomic && b.use == Use::kWrite);
  const Access& at = at_a ? a : b;
  const Access& other = at_a ? b : a;
  if (at.fetch != Fetch::kCached && IsScalar(other, Use::kWrite) && other.clean_tick == order::kNever) {
    return ReportStale(other, at, shared, true);
  }
  // A load that goes past the cache to a flag, and in the end sees it, is synchronisation.
  const auto last_view = static_cast<int32_t>(histories_.at(at.owner).views.size() - 1);
  if (at.fetch == Fetch::kUncached && Known(at, last_view, other) >= other.tick) return;
  const Severity severity = IsScalar(at, Use::kRead) ? Severity::kWarning : Severity::kError;
  const Finding::Key key = {Kind::kCoreRace, severity, at.site, other.site};
  Report(key, at, [&] {
    const std::string_view pipe = other.pipe == Pipe::kS ? Name(Pipe::kMte3) : Name(other.pipe);
    return Finding{
        key,
        fmt::format("{} on {} {} {} that {} on another core may be {}", at.site->call.name, launch_.CoreName(at.owner),
                    machine::Verb(at.use), DescribeBytes(Space::kGm, shared), other.site->call.name,
                    Participle(other.use)),
        {{other.site,
          fmt::format("the {}, on pipe {} of {}", Noun(other.use), Name(other.pipe), launch_.CoreName(other.owner))},
         {nullptr, fmt::format("give each core bytes of its own, or order them with SyncAll, or with a cross-core flag "
                               "set on the pipe of whichever comes first, such as PIPE_{}",
                               pipe)}}};
  });
}

void LaunchChecker::ReportStale(const Access& earlier, const Access& later, Range shared, bool same_bytes) {
  const Finding::Key key = {Kind::kStaleCache, Severity::kError, later.site, earlier.site};
  Report(key, later, [&] {
    const std::string opening = fmt::format("{} on {}", later.site->call.name, launch_.CoreName(later.owner));
    const std::string bytes = DescribeBytes(Space::kGm, shared);
    const std::string clean = CleanAdvice(later.site->call.dialect);
    const report::Note side = {earlier.site,
                               fmt::format("the {}, on {}", Noun(earlier.use), launch_.CoreName(earlier.owner))};
    if (!same_bytes) {
      return Finding{key,
                     fmt::format("{} stores to a cache line, {}, that another core also stores to", opening, bytes),
                     {side,
                      {nullptr,
                       "lines are written back whole: give each core 64 bytes of its own, or copy the "
                       "values out with DataCopyPad"}}};
    }
    const bool unflushed = IsScalar(earlier, Use::kWrite) && earlier.clean_tick > Known(later, later.view, earlier);
    return Finding{key,
                   fmt::format("{} {} {} {}", opening, machine::Verb(later.use), bytes,
                               unflushed ? "whose new value may still be in another core's scalar cache"
                                         : "through a cache line that was filled before another core wrote them"),
                   {side,
                    {nullptr, unflushed ? "after the store and before signalling, " + clean
                                        : "after waiting and before this access, " + clean}}};
  });
}

std::vector<Finding> LaunchChecker::Conclude() {
  Group all;
  for (const auto& [core, history] : histories_) {
    for (const Access& access : history.accesses) all.push_back(&access);
  }
  ForEachSuspectGroup(std::move(all), [&](const Group& group) { CompareGroup(group); });

  // Whether a racing read finds its data written depends on the schedule; the race is the finding.
  std::vector<Finding> findings = launch_.findings.Take();
  std::set<const report::Site*> racing;
  bool racing_copies = false;
  for (const Finding& finding : findings) {
    if (finding.key.kind != Kind::kCoreRace) continue;
    racing.insert(finding.key.site);
    racing_copies = racing_copies || finding.key.severity == Severity::kError;
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.key.kind == Kind::kUninitialized && (racing_copies || racing.contains(finding.key.site));
  });
  return findings;
}

std::vector<Access> LaunchChecker::TakeAccesses() {
  std::vector<Access> all;
  for (auto& [core, history] : histories_) {
    all.insert(all.end(), history.accesses.begin(), history.accesses.end());
    history = {};
  }
  return all;
}

}  // namespace belay::check
