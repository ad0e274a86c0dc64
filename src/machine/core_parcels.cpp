// A core's two ends of a write into another core's memory; see parcels.h.
#include <cstring>

#include "machine/core.h"

namespace belay::machine {

bool Core::CanSend(Space space, Range bounds) const {
  const Grid& grid = launch_.plan.grid;
  const bool cube = identity_.kind == CoreKind::kCube;
  const uint64_t target = bounds.begin / kSecondUb;
  return soc().arch == Arch::k3510 && id_ < grid.size() && space == (cube ? Space::kUb : Space::kL1) &&
         target < (cube ? grid.vectors : grid.cubes) && bounds.end - target * kSecondUb <= soc().capacity(space);
}

void Core::Send(const Instruction& instruction) {
  const Grid& grid = launch_.plan.grid;
  order::Ordering& ordering = pipes_.ordering();
  const uint32_t member = identity_.kind == CoreKind::kCube ? 1 + instruction.dst.address / kSecondUb : 0;
  const uint32_t receiver = identity_.block * grid.width() + member;
  Parcel parcel = {instruction.dst,
                   {},
                   {id_, instruction.pipe, ordering.now(instruction.pipe)},
                   ordering.Export(ordering.known(instruction.pipe)).Of(receiver),
                   site()};
  parcel.place.address %= kSecondUb;
  instruction.dst.ForEachRun([&, mirror = memory_.base(instruction.dst.space)](Range run) {
    parcel.bytes.insert(parcel.bytes.end(), mirror + run.begin, mirror + run.end);
  });
  launch_.parcels.Post(receiver, std::move(parcel));
}

// The write is logged on a pipe that this kind of core lacks. Whichever pipe hears of the write learns that tick.
order::Clock Core::TakeParcels(const order::View& view) {
  constexpr size_t kRemembered = 256;
  const Pipe carrier = identity_.kind == CoreKind::kCube ? Pipe::kV : Pipe::kFix;
  for (const Parcel& parcel : launch_.parcels.Take(id_, checked() ? &view : nullptr)) {
    const SiteOverride at(*this, parcel.site);
    memory_.Reach(parcel.place.space, parcel.place.end());
    const std::byte* next = parcel.bytes.data();
    parcel.place.ForEachRun([&](Range run) {
      std::memcpy(memory_.base(parcel.place.space) + run.begin, std::exchange(next, next + parcel.place.bytes),
                  parcel.place.bytes);
    });
    if (!checked()) continue;
    if (parcels_taken_.size() == kRemembered)
      parcels_taken_.erase(parcels_taken_.begin(), parcels_taken_.begin() + kRemembered / 2);
    parcels_taken_.emplace_back(parcel.written, pipes_.ordering().Start(carrier));
    observer_->Receive(parcel.place, carrier, parcel.follows);
  }
  order::Clock token;
  for (auto taken = parcels_taken_.rbegin(); taken != parcels_taken_.rend() && token[carrier] == 0; ++taken) {
    if (taken->first.IsIn(view)) token[carrier] = taken->second;
  }
  return token;
}

}  // namespace belay::machine
