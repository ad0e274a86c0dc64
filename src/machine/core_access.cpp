// Every access a core makes passes through here, and none leaves its memory.
#include <link.h>

#include "compute/lookahead.h"
#include "machine/core.h"
#include "machine/scheduler.h"
#include "machine/tracer.h"

namespace belay::machine {

using report::Kind;

namespace {

std::mutex atomic_stores;

// Software barriers read one 32-byte block for each core.
constexpr uint64_t kLargestPoll = 4096;
constexpr uint64_t kLargestSmallCopy = 1024;

// A kernel's constant __gm__ arrays are in GM on the chip, and here among the constants of its program or library.
bool IsConstant(Range bounds) {
  const auto holds = [](dl_phdr_info* module, size_t /*size*/, void* wanted) -> int {
    const Range range = *static_cast<Range*>(wanted);
    return std::any_of(module->dlpi_phdr, module->dlpi_phdr + module->dlpi_phnum, [&](const auto& segment) {
      const uint64_t begin = module->dlpi_addr + segment.p_vaddr;
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 && range.begin >= begin &&
             range.end <= begin + segment.p_memsz;
    });
  };
  return dl_iterate_phdr(holds, &bounds) != 0;
}

// Cores that take turns along an array jump further than the host's processor looks ahead. A wrong guess costs little.
[[gnu::always_inline]] inline void PrefetchNext(const Operand& operand, uint32_t allocation, bool store) {
  constexpr uint64_t kLongestRun = 4096;
  [[gnu::tls_model("initial-exec")]] static thread_local uint64_t last[8];
  const uint64_t step = operand.address - std::exchange(last[(2 * allocation + (store ? 1 : 0)) % 8], operand.address);
  if (operand.count[0] > 1) return;
  if (!store && operand.bytes > kLongestRun && step != 0) {
    compute::lookahead.Expect({operand.address + step, operand.address + step + operand.bytes});
  }
  if (step <= operand.bytes || operand.bytes > kLongestRun) return;
  for (uint64_t at = 0; at < operand.bytes; at += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(operand.address + step + at), 0, 2);
  }
}

// A large store into a large allocation would only push more useful lines out of the host's cache.
[[gnu::always_inline]] inline bool WouldFloodCache(const Operand& dst, std::span<const Allocation> known) {
  constexpr uint64_t kLargeStore = 4096;
  constexpr uint64_t kLargeAllocation = 8 << 20;
  return dst.bytes * dst.count[0] >= kLargeStore && std::ranges::any_of(known, [&](const Allocation& allocation) {
           return allocation.range.Meets({dst.address, dst.address + 1}) &&
                  allocation.range.end - allocation.range.begin >= kLargeAllocation;
         });
}

}  // namespace

[[gnu::always_inline]] inline std::byte* Core::PlaceOnChip(Space space, Range bounds, Use use) {
  if (!memory_.Reach(space, bounds.end)) [[unlikely]] {
    sending_ = use == Use::kWrite && CanSend(space, bounds);
    if (!sending_)
      Fail(Kind::kOutOfBounds, "{} {} bytes {}..{}, but a {} core of {} has {} bytes of it", Verb(use), Name(space),
           bounds.begin, bounds.end - 1, Name(identity_.kind), soc().name, memory_.capacity(space));
  }
  return memory_.base(space) + bounds.begin;
}

// A core that rereads the same few addresses may be waiting for another, which needs this thread to run.
[[gnu::always_inline]] inline void Core::Poll(uint64_t address) {
  constexpr uint64_t kPollsPerTurn = 256;
  constexpr uint64_t kReadsPerTurn = 1 << 16;
  uint64_t& slot = polled_[(address / 4 ^ address / 1024) % polled_.size()];
  idle_polls_ = std::exchange(slot, address) == address ? idle_polls_ + 1 : 0;
  if (++small_reads_ % kReadsPerTurn == 0 || idle_polls_ % kPollsPerTurn == kPollsPerTurn - 1) [[unlikely]] {
    TakeTurn(address);
  }
}

