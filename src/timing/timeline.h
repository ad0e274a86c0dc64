// When each pipe worked and waited. The first spans are kept one by one, and the rest as how busy each pipe was.
#pragma once

#include <vector>

#include "timing/tape.h"

namespace belay::timing {

// A pipe of a physical core. Each block that fits on the chip has room for a cube core and two vector cores.
using Lane = uint16_t;

constexpr uint32_t kCoresPerSlot = 3;
constexpr Lane kNoLane = UINT16_MAX;

constexpr Lane LaneOf(uint32_t core, Pipe pipe) { return core * kPipes + Index(pipe); }
constexpr CoreKind KindOfCore(uint32_t core) { return core % kCoresPerSlot == 0 ? CoreKind::kCube : CoreKind::kVector; }

// In cycles.
struct Span {
  double start;
  float length;
  Lane lane;
  SiteId site;
  Lane waits_for = kNoLane;  // where the set was; its own lane for a barrier; none for work
  uint16_t unused = 0;
  float flight = 0;  // how long before the wait's end the set was
};

class Timeline {
 public:
  static constexpr size_t kBins = 512;

  explicit Timeline(size_t most_spans = 0, size_t events = 0) : most_spans_(most_spans) {
    spans_.reserve(std::min(most_spans, events));
  }

  void Add(const Span& span) {
    if (spans_.size() < most_spans_) return spans_.push_back(span);
    ++dropped_;
    if (span.waits_for == kNoLane && most_spans_ > 0) AddToBins(span);
  }

  const std::vector<Span>& spans() const { return spans_; }
  uint64_t dropped() const { return dropped_; }
  double bin_cycles() const { return bin_cycles_; }
  // By lane: nothing, or the busy cycles of each bin that no span shows.
  const std::vector<std::vector<float>>& bins() const { return bins_; }

 private:
  void AddToBins(const Span& span) {
    const double end = span.start + span.length;
    for (; end >= bin_cycles_ * kBins; bin_cycles_ *= 2) {
      for (std::vector<float>& lane : bins_) {
        for (size_t i = 0; i < lane.size(); ++i) lane[i] = 2 * i < lane.size() ? lane[2 * i] + lane[2 * i + 1] : 0;
      }
    }
    if (span.lane >= bins_.size()) bins_.resize(span.lane + 1);
    std::vector<float>& lane = bins_[span.lane];
    lane.resize(kBins);
    for (auto bin = static_cast<size_t>(span.start / bin_cycles_); bin * bin_cycles_ < end; ++bin) {
      lane[bin] += std::min(end, (bin + 1) * bin_cycles_) - std::max(span.start, bin * bin_cycles_);
    }
  }

  size_t most_spans_;
  std::vector<Span> spans_;
  uint64_t dropped_ = 0;
  double bin_cycles_ = 1;
  std::vector<std::vector<float>> bins_;
};

}  // namespace belay::timing
