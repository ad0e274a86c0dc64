// DataCopy, DataCopyPad and the modes that govern them.
#include "belay/isa/copy.h"

#include "lower/cube_copy.h"
#include "lower/type_rules.h"

namespace belay {

using lower::Core;
using lower::Fingerprint;
using lower::FingerprintOf;
using lower::Kind;
using lower::Lowering;
using lower::Matrix;
using lower::Pair;
using lower::Pieces;
using lower::RegistersOf;
using lower::Use;

namespace {

constexpr int64_t kMostBursts = 4095;

Space SpaceOf(const End& end) { return end.local != nullptr ? end.local->space : Space::kGm; }

// The pipe that joins the two ends; nothing if the copy is the other kind of core's work.
std::optional<Pipe> OpenPath(Core& core, const End& dst, const End& src) {
  if (dst.local != nullptr) lower::CheckTensor(core, *dst.local, "destination");
  if (src.local != nullptr) lower::CheckTensor(core, *src.local, "source");
  const Space to = SpaceOf(dst);
  const Space from = SpaceOf(src);
  const Space chip = from == Space::kGm ? to : from;
  const bool through_gm = (from == Space::kGm || to == Space::kGm) && chip <= Space::kL1;
  if (!through_gm && (from != Space::kUb || to != Space::kUb)) {
    core.Fail(Kind::kUnsupported, "from {} to {} is not in belay", Name(from), Name(to));
  }
  if (!core.Runs(chip == Space::kUb ? CoreKind::kVector : CoreKind::kCube)) return std::nullopt;
  return from == Space::kGm ? Pipe::kMte2 : to == Space::kGm ? Pipe::kMte3 : Pipe::kV;
}

Fingerprint With(Fingerprint call, const Bursts& bursts) {
  call.Add(Pair(bursts.count, bursts.length), Pair(bursts.src_gap, bursts.dst_gap));
  return call;
}

// Serves a copy whose lowering depends only on `call`, its ends and the atomic mode.
template <typename Lower>
[[gnu::always_inline]] inline void Serve(Core& core, Fingerprint call, const End& dst, const End& src, Lower lower) {
  const auto open_and_lower = [&]() __attribute__((noinline)) {
    if (const std::optional<Pipe> pipe = OpenPath(core, dst, src)) lower(*pipe);
  };
  const lower::Registers& registers = RegistersOf(core);
  const void* gm = dst.local == nullptr ? dst.global : src.local == nullptr ? src.global : nullptr;
  call.Add(Pair(Index(dst.type) << 8 | Index(src.type), Index(registers.atomic) << 8 | Index(registers.atomic_type)),
           reinterpret_cast<uint64_t>(gm) & (SizeOf(dst.type) - 1));
  const bool dst_held = lower::AddTensor(core, call, dst.local);
  const bool src_held = lower::AddTensor(core, call, src.local);
  dst_held&& src_held ? core.LowerOrReplay(call, gm, open_and_lower) : open_and_lower();
}

[[gnu::always_inline]] inline Operand BindEnd(Core& core, const End& end, Region region, Use use) {
  if (end.local != nullptr) return lower::Bind(core, *end.local, region, use);
  region.address += reinterpret_cast<uint64_t>(end.global);
  return Operand::In(Space::kGm, end.type, region);
}

void CheckGmAlignment(Core& core, const End& end) {
  if (end.local == nullptr && reinterpret_cast<uint64_t>(end.global) % SizeOf(end.type) != 0) {
    core.Error(Kind::kMisaligned, "has a GM address that is not a multiple of its {}-byte element", SizeOf(end.type));
  }
}

[[gnu::always_inline]] inline void IssueCopy(Pieces& pieces, Pipe pipe, const Operand& dst, const Operand& src) {
  Instruction copy(Op::kCopy, pipe, dst, src);
  if (dst.space == Space::kGm) {
    const lower::Registers& registers = RegistersOf(pieces.core());
    copy.atomic = registers.atomic;
    if (copy.atomic != Atomic::kNone) copy.dst.type = copy.src[0].type = registers.atomic_type;
  } else if (pipe == Pipe::kV && (dst.address != src.address || !dst.SameShape(src))) {
    // Moving data down by a whole repeat or more is safe.
    if (dst.count[0] > 1 || dst.address + kRepeatBytes > src.address) lower::ForbidOverlap(pieces.core(), dst, src);
  }
  dst.count[0] > 1 ? pieces.JoinAndIssue(copy) : pieces.Issue(copy);
}

void CopyBursts(Core& core, Pipe pipe, const End& dst, const End& src, uint32_t count, uint64_t bytes,
                uint64_t dst_stride, uint64_t src_stride) {
  CheckGmAlignment(core, dst);
  CheckGmAlignment(core, src);
  Pieces pieces(core);
  IssueCopy(pieces, pipe, BindEnd(core, dst, Region::Of(0, bytes, {count, dst_stride}), Use::kWrite),
            BindEnd(core, src, Region::Of(0, bytes, {count, src_stride}), Use::kRead));
}

std::optional<uint64_t> PadBitsOf(Core& core, const Padding& padding) {
  return padding.given ? padding.bits : RegistersOf(core).pad_bits;
}

void CopyInPadded(Core& core, const End& dst, const End& src, const Bursts& bursts, const Padding& padding) {
  const uint32_t size = SizeOf(dst.type);
  lower::CheckLimit(core, "leftPadding", padding.left, 0, kBlockBytes / size);
  lower::CheckLimit(core, "rightPadding", padding.right, 0, kBlockBytes / size);
  const uint64_t left = uint64_t{padding.left} * size;
  const uint64_t whole = RoundUp(left + bursts.length + uint64_t{padding.right} * size, kBlockBytes);
  const Axis rows = {bursts.count, whole + uint64_t{bursts.dst_gap} * kBlockBytes};
  const auto part = [&](uint64_t begin, uint64_t end) {
    return BindEnd(core, dst, Region::Of(begin, end - begin, rows), Use::kWrite);
  };
  Pieces pieces(core);
  const Operand data = part(left, left + bursts.length);
  const Region in_gm = Region::Of(0, bursts.length, {bursts.count, uint64_t{bursts.length} + bursts.src_gap});
  IssueCopy(pieces, Pipe::kMte2, data, BindEnd(core, src, in_gm, Use::kRead));
  if (bursts.length == 0) return;

  const uint64_t tail = RoundUp(left + bursts.length, size);
  pieces.Poison(Pipe::kMte2, part(left + bursts.length, tail));
  const std::optional<uint64_t> bits = PadBitsOf(core, padding);
  for (const Operand& pad : {part(0, left), part(tail, whole)}) {
    if (padding.left == 0 && padding.right == 0) {
      Operand first = data;
      first.bytes = size;
      first.splat = true;
      pieces.Issue({Op::kFill, Pipe::kMte2, pad, first});
    } else if (bits) {
      pieces.Fill(Pipe::kMte2, pad, *bits);
    } else {
      pieces.Poison(Pipe::kMte2, pad);
    }
  }
}

void CopyFractals(Core& core, Pipe pipe, const End& nz, const End& nd, const FractalCopy& shape) {
  const uint32_t size = SizeOf(nd.type);
  const uint32_t strip = lower::BlockElements(nd.type);
  const bool loads = pipe == Pipe::kMte2;
  if (shape.matrices == 0 || shape.rows == 0 || shape.columns == 0) return;
  // On the way out a strip is always 16 elements wide.
  const uint32_t width = loads ? strip : kFractalRows;
  const uint64_t row_bytes = uint64_t{width} * size;
  const lower::Dimension rows = lower::Dimension::Plain(shape.nz_row_stride * row_bytes);
  const auto columns = lower::Dimension::Blocked(width, size, shape.nz_column_stride * row_bytes);
  lower::Bind(core, *nz.local,
              Region::Of(0, row_bytes, {shape.rows, rows.inner}, {CeilDiv(shape.columns, width), columns.Offset(width)},
                         {shape.matrices, shape.nz_matrix_stride * size}),
              loads ? Use::kWrite : Use::kRead);
  Pieces pieces(core);
  // Matrices of whole strips go as one tall one. The timer would join their rows.
  const uint32_t batch = shape.columns % width == 0 && core.tracer() == nullptr ? shape.matrices : 1;
  for (uint64_t i = 0; i < shape.matrices; i += batch) {
    Matrix fractals = {nz.local->space, nz.type, nz.local->address + i * shape.nz_matrix_stride * size, rows, columns};
    Matrix plain =
        Matrix::RowMajor(Space::kGm, nd.type, reinterpret_cast<uint64_t>(nd.global) + i * shape.nd_matrix_stride * size,
                         shape.nd_row_stride);
    if (batch > 1) {
      fractals.rows = lower::Dimension::Blocked(shape.rows, rows.inner, shape.nz_matrix_stride * size);
      plain.rows = lower::Dimension::Blocked(shape.rows, plain.rows.inner, shape.nd_matrix_stride * size);
    }
    if (loads) {
      lower::LoadFractals(pieces, fractals, plain, batch * shape.rows, shape.columns);
    } else {
      lower::MoveMatrix(pieces, {pipe, RegistersOf(core).atomic}, plain, fractals, batch * shape.rows, shape.columns);
    }
  }
}

// The bursts of a slice: where the first starts, and the axes along which the rest lie.
struct SliceAxes {
  uint64_t start = 0;
  std::vector<Axis> axes;

