// Advice, given only where this run shows both the cause and a cost.
#include <fmt/format.h>

#include "timing/estimate.h"

namespace belay::timing {
namespace {

using Advice = Estimate::Advice;

// All the sites of one call on one line.
struct Usage {
  report::Location place;
  const char* call;
  CoreKind kind;
  std::array<Activity, kPipes> activities = {};
  double conflict_cycles = 0;
  Conflict conflict = Conflict::kNone;
};

class Adviser {
 public:
  Adviser(const Run& run, Places& places) : run_(run), outcome_(run.outcome), places_(places) {}

  std::vector<Advice> Advise() {
    OnLoneBuffers();
    OnIdleSynchronization();
    for (const Usage& usage : Gather()) {
      OnBanks(usage);
      for (const Activity& copies : usage.activities) OnCopies(usage, copies);
    }
    std::ranges::stable_sort(advice_, {}, [](const Advice& one) { return std::tie(one.place.file, one.place.line); });
    return std::move(advice_);
  }

 private:
  std::vector<Usage> Gather() const {
    std::map<std::tuple<std::string, int, std::string, CoreKind>, Usage> by_place;
    for (size_t id = 0; id < run_.sites.size(); ++id) {
      const SiteFacts& facts = run_.sites[id];
      const Usage fresh = {places_.Of(facts.site), facts.site->call.name, facts.kind};
      Usage& usage =
          by_place.try_emplace({fresh.place.file, fresh.place.line, fresh.call, fresh.kind}, fresh).first->second;
      usage.conflict_cycles += facts.conflict_cycles;
      usage.conflict = std::max(usage.conflict, facts.conflict);
      for (int pipe = 0; pipe < kPipes; ++pipe) usage.activities[pipe] += outcome_.activities[id][pipe];
    }
    std::vector<Usage> usages;
    usages.reserve(by_place.size());
    for (auto& [key, usage] : by_place) usages.push_back(std::move(usage));
    return usages;
  }

  // Of cycles summed over the cores of a kind.
  double Share(double cycles, CoreKind kind) const { return cycles / outcome_.cores[Index(kind)] / outcome_.cycles; }
  std::string Time(double cycles, CoreKind kind) const {
    return FormatTime(run_.chip.Microseconds(cycles / outcome_.cores[Index(kind)]));
  }

  void Add(const char* kind, const report::Location& place, const std::string& message) {
    const auto is_same = [&](const Advice& other) {
      return other.kind == kind && other.place.line == place.line && other.place.file == place.file;
    };
    if (std::ranges::none_of(advice_, is_same)) advice_.push_back({kind, place, message});
  }

  // With every pipe overlapped, the busiest pipe or memory would still take this long.
  double Floor() const {
    const double pipe = std::ranges::max(outcome_.lanes, {}, &PipeLoad::occupied).occupied + outcome_.start_up;
    return std::max({pipe, outcome_.memory.hbm_busy, outcome_.memory.l2_busy});
  }

  void OnLoneBuffers() {
    constexpr double kLeastGain = 0.05;
    if (Floor() > (1 - kLeastGain) * outcome_.cycles) return;
    for (const auto& [place, writer] : run_.lone_buffers) {
      const CoreKind kind = run_.sites[place.site].kind;
      double stalled = 0;
      for (size_t id = 0; id < run_.sites.size(); ++id) {
        const SiteFacts& facts = run_.sites[id];
        if (facts.kind != kind || std::string_view(facts.site->call.name) != "AllocTensor") continue;
        stalled += outcome_.activities[id][Index(writer)].stalled;
      }
      if (Share(stalled, kind) < kLeastGain) continue;
      uint64_t wanted = 0;
      for (const Buffers& buffers : run_.buffers) {
        if (buffers.space != place.space) continue;
        wanted = std::max<uint64_t>(wanted, buffers.begin + buffers.bytes * std::max(buffers.count, 1U));
      }
      for (const LoneBuffer& other : run_.lone_buffers)
        wanted += other.place.space == place.space ? other.place.bytes : 0;
      Add("double-buffer", places_.Of(run_.sites[place.site].site),
          fmt::format("this queue has one buffer, and pipe {} waits {} for free buffers; with two{}, the pipes could "
                      "overlap and the launch take as little as {}",
                      Name(writer), Time(stalled, kind),
                      wanted > run_.soc->allocatable(place.space) ? " of half the size" : "",
                      FormatTime(run_.chip.Microseconds(Floor()))));
    }
  }

