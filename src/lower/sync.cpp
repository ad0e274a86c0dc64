// Flags and barriers, inside a core and between cores.
#include "belay/isa/core.h"
#include "lower/operands.h"

namespace belay {

using lower::Core;
using lower::HasPipe;
using lower::Kind;
using machine::CoreSet;
using machine::Grid;

namespace {

// Whether this core has the flag.
bool CheckFlag(Core& core, Pipe from, Pipe to, int32_t& id) {
  if (from == Pipe::kAll || to == Pipe::kAll) core.Fail(Kind::kFlag, "names PIPE_ALL; a flag joins two single pipes");
  if (static_cast<uint32_t>(id) >= kFlagIds) [[unlikely]] {
    core.Error(Kind::kFlag, "has event id {}; ids are 0..{}", id, kFlagIds - 1);
    id &= kFlagIds - 1;
  }
  return HasPipe(core, from) && HasPipe(core, to);
}

template <auto kAct>
[[gnu::noinline]] void ServeFlag(Call call, Pipe from, Pipe to, int32_t id, machine::Frame entry) {
  Core& core = Core::Enter(call, entry);
  if (CheckFlag(core, from, to, id)) (core.pipes().*kAct)(from, to, id);
}

[[gnu::noinline]] void ServeBarrier(Call call, Pipe pipe, machine::Frame entry) {
  Core& core = Core::Enter(call, entry);
  if (pipe == Pipe::kS) return core.Error(Kind::kOperand, "does not take PIPE_S, which is always in order");
  if (HasPipe(core, pipe)) core.pipes().Barrier(pipe);
}

uint32_t CheckCrossCoreId(Core& core, uint32_t mode, uint32_t id) {
  // In mode 4 the cube core reaches its second vector core at id + 16.
  const uint32_t ids = (mode == 4 && core.identity().kind == CoreKind::kCube ? 2 : 1) * kCrossCoreIds;
  if (id >= ids) core.Error(Kind::kFlag, "has cross-core flag id {}; ids are 0..{}", id, ids - 1);
  return id % ids;
}

machine::Route RouteFor(Core& core, uint32_t mode, uint32_t id) {
  const Grid& grid = core.launch().plan.grid;
  const Identity& self = core.identity();
  const bool cube = self.kind == CoreKind::kCube;
  const CoreSet kin = {self.block, 1, grid.Members(self.kind)};
  const CoreSet others = {self.block, 1, grid.Members(cube ? CoreKind::kVector : CoreKind::kCube)};
  if (mode == 0) return {{0, grid.blocks, kin.members}, {0, grid.blocks, kin.members}, id};
  if (mode == 1 && !cube) return {kin, kin, id};
  if (mode == 2) return {kin, others, id};
  if (mode == 4 && core.soc().arch == Arch::k3510) {
    if (cube) return {kin, {self.block, 1, 2U << id / kCrossCoreIds}, id % kCrossCoreIds};
    return {{self.block, 1, 1U << (grid.cubes + self.sub_block)}, others, id + self.sub_block * kCrossCoreIds};
  }
  core.Fail(Kind::kOperand, "has mode {}, which a {} core of {} does not have", mode, Name(self.kind), core.soc().name);
}

uint32_t MembersOf(const Grid& grid, Parties parties) {
  return (parties != Parties::kVectors ? grid.Members(CoreKind::kCube) : 0) |
         (parties != Parties::kCubes ? grid.Members(CoreKind::kVector) : 0);
}

void Meet(Core& core, const CoreSet& everyone, uint32_t channel) {
  core.pipes().Barrier(Pipe::kAll);
  if ((everyone.members >> core.id() % core.launch().plan.grid.width() & 1) == 0) return;
  core.pipes().Signal(Pipe::kMte3, {everyone, everyone, channel});
  core.pipes().Receive(Pipe::kS, channel);
}

}  // namespace

// A flag that has been used before has passed its checks.
void RaiseFlag(Call call, Pipe from, Pipe to, int32_t id) {
  if (!Core::TrySetFlag(call.name, from, to, id)) [[unlikely]] {
    ServeFlag<&machine::Pipes::SetFlag>(call, from, to, id, machine::ThisFrame());
  }
}

void AwaitFlag(Call call, Pipe from, Pipe to, int32_t id) {
  if (!Core::TryWaitFlag(from, to, id)) [[unlikely]] {
    ServeFlag<&machine::Pipes::WaitFlag>(call, from, to, id, machine::ThisFrame());
  }
}

void Barrier(Call call, Pipe pipe) {
  if (pipe != Pipe::kV || !Core::TryVectorBarrier()) ServeBarrier(call, pipe, machine::ThisFrame());
}

void RaiseCrossCoreFlag(Call call, uint32_t mode, Pipe pipe, uint32_t id) {
  Core& core = Core::Enter(call);
  if (pipe == Pipe::kAll || (pipe == Pipe::kS && core.soc().arch == Arch::k2201)) {
    core.Error(Kind::kOperand, "cannot report from PIPE_{}", Name(pipe));
    pipe = Pipe::kS;
  }
  core.pipes().Signal(pipe, RouteFor(core, mode, CheckCrossCoreId(core, mode, id)));
}

void lower::RingDoorbell(Core& core, uint64_t message) {
  core.pipes().Signal(Pipe::kS, RouteFor(core, message >> 4 & 3, message >> 8 & 15));
}

void AwaitCrossCoreFlag(Call call, uint32_t mode, Pipe pipe, uint32_t id) {
  Core& core = Core::Enter(call);
  const bool stops_issue = core.soc().arch == Arch::k2201 || pipe == Pipe::kAll;
  core.pipes().Receive(stops_issue ? Pipe::kS : pipe, CheckCrossCoreId(core, mode, id));
}

void MeetAll(Call call, Parties parties) {
  Core& core = Core::Enter(call);
  const machine::LaunchPlan& plan = core.launch().plan;
  if (parties == Parties::kAll && (plan.grid.cubes == 0 || plan.grid.vectors == 0) && !plan.plain_call) {
    core.Fail(Kind::kDeadlock, "waits for cube and vector cores, but the kernel is launched on {} cores only",
              Name(core.identity().kind));
  }
  constexpr std::array<uint32_t, 3> kFlagByParties = {14, 11, 13};
  Meet(core, {0, plan.grid.blocks, MembersOf(plan.grid, parties)}, kFlagByParties[Index(parties)]);
}

void MeetAllInSoftware(Call call, Parties parties, const void* counters, const Local& staging, int32_t cores) {
  Core& core = Core::Enter(call);
  if (core.identity().kind == CoreKind::kCube) return;
  const Grid& grid = core.launch().plan.grid;
  const int64_t launched = int64_t{grid.blocks} * grid.vectors;
  if (parties != Parties::kVectors || cores % grid.vectors != 0) {
    core.Fail(Kind::kUnsupported, "in software is in belay only for whole blocks of vector cores");
  }
  if (cores < 0 || cores > launched) core.Fail(Kind::kDeadlock, "waits for {} cores of {}", cores, launched);
  const auto used = static_cast<uint32_t>(cores == 0 ? launched : cores);
  if (core.identity().index() >= used) return;
  lower::CheckUbTensor(core, staging, "workspace");
  // The counters must exist and have been written; belay keeps the count itself.
  core.pipes().Barrier(Pipe::kAll);
  const uint64_t own_counter = reinterpret_cast<uint64_t>(counters) + core.identity().index() * kBlockBytes;
  lower::Pieces pieces(core);
  pieces.Poison(Pipe::kMte2, lower::Bind(core, staging, Region::Of(0, used * kBlockBytes), lower::Use::kWrite));
  pieces.Issue({Op::kCopy, Pipe::kMte2, Operand::In(Space::kUb, Type::kInt32, Region::Of(staging.address, kBlockBytes)),
                Operand::In(Space::kGm, Type::kInt32, Region::Of(own_counter, kBlockBytes))});
  core.pipes().Barrier(Pipe::kAll);
  core.AccessUb(staging.address, sizeof(int32_t), lower::Use::kRead);
  Meet(core, {0, used / grid.vectors, grid.Members(CoreKind::kVector)}, machine::CrossCore::kSoftwareChannel);
}

}  // namespace belay
