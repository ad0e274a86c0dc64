#pragma once

#include <fmt/format.h>

#include <stdexcept>

#include "isa/exit_status.h"

namespace belay::driver {

// Ends the command. The message is printed as it is.
class Failure : public std::runtime_error {
 public:
  Failure(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}

  template <typename... Args>
  static Failure Usage(fmt::format_string<Args...> text, Args&&... args) {
    return {kExitUsage, fmt::format("belay: {}\n", fmt::format(text, std::forward<Args>(args)...))};
  }

  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

}  // namespace belay::driver
