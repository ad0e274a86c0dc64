#include "isa/region.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace belay {
namespace {

std::set<uint64_t> BytesOf(const Region& region, Axis repeat) {
  std::set<uint64_t> bytes;
  for (uint32_t turn = 0; turn < repeat.count; ++turn) {
    region.ForEachRun([&](Range run) {
      for (uint64_t byte = run.begin; byte < run.end; ++byte) bytes.insert(byte + turn * repeat.stride);
    });
  }
  return bytes;
}

TEST(Region, SharedBytesAreExact) {
  std::mt19937 random(1);
  const auto axis = [&] {
    return Axis{static_cast<uint32_t>(1 + random() % 3), random() % 2 == 0 ? random() % 40 : 16 * (random() % 5)};
  };
  const auto region = [&] { return Region::Of(random() % 100, 1 + random() % 3, axis(), axis(), axis()); };
  for (int round = 0; round < 20000; ++round) {
    const std::array regions = {region(), region()};
    const std::array repeats = {axis(), axis()};
    const std::set<uint64_t> left = BytesOf(regions[0], repeats[0]);
    const std::set<uint64_t> right = BytesOf(regions[1], repeats[1]);
    const std::optional<Range> shared = SharedBytes(regions[0], regions[1], repeats[0], repeats[1]);
    ASSERT_EQ(shared.has_value(), std::ranges::any_of(left, [&](uint64_t byte) { return right.contains(byte); }));
    for (uint64_t byte = shared ? shared->begin : 0; shared && byte < shared->end; ++byte) {
      ASSERT_TRUE(left.contains(byte) && right.contains(byte));
    }
    ASSERT_EQ(regions[0].end(), *BytesOf(regions[0], {}).rbegin() + 1);
  }
}

TEST(Region, AnAbsurdStrideDoesNotWrapAround) {
  EXPECT_EQ(Region::Of(64, 32, {3, uint64_t{1} << 63}).end(), UINT64_MAX);
  EXPECT_EQ(Region::Of(UINT64_MAX - 8, 32).end(), UINT64_MAX);
}

}  // namespace
}  // namespace belay
