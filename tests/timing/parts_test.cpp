// The parts of the timing model against plain twins, on seeded random inputs.
#include <gtest/gtest.h>

#include <random>

#include "order/ordering.h"
#include "timing/simulation.h"
#include "timing/sync_audit.h"

namespace belay::timing {
namespace {

constexpr std::array kVectorPipes = {Pipe::kV, Pipe::kMte2, Pipe::kMte3};

TEST(Tape, ComesBackWholeFromMemoryAndFromItsFile) {
  constexpr uint32_t kEvents = 100'000;
  TapeStore store(200 << 10);
  Tape tape;
  TapeWriter writer(store, tape);
  for (uint32_t i = 0; i < kEvents; ++i) {
    const Event event = {Action::kWork, Pipe::kV, 0, 0, i};
    i % 3 == 0 ? writer.Add(event, Rows{i, 1, 2, 3}) : writer.Add(event);
  }
  writer.Flush();
  ASSERT_TRUE(tape.chunks.back().held.empty());
  TapeReader reader(store, tape);
  for (uint32_t i = 0; i < kEvents; ++i) {
    ASSERT_FALSE(reader.AtEnd());
    ASSERT_EQ(uint64_t{reader.Take<Event>().amount}, i);
    ASSERT_EQ(i % 3 == 0 ? reader.Take<Rows>().address : i, i);
  }
  EXPECT_TRUE(reader.AtEnd());
}

TEST(L2Cache, IsAQueueOfLines) {
  constexpr size_t kLines = 50;
  std::mt19937 random(1);
  L2Cache cache(kLines * kLineBytes);
  std::deque<std::pair<uint64_t, bool>> lines;
  for (int i = 0; i < 20'000; ++i) {
    const uint64_t line = random() % 100 * 700;
    const bool writes = random() % 3 == 0;
    auto found = std::ranges::find(lines, line, [](const auto& entry) { return entry.first; });
    const uint64_t arrivals = cache.arrivals();
    ASSERT_EQ(cache.Touch(line, writes) <= arrivals, found != lines.end());
    if (found == lines.end()) found = lines.emplace(found, line, false);
    found->second |= writes;
    ASSERT_EQ(cache.TakeWriteBacks(), lines.size() > kLines && lines.front().second ? 1 : 0);
    if (lines.size() > kLines) lines.pop_front();
    cache.Tidy();
  }
}

// Without GM, each event's time follows from those before it on the tape, so one pass gives the answer.
TEST(Simulation, AgreesWithOnePassOverTheTape) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    Recording recording({FindSoc(kDefaultSoc), {1, 0, 1}});
    recording.sites.resize(1);
    const Parameters& chip = recording.chip;
    TapeWriter writer(recording.store, recording.tapes[0]);
    std::array<std::optional<double>, 4> flags;
    recording.tapes[0].flags = flags.size();
    std::array<double, kPipes> free{}, done{};
    std::array<std::vector<double>, kPipes> left;
    double clock = chip.launch + chip.dispatch;
    const auto issue = [&](int pipe, double cost) {
      if (left[pipe].size() >= kQueueDepth) clock = std::max(clock, left[pipe].end()[-int{kQueueDepth}]);
      return left[pipe].emplace_back(std::max(free[pipe], clock += cost));
    };
    const auto end = [&] { return std::max({clock, std::ranges::max(free), std::ranges::max(done)}); };
    for (int i = 0; i < 400; ++i) {
      const Pipe on = kVectorPipes[random() % 3];
      const int pipe = Index(on);
      const uint32_t amount = random() % 200;
      const uint32_t flag = random() % flags.size();
      if (const uint32_t choice = random() % 200; choice < 100) {
        const Overhead overhead = on == Pipe::kV ? chip.vector : chip.move;
        writer.Add({Action::kWork, on, 0, 0, amount});
        free[pipe] = issue(pipe, chip.issue) + amount + overhead.gap;
        done[pipe] = free[pipe] + overhead.latency;
      } else if (choice < 180 && !flags[flag]) {
        writer.Add({Action::kSet, on, 0, 0, flag});
        flags[flag] = std::max(issue(pipe, chip.flag_issue), done[pipe]);
      } else if (choice < 180) {
        writer.Add({Action::kWait, on, 0, 0, flag});
        free[pipe] = std::max(issue(pipe, chip.flag_issue), *std::exchange(flags[flag], std::nullopt));
      } else if (choice < 199) {
        writer.Add({Action::kBarrier, on});
        free[pipe] = std::max(issue(pipe, chip.flag_issue), done[pipe]);
      } else {
        writer.Add({Action::kBarrier, Pipe::kAll});
        clock += chip.flag_issue;
        clock = end();
      }
    }
    writer.Flush();
    L2Cache cache(1 << 20);
    ASSERT_NEAR(Simulate(recording, chip, 1, cache, 0).cycles, end(), 1e-6) << "seed " << seed;
  }
}

