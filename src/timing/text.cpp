// The summary on the terminal.
#include <fmt/format.h>

#include "timing/exports.h"

namespace belay::timing {
namespace {

using report::Printable;

constexpr size_t kMostLines = 5;
constexpr size_t kMostTimes = 12;

std::string Where(const report::Location& place) {
  return place.file.empty() ? "belay" : Printable(fmt::format("{}:{}", place.file, place.line));
}

class Writer {
 public:
  explicit Writer(bool colour) : colour_(colour) {}

  // All the launches of one kernel on one grid. The details are those of the longest.
  void Kernel(std::span<const Described* const> launches) {
    const auto [run, estimate] =
        **std::ranges::max_element(launches, {}, [](const Described* one) { return one->estimate.total; });
    Put("belay: {} on {} block{} of {}: {}{}\n", Paint("1", Printable(run.kernel)), run.grid.blocks,
        run.grid.blocks == 1 ? "" : "s", run.soc->name, Paint("1", "about " + FormatTime(estimate.total)),
        launches.size() > 1 ? fmt::format(", the longest of {} launches", launches.size()) : "");
    if (launches.size() > 1) {
      std::vector<std::string> times;
      for (const Described* one : launches.first(std::min(launches.size(), kMostTimes)))
        times.push_back(FormatTime(one->estimate.total));
      Put("  launches: {}{}\n", fmt::join(times, ", "),
          launches.size() > kMostTimes ? ", and more in summary.json" : "");
    }
    Put("  bound by {}\n", estimate.reason);
    if (!estimate.coarse.empty()) Put("  coarse: {}\n", fmt::join(estimate.coarse, "; "));
    for (const Estimate::PipeUse& use : estimate.pipes) {
      if (use.busy > 0)
        Bar(fmt::format("{} {}", Name(use.kind), Name(use.pipe)), use.busy / estimate.total, FormatTime(use.busy));
    }
    if (const MemorySystem::Totals& memory = run.outcome.memory; memory.read + memory.written > 0) {
      Bar("HBM", memory.hbm_busy / run.outcome.cycles,
          fmt::format("{:.0f} GB/s; {:.0f}% of reads hit L2", memory.hbm / estimate.total / 1000,
                      100.0 * memory.hits / std::max<uint64_t>(memory.read, 1)));
    }
    Lines(estimate, "busy", &Estimate::Line::busy);
    Lines(estimate, "stalled", &Estimate::Line::stalled);
    for (const Estimate::Advice& advice : estimate.advice) {
      Put("{} {} {} [{}]\n", Paint("1", Where(advice.place) + ":"), Paint("1;32", "advice:"), advice.message,
          advice.kind);
    }
  }

  std::string text;

 private:
  template <typename... Args>
  void Put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text), format, std::forward<Args>(args)...);
  }

  std::string Paint(std::string_view code, const std::string& words) const {
    return colour_ ? fmt::format("\033[{}m{}\033[0m", code, words) : words;
  }

  void Bar(const std::string& name, double share, const std::string& note) {
    constexpr int kWidth = 20;
    const int filled = std::clamp<int>(std::lround(share * kWidth), 0, kWidth);
    Put("  {:<11} {:3.0f}% {}{} {}\n", name, 100 * share, std::string(filled, '#'), std::string(kWidth - filled, '.'),
        note);
  }

  void Lines(const Estimate& estimate, std::string_view heading, double Estimate::Line::*time) {
    constexpr double kLeastShare = 0.01;
    std::vector<const Estimate::Line*> lines;
    for (const Estimate::Line& line : estimate.lines) {
      if (line.*time >= kLeastShare * estimate.total) lines.push_back(&line);
    }
    std::ranges::stable_sort(lines, std::greater(), time);
    lines.resize(std::min(lines.size(), kMostLines));
    for (const Estimate::Line* line : lines) {
      Put("  {:<7} {:>9}  {:<4}  {}: {}{}{}\n", std::exchange(heading, ""), FormatTime(line->*time), Name(line->pipe),
          Where(line->place), line->call, line->caller.file.empty() ? "" : ", from " + Where(line->caller),
          line->coarse ? " (coarse)" : "");
    }
  }

  const bool colour_;
};

}  // namespace

std::string ToText(std::span<const Described> launches, bool colour) {
  std::map<std::pair<std::string_view, uint32_t>, size_t> numbers;
  std::vector<std::vector<const Described*>> kernels;
  for (const Described& launch : launches) {
    const auto [entry, fresh] = numbers.try_emplace({launch.run.kernel, launch.run.grid.blocks}, kernels.size());
    if (fresh) kernels.emplace_back();
    kernels[entry->second].push_back(&launch);
  }
  Writer writer(colour);
  for (const auto& kernel : kernels) writer.Kernel(kernel);
  return writer.text;
}

}  // namespace belay::timing
