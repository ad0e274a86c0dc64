#include "runtime/options.h"

#include <fmt/format.h>
#include <sched.h>

#include <atomic>
#include <charconv>
#include <filesystem>
#include <stdexcept>

#include "belay/isa/launch.h"

namespace belay {
namespace {

std::atomic<const Soc*> chosen_soc = nullptr;

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

unsigned Number(const char* name, unsigned lowest, unsigned highest, unsigned otherwise) {
  const std::string_view text = Variable(name);
  if (text.empty()) return otherwise;
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && value >= lowest && value <= highest) return value;
  throw std::runtime_error(fmt::format("{} is '{}'; it must be a number from {} to {}", name, text, lowest, highest));
}

// The program may change its directory.
std::string Path(const char* name) {
  return Variable(name).empty() ? "" : std::filesystem::absolute(Variable(name)).string();
}

unsigned UsableProcessors() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : runtime::kMostThreads;
}

}  // namespace

void ChooseSoc(const char* name) { chosen_soc = FindSoc(name); }

namespace runtime {

Options OptionsFromEnvironment() {
  return {Number("BELAY_NO_CHECK", 0, 1, 0) == 0,
          Number("BELAY_STRICT", 0, 1, 0) == 1,
          Number("BELAY_ZERO_MEMORY", 0, 1, 0) == 1,
          Number("BELAY_THREADS", 1, kMostThreads, UsableProcessors()),
          Path("BELAY_REPORT"),
          Path("BELAY_SARIF"),
          Path("BELAY_SUPPRESS"),
          Path("BELAY_PROFILE")};
}

const Soc& ProcessSoc() { return chosen_soc != nullptr ? *chosen_soc : *FindSoc(kDefaultSoc); }

}  // namespace runtime
}  // namespace belay
