// Random programs for several pipes and cores get the same verdict from the checker as from the oracle.
#include <gtest/gtest.h>

#include <future>
#include <random>

#include "check/launch_checker.h"
#include "check/oracle.h"
#include "lower/operands.h"
#include "machine/scheduler.h"

namespace belay {
namespace {

using machine::Core;
using machine::Use;
using oracle::Step;

constexpr std::array kPipeOf = {Pipe::kS, Pipe::kV, Pipe::kMte2, Pipe::kMte3};
constexpr uint64_t kGmBytes = 1 << 16;

// A site is told by the address of its name.
const std::array<char, 1024> kSiteNames = {};

struct Program {
  std::vector<std::vector<Step>> steps;
  std::vector<std::vector<std::function<void(Core&)>>> actions;
  uint32_t turns = 1;
};

bool replaying = false;

class Generator {
 public:
  Generator(uint32_t seed, uint64_t gm)
      : random_(seed), gm_(gm), cores_(1 + Below(4)), care_(Below(4)), spread_(1 + Below(6)) {
    program_.steps.resize(cores_);
    program_.actions.resize(cores_);
    for (uint32_t moves = 4 + Below(24); moves > 0; --moves) Move();
  }

  const Program& program() const { return program_; }

 private:
  uint32_t Below(uint32_t limit) { return random_() % limit; }
  oracle::Pipe AnyEngine() { return static_cast<oracle::Pipe>(1 + Below(3)); }

  void Add(uint32_t core, Step step, std::function<void(Core&)> action) {
    program_.steps[core].push_back(std::move(step));
    program_.actions[core].push_back(std::move(action));
  }

  void Move() {
    const uint32_t core = Below(cores_);
    const uint32_t choice = Below(10 + 3 * care_);
    if (choice < 6) return Work(core, AnyEngine(), 1);
    if (choice < 8) return Work(core, AnyEngine(), 2 + Below(3));
    if (choice < 9) return Scalar(core);
    if (choice % 4 == 0) return Barrier(core, Below(3) == 0 ? oracle::kScalar : AnyEngine());
    if (choice % 4 != 1) return Flag(core);
    // Every core signals from one pipe, perhaps works on, and then waits.
    for (uint32_t each = 0; each < cores_; ++each) {
      const oracle::Pipe pipe = AnyEngine();
      if (Below(4) < care_) Barrier(each, oracle::kScalar);
      Add(each, {Step::kSignal, pipe}, [=](Core& at) { RaiseCrossCoreFlag(at.call(), 0, kPipeOf[pipe], 0); });
      if (Below(4) == 0) Work(each, AnyEngine(), 1);
      Add(each, {Step::kReceive}, [](Core& at) { AwaitCrossCoreFlag(at.call(), 0, Pipe::kS, 0); });
    }
  }

  // The scalar pipe stands for all of them.
  void Barrier(uint32_t core, oracle::Pipe pipe) {
    Add(core, {pipe == oracle::kScalar ? Step::kBarrierAll : Step::kBarrier, pipe},
        [=](Core& at) { at.pipes().Barrier(pipe == oracle::kScalar ? Pipe::kAll : kPipeOf[pipe]); });
  }

  // Work may come between the two halves, and the wait may come first.
  void Flag(uint32_t core) {
    const auto from = static_cast<oracle::Pipe>(Below(4));
    const auto to = static_cast<oracle::Pipe>((from + 1 + Below(3)) % 4);
    const auto set = [&] {
      Add(core, {Step::kSet, from, 4 * from + to},
          [=](Core& at) { at.pipes().SetFlag(kPipeOf[from], kPipeOf[to], 0); });
    };
    const auto wait = [&] {
      Add(core, {Step::kWait, to, 4 * from + to},
          [=](Core& at) { at.pipes().WaitFlag(kPipeOf[from], kPipeOf[to], 0); });
    };
    const bool early = to != oracle::kScalar && Below(4) == 0;
    early ? wait() : set();
    for (uint32_t count = Below(3); count > 0; --count) Work(core, AnyEngine(), 1);
    early ? set() : wait();
  }

