// The two files that hold timelines. Both can be large, so they are written as they are made.
#include <fmt/compile.h>

#include <boost/beast/core/detail/base64.hpp>

#include "timing/exports.h"

namespace belay::timing {
namespace {

constexpr std::string_view kMarkup =
#include "timing/page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "timing/page.css.inc"
    ;
constexpr std::string_view kTimelineScript =
#include "timing/timeline.js.inc"
    ;
constexpr std::string_view kPageScript =
#include "timing/page.js.inc"
    ;

// timeline.js reads spans as they lie in memory.
static_assert(sizeof(Span) == 24 && std::endian::native == std::endian::little);

void Put(std::FILE* file, std::string_view text) { std::fwrite(text.data(), 1, text.size(), file); }

void PutBase64(std::FILE* file, std::span<const std::byte> bytes) {
  namespace base64 = boost::beast::detail::base64;
  constexpr size_t kAtOnce = 3 << 14;
  std::string text(base64::encoded_size(kAtOnce), 0);
  for (size_t done = 0; done < bytes.size(); done += kAtOnce) {
    Put(file, {text.data(), base64::encode(text.data(), &bytes[done], std::min(kAtOnce, bytes.size() - done))});
  }
}

// Chrome's trace format, with a process for each core and a thread for each pipe.
class Trace {
 public:
  Trace(std::FILE* file, Places& places) : file_(file), places_(places) {
    Add(FMT_COMPILE(R"({{"displayTimeUnit":"ns","traceEvents":[)"
                    "\n"
                    R"({{"ph":"M","pid":0,"name":"process_name","args":{{"name":"launches"}}}})"));
  }
  Trace(const Trace&) = delete;
  ~Trace() {
    Put(file_, {text_.data(), text_.size()});
    Put(file_, "\n]}\n");
  }

  // Launches follow each other with no gap.
  void Launch(const Run& run) {
    // Whole nanoseconds, so that rounding never makes neighbours overlap.
    const auto time = [&](double cycles) { return start_ + std::lround(1000 * run.chip.Microseconds(cycles)); };
    const int64_t end = time(run.outcome.cycles);
    Slice(0, 0, start_, end, fmt::format(R"("name":{})", ToJsonString(run.kernel)));
    std::vector<std::string> labels;
    for (const SiteFacts& facts : run.sites) {
      const report::Location place = places_.Of(facts.site);
      labels.push_back(fmt::format(R"("name":{},"args":{{"at":{}}})", ToJsonString(facts.site->call.name),
                                   ToJsonString(fmt::format("{}:{}", place.file, place.line))));
    }
    std::vector<int64_t> lane_ends(run.outcome.lanes.size());
    for (const Span& span : run.outcome.timeline.spans()) {
      NameLane(run, span.lane);
      const int64_t from = std::max(time(span.start), lane_ends[span.lane]);
      const int64_t to = lane_ends[span.lane] = std::clamp(time(span.start + span.length), from, std::max(from, end));
      Slice(span.lane / kPipes + 1, span.lane + 1, from, to, labels[span.site], span.waits_for != kNoLane);
      if (span.waits_for == kNoLane || to == from) continue;
      // An arrow joins the slices around its two times, which are just before the set and the wait's end.
      NameLane(run, span.waits_for);
      Arrow("\"s\"", span.waits_for, std::min(to - 1, time(span.start + span.length - span.flight) - 1), ++arrows_);
      Arrow(R"("f","bp":"e")", span.lane, to - 1, arrows_);
    }
    start_ = end;
  }

 private:
  template <typename Format, typename... Args>
  void Add(const Format& format, const Args&... args) {
    constexpr size_t kAtOnce = 1 << 16;
    fmt::format_to(fmt::appender(text_), format, args...);
    if (text_.size() < kAtOnce) return;
    Put(file_, {text_.data(), text_.size()});
    text_.clear();
  }

  void NameLane(const Run& run, Lane lane) {
    if (lane >= named_.size()) named_.resize(lane + 1);
    if (std::exchange(named_[lane], 1) != 0) return;
    const uint32_t core = lane / kPipes;
    Add(FMT_COMPILE(",\n"
                    R"({{"ph":"M","pid":{},"name":"process_name","args":{{"name":"{}"}}}},)"
                    "\n"
                    R"({{"ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})"),
        core + 1, CoreName(run.grid, core), core + 1, lane + 1, Name(static_cast<Pipe>(lane % kPipes)));
  }

  // Times are in microseconds, and an exponent is quicker to write than a fraction.
  void Slice(int process, int thread, int64_t from, int64_t to, std::string_view label, bool waits = false) {
    Add(FMT_COMPILE(",\n"
                    R"({{"ph":"X","pid":{},"tid":{},"ts":{}e-3,"dur":{}e-3,"cat":"{}",{}}})"),
        process, thread, from, to - from, std::string_view(waits ? "wait" : "work"), label);
  }

  void Arrow(std::string_view phase, Lane lane, int64_t at, uint64_t id) {
    Add(FMT_COMPILE(",\n"
                    R"({{"ph":{},"pid":{},"tid":{},"ts":{}e-3,"id":{},"cat":"flag","name":"flag"}})"),
        phase, lane / kPipes + 1, lane + 1, at, id);
  }

  std::FILE* file_;
  Places& places_;
  fmt::memory_buffer text_;
  std::vector<uint8_t> named_;
  int64_t start_ = 0;
  uint64_t arrows_ = 0;
};

}  // namespace

std::string CoreName(const machine::Grid& grid, uint32_t core) {
  const uint32_t slot = core / kCoresPerSlot;
  const bool cube = KindOfCore(core) == CoreKind::kCube;
  return fmt::format("{} core {}", Name(KindOfCore(core)),
                     cube ? slot : slot * grid.vectors + core % kCoresPerSlot - 1);
}

void WriteTrace(std::FILE* file, std::span<const Described> launches, Places& places) {
  Trace trace(file, places);
  for (const Described& launch : launches) trace.Launch(launch.run);
}

void WritePage(std::FILE* file, std::string_view data, std::span<const Described> launches) {
  Put(file, kMarkup);
  Put(file, fmt::format("<style>\n{}</style>\n<script type=\"application/json\" id=\"data\">", kStyle));
  // In JSON a < stands only in strings, where its escape keeps users' text from ending the element.
  for (size_t at = 0; (at = data.find('<')) != std::string_view::npos; data.remove_prefix(at + 1)) {
    Put(file, data.substr(0, at));
    Put(file, "\\u003c");
  }
  Put(file, data);
  for (const Described& launch : launches) {
    Put(file, "</script>\n<script type=\"application/octet-stream\" class=\"spans\">");
    PutBase64(file, std::as_bytes(std::span(launch.run.outcome.timeline.spans())));
  }
  Put(file, fmt::format("</script>\n<script>\n{}{}</script>\n", kTimelineScript, kPageScript));
}

}  // namespace belay::timing