const Allocation& Core::FindAllocation(Range bounds, Use use) {
  const GlobalMemory& memory = GlobalMemory::Instance();
  if (!memory.Owns(bounds.begin) && FindLoan(bounds.begin) == nullptr) {
    // Unit tests and callers through ctypes pass their own arrays, whose ends belay cannot know.
    static constexpr Allocation kHostMemory = {{0, UINT64_MAX}, 0, true};
    const bool is_open = current_loans.empty() && (launch_.plan.host_memory || !memory.ever_used());
    if (is_open || (use == Use::kRead && IsConstant(bounds))) return kHostMemory;
    if (!current_loans.empty()) {
      Fail(Kind::kOutOfBounds, "{} address {:#x}, which is outside every array that was passed", Verb(use),
           bounds.begin);
    }
    Fail(Kind::kOutOfBounds, "{} address {:#x}, which is not memory from aclrtMalloc", Verb(use), bounds.begin);
  }
  const std::optional<Allocation> found = memory.Find(bounds.begin);
  if (!found || found->freed_at <= launch_.plan.work_number) {
    Fail(Kind::kOutOfBounds, "{} GM outside every allocation: before one, far past one, or already freed", Verb(use));
  }
  if (bounds.end > found->range.end) {
    const std::string where = memory.Describe(bounds);
    const uint64_t excess = bounds.end - found->range.end;
    // The slack belongs to nothing, so the kernel can go on to its results. aclrtMalloc itself pads to a whole block.
    const bool in_last_block =
        bounds.end - found->range.begin <= RoundUp(found->range.end - found->range.begin, kBlockBytes);
    const bool may_write = memory.Owns(bounds.begin) && (checked() || in_last_block);
    if ((use != Use::kRead && !may_write) || excess > GlobalMemory::kSlackBytes) {
      Fail(Kind::kOutOfBounds, "{} {}, {} past its end", Verb(use), where, excess);
    } else if (use != Use::kRead || !in_last_block) {
      Error(Kind::kOutOfBounds, "{} {}, {} past its end", Verb(use), where, excess);
    } else {
      Warn(Kind::kOutOfBounds, "reads {}, {} past its end but within its last 32-byte block", where, excess);
    }
  }
  return recent_allocations_[allocation_misses_++ % recent_allocations_.size()] = *found;
}

[[gnu::always_inline]] inline const Allocation* Core::FindRecentAllocation(Range bounds) const {
  const auto* hit = std::ranges::find_if(recent_allocations_, [&](const Allocation& recent) {
    return bounds.begin >= recent.range.begin && bounds.end <= recent.range.end;
  });
  return hit != recent_allocations_.end() ? hit : nullptr;
}

[[gnu::always_inline]] inline const Allocation& Core::PlaceInGm(Use use, Placement& placement) {
  const Allocation* recent = FindRecentAllocation(placement.bounds);
  const Allocation& allocation = recent != nullptr ? *recent : FindAllocation(placement.bounds, use);
  placement.allocation = allocation.number;
  placement.maybe_fresh = !allocation.initialized;
  if (use != Use::kRead) NoteProgress();
  return allocation;
}

[[gnu::always_inline]] inline std::byte* Core::Place(const Operand& operand, Use use, Placement& placement) {
  if (operand.space == Space::kImmediate) return reinterpret_cast<std::byte*>(const_cast<uint64_t*>(&operand.address));
  const Range bounds = operand.bounds();
  placement.bounds = bounds;
  if (operand.space != Space::kGm) return PlaceOnChip(operand.space, bounds, use);
  if (launch_.cancelled.load(std::memory_order_relaxed)) [[unlikely]] {
    Stop();
  }
  PlaceInGm(use, placement);
  if (use == Use::kRead && bounds.end - bounds.begin <= kLargestPoll) Poll(operand.address);
  return reinterpret_cast<std::byte*>(operand.address);
}

[[gnu::always_inline]] inline void Core::Prepare(const Instruction& instruction, Placements& placements,
                                                 compute::Job& job) {
  for (int i = 0; i < instruction.sources; ++i) {
    job.rows.src[i].data = placements.src[i].host = Place(instruction.src[i], Use::kRead, placements.src[i]);
  }
  job.rows.dst = Place(instruction.dst, StoreOf(instruction), placements.dst);
  compute::Plan(instruction, job);
}

