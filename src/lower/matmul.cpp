// The Matmul object: which core does the work, which tiles come when, and who waits for whom.
#include "belay/isa/matmul.h"

#include "belay/isa/core.h"
#include "lower/cube_copy.h"
#include "lower/matmul_request.h"

namespace belay {

using lower::Core;
using lower::Kind;
using lower::RegistersOf;
using Request = lower::MatmulRequest;

namespace {

// Whether the object's calls are this core's to make.
bool IsCaller(const Core& core, const MatmulJob& job) {
  const bool on_cube = core.identity().kind == CoreKind::kCube;
  return job.traits->role == MatmulRole::kClient ? !on_cube || core.launch().plan.plain_call : on_cube;
}

// For the calls that hand out one tile or batch at a time.
bool Steps(Core& core, const MatmulJob& job) {
  if (job.traits->role == MatmulRole::kDualMaster || (job.traits->shared && job.traits->role == MatmulRole::kClient)) {
    core.Fail(Kind::kOperand, "is not for enableMixDualMaster, or for IBShare of both A and B; use IterateAll");
  }
  return IsCaller(core, job);
}

// The cores that make a call together meet on the object's own cross-core flags.
class Rendezvous {
 public:
  Rendezvous(Core& core, const MatmulJob& job)
      : core_(core),
        call_(core.call()),
        site_(core.site()),
        dual_(job.traits->role == MatmulRole::kDualMaster),
        flag_(2 * std::max(job.number, 0)) {
    const machine::Grid& grid = core.launch().plan.grid;
    needed_ = dual_ ? grid.cubes != 0 && grid.vectors != 0
                    : job.traits->role == MatmulRole::kClient && job.traits->shared && grid.vectors > 1;
  }

  // Of two vector cores that share A and B, the first asks for both.
  bool works() const { return !needed_ || dual_ || core_.identity().sub_block == 0; }

  void Begin() {
    if (!dual_ || !on_cube()) Raise(Pipe::kMte3, flag_);
    if (!dual_ || on_cube()) Await(flag_);
  }
  void Finish() {
    if (!dual_ || on_cube()) Raise(dual_ ? Pipe::kFix : Pipe::kMte3, flag_ + 1);
  }
  void AwaitFinish() {
    if (!dual_ || !on_cube()) Await(flag_ + 1);
  }

 private:
  bool on_cube() const { return core_.identity().kind == CoreKind::kCube; }
  void Raise(Pipe pipe, uint32_t id) {
    const Core::SiteOverride kept(core_, site_);
    if (needed_) RaiseCrossCoreFlag(call_, dual_ ? 2 : 1, pipe, id);
  }
  void Await(uint32_t id) {
    const Core::SiteOverride kept(core_, site_);
    if (needed_) AwaitCrossCoreFlag(call_, dual_ ? 2 : 1, Pipe::kS, id);
  }

