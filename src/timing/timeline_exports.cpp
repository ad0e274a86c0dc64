// The two files that hold timelines. Both can be large, so they are written as they are made.
#include <fmt/format.h>

#include <boost/beast/core/detail/base64.hpp>
#include <charconv>
#include <cmath>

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
  constexpr size_t kAtOnce = 3 << 14;
  for (size_t done = 0; done < bytes.size(); done += kAtOnce) {
    Put(file, ToBase64(bytes.subspan(done, std::min(kAtOnce, bytes.size() - done))));
  }
}

// Chrome's trace format, with a process for each core and a thread for each pipe.
class Trace {
 public:
  Trace(std::FILE* file, Places& places) : file_(file), places_(places) {
    Add(R"({"displayTimeUnit":"ns","traceEvents":[{"ph":"M","pid":0,"name":"process_name","args":{"name":"launches"}})");
  }
  Trace(const Trace&) = delete;
  ~Trace() {
    Add("\n]}\n");
    Flush();
  }

  // Launches follow each other with no gap.
  void Launch(const Run& run) {
    // Whole nanoseconds, so that rounding never makes neighbours overlap.
    const auto time = [&, scale = 1000 * run.chip.Microseconds(1)](double cycles) {
      return start_ + std::lrint(scale * cycles);
    };
    const int64_t end = time(run.outcome.cycles);
    Add(",\n", R"({"pid":0,"tid":0,"ts":)", Time{start_}, R"(,"ph":"X","dur":)", Time{end - start_}, R"(,"name":)",
        ToJsonString(run.kernel), "}");
    std::vector<std::string> labels;
    for (const SiteFacts& facts : run.sites) {
      const report::Location place = places_.Of(facts.site);
      labels.push_back(fmt::format(R"("name":{},"args":{{"at":{}}}}})", ToJsonString(facts.site->call.name),
                                   ToJsonString(fmt::format("{}:{}", place.file, place.line))));
    }
    std::vector<int64_t> lane_ends(run.outcome.lanes.size());
    openings_.resize(std::max(openings_.size(), lane_ends.size()));
    for (const Span& span : run.outcome.timeline.spans()) {
      const int64_t from = std::max(time(span.start), lane_ends[span.lane]);
      const int64_t to = lane_ends[span.lane] = std::clamp(time(span.start + span.length), from, std::max(from, end));
      const bool waits = span.waits_for != kNoLane;
      Add(Opening(run, span.lane), Time{from}, R"(,"ph":"X","dur":)", Time{to - from},
          waits ? R"(,"cat":"wait",)" : R"(,"cat":"work",)", labels[span.site]);
      if (!waits || to == from) continue;
      // An arrow joins the slices around its two times, which are just before the set and the wait's end.
      const int64_t set = std::min(to, time(span.start + span.length - span.flight));
      constexpr std::string_view kRest = R"(,"cat":"flag","name":"flag"})";
      Add(Opening(run, span.waits_for), Time{set - 1}, R"(,"ph":"s","id":)", ++arrows_, kRest);
      Add(Opening(run, span.lane), Time{to - 1}, R"(,"ph":"f","bp":"e","id":)", arrows_, kRest);
    }
    start_ = end;
  }

 private:
  static constexpr size_t kLongestNumber = 20;

  // Written in microseconds.
  struct Time {
    int64_t nanoseconds;
  };

  // There may be millions of events, and a format string takes several times as long.
  template <typename... Parts>
  [[gnu::always_inline]] void Add(const Parts&... parts) {
    (Append(parts), ...);
  }
  [[gnu::always_inline]] void Append(std::string_view text) {
    if (text.size() > buffer_.size() - used_) [[unlikely]] {
      Flush();
      return Put(file_, text);
    }
    std::memcpy(&buffer_[std::exchange(used_, used_ + text.size())], text.data(), text.size());
  }
  void Append(int64_t number) {
    if (kLongestNumber > buffer_.size() - used_) Flush();
    used_ = std::to_chars(&buffer_[used_], &buffer_[used_ + kLongestNumber], number).ptr - buffer_.data();
  }
  void Append(Time time) {
    const auto digit = [&](int unit) { return static_cast<char>('0' + time.nanoseconds / unit % 10); };
    const std::array fraction = {'.', digit(100), digit(10), digit(1)};
    Append(time.nanoseconds / 1000);
    Append(std::string_view(fraction.data(), fraction.size()));
  }
  void Flush() { Put(file_, {buffer_.data(), std::exchange(used_, 0)}); }

  // How the lane's events begin. Its first also names it.
  const std::string& Opening(const Run& run, Lane lane) {
    std::string& opening = openings_[lane];
    if (!opening.empty()) return opening;
    const uint32_t core = lane / kPipes;
    opening = fmt::format(",\n{{\"pid\":{},\"tid\":{},\"ts\":", core + 1, lane + 1);
    Add(opening, R"(0,"ph":"M","name":"process_name","args":{"name":")", CoreName(run.grid, core), "\"}}");
    Add(opening, R"(0,"ph":"M","name":"thread_name","args":{"name":")", Name(static_cast<Pipe>(lane % kPipes)), "\"}}");
    return opening;
  }

  std::FILE* file_;
  Places& places_;
  std::string buffer_ = std::string(1 << 16, 0);
  size_t used_ = 0;
  std::vector<std::string> openings_;
  int64_t start_ = 0;
  int64_t arrows_ = 0;
};

}  // namespace

std::string ToBase64(std::span<const std::byte> bytes) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(bytes.size()), 0);
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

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
