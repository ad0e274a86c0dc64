#pragma once

#include <string>
#include <string_view>

namespace belay {

// The text as one word of a shell's command.
inline std::string ForShell(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

}  // namespace belay
