// The forms in which a profile is written.
#pragma once

#include <cstdio>

#include "report/diagnostic.h"
#include "timing/estimate.h"

namespace belay::timing {

struct Described {
  const Run& run;
  const Estimate& estimate;
};

std::string ToText(std::span<const Described> launches, bool colour);

std::string ToSummary(std::string_view soc, std::span<const Described> launches);
// The summary, and all else that the page shows but its timelines.
std::string ToPageData(std::string_view soc, std::span<const Described> launches, Places& places,
                       std::span<const report::Diagnostic> findings);
// With its quotes.
std::string ToJsonString(std::string_view text);
std::string ToBase64(std::span<const std::byte> bytes);

// These leave errors in the file's state.
void WriteTrace(std::FILE* file, std::span<const Described> launches, Places& places);
void WritePage(std::FILE* file, std::string_view data, std::span<const Described> launches);

// Such as "vector core 3", for a core of the timeline.
std::string CoreName(const machine::Grid& grid, uint32_t core);

}  // namespace belay::timing
