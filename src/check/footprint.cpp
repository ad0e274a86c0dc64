#include "check/footprint.h"

#include <utility>

namespace belay::check {

void Footprint::Add(std::span<const uint32_t> indices) {
  if (bits_.empty()) {
    const uint64_t words = CeilDiv((table_.end - table_.begin) / element_bytes_, 64);
    if (list_.size() + indices.size() < 2 * words) {
      list_.insert(list_.end(), indices.begin(), indices.end());
      return;
    }
    bits_.resize(words);
    Add(std::exchange(list_, {}));
  }
  uint64_t* const bits = bits_.data();
  for (const uint32_t index : indices) bits[index / 64] |= uint64_t{1} << index % 64;
}

Range Footprint::bounds() const {
  Range indices = kNoRange;
  for (const uint64_t index : list_) indices.Cover({index, index + 1});
  for (uint64_t word = 0; word < bits_.size(); ++word) {
    if (bits_[word] != 0)
      indices.Cover({64 * word + std::countr_zero(bits_[word]), 64 * word + std::bit_width(bits_[word])});
  }
  return {table_.begin + indices.begin * element_bytes_, table_.begin + indices.end * element_bytes_};
}

std::optional<Range> Footprint::SharedBytes(const Region& region, Range bounds) const {
  std::optional<Range> shared;
  ForEachRun([&](Range run) {
    if (!shared && run.Meets(bounds)) shared = belay::SharedBytes(Region::Of(run), region);
  });
  return shared;
}

}  // namespace belay::check
