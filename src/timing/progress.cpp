#include "timing/progress.h"

#include <fmt/core.h>
#include <unistd.h>

namespace belay::timing {

using namespace std::chrono_literals;

Progress::Progress(std::string kernel) : kernel_(std::move(kernel)), due_(Clock::now() + 1s) {}

Progress::~Progress() {
  if (shown_) fmt::print(stderr, "\033[K");
}

void Progress::Recorded(uint64_t more_instructions) {
  instructions_ += more_instructions;
  if (IsDue()) Show(fmt::format("running, {} instructions so far", instructions_.load()));
}

void Progress::Timed(double share) {
  if (IsDue()) Show(fmt::format("estimating, {:.0f}%", 100 * share));
}

bool Progress::IsDue() {
  Clock::time_point due = due_;
  const Clock::time_point now = Clock::now();
  return now >= due && due_.compare_exchange_strong(due, now + 200ms) && isatty(STDERR_FILENO) != 0;
}

// The cursor goes back to the start, so whatever is printed next replaces the line.
void Progress::Show(std::string_view state) {
  shown_ = true;
  fmt::print(stderr, "belay: {:.30}: {}\033[K\r", kernel_, state);
}

}  // namespace belay::timing
