// The pipes of one core, and the flags between them.
//
// Work normally runs as it is issued. A wait whose flag is not up stalls only its own pipe, so later work of that pipe
// queues behind it until the set arrives.
#pragma once

#include <boost/container/deque.hpp>
#include <variant>
#include <vector>

#include "machine/cross_core.h"
#include "order/ordering.h"

namespace belay::machine {

class Core;
class Tracer;

class Pipes {
 public:
  Pipes(Core& core, uint32_t id, bool ordered);
  Pipes(const Pipes&) = delete;
  ~Pipes();

  void Issue(const Instruction& instruction);
  void SetFlag(Pipe from, Pipe to, uint32_t id);
  void WaitFlag(Pipe from, Pipe to, uint32_t id);

  // The usual case of each, in which nothing is stalled or traced, and the flag and the site have been met before.
  // False otherwise.
  template <typename FindSite>
  [[gnu::always_inline]] bool TrySetFlag(Pipe from, Pipe to, uint32_t id, FindSite find_site) {
    Flag* state = FindUsualFlag(from, to, id);
    if (state == nullptr || state->raised != 0) return false;
    if (ordered_) {
      const report::Site* site = find_site();
      if (site == nullptr) return false;
      state->token = ordering_.Release(from);
      state->last_set = site;
    }
    state->raised = 1;
    ++state->sets;
    return true;
  }
  [[gnu::always_inline]] bool TryWaitFlag(Pipe from, Pipe to, uint32_t id) {
    Flag* state = FindUsualFlag(from, to, id);
    if (state == nullptr || state->raised != 1) return false;
    if (ordered_ && (to == Pipe::kS || !ordering_.TryAcquire(to, state->token))) return false;
    state->raised = 0;
    ++state->waits;
    return true;
  }
  [[gnu::always_inline]] bool TryBarrier(Pipe pipe) {
    if ((stalled_ | traced_) != 0) return false;
    ordering_.Barrier(pipe);
    return true;
  }

  void Barrier(Pipe pipe);

  // A set and a wait at once, as the compiler and the vendor's library insert them, on an id of their own.
  void Order(Pipe from, Pipe to);
  // The same before a buffer is used again, where the vendor's library has two buffers and belay one.
  void Recycle(Pipe from, Pipe to);

  void Signal(Pipe pipe, const Route& route);
  // With pipe S, this stops all issue.
  void Receive(Pipe pipe, uint32_t channel);

  // Pipe S has learnt the token, and so has all work issued from now on.
  void Learn(const order::Clock& token);

  // Stops issue until the pipe has started all its work.
  void Flush(Pipe pipe) { AwaitQueue(pipe, 0); }

  // Runs whatever has stopped being stalled, and says whether there was any.
  bool Drain();
  // Waits for the queues to empty, and reports flags that are still up.
  void Finish();

  void ClearUnitFlags() {
    for (Unit& unit : units_) unit.full = false;
  }

  order::Ordering& ordering() { return ordering_; }
  bool stalled() const { return stalled_ != 0; }
  // Null unless the launch is profiled.
  Tracer* tracer() const { return tracer_.get(); }

  template <typename Visit>
  void ForEachQueued(Visit visit) const {
    for (const auto& queue : queues_) {
      for (const Step& step : queue) {
        if (const auto* instruction = std::get_if<Instruction>(&step.work)) visit(*instruction, step.site);
      }
    }
  }

 private:
  static constexpr uint32_t kOwnId = kFlagIds;

  struct FlagName {
    Pipe from;
    Pipe to;
    uint8_t id;

    bool operator==(const FlagName&) const = default;
  };
  struct Set : FlagName {};
  struct Wait : FlagName {};
  struct Fence {};
  struct Reception {
    uint32_t channel;
    order::Tick tick;
  };
  struct Step {
    std::variant<Instruction, Set, Wait, Fence, order::Clock, Route, Reception> work;
    const report::Site* site;
  };

  struct Flag {
    order::Clock token;
    const report::Site* last_set = nullptr;
    int64_t sets = 0;  // issued, as are the waits
    int64_t waits = 0;
    uint32_t raised = 0;  // executed sets that no wait has consumed
    FlagName name = {};
  };

  // One bit for each 512 bytes of L0C, and the work that last used it.
  struct Unit {
    order::Clock token;
    bool full = false;
  };

  Flag* FindUsualFlag(Pipe from, Pipe to, uint32_t id) {
    return id < kFlagIds && (stalled_ | traced_) == 0 ? flag_by_name_[id][Index(from)][Index(to)] : nullptr;
  }
  Flag& flag(FlagName name);
  bool IsStalled(Pipe pipe) const { return (stalled_ >> Index(pipe) & 1) != 0; }

  template <typename Work>
  void Submit(Pipe pipe, const Work& work);
  void Enqueue(Pipe pipe, Step step);

  // Each returns false if the work must wait.
  bool Run(Pipe pipe, const Instruction& instruction);
  bool Run(Pipe pipe, Set set);
  bool Run(Pipe pipe, Wait wait);
  bool Run(Pipe pipe, Fence fence);
  bool Run(Pipe pipe, const order::Clock& token);
  bool Run(Pipe pipe, const Route& route);
  bool Run(Pipe pipe, Reception reception);
  bool RunWithUnitFlag(const Instruction& instruction);

  void Acquire(Pipe pipe, const order::Clock& token) {
    pipe == Pipe::kS ? Learn(token) : ordering_.Acquire(pipe, token);
  }
  void AwaitQueue(Pipe pipe, size_t longest);
  [[noreturn]] void ReportDeadlock();
  std::string Describe(Pipe pipe, const Step& step);

  Core& core_;
  const bool ordered_;  // whether anyone needs the clocks
  uint32_t stalled_ = 0;
  const uint32_t traced_;
  std::unique_ptr<Tracer> tracer_;
  uint64_t turns_ = 0;  // a bit for each pair of pipes: which buffer is next
  bool draining_ = false;
  order::Ordering ordering_;
  Flag* flag_by_name_[kFlagIds + 1][kPipes + 1][kPipes + 1] = {};
  boost::container::deque<Flag> flags_;  // only those that have been used
  boost::container::deque<std::pair<FlagName, order::Clock>>
      backlog_;  // tokens of flags that are raised more than once
  std::array<boost::container::deque<Step>, kPipes> queues_;
  std::vector<Unit> units_;
};

// Such as "HardEvent::MTE2_V id 0" or "PIPE_MTE2 to PIPE_V id 0", as the user would write it.
std::string DescribeFlag(Dialect dialect, Pipe from, Pipe to, uint32_t id);

}  // namespace belay::machine
