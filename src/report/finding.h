// A finding, and the set that folds repeats of one.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "report/site.h"

namespace belay::report {

enum class Kind : uint8_t {
  kRace,
  kCoreRace,
  kStaleCache,
  kDeadlock,
  kFlag,
  kOutOfBounds,
  kCapacity,
  kMisaligned,
  kOverlap,
  kQueue,
  kOperand,
  kUninitialized,
  kTruncated,
  kAssert,
  kUnsupported,
};

constexpr std::array<std::string_view, 15> kKindNames = {
    "race",    "core-race", "stale-cache", "deadlock",      "flag",      "out-of-bounds", "capacity",   "misaligned",
    "overlap", "queue",     "operand",     "uninitialized", "truncated", "assert",        "unsupported"};

// A fatal finding is an error that the program cannot outlive. It is reported even when checks are off or it is
// suppressed.
enum class Severity : uint8_t { kWarning, kError, kFatal };

struct Note {
  const Site* site;  // null for advice
  std::string text;
};

struct Finding {
  struct Key {
    Kind kind;
    Severity severity;
    const Site* site;
    const Site* other = nullptr;  // the other side of a race

    auto operator<=>(const Key&) const = default;
  };

  Key key;
  std::string message;
  std::vector<Note> notes = {};  // the first describes `other`, where there is one
  std::string fix = {};          // for a race, what belongs between its two sides
  std::string core = {};         // the first of `cores`, by name; empty on the host
  std::set<uint32_t> cores = {};
};

void TellDebugger(const Finding& finding);

// Keeps each finding as the lowest-numbered core first met it, so the result does not depend on the schedule.
class FindingSet {
 public:
  void Add(Finding finding, uint32_t core, std::string core_name);
  std::vector<Finding> Take();

 private:
  std::mutex mutex_;
  std::map<Finding::Key, Finding> findings_;
};

}  // namespace belay::report
