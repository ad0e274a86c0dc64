#include "machine/crash.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "machine/core.h"
#include "machine/fiber.h"
#include "machine/scheduler.h"

namespace belay::machine {
namespace {

using report::Kind;

constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};

struct Crash {
  int signal = 0;
  uintptr_t address = 0;
  std::array<uintptr_t, report::kMaxFrames> frames{};
  size_t depth = 0;
};

thread_local Crash* crash = nullptr;
std::array<struct sigaction, NSIG> previous_actions;

void OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  if (Core::Current() == nullptr) {
    // The host's own crash: let it happen again as it would have without belay.
    sigaction(signal, &previous_actions[signal], nullptr);
    if (info->si_code <= 0 || signal == SIGTRAP) std::raise(signal);
    return;
  }
  // Unwinding a smashed stack can fault in turn; the first signal is the one to report.
  if (crash->signal == 0) {
    crash->signal = signal;
    crash->address = reinterpret_cast<uintptr_t>(info->si_addr);
    crash->depth = report::Unwind(crash->frames);
  }
  Abandon();
}

void OnCancel(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const Core* core = Core::Current();
  if (core == nullptr || !core->launch().cancelled) return;
  const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __aarch64__
  const uintptr_t pc = registers.pc;
#else
  const uintptr_t pc = registers.gregs[REG_RIP];
#endif
  dl_find_object here = {};
  dl_find_object kernel = {};
  if (_dl_find_object(reinterpret_cast<void*>(pc), &here) == 0 &&
      _dl_find_object(reinterpret_cast<void*>(core->launch().plan.bodies[Index(core->identity().kind)]), &kernel) ==
          0 &&
      here.dlfo_link_map == kernel.dlfo_link_map) {
    Abandon();
  }
}

void Handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  // The handler may never return to a kernel, so the signal must not stay blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, &previous_actions[signal]);
}

std::pair<Kind, std::string> Explain(const Crash& what, Range stack_guard) {
  if (what.signal == SIGFPE) return {Kind::kOperand, "the kernel divides an integer by zero"};
  if (what.signal == SIGABRT) return {Kind::kAssert, "the kernel fails an assertion or aborts"};
  if (what.signal == SIGILL || what.signal == SIGTRAP) return {Kind::kAssert, "the kernel reaches a trap"};
  if (stack_guard.Meets({what.address, what.address + 1})) {
    return {Kind::kCapacity, fmt::format("the kernel overflows its stack of {} MiB", Fiber::kStackBytes >> 20)};
  }
  return {Kind::kOutOfBounds, fmt::format("the kernel follows a wild pointer to address {:#x}", what.address)};
}

}  // namespace

void CatchCrashesOnThisThread() {
  constexpr size_t kSignalStackBytes = size_t{1} << 18;
  thread_local Crash record;
  thread_local const Mapping stack(kSignalStackBytes, getpagesize());
  crash = &record;
  const stack_t alternate = {stack.data(), 0, kSignalStackBytes};
  sigaltstack(&alternate, nullptr);

  static std::once_flag installed;
  std::call_once(installed, [] {
    for (const int signal : kSignals) Handle(signal, OnSignal);
  });
}

// Hardly any program uses SIGURG, and debuggers pass it on in silence.
void StopIfCancelled(pthread_t thread) {
  static std::once_flag installed;
  std::call_once(installed, Handle, SIGURG, OnCancel);
  pthread_kill(thread, SIGURG);
}

void ReportCrash(Core& core, Range stack_guard) {
  if (crash->signal == 0) return;
  const Crash what = std::exchange(*crash, {});
  auto [kind, message] = Explain(what, stack_guard);
  const report::Site* site = report::InternSite({"the kernel"}, std::span(what.frames).first(what.depth));
  core.launch().faulted = true;
  core.launch().Report({{kind, report::Severity::kFatal, site}, std::move(message)}, core.id());
}

}  // namespace belay::machine
