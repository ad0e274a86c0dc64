// One cube or vector core of a launch: its memories, its pipes, and the API call that it is serving.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <mutex>
#include <set>

#include "machine/launch.h"
#include "machine/local_memory.h"
#include "machine/pipes.h"
#include "machine/replay.h"

namespace belay::machine {

class Core {
 public:
  // State that an API keeps for the core, such as its mask and its queues.
  struct Registers {
    virtual ~Registers() = default;
  };

  // Blames another site while it lives: that of queued work, or of the core that asked for the work.
  class SiteOverride {
   public:
    SiteOverride(Core& core, const report::Site* site)
        : core_(core), site_(std::exchange(core.site_, site)), call_(core.call_) {
      if (site != nullptr) core.call_ = site->call;
    }
    SiteOverride(const SiteOverride&) = delete;
    ~SiteOverride() { std::tie(core_.site_, core_.call_) = std::tie(site_, call_); }

   private:
    Core& core_;
    const report::Site* site_;
    Call call_;
  };

  Core(Launch& launch, uint32_t id);
  Core(const Core&) = delete;
  ~Core();

  // The core that this thread is running, or null.
  static Core* Current() { return current_; }
  static void SetCurrent(Core* core);

  // Starts serving an API call. It must be inlined into the function that the user's code called.
  [[gnu::always_inline]] static Core& Enter(Call call) {
    Core* core = current_;
    if (core == nullptr) [[unlikely]] {
      FailOffCore(call);
    }
    core->call_.name = call.name;
    core->call_.dialect = call.dialect;
    core->frame_ = static_cast<const uintptr_t*>(__builtin_frame_address(0));
    core->site_ = nullptr;
    core->aside_ = nullptr;
    ++core->windows_.epoch;
    return *core;
  }

  // Runs the kernel, on the core's fiber.
  void Run();
  // Hands over what the observer gathered, whether or not the kernel ran to its end.
  void Retire();

  Launch& launch() const { return launch_; }
  const Soc& soc() const { return *launch_.plan.soc; }
  uint32_t id() const { return id_; }
  const Identity& identity() const { return identity_; }
  std::string name() const { return launch_.CoreName(id_); }
  LocalMemory& memory() { return memory_; }
  std::map<const void*, uint32_t>& ub_arrays() { return ub_arrays_; }
  Pipes& pipes() {
    recordings_.Spoil();
    return pipes_;
  }
  bool InArena(uint64_t address) const { return address - arena_ < GlobalMemory::kArenaBytes; }
  Tracer* tracer() const { return pipes_.tracer(); }
  bool checked() const { return observer_ != nullptr; }
  const Call& call() const { return call_; }
  const report::Site* site() { return site_ != nullptr ? site_ : site_ = CaptureSite(); }

  template <typename T>
  T& registers() {
    if (!registers_) [[unlikely]] {
      registers_ = std::make_unique<T>();
    }
    return static_cast<T&>(*registers_);
  }

  // The cube core that runs this vector core's Matmul requests. Each vector core gets one of its own, driven from its
  // own fiber, so that no ordering between two clients arises from which of them was served first.
  Core& Deputy();

  // Both sides of a mixed kernel run all of its code, and skip the other side's work.
  bool Runs(CoreKind kind) { return identity_.kind == kind || RefuseForeignWork(kind); }

  void Issue(const Instruction& instruction) {
    if (instruction.dst.empty()) return;
    pipes_.stalled() || instruction.unit_flag != UnitFlag::kOff ? pipes().Issue(instruction) : Execute(instruction);
  }
  void Execute(const Instruction& instruction);
  // A flag from one pipe to another, or a barrier if they are the same, as a step of a call.
  void Order(Pipe from, Pipe to);

  // Serves the call as before, if it can, and otherwise by `lower`. That may depend only on what `call` covers and on
  // `gm`, from which all its addresses in GM count. A finding, a Peek or any use of pipes() keeps it from being
  // skipped. `resume` comes before a replay.
  template <typename Lower, typename Resume = void (*)()>
  [[gnu::always_inline]] void LowerOrReplay(
      const Fingerprint& call, const void* gm, Lower lower, Resume resume = [] {}) {
    const auto address = reinterpret_cast<uint64_t>(gm);
    // The tracer learns from lowerings too.
    const bool may_skip = !pipes_.stalled() && tracer() == nullptr;
    if (Recordings::Entry* known = may_skip ? recordings_.Find(call.value(), address) : nullptr) {
      resume();
      return Replay(*known, address);
    }
    lower();
    recordings_.Close();
  }

