// Races between whole pieces of work: launches, copies, and what the host does to device memory.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "check/access.h"
#include "report/finding.h"

namespace belay::check {

// For each stream, how many of its pieces of work are known to have finished. The host is stream 0.
class StreamClock {
 public:
  uint64_t operator[](uint32_t stream) const { return stream < done_.size() ? done_[stream] : 0; }
  void Advance(uint32_t stream);
  void Join(const StreamClock& other);
  void Meet(const StreamClock& other);
  bool Covers(const StreamClock& other) const;

 private:
  std::vector<uint64_t> done_;
};

class StreamChecker {
 public:
  // `clock` counts the work itself.
  std::vector<report::Finding> Add(uint32_t stream, const StreamClock& clock, std::vector<Access> accesses);

  // Drops the work that everything still to come is known to follow.
  void Forget(const StreamClock& followed);

 private:
  struct Work {
    StreamClock clock;
    std::vector<Access> accesses;
  };

  std::map<uint32_t, std::deque<Work>> by_stream_;
};

}  // namespace belay::check
