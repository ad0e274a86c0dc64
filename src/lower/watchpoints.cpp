// The four registers that stop a kernel when it touches a range of UB.
#include "belay/isa/system.h"
#include "lower/operands.h"

namespace belay {
namespace {

using namespace lower;

class Watchpoints : public machine::Probe {
 public:
  static constexpr int kCount = 4;

  explicit Watchpoints(Core& core) : core_(core) {}

  void Set(uint32_t number, const Watchpoint& watchpoint) { set_[number] = {watchpoint, core_.site()}; }

  void Before(const Instruction& instruction, const compute::Rows& /*rows*/) override {
    if (instruction.role == Role::kShortcut) return;
    for (const Operand& src : instruction.reads()) Check(instruction.pipe, src, Use::kRead);
    Check(instruction.pipe, instruction.dst, Use::kWrite);
  }

  void AccessUb(Range bytes, Use use) override {
    Check(Pipe::kS, Operand::In(Space::kUb, Type::kUint8, Region::Of(bytes)), use);
  }

 private:
  void Check(Pipe pipe, const Operand& operand, Use use) const {
    const int unit = pipe == Pipe::kS ? 0 : pipe == Pipe::kV ? 1 : 2;
    for (const auto& [watch, site] : set_) {
      if (operand.space != Space::kUb || !watch.stops[unit][Index(use)] || watch.last <= watch.after) continue;
      const std::optional<Range> shared = SharedBytes(
          operand, Region::Of((watch.after + 1ULL) * kBlockBytes, uint64_t{watch.last - watch.after} * kBlockBytes));
      if (!shared) continue;
      core_.Report({{Kind::kAssert, report::Severity::kFatal, core_.site()},
                    fmt::format("{} {} UB bytes {}..{}, which CheckLocalMemoryIA watches", core_.call().name,
                                machine::Verb(use), shared->begin, shared->end - 1),
                    {{site, "the watch was set here"}}});
      core_.Stop();
    }
  }

  Core& core_;
  std::array<std::pair<Watchpoint, const report::Site*>, kCount> set_ = {};
};

}  // namespace

void SetWatchpoint(Call call, uint32_t number, const Watchpoint& watchpoint, bool enabled) {
  Core& core = Core::Enter(call);
  CheckLimit(core, "enableBit", number, 0, Watchpoints::kCount - 1);
  CheckLimit(core, "startAddr", watchpoint.after, 0, UINT16_MAX);
  CheckLimit(core, "endAddr", watchpoint.last, 0, UINT16_MAX);
  if (number < Watchpoints::kCount) core.probe<Watchpoints>().Set(number, enabled ? watchpoint : Watchpoint{});
}

}  // namespace belay