  // Each returns where to make the access. Given the tensor, it also opens a window for the accesses that follow.
  std::byte* AccessUb(uint64_t address, uint32_t bytes, Use use, const Local* tensor = nullptr);
  std::byte* AccessGm(uint64_t address, uint64_t bytes, Use use, bool uncached = false);
  void CleanCache(Range lines);

  // Takes in what other cores have written here, as far as the view tells of it. Returns what the hearer has learnt.
  order::Clock TakeParcels(const order::View& view);

  // Where an on-chip source is, for the few calls whose lowering depends on the data.
  const std::byte* Peek(const Operand& operand);

  void Synchronize() {
    if (observer_) observer_->Synchronize();
  }
  void NoteProgress() { idle_polls_ = 0; }

  // True once for each key, so that a finding in a loop is written only once.
  bool IsNew(const report::Finding::Key& key) {
    recordings_.Spoil();
    return checked() && seen_.insert(key).second;
  }
  void Report(report::Finding finding);
  // Findings of this call also point at the line that set the mask.
  void BlameMask(const report::Site* site) { aside_ = site; }

  // A message starts with the call's name.
  template <typename... Args>
  void Warn(report::Kind kind, fmt::format_string<Args...> text, Args&&... args) {
    Complain(kind, report::Severity::kWarning, text, fmt::make_format_args(args...));
  }
  template <typename... Args>
  void Error(report::Kind kind, fmt::format_string<Args...> text, Args&&... args) {
    Complain(kind, report::Severity::kError, text, fmt::make_format_args(args...));
  }
  template <typename... Args>
  [[noreturn]] void Fail(report::Kind kind, fmt::format_string<Args...> text, Args&&... args) {
    Complain(kind, report::Severity::kFatal, text, fmt::make_format_args(args...));
    Stop();
  }
  [[noreturn]] void Stop();

 private:
  [[noreturn]] static void FailOffCore(Call call);
  [[gnu::cold]] void Complain(report::Kind kind, report::Severity severity, fmt::string_view text,
                              fmt::format_args args);
  bool RefuseForeignWork(CoreKind kind);
  template <typename Visit>
  void WalkFrames(Visit visit) const;
  const report::Site* CaptureSite() const;
  const report::Site* LearnSite(uint64_t hash) const;

  void Prepare(const Instruction& instruction, Placements& placements, compute::Job& job);
  void Perform(const Instruction& instruction, const Placements& placements, const compute::Job& job);
  void Replay(Recordings::Entry& entry, uint64_t gm);
  std::byte* Place(const Operand& operand, Use use, Placement& placement);
  std::byte* PlaceOnChip(Space space, Range bounds, Use use);
  void PlaceInGm(Use use, Placement& placement);
  const Allocation& FindAllocation(Range bounds, Use use);
  void Poll(uint64_t address);
  bool CanSend(Space space, Range bounds) const;
  void Send(const Instruction& instruction);

  // Initial-exec makes each use one load.
  [[gnu::tls_model("initial-exec")]] static inline thread_local Core* current_ = nullptr;

  Call call_ = {"the kernel"};
  const uintptr_t* frame_ = nullptr;
  const uintptr_t* kernel_frame_ = nullptr;
  const report::Site* site_ = nullptr;
  const report::Site* aside_ = nullptr;
  ScalarWindows windows_ = {1};

  Launch& launch_;
  const uint32_t id_;
  const Identity identity_;
  LocalMemory memory_;
  std::map<const void*, uint32_t> ub_arrays_;  // addresses, by declaration
  std::vector<std::pair<Moment, order::Tick>> parcels_taken_;
  bool sending_ = false;
  std::unique_ptr<Observer> observer_;
  std::unique_ptr<Registers> registers_;
  std::unique_ptr<Core> deputy_;
  std::set<report::Finding::Key> seen_;

  const uint64_t arena_ = GlobalMemory::Instance().arena();
  std::array<Allocation, 8> recent_allocations_;
  uint32_t allocation_misses_ = 0;
  // Held here so that a core that crashes in an atomic store still lets go.
  std::unique_lock<std::mutex> atomic_lock_;

  std::array<uint64_t, 256> polled_{};
  uint64_t small_reads_ = 0;
  uint64_t idle_polls_ = 0;  // rereads of the same few addresses since the core last changed GM

  Recordings recordings_;
  Pipes pipes_;
};

// Ends the process over a finding that belongs to no launch. The runtime sets it.
inline void (*fail_on_host)(report::Finding) = nullptr;

constexpr std::string_view Verb(Use use) { return std::array{"reads", "writes", "atomically updates"}[Index(use)]; }

}  // namespace belay::machine
