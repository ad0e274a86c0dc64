// Streams of work, and the order between them and the host.
//
// Each piece of work carries a clock of what it must follow. The same clock decides when it may start and what it can
// race with. No thread belongs to a stream: whoever finishes one piece starts the next.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "check/stream_checker.h"
#include "machine/launch.h"
#include "runtime/caller.h"

namespace belay::runtime {

using check::StreamClock;
using StreamId = uint32_t;

// Work that the host's processor does, such as a copy.
struct Chore {
  std::function<void()> run;
  std::vector<check::Access> accesses = {};
};

class Streams {
 public:
  static constexpr StreamId kHost = 0;
  static constexpr StreamId kDefault = 1;

  static Streams& Instance();

  // Null stands for the default stream. Handles are never reused.
  void* Create();
  std::optional<StreamId> Find(const void* handle);
  void Destroy(const void* handle);

  void Add(StreamId stream, machine::LaunchPlan plan);
  // Returns a clock that covers the work.
  StreamClock Add(StreamId stream, Chore chore);
  // Later work of the stream waits for all that the clock covers.
  void Follow(StreamId stream, const StreamClock& clock);
  StreamClock End(StreamId stream);

  // Runs a launch or a chore at once, beside whatever the streams are doing.
  void RunNow(machine::LaunchPlan plan);
  void RunNow(Chore chore);
  bool Free(uint64_t address, std::vector<check::Access> accesses);
  // Runs the action once all the work added so far is over.
  void AfterAll(std::function<void()> action);

  // False if the time runs out. If a kernel that has no Caller has failed, the process ends here, as the host would now
  // learn of it.
  bool Synchronize(const StreamClock& clock, std::optional<std::chrono::milliseconds> limit = std::nullopt);
  void SynchronizeAll();

 private:
  struct Work {
    std::optional<machine::LaunchPlan> plan;
    Chore chore;
    std::shared_ptr<Caller> caller = Caller::Current();
    StreamClock after = {};
    uint64_t number = 0;
  };

  struct Stream {
    std::deque<Work> queue;  // the front stays until it has finished
    StreamClock end;
    bool busy = false;
  };

  using Lock = std::unique_lock<std::mutex>;

  Streams();
  StreamClock Add(StreamId stream, Work work);
  void Pump(Lock& lock);
  void Start(StreamId stream, machine::LaunchPlan plan, const std::shared_ptr<Caller>& caller);
  void Finish(StreamId stream, std::vector<check::Access> accesses);
  void Wait(Lock& lock, const std::function<bool()>& over);
  void NoteHostAccesses(std::vector<check::Access> accesses);
  void Tidy();

  std::mutex mutex_;
  std::condition_variable progress_;
  std::atomic<uint64_t> finishes_ = 0;
  std::deque<Stream> streams_;
  std::map<const void*, StreamId> handles_ = {{nullptr, kDefault}};
  std::vector<StreamId> spare_;
  uintptr_t handles_made_ = 0;

  StreamClock submitted_;
  StreamClock finished_;
  StreamClock host_;
  uint64_t next_work_ = 1;
  std::deque<std::pair<uint64_t, std::function<void()>>> deferred_;  // each with the next work of its time
  bool failed_ = false;
  check::StreamChecker checker_;
};

}  // namespace belay::runtime