[[gnu::always_inline]] inline void Core::Observe(const Instruction& instruction, const Placements& placements,
                                                 const Step* replayed) {
  if (!observer_ || instruction.role == Role::kShortcut) return;
  const bool starts = !instruction.continues && instruction.pipe != Pipe::kS;
  if (starts && pipes_.ordering().Start(instruction.pipe) == order::kNever - 1) [[unlikely]] {
    Fail(Kind::kUnsupported, "is one too many: belay checks 2^31 instructions of a pipe in one launch");
  }
  replayed != nullptr ? observer_->Repeat(instruction, placements, replayed->number)
                      : observer_->Execute(instruction, placements);
}

[[gnu::always_inline]] inline void Core::Perform(const Instruction& instruction, const Placements& placements,
                                                 const compute::Job& job, const Step* replayed) {
  const bool atomic = instruction.atomic != Atomic::kNone;
  if (atomic) [[unlikely]] {
    atomic_lock_ = std::unique_lock(atomic_stores);
  }
  Observe(instruction, placements, replayed);
  if (instruction.op == Op::kCopy && job.kernel != nullptr) {
    if (instruction.src[0].space == Space::kGm) {
      PrefetchNext(instruction.src[0], placements.src[0].allocation, false);
    } else if (instruction.dst.space == Space::kGm) {
      if (WouldFloodCache(instruction.dst, recent_allocations_) && compute::TryStream(job.rows)) return;
      PrefetchNext(instruction.dst, placements.dst.allocation, true);
    }
  }
  compute::Run(instruction, job);
  if (atomic) [[unlikely]] {
    atomic_lock_.unlock();
  }
}

void Core::Execute(const Instruction& instruction) {
  Step* const step = recordings_.recording() ? recordings_.Append(instruction) : nullptr;
  Placements own_placements;
  compute::Job own_job;
  const Instruction& kept = step != nullptr ? step->instruction : instruction;
  Placements& placements = step != nullptr ? step->placements : own_placements;
  compute::Job& job = step != nullptr ? step->job : own_job;
  Prepare(kept, placements, job);
  if (step != nullptr) Classify(*step);
  for (const auto& probe : probes_) probe->Before(kept, job.rows);
  Perform(kept, placements, job);
  for (const auto& probe : probes_) probe->After(kept, job.rows);
  if (tracer() != nullptr && instruction.role != Role::kShortcut) tracer()->Execute(instruction);
  if (std::exchange(sending_, false)) [[unlikely]] {
    recordings_.Spoil();
    Send(instruction);
  }
}

bool Core::TrySparse(const Instruction& instruction, std::span<const uint32_t> indices) {
  recordings_.Spoil();
  if (!MayLoop()) return false;
  Placements placements;
  compute::Job job;
  Prepare(instruction, placements, job);
  if (observer_ && !observer_->TrySparse(instruction, placements, indices)) return false;
  compute::Run(instruction, job);
  return true;
}

void Core::Order(Pipe from, Pipe to) {
  if (Step* step = recordings_.recording() ? recordings_.Append({Op::kCopy, to, {}}) : nullptr) step->after = from;
  from == to ? pipes_.Barrier(to) : pipes_.Order(from, to);
}

void Core::Classify(Step& step) {
  const Instruction& instruction = step.instruction;
  const bool loads = instruction.sources > 0 && instruction.src[0].space == Space::kGm;
  step.kind = loads || instruction.dst.space == Space::kGm ? Step::Kind::kUnusual : Step::Kind::kOnChip;
  if (step.kind == Step::Kind::kOnChip || instruction.op != Op::kCopy || step.job.kernel == nullptr) return;
  const Range bounds = (loads ? step.placements.src[0] : step.placements.dst).bounds;
  const Allocation* allocation = FindRecentAllocation(bounds);
  if (allocation == nullptr || bounds.end - bounds.begin > kLargestSmallCopy) return;
  step.kind = loads ? Step::Kind::kSmallLoad : Step::Kind::kSmallStore;
  step.lowest = allocation->range.begin;
  step.leeway = allocation->range.end - step.lowest - (bounds.end - bounds.begin);
}

