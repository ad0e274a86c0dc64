// summary.json, and the data behind the page.
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "report/formats.h"
#include "timing/exports.h"

namespace belay::timing {
namespace {

using Json = nlohmann::ordered_json;

std::string Dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

double Rounded(double value) { return std::round(value * 1e4) / 1e4; }

Json At(const report::Location& place) {
  const bool placed = !place.file.empty();
  return {{"file", placed ? Json(place.file) : Json()}, {"line", placed ? Json(place.line) : Json()}};
}

Json SummaryOf(const Run& run, const Estimate& estimate) {
  const MemorySystem::Totals& memory = run.outcome.memory;
  Json launch = {
      {"kernel", run.kernel},
      {"blocks", run.grid.blocks},
      {"total_us", Rounded(estimate.total)},
      {"bound", estimate.bound},
      {"coarse", !estimate.coarse.empty()},
      {"coarse_because", estimate.coarse},
      {"pipes", Json::object()},
      {"gm",
       {{"read_bytes", memory.read},
        {"written_bytes", memory.written},
        {"l2_hit_bytes", memory.hits},
        {"hbm_bytes", memory.hbm},
        {"hbm_utilization", Rounded(memory.hbm_busy / run.outcome.cycles)}}},
      {"operations",
       {{"cube", run.operations[Index(CoreKind::kCube)]}, {"vector", run.operations[Index(CoreKind::kVector)]}}},
      {"lines", Json::array()},
      {"advice", Json::array()}};
  for (const Estimate::PipeUse& use : estimate.pipes) {
    launch["pipes"][PipeKey(use.kind, use.pipe)] = {{"busy_us", Rounded(use.busy)},
                                                    {"utilization", Rounded(use.busy / estimate.total)},
                                                    {"most_busy_us", Rounded(use.busiest)}};
  }
  for (const Estimate::Line& line : estimate.lines) {
    launch["lines"]
        .emplace_back(At(line.place))
        .update({{"call", line.call},
                 {"pipe", PipeKey(line.kind, line.pipe)},
                 {"count", line.count},
                 {"busy_us", Rounded(line.busy)},
                 {"stalled_us", Rounded(line.stalled)},
                 {"coarse", line.coarse},
                 {"caller", line.caller.file.empty() ? Json() : At(line.caller)}});
  }
  for (const Estimate::Advice& advice : estimate.advice) {
    launch["advice"].emplace_back(At(advice.place)).update({{"kind", advice.kind}, {"message", advice.message}});
  }
  return launch;
}

// Operations per microsecond, with all the chip's cores of a kind.
Json RoofsOf(const Run& run) {
  constexpr double kHalfProducts = 2 * 16 * 16 * 16;
  constexpr double kHalfLanes = 128;
  const double products = run.product_cycles > 0 ? run.operations[Index(CoreKind::kCube)] / run.product_cycles : 0;
  // Padding lowers the rate of a run; the roof is that of its types, a power of two.
  const double per_cycle = products > 0 ? std::exp2(std::ceil(std::log2(products))) : kHalfProducts;
  return {{"cube", per_cycle * run.chip.megahertz * run.soc->cores(CoreKind::kCube)},
          {"vector", kHalfLanes * run.chip.megahertz * run.soc->cores(CoreKind::kVector)},
          {"HBM", run.chip.hbm_gb_per_s * 1000},
          {"L2", run.chip.l2_gb_per_s * 1000}};
}

void AddDetails(Json& launch, const Run& run, const Estimate& estimate, Places& places) {
  launch.update({{"reason", estimate.reason}, {"megahertz", run.chip.megahertz}, {"roofs", RoofsOf(run)}});
  const Timeline& timeline = run.outcome.timeline;
  launch.update({{"dropped", timeline.dropped()}, {"bin_cycles", timeline.bin_cycles()}, {"bins", Json::array()}});
  for (const std::vector<float>& lane : timeline.bins()) {
    Json& shares = launch["bins"].emplace_back(Json::array());
    for (const float busy : lane) shares.push_back(std::lround(100 * busy / timeline.bin_cycles()));
  }
  Json& cores = launch["cores"] = Json::array();
  for (uint32_t core = 0; core < run.outcome.lanes.size() / kPipes && !timeline.spans().empty(); ++core) {
    cores.push_back(CoreName(run.grid, core));
  }
  Json& sites = launch["sites"] = Json::array();
  for (const SiteFacts& facts : run.sites) {
    Json chain = Json::array();
    for (const report::Location& place : places.Chain(facts.site)) chain.push_back(At(place));
    sites.push_back({{"call", facts.site->call.name}, {"coarse", facts.coarse}, {"chain", chain}});
  }
  Json& buffers = launch["buffers"] = Json::array();
  for (const auto& [site, space, begin, bytes, count] : run.buffers) {
    buffers.push_back({{"site", site},
                       {"space", Name(space)},
                       {"capacity", run.soc->capacity(space)},
                       {"begin", begin},
                       {"bytes", bytes},
                       {"count", count}});
  }
}

// In base64, since its encoding is not known. Null if the file is gone, or too large to be a source.
Json SourceOf(const std::string& path) {
  constexpr uintmax_t kLargest = 2 << 20;
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  std::string text(size <= kLargest ? size : 0, 0);
  if (size > kLargest || !std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) return nullptr;
  return ToBase64(std::as_bytes(std::span(text)));
}

}  // namespace

std::string ToJsonString(std::string_view text) { return Dump(text); }

std::string ToSummary(std::string_view soc, std::span<const Described> launches) {
  // A launch to a line, so that only one is held as a tree.
  std::string text = R"({"version":1,"soc":)" + Dump(soc) + R"(,"launches":[)";
  for (const Described& launch : launches) {
    text += (&launch == launches.data() ? "\n" : ",\n") + Dump(SummaryOf(launch.run, launch.estimate));
  }
  return text + "\n]}\n";
}

std::string ToPageData(std::string_view soc, std::span<const Described> launches, Places& places,
                       std::span<const report::Diagnostic> findings) {
  Json data = Json::parse(report::ToJson(soc, findings));
  std::set<std::string> files;
  Json& all = data["launches"] = Json::array();
  for (const auto& [run, estimate] : launches) {
    AddDetails(all.emplace_back(SummaryOf(run, estimate)), run, estimate, places);
    for (const SiteFacts& facts : run.sites) {
      for (const report::Location& place : places.Chain(facts.site)) files.insert(place.file);
    }
  }
  for (const report::Diagnostic& finding : findings) {
    files.insert(finding.head.file);
    for (const report::Diagnostic::Line& line : finding.related) files.insert(line.file);
  }
  files.erase("");
  Json& sources = data["sources"] = Json::array();
  for (const std::string& file : files) sources.push_back({{"file", file}, {"text", SourceOf(file)}});
  return Dump(data);
}

}  // namespace belay::timing
