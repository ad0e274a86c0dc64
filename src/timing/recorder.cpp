#include "timing/recorder.h"

#include <cmath>

namespace belay::timing {
namespace {

using machine::Round;
using machine::Use;

constexpr uint64_t kLargestSignal = 64;
constexpr size_t kMostBuffers = 1024;

bool IsAmong(const char* name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

uint32_t Whole(double cycles) {
  return static_cast<uint32_t>(std::min<double>(std::ceil(cycles), Event::kLargestAmount));
}

bool IsSmall(const Operand& operand) {
  return operand.space == Space::kGm && operand.end() - operand.address <= kLargestSignal;
}

}  // namespace

Recorder::Recorder(Recording& recording, machine::Core& core)
    : recording_(recording),
      core_(core),
      kind_(core.identity().kind),
      auto_sync_(core.launch().plan.auto_sync && kind_ == CoreKind::kVector),
      tape_(recording.store, recording.tapes[core.id()]),
      cost_(recording.chip) {}

Recorder::~Recorder() {
  muted_ = false;
  Begin();
  tape_.Flush();
  const SyncAudit::Calls needed = auditable_ ? audit_.Needed() : ~SyncAudit::Calls();
  const std::lock_guard lock(recording_.mutex);
  for (const auto& [site, caller] : callers_) {
    SiteFacts& facts = recording_.sites[caller.id];
    facts.coarse |= caller.facts.coarse;
    facts.conflict_cycles += caller.facts.conflict_cycles;
    facts.conflict = std::max(facts.conflict, caller.facts.conflict);
    facts.precedes_work |= caller.instructions_before < instructions_;
    facts.audited |= caller.facts.audited;
    facts.needed |= caller.facts.needed || caller.bit == 0 || (needed & caller.bit) != 0;
    if (caller.facts.set_by) facts.set_by = caller.facts.set_by;
  }
  for (const Lone& lone : lones_) {
    if (lone.fills > 1) recording_.lone_buffers.insert(lone.buffer);
  }
  recording_.buffers.merge(buffers_);
  recording_.operations[Index(kind_)] += operations_;
  recording_.product_cycles += product_cycles_;
}

Recorder::Caller& Recorder::CurrentCaller() {
  const report::Site* site = core_.site();
  Caller*& recent = recent_callers_[reinterpret_cast<uintptr_t>(site) * 0x9e3779b97f4a7c15 >> 58];
  if (recent != nullptr && recent->facts.site == site) [[likely]] {
    return *recent;
  }
  const auto [entry, fresh] = callers_.try_emplace(site);
  Caller& caller = *(recent = &entry->second);
  if (!fresh) return caller;
  caller.facts = {site, kind_};
  caller.instructions_before = instructions_;
  caller.id = recording_.Intern(site, kind_);
  const char* name = site->call.name;
  caller.queues = IsAmong(name, {"AllocTensor", "EnQue", "DeQue", "FreeTensor"});
  caller.facts.audited = IsAmong(name, {"SetFlag", "WaitFlag", "PipeBarrier", "set_flag", "wait_flag", "pipe_barrier"});
  if (caller.facts.audited && audited_calls_ < 64) caller.bit = SyncAudit::Calls{1} << audited_calls_++;
  return caller;
}

bool Recorder::Begin() {
  // The audit cannot vouch for work that it does not see.
  if (muted_) return auditable_ = false;
  if (open_ != nullptr) CloseInstruction();
  if (!accessing_.empty()) CloseAccesses();
  if (poll_is_open_) FinishPoll();
  return true;
}

void Recorder::CloseInstruction() {
  constexpr uint64_t kPerReport = 1 << 10;
  Caller& caller = *std::exchange(open_, nullptr);
  if (++instructions_ % kPerReport == 0) recording_.progress.Recorded(kPerReport);
  caller.facts.coarse |= cost_.composite;
  operations_ += cost_.operations;
  if (open_pipe_ == Pipe::kM) product_cycles_ += cost_.cycles();
  if (cost_.conflict_cycles > 0) {
    caller.facts.conflict_cycles += cost_.conflict_cycles;
    caller.facts.conflict = std::max(caller.facts.conflict, cost_.conflict);
  }
  if (cost_.transfers.empty()) {
    if (cost_.cycles() > 0)
      tape_.Add({Action::kWork, open_pipe_, fenced_ ? kFenced : uint8_t{0}, caller.id, Whole(cost_.cycles())});
    return;
  }
  const Rows& first = cost_.transfers.front();
  uint8_t detail = (cost_.stores ? kStore : 0) | (Bypasses(first.address, cost_.stores) ? kBypass : 0);
  uint32_t least = Whole(cost_.cycles());
  for (const Rows& rows : cost_.transfers) {
    tape_.Add({Action::kTransfer, open_pipe_, detail, caller.id, std::exchange(least, 0)}, rows);
    detail |= kContinues;
  }
  if (cost_.stores && first.count == 1 && first.bytes <= kLargestSignal) Post(open_pipe_, caller.id, first.address);
}

void Recorder::CloseAccesses() {
  for (Caller* caller : accessing_) {
    tape_.Add({Action::kScalar, Pipe::kS, Index(Chore::kAccess), caller->id, std::exchange(caller->accesses, 0)});
  }
  accessing_.clear();
  granules_ = {};
}

void Recorder::Repeat(uint32_t repeats, std::span<const Strided> operands) {
  next_ = {core_.site(), repeats, BankingOf(operands)};
}

void Recorder::Execute(const Instruction& instruction) {
  if (!instruction.continues || open_ == nullptr || instruction.pipe != open_pipe_ || muted_) {
    if (!Begin()) return;
    Caller& caller = CurrentCaller();
    if (instruction.sources > 0 && IsSmall(instruction.src[0])) {
      StartPoll(caller, instruction.src[0].address, true);
    } else {
      poll_ = {};
    }
    open_ = &caller;
    open_pipe_ = instruction.pipe;
    fenced_ = false;
    cost_.Start(std::exchange(next_.site, nullptr) == caller.facts.site ? next_.repeats : 0, next_.banking);
    audit_.Start(instruction.pipe);
  }
  cost_.Add(instruction);
  FollowOperands(instruction);
}

void Recorder::FollowOperands(const Instruction& instruction) {
  const Pipe pipe = instruction.pipe;
  order::Clock earlier;
  const auto touch = [&](const Operand& operand, Use use) {
    if (operand.space == Space::kLatch || operand.space == Space::kImmediate) return;
    earlier.Join(audit_.Touch(pipe, operand.space, operand.bounds(), use));
  };
  touch(instruction.dst, Use::kWrite);
  for (const Operand& src : instruction.reads()) touch(src, Use::kRead);

  const bool automatic = pipe == Pipe::kV && (CompilerSynchronizes() || core_.soc().arch == Arch::k3510);
  if (automatic && earlier[pipe] > fenced_through_) {
    fenced_ = true;
    fenced_through_ = audit_.now(pipe) - 1;
  }
  if (automatic || instruction.in_order || pipe == Pipe::kS) earlier[pipe] = 0;
  audit_.Rely(pipe, earlier);
  if (instruction.dst.space < Space::kLatch && instruction.op != Op::kPoison) NoteWrite(instruction.dst, pipe);
}

void Recorder::NoteWrite(const Operand& dst, Pipe pipe) {
  const Range bounds = dst.bounds();
  for (Lone& lone : lones_) {
    const Buffers& place = lone.buffer.place;
    if (place.space != dst.space || bounds.begin != place.begin) continue;
    if (lone.fills == 0) lone.buffer.writer = pipe;
    lone.fills += lone.buffer.writer == pipe ? 1 : 0;
  }
  if (core_.identity().block != 0 || buffers_.size() >= kMostBuffers) return;
  if (std::exchange(open_->written, bounds) == bounds) return;
  buffers_.insert(
      {open_->id, dst.space, static_cast<uint32_t>(bounds.begin), static_cast<uint32_t>(bounds.end - bounds.begin), 0});
}

void Recorder::Access(Space space, Range bytes, Use use) {
  constexpr uint32_t kLongestRun = 1 << 20;
  if (muted_) return;
  Caller& caller = CurrentCaller();
  if (open_ != nullptr || poll_is_open_ || caller.accesses == kLongestRun) Begin();
  if (space == Space::kUb) {
    const uint64_t granule = bytes.begin / machine::kGranuleBytes;
    const uint64_t key = 2 * granule + (use == Use::kRead ? 1 : 2);
    if (std::exchange(granules_[key * 0x9e3779b97f4a7c15 >> 60], key) != key) {
      AwaitScalarOperand(space, {granule * machine::kGranuleBytes, (granule + 1) * machine::kGranuleBytes}, use);
    }
    ++poll_.loads;
  } else {
    if (use == Use::kRead) StartPoll(caller, bytes.begin, false);
    AwaitScalarOperand(space, bytes, use);
    const uint64_t line = bytes.begin / kCacheLineBytes;
    const auto tag = static_cast<uint32_t>(line / cached_lines_.size()) + 1;
    if (std::exchange(cached_lines_[line % cached_lines_.size()], tag) != tag) {
      tape_.Add({Action::kScalar, Pipe::kS, Index(Chore::kCacheMiss), caller.id, 1});
    }
    if (use != Use::kRead && std::exchange(last_posted_, line) != line) Post(Pipe::kS, caller.id, bytes.begin);
  }
  if (use != Use::kRead) poll_ = {};
  if (caller.accesses++ == 0) accessing_.push_back(&caller);
}

void Recorder::AwaitScalarOperand(Space space, Range bytes, Use use) {
  audit_.Start(Pipe::kS);
  order::Clock earlier = audit_.Touch(Pipe::kS, space, bytes, use);
  earlier[Pipe::kS] = 0;
  audit_.Rely(Pipe::kS, earlier);
  // The checker adds the compiler's waits, if it is there.
  if (core_.checked() || !CompilerSynchronizes()) return;
  for (const Pipe pipe : {Pipe::kV, Pipe::kMte2, Pipe::kMte3}) {
    if (earlier[pipe] <= audit_.KnownToScalars(pipe)) continue;
    Set(pipe, Pipe::kS, kFlagIds);
    Wait(pipe, Pipe::kS, kFlagIds);
  }
}

void Recorder::Post(Pipe pipe, SiteId site, uint64_t address) {
  const Round round = {NewRound(), 1, 0};
  audit_.Export(pipe);
  tape_.Add({Action::kSignal, pipe, kThroughGm, site}, round);
  recording_.Post(address, round.number);
}

// How often a poll turns depends on the host's schedule, so each turn replaces the last.
void Recorder::StartPoll(const Caller& caller, uint64_t address, bool through_ub) {
  constexpr uint32_t kMostLoads = 8;
  const bool again = poll_.caller == &caller && poll_.address == address &&
                     (through_ub ? poll_.loads > 0 && poll_.loads <= kMostLoads : poll_.loads == 0);
  if (again) {
    CloseAccesses();
    tape_.Rewind(poll_.position);
  }
  poll_ = {&caller, address, tape_.position()};
  poll_is_open_ = true;
}

// By now the read has happened, so the store that it saw is known.
void Recorder::FinishPoll() {
  poll_is_open_ = false;
  const std::optional<uint64_t> number = poll_.caller != nullptr ? recording_.FindPost(poll_.address) : std::nullopt;
  if (!number || *number >> 40 == core_.id() + 1) return;
  tape_.Add({Action::kReceive, Pipe::kS, kThroughGm, poll_.caller->id}, Round{*number, 1, 0});
  const std::lock_guard lock(recording_.mutex);
  recording_.posts_read.insert(*number);
}

void Recorder::Step(machine::LibraryStep step) {
  if (!Begin()) return;
  Assume();
  const Chore chore = step == machine::LibraryStep::kMatmul ? Chore::kMatmulStep : Chore::kConstantMatmulStep;
  tape_.Add({Action::kScalar, Pipe::kS, static_cast<uint8_t>(chore), CurrentCaller().id, 1});
}

uint32_t Recorder::FlagNumber(Pipe from, Pipe to, uint32_t id) {
  uint16_t& number = flag_numbers_[(Index(from) * kPipes + Index(to)) * kIds + id];
  if (number == 0) {
    setters_.push_back(nullptr);
    number = tape_.AddFlag() + 1;
  }
  return number - 1;
}

void Recorder::Set(Pipe from, Pipe to, uint32_t id) {
  if (!Begin()) return;
  Caller& caller = CurrentCaller();
  const uint32_t number = FlagNumber(from, to, id);
  setters_[number] = &caller;
  // The manual asks for flags from the scalar unit even where only a loaded value is passed on.
  caller.facts.needed |= from == Pipe::kS;
  audit_.Set(from, number, from == Pipe::kS ? 0 : caller.bit);
  tape_.Add({Action::kSet, from, caller.queues ? kFromQueue : uint8_t{0}, caller.id, number});
}

void Recorder::Await(Action action, Pipe from, Pipe to, uint32_t id) {
  if (!Begin()) return;
  const uint32_t number = FlagNumber(from, to, id);
  const Caller* setter = std::exchange(setters_[number], nullptr);
  Caller& caller = CurrentCaller();
  caller.facts.needed |= setter == nullptr;
  if (setter == nullptr) return;
  caller.facts.set_by = setter->id;
  audit_.Wait(to, number, caller.bit);
  tape_.Add({action, to, caller.queues ? kFromQueue : uint8_t{0}, caller.id, number});
}

void Recorder::Barrier(Pipe pipe) {
  if (!Begin()) return;
  Caller& caller = CurrentCaller();
  if (pipe == Pipe::kV || pipe == Pipe::kAll) fenced_through_ = audit_.now(Pipe::kV);
  // Were it gone, the compiler would put it back wherever it is needed.
  caller.facts.needed |= pipe == Pipe::kV && CompilerSynchronizes();
  audit_.Barrier(pipe, caller.bit);
  tape_.Add({Action::kBarrier, pipe, 0, caller.id});
}

void Recorder::Signal(Pipe pipe, const Round& round) {
  if (!Begin()) return;
  poll_ = {};
  audit_.Export(pipe);
  tape_.Add({Action::kSignal, pipe, 0, CurrentCaller().id}, round);
}

void Recorder::Receive(Pipe pipe, const Round& round) {
  if (!Begin()) return;
  poll_ = {};
  // Flags may carry on what one pipe has heard from another core.
  auditable_ = auditable_ && pipe == Pipe::kS;
  tape_.Add({Action::kReceive, pipe, 0, CurrentCaller().id}, round);
}

void Recorder::Message(Pipe pipe, Tracer& receiver) {
  auto& other = static_cast<Recorder&>(receiver);
  auditable_ = other.auditable_ = false;
  if (!Begin() || !other.Begin()) return;
  poll_ = other.poll_ = {};
  const Round round = {NewRound(), 1, 1};
  const bool asks = kind_ == CoreKind::kVector;
  // Only the vector core is sure to be at the user's call.
  const machine::Core::SiteOverride at(asks ? other.core_ : core_, (asks ? core_ : other.core_).site());
  Caller& sender = CurrentCaller();
  Caller& hearer = other.CurrentCaller();
  sender.facts.coarse = hearer.facts.coarse = true;
  tape_.Add({Action::kSignal, pipe, kThroughGm, sender.id}, round);
  other.tape_.Add({asks ? Action::kRequest : Action::kReceive, Pipe::kS, kThroughGm, hearer.id}, round);
}

void Recorder::Reserve(const Local& first, uint32_t count) {
  const Buffers made = {CurrentCaller().id, first.space, first.address, first.buffer_end - first.address, count};
  if (core_.identity().block == 0 && buffers_.size() < kMostBuffers) buffers_.insert(made);
  const auto is_known = [&](const Lone& lone) { return lone.buffer.place == made; };
  if (count == 1 && first.queue_buffer >= 0 && lones_.size() < 64 && std::ranges::none_of(lones_, is_known)) {
    lones_.push_back({{made, Pipe::kS}});
  }
}

void Recorder::HintL2(Range bytes, Use use, bool bypass) {
  constexpr size_t kMostHints = 32;
  if (open_ != nullptr) CloseInstruction();
  if (bytes.begin == bytes.end) {
    const std::optional<machine::Allocation> allocation = machine::GlobalMemory::Instance().Find(bytes.begin);
    if (!allocation) return;
    bytes.end = allocation->range.end;
  }
  const bool stores = use != Use::kRead;
  std::erase_if(hints_, [&](const Hint& hint) { return hint.stores == stores && hint.bytes == bytes; });
  if (hints_.size() == kMostHints) hints_.pop_back();
  hints_.insert(hints_.begin(), {bytes, stores, bypass});
}

bool Recorder::Bypasses(uint64_t address, bool stores) const {
  const auto hint = std::ranges::find_if(hints_, [&](const Hint& each) {
    return each.stores == stores && each.bytes.Meets({address, address + 1});
  });
  return hint != hints_.end() && hint->bypass;
}

}  // namespace belay::timing
