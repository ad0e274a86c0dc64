// The estimated times of a series of launches, and their reports.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "report/diagnostic.h"

namespace belay::machine {
class Launch;
}

namespace belay::timing {

// Any thread may call it.
class Profile {
 public:
  Profile();
  Profile(const Profile&) = delete;
  ~Profile();

  // Before the launch is submitted, and after its last core. A launch that was stopped gets no estimate.
  void Attach(machine::Launch& launch);
  void Conclude(machine::Launch& launch);

  // The summary for a terminal, and summary.json. `soc` stands in if nothing was launched.
  std::string Text(bool colour);
  std::string Json(std::string_view soc);

  // Makes the folder, and writes the three files. Throws std::runtime_error if it cannot.
  void Write(const std::filesystem::path& folder, std::string_view soc, std::span<const report::Diagnostic> findings);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace belay::timing