  static oracle::Access Bytes(const Operand& operand, bool writes, bool atomic) {
    oracle::Access access = {operand.space == Space::kGm, writes, atomic, {}};
    for (uint64_t i = 0; i < operand.count[0]; ++i) {
      for (uint64_t j = 0; j < operand.count[1]; ++j) {
        for (uint64_t byte = 0; byte < operand.bytes; ++byte) {
          access.bytes.insert(operand.address + i * operand.stride[0] + j * operand.stride[1] + byte);
        }
      }
    }
    return access;
  }

  // A loop's turns share a site and step through GM.
  void Work(uint32_t core, oracle::Pipe pipe, uint32_t turns) {
    const uint32_t unit = Below(2) == 0 ? 1 : 32;
    const uint64_t bytes = unit * (1 + Below(3));
    const std::array counts = {1 + Below(3), 1 + Below(2)};
    const auto operand = [&](bool global) {
      const uint64_t inner = bytes + unit * Below(4);
      return Operand::In(global ? Space::kGm : Space::kUb, Type::kInt8,
                         Region::Of((global ? gm_ + 4096 : 0) + unit * Below(16 << spread_), bytes, {counts[0], inner},
                                    {counts[1], inner * counts[0] + unit * Below(8)}));
    };
    Instruction copy(Op::kCopy, kPipeOf[pipe], operand(pipe == oracle::kStore), operand(pipe == oracle::kLoad));
    const bool atomic = pipe == oracle::kStore && Below(4) == 0;
    if (atomic) copy.atomic = Atomic::kMax;
    const int site = ++sites_;
    const int64_t step = int64_t{unit} * Below(16) - 4 * unit;
    for (; turns > 0; --turns) {
      Add(core, {Step::kWork, pipe, 0, site, {Bytes(copy.dst, true, atomic), Bytes(copy.src[0], false, false)}},
          [=](Core& at) {
            if (!replaying) return at.Issue(copy);
            at.LowerOrReplay(machine::Fingerprint(site, turns), nullptr, [&] { at.Issue(copy); });
          });
      if (turns > 1 && Below(4) < care_) Barrier(core, pipe);
      (pipe == oracle::kStore ? copy.dst : copy.src[0]).address += pipe == oracle::kVector ? 0 : step;
    }
  }

  void Scalar(uint32_t core) {
    const Operand word = Operand::In(Space::kUb, Type::kInt8, Region::Of(4 * Below(32 << spread_), 4));
    const bool writes = Below(2) == 0;
    Add(core, {Step::kWork, oracle::kScalar, 0, ++sites_, {Bytes(word, writes, false)}},
        [=](Core& at) { at.AccessUb(word.address, 4, writes ? Use::kWrite : Use::kRead); });
  }

