#include "timing/estimate.h"

#include <fmt/format.h>

#include "report/diagnostic.h"

namespace belay::timing {
namespace {

std::vector<Estimate::PipeUse> PipesOf(const Run& run) {
  std::vector<Estimate::PipeUse> pipes;
  const Outcome& outcome = run.outcome;
  for (const CoreKind kind : {CoreKind::kCube, CoreKind::kVector}) {
    if (outcome.cores[Index(kind)] == 0) continue;
    using enum Pipe;
    for (const Pipe pipe : {kS, kMte2, kMte1, kM, kV, kFix, kMte3}) {
      if (kind == CoreKind::kCube ? pipe == kV : pipe == kMte1 || pipe == kM || pipe == kFix) continue;
      Estimate::PipeUse& use = pipes.emplace_back(Estimate::PipeUse{kind, pipe, 0, 0});
      for (uint32_t core = 0; core < outcome.lanes.size() / kPipes; ++core) {
        if (KindOfCore(core) != kind) continue;
        const double busy = run.chip.Microseconds(outcome.lanes[LaneOf(core, pipe)].busy);
        use.busy += busy / outcome.cores[Index(kind)];
        use.busiest = std::max(use.busiest, busy);
      }
    }
  }
  return pipes;
}

std::string_view WorkOf(Pipe pipe) {
  return std::array{"scalar code",    "vector arithmetic", "matrix arithmetic", "copies from L1 to L0",
                    "copies from GM", "copies to GM",      "copies out of L0C"}[Index(pipe)];
}

void FindBound(const Run& run, Estimate& estimate) {
  constexpr double kSaturated = 0.8;
  constexpr double kDominant = 0.7;
  const Outcome& outcome = run.outcome;
  const auto percent = [&](double cycles) { return 100 * cycles / outcome.cycles; };
  const Estimate::PipeUse& top = *std::ranges::max_element(estimate.pipes, {}, &Estimate::PipeUse::busiest);
  const double top_cycles = top.busiest * run.chip.megahertz;
  const double starting = run.chip.launch + run.grid.blocks * run.chip.dispatch;
  const double working = outcome.cycles - run.chip.launch;
  const double shared = std::max(outcome.memory.hbm_busy, outcome.memory.l2_busy);
  const std::string pipe = fmt::format("{} pipe {}", Name(top.kind), Name(top.pipe));
  // A copy pipe is also busy while it waits for bandwidth.
  const bool copies = top.pipe == Pipe::kMte2 || top.pipe == Pipe::kMte3 || top.pipe == Pipe::kFix;
  if (shared >= kSaturated * working && (copies || shared > top_cycles)) {
    estimate.bound = shared == outcome.memory.hbm_busy ? "HBM" : "L2";
    estimate.reason = fmt::format("the bandwidth of {}, which is {:.0f}% used", estimate.bound, percent(shared));
  } else if (starting > outcome.cycles / 2 && starting > top_cycles) {
    estimate.bound = "launch";
    estimate.reason = fmt::format("starting the cores, which takes {:.0f}% of the time", percent(starting));
  } else if (top_cycles >= kDominant * (outcome.cycles - outcome.start_up)) {
    estimate.bound = PipeKey(top.kind, top.pipe);
    estimate.reason = fmt::format("{}: {} is up to {:.0f}% busy", WorkOf(top.pipe), pipe, percent(top_cycles));
  } else {
    estimate.bound = "waits";
    estimate.reason =
        fmt::format("waits between pipes or cores: the busiest, {}, is only {:.0f}% busy", pipe, percent(top_cycles));
  }
}

// Inlining and templates give one source line many sites. A line in a helper is told apart by its callers.
std::vector<Estimate::Line> LinesOf(const Run& run, Places& places) {
  using Key = std::pair<std::string, int>;
  const auto frame = [&](const SiteFacts& facts, size_t depth) {
    const auto& chain = places.Chain(facts.site);
    return depth < chain.size() ? Key(chain[depth].file, chain[depth].line) : Key();
  };
  std::map<Key, std::set<Key>> callers;
  for (const SiteFacts& facts : run.sites) callers[frame(facts, 0)].insert(frame(facts, 1));
  std::map<std::tuple<Key, Key, std::string, CoreKind, Pipe>, Estimate::Line> by_place;
  for (size_t id = 0; id < run.sites.size(); ++id) {
    const SiteFacts& facts = run.sites[id];
    const Key own = frame(facts, 0);
    const Key caller = callers[own].size() > 1 ? frame(facts, 1) : Key();
    for (int index = 0; index < kPipes; ++index) {
      const Activity& activity = run.outcome.activities[id][index];
      if (activity.busy + activity.stalled == 0) continue;
      const Estimate::Line fresh = {.place = {own.first, own.second},
                                    .call = facts.site->call.name,
                                    .kind = facts.kind,
                                    .pipe = static_cast<Pipe>(index),
                                    .caller = {caller.first, caller.second}};
      Estimate::Line& line =
          by_place.try_emplace({own, caller, fresh.call, fresh.kind, fresh.pipe}, fresh).first->second;
      const double cores = run.outcome.cores[Index(facts.kind)];
      line.count += activity.count > 0 ? activity.count : activity.waits;
      line.busy += run.chip.Microseconds(activity.busy) / cores;
      line.stalled += run.chip.Microseconds(activity.stalled) / cores;
      line.coarse |= facts.coarse;
    }
  }
  std::vector<Estimate::Line> lines;
  lines.reserve(by_place.size());
  for (auto& [key, line] : by_place) lines.push_back(std::move(line));
  std::ranges::stable_sort(lines, std::greater(), [](const Estimate::Line& line) { return line.busy + line.stalled; });
  return lines;
}

}  // namespace

const std::vector<report::Location>& Places::Chain(const report::Site* site) {
  const auto [entry, fresh] = chains_.try_emplace(site);
  if (!fresh) return entry->second;
  for (report::Location& place : entry->second = report::Locate(site)) place.file = report::ShortPath(place.file);
  return entry->second;
}

std::string PipeKey(CoreKind kind, Pipe pipe) { return fmt::format("{}.{}", Name(kind), Name(pipe)); }

std::string FormatTime(double microseconds) {
  constexpr double kLongest = 10000;
  const double value = microseconds < kLongest ? microseconds : microseconds / 1000;
  return fmt::format("{:.{}f} {}", value, value < 10 ? 2 : value < 100 ? 1 : 0, microseconds < kLongest ? "us" : "ms");
}

Estimate Describe(const Run& run, Places& places) {
  Estimate estimate = {.total = run.chip.Microseconds(run.outcome.cycles),
                       .pipes = PipesOf(run),
                       .lines = LinesOf(run, places),
                       .advice = Advise(run, places)};
  FindBound(run, estimate);
  if (!run.chip.calibrated) estimate.coarse.push_back(fmt::format("{} is not calibrated", run.soc->name));
  std::set<std::string> calls;
  for (const Estimate::Line& line : estimate.lines) {
    if (line.coarse) calls.insert(line.call);
  }
  if (!calls.empty()) {
    estimate.coarse.push_back(fmt::format("the instructions inside {} are assumed", fmt::join(calls, ", ")));
  }
  return estimate;
}

}  // namespace belay::timing
