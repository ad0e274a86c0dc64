#include "lower/operands.h"

#include <fmt/format.h>

#include <algorithm>

namespace belay::lower {

void Pieces::JoinAndIssue(Instruction& piece) {
  if (piece.dst.empty()) return;
  const auto each = [&](auto visit) {
    visit(piece.dst);
    for (Operand& src : piece.reads()) visit(src);
  };
  const auto all = [&](auto holds) { return holds(piece.dst) && std::ranges::all_of(piece.reads(), holds); };
  int kept = 0;
  for (int axis = 0; axis < Region::kAxes; ++axis) {
    const uint32_t count = piece.dst.count[axis];
    if (count == 1) continue;
    if (kept == 0 && all([&](const Operand& one) { return one.stride[axis] == (one.splat ? 0 : one.bytes); })) {
      each([&](Operand& one) {
        one.bytes *= one.splat ? 1 : count;
        one.count[axis] = 1;
      });
    } else {
      each([&](Operand& one) {
        one.stride[kept] = one.stride[axis];
        one.count[kept] = std::exchange(one.count[axis], 1);
      });
      ++kept;
    }
  }
  Issue(piece);
}

void CheckTensor(Core& core, const Local& tensor, std::string_view role, uint32_t alignment) {
  if (tensor.space == Space::kImmediate) core.Fail(Kind::kOperand, "has a {} tensor that was never given memory", role);
  if (tensor.address % alignment != 0) {
    core.Error(Kind::kMisaligned, "has its {} at {} address {}, which must be a multiple of {}", role,
               Name(tensor.space), tensor.address, alignment);
  }
  if (tensor.queue_buffer < 0 || !core.checked() || !MayBeFreed(core, tensor)) return;
  const Buffer& buffer = RegistersOf(core).buffers[tensor.queue_buffer];
  if (buffer.freed_by == nullptr) return;
  const report::Finding::Key key = {Kind::kQueue, report::Severity::kError, core.site(), buffer.freed_by};
  if (core.IsNew(key)) {
    core.Report({key,
                 fmt::format("{} uses its {} tensor after FreeTensor", core.call().name, role),
                 {{buffer.freed_by, fmt::format("freed here, on {}", core.name())}}});
  }
}

void CheckUbTensor(Core& core, const Local& tensor, std::string_view role, uint32_t alignment) {
  CheckTensor(core, tensor, role, alignment);
  if (tensor.space != Space::kUb) core.Fail(Kind::kOperand, "needs its {} in UB, not {}", role, Name(tensor.space));
}

void ReportOutsideBuffer(Core& core, const Local& tensor, Range bounds, Use use) {
  // The machine itself reports what leaves the memory.
  if (bounds.end > core.memory().capacity(tensor.space)) return;
  core.Error(Kind::kOutOfBounds, "{} {} bytes {}..{}, outside its tensor's buffer at {}..{}", machine::Verb(use),
             Name(tensor.space), bounds.begin, bounds.end - 1, tensor.buffer_begin, int64_t{tensor.buffer_end} - 1);
}

void ForbidOverlap(Core& core, const Operand& dst, const Operand& src) {
  if (dst.space != src.space || dst.empty() || src.empty() || !dst.bounds().Meets(src.bounds())) return;
  if (const auto shared = SharedBytes(dst, src)) {
    core.Error(Kind::kOverlap, "reads and writes {} bytes {}..{}; its operands must not overlap", Name(dst.space),
               shared->begin, shared->end - 1);
  }
}

void CheckLimit(Core& core, std::string_view field, int64_t value, int64_t lowest, int64_t highest) {
  if (value < lowest || value > highest) {
    core.Error(Kind::kOperand, "has {} {}, outside {}..{}", field, value, lowest, highest);
  }
}

Local ImplicitScratch(Core& core, uint64_t bytes) {
  const Registers& registers = RegistersOf(core);
  constexpr uint32_t kRuntimeBytes = 128;
  const uint32_t end = core.soc().allocatable(Space::kUb) - kRuntimeBytes;
  const uint32_t begin = std::min(end, registers.reserved[Index(Space::kUb)]);
  if (bytes > end - begin) {
    report::Finding finding = {
        {Kind::kCapacity, report::Severity::kFatal, core.site()},
        fmt::format("{} needs {} bytes of UB for scratch, and {} are left", core.call().name, bytes, end - begin)};
    NoteLargestBuffers(core, Space::kUb, finding);
    core.Report(std::move(finding));
    core.Stop();
  }
  return {begin, begin, end, Space::kUb};
}

void NoteLargestBuffers(Core& core, Space space, report::Finding& finding) {
  std::vector<std::pair<uint32_t, const report::Site*>> holders;
  for (const Buffer& buffer : RegistersOf(core).buffers) {
    if (buffer.memory.space != space) continue;
    if (holders.empty() || holders.back().second != buffer.origin) holders.emplace_back(0, buffer.origin);
    holders.back().first += buffer.memory.buffer_end - buffer.memory.buffer_begin;
  }
  std::ranges::stable_sort(holders, std::greater(), [](const auto& holder) { return holder.first; });
  holders.resize(std::min<size_t>(holders.size(), 3));
  for (const auto& [bytes, site] : holders)
    finding.notes.push_back({site, fmt::format("{} bytes are held here", bytes)});
}

bool HasPipe(const Core& core, Pipe pipe) {
  const bool cube_only = pipe == Pipe::kM || pipe == Pipe::kMte1 || pipe == Pipe::kFix;
  return core.identity().kind == CoreKind::kCube ? pipe != Pipe::kV : !cube_only;
}

}  // namespace belay::lower