  SliceAxes(Core& core, std::span<const Slice> slices, uint32_t size) {
    uint64_t pitch = size;
    for (const Slice& slice : slices) {
      const uint64_t burst = axes.empty() ? uint64_t{slice.burst} * kBlockBytes / size : 1;
      const uint64_t span = uint64_t{slice.last} - slice.first + 1 + slice.gap;
      if (slice.last < slice.first || burst == 0 || (!axes.empty() && slice.burst != 1)) {
        core.Fail(Kind::kOperand, "has a slice of dimension {} with a bad range or burstLen", axes.size());
      }
      start += slice.first * pitch;
      axes.push_back({static_cast<uint32_t>(span / (burst + slice.gap)), (burst + slice.gap) * pitch});
      pitch *= slice.length;
    }
  }
};

}  // namespace

void CopySlices(Call call, const End& dst, const End& src, const Slice* dst_slices, const Slice* src_slices,
                uint32_t dimensions) {
  Core& core = Core::Enter(call);
  const std::optional<Pipe> pipe = OpenPath(core, dst, src);
  if (!pipe || dimensions == 0) return;
  const SliceAxes to(core, {dst_slices, dimensions}, SizeOf(dst.type));
  const SliceAxes from(core, {src_slices, dimensions}, SizeOf(src.type));
  if (dst_slices->burst != src_slices->burst ||
      !std::ranges::equal(to.axes, from.axes, {}, &Axis::count, &Axis::count)) {
    core.Fail(Kind::kOperand, "has slices of different shapes");
  }
  uint64_t lines = 1;
  for (const Axis& axis : std::span(to.axes).subspan(1)) lines *= axis.count;
  Pieces pieces(core);
  for (uint64_t line = 0; line < lines; ++line) {
    const auto bursts = [&](const SliceAxes& side) {
      uint64_t address = side.start;
      for (uint64_t axis = 1, rest = line; axis < dimensions; rest /= side.axes[axis++].count) {
        address += rest % side.axes[axis].count * side.axes[axis].stride;
      }
      return Region::Of(address, uint64_t{src_slices->burst} * kBlockBytes, side.axes[0]);
    };
    IssueCopy(pieces, *pipe, BindEnd(core, dst, bursts(to), Use::kWrite), BindEnd(core, src, bursts(from), Use::kRead));
  }
}

void CopyElements(Call call, const End& dst, const End& src, uint32_t count) {
  Core& core = Core::Enter(call);
  if (lower::IsCubeCopy(core, dst, src)) return lower::CubeCopy(core, dst, src, count);
  Serve(core, FingerprintOf(Lowering::kCopyElements, count), dst, src, [&](Pipe pipe) {
    const uint64_t asked = uint64_t{count} * SizeOf(dst.type);
    const uint64_t bytes = asked / kBlockBytes * kBlockBytes;
    if (bytes != asked) {
      core.Warn(Kind::kTruncated,
                "is asked for {} bytes and copies {}, whole 32-byte blocks only; DataCopyPad copies any length", asked,
                bytes);
    }
    CopyBursts(core, pipe, dst, src, 1, bytes, 0, 0);
  });
}

void CopyBlocks(Call call, const End& dst, const End& src, const Bursts& bursts) {
  Core& core = Core::Enter(call);
  if (lower::IsCubeCopy(core, dst, src)) return lower::CubeCopy(core, dst, src, bursts);
  Serve(core, With(FingerprintOf(Lowering::kCopyBlocks, 0), bursts), dst, src, [&](Pipe pipe) {
    lower::CheckLimit(core, "blockCount", bursts.count, 0, kMostBursts);
    const uint64_t bytes = uint64_t{bursts.length} * kBlockBytes;
    CopyBursts(core, pipe, dst, src, bursts.count, bytes, bytes + uint64_t{bursts.dst_gap} * kBlockBytes,
               bytes + uint64_t{bursts.src_gap} * kBlockBytes);
  });
}

void CopyBytes(Call call, const End& dst, const End& src, const Bursts& bursts, const Padding& padding) {
  Core& core = Core::Enter(call);
  const std::optional<uint64_t> bits = PadBitsOf(core, padding);
  Fingerprint print = With(FingerprintOf(Lowering::kCopyBytes, bits.value_or(0), bits.has_value()), bursts);
  print.Add(padding.left, padding.right);
  Serve(core, print, dst, src, [&](Pipe pipe) {
    lower::CheckLimit(core, "blockCount", bursts.count, 0, kMostBursts);
    lower::CheckLimit(core, "blockLen", bursts.length, 0, (1 << 21) - 1);
    if (pipe == Pipe::kMte2) return CopyInPadded(core, dst, src, bursts, padding);
    const uint64_t bytes = bursts.length;
    const uint64_t src_stride = RoundUp(bytes, kBlockBytes) + uint64_t{bursts.src_gap} * kBlockBytes;
    Pieces pieces(core);
    IssueCopy(pieces, pipe,
              BindEnd(core, dst, Region::Of(0, bytes, {bursts.count, bytes + bursts.dst_gap}), Use::kWrite),
              BindEnd(core, src, Region::Of(0, bytes, {bursts.count, src_stride}), Use::kRead));
  });
}

void CopyNdToNz(Call call, const End& dst, const End& src, const FractalCopy& shape) {
  Core& core = Core::Enter(call);
  if (lower::IsCubeCopy(core, dst, src)) return lower::CubeCopy(core, dst, src, shape);
  if (const auto pipe = OpenPath(core, dst, src)) CopyFractals(core, *pipe, dst, src, shape);
}

void CopyNzToNd(Call call, const End& dst, const End& src, const FractalCopy& shape) {
  Core& core = Core::Enter(call);
  if (const auto pipe = OpenPath(core, dst, src)) CopyFractals(core, *pipe, src, dst, shape);
}

void FillGlobal(Call call, const End& dst, uint64_t count, uint64_t bits) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector) || count == 0) return;
  lower::CheckType(core, dst.type, lower::kWords);
  Local staging = lower::ImplicitScratch(core, kBlockBytes);
  staging.type = dst.type;
  const uint64_t bytes = count * SizeOf(dst.type);
  const uint64_t chunk = std::min<uint64_t>(RoundUp(bytes, kBlockBytes), staging.buffer_end - staging.address);
  machine::Pipes& pipes = core.pipes();
  pipes.Order(Pipe::kMte3, Pipe::kV);
  Pieces(core).Fill(Pipe::kV, lower::Bind(core, staging, Region::Of(0, chunk), Use::kWrite), bits);
  pipes.Order(Pipe::kV, Pipe::kMte3);
  Pieces pieces(core);
  for (uint64_t done = 0; done < bytes; done += chunk) {
    const uint64_t length = std::min(chunk, bytes - done);
    IssueCopy(pieces, Pipe::kMte3, BindEnd(core, dst, Region::Of(done, length), Use::kWrite),
              lower::Bind(core, staging, Region::Of(0, length), Use::kRead));
  }
  pipes.Barrier(Pipe::kMte3);
}

void SetAtomicOp(Call call, Atomic op) { RegistersOf(Core::Enter(call)).atomic = op; }

void SetAtomicElement(Call call, Type type) {
  Core& core = Core::Enter(call);
  if (!(lower::kNumbers | lower::Types{Type::kInt8, Type::kBfloat16}).Has(type)) {
    core.Error(Kind::kOperand, "does not take {}", Name(type));
  }
  RegistersOf(core).atomic_type = type;
}

void SetPadBits(Call call, uint64_t bits) { RegistersOf(Core::Enter(call)).pad_bits = bits; }

}  // namespace belay
