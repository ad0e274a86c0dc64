#include "belay/isa/cube_bursts.h"

#include "lower/operands.h"

namespace belay {
namespace {

using namespace lower;

bool Opens(Core& core, const Local& dst, const Bursts& bursts) {
  if (!core.Runs(CoreKind::kCube)) return false;
  if (core.soc().arch != Arch::k2201) core.Fail(Kind::kOperand, "does not exist on {}", core.soc().name);
  CheckTensor(core, dst, "destination");
  CheckLimit(core, "n_burst", bursts.count, 1, 4095);
  CheckLimit(core, "len_burst", bursts.length, 1, UINT16_MAX);
  return bursts.count > 0 && bursts.length > 0;
}

}  // namespace

void CopyAndPadBlocks(Call call, const Local& dst, const void* src, const Bursts& bursts, uint32_t bytes) {
  Core& core = Core::Enter(call);
  if (!Opens(core, dst, bursts)) return;
  if (bursts.length > 1) core.Fail(Kind::kUnsupported, "with bursts longer than one block is not in belay");
  const Axis blocks = {bursts.count, (bursts.dst_gap + 1ULL) * kBlockBytes};
  Operand whole = Bind(core, dst, Region::Of(0, kBlockBytes, blocks), Use::kWrite);
  whole.type = bytes == 1 ? Type::kUint8 : Type::kUint16;
  Pieces pieces(core);
  pieces.Fill(Pipe::kMte2, whole, RegistersOf(core).cube.image_pad_bits);
  pieces.Issue({Op::kCopy, Pipe::kMte2, Bind(core, dst, Region::Of(0, bytes, blocks), Use::kWrite),
                Operand::In(Space::kGm, dst.type, Region::Of(BitsOf(src), bytes, {bursts.count, bytes}))});
}

void CopyBlockStarts(Call call, const Local& dst, const void* src, const Bursts& bursts, uint32_t bytes) {
  Core& core = Core::Enter(call);
  if (!Opens(core, dst, bursts)) return;
  const uint64_t length = bursts.length;
  const Region to = Region::Of(0, bytes, {bursts.length, bytes}, {bursts.count, length * bytes});
  const Region from = Region::Of(BitsOf(src), bytes, {bursts.length, kBlockBytes},
                                 {bursts.count, (length + bursts.src_gap) * kBlockBytes});
  core.Issue({Op::kCopy, Pipe::kMte2, Bind(core, dst, to, Use::kWrite), Operand::In(Space::kGm, dst.type, from)});
}

void CopyToSums(Call call, const Local& dst, const Local& src, const Bursts& bursts) {
  constexpr uint64_t kFractal = uint64_t{kFractalRows} * kFractalRows;
  Core& core = Core::Enter(call);
  if (!Opens(core, dst, bursts)) return;
  CheckTensor(core, src, "source");
  const bool converts = dst.type != src.type;
  if (converts && bursts.count > 1 && bursts.dst_gap != 0)
    core.Fail(Kind::kUnsupported, "with both a conversion and a dst_gap is not in belay");
  const auto side = [&](const Local& tensor, uint64_t gap, Use use) {
    const uint64_t bytes = bursts.length * kFractal * SizeOf(tensor.type);
    return Bind(core, tensor, Region::Of(0, bytes, {bursts.count, bytes + gap}), use);
  };
  core.Issue({converts ? Op::kConvert : Op::kCopy, Pipe::kMte1,
              side(dst, bursts.dst_gap * kFractal * SizeOf(dst.type), Use::kWrite),
              side(src, uint64_t{bursts.src_gap} * kBlockBytes, Use::kRead)});
}

}  // namespace belay
