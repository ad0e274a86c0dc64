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

}  // namespace

uint64_t StreamClock::operator[](uint32_t stream) const {
  const auto found = done_.find(stream);
  return found == done_.end() ? 0 : found->second;
}

void StreamClock::Join(const StreamClock& other) {
  for (const auto& [stream, done] : other.done_) done_[stream] = std::max(done_[stream], done);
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
  by_stream_[stream].push_back({clock, std::move(accesses)});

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
