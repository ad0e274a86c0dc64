#include "machine/host_targets.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace belay::machine {
namespace {

TEST(HostTargets, AreThoseThatHighwayFinds) {
  EXPECT_EQ(HostTargets() & HWY_TARGETS, hwy::SupportedTargets() & HWY_TARGETS);
}

}  // namespace
}  // namespace belay::machine
