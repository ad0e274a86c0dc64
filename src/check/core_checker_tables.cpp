// The core's checker, for accesses all over a table in GM. They share one record, which has a footprint.
//
// Scalar loads count as lookups while the core has not written the table and learns nothing new of other cores. Until
// then it cannot matter when each line was filled, so the cache is told only if that changes.
#include "check/core_checker.h"
#include "check/launch_checker.h"

namespace belay::check {
namespace {

Range ElementOf(Range table, uint32_t bytes, uint32_t index) {
  const uint64_t begin = table.begin + uint64_t{index} * bytes;
  return {begin, begin + bytes};
}

bool IsFresh(Range element) {
  // One byte of it shows that nearly every element is not.
  const uint8_t first = *reinterpret_cast<const uint8_t*>(element.begin);
  return first == static_cast<uint8_t>(kPoisonWord >> element.begin % 2 * 8) &&
         FirstFreshStretch(element).begin < element.end;
}

Access SparseAccess(std::shared_ptr<const Footprint> footprint, const Origin& origin, Tick tick, Pipe pipe, Use use) {
  Access access = Access::Of(Region::Of(footprint->table()), footprint->table(), origin, tick, pipe, use);
  access.footprint = std::move(footprint);
  return access;
}

}  // namespace

bool CoreChecker::TrySparse(const Instruction& instruction, const machine::Placements& placements,
                            std::span<const uint32_t> indices) {
  Synchronize();
  const Pipe pipe = instruction.pipe;
  const Use use = instruction.dst.space == Space::kGm ? Use::kWrite : Use::kRead;
  const machine::Placement& table = use == Use::kWrite ? placements.dst : placements.src[0];
  const uint32_t bytes = SizeOf(instruction.dst.type);
  const order::Clock known = KnownTo(instruction);
  const auto fresh = [&](uint32_t index) { return IsFresh(ElementOf(table.bounds, bytes, index)); };
  if (cache_.HasDirtyLines() || !IsQuiet(Space::kGm, table.bounds, use, known) ||
      (use == Use::kWrite ? !definedness_.in(instruction.src[0].space).All(placements.src[0].bounds)
                          : table.maybe_fresh && std::ranges::any_of(indices, fresh))) {
    return false;
  }
  auto footprint = std::make_shared<Footprint>(table.bounds, bytes);
  footprint->Add(indices);
  const Origin origin = {core_.site(), table.allocation, known.view(), known.view(), Fetch::kCached};
  LogInGm(table.bounds, table.allocation, pipe, use)
      .StartSeries(SparseAccess(std::move(footprint), origin, ordering_.now(pipe), pipe, use));
  return true;
}

bool CoreChecker::HasWritten(const Table& table) const {
  // Lent arrays may overlap, so their numbers prove nothing.
  return written_in_gm_.Meets(table.range) &&
         ((written_allocations_ >> table.origin.allocation % 64 & 1) != 0 || !machine::current_loans.empty());
}

void CoreChecker::CloseLookups(Range cleaned) {
  std::erase_if(lookups_, [&](const Lookups& open) {
    const auto& [table, footprint, tick, exports] = open;
    if (!cleaned.Meets(table.range) && exports == ordering_.exports() && !HasWritten(table) &&
        table.known.view() == ordering_.known(Pipe::kS).view()) {
      return false;
    }
    if (cleaned.begin > table.range.begin || cleaned.end < table.range.end) {
      footprint->ForEachRun([&](Range run) { cache_.Fill(run, open.table.known); });
    }
    closed_lookups_.push_back(SparseAccess(footprint, table.origin, tick, Pipe::kS, Use::kRead));
    lookup_credit_ = std::min<int64_t>(lookup_credit_, 0);
    return true;
  });
}

CoreChecker::Lookups* CoreChecker::FindLookups(const Table& table) {
  const auto found = std::ranges::find_if(lookups_, [&](const Lookups& open) {
    return open.table.origin == table.origin && open.table.element_bytes == table.element_bytes;
  });
  return found != lookups_.end() ? &*found : nullptr;
}

void CoreChecker::NoteLookups(const Table& table, Lookups* lookups, std::span<const uint32_t> indices) {
  if (lookups == nullptr) {
    lookups = &lookups_.emplace_back(
        Lookups{table, std::make_shared<Footprint>(table.range, table.element_bytes), 0, ordering_.exports()});
  }
  lookups->footprint->Add(indices);
  lookups->tick = ordering_.now(Pipe::kS);
  for (const uint32_t index : indices.first(table.maybe_fresh ? indices.size() : 0)) {
    if (const Range bytes = ElementOf(table.range, table.element_bytes, index); IsFresh(bytes)) {
      const machine::Core::SiteOverride at(core_, table.origin.site);
      WarnOfFreshLoad(bytes);
    }
  }
}

bool CoreChecker::TryLookup(const machine::Placement& placement, Range allocation) {
  constexpr int64_t kLoadsBeforeFirst = 64;
  constexpr size_t kMostOpen = 16;
  const bool may_open = ++lookup_credit_ >= kLoadsBeforeFirst && lookups_.size() < kMostOpen;
  if (lookups_.empty() && !may_open) return false;
  const std::optional<uint32_t> index = machine::IndexIn(allocation, placement.bounds);
  if (!index || placement.uncached || core_.pipes().stalled()) return false;
  const order::Clock& known = ordering_.known(Pipe::kS);
  const Table table = {{core_.site(), placement.allocation, known.view(), known.view(),
                        has_cleaned_ ? Fetch::kAfterInvalidation : Fetch::kCached},
                       known,
                       allocation,
                       static_cast<uint32_t>(placement.bounds.end - placement.bounds.begin),
                       placement.maybe_fresh};
  Lookups* lookups = FindLookups(table);
  if (lookups == nullptr) {
    if (!may_open) return false;
    // The loads so far pay for the search of the cache.
    lookup_credit_ = kLoadsBeforeFirst / 2 - static_cast<int64_t>(cache_.stretches());
    if (HasWritten(table) || !cache_.AllFilledUnder(allocation, known.view())) return false;
  }
  NoteLookups(table, lookups, {&*index, 1});
  pending_load_ = {placement.bounds.begin, std::nullopt};
  last_table_ = table;
  return true;
}

void CoreChecker::Recount(int run, std::span<const uint32_t> looked_up) {
  const Table& table = tables_[run];
  CloseLookups(kNoRange);
  NoteLookups(table, FindLookups(table), looked_up);
  if (!launch_.signals().MayHold(table.range)) return;
  std::optional<order::Clock> fill;
  for (const uint32_t index : looked_up) HearOf(ElementOf(table.range, table.element_bytes, index), fill);
}

}  // namespace belay::check