  // A line may run from several places. The advice goes to its innermost frame that never leads to a needed call.
  void OnIdleSynchronization() {
    constexpr double kLeastCost = 0.01;
    using Key = std::tuple<std::string, int, std::string>;
    std::set<Key> needed;
    for (const SiteFacts& facts : run_.sites) {
      if (!facts.audited || !facts.needed) continue;
      for (const report::Location& place : places_.Chain(facts.site)) {
        needed.emplace(place.file, place.line, facts.site->call.name);
      }
    }
    const auto blame = [&](const SiteFacts& facts) -> const report::Location* {
      const auto& chain = places_.Chain(facts.site);
      const auto found = std::ranges::find_if(chain, [&](const report::Location& place) {
        return !needed.contains({place.file, place.line, facts.site->call.name});
      });
      return facts.audited && !facts.needed && found != chain.end() ? &*found : nullptr;
    };
    for (size_t id = 0; id < run_.sites.size(); ++id) {
      const SiteFacts& facts = run_.sites[id];
      Activity sum;
      for (const Activity& activity : outcome_.activities[id]) sum += activity;
      const report::Location* place = sum.waits > 0 ? blame(facts) : nullptr;
      const report::Location* set = facts.set_by ? blame(run_.sites[*facts.set_by]) : place;
      // Kernels end in a barrier by custom, and the end waits for every pipe in any case.
      if (place == nullptr || set == nullptr || !facts.precedes_work) continue;
      const std::string cost = Share(sum.stalled, facts.kind) < kLeastCost
                                   ? ""
                                   : fmt::format(", and stalls for {}", Time(sum.stalled, facts.kind));
      const std::string partner = facts.set_by ? fmt::format(" with its set on line {}", set->line) : "";
      Add("idle-sync", *place,
          fmt::format("{}{} orders nothing that this run's accesses need{}", facts.site->call.name, partner, cost));
    }
  }

  void OnBanks(const Usage& usage) {
    constexpr double kLeastCost = 0.02;
    if (usage.conflict_cycles == 0 || Share(usage.conflict_cycles, usage.kind) < kLeastCost) return;
    Add("bank-conflict", usage.place,
        fmt::format(
            "{} loses {} of pipe V to UB bank conflicts: {}", usage.call, Time(usage.conflict_cycles, usage.kind),
            usage.conflict == Conflict::kBlockStride
                ? "its block stride puts several blocks of a repeat in one bank group; make the stride odd"
                : "its two sources lie in the same bank groups; place them an odd multiple of 256 bytes apart"));
  }

  void OnCopies(const Usage& usage, const Activity& copies) {
    constexpr double kLeastCost = 0.1;
    constexpr uint64_t kSmallCopy = 4096;
    if (copies.bytes == 0 || Share(copies.busy, usage.kind) < kLeastCost) return;
    const uint64_t row = copies.bytes / copies.rows;
    if (copies.straddling > kLeastCost * copies.bytes) {
      Add("misaligned-copy", usage.place,
          fmt::format("{} moves {:.0f}% more than it asks for, as its rows in GM cross {}-byte lines; start them on "
                      "multiples of {}",
                      usage.call, 100.0 * copies.straddling / copies.bytes, kLineBytes, kLineBytes));
    }
    // No copy is quicker than HBM can move the bytes that were asked for.
    const MemorySystem::Totals& memory = outcome_.memory;
    const double least =
        std::min(memory.hbm, memory.read + memory.written) / run_.chip.PerCycle(run_.chip.hbm_gb_per_s);
    const double wasted = std::min(copies.overhead, (outcome_.cycles - least) * outcome_.cores[Index(usage.kind)]);
    if (Share(wasted, usage.kind) < kLeastCost) return;
    if (copies.rows > copies.count && row < kLineBytes) {
      Add("small-copy", usage.place,
          fmt::format("{} moves rows of {} bytes, which wastes {}; full bandwidth needs rows of {} or more", usage.call,
                      row, Time(wasted, usage.kind), kLineBytes));
    } else if (copies.bytes < kSmallCopy * copies.count && copies.count > outcome_.cores[Index(usage.kind)]) {
      Add("small-copy", usage.place,
          fmt::format("{} moves {} bytes at a time, which wastes {}; full bandwidth needs about 16 KB in each copy",
                      usage.call, copies.bytes / copies.count, Time(wasted, usage.kind)));
    }
  }

  const Run& run_;
  const Outcome& outcome_;
  Places& places_;
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> Advise(const Run& run, Places& places) { return Adviser(run, places).Advise(); }

}  // namespace belay::timing
