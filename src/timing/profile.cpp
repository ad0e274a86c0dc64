#include "timing/profile.h"

#include <fmt/format.h>

#include <future>

#include "machine/scheduler.h"
#include "timing/exports.h"

namespace belay::timing {
namespace {

// Of all launches together. Each may take two thirds of what is left.
constexpr size_t kMostSpans = 1'800'000;
constexpr size_t kMostTimelines = 100;

template <typename Fill>
void WriteFile(const std::filesystem::path& path, Fill fill) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "we"), std::fclose);
  if (file) fill(file.get());
  if (file && std::ferror(file.get()) == 0 && std::fclose(file.release()) == 0) return;
  throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

}  // namespace

struct Profile::State {
  void DescribeAll() {
    while (estimates.size() < runs.size()) estimates.push_back(Describe(runs[estimates.size()], places));
  }

  std::vector<Described> Launches() {
    DescribeAll();
    std::vector<Described> launches;
    launches.reserve(runs.size());
    for (size_t i = 0; i < runs.size(); ++i) launches.push_back({runs[i], estimates[i]});
    return launches;
  }

  // A launch of many cores has much to say about each, which is kept only beside a timeline.
  void Summarize(Run& run) {
    DescribeAll();
    const auto drop = [](auto&... parts) { (std::exchange(parts, {}), ...); };
    drop(run.sites, run.buffers, run.outcome.activities, run.outcome.lanes);
  }

  std::mutex mutex;
  std::map<const machine::Launch*, std::unique_ptr<Recording>> recordings;
  std::optional<L2Cache> cache;
  size_t spans_left = kMostSpans;
  std::deque<Run> runs;
  std::deque<Estimate> estimates;
  std::string failures;
  Places places;
};

Profile::Profile() : state_(std::make_unique<State>()) {}

Profile::~Profile() = default;

void Profile::Attach(machine::Launch& launch) {
  auto recording = std::make_unique<Recording>(launch.plan);
  launch.tracer = recording.get();
  const std::lock_guard lock(state_->mutex);
  state_->recordings[&launch] = std::move(recording);
}

void Profile::Conclude(machine::Launch& launch) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  const auto entry = state.recordings.extract(&launch);
  if (entry.empty()) return;
  Recording& recording = *entry.mapped();
  const machine::LaunchPlan& plan = launch.plan;
  const uint64_t l2_bytes = uint64_t{plan.soc->l2_mib} << 20;
  if (!state.cache || state.cache->bytes() != l2_bytes) state.cache.emplace(l2_bytes);
  state.cache->Tidy();
  const bool detailed = state.runs.size() < kMostTimelines;
  try {
    if (launch.faulted) throw std::runtime_error("it was stopped");
    Outcome outcome = Simulate(recording, recording.chip, machine::ResidentBlocks(plan), *state.cache,
                               detailed ? state.spans_left / 3 * 2 : 0);
    state.spans_left -= outcome.timeline.spans().size();
    state.runs.push_back({plan.kernel, plan.soc, plan.grid, recording.chip, std::move(recording.sites),
                          std::move(recording.buffers), std::move(recording.lone_buffers), recording.operations,
                          recording.product_cycles, std::move(outcome)});
    if (!detailed) state.Summarize(state.runs.back());
  } catch (const std::runtime_error& error) {
    state.failures += fmt::format("belay: a launch of {} has no estimate: {}\n", plan.kernel, error.what());
  }
}

std::string Profile::Text(bool colour) {
  const std::lock_guard lock(state_->mutex);
  const std::string text = ToText(state_->Launches(), colour) + state_->failures;
  return text.empty() ? "belay: no kernel was launched, so there is nothing to profile\n" : text;
}

std::string Profile::Json(std::string_view soc) {
  const std::lock_guard lock(state_->mutex);
  return ToSummary(soc, state_->Launches());
}

void Profile::Write(const std::filesystem::path& folder, std::string_view soc,
                    std::span<const report::Diagnostic> findings) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::runtime_error(fmt::format("cannot make {}: {}", folder.string(), error.message()));
  const std::lock_guard lock(state_->mutex);
  const std::vector<Described> launches = state_->Launches();
  const std::span detailed = std::span(launches).first(std::min(launches.size(), kMostTimelines));
  const std::string data = ToPageData(soc, detailed, state_->places, findings);
  // The trace is as much work as all the rest.
  std::future<void> trace = std::async(std::launch::async, [&] {
    WriteFile(folder / "trace.json", [&](std::FILE* file) { WriteTrace(file, launches, state_->places); });
  });
  WriteFile(folder / "summary.json", [&](std::FILE* file) { std::fputs(ToSummary(soc, launches).c_str(), file); });
  WriteFile(folder / "report.html", [&](std::FILE* file) { WritePage(file, data, detailed); });
  trace.get();
}

}  // namespace belay::timing
