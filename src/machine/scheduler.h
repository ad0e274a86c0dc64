// Runs the cores of all launches as fibers on a pool of threads.
//
// A core stays on the thread that started it, because compilers cache thread-local addresses. A thread starts another
// core only when its own are blocked or polling, so a kernel without waits reuses one warm memory.
#pragma once

#include <functional>
#include <span>

#include "machine/known_sites.h"
#include "machine/launch.h"

namespace belay::machine {

// Takes effect if called before the first Submit.
void SetThreadCount(unsigned threads);

// `done` runs on one of the pool's threads.
void Submit(Launch& launch, std::function<void()> done);

// Asks the caller's launches to end. A running core stops only if this finds it in the kernel's own code, or when it
// next touches GM, so ask until they have ended.
void Cancel(const void* caller);

// How many blocks the chip runs at once.
uint32_t ResidentBlocks(const LaunchPlan& plan);

// While one lives, the host will not come to the aid of a polling kernel.
class HostWait {
 public:
  HostWait();
  HostWait(const HostWait&) = delete;
  ~HostWait();
};

// The rest is called on a core's fiber. Block and Yield return false if the launch can never go on.

bool Block();
bool Yield(uint64_t idle_polls, CallChain chain);
void Wake(const CoreSet& cores);

// Whether a core had already failed when the launch came to a halt.
bool FailedBeforeHalt();

// Drops the fiber without unwinding it.
[[noreturn]] void Abandon();

}  // namespace belay::machine
