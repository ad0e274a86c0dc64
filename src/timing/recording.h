// All that the cores of one launch did: a tape for each, and facts about the calls that they made.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>

#include "machine/launch.h"
#include "machine/tracer.h"
#include "timing/costs.h"
#include "timing/progress.h"

namespace belay::timing {

// One call site, on one kind of core.
struct SiteFacts {
  const report::Site* site;
  CoreKind kind;
  bool coarse = false;
  double conflict_cycles = 0;
  Conflict conflict = Conflict::kNone;
  bool audited = false;  // a flag or a barrier of the user's own
  bool needed = false;
  bool precedes_work = false;
  std::optional<SiteId> set_by;  // of a wait
};

// The buffers of one InitBuffer or, with no count, bytes that a call wrote.
struct Buffers {
  SiteId site;
  Space space;
  uint32_t begin;
  uint32_t bytes;  // of each
  uint32_t count;

  auto operator<=>(const Buffers&) const = default;
};

// A queue with a single buffer, which a core filled more than once.
struct LoneBuffer {
  Buffers place;
  Pipe writer;

  auto operator<=>(const LoneBuffer&) const = default;
};

class Recording final : public machine::LaunchTracer {
 public:
  explicit Recording(const machine::LaunchPlan& plan);

  std::unique_ptr<machine::Tracer> Trace(machine::Core& core) override;

  SiteId Intern(const report::Site* site, CoreKind kind);

  // A small store to GM may be a signal. Its number is that of its round, should another core read it.
  void Post(uint64_t address, uint64_t number);
  std::optional<uint64_t> FindPost(uint64_t address) const;

  const Parameters chip;
  const machine::Grid grid;
  TapeStore store;
  std::vector<Tape> tapes;  // by core, and then by deputy
  Progress progress;

  // Guards the rest while cores run.
  std::mutex mutex;
  std::vector<SiteFacts> sites;
  std::set<Buffers> buffers;  // of the first block
  std::set<LoneBuffer> lone_buffers;
  std::unordered_set<uint64_t> posts_read;
  std::array<double, 2> operations{};  // by kind of core
  double product_cycles = 0;           // that the cube's operations take at its full rate

 private:
  struct Posting {
    std::atomic<uint64_t> block;
    std::atomic<uint64_t> number;
  };

  std::map<std::pair<const report::Site*, CoreKind>, SiteId> ids_;
  std::array<Posting, 1021> postings_{};
};

}  // namespace belay::timing
