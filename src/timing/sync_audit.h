// Finds the flags and barriers that no two accesses of a core rely on.
//
// Each pipe knows how far the others have come, and through which of the user's calls it learnt so. When an access
// conflicts with an earlier one, the calls on that path are needed. Paths of flags alone are preferred, so a barrier
// that only repeats what the flags say is not. Accesses count by their bounds, which errs towards "needed"; and since
// every conflict keeps one whole path, all the other calls can go together.
#pragma once

#include <utility>
#include <vector>

#include "machine/observer.h"

namespace belay::timing {

class SyncAudit {
 public:
  // One bit for each call site under audit; 0 for the others.
  using Calls = uint64_t;

  void Start(Pipe pipe) { ++issued_[Index(pipe)]; }
  order::Tick now(Pipe pipe) const { return issued_[Index(pipe)]; }
  order::Tick KnownToScalars(Pipe pipe) const { return pipes_[Index(Pipe::kS)].all.ticks[Index(pipe)]; }

  // Logs an access of the pipe's latest instruction, and returns the latest earlier ones that it conflicts with.
  order::Clock Touch(Pipe pipe, Space space, Range bounds, machine::Use use);
  // The pipe's latest instruction relies on that work being over.
  void Rely(Pipe pipe, const order::Clock& work);
  // Another core may rely on all that the pipe knows.
  void Export(Pipe pipe);

  void Set(Pipe from, uint32_t flag, Calls call);
  void Wait(Pipe to, uint32_t flag, Calls call);
  void Barrier(Pipe pipe, Calls call);

  // A set and its waits stay or go together.
  Calls Needed() const;

 private:
  struct Knowledge {
    std::array<order::Tick, kPipes> ticks{};
    std::array<Calls, kPipes> through{};

    // A bit for each pipe of which the other knows more.
    uint32_t LanesBehind(const Knowledge& other) const;
    void Join(const Knowledge& other, uint32_t lanes, Calls call);
  };

  struct Paths {
    Knowledge flags;
    Knowledge all;
  };

  struct Entry {
    Range bounds = kNoRange;
    order::Tick tick = 0;
    Pipe pipe = Pipe::kS;
    bool writes = false;
  };

  // Recent accesses, and one entry for all the older reads of each pipe and one for its writes.
  struct Log {
    std::vector<Entry> recent;
    std::vector<Entry> older;
    size_t next = 0;
  };

  // What the scalar unit knows holds for all that it issues later.
  void Teach(Pipe pipe, Knowledge Paths::*paths, const Knowledge& news, Calls call);

  std::array<order::Tick, kPipes> issued_{};
  std::array<Paths, kPipes> pipes_;
  std::vector<std::pair<Paths, Calls>> flags_;
  std::array<Log, kOnChipSpaces + 1> logs_;
  std::array<Calls, 64> partners_{};  // of each wait: itself and its sets
  Calls needed_ = 0;
};

}  // namespace belay::timing
