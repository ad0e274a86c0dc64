// Happens-before inside one core, and its links to other cores.
//
// A pipe starts its instructions in order but may overlap them, so "issued" and "known to have finished" are kept
// apart, even for a pipe's own work.
#pragma once

#include <vector>

#include "order/view.h"

namespace belay::order {

class Ordering {
 public:
  explicit Ordering(uint32_t core) : core_(core), views_(1), bases_(1) {}

  // What has finished before the pipe's next instruction starts.
  const Clock& known(Pipe pipe) const { return known_[Index(pipe)]; }

  // The tick of the pipe's latest instruction; for S, of the scalar accesses being made now.
  Tick now(Pipe pipe) const { return issued_[Index(pipe)] + (pipe == Pipe::kS ? 1 : 0); }

  Tick Start(Pipe pipe) { return ++issued_[Index(pipe)]; }

  // What a flag set on the pipe tells its waiter.
  Clock Release(Pipe pipe) {
    if (pipe == Pipe::kS) Start(pipe);
    return known(pipe).Joined(Clock::Only(pipe, issued_[Index(pipe)]));
  }

  Clock ReleaseAll() {
    Clock token;
    for (int pipe = 0; pipe < kPipes; ++pipe) Join(token, Release(static_cast<Pipe>(pipe)));
    return token;
  }

  void Acquire(Pipe pipe, const Clock& token) { Join(known_[Index(pipe)], token); }

  // The same, unless the two know different things of other cores.
  bool TryAcquire(Pipe pipe, const Clock& token) {
    if (known(pipe).view() != token.view()) return false;
    known_[Index(pipe)].Join(token);
    return true;
  }

  void Barrier(Pipe pipe) { known_[Index(pipe)].Join(Clock::Only(pipe, issued_[Index(pipe)])); }

  void Join(Clock& into, const Clock& token) {
    if (into.view() != token.view()) [[unlikely]] {
      into.view() = JoinViews(into.view(), token.view());
    }
    into.Join(token);
  }

  // What another core learns from a flag set on the pipe. Scalar work in GM is complete at issue, so it is included.
  View Export(Pipe pipe);
  View Export(const Clock& token);
  // Other cores cannot tell apart the epochs between two exports.
  uint64_t exports() const { return exports_; }

  // The token that gives the pipe what another core exported.
  Clock Import(Pipe pipe, const View& incoming);

  std::vector<View> TakeViews() { return std::move(views_); }

 private:
  // Never lower than either, so that a later view of a pipe has a higher number.
  int32_t JoinViews(int32_t a, int32_t b);
  int32_t Extend(int32_t base, const View& extra);

  uint32_t core_;
  std::array<Tick, kPipes> issued_{};
  std::array<Clock, kPipes> known_;
  std::vector<View> views_;
  std::vector<int32_t> bases_;  // the view that each one extends
  uint64_t exports_ = 0;
};

}  // namespace belay::order
