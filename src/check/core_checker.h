// Watches one core: races between its pipes, its scalar cache, and undefined data.
#pragma once

#include "check/access_log.h"
#include "check/definedness.h"
#include "check/scalar_cache.h"
#include "machine/core.h"

namespace belay::check {

class LaunchChecker;

class CoreChecker : public machine::Observer {
 public:
  CoreChecker(machine::Core& core, LaunchChecker& launch);

  void Execute(const Instruction& instruction, const machine::Placements& placements) override;
  void AccessUb(Range bytes, Use use) override;
  void AccessGm(const machine::Placement& placement, Use use) override;
  void CleanCache(Range lines) override;
  void Receive(const Operand& place, Pipe carrier, const order::Clock& follows) override;
  void Synchronize() override;
  void Finish() override;

 private:
  static constexpr int kUses = 3;

  struct Memory {
    order::Clock last_write;  // for each pipe; atomics count
    order::Clock last_use;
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

  Memory& memory(Space space) { return memories_[Index(space)]; }
  AccessLog& LogFor(const Probe& probe);
  bool CompilerSynchronizes() const { return auto_sync_ && core_.call().dialect == Dialect::kAscendC; }

  template <typename Visit>
  void ForEachHazard(const Probe& probe, const order::Clock& known, Visit visit);
  void CheckOperand(const Instruction& instruction, const Operand& operand, Range bounds, Use use);
  void Record(const Probe& probe, uint32_t allocation);
  bool CheckScalar(const Probe& probe);
  void CheckCachedLoad(const Probe& probe, const order::Clock& fill);
  void PostCopy(const Instruction& store, Range bounds);

  void ReportRace(const Probe& probe, const report::Site* site, Pipe pipe, Use use, Range shared);
  void ReportStale(const report::Site* other, const std::string& message, std::string note, std::string fix);

  machine::Core& core_;
  order::Ordering& ordering_;
  LaunchChecker& launch_;
  const bool auto_sync_;
  std::array<Memory, kOnChipSpaces + 1> memories_;
  Definedness definedness_;

  ScalarCache cache_;
  bool has_cleaned_ = false;
  std::optional<PendingLoad> pending_load_;
  uint64_t last_loaded_block_ = 0;
  std::pair<uint64_t, order::Clock> last_posted_;
};

}  // namespace belay::check
