// One cube or vector core of a launch: its memories, its pipes, and the API call that it is serving.
#pragma once

#include <fmt/core.h>

#include <forward_list>
#include <memory>
#include <mutex>
#include <set>

#include "machine/known_sites.h"
#include "machine/launch.h"
#include "machine/local_memory.h"
#include "machine/pipes.h"
#include "machine/probe.h"
#include "machine/replay.h"

namespace belay::machine {

struct ScalarAccess {
  uint64_t address;
  uint64_t bytes;
  Use use;
  uintptr_t caller = 0;  // the place in the code, if a loop may make it
  uint64_t key = 0;      // what else the members of a run have in common
};

[[gnu::always_inline]] inline uintptr_t Caller() { return reinterpret_cast<uintptr_t>(__builtin_return_address(0)); }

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

  Core(Launch& launch, uint32_t id, Recordings inherited = {});
  Core(const Core&) = delete;
  ~Core();

  // The core that this thread is running, or null.
  static Core* Current() { return current_; }
  static void SetCurrent(Core* core);

  // Starts serving an API call. It must be inlined into the function that the user's code called.
  [[gnu::always_inline]] static Core& Enter(Call call) { return Enter(call, ThisFrame()); }
  [[gnu::always_inline]] static Core& Enter(Call call, Frame entry) {
    Core& core = EnterScalar(call, entry);
    if (core.InLoop()) [[unlikely]] {
      core.CloseLoops();
    }
    return core;
  }
  // The same for a call that is one scalar load or store.
  [[gnu::always_inline]] static Core& EnterScalar(Call call, Frame entry) {
    Core* core = current_;
    if (core == nullptr) [[unlikely]] {
      FailOffCore(call);
    }
    core->call_.name = call.name;
    core->call_.dialect = call.dialect;
    core->frame_ = entry;
    core->site_ = nullptr;
    core->aside_ = nullptr;
    return *core;
  }

  // The usual case of each, which needs no Enter. False otherwise.
  [[gnu::always_inline]] static bool TrySetFlag(const char* name, Pipe from, Pipe to, uint32_t id) {
    Core* core = current_;
    return core != nullptr && !core->InLoop() &&
           core->pipes_.TrySetFlag(
               from, to, id, [&]() __attribute__((always_inline)) {
                 return core->known_sites_.Find(name, {ThisFrame(), core->kernel_frame_});
               });
  }
  [[gnu::always_inline]] static bool TryWaitFlag(Pipe from, Pipe to, uint32_t id) {
    Core* core = current_;
    return core != nullptr && !core->InLoop() && core->pipes_.TryWaitFlag(from, to, id);
  }
  [[gnu::always_inline]] static bool TryVectorBarrier() {
    Core* core = current_;
    return core != nullptr && !core->InLoop() && core->identity_.kind == CoreKind::kVector &&
           core->pipes_.TryBarrier(Pipe::kV);
  }

  // Runs the kernel, on the core's fiber.
  void Run();
  // Hands over what the observer gathered, whether or not the kernel ran to its end. Returns its recordings.
  Recordings Retire();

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
  Tracer* tracer() const { return pipes_.tracer(); }
  bool IsGm(uint64_t address) const {
    return address - arena_ < GlobalMemory::kArenaBytes ||
           (FindLoan(address) != nullptr && address - reinterpret_cast<uint64_t>(this) >= sizeof(Core));
  }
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