  Core& core_;
  const Call call_;
  const report::Site* site_;
  const bool dual_;
  const uint32_t flag_;
  bool needed_;
};

void CheckTiling(Core& core, const MatmulJob& job) {
  const TCubeTiling& tiling = job.tiling;
  const MatmulTraits& traits = *job.traits;
  if (std::min({tiling.baseM, tiling.baseN, tiling.baseK}) <= 0) {
    core.Fail(Kind::kOperand, "has a tiling with baseM {}, baseN {}, baseK {}", tiling.baseM, tiling.baseN,
              tiling.baseK);
  }
  const Type type = traits.a.type;
  const uint64_t m = RoundUp<uint64_t>(tiling.baseM, kFractalRows);
  const uint64_t n = RoundUp<uint64_t>(tiling.baseN, kFractalRows);
  const uint64_t k_bytes = RoundUp(uint64_t{SizeOf(type)} * tiling.baseK / ValuesPerElement(type), kBlockBytes);
  for (const auto& [space, bytes] : {std::pair(Space::kL0a, m * k_bytes),
                                     {Space::kL0b, n * k_bytes / (traits.sparse ? 2 : 1)},
                                     {Space::kL0c, m * n * sizeof(float)}}) {
    if (bytes > core.soc().capacity(space)) {
      core.Fail(Kind::kCapacity, "has a base tile that needs {} bytes of {}, which has {}", bytes, Name(space),
                core.soc().capacity(space));
    }
  }
}

const void* WorkspaceAt(Core& core, const MatmulJob& job) {
  if (job.workspace == nullptr) core.Fail(Kind::kOperand, "needs a workspace; call SetWorkspace first");
  return static_cast<const std::byte*>(job.workspace) + job.workspace_used * SizeOf(job.traits->c.type);
}

// Computes the next step that is not skipped. With partial output a step is one of a tile's steps along k.
bool Advance(Request& request, MatmulJob& job, bool accumulate, const Local* sums) {
  const uint32_t parts = job.traits->partial_output ? request.depth_steps() : 1;
  while (job.next_step < request.tiles() * parts && request.Skips(job.next_step / parts)) ++job.next_step;
  if (job.next_step >= request.tiles() * parts) return false;
  const auto first = static_cast<uint32_t>(job.next_step % parts);
  request.Multiply(job.next_step++ / parts, first, job.traits->partial_output ? first + 1 : request.depth_steps(),
                   accumulate, sums);
  return true;
}

// Makes sure that L0C holds the tile that GetTensorC is to take.
void Hold(Core& core, Request& request, MatmulJob& job) {
  if (job.runs_ahead && !Advance(request, job, false, nullptr))
    core.Fail(Kind::kOperand, "asks for a tile after the last");
  if (job.held_tile < 0 || job.held_tile >= request.tiles()) core.Fail(Kind::kOperand, "is called before Iterate");
}

}  // namespace

bool MatmulRegister(Call call, MatmulRole role) {
  Core& core = Core::Enter(call);
  if (role != MatmulRole::kClient) return true;
  const machine::LaunchPlan& plan = core.launch().plan;
  if (core.identity().kind == CoreKind::kCube && plan.plain_call) return true;
  if (!plan.plain_call && (plan.grid.cubes == 0 || plan.grid.vectors == 0)) {
    core.Fail(Kind::kDeadlock,
              "needs cube and vector cores, and this kernel is launched on {} cores only; for cube cores alone, define "
              "ASCENDC_CUBE_ONLY",
              Name(core.identity().kind));
  }
  return RegistersOf(core).cube.drives_cube = core.identity().kind == CoreKind::kVector;
}

void MatmulInit(Call call, MatmulJob& job, const TCubeTiling* given, const TCubeTiling* fixed) {
  Core& core = Core::Enter(call);
  if (given == nullptr && fixed == nullptr) return;
  job.tiling = given != nullptr ? *given : TCubeTiling();
  if (fixed != nullptr) {
#define BELAY_FIELD(name) job.tiling.name = fixed->name != -1 ? fixed->name : job.tiling.name;
    BELAY_CUBE_TILING_FIELDS(BELAY_FIELD)
#undef BELAY_FIELD
  }
  job.c_columns = 0;
  job.next_step = 0;
  if (job.number < 0) job.number = RegistersOf(core).cube.matmul_objects++;
  if (!IsCaller(core, job)) return;
  CheckTiling(core, job);
  const auto bytes = static_cast<uint32_t>(RoundUp(job.tiling.baseM, kFractalRows) *
                                           RoundUp(job.tiling.baseN, kFractalRows) * sizeof(float));
  if (job.traits->c_in_l0c || bytes <= job.l0c_bytes) return;
  // Objects that do not fit side by side share L0C, as they do on the chip.
  uint32_t& top = RegistersOf(lower::CubeFor(core)).reserved[Index(Space::kL0c)];
  job.l0c_address = top + bytes <= core.soc().capacity(Space::kL0c) ? std::exchange(top, top + bytes) : 0;
  job.l0c_bytes = bytes;
}

bool MatmulIterate(Call call, MatmulJob& job, bool accumulate, bool waits, const Local* sums) {
  Core& core = Core::Enter(call);
  if (!Steps(core, job)) return false;
  if ((sums != nullptr) != job.traits->c_in_l0c) {
    core.Fail(Kind::kOperand, "takes a tensor in L0C if C's position is CO1, and only then");
  }
  Request request(core, job);
  job.runs_ahead = !waits && core.identity().kind == CoreKind::kVector;
  if (job.runs_ahead) {
    job.next_step = 0;
    job.workspace_used = 0;
    return request.tiles() > 0;
  }
  const bool advanced = Advance(request, job, accumulate, sums);
  request.Reply(Pipe::kM);
  return advanced;
}

void MatmulTake(Call call, MatmulJob& job, const MatmulOutput* outputs, int count) {
  Core& core = Core::Enter(call);
  if (!Steps(core, job)) return;
  Request request(core, job, job.runs_ahead);
  Hold(core, request, job);
  for (const MatmulOutput& output : std::span(outputs, count)) {
    // A tile that was computed ahead comes to UB as it lies in the workspace.
    const bool buffered = job.runs_ahead && output.to.local != nullptr;
    if (buffered) WorkspaceAt(core, job);
    request.WriteOut(output, output.sequential || buffered ? std::optional(0) : std::nullopt);
    if (buffered) job.workspace_used += request.PackedSize(job.held_tile);
    if (output.waits) request.Reply(Pipe::kFix);
  }
}

const void* MatmulTakeInWorkspace(Call call, MatmulJob& job) {
  Core& core = Core::Enter(call);
  if (!Steps(core, job)) return job.workspace;
  Request request(core, job, job.runs_ahead);
  Hold(core, request, job);
  const void* place = WorkspaceAt(core, job);
  request.WriteOut({{nullptr, place, job.traits->c.type}, 0, true, true}, 0);
  job.workspace_used += request.PackedSize(job.held_tile);
  request.Reply(Pipe::kFix);
  return place;
}

void MatmulIterateAll(Call call, MatmulJob& job, const MatmulOutput& output, bool computes) {
  Core& core = Core::Enter(call);
  if (job.traits->partial_output) core.Fail(Kind::kOperand, "is not for isPartialOutput; use Iterate");
  Rendezvous rendezvous(core, job);
  rendezvous.Begin();
  if (computes && IsCaller(core, job) && rendezvous.works()) {
    Request request(core, job);
    job.runs_ahead = false;
    uint64_t packed = 0;
    for (int64_t index = 0; index < request.tiles(); ++index) {
      if (request.Skips(index)) continue;
      request.Multiply(index, false);
      request.WriteOut(output, output.sequential ? std::optional(packed) : std::nullopt);
      packed += request.PackedSize(index);
    }
    if (output.waits || job.traits->shared) request.Reply(Pipe::kFix);
  }
  rendezvous.Finish();
  job.awaits_peers = !output.waits;
  if (output.waits) rendezvous.AwaitFinish();
}

void MatmulIterateBatch(Call call, MatmulJob& job, const MatmulOutput& output, const MatmulBatch& batch) {
  Core& core = Core::Enter(call);
  if (!Steps(core, job)) return;
  const MatmulTraits& traits = *job.traits;
  const uint64_t products = std::max(batch.a_matrices, batch.b_matrices);
  if (traits.a.layout == BatchLayout::kNone) core.Fail(Kind::kOperand, "needs MatmulTypes that have a LayoutMode");
  if (std::min(batch.a_matrices, batch.b_matrices) == 0 || products % batch.a_matrices != 0 ||
      products % batch.b_matrices != 0) {
    core.Fail(Kind::kOperand, "has batches of {} and {}; one must be a multiple of the other", batch.a_matrices,
              batch.b_matrices);
  }
  // If C has no G axis, the products of a group are summed.
  const TCubeTiling& tiling = job.tiling;
  const uint64_t summed = traits.c.layout != BatchLayout::kNormal && tiling.CLayoutInfoG == 1
                              ? std::clamp<int64_t>(std::max(tiling.ALayoutInfoG, tiling.BLayoutInfoG), 1, products)
                              : 1;
  MatmulOutput to = output;
  job.workspace_used = 0;
  job.runs_ahead = false;
  if (to.to.local == nullptr && to.to.global == nullptr) to.to.global = WorkspaceAt(core, job);
  Request request(core, job);
  uint64_t packed = 0;
  for (uint64_t first = 0; first < batch.loops * products; first += summed) {
    for (int64_t index = 0; index < request.tiles(); ++index) {
      for (uint64_t i = first; i < first + summed; ++i) {
        if (index == 0 || summed > 1) {
          request.Select({i / (products / batch.a_matrices), i / (products / batch.b_matrices), i / summed,
                          batch.a_stride, batch.b_stride});
        }
        request.Multiply(index, batch.accumulates || i > first);
      }
      request.WriteOut(to, to.sequential && to.to.local == nullptr ? std::optional(packed) : std::nullopt);
      packed += request.PackedSize(index);
    }
  }
  if (to.waits) request.Reply(Pipe::kFix);
}

const void* MatmulTakeBatch(Call call, MatmulJob& job, uint32_t matrices, const Local* dst) {
  Core& core = Core::Enter(call);
  if (!Steps(core, job)) return job.workspace;
  const Type type = job.traits->c.type;
  const void* place = WorkspaceAt(core, job);
  const uint64_t width = RoundUp(job.tiling.singleCoreN, job.traits->c_aligned_rows ? lower::BlockElements(type) : 1);
  const uint64_t elements = uint64_t{matrices} * job.tiling.singleCoreM * width;
  job.workspace_used += elements;
  lower::Hand(lower::CubeFor(core), Pipe::kFix, core);
  if (dst == nullptr) return place;
  lower::CheckUbTensor(core, *dst, "destination");
  const uint64_t bytes = elements * SizeOf(type);
  core.pipes().Order(Pipe::kV, Pipe::kMte2);
  core.Issue({Op::kCopy, Pipe::kMte2, lower::Bind(core, *dst, Region::Of(0, bytes), lower::Use::kWrite),
              Operand::In(Space::kGm, type, Region::Of(reinterpret_cast<uint64_t>(place), bytes))});
  core.pipes().Order(Pipe::kMte2, Pipe::kS);
  return place;
}

void MatmulWait(Call call, MatmulJob& job) {
  Core& core = Core::Enter(call);
  if (std::exchange(job.awaits_peers, false)) Rendezvous(core, job).AwaitFinish();
  if (!IsCaller(core, job) || core.identity().kind == CoreKind::kCube) return;
  lower::Hand(core.Deputy(), Pipe::kFix, core);
  core.pipes().Order(Pipe::kMte2, Pipe::kV);
}

}  // namespace belay
