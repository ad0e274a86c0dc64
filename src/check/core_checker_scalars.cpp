// The core's checker, for the loads and stores of the scalar unit.
#include <fmt/format.h>

#include "check/core_checker.h"
#include "check/launch_checker.h"
#include "check/wording.h"

namespace belay::check {

using machine::kGranuleBytes;
using order::Clock;
using report::Kind;

// Returns whether the access is ordered after all earlier work that it depends on.
inline bool CoreChecker::CheckScalar(const Probe& probe) {
  bool ordered = true;
  uint32_t awaited = 0;
  ForEachHazard(probe, KnownToScalars(), [&](const Access& earlier, Range shared) {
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
      if (queued.role == Role::kShortcut) return;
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
bool CoreChecker::AccessUb(Range bytes, Use use) {
  const uint64_t index = bytes.begin / kGranuleBytes;
  const auto settled = [&] {
    return index < granules_.size() && (bytes.end - 1) / kGranuleBytes == index &&
           granules_[index].quiet[Index(use)] == instructions_ && granules_[index].defined_in == era_ &&
           !core_.pipes().stalled();
  };
  if (!settled()) CheckUbAccess(bytes, use);
  if (use == Use::kRead || CompilerSynchronizes()) return settled();
  RecordScalarStore(bytes, core_.site());
  return false;
}

bool CoreChecker::IsQuiet(Space space, Range bytes, Use use, const Clock& known) {
  bool quiet = true;
  ForEachHazard({Region::Of(bytes), bytes, space, Pipe::kS, use}, known, [&](const Access&, Range) { quiet = false; });
  return quiet;
}

void CoreChecker::RecordScalarStore(Range bytes, const report::Site* site) {
  const Tick tick = ordering_.now(Pipe::kS);
  LogFor(Space::kUb, Pipe::kS, Use::kWrite, tick).AddScalarStore(bytes, site, tick);
}

void CoreChecker::CheckUbAccess(Range bytes, Use use) {
  const uint64_t index = bytes.begin / kGranuleBytes;
  if (index >= granules_.size()) granules_.resize(RoundUp(index + 1, 64));
  Granule& granule = granules_[index];
  const Range around = {index * kGranuleBytes, (index + 1) * kGranuleBytes};
  bool quiet = granule.quiet[Index(use)] == instructions_;
  if (!quiet) {
    quiet = IsQuiet(Space::kUb, around, use, KnownToScalars());
    if (quiet) granule.quiet[Index(use)] = instructions_;
  }
  const bool ordered = (quiet && bytes.end <= around.end && !core_.pipes().stalled()) ||
                       CheckScalar({Region::Of(bytes), bytes, Space::kUb, Pipe::kS, use});

  DefinedBytes& defined = definedness_.in(Space::kUb);
  if (defined.All(around)) granule.defined_in = era_;
  if (use == Use::kWrite) {
    defined.Define(bytes);
  } else if (ordered && !defined.All(bytes)) {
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

void CoreChecker::WarnOfFreshLoad(Range bytes) {
  core_.Warn(Kind::kUninitialized, "reads {}, which nothing has written", DescribeBytes(Space::kGm, bytes));
}

bool CoreChecker::AccessGm(const machine::Placement& placement, Use use, Range allocation) {
  if (pending_load_) Synchronize();
  const Range bytes = placement.bounds;
  const Region region = Region::Of(bytes);
  const Probe probe = {region, bytes, Space::kGm, Pipe::kS, use};
  const Clock& known = ordering_.known(Pipe::kS);
  const bool may_join_record = use == Use::kRead || (!core_.pipes().stalled() && !MayBeInLogs(probe, known));
  if (use == Use::kWrite && may_join_record) Announce(bytes);
  if (!open_records_.empty()) CloseRecords();
  if (may_join_record && TryRecord(placement, use, allocation)) return use == Use::kRead;
  const Clock* fill = cache_.Find(bytes.begin);
  const bool meets_copies = core_.pipes().stalled() || MayBeInLogs(probe, fill != nullptr ? *fill : known);
  const bool ordered = !meets_copies || CheckScalar(probe);
  Origin origin = {core_.site(), placement.allocation, known.view(), (fill != nullptr ? *fill : known).view(),
                   Fetch::kCached};
  const Tick tick = ordering_.now(Pipe::kS);
  const uint64_t block = bytes.begin / kBlockBytes;

  if (use == Use::kWrite) {
    if (fill == nullptr) cache_.Fill({bytes.begin, bytes.begin + 1}, known);
    cache_.Store(Access::Of(region, bytes, origin, tick, Pipe::kS, use));
    if (!may_join_record) Announce(bytes);
    return false;
  }

  if (meets_copies && fill != nullptr && ordered) CheckCachedLoad(probe, *fill);
  origin.fetch = placement.uncached ? Fetch::kUncached : has_cleaned_ ? Fetch::kAfterInvalidation : Fetch::kCached;
  RecordInGm(region, bytes, Pipe::kS, use, origin);
  if (std::exchange(last_loaded_block_, block) != block || fill == nullptr) {
    pending_load_ = {bytes.begin, fill == nullptr ? std::optional(known) : std::nullopt};
  }
  if (placement.maybe_fresh && ordered && FirstFreshStretch(bytes).begin < bytes.end) WarnOfFreshLoad(bytes);
  return false;
}

void CoreChecker::Announce(Range stores_to_gm) {
  // The epoch stays open, so the clean that follows the store is part of what a reader learns.
  const Clock token = ordering_.known(Pipe::kS).Joined(Clock::Only(Pipe::kS, ordering_.now(Pipe::kS)));
  const uint64_t last_block = (stores_to_gm.end - 1) / kBlockBytes;
  if (token != last_posted_token_) {
    last_posted_token_ = token;
    last_posted_ = std::make_shared<const order::View>(ordering_.Export(token));
  } else if (last_block == last_posted_block_ && stores_to_gm.begin / kBlockBytes == last_block) {
    return;
  }
  last_posted_block_ = last_block;
  launch_.signals().Post(stores_to_gm, last_posted_);
}

void CoreChecker::HearOf(Range bytes, std::optional<Clock>& fill) {
  if (!launch_.signals().MayHold(bytes)) return;
  const SignalBoard::Knowledge writers = launch_.signals().Read(bytes);
  if (writers == nullptr || writers == last_posted_) return;
  // Reading back its own flag does not excuse a core from its flags.
  Clock token;
  token.view() = ordering_.Import(Pipe::kS, *writers).view();
  core_.pipes().Learn(token);
  if (fill) ordering_.Join(*fill, token);
}

void CoreChecker::Synchronize() {
  if (!pending_load_) return;
  auto [address, fill] = *std::exchange(pending_load_, std::nullopt);
  HearOf({address, address + 1}, fill);
  if (fill) cache_.Fill({address, address + 1}, *fill);
}

void CoreChecker::CleanCache(Range lines) {
  Synchronize();
  const bool wrote_back = !open_records_.empty() && CloseRecords(lines, ordering_.now(Pipe::kS));
  record_credit_ = std::min<int64_t>(record_credit_, 0);
  has_cleaned_ = true;
  if (cache_.Clean(lines, ordering_.now(Pipe::kS)) || wrote_back) ordering_.Start(Pipe::kS);
}

Range CoreChecker::FreeAround(Range wanted, Range least, Use use) {
  // A search need not name every hazard, so it is repeated on what is left.
  for (Range searched = kNoRange; searched != wanted;) {
    searched = wanted;
    ForEachHazard({Region::Of(searched), searched, Space::kUb, Pipe::kS, use}, KnownToScalars(),
                  [&](const Access& hazard, Range) {
                    if (hazard.bounds.begin < least.begin)
                      wanted.begin = std::max(wanted.begin, std::min(hazard.bounds.end, least.begin));
                    if (hazard.bounds.end > least.end)
                      wanted.end = std::min(wanted.end, std::max(hazard.bounds.begin, least.end));
                  });
  }
  DefinedBytes& defined = definedness_.in(Space::kUb);
  return {defined.All({wanted.begin, least.begin}) ? wanted.begin : least.begin,
          defined.All(wanted) ? wanted.end : defined.FirstHole({least.end, wanted.end}).begin};
}

bool CoreChecker::Clear(int run, Space space, Range ahead, Use use, const machine::Placement& placement) {
  // The load that starts the run has yet to be made, so the board is read again after it.
  const std::optional<PendingLoad> first = pending_load_;
  Synchronize();
  pending_load_ = first;
  if (!open_records_.empty()) CloseRecords();
  const Clock& known = ordering_.known(Pipe::kS);
  Origin origin = {core_.site(), 0, known.view(), known.view(), Fetch::kCached};
  if (space == Space::kUb) {
    if (!IsQuiet(space, ahead, use, KnownToScalars())) return false;
    if (use == Use::kRead && !definedness_.in(space).All(ahead)) return false;
  } else {
    const Clock* fill = cache_.FindForAll(ahead, known);
    const Region region = Region::Of(ahead);
    if (fill == nullptr || (MayBeInLogs({region, ahead, space, Pipe::kS, use}, *fill) &&
                            !IsQuiet(space, ahead, use, fill->Joined(Clock::Only(Pipe::kS, order::kNever))))) {
      return false;
    }
    if (use == Use::kRead && placement.maybe_fresh && FirstFreshStretch(ahead).begin < ahead.end) return false;
    origin.allocation = placement.allocation;
    origin.fill_view = fill->view();
    if (use == Use::kRead && has_cleaned_) origin.fetch = Fetch::kAfterInvalidation;
  }
  runs_[run] = {origin, known, space, use, !CompilerSynchronizes()};
  return true;
}

void CoreChecker::Recount(int run, Range done) {
  const auto& [origin, known, space, use, logged] = runs_[run];
  if (space == Space::kUb) {
    if (use == Use::kRead) return;
    definedness_.in(space).Define(done);
    if (logged) RecordScalarStore(done, origin.site);
    return;
  }
  const Region region = Region::Of(done);
  std::optional<Clock> fill = known;
  if (use == Use::kWrite) {
    cache_.Store(Access::Of(region, done, origin, ordering_.now(Pipe::kS), Pipe::kS, use));
  } else {
    RecordInGm(region, done, Pipe::kS, use, origin);
    HearOf(done, fill);
  }
  cache_.Fill(done, *fill);
}

}  // namespace belay::check
