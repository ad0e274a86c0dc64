#include "machine/launch.h"

#include <fmt/format.h>

#include <cstdio>

namespace belay::machine {

using report::Kind;
using report::Severity;

std::string Launch::CoreName(uint32_t id) const {
  const Identity core = plan.grid.Identify(id);
  return fmt::format("{} core {}", Name(core.kind), core.index());
}

void Launch::Print(uint32_t core, std::string_view text) {
  constexpr size_t kMostHeld = size_t{4} << 20;
  const std::lock_guard lock(output_mutex_);
  output_[core] += text;
  output_bytes_ += text.size();
  if (output_bytes_ > kMostHeld) FlushOutput();
}

void Launch::FlushOutput() {
  for (const auto& [core, text] : output_) std::fwrite(text.data(), 1, text.size(), stdout);
  // An interpreter has a buffer of its own.
  if (plan.caller != nullptr && !output_.empty()) std::fflush(stdout);
  output_.clear();
  output_bytes_ = 0;
}

void Launch::Finish() {
  FlushOutput();
  if (observer == nullptr) return;
  for (const auto& [receiver, waiting] : parcels.undelivered()) {
    if (waiting.empty() || faulted) continue;
    const Parcel& parcel = waiting.front();
    Report({{Kind::kCoreRace, Severity::kError, parcel.site},
            fmt::format("{} writes the {} of {}, which never waits for it", parcel.site->call.name,
                        Name(parcel.place.space), CoreName(receiver)),
            {{nullptr, fmt::format("follow it with a cross-core flag set on PIPE_{}", Name(parcel.written.pipe))}}},
           parcel.written.core);
  }
  for (const auto& [signal, receiver, channel, overflows] : cross_core.TakeFaults()) {
    const char* call = signal->site->call.name;
    if (overflows) {
      Report({{Kind::kFlag, Severity::kError, signal->site},
              fmt::format("{} can take the counter of cross-core flag {} on {} past {}", call, channel,
                          CoreName(receiver), CrossCore::kCounterLimit),
              {{nullptr, "make the setter wait for a flag from the receiver at least once in 15 sets"}}},
             signal->sender);
    } else if (!faulted) {
      Report({{Kind::kFlag, Severity::kWarning, signal->site},
              fmt::format("{} leaves cross-core flag {} raised on {} when the kernel ends", call, channel,
                          CoreName(receiver))},
             signal->sender);
    }
  }
}

}  // namespace belay::machine
