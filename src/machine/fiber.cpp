#include "machine/fiber.h"

#include <sys/mman.h>
#include <unistd.h>

#ifdef BELAY_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define BELAY_ASAN(call) call
#else
#define BELAY_ASAN(call)
#endif

#ifdef BELAY_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#define BELAY_TSAN(call) call
#else
#define BELAY_TSAN(call)
#endif

namespace belay::machine {

namespace context = boost::context::detail;

Fiber::Fiber() : stack_(kGuardBytes + kStackBytes, getpagesize()) { mprotect(stack_.data(), kGuardBytes, PROT_NONE); }

void Fiber::Reset(void (*body)()) {
  body_ = body;
  BELAY_ASAN(__asan_unpoison_memory_region(stack_.data() + kGuardBytes + kStackBytes - (1 << 18), 1 << 18));
  BELAY_TSAN(if (tsan_self_ != nullptr) __tsan_destroy_fiber(tsan_self_));
  BELAY_TSAN(tsan_self_ = __tsan_create_fiber(0));
  self_ = context::make_fcontext(stack_.data() + kGuardBytes + kStackBytes, kStackBytes, Start);
}

void Fiber::Resume() {
  [[maybe_unused]] void* fake_stack = nullptr;
  const context::fcontext_t target = self_;
  BELAY_ASAN(__sanitizer_start_switch_fiber(&fake_stack, stack_.data() + kGuardBytes, kStackBytes));
  BELAY_TSAN(tsan_caller_ = __tsan_get_current_fiber());
  BELAY_TSAN(__tsan_switch_to_fiber(tsan_self_, 0));
  self_ = context::jump_fcontext(target, this).fctx;
  BELAY_ASAN(__sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr));
}

void Fiber::Exit() {
  SwitchOut(true);
  __builtin_unreachable();
}

void Fiber::Start(context::transfer_t from) {
  auto* fiber = static_cast<Fiber*>(from.data);
  fiber->Arrive(from, nullptr);
  fiber->body_();
}

void Fiber::SwitchOut([[maybe_unused]] bool last) {
  void* fake_stack = nullptr;
  const context::fcontext_t target = caller_;
  BELAY_ASAN(__sanitizer_start_switch_fiber(last ? nullptr : &fake_stack, caller_stack_, caller_stack_bytes_));
  BELAY_TSAN(__tsan_switch_to_fiber(tsan_caller_, 0));
  const context::transfer_t from = context::jump_fcontext(target, nullptr);
  Arrive(from, fake_stack);
}

void Fiber::Arrive(context::transfer_t from, [[maybe_unused]] void* fake_stack) {
  BELAY_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &caller_stack_, &caller_stack_bytes_));
  caller_ = from.fctx;
}

}  // namespace belay::machine
