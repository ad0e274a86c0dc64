// Writes one core's tape.
#pragma once

#include <unordered_map>

#include "machine/core.h"
#include "timing/recording.h"
#include "timing/sync_audit.h"

namespace belay::timing {

class Recorder final : public machine::Tracer {
 public:
  // The core is still being made; only its launch and identity are known.
  Recorder(Recording& recording, machine::Core& core);
  ~Recorder() override;

  void Execute(const Instruction& instruction) override;
  void Repeat(uint32_t repeats, std::span<const Strided> operands) override;
  void Access(Space space, Range bytes, machine::Use use) override;
  void Step(machine::LibraryStep step) override;
  void Assume() override { CurrentCaller().facts.coarse = true; }
  void Set(Pipe from, Pipe to, uint32_t id) override;
  void Wait(Pipe from, Pipe to, uint32_t id) override { Await(Action::kWait, from, to, id); }
  void Trail(Pipe from, Pipe to, uint32_t id) override { Await(Action::kTrail, from, to, id); }
  void Barrier(Pipe pipe) override;
  void Signal(Pipe pipe, const machine::Round& round) override;
  void Receive(Pipe pipe, const machine::Round& round) override;
  void Message(Pipe pipe, Tracer& receiver) override;
  void Reserve(const Local& first, uint32_t count) override;
  void HintL2(Range bytes, machine::Use use, bool bypass) override;

 private:
  // This core's share of a site's facts.
  struct Caller {
    SiteFacts facts;
    SiteId id;
    SyncAudit::Calls bit = 0;
    bool queues = false;
    uint64_t instructions_before = 0;  // its first call
    uint32_t accesses = 0;             // scalar ones that are not on the tape yet
    Range written = kNoRange;
  };

  struct Hint {
    Range bytes;
    bool stores;
    bool bypass;
  };

  struct Lone {
    LoneBuffer buffer;
    uint32_t fills = 0;
  };

  // A loop that reads one word of GM until it changes. Only its last turn stays on the tape.
  struct Poll {
    const Caller* caller = nullptr;
    uint64_t address = 0;
    uint64_t position = 0;
    uint32_t loads = 0;  // from UB since then
  };

  Caller& CurrentCaller();
  // False if the event is muted. Otherwise everything before it is on the tape.
  bool Begin();
  void CloseInstruction();
  void CloseAccesses();
  void FollowOperands(const Instruction& instruction);
  void NoteWrite(const Operand& dst, Pipe pipe);
  void AwaitScalarOperand(Space space, Range bytes, machine::Use use);
  void Await(Action action, Pipe from, Pipe to, uint32_t id);
  uint32_t FlagNumber(Pipe from, Pipe to, uint32_t id);
  bool Bypasses(uint64_t address, bool stores) const;
  uint64_t NewRound() { return (uint64_t{core_.id()} + 1) << 40 | ++rounds_; }
  void Post(Pipe pipe, SiteId site, uint64_t address);
  void StartPoll(const Caller& caller, uint64_t address, bool through_ub);
  void FinishPoll();
  bool CompilerSynchronizes() const { return auto_sync_ && core_.call().dialect == Dialect::kAscendC; }

  Recording& recording_;
  machine::Core& core_;
  const CoreKind kind_;
  const bool auto_sync_;
  TapeWriter tape_;
  uint64_t instructions_ = 0;

  std::unordered_map<const report::Site*, Caller> callers_;
  std::array<Caller*, 64> recent_callers_{};
  std::vector<Caller*> accessing_;

  // The instruction whose pieces are arriving.
  Caller* open_ = nullptr;
  Pipe open_pipe_ = Pipe::kS;
  bool fenced_ = false;
  Cost cost_;
  double operations_ = 0;
  double product_cycles_ = 0;
  struct {
    const report::Site* site = nullptr;
    uint32_t repeats = 0;
    Banking banking;
  } next_;

  SyncAudit audit_;
  bool auditable_ = true;
  int audited_calls_ = 0;
  order::Tick fenced_through_ = 0;  // of pipe V
  // The granules of UB that scalar code has used since any other event.
  std::array<uint64_t, 16> granules_{};

  std::array<uint16_t, kPipes * kPipes * kIds> flag_numbers_{};  // from 1
  std::vector<const Caller*> setters_;                           // of each flag that is up
  uint64_t rounds_ = 0;
  uint64_t last_posted_ = 0;
  Poll poll_;
  bool poll_is_open_ = false;
  std::array<uint32_t, 512> cached_lines_{};
  std::vector<Hint> hints_;
  std::vector<Lone> lones_;
  std::set<Buffers> buffers_;
};

}  // namespace belay::timing
