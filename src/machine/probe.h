// How a debugging register of the chip follows a core, with checks on or off.
#pragma once

#include <atomic>

#include "machine/observer.h"

namespace belay::machine {

// A core that has one neither replays calls nor opens windows and runs, so it sees every access.
class Probe {
 public:
  virtual ~Probe() = default;

  // The rows tell where each operand starts.
  virtual void Before(const Instruction& instruction, const compute::Rows& rows) = 0;
  virtual void After(const Instruction& /*instruction*/, const compute::Rows& /*rows*/) {}
  virtual void AccessUb(Range /*bytes*/, Use /*use*/) {}
};

// If set, gives each core the probes that it needs from its start.
inline std::atomic<void (*)(Core&)> prepare_core = nullptr;

}  // namespace belay::machine
