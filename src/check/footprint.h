// The elements of a table in GM that a gather, a scatter or a loop of scalar accesses has touched.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "isa/region.h"

namespace belay::check {

// A list of indices or, once that would be larger, a bit for each element.
class Footprint {
 public:
  Footprint(Range table, uint32_t element_bytes) : table_(table), element_bytes_(element_bytes) {}

  // Of the elements, of which there must be one.
  Range bounds() const;

  void Add(std::span<const uint32_t> indices);

  // In no order, and perhaps the same bytes again.
  template <typename Visit>
  void ForEachRun(Visit visit) const {
    const auto run = [&](uint64_t first, uint64_t count) {
      visit(Range{table_.begin + first * element_bytes_, table_.begin + (first + count) * element_bytes_});
    };
    for (const uint32_t index : list_) run(index, 1);
    for (uint64_t word = 0; word < bits_.size(); ++word) {
      for (uint64_t rest = bits_[word]; rest != 0; rest &= rest + (rest & -rest)) {
        const int first = std::countr_zero(rest);
        run(64 * word + first, std::countr_one(rest >> first));
      }
    }
  }

  // Some of its bytes that the region holds too.
  std::optional<Range> SharedBytes(const Region& region, Range bounds) const;

  bool operator==(const Footprint&) const = default;

 private:
  Range table_;
  uint32_t element_bytes_;
  std::vector<uint32_t> list_;
  std::vector<uint64_t> bits_;
};

}  // namespace belay::check
