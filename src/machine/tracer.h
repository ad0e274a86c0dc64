// How the profiler follows a core. Calls come on the core's fiber, in an order in which every wait follows its set.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "belay/isa/vector.h"
#include "machine/cross_core.h"
#include "machine/observer.h"

namespace belay::machine {

// Work of the scalar unit inside the vendor's Matmul library, for one step along k.
enum class LibraryStep : uint8_t { kMatmul, kConstantMatmul };

class Tracer {
 public:
  // While it lives the core's instructions and flags take no time, since the chip would run others in their place.
  class Mute {
   public:
    explicit Mute(Tracer* tracer)
        : tracer_(tracer), before_(tracer != nullptr && std::exchange(tracer->muted_, true)) {}
    Mute(const Mute&) = delete;
    ~Mute() {
      if (tracer_ != nullptr) tracer_->muted_ = before_;
    }

   private:
    Tracer* tracer_;
    bool before_;
  };

  // The ids of a pair of pipes: the user's, then one for waits that follow their sets at once, then the libraries'.
  static constexpr uint32_t kLibraryIds = kFlagIds + 1;
  static constexpr uint32_t kIds = 64;

  virtual ~Tracer() = default;

  virtual void Execute(const Instruction& instruction) = 0;
  // The next instruction is one vector instruction of this many repeats, whatever its pieces are.
  virtual void Repeat(uint32_t repeats, std::span<const Strided> operands) = 0;
  virtual void Access(Space space, Range bytes, Use use) = 0;
  virtual void Step(LibraryStep step) = 0;
  // The call's instructions are belay's guess at those of the vendor's library.
  virtual void Assume() = 0;

  virtual void Set(Pipe from, Pipe to, uint32_t id) = 0;
  // Waits for the latest set, if there is one that nothing has waited for.
  virtual void Wait(Pipe from, Pipe to, uint32_t id) = 0;
  // The same, but the next instruction may follow close behind the one before the set.
  virtual void Trail(Pipe from, Pipe to, uint32_t id) = 0;
  virtual void Barrier(Pipe pipe) = 0;

  virtual void Signal(Pipe pipe, const Round& round) = 0;
  virtual void Receive(Pipe pipe, const Round& round) = 0;
  // A message between a vector core and its deputy, sent once the pipe's work is done.
  virtual void Message(Pipe pipe, Tracer& receiver) = 0;

  // InitBuffer has made `count` buffers, of which this is the first.
  virtual void Reserve(const Local& first, uint32_t count) = 0;
  virtual void HintL2(Range bytes, Use use, bool bypass) = 0;

 protected:
  bool muted_ = false;
};

class LaunchTracer {
 public:
  virtual ~LaunchTracer() = default;
  virtual std::unique_ptr<Tracer> Trace(Core& core) = 0;
};

}  // namespace belay::machine
