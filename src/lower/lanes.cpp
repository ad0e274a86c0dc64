#include "lower/lanes.h"

#include "machine/tracer.h"

namespace belay {

using lower::Core;
using lower::Kind;
using lower::Registers;
using lower::RegistersOf;

namespace {

constexpr __uint128_t kAllLanes = ~__uint128_t{0};
constexpr uint64_t kMostLanes = 128;

void WriteMask(Core& core, const Extent& extent) {
  Registers& registers = RegistersOf(core);
  if (extent.form == Extent::Form::kLeading && !registers.counter_mode) {
    const __uint128_t lanes = extent.low >= kMostLanes ? kAllLanes : ~(kAllLanes << extent.low);
    registers.mask = {static_cast<uint64_t>(lanes), static_cast<uint64_t>(lanes >> 64)};
  } else {
    registers.mask = {extent.low, extent.high};
  }
}

}  // namespace

void SetMaskMode(Call call, bool counter) {
  Core& core = Core::Enter(call);
  RegistersOf(core).counter_mode = counter;
  RegistersOf(core).mask_site = core.site();
}

void SetMask(Call call, const Extent& mask) {
  Core& core = Core::Enter(call);
  WriteMask(core, mask);
  RegistersOf(core).mask_site = core.site();
}

namespace lower {

void ApplyMask(Core& core, const Extent& extent) {
  Registers& registers = RegistersOf(core);
  if (extent.form == Extent::Form::kCount) {
    registers.counter_mode = false;
    registers.mask = {UINT64_MAX, UINT64_MAX};
  } else {
    if (extent.form != Extent::Form::kRegister) WriteMask(core, extent);
    if (extent.form == Extent::Form::kRegister || registers.counter_mode) core.BlameMask(registers.mask_site);
  }
}

Lanes::Lanes(Core& core, const Extent& extent, std::span<const Strided> operands) {
  uint32_t widest = SizeOf(operands[0].tensor->type);
  for (const Strided& operand : operands) {
    if (operand.tensor == nullptr) continue;
    uniform_ = uniform_ && SizeOf(operand.tensor->type) == widest;
    dense_ = dense_ && operand.block_stride == 1;
    widest = std::max(widest, SizeOf(operand.tensor->type));
  }
  per_repeat_ = kRepeatBytes >> std::countr_zero(widest);

  const Registers& registers = RegistersOf(core);
  const bool own_count = extent.form == Extent::Form::kCount;
  ApplyMask(core, extent);
  if (own_count || registers.counter_mode) {
    const uint64_t count = own_count ? extent.low : registers.mask[0] & UINT32_MAX;
    if (count > UINT32_MAX) core.Fail(Kind::kOperand, "has count {}", static_cast<int64_t>(count));
    mask_ = kAllLanes;
    repeats_ = count >> std::countr_zero(per_repeat_);
    tail_ = count & (per_repeat_ - 1);
  } else {
    if (extent.repeats < 0) core.Fail(Kind::kOperand, "has repeatTime {}", extent.repeats);
    mask_ = __uint128_t{registers.mask[1]} << 64 | registers.mask[0];
    repeats_ = extent.repeats;
    // Where each stretch of the mask starts; a third one makes it ragged.
    __uint128_t starts =
        mask_ & ~(mask_ << 1) & kAllLanes >> (kMostLanes - std::min<uint64_t>(per_repeat_, kMostLanes));
    starts &= starts - 1;
    ragged_ = (starts & (starts - 1)) != 0 && dense_ && uniform_ && core.tracer() == nullptr;
  }
  if (machine::Tracer* tracer = core.tracer()) tracer->Repeat(repeats(), operands);
}

Patch Lanes::Span() const {
  Patch span = {0, 0, 1, 0, repeats_};
  ForEachPatch([&](const Patch& patch) { span.length = patch.first + patch.length; });
  return span;
}

uint32_t Lanes::Next(uint32_t lane, bool set) const {
  // Bytes have 256 lanes and the mask 128 bits; a full mask covers them all.
  if (mask_ == kAllLanes) return set ? lane : per_repeat_;
  if (lane >= kMostLanes) return set ? per_repeat_ : lane;
  const __uint128_t rest = (set ? mask_ : ~mask_) >> lane;
  if (rest == 0) return set ? per_repeat_ : std::min<uint32_t>(per_repeat_, kMostLanes);
  const auto low = static_cast<uint64_t>(rest);
  const int skipped = low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(rest >> 64));
  return std::min(per_repeat_, lane + skipped);
}

}  // namespace lower
}  // namespace belay
