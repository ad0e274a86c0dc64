// Watches one core: races between its pipes, its scalar cache, and undefined data.
#pragma once

#include <boost/container/static_vector.hpp>

#include "check/access_log.h"
#include "check/definedness.h"
#include "check/gathered_blocks.h"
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
  void Repeat(const Instruction& instruction, const machine::Placements& placements, size_t step) override;
  bool TrySparse(const Instruction& instruction, const machine::Placements& placements,
                 std::span<const uint32_t> indices) override;
  bool AccessUb(Range bytes, Use use) override;
  bool AccessGm(const machine::Placement& placement, Use use, Range allocation) override;
  void StartLookups(int run) override { tables_[run] = last_table_; }
  Range FreeAround(Range wanted, Range least, Use use) override;
  bool Clear(int run, Space space, Range ahead, Use use, const machine::Placement& placement) override;
  void Announce(Range stores_to_gm) override;
  void Recount(int run, Range done) override;
  void Recount(int run, std::span<const uint32_t> looked_up) override;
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

  struct Routine {
    struct Rival {
      const Tick* last;
      const Tick* known;

      bool operator==(const Rival&) const = default;
    };

    Routine();  // leaves the lists' room as it is

    uint64_t version = 0;
    uint64_t rehearsals = 0;  // under that version
    Dialect dialect = {};
    Use use = {};
    const Operand* in_gm = nullptr;
    const machine::Placement* placement = nullptr;
    boost::container::static_vector<HotRegions::Mark, Instruction::kMaxSources + 1> marks;
    boost::container::static_vector<Rival, 16> rivals;
  };

  // An allocation as one place in the code loads from it or stores to it.
  struct Table {
    Origin origin;
    order::Clock known;
    Range range;
    uint32_t element_bytes;
    Use use;
    bool maybe_fresh;
  };

  struct TableRecord {
    Table table;
    std::shared_ptr<Footprint> footprint;
    Tick tick;
    uint64_t exports;
  };

  // Operands in GM and immediates have none.
  static HotRegions::Slot* SlotOf(const machine::Placement& placement) {
    return static_cast<HotRegions::Slot*>(placement.memo);
  }

  template <typename Visit>
  [[gnu::always_inline]] static void ForEachOperand(const Instruction& instruction,
                                                    const machine::Placements& placements, Visit visit) {
    for (int i = 0; i < instruction.sources; ++i) visit(instruction.src[i], placements.src[i], Use::kRead);
    visit(instruction.dst, placements.dst, machine::StoreOf(instruction));
  }

  Memory& memory(Space space) { return memories_[Index(space)]; }
  AccessLog& LogFor(Space space, Pipe pipe, Use use, Tick tick);
  order::Clock KnownToScalars() const {
    return ordering_.known(Pipe::kS).Joined(order::Clock::Only(Pipe::kS, order::kNever));
  }
  bool CompilerSynchronizes() const { return auto_sync_ && core_.call().dialect == Dialect::kAscendC; }
  // Whether it follows all earlier work of its own pipe.
  bool IsFenced(const Instruction& instruction) const {
    return instruction.in_order || instruction.pipe == Pipe::kS ||
           (instruction.pipe == Pipe::kV && (orders_vector_work_ || CompilerSynchronizes()));
  }
  order::Clock KnownTo(const Instruction& instruction) const {
    return ordering_.known(instruction.pipe)
        .Joined(order::Clock::Only(instruction.pipe, IsFenced(instruction) ? order::kNever : 0));
  }
  bool MayMeetGather(const Probe& probe, const order::Clock& known) const {
    return probe.space == Space::kUb && probe.use != Use::kRead && gathered_.MayOverlap(probe.bounds, known[Pipe::kV]);
  }

  void ExecuteGather(const Instruction& gather, const machine::Placements& placements);
  template <typename Visit>
  void ForEachHazard(const Probe& probe, const order::Clock& known, Visit visit);
  void FindSlots(const Instruction& instruction, const machine::Placements& placements);
  void CheckOperands(const Instruction& instruction, const machine::Placements& placements, order::Clock known);
  bool MayBeInLogs(const Probe& probe, const order::Clock& known);
  void ReportRaces(const Probe& probe, const order::Clock& known, HotRegions::Slot* slot);
  void CheckDirtyLines(const Probe& probe);
  void MakeRoom(Space space);
  AccessLog& LogInGm(Range bounds, uint32_t allocation, Pipe pipe, Use use);
  void RecordInGm(const Region& region, Range bounds, Pipe pipe, Use use, const Origin& origin);
  // Returns whether the operand is known to hold no unwritten bytes that matter.
  bool RecordCopy(const Operand& in_gm, const machine::Placement& placement, Pipe pipe, Use use,
                  const report::Site* site);
  void Conclude(const Instruction& instruction, const machine::Placements& placements, bool all_defined);
  void FollowDefinedness(const Instruction& instruction, const machine::Placements& placements);
  bool IsQuiet(Space space, Range bytes, Use use, const order::Clock& known);
  void RecordScalarStore(Range bytes, const report::Site* site);
  void WarnOfFreshLoad(Range bytes);
  void HearOf(Range bytes, std::optional<order::Clock>& fill);
  void CheckUbAccess(Range bytes, Use use);
  bool CheckScalar(const Probe& probe);
  void CheckCachedLoad(const Probe& probe, const order::Clock& fill);
  void PostCopy(const Instruction& store, Range bounds);

  bool Plan(Routine& routine, const Instruction& instruction, const machine::Placements& placements);
  void Rehearse(const Instruction& instruction, const machine::Placements& placements, size_t step);

  bool HasWritten(const Table& table) const;
  bool TryRecord(const machine::Placement& placement, Use use, Range allocation);
  TableRecord* FindRecord(const Table& table);
  void AddToRecord(const Table& table, TableRecord* record, std::span<const uint32_t> indices);
  // Closes those that are out of date, or that concern a copy or, given its tick, a clean of these bytes. Returns
  // whether that wrote stores back.
  bool CloseRecords(Range touched = kNoRange, std::optional<Tick> clean_tick = std::nullopt);
  bool HasDirtyLines() const { return cache_.HasDirtyLines() || records_of_stores_ != 0; }

  void ReportRace(const Probe& probe, const report::Site* site, Pipe pipe, Use use, Range shared);
  void ReportStale(const report::Site* other, const std::string& message, std::string note, std::string fix);

  machine::Core& core_;
  order::Ordering& ordering_;
  LaunchChecker& launch_;
  const bool auto_sync_;
  const bool orders_vector_work_;
  std::array<Memory, kOnChipSpaces + 1> memories_;
  GatheredBlocks gathered_;
  Definedness definedness_;
  // A slot whose `defined_in` is this is wholly defined. It moves on whenever bytes may have become undefined.
  uint64_t era_ = 1;
  uint64_t generation_ = 1;  // of the slots, which placements remember
  bool logs_on_chip_ = false;
  Range written_in_gm_ = kNoRange;
  uint64_t written_allocations_ = 0;  // a bit for each number, modulo 64

  uint64_t version_ = 1;
  std::vector<Routine> routines_;  // by step
  Tick unused_tick_ = 0;
  const report::Site* unused_site_ = nullptr;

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

  std::vector<TableRecord> open_records_;
  std::vector<Access> closed_records_;
  int64_t record_credit_ = 0;
  int records_of_stores_ = 0;
  Table last_table_;
  std::array<Table, machine::kScalarRuns> tables_;  // by run
};

