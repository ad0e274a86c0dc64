#include "check/core_checker.h"

#include <fmt/format.h>

#include "check/launch_checker.h"
#include "check/wording.h"

namespace belay::check {

using machine::Verb;
using order::Clock;
using report::Kind;
using report::Severity;

CoreChecker::CoreChecker(machine::Core& core, LaunchChecker& launch)
    : core_(core),
      ordering_(core.pipes().ordering()),
      launch_(launch),
      auto_sync_(core.launch().plan.auto_sync && core.identity().kind == CoreKind::kVector) {}

template <typename Visit>
inline void CoreChecker::ForEachHazard(const Probe& probe, const Clock& known, Visit visit) {
  Memory& state = memory(probe.space);
  const Clock& last = probe.use == Use::kRead ? state.last_write : state.last_use;
  if (known.Covers(last)) return;
  for (int index = 0; index < kPipes; ++index) {
    const auto pipe = static_cast<Pipe>(index);
    if (last[pipe] <= known[pipe]) continue;
    for (const Use use : {Use::kRead, Use::kWrite, Use::kAtomic}) {
      const AccessLog* log = state.logs[index][Index(use)].get();
      if (log != nullptr && Conflict(use, probe.use))
        log->ForEachOverlap(probe.region, probe.bounds, known[pipe], visit);
    }
  }
}

inline AccessLog& CoreChecker::LogFor(const Probe& probe) {
  auto& log = memory(probe.space).logs[Index(probe.pipe)][Index(probe.use)];
  if (!log) [[unlikely]] {
    log = std::make_unique<AccessLog>();
  }
  return *log;
}

inline void CoreChecker::Record(const Probe& probe, uint32_t allocation) {
  if (probe.space >= Space::kLatch && probe.space != Space::kGm) return;
  const Tick tick = ordering_.now(probe.pipe);
  Memory& state = memory(probe.space);
  state.last_use[probe.pipe] = tick;
  if (probe.use != Use::kRead) state.last_write[probe.pipe] = tick;
  if (probe.space != Space::kGm) {
    return LogFor(probe).AddOnChip(probe.region, probe.bounds, core_.site(), tick, probe.pipe, probe.use);
  }
  Access access = {probe.region, probe.bounds, core_.site(), tick, probe.pipe, probe.use};
  access.allocation = allocation;
  access.view = access.fill_view = ordering_.known(probe.pipe).view();
  LogFor(probe).AddInGm(access);
}

inline void CoreChecker::CheckOperand(const Instruction& instruction, const Operand& operand, Range bounds, Use use) {
  if (operand.space == Space::kImmediate) return;
  const Pipe pipe = instruction.pipe;
  const Probe probe = {operand, bounds, operand.space, pipe, use};
  Clock known = ordering_.known(pipe);
  const bool fenced = instruction.in_order || pipe == Pipe::kS ||
                      (pipe == Pipe::kV && (CompilerSynchronizes() || core_.soc().arch == Arch::k3510));
  if (fenced) known[pipe] = order::kNever;
  ForEachHazard(probe, known, [&](const Access& earlier, Range shared) {
    const bool same_instruction = earlier.pipe == pipe && earlier.tick == ordering_.now(pipe) && earlier.members == 1;
    if (same_instruction || (earlier.pipe == Pipe::kS && CompilerSynchronizes())) return;
    ReportRace(probe, earlier.site, earlier.pipe, earlier.use, shared);
  });
  if (operand.space != Space::kGm) return;
  Range shared = {};
  if (const Access* store = cache_.FindDirty(operand, bounds, shared)) {
    ReportStale(store->site,
                fmt::format("{} {} {} while the value from {} may still be in the scalar cache", core_.call().name,
                            Verb(use), DescribeBytes(Space::kGm, shared), store->site->call.name),
                "the store", CleanAdvice(core_.call().dialect));
  }
}

void CoreChecker::Execute(const Instruction& instruction, const machine::Placements& placements) {
  if (pending_load_) Synchronize();
  const Operand& dst = instruction.dst;
  const Use use = instruction.atomic == Atomic::kNone ? Use::kWrite : Use::kAtomic;
  for (int i = 0; i < instruction.sources; ++i) {
    CheckOperand(instruction, instruction.src[i], placements.src[i].bounds, Use::kRead);
  }
  CheckOperand(instruction, dst, placements.dst.bounds, use);
  for (int i = 0; i < instruction.sources; ++i) {
    const Operand& src = instruction.src[i];
    if (src.space == Space::kImmediate) continue;
    Record({src, placements.src[i].bounds, src.space, instruction.pipe, Use::kRead}, placements.src[i].allocation);
  }
  Record({dst, placements.dst.bounds, dst.space, instruction.pipe, use}, placements.dst.allocation);

  if (const auto leak = definedness_.Flow(instruction, placements)) {
    core_.Warn(Kind::kUninitialized, "{} {}, which come from memory that nothing has written",
               leak->space == Space::kGm ? "atomically updates" : "writes to GM the contents of",
               DescribeBytes(leak->space, leak->bytes));
  }
  if (dst.space == Space::kGm && placements.dst.bounds.end - dst.address <= SignalBoard::kLargestSignal) {
    PostCopy(instruction, placements.dst.bounds);
  }
}

// The copy vouches for what had finished before it, and for itself only if its pipe had nothing else in flight.
void CoreChecker::PostCopy(const Instruction& store, Range bounds) {
  Clock token = ordering_.known(store.pipe);
  if (token[store.pipe] + 1 == ordering_.now(store.pipe)) ++token[store.pipe];
  token[Pipe::kS] = ordering_.Start(Pipe::kS);
  launch_.signals().Post(bounds, ordering_.Export(token));
}

// Returns whether the access is ordered after all earlier work that it depends on.
inline bool CoreChecker::CheckScalar(const Probe& probe) {
  bool ordered = true;
  uint32_t awaited = 0;
  Clock known = ordering_.known(Pipe::kS);
  known[Pipe::kS] = order::kNever;
  ForEachHazard(probe, known, [&](const Access& earlier, Range shared) {
    if (CompilerSynchronizes()) {
      awaited |= 1U << Index(earlier.pipe);
    } else {
      ordered = false;
      ReportRace(probe, earlier.site, earlier.pipe, earlier.use, shared);
    }
  });
  machine::Pipes& pipes = core_.pipes();
  if (pipes.stalled()) [[unlikely]] {
    pipes.ForEachQueued([&](const Instruction& queued, const report::Site* site) {
      const auto test = [&](const Operand& operand, Use use) {
        if (operand.space != probe.space || !Conflict(use, probe.use)) return;
        const std::optional<Range> shared = belay::SharedBytes(operand, probe.region);
        if (shared && CompilerSynchronizes()) awaited |= 1U << Index(queued.pipe);
        if (shared && !CompilerSynchronizes()) ReportRace(probe, site, queued.pipe, use, *shared);
      };
      test(queued.dst, Use::kWrite);
      for (const Operand& src : queued.reads()) test(src, Use::kRead);
    });
  }
  for (; awaited != 0; awaited &= awaited - 1) pipes.Order(static_cast<Pipe>(std::countr_zero(awaited)), Pipe::kS);
  return ordered;
}

// A scalar load completes at issue and precedes all later work, so only stores are logged.
void CoreChecker::AccessUb(Range bytes, Use use) {
  const Region region = Region::Of(bytes.begin, bytes.end - bytes.begin);
  const Probe probe = {region, bytes, Space::kUb, Pipe::kS, use};
  const bool ordered = CheckScalar(probe);
  DefinedBytes& defined = definedness_.in(Space::kUb);
  if (use == Use::kWrite && !CompilerSynchronizes()) Record(probe, 0);
  if (defined.All(bytes)) return;
  if (use == Use::kWrite) {
    defined.Define(bytes);
  } else if (ordered) {
    core_.Warn(Kind::kUninitialized, "reads {}, which come from memory that nothing has written",
               DescribeBytes(Space::kUb, bytes));
  }
}

void CoreChecker::CheckCachedLoad(const Probe& probe, const Clock& fill) {
  ForEachHazard(probe, fill, [&](const Access& copy, Range shared) {
    ReportStale(copy.site,
                fmt::format("{} reads {} from a cache line that was filled before {} wrote them", core_.call().name,
                            DescribeBytes(Space::kGm, shared), copy.site->call.name),
                "the write", CleanAdvice(core_.call().dialect));
  });
}

void CoreChecker::AccessGm(const machine::Placement& placement, Use use) {
  if (pending_load_) Synchronize();
  const Range bytes = placement.bounds;
  const Region region = Region::Of(bytes.begin, bytes.end - bytes.begin);
  const Probe probe = {region, bytes, Space::kGm, Pipe::kS, use};
  const bool ordered = CheckScalar(probe);
  const Clock& known = ordering_.known(Pipe::kS);
  const Clock* fill = cache_.Find(bytes.begin);
  Access access = {region, bytes, core_.site(), ordering_.now(Pipe::kS), Pipe::kS, use};
  access.allocation = placement.allocation;
  access.view = known.view();
  access.fill_view = (fill != nullptr ? *fill : known).view();
  const uint64_t block = bytes.begin / kBlockBytes;

  if (use == Use::kWrite) {
    if (fill == nullptr) cache_.Fill(bytes.begin, known);
    cache_.Store(access);
    // The epoch stays open, so the clean that follows the store is part of what a reader learns.
    Clock token = known;
    token[Pipe::kS] = access.tick;
    if (std::exchange(last_posted_, {block, token}) != std::pair(block, token)) {
      launch_.signals().Post(bytes, ordering_.Export(token));
    }
    return;
  }

  if (fill != nullptr && ordered) CheckCachedLoad(probe, *fill);
  access.polls = has_cleaned_;
  LogFor(probe).AddInGm(access);
  if (std::exchange(last_loaded_block_, block) != block || fill == nullptr) {
    pending_load_ = {bytes.begin, fill == nullptr ? std::optional(known) : std::nullopt};
  }
  if (placement.maybe_fresh && ordered && FirstFreshStretch(bytes).begin < bytes.end) {
    core_.Warn(Kind::kUninitialized, "reads {}, which nothing has written", DescribeBytes(Space::kGm, bytes));
  }
}

void CoreChecker::Synchronize() {
  if (!pending_load_) return;
  auto [address, fill] = *std::exchange(pending_load_, std::nullopt);
  if (launch_.signals().MayHold(address)) {
    if (const std::optional<order::View> writers = launch_.signals().Read(address)) {
      // Reading back its own flag does not excuse a core from its flags.
      Clock token;
      token.view() = ordering_.Import(Pipe::kS, *writers).view();
      core_.pipes().Learn(token);
      if (fill) ordering_.Join(*fill, token);
    }
  }
  if (fill && cache_.Find(address) == nullptr) cache_.Fill(address, *fill);
}

void CoreChecker::CleanCache(Range lines) {
  Synchronize();
  has_cleaned_ = true;
  if (cache_.Clean(lines, ordering_.now(Pipe::kS))) ordering_.Start(Pipe::kS);
}

void CoreChecker::Receive(const Operand& place, Pipe carrier, const Clock& follows) {
  const Probe probe = {place, place.bounds(), place.space, carrier, Use::kWrite};
  Clock known = follows;
  known[carrier] = order::kNever;
  ForEachHazard(probe, known, [&](const Access& own, Range shared) {
    const report::Finding::Key key = {Kind::kCoreRace, Severity::kError, core_.site(), own.site};
    if (!core_.IsNew(key)) return;
    core_.Report(
        {key,
         fmt::format("{} writes {} of {} that {} may be {}", core_.call().name, DescribeBytes(place.space, shared),
                     core_.name(), own.site->call.name, Participle(own.use)),
         {{own.site, fmt::format("the {}, on pipe {}", Noun(own.use), Name(own.pipe))},
          {nullptr, "order them with a cross-core flag, set on the pipe of whichever comes first"}}});
  });
  Record(probe, 0);
  place.ForEachRun([&](Range run) { definedness_.in(place.space).Define(run); });
}

void CoreChecker::Finish() {
  std::vector<Access> accesses;
  for (auto& logs : memory(Space::kGm).logs) {
    for (auto& log : logs) {
      if (log) log->MoveTo(accesses);
    }
  }
  cache_.MoveStoresTo(accesses);
  launch_.Collect(core_.id(), std::move(accesses), ordering_.TakeViews());
}

void CoreChecker::ReportRace(const Probe& probe, const report::Site* site, Pipe pipe, Use use, Range shared) {
  const report::Finding::Key key = {Kind::kRace, Severity::kError, core_.site(), site};
  if (!core_.IsNew(key)) return;
  core_.Report({key,
                fmt::format("{} {} {} that {} may still be {}", core_.call().name, Verb(probe.use),
                            DescribeBytes(probe.space, shared), site->call.name, Participle(use)),
                {{site, fmt::format("the {}, on pipe {} of {}", Noun(use), Name(pipe), core_.name())}},
                OrderAdvice(core_.call().dialect, pipe, probe.pipe)});
}

void CoreChecker::ReportStale(const report::Site* other, const std::string& message, std::string note,
                              std::string fix) {
  const report::Finding::Key key = {Kind::kStaleCache, Severity::kError, core_.site(), other};
  if (core_.IsNew(key))
    core_.Report({key, message, {{other, std::move(note) + ", on " + core_.name()}}, std::move(fix)});
}

}  // namespace belay::check
