// A line on the terminal for a launch that takes long.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>

namespace belay::timing {

class Progress {
 public:
  explicit Progress(std::string kernel);
  Progress(const Progress&) = delete;
  ~Progress();

  // Any thread may call these, and often.
  void Recorded(uint64_t more_instructions);
  void Timed(double share);

 private:
  using Clock = std::chrono::steady_clock;

  bool IsDue();
  void Show(std::string_view state);

  const std::string kernel_;
  std::atomic<Clock::time_point> due_;
  std::atomic<uint64_t> instructions_ = 0;
  std::atomic<bool> shown_ = false;
};

}  // namespace belay::timing
