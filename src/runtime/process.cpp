#include "runtime/process.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "isa/exit_status.h"
#include "machine/core.h"
#include "runtime/caller.h"
#include "runtime/streams.h"

namespace belay::runtime {
namespace {

[[noreturn]] void Exit(int status) {
  const std::ios_base::Init streams_exist;  // this may run before any constructor
  std::cout.flush();
  std::fflush(nullptr);
  _exit(status);
}

report::Rules RulesOf(const Options& options) {
  report::Rules rules = {options.strict};
  if (!options.suppress_path.empty()) rules.suppressions.Read(options.suppress_path);
  return rules;
}

// A library that dlopen is still loading is not yet among the program's, even with RTLD_GLOBAL.
bool IsBeingLoadedLate() { return dlsym(dlopen(nullptr, RTLD_LAZY), "belay_uses_cube") == nullptr; }

struct Process {
  Options options = OptionsFromEnvironment();
  report::Reporter reporter{
      {[] { return ProcessSoc().name; }, options.report_path, options.sarif_path, RulesOf(options)}};
  bool guest = IsBeingLoadedLate();
  pid_t id = getpid();
};

// Never destroyed: the pool's threads and the program's own destructors may still need it.
Process& Instance() {
  static Process* const process = [] {
    try {
      return new Process;
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "belay: {}\n", error.what());
      Exit(kExitUsage);
    }
  }();
  return *process;
}

// Writing the report now means that an earlier run's never outlives a crash of this one.
[[gnu::constructor]] void AtStart() {
  machine::fail_on_host = FailOnHost;
  machine::fresh_memory_is_zero = Instance().options.zero_memory;
  if (!Instance().reporter.WriteReport()) Exit(kExitUsage);
}

// Runs after the program's own exit handlers and destructors.
[[gnu::destructor]] void AtExit() {
  if (Instance().id == getpid() && machine::Core::Current() == nullptr) {
    Streams::Instance().SynchronizeAll();
    if (!Instance().reporter.WriteReport() && !Instance().reporter.status()) Exit(kExitUsage);
  }
  ExitOnFindings();
}

}  // namespace

const Options& ProcessOptions() { return Instance().options; }

report::Reporter& ProcessReporter() { return Instance().reporter; }

bool IsGuest() { return Instance().guest; }

void Publish(std::vector<report::Finding> findings) {
  for (const report::Finding& finding : findings) report::TellDebugger(finding);
  Publish(std::move(findings), Caller::Current().get());
}

void ExitOnFindings() {
  if (const std::optional<int> status = Instance().reporter.status()) Exit(*status);
}

void FailOnHost(report::Finding finding) {
  report::TellDebugger(finding);
  if (const std::shared_ptr<Caller> caller = Caller::Current(); caller && caller->can_unwind()) {
    caller->Add({std::move(finding)});
    throw Caller::Failed();
  }
  Publish({std::move(finding)}, nullptr);
  Exit(Instance().reporter.status().value_or(kExitFinding));
}

}  // namespace belay::runtime
