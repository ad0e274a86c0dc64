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

// A run should not learn at its end that it has nowhere to write.
std::unique_ptr<timing::Profile> StartProfile(const std::string& folder) {
  if (folder.empty()) return nullptr;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw std::runtime_error(fmt::format("cannot write the profile to {}: {}", folder, error.message()));
  return std::make_unique<timing::Profile>();
}

struct Process {
  Options options = OptionsFromEnvironment();
  report::Reporter reporter{
      {[] { return ProcessSoc().name; }, options.report_path, options.sarif_path, RulesOf(options)}};
  std::unique_ptr<timing::Profile> profile = StartProfile(options.profile_path);
  std::atomic<bool> profile_written = false;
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

// False, after saying why, if it cannot be written.
bool WriteProfile() {
  Process& process = Instance();
  if (!process.profile || process.id != getpid() || process.profile_written.exchange(true)) return true;
  const std::filesystem::path folder = process.options.profile_path;
  std::fflush(stdout);
  try {
    process.profile->Write(folder, ProcessSoc().name, process.reporter.diagnostics());
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "belay: {}\n", error.what());
    return false;
  }
  fmt::print(stderr, "{}belay: the profile is in {}\n", process.profile->Text(report::WantsColour()),
             report::ShortPath(folder / "report.html"));
  return true;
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
    const bool reported = Instance().reporter.WriteReport();
    if (!(WriteProfile() && reported) && !Instance().reporter.status()) Exit(kExitUsage);
  }
  ExitOnFindings();
}

}  // namespace

const Options& ProcessOptions() { return Instance().options; }

report::Reporter& ProcessReporter() { return Instance().reporter; }

timing::Profile* ProcessProfile() { return Instance().profile.get(); }

bool IsGuest() { return Instance().guest; }

void Publish(std::vector<report::Finding> findings) {
  for (const report::Finding& finding : findings) report::TellDebugger(finding);
  Publish(std::move(findings), Caller::Current().get());
}

void ExitOnFindings() {
  const std::optional<int> status = Instance().reporter.status();
  if (!status) return;
  WriteProfile();
  Exit(*status);
}

void FailOnHost(report::Finding finding) {
  report::TellDebugger(finding);
  if (const std::shared_ptr<Caller> caller = Caller::Current(); caller && caller->can_unwind()) {
    caller->Add({std::move(finding)});
    throw Caller::Failed();
  }
  Publish({std::move(finding)}, nullptr);
  WriteProfile();
  Exit(Instance().reporter.status().value_or(kExitFinding));
}

}  // namespace belay::runtime
