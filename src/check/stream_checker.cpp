#include "check/stream_checker.h"

#include "check/partition.h"
#include "check/wording.h"
#include "machine/core.h"

namespace belay::check {
namespace {

report::Finding DescribeRace(const Access& a, const Access& b, Range shared) {
  // Work of a lower stream opens the finding, so the host does; which side finished first does not matter.
  const Access& at = a.owner < b.owner ? a : b;
  const Access& other = a.owner < b.owner ? b : a;
  const auto polled = [](const Access& one) { return one.pipe == Pipe::kS && one.use == Use::kRead; };
  const auto severity = polled(a) || polled(b) ? report::Severity::kWarning : report::Severity::kError;
  return {{report::Kind::kCoreRace, severity, at.site, other.site},
          fmt::format("{} {} {} that {} may still be {}", at.site->call.name, machine::Verb(at.use),
                      DescribeBytes(Space::kGm, shared), other.site->call.name, Participle(other.use)),
          {{other.site, fmt::format("the {}, on {} stream", Noun(other.use), at.owner == 0 ? "a" : "another")},
           {nullptr, at.owner == 0 ? "call aclrtSynchronizeStream on that stream first"
                                   : "order the streams with aclrtRecordEvent and aclrtStreamWaitEvent"}}};
}

bool SameBytes(const Access& a, const Access& b) {
  return a.site == b.site && a.use == b.use && a.bounds == b.bounds && a.step == b.step &&
         a.region.SameShape(b.region) &&
         (a.footprint && b.footprint ? *a.footprint == *b.footprint : a.footprint == b.footprint);
}

}  // namespace

void StreamClock::Advance(uint32_t stream) {
  done_.resize(std::max<size_t>(done_.size(), stream + 1));
  ++done_[stream];
}

void StreamClock::Join(const StreamClock& other) {
  done_.resize(std::max(done_.size(), other.done_.size()));
  for (uint32_t stream = 0; stream < done_.size(); ++stream) done_[stream] = std::max(done_[stream], other[stream]);
}

void StreamClock::Meet(const StreamClock& other) {
  for (uint32_t stream = 0; stream < done_.size(); ++stream) done_[stream] = std::min(done_[stream], other[stream]);
}

bool StreamClock::Covers(const StreamClock& other) const {
  for (uint32_t stream = 0; stream < other.done_.size(); ++stream) {
    if ((*this)[stream] < other[stream]) return false;
  }
  return true;
}

std::vector<report::Finding> StreamChecker::Add(uint32_t stream, const StreamClock& clock,
                                                std::vector<Access> accesses) {
  if (accesses.empty()) return {};
  for (Access& access : accesses) access.owner = stream;
  Group all;
  for (const auto& [other, works] : by_stream_) {
    for (auto work = works.rbegin(); work != works.rend() && work->clock[other] > clock[other]; ++work) {
      if (work->clock[stream] >= clock[stream]) continue;
      for (const Access& access : work->accesses) all.push_back(&access);
    }
  }

  std::map<std::pair<const report::Site*, const report::Site*>, report::Finding> races;
  if (!all.empty()) {
    for (const Access& access : accesses) all.push_back(&access);
    ForEachSuspectGroup(std::move(all), [&](const Group& group) {
      for (const Access* own : group) {
        if (own->owner != stream) continue;
        for (const Access* other : group) {
          if (other->owner == stream || !Conflict(own->use, other->use) || !own->bounds.Meets(other->bounds) ||
              races.contains({own->site, other->site})) {
            continue;
          }
          if (const auto shared = SharedBytes({*own, own->members}, Series(*other, other->members))) {
            races.emplace(std::pair(own->site, other->site), DescribeRace(*own, *other, *shared));
          }
        }
      }
    });
  }
  // A loop of launches stays small: whatever races with a piece of work also races with a later one like it.
  constexpr size_t kLongestLoop = 64;
  auto& works = by_stream_[stream];
  const auto twin =
      std::find_if(works.end() - std::min(works.size(), kLongestLoop), works.end(),
                   [&](const Work& work) { return std::ranges::equal(work.accesses, accesses, SameBytes); });
  if (twin != works.end()) works.erase(twin);
  works.push_back({clock, std::move(accesses)});

  std::vector<report::Finding> findings;
  findings.reserve(races.size());
  for (auto& [sites, finding] : races) findings.push_back(std::move(finding));
  return findings;
}

void StreamChecker::Forget(const StreamClock& followed) {
  for (auto& [stream, works] : by_stream_) {
    while (!works.empty() && works.front().clock[stream] <= followed[stream]) works.pop_front();
  }
  std::erase_if(by_stream_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace belay::check