  // The core's probe of this type, which starts to follow it now if it has none.
  template <typename T>
  T& probe() {
    for (const auto& each : probes_) {
      if (auto* found = dynamic_cast<T*>(each.get())) return *found;
    }
    return static_cast<T&>(*probes_.emplace_front(std::make_unique<T>(*this)));
  }
  const void* stack_base() const { return kernel_frame_; }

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
    if (Recordings::Entry* known = MayLoop() ? recordings_.Find(call.value(), address) : nullptr) {
      resume();
      return Replay(*known, address);
    }
    lower();
    recordings_.Close();
  }

  // Issues a shortcut between the latch and a table in GM, of which it touches only the elements at `indices`. False,
  // with nothing done, if they need checks one by one.
  bool TrySparse(const Instruction& instruction, std::span<const uint32_t> indices);

  // Whether the access belongs to a run, and so needs no check.
  [[gnu::always_inline]] bool ContinuesRun(const ScalarAccess& access) {
    for (ScalarRun* run = runs_.data(); run->caller != 0; ++run) {
      if (run->caller != access.caller) continue;
      if (run->key != access.key) break;
      const uint64_t end = access.address + access.bytes;
      if (run->next == access.address && end <= run->limit) [[likely]] {
        run->next = end;
        return true;
      }
      const uint64_t index = std::rotr(access.address - run->table, std::countr_zero(access.bytes));
      if (index >= run->elements || run->element_bytes != access.bytes || run->noted == run->journal_end) break;
      *run->noted++ = index;
      return true;
    }
    return false;
  }
  // The same for the next store to GM of a run that has reached the end of a line.
  bool AdvancesRun(const ScalarAccess& access);
  // Each returns where to make the access. Given the tensor, it may open a window for the accesses that follow.
  std::byte* AccessUb(const ScalarAccess& access, const Local* tensor);
  std::byte* AccessGm(const ScalarAccess& access, bool uncached);
  std::byte* AccessUb(uint64_t address, uint32_t bytes, Use use) { return AccessUb({address, bytes, use}, nullptr); }
  std::byte* AccessGm(uint64_t address, uint64_t bytes, Use use) { return AccessGm({address, bytes, use}, false); }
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
  struct ScalarRun {
    uintptr_t caller;  // 0 ends the list
    uint64_t key;
    uint64_t next;
    uint64_t limit;    // of what needs no further step
    uint64_t cleared;  // by the observer
    uint64_t reported;
    uint64_t begin;
    Use use;

    // A run of lookups goes anywhere in a table, and notes its indices.
    uint64_t table = 0;
    uint64_t elements = 0;
    uint64_t element_bytes = 0;
    uint32_t* noted = nullptr;
    uint32_t* journal_end = nullptr;
  };
  static constexpr int kJournalLength = 512;

  [[noreturn]] static void FailOffCore(Call call);
  [[gnu::cold]] void Complain(report::Kind kind, report::Severity severity, fmt::string_view text,
                              fmt::format_args args);
  bool RefuseForeignWork(CoreKind kind);
  const report::Site* CaptureSite() const;

  void Prepare(const Instruction& instruction, Placements& placements, compute::Job& job);
  void Perform(const Instruction& instruction, const Placements& placements, const compute::Job& job,
               const Step* replayed = nullptr);
  void Observe(const Instruction& instruction, const Placements& placements, const Step* replayed);
  void Replay(Recordings::Entry& entry, uint64_t gm);
  void ReplayUnusually(Step& step, uint64_t moved);
  void Classify(Step& step);
  std::byte* Place(const Operand& operand, Use use, Placement& placement);
  std::byte* PlaceOnChip(Space space, Range bounds, Use use);
  const Allocation& PlaceInGm(Use use, Placement& placement);
  std::byte* PlaceScalarInUb(Range bounds, Use use);
  // Returns the allocation's bytes.
  Range PlaceScalarInGm(Use use, Placement& placement);
  const Allocation* FindRecentAllocation(Range bounds) const;
  const Allocation& FindAllocation(Range bounds, Use use);
  void Poll(uint64_t address);
  void TakeTurn(uint64_t address);
  bool CanSend(Space space, Range bounds) const;
  void Send(const Instruction& instruction);

  // Queued work could run at any time, and tracers and probes must see every access and every lowering.
  bool MayLoop() const { return !pipes_.stalled() && tracer() == nullptr && probes_.empty(); }
  bool InLoop() const { return (windows_open_ | runs_open_) != 0; }
  void OpenWindow(const Local& tensor, uint64_t address, uint32_t bytes, Use use);
  void StartRun(const ScalarAccess& access, Space space, Range room, const Placement& placement, bool may_look_up);
  void StartLookups(ScalarRun& run, const ScalarAccess& access, Range table);
  std::span<ScalarRun> open_runs() { return {runs_.data(), runs_open_}; }
  void ReportRun(ScalarRun& run);
  void ReportRuns();
  void CloseLoops();

  // Initial-exec makes each use one load.
  [[gnu::tls_model("initial-exec")]] static inline thread_local Core* current_ = nullptr;

  Call call_ = {"the kernel"};
  Frame frame_ = nullptr;
  Frame kernel_frame_ = nullptr;
  KnownSites& known_sites_ = KnownSites::OfThisThread();
  const report::Site* site_ = nullptr;
  const report::Site* aside_ = nullptr;
  uint64_t windows_open_ = 0;
  uint64_t runs_open_ = 0;

  Launch& launch_;
  const uint32_t id_;
  const Identity identity_;
  LocalMemory memory_;
  std::map<const void*, uint32_t> ub_arrays_;  // addresses, by declaration
  std::vector<std::pair<Moment, order::Tick>> parcels_taken_;
  bool sending_ = false;
  std::unique_ptr<Observer> observer_;
  std::forward_list<std::unique_ptr<Probe>> probes_;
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

  std::array<ScalarRun, kScalarRuns + 1> runs_ = {};
  std::unique_ptr<uint32_t[]> journals_;
  ScalarWindows windows_ = {};
  Recordings recordings_;
  Pipes pipes_;
};

// Ends the process over a finding that belongs to no launch. The runtime sets it.
inline void (*fail_on_host)(report::Finding) = nullptr;

constexpr std::string_view Verb(Use use) { return std::array{"reads", "writes", "atomically updates"}[Index(use)]; }

}  // namespace belay::machine
