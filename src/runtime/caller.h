// A host that takes its launches' findings itself, and goes on after them: the Python module's way into the library.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "belay/isa/exports.h"
#include "check/stream_checker.h"
#include "machine/loans.h"
#include "report/digest.h"
#include "timing/profile.h"

namespace belay::runtime {

// Loads a library from `belay cc -shared --exports`, after which its file may go. Throws std::runtime_error.
BELAY_ENTRY std::vector<Export> LoadExports(const std::string& path);

// From Begin to End, it answers for the work that its thread starts. Callers nest, and the inner has the outer's loans
// and profile.
class Caller {
 public:
  struct Rules {
    bool check;
    report::Rules report;
  };

  struct Options {
    std::shared_ptr<const Rules> rules;
    std::vector<machine::Loan> loans;
    // Asked now and then while the thread waits. Once it says yes, the launches are cancelled.
    std::function<bool()> is_interrupted;
    bool can_unwind = false;  // no frame up to the host's stops an exception
    bool profiles = false;
  };

  struct Verdict {
    std::string json;  // as in the report; empty if there are no findings
    std::vector<std::string> texts;
  };

  struct Estimates {
    std::string json;  // as in summary.json
    std::string text;
  };

  // Ends a host's call that cannot return. The finding is in the verdict.
  struct BELAY_ENTRY Failed {};

  // Adds to what the environment says. Throws std::runtime_error if the file is unreadable or malformed.
  BELAY_ENTRY static std::shared_ptr<const Rules> MakeRules(bool check, bool strict, const std::string& suppress_path);
  BELAY_ENTRY static std::shared_ptr<Caller> Begin(Options options);
  // Waits for the work.
  BELAY_ENTRY Verdict End();

  // After End, for a caller that profiles. Also writes the files, unless the folder is empty; throws if it cannot.
  BELAY_ENTRY Estimates WriteProfile(const std::string& folder);

  // Null if the thread has none.
  static std::shared_ptr<Caller> Current();

  Caller(Options options, std::shared_ptr<Caller> outer);

  bool checks() const { return options_.rules->check; }
  bool can_unwind() const { return options_.can_unwind; }
  std::span<const machine::Loan> loans() const { return options_.loans; }
  // Its own, an outer caller's or the process's; null if there is none.
  timing::Profile* profile();
  check::StreamClock& work() { return work_; }

  void Add(std::vector<report::Finding> findings);
  // Work that has not started is then skipped.
  void Stop() { stopped_ = true; }
  bool stopped() const { return stopped_; }
  bool IsInterrupted();

 private:
  Caller* Profiler();

  Options options_;
  const std::shared_ptr<Caller> outer_;
  check::StreamClock work_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> ended_ = false;
  bool interrupted_ = false;

  std::mutex mutex_;
  report::Digest digest_;
  std::vector<report::Diagnostic> diagnostics_;

  const std::unique_ptr<timing::Profile> profile_;
  report::Collection profiled_findings_;
};

// Without a caller, the findings are the process's.
void Publish(std::vector<report::Finding> findings, Caller* caller);

}  // namespace belay::runtime