[[gnu::noinline]] void Core::ReplayUnusually(Step& step, uint64_t moved) {
  Instruction& instruction = step.instruction;
  if (instruction.dst.bytes == 0) return Order(step.after, instruction.pipe);
  const bool loads = instruction.sources > 0 && instruction.src[0].space == Space::kGm;
  if (Operand& moving = loads ? instruction.src[0] : instruction.dst; moving.space == Space::kGm)
    moving.address += moved;
  if (step.kind == Step::Kind::kInherited) {
    step.placements.memo_generation = step.placements.routine_version = 0;
    Prepare(instruction, step.placements, step.job);
  } else if (loads) {
    step.job.rows.src[0].data = step.placements.src[0].host =
        Place(instruction.src[0], Use::kRead, step.placements.src[0]);
  } else {
    step.job.rows.dst = Place(instruction.dst, StoreOf(instruction), step.placements.dst);
  }
  if (step.kind != Step::Kind::kUnusual) Classify(step);
  Perform(instruction, step.placements, step.job, &step);
}

void Core::Replay(Recordings::Entry& entry, uint64_t gm) {
  const uint64_t moved = gm - std::exchange(entry.gm, gm);
  const bool steady = std::exchange(entry.moved, moved) == moved;
  for (Step& step : recordings_.steps(entry)) {
    // Returns the new address, or null if the copy needs more care.
    const auto move = [&](Operand & operand, Placement & placement) __attribute__((always_inline))->std::byte* {
      constexpr uint64_t kTurnsAhead = 4;
      const uint64_t address = operand.address + moved;
      if (address - step.lowest > step.leeway || launch_.cancelled.load(std::memory_order_relaxed)) return nullptr;
      operand.address = address;
      placement.bounds = {address, placement.bounds.end + moved};
      for (uint64_t at = address; steady && at < placement.bounds.end; at += kCacheLineBytes) {
        __builtin_prefetch(reinterpret_cast<const void*>(at + kTurnsAhead * moved));
      }
      return reinterpret_cast<std::byte*>(address);
    };
    std::byte* place = nullptr;
    if (step.kind == Step::Kind::kSmallLoad && (place = move(step.instruction.src[0], step.placements.src[0]))) {
      step.job.rows.src[0].data = step.placements.src[0].host = place;
      Poll(reinterpret_cast<uint64_t>(place));
    } else if (step.kind == Step::Kind::kSmallStore && (place = move(step.instruction.dst, step.placements.dst))) {
      step.job.rows.dst = place;
      NoteProgress();
    } else if (step.kind != Step::Kind::kOnChip) {
      ReplayUnusually(step, moved);
      continue;
    }
    Observe(step.instruction, step.placements, &step);
    compute::Run(step.instruction, step.job);
  }
}

std::byte* Core::PlaceScalarInUb(Range bounds, Use use) { return PlaceOnChip(Space::kUb, bounds, use); }

Range Core::PlaceScalarInGm(Use use, Placement& placement) {
  const Range allocation = PlaceInGm(use, placement).range;
  if (use == Use::kRead) Poll(placement.bounds.begin);
  return allocation;
}

const std::byte* Core::Peek(const Operand& operand) {
  recordings_.Spoil();
  return PlaceOnChip(operand.space, operand.bounds(), Use::kRead);
}

void Core::CleanCache(Range lines) {
  if (observer_) observer_->CleanCache(lines);
}

void Core::TakeTurn(uint64_t address) {
  pipes_.Drain();
  if (Yield(idle_polls_, {frame_, kernel_frame_})) return;
  if (FailedBeforeHalt()) Stop();
  Fail(Kind::kDeadlock, "polls {}, and no core or stream makes progress",
       GlobalMemory::Instance().Describe({address, address + 1}));
}

}  // namespace belay::machine