// A step is an access, a set with its wait, or a barrier. Step i of the last two has the audit's bits 2i and 2i + 1.
struct Step {
  enum { kAccess, kFlag, kBarrier } kind;
  Pipe pipe;
  Pipe to;
  Range bytes;
  bool writes;
};

// The pairs of conflicting accesses that the checker's clocks find ordered, with only the kept calls.
std::set<std::pair<size_t, size_t>> OrderedConflicts(std::span<const Step> steps, SyncAudit::Calls kept) {
  order::Ordering ordering(0);
  std::vector<order::Tick> ticks(steps.size());
  std::set<std::pair<size_t, size_t>> pairs;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.kind == Step::kAccess) {
      ticks[i] = ordering.Start(step.pipe);
      for (size_t j = 0; j < i; ++j) {
        const Step& other = steps[j];
        if (other.kind != Step::kAccess || !other.bytes.Meets(step.bytes) || !(other.writes || step.writes)) continue;
        if (ordering.known(step.pipe)[other.pipe] >= ticks[j]) pairs.emplace(j, i);
      }
    } else if ((kept >> i % 32 * 2 & 1) == 0) {
      continue;
    } else if (step.kind == Step::kFlag) {
      ordering.Acquire(step.to, ordering.Release(step.pipe));
    } else if (step.pipe != Pipe::kAll) {
      ordering.Barrier(step.pipe);
    } else {
      for (const Pipe pipe : kVectorPipes) ordering.Acquire(pipe, ordering.ReleaseAll());
    }
  }
  return pairs;
}

TEST(SyncAudit, EveryConflictStaysOrderedWithoutTheIdleCalls) {
  int idle = 0;
  int calls = 0;
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    std::vector<Step> steps;
    for (int i = 0; i < 32; ++i) {
      const uint64_t begin = random() % 12 * 16;
      const Pipe pipe = kVectorPipes[random() % 3];
      const auto kind =
          std::array{Step::kAccess, Step::kAccess, Step::kFlag, Step::kFlag, Step::kBarrier}[random() % 5];
      steps.push_back({kind,
                       kind == Step::kBarrier && random() % 2 == 0 ? Pipe::kAll : pipe,
                       kVectorPipes[random() % 3],
                       {begin, begin + 16 + random() % 16},
                       random() % 2 == 0});
    }
    // The program is a loop of three turns, of which the last has moved on in memory.
    for (size_t i = 0; i < 64; ++i) {
      steps.push_back(steps[i]);
      if (i >= 32) steps.back().bytes = {steps[i].bytes.begin + 100, steps[i].bytes.end + 100};
    }
    SyncAudit audit;
    for (size_t i = 0; i < steps.size(); ++i) {
      const auto [kind, pipe, to, bytes, writes] = steps[i];
      const SyncAudit::Calls bit = SyncAudit::Calls{1} << i % 32 * 2;
      if (kind == Step::kAccess) {
        audit.Start(pipe);
        audit.Rely(pipe, audit.Touch(pipe, Space::kUb, bytes, writes ? machine::Use::kWrite : machine::Use::kRead));
      } else if (kind == Step::kFlag) {
        audit.Set(pipe, 0, bit << 1);
        audit.Wait(to, 0, bit);
      } else {
        audit.Barrier(pipe, bit);
      }
    }
    ASSERT_EQ(OrderedConflicts(steps, audit.Needed()), OrderedConflicts(steps, ~SyncAudit::Calls())) << "seed " << seed;
    for (size_t i = 0; i < 32; ++i) {
      calls += steps[i].kind != Step::kAccess ? 1 : 0;
      idle += steps[i].kind != Step::kAccess && (audit.Needed() >> 2 * i & 1) == 0 ? 1 : 0;
    }
  }
  EXPECT_GT(idle, calls / 10);
}

}  // namespace
}  // namespace belay::timing