template <typename Visit>
inline void CoreChecker::ForEachHazard(const Probe& probe, const order::Clock& known, Visit visit) {
  Memory& state = memory(probe.space);
  if (state.hot) state.hot->ForEachHazard(probe.region, probe.bounds, probe.use, known, visit);
  if (MayMeetGather(probe, known)) gathered_.ForEachOverlap(probe.region, known[Pipe::kV], visit);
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
    ++version_;
  }
  return *log;
}

[[gnu::always_inline]] inline AccessLog& CoreChecker::LogInGm(Range bounds, uint32_t allocation, Pipe pipe, Use use) {
  if (use != Use::kRead) {
    written_in_gm_.Cover(bounds);
    written_allocations_ |= uint64_t{1} << allocation % 64;
  }
  // No later instruction of this core can race with a scalar load.
  return LogFor(Space::kGm, pipe, use, pipe == Pipe::kS && use == Use::kRead ? 0 : ordering_.now(pipe));
}

[[gnu::always_inline]] inline void CoreChecker::RecordInGm(const Region& region, Range bounds, Pipe pipe, Use use,
                                                           const Origin& origin) {
  const Tick tick = ordering_.now(pipe);
  AccessLog& log = LogInGm(bounds, origin.allocation, pipe, use);
  if (!log.ExtendSeries(region, bounds, origin, tick)) log.StartSeries(region, bounds, origin, tick, pipe, use);
}

[[gnu::always_inline]] inline bool CoreChecker::RecordCopy(const Operand& in_gm, const machine::Placement& placement,
                                                           Pipe pipe, Use use, const report::Site* site) {
  const int32_t view = ordering_.known(pipe).view();
  RecordInGm(in_gm, placement.bounds, pipe, use, {site, placement.allocation, view, view, Fetch::kCached});
  return use == Use::kWrite || !placement.maybe_fresh;
}

[[gnu::always_inline]] inline void CoreChecker::Conclude(const Instruction& instruction,
                                                         const machine::Placements& placements, bool all_defined) {
  if (!all_defined) FollowDefinedness(instruction, placements);
  if (instruction.dst.space == Space::kGm &&
      placements.dst.bounds.end - instruction.dst.address <= SignalBoard::kLargestSignal) {
    PostCopy(instruction, placements.dst.bounds);
  }
}

}  // namespace belay::check