  std::mt19937 random_;
  uint64_t gm_;
  uint32_t cores_;
  uint32_t care_;  // how much of the program is synchronisation
  uint32_t spread_;
  int sites_ = 0;
  Program program_;
};

[[gnu::noinline]] void Perform(int site, const std::function<void(Core&)>& action) {
  action(Core::Enter({&kSiteNames[site], Dialect::kIntrinsic}));
}

void Interpret(const void* argument) {
  const auto& program = *static_cast<const Program*>(argument);
  const uint32_t core = Core::Current()->id();
  for (uint32_t turn = 0; turn < program.turns; ++turn) {
    for (size_t i = 0; i < program.steps[core].size(); ++i) {
      // In a loop, some work starts late. Barriers hide every race at first, and then go one by one.
      const Step& step = program.steps[core][i];
      if (program.turns > 1 && step.site % 3 == 1 && turn < program.turns / 2 + i) continue;
      Perform(step.site, program.actions[core][i]);
      if (turn + 1 + i * 7 % 16 < program.turns)
        Perform(0, [](Core& at) {
          if (!at.pipes().stalled()) at.pipes().Barrier(Pipe::kAll);
        });
    }
  }
}

std::set<oracle::Race> CheckerRaces(const Program& program) {
  machine::Launch launch({FindSoc(kDefaultSoc),
                          {static_cast<uint32_t>(program.steps.size()), 0, 1},
                          {nullptr, Interpret},
                          std::shared_ptr<const void>(&program, [](const void*) {})});
  check::LaunchChecker checker(launch);
  const auto done = std::make_shared<std::promise<void>>();
  std::future<void> over = done->get_future();
  machine::Submit(launch, [done] { done->set_value(); });
  over.wait();
  EXPECT_FALSE(launch.faulted);
  std::set<oracle::Race> races;
  for (const report::Finding& finding : checker.Conclude()) {
    if (finding.key.kind != report::Kind::kRace && finding.key.kind != report::Kind::kCoreRace) continue;
    const auto a = static_cast<int>(finding.key.site->call.name - kSiteNames.data());
    const auto b = static_cast<int>(finding.key.other->call.name - kSiteNames.data());
    races.insert({finding.key.kind == report::Kind::kCoreRace, std::min(a, b), std::max(a, b)});
  }
  return races;
}

// Inside a core, the checker may leave out a pair if it names one of its two sides in another.
bool IsCovered(const oracle::Race& race, const std::set<oracle::Race>& reported) {
  return std::ranges::any_of(reported, [&](const oracle::Race& other) {
    const bool shares_a_side = other.low_site == race.low_site || other.low_site == race.high_site ||
                               other.high_site == race.low_site || other.high_site == race.high_site;
    return race.across_cores ? other == race : !other.across_cores && shares_a_side;
  });
}

TEST(RandomPrograms, GetTheOraclesVerdict) {
  constexpr uint32_t kPrograms = 3000;
  // The programs race on purpose, which with more threads a thread sanitizer would hold against belay.
  machine::SetThreadCount(1);
  const auto gm = reinterpret_cast<uint64_t>(machine::GlobalMemory::Instance().Allocate(2 * kGmBytes, UINT64_MAX));
  std::array<uint32_t, 3> verdicts{};
  for (uint32_t seed = 0; seed < kPrograms; ++seed) {
    const Generator generator(seed, gm);
    const std::set<oracle::Race> expected = oracle::Judge(generator.program().steps).Races();
    const std::set<oracle::Race> reported = CheckerRaces(generator.program());
    for (const oracle::Race& race : reported) {
      ASSERT_TRUE(expected.contains(race))
          << "seed " << seed << ": false alarm " << race.low_site << ", " << race.high_site;
    }
    for (const oracle::Race& race : expected) {
      ASSERT_TRUE(IsCovered(race, reported))
          << "seed " << seed << ": missed " << race.low_site << ", " << race.high_site;
    }
    ++verdicts[expected.empty() ? 0 : expected.rbegin()->across_cores ? 2 : 1];
  }
  // Clean programs, races inside a core and races between cores are all common.
  for (const uint32_t count : verdicts) EXPECT_GT(count, kPrograms / 20);
}

TEST(RandomPrograms, GetTheSameVerdictWhenLoopsAreReplayed) {
  machine::SetThreadCount(1);
  const auto gm = reinterpret_cast<uint64_t>(machine::GlobalMemory::Instance().Allocate(2 * kGmBytes, UINT64_MAX));
  uint32_t racing = 0;
  for (uint32_t seed = 0; seed < 400; ++seed) {
    Program program = Generator(seed, gm).program();
    program.turns = 60;
    const std::set<oracle::Race> expected = CheckerRaces(program);
    replaying = true;
    const std::set<oracle::Race> reported = CheckerRaces(program);
    replaying = false;
    ASSERT_TRUE(reported == expected) << "seed " << seed;
    racing += std::ranges::any_of(expected, [](const oracle::Race& race) { return !race.across_cores; }) ? 1 : 0;
  }
  EXPECT_GT(racing, 100);
}

}  // namespace
}  // namespace belay
