// A stack of its own for a kernel, on Boost.Context's bare switch: a fiber may be dropped without unwinding.
#pragma once

#include <boost/context/detail/fcontext.hpp>

#include "isa/region.h"
#include "machine/mapping.h"

namespace belay::machine {

class Fiber {
 public:
  static constexpr size_t kStackBytes = size_t{8} << 20;
  static constexpr size_t kGuardBytes = size_t{1} << 20;

  Fiber();

  // The next Resume runs `body` from its start. The body must end in Exit.
  void Reset(void (*body)());
  void Resume();

  // Called on the fiber.
  void Suspend() { SwitchOut(false); }
  [[noreturn]] void Exit();

  Range guard() const { return {bottom() - kGuardBytes, bottom()}; }

 private:
  uintptr_t bottom() const { return reinterpret_cast<uintptr_t>(stack_.data()) + kGuardBytes; }
  static void Start(boost::context::detail::transfer_t from);
  void SwitchOut(bool last);
  void Arrive(boost::context::detail::transfer_t from, void* fake_stack);

  Mapping stack_;
  void (*body_)() = nullptr;
  boost::context::detail::fcontext_t self_ = nullptr;
  boost::context::detail::fcontext_t caller_ = nullptr;

  // The sanitizers must be told of every switch.
  [[maybe_unused]] const void* caller_stack_ = nullptr;
  [[maybe_unused]] size_t caller_stack_bytes_ = 0;
  [[maybe_unused]] void* tsan_self_ = nullptr;
  [[maybe_unused]] void* tsan_caller_ = nullptr;
};

}  // namespace belay::machine
