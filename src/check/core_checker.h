// Watches one core: races between its pipes, its scalar cache, and undefined data.
#pragma once

#include "check/access_log.h"
#include "check/definedness.h"
#include "check/hot_regions.h"
#include "check/scalar_cache.h"
#include "check/signal_board.h"
#include "machine/core.h"

namespace belay::check {

class LaunchChecker;

class CoreChecker final : public machine::Observer {
 public:
  CoreChecker(machine::Core& core, LaunchChecker& launch);

  void Execute(const Instruction& instruction, const machine::Placements& placements) override;
  bool AccessUb(Range bytes, Use use) override;
  void AccessGm(const machine::Placement& placement, Use use) override;
  Range FreeAround(Range wanted, Range least, Use use) override;
  bool Clear(int run, Space space, Range ahead, Use use, const machine::Placement& placement) override;
  void Announce(Range stores_to_gm) override;
  void Recount(int run, Range done) override;
  void CleanCache(Range lines) override;
  void Receive(const Operand& place, Pipe carrier, const order::Clock& follows) override;
  void Synchronize() override;
  void Finish() override;

 private:
  static constexpr int kUses = 3;

  struct Memory {
    order::Clock last_write;  // in each pipe's logs; atomics count
    order::Clock last_use;
    std::unique_ptr<HotRegions> hot;  // on chip only
    std::array<std::array<std::unique_ptr<AccessLog>, kUses>, kPipes> logs;
  };

  // The access being checked.
  struct Probe {
    const Region& region;
    Range bounds;
    Space space;
    Pipe pipe;
    Use use;
  };

  // A scalar load whose value is known only after the checker returns.
  struct PendingLoad {
    uint64_t address;
    std::optional<order::Clock> fill;
  };

  // What the accesses of a run share with the one that started it.
  struct Run {
    Origin origin;
    order::Clock known;
    Space space;
    Use use;
    bool logged;
  };

  Memory& memory(Space space) { return memories_[Index(space)]; }
  AccessLog& LogFor(Space space, Pipe pipe, Use use, Tick tick);
  order::Clock KnownToScalars() const {
    return ordering_.known(Pipe::kS).Joined(order::Clock::Only(Pipe::kS, order::kNever));
  }
  bool CompilerSynchronizes() const { return auto_sync_ && core_.call().dialect == Dialect::kAscendC; }

  template <typename Visit>
  void ForEachHazard(const Probe& probe, const order::Clock& known, Visit visit);
  void FindSlots(const Instruction& instruction, const machine::Placements& placements);
  void CheckOperands(const Instruction& instruction, const machine::Placements& placements, order::Clock known);
  bool MayBeInLogs(const Probe& probe, const order::Clock& known);
  void ReportRaces(const Probe& probe, const order::Clock& known, HotRegions::Slot* slot);
  void CheckDirtyLines(const Probe& probe);
  void MakeRoom(Space space);
  void RecordInGm(const Region& region, Range bounds, Pipe pipe, Use use, const Origin& origin);
  void FollowDefinedness(const Instruction& instruction, const machine::Placements& placements);
  bool IsQuiet(Space space, Range bytes, Use use, const order::Clock& known);
  void RecordScalarStore(Range bytes, const report::Site* site);
  void HearOf(uint64_t address, std::optional<order::Clock>& fill);
  void CheckUbAccess(Range bytes, Use use);
  bool CheckScalar(const Probe& probe);
  void CheckCachedLoad(const Probe& probe, const order::Clock& fill);
  void PostCopy(const Instruction& store, Range bounds);

  void ReportRace(const Probe& probe, const report::Site* site, Pipe pipe, Use use, Range shared);
  void ReportStale(const report::Site* other, const std::string& message, std::string note, std::string fix);

  machine::Core& core_;
  order::Ordering& ordering_;
  LaunchChecker& launch_;
  const bool auto_sync_;
  const bool orders_vector_work_;
  std::array<Memory, kOnChipSpaces + 1> memories_;
  Definedness definedness_;
  // A slot whose `defined_in` is this is wholly defined. It moves on whenever bytes may have become undefined.
  uint64_t era_ = 1;
  uint64_t generation_ = 1;  // of the slots, which placements remember
  bool logs_on_chip_ = false;
  Range written_in_gm_ = kNoRange;

  // Loops of scalar accesses to UB ask once for each granule. It is free of hazards until the next instruction.
  struct Granule {
    std::array<uint64_t, 2> quiet;  // by use
    uint64_t defined_in;
  };
  std::vector<Granule> granules_;
  uint64_t instructions_ = 1;

  ScalarCache cache_;
  bool has_cleaned_ = false;
  std::optional<PendingLoad> pending_load_;
  uint64_t last_loaded_block_ = 0;
  uint64_t last_posted_block_ = 0;
  order::Clock last_posted_token_;
  SignalBoard::Knowledge last_posted_;
  std::array<Run, machine::kScalarRuns> runs_;
};

template <typename Visit>
inline void CoreChecker::ForEachHazard(const Probe& probe, const order::Clock& known, Visit visit) {
  Memory& state = memory(probe.space);
  if (state.hot) state.hot->ForEachHazard(probe.region, probe.bounds, probe.use, known, visit);
  const order::Clock& last = probe.use == Use::kRead ? state.last_write : state.last_use;
  for (uint32_t late = known.LanesBehind(last); late != 0; late &= late - 1) {
    const int pipe = std::countr_zero(late);
    for (const Use use : {Use::kRead, Use::kWrite, Use::kAtomic}) {
      const AccessLog* log = state.logs[pipe][Index(use)].get();
      if (log == nullptr || !Conflict(use, probe.use) || !log->MayOverlap(probe.bounds)) continue;
      log->ForEachOverlap(probe.region, probe.bounds, known[static_cast<Pipe>(pipe)], visit);
    }
  }
}

[[gnu::always_inline]] inline AccessLog& CoreChecker::LogFor(Space space, Pipe pipe, Use use, Tick tick) {
  Memory& state = memory(space);
  const order::Clock now = order::Clock::Only(pipe, tick);
  state.last_use.Join(now);
  if (use != Use::kRead) state.last_write.Join(now);
  auto& log = state.logs[Index(pipe)][Index(use)];
  if (!log) [[unlikely]] {
    log = std::make_unique<AccessLog>();
    logs_on_chip_ |= space != Space::kGm;
  }
  return *log;
}

[[gnu::always_inline]] inline void CoreChecker::RecordInGm(const Region& region, Range bounds, Pipe pipe, Use use,
                                                           const Origin& origin) {
  if (use != Use::kRead) written_in_gm_.Cover(bounds);
  const Tick tick = ordering_.now(pipe);
  // No later instruction of this core can race with a scalar load.
  AccessLog& log = LogFor(Space::kGm, pipe, use, pipe == Pipe::kS && use == Use::kRead ? 0 : tick);
  if (log.ExtendSeries(region, bounds, origin, tick)) return;
  log.StartSeries(Access::Of(region, bounds, origin, tick, pipe, use));
}

}  // namespace belay::check
