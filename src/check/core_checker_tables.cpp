// The core's checker, for accesses all over a table in GM. They share one record, which has a footprint.
//
// The scalar accesses from one place in the code stay in an open record while the core copies nothing to the table and
// neither tells nor learns anything new. Until then it cannot matter when each line was filled, so the cache is told
// only if that changes, or if a copy comes near the stores.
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
  const Range bounds = footprint->bounds();
  Access access = Access::Of(Region::Of(bounds), bounds, origin, tick, pipe, use);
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
  if (HasDirtyLines() || !IsQuiet(Space::kGm, table.bounds, use, known) ||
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

bool CoreChecker::CloseRecords(Range touched, std::optional<Tick> clean_tick) {
  bool wrote_back = false;
  std::erase_if(open_records_, [&](const TableRecord& record) {
    const Table& table = record.table;
    const bool stores = table.use == Use::kWrite;
    if (!((clean_tick || stores) && touched.Meets(table.range)) && record.exports == ordering_.exports() &&
        !HasWritten(table) && table.known.view() == ordering_.known(Pipe::kS).view()) {
      return false;
    }
    const bool cleaned = clean_tick && touched.begin <= table.range.begin && touched.end >= table.range.end;
    if (!cleaned) {
      record.footprint->ForEachRun([&](Range run) {
        cache_.Fill(run, table.known);
        if (stores) cache_.Store(Access::Of(Region::Of(run), run, table.origin, record.tick, Pipe::kS, Use::kWrite));
      });
    }
    if (cleaned || !stores) {
      closed_records_.push_back(SparseAccess(record.footprint, table.origin, record.tick, Pipe::kS, table.use));
      closed_records_.back().clean_tick = stores ? *clean_tick : 0;
      wrote_back |= stores;
    }
    records_of_stores_ -= stores ? 1 : 0;
    record_credit_ = std::min<int64_t>(record_credit_, 0);
    return true;
  });
  return wrote_back;
}

CoreChecker::TableRecord* CoreChecker::FindRecord(const Table& table) {
  const auto found = std::ranges::find_if(open_records_, [&](const TableRecord& open) {
    return open.table.origin == table.origin && open.table.element_bytes == table.element_bytes &&
           open.table.use == table.use;
  });
  return found != open_records_.end() ? &*found : nullptr;
}

void CoreChecker::AddToRecord(const Table& table, TableRecord* record, std::span<const uint32_t> indices) {
  if (record == nullptr) {
    record = &open_records_.emplace_back(
        TableRecord{table, std::make_shared<Footprint>(table.range, table.element_bytes), 0, ordering_.exports()});
    records_of_stores_ += table.use == Use::kWrite ? 1 : 0;
  }
  record->footprint->Add(indices);
  record->tick = ordering_.now(Pipe::kS);
  for (const uint32_t index : indices.first(table.maybe_fresh ? indices.size() : 0)) {
    if (const Range bytes = ElementOf(table.range, table.element_bytes, index); IsFresh(bytes)) {
      const machine::Core::SiteOverride at(core_, table.origin.site);
      WarnOfFreshLoad(bytes);
    }
  }
}

bool CoreChecker::TryRecord(const machine::Placement& placement, Use use, Range allocation) {
  constexpr int64_t kAccessesBeforeFirst = 64;
  constexpr size_t kMostOpen = 16;
  const bool may_open = ++record_credit_ >= kAccessesBeforeFirst && open_records_.size() < kMostOpen;
  if (open_records_.empty() && !may_open) return false;
  const std::optional<uint32_t> index = machine::IndexIn(allocation, placement.bounds);
  if (!index || placement.uncached || core_.pipes().stalled()) return false;
  const order::Clock& known = ordering_.known(Pipe::kS);
  const Table table = {{core_.site(), placement.allocation, known.view(), known.view(),
                        has_cleaned_ && use == Use::kRead ? Fetch::kAfterInvalidation : Fetch::kCached},
                       known,
                       allocation,
                       static_cast<uint32_t>(placement.bounds.end - placement.bounds.begin),
                       use,
                       use == Use::kRead && placement.maybe_fresh};
  TableRecord* record = FindRecord(table);
  if (record == nullptr) {
    if (!may_open) return false;
    // The accesses so far pay for the search of the cache.
    record_credit_ = kAccessesBeforeFirst / 2 - static_cast<int64_t>(cache_.stretches());
    if (HasWritten(table) || !cache_.AllFilledUnder(allocation, known.view())) return false;
  }
  AddToRecord(table, record, {&*index, 1});
  if (use == Use::kWrite) return true;
  pending_load_ = {placement.bounds.begin, std::nullopt};
  last_table_ = table;
  return true;
}

void CoreChecker::Recount(int run, std::span<const uint32_t> looked_up) {
  const Table& table = tables_[run];
  CloseRecords();
  AddToRecord(table, FindRecord(table), looked_up);
  if (!launch_.signals().MayHold(table.range)) return;
  std::optional<order::Clock> fill;
  for (const uint32_t index : looked_up) HearOf(ElementOf(table.range, table.element_bytes, index), fill);
}

}  // namespace belay::check
