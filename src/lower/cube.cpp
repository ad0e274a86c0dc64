// The cube's instructions: loads into L0, Mmad and Fixpipe.
#include "belay/isa/cube.h"

#include "lower/img2col.h"
#include "lower/leaky_relu.h"
#include "lower/system.h"
#include "lower/type_rules.h"

namespace belay {

using lower::CheckInside;
using lower::CheckLimit;
using lower::Core;
using lower::kFractalBytes;
using lower::Kind;
using lower::Matrix;
using lower::Pieces;
using lower::RegistersOf;
using lower::Use;

namespace {

// The 950 lays L0A out differently, and has other forms of these calls.
bool RunsHere(Core& core) {
  if (!core.Runs(CoreKind::kCube)) return false;
  if (core.soc().arch != Arch::k2201) core.Fail(Kind::kUnsupported, "on {} is not in belay", core.soc().name);
  return true;
}

void CheckPlace(Core& core, const Local& tensor, std::string_view role, std::initializer_list<Space> spaces,
                uint32_t alignment = 0) {
  const bool in_l0 = tensor.space == Space::kL0a || tensor.space == Space::kL0b;
  lower::CheckTensor(core, tensor, role, alignment != 0 ? alignment : in_l0 ? kFractalBytes : kBlockBytes);
  if (std::ranges::find(spaces, tensor.space) == spaces.end()) {
    core.Fail(Kind::kOperand, "cannot have its {} in {}", role, Name(tensor.space));
  }
}

UnitFlag CheckUnitFlag(Core& core, uint8_t value) {
  if (value == 1 || value > 3) core.Fail(Kind::kOperand, "has unitFlag {}, which must be 0, 2 or 3", value);
  return static_cast<UnitFlag>(value);
}

// A square is as many rows as a fractal has columns, or 16 if that is more. It is one fractal for 16-bit types,
// fractals side by side for wider ones, and fractals on top of each other for narrower ones.
void TransposeSquares(Pieces& pieces, const Local& dst, const Local& src, const FractalRun& run, uint32_t first,
                      uint32_t count) {
  Core& core = pieces.core();
  const uint32_t size = SizeOf(dst.type);
  const uint32_t edge = std::max(kFractalRows, lower::BlockElements(dst.type) * ValuesPerElement(dst.type));
  const uint32_t fractals = size == 2 ? 1 : 2 * ValuesPerElement(dst.type);
  const Axis from = {count, uint64_t{run.src_stride} * fractals * kFractalBytes};
  const Axis to = {count, (uint64_t{run.dst_gap} + 1) * kFractalBytes};
  const uint64_t apart = (uint64_t{run.dst_fractal_gap} + 1) * kFractalBytes;
  const uint64_t src_start = uint64_t{run.start} * fractals * kFractalBytes;
  const uint64_t dst_start = first * to.stride;
  const Operand read =
      lower::Bind(core, src, Region::Of(src_start, uint64_t{fractals} * kFractalBytes, from), Use::kRead);
  const Operand written =
      lower::Bind(core, dst, Region::Of(dst_start, kFractalBytes, {fractals, apart}, to), Use::kWrite);
  const auto issue = [&](const Region& target, const Region& source) {
    pieces.Issue({Op::kTranspose, Pipe::kMte1, Operand::In(dst.space, dst.type, target),
                  Operand::In(src.space, dst.type, source)});
  };
  if (ValuesPerElement(dst.type) > 1) {
    for (uint32_t i = 0; i < count; ++i) {
      Matrix target = Matrix::RowMajor(dst.space, dst.type, written.RunAddress(0, i, 0), kBlockBytes);
      target.rows = lower::Dimension::Blocked(kFractalRows, kBlockBytes, apart);
      const Matrix source = Matrix::RowMajor(src.space, dst.type, read.RunAddress(i, 0, 0), kBlockBytes);
      lower::TransposeNibbles(pieces, Pipe::kMte1, target, source, edge, edge);
    }
  } else if (size <= 2) {
    // Each 16 columns of the source become a fractal.
    const uint64_t bytes = uint64_t{kFractalRows} * size;
    issue(Region::Of(written.address, kBlockBytes, {kFractalRows, kBlockBytes}, {fractals, apart}, to),
          Region::Of(read.address, bytes, {edge, kBlockBytes}, {fractals, bytes}, from));
  } else {
    // Each half of the source's rows becomes a fractal, whose halves come from the source's two fractals.
    constexpr uint32_t kHalf = kFractalRows / 2;
    for (uint64_t half = 0; half < 2; ++half) {
      issue(Region::Of(written.address + half * apart, kBlockBytes, {kHalf, kBlockBytes}, {2, kFractalBytes / 2}, to),
            Region::Of(read.address + half * kFractalBytes / 2, kBlockBytes, {kHalf, kBlockBytes}, {2, kFractalBytes},
                       from));
    }
  }
}

void CopyFractals(Pieces& pieces, const Local& dst, const End& src, const FractalRun& run, uint32_t first,
                  uint32_t count) {
  Core& core = pieces.core();
  const Axis to = {count, (uint64_t{run.dst_gap} + 1) * kFractalBytes};
  Region from =
      Region::Of(uint64_t{run.start} * kFractalBytes, kFractalBytes, {count, uint64_t{run.src_stride} * kFractalBytes});
  from.address += reinterpret_cast<uint64_t>(src.global);
  const bool on_chip = src.local != nullptr;
  pieces.IssueJoined(
      {Op::kCopy, on_chip ? Pipe::kMte1 : Pipe::kMte2,
       lower::Bind(core, dst, Region::Of(first * to.stride, kFractalBytes, to), Use::kWrite),
       on_chip ? lower::Bind(core, *src.local, from, Use::kRead) : Operand::In(Space::kGm, src.type, from)});
}

[[gnu::noinline]] void LoadRun(Core& core, const Local& dst, const End& src, const FractalRun& run) {
  const bool on_chip = src.local != nullptr;
  CheckPlace(core, dst, "destination", {Space::kL0a, Space::kL0b, on_chip ? Space::kL0a : Space::kL1});
  if (on_chip) CheckPlace(core, *src.local, "source", {Space::kL1});
  const bool turns = run.turn != FractalRun::Turn::kNone;
  if (run.turn == FractalRun::Turn::kFractals && (!on_chip || SizeOf(dst.type) != 2)) {
    core.Fail(Kind::kOperand, "transposes only 16-bit types, and only from L1");
  }
  if (turns && ValuesPerElement(dst.type) > 1 && dst.space != Space::kL0b) {
    core.Error(Kind::kOperand, "transposes {} only into L0B", Name(dst.type));
  }
  Pieces pieces(core);
  const auto load = [&](const FractalRun& part, uint32_t first, uint32_t count) {
    turns ? TransposeSquares(pieces, dst, *src.local, part, first, count)
          : CopyFractals(pieces, dst, src, part, first, count);
  };
  if (!run.backwards) return load(run, 0, run.repeats);
  for (uint32_t i = 0; i < run.repeats; ++i) {
    if (uint64_t{i} * run.src_stride > run.start) core.Fail(Kind::kOutOfBounds, "steps back before its source's start");
    FractalRun one = run;
    one.start -= i * run.src_stride;
    load(one, i, 1);
  }
}

// Past the boundary, L1 starts again at 0. The latch puts the two parts together.
lower::Image Unwrap(Pieces& pieces, lower::Image image, uint32_t boundary) {
  constexpr uint64_t kUnwrapped = 512 << 10;
  if (image.address >= boundary) pieces.core().Fail(Kind::kOperand, "has its source beyond the boundary {}", boundary);
  for (uint64_t done = 0; done < image.bytes();) {
    const uint64_t at = (image.address + done) % boundary;
    const uint64_t bytes = std::min(image.bytes() - done, boundary - at);
    pieces.Issue({Op::kCopy, Pipe::kMte1, lower::Latch(image.type, Region::Of(kUnwrapped + done, bytes)),
                  Operand::In(image.space, image.type, Region::Of(at, bytes))});
    done += bytes;
  }
  image.space = Space::kLatch;
  image.address = kUnwrapped;
  return image;
}

struct QuantRule {
  uint64_t mode;
  Type from;
  lower::Types to;
  enum { kUnscaled, kScalar, kPerColumn } scaling;
};

const QuantRule& FindQuantRule(Core& core, uint64_t mode, Type from, Type to) {
  constexpr lower::Types kBytes = {Type::kInt8, Type::kUint8};
  static constexpr auto kRules = std::to_array<QuantRule>({
      {NoQuant, Type::kFloat, {Type::kFloat}, QuantRule::kUnscaled},
      {NoQuant, Type::kInt32, {Type::kInt32}, QuantRule::kUnscaled},
      {F322F16, Type::kFloat, {Type::kHalf}, QuantRule::kUnscaled},
      {F322BF16, Type::kFloat, {Type::kBfloat16}, QuantRule::kUnscaled},
      {DEQF16, Type::kInt32, {Type::kHalf}, QuantRule::kScalar},
      {VDEQF16, Type::kInt32, {Type::kHalf}, QuantRule::kPerColumn},
      {QF322B8_PRE, Type::kFloat, kBytes, QuantRule::kScalar},
      {VQF322B8_PRE, Type::kFloat, kBytes, QuantRule::kPerColumn},
      {REQ8, Type::kInt32, kBytes, QuantRule::kScalar},
      {VREQ8, Type::kInt32, kBytes, QuantRule::kPerColumn},
  });
  for (const QuantRule& rule : kRules) {
    if (rule.mode == mode && rule.from == from && rule.to.Has(to)) return rule;
  }
  core.Fail(Kind::kOperand, "has a quantPre that does not turn {} into {}", Name(from), Name(to));
}

}  // namespace

void LoadFractalRun(Call call, const Local& dst, const End& src, const FractalRun& run) {
  Core& core = Core::Enter(call);
  if (!RunsHere(core)) return;
  lower::Fingerprint print =
      lower::FingerprintOf(lower::Lowering::kLoadFractals, run.dst_fractal_gap, run.backwards, run.turn, src.type);
  print.Add(lower::Pair(run.start, run.repeats), lower::Pair(run.src_stride, run.dst_gap));
  const auto load = [&] { LoadRun(core, dst, src, run); };
  const bool held = lower::AddTensor(core, print, &dst) && lower::AddTensor(core, print, src.local);
  held ? core.LowerOrReplay(print, src.local == nullptr ? src.global : nullptr, load) : load();
}

void LoadSparse(Call call, const Local& dst, const Local& src, const Local& index, uint32_t start, uint32_t repeats) {
  Core& core = Core::Enter(call);
  if (!RunsHere(core)) return;
  CheckPlace(core, dst, "destination", {Space::kL0b});
  CheckPlace(core, src, "source", {Space::kL1});
  CheckPlace(core, index, "index", {Space::kL1});
  Pieces pieces(core);
  CopyFractals(pieces, dst, {&src, nullptr, src.type}, {start, repeats, 1, 0, false, {}, 0}, 0, repeats);
  constexpr uint64_t kIndexBytes = kFractalBytes / 4;
  pieces.Issue({Op::kCopy, Pipe::kMte1,
                Operand::In(Space::kSparseIndex, index.type, Region::Of(dst.address / 4, repeats * kIndexBytes)),
                lower::Bind(core, index, Region::Of(start * kIndexBytes, repeats * kIndexBytes), Use::kRead)});
}

void FillBlocks(Call call, const Local& dst, uint32_t repeats, uint32_t blocks, uint32_t gap, uint64_t bits) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  CheckPlace(core, dst, "destination", {Space::kL1, Space::kL0a, Space::kL0b});
  if (SizeOf(dst.type) != 2 && SizeOf(dst.type) != 4) core.Error(Kind::kOperand, "does not take {}", Name(dst.type));
  for (const auto& [field, value] : {std::pair("repeatTimes", repeats), {"blockNum", blocks}, {"dstGap", gap}}) {
    CheckLimit(core, field, value, 0, INT16_MAX);
  }
  const uint64_t unit = dst.space == Space::kL1 ? kBlockBytes : kFractalBytes;
  const Region region = Region::Of(0, blocks * unit, {repeats, (uint64_t{blocks} + gap) * unit});
  Pieces(core).Fill(dst.space == Space::kL1 ? Pipe::kMte2 : Pipe::kMte1, lower::Bind(core, dst, region, Use::kWrite),
                    bits);
}

void SetImageShape(Call call, bool right, uint32_t height, uint32_t width, const uint8_t* padding) {
  RegistersOf(Core::Enter(call)).cube.images[right ? 1 : 0] = {{height, padding[2], padding[3]},
                                                               {width, padding[0], padding[1]}};
}

void SetImagePadding(Call call, uint64_t bits) { RegistersOf(Core::Enter(call)).cube.image_pad_bits = bits; }

void SetImageBoundary(Call call, uint32_t bytes) {
  Core& core = Core::Enter(call);
  if (bytes != 0) CheckLimit(core, "boundaryValue", bytes, 1024, core.soc().capacity(Space::kL1));
  RegistersOf(core).cube.image_boundary = bytes;
}

void SetImageRepeat(Call call, uint32_t stride, uint32_t times, bool along_columns) {
  lower::CubeRegisters& registers = RegistersOf(Core::Enter(call)).cube;
  registers.repeat_stride = stride;
  registers.repeats = times;
  registers.repeats_along_columns = along_columns;
}

void LoadPatches(Call call, const Local& dst, const Local& src, const PatchWindow& window) {
  Core& core = Core::Enter(call);
  if (!RunsHere(core)) return;
  CheckPlace(core, dst, "destination", {Space::kL0a, Space::kL0b});
  CheckPlace(core, src, "source", {Space::kL1});
  const lower::CubeRegisters& registers = RegistersOf(core).cube;
  const auto with_filter = [](ImageAxis axis, const ImageAxis& filter) {
    return ImageAxis{axis.size, axis.pad_before, axis.pad_after, filter.filter, filter.stride, filter.dilation};
  };
  const auto& [down, across] = registers.images[window.right_image ? 1 : 0];
  // Where two values share an element, channels and columns are counted in elements from here on.
  const uint32_t values = ValuesPerElement(dst.type);
  const uint64_t pad_bits = registers.image_pad_bits;
  lower::Image image = {src.space,
                        dst.type,
                        src.address,
                        with_filter(down, window.down),
                        with_filter(across, window.across),
                        window.channels / values,
                        values == 1 ? pad_bits : (pad_bits & 0xf) * 0x11};
  const uint32_t columns = CeilDiv(window.columns, values);
  if (image.bytes() == 0 || window.rows == 0 || columns == 0 || window.down.filter == 0 || window.across.filter == 0) {
    return;
  }
  const uint32_t strip = lower::BlockElements(dst.type);
  const uint32_t rest = image.channels % strip;
  const bool turns = window.transposed || dst.space == Space::kL0b;
  if (rest != 0 && (rest < 4 || !std::has_single_bit(rest)))
    core.Fail(Kind::kOperand, "has channelSize {}", window.channels);
  if (turns && SizeOf(dst.type) == 1)
    core.Fail(Kind::kOperand, "cannot transpose {}, as a load to L0B does", Name(dst.type));
  if (window.column % (strip * values) != 0) {
    core.Error(Kind::kMisaligned, "has kStartPt {}, which must be a multiple of {}", window.column, strip * values);
  }

  // The repeats make one matrix together.
  const bool sideways = registers.repeats_along_columns;
  const uint32_t row_step = sideways ? 0 : RoundUp(window.rows, kFractalRows);
  const uint32_t column_step = sideways ? RoundUp(columns, strip) : 0;
  const uint32_t height = RoundUp(window.rows, kFractalRows) * (sideways ? 1 : registers.repeats);
  const uint32_t width = RoundUp(columns, strip) * (sideways ? registers.repeats : 1);
  const Matrix whole = dst.space == Space::kL0b ? Matrix::Zn(dst.space, dst.type, dst.address, width)
                       : turns                  ? Matrix::Zz(dst.space, dst.type, dst.address, height).Transposed()
                                                : Matrix::Zz(dst.space, dst.type, dst.address, width);
  const uint32_t boundary = registers.image_boundary;
  lower::Fingerprint print = lower::FingerprintOf(lower::Lowering::kLoadPatches, boundary, turns, sideways);
  print.Add(lower::Pair(window.row, window.column), lower::Pair(window.rows, columns));
  print.Add(registers.repeats, registers.repeat_stride);
  lower::AddTensor(core, print, &dst);
  lower::AddImage(print, image);
  core.LowerOrReplay(print, nullptr, [&] {
    Pieces pieces(core);
    if (boundary != 0 && image.address + image.bytes() > boundary) image = Unwrap(pieces, image, boundary);
    for (uint32_t i = 0; i < registers.repeats; ++i) {
      const Matrix part = whole.From(uint64_t{i} * row_step, uint64_t{i} * column_step);
      const uint32_t skipped = i * registers.repeat_stride;
      CheckInside(core, dst, part, window.rows, columns, Use::kWrite);
      lower::Unfold(pieces, Pipe::kMte1, part, image, window.row + (sideways ? 0 : skipped * kFractalRows),
                    window.column / values + (sideways ? skipped * strip : 0), window.rows, RoundUp(columns, strip));
    }
  });
}

void MultiplyFractals(Call call, const Local& c, const Local& a, const Local& b, const Local* bias,
                      const MmadOrder& order) {
  Core& core = Core::Enter(call);
  if (!RunsHere(core)) return;
  CheckPlace(core, c, "destination", {Space::kL0c}, 2 * kFractalBytes);
  CheckPlace(core, a, "left matrix", {Space::kL0a});
  CheckPlace(core, b, "right matrix", {Space::kL0b});
  lower::CheckType(core, a.type, {Type::kInt4x2, Type::kInt8, Type::kHalf, Type::kBfloat16, Type::kFloat});
  if (a.type != b.type || c.type != lower::SumType(a.type) || (bias != nullptr && bias->type != c.type)) {
    core.Fail(Kind::kOperand, "does not multiply {} by {} into {}, or has a bias of another type", Name(a.type),
              Name(b.type), Name(c.type));
  }
  const auto [m, n, k] = std::tuple(order.m, order.n, order.k);
  const UnitFlag unit_flag = CheckUnitFlag(core, order.unit_flag);
  if (m == 0 || n == 0 || k == 0) return;

  const uint32_t depth = CeilDiv(k, ValuesPerElement(a.type));
  const uint32_t unit = order.sparse ? 2 * kBlockBytes : order.pads_k_to_16 ? kFractalRows : 1;
  const Matrix left = m == 1 && !order.sparse ? Matrix::RowMajor(a.space, a.type, a.address, 0)
                                              : Matrix::Zz(a.space, a.type, a.address, RoundUp(depth, unit));
  const Matrix right = Matrix::Zn(b.space, b.type, b.address, n);
  const Matrix sums = Matrix::Nz(c.space, c.type, c.address, RoundUp(m, kFractalRows), kFractalRows);
  CheckInside(core, a, left, m, depth, Use::kRead);
  CheckInside(core, b, right, order.sparse ? CeilDiv(depth, 2) : depth, n, Use::kRead);
  CheckInside(core, c, sums, m, n, Use::kWrite);
  Matrix start = order.start == MmadOrder::Start::kBias ? Matrix::RowMajor(Space::kBias, c.type, 0, 0) : sums;
  if (bias != nullptr && order.start != MmadOrder::Start::kZero) {
    CheckPlace(core, *bias, "bias", {Space::kBias, Space::kL0c}, 2 * kBlockBytes);
    start = bias->space == Space::kBias ? Matrix::RowMajor(Space::kBias, c.type, 0, 0) : sums;
    start.address = bias->address;
    CheckInside(core, *bias, start, m, n, Use::kRead);
  }
  lower::Multiply(core, sums, left, order.sparse ? lower::Densify(core, b.address, k, n) : right,
                  order.start == MmadOrder::Start::kZero ? nullptr : &start, m, n, k, unit_flag);
}

void EnableHf32(Call call, bool enabled) { RegistersOf(Core::Enter(call)).cube.hf32 = enabled; }

void SetHf32Ties(Call call, Rounding ties) { RegistersOf(Core::Enter(call)).cube.hf32_ties = ties; }

FixpipeRegisters& FixpipeRegistersOf(Call call) { return RegistersOf(Core::Enter(call)).cube.fixpipe; }

void ClearUnitFlags(Call call) {
  Core& core = Core::Enter(call);
  if (core.identity().kind == CoreKind::kCube) core.pipes().ClearUnitFlags();
}

void WriteSums(Call call, const End& dst, const Local& src, const FixpipeOrder& order,
               const FixpipeRegisters& registers) {
  Core& core = Core::Enter(call);
  if (!RunsHere(core)) return;
  CheckPlace(core, src, "source", {Space::kL0c}, 2 * kBlockBytes);
  if (dst.local != nullptr) CheckPlace(core, *dst.local, "destination", {Space::kL1});
  CheckLimit(core, "nSize", order.columns, 0, 4095);
  CheckLimit(core, "mSize", order.rows, 0, order.to_nd ? 8192 : UINT16_MAX);
  if (order.relu > 2) core.Fail(Kind::kUnsupported, "with reluPre {} is not in belay", order.relu);
  const FixpipeBatch batch = order.to_nd ? registers.batch : FixpipeBatch();
  if (order.rows == 0 || order.columns == 0 || batch.matrices == 0) return;
  CheckLimit(core, "dstStride", order.dst_stride, 1, UINT32_MAX);
  if (order.splits_channels && (order.to_nd || dst.type != Type::kFloat || order.unit_flag != 0)) {
    core.Fail(Kind::kOperand, "splits channels, which is only for float to NZ without unitFlag");
  }

  const lower::Registers& modes = RegistersOf(core);
  lower::WriteOutOptions options = {.relu = order.relu == 1,
                                    .atomic = dst.local == nullptr ? modes.atomic : Atomic::kNone,
                                    .unit_flag = CheckUnitFlag(core, order.unit_flag)};
  const auto scaling = FindQuantRule(core, order.mode, src.type, dst.type).scaling;
  if (scaling == QuantRule::kScalar) options.scales = {Space::kImmediate, registers.scale};
  if (scaling == QuantRule::kPerColumn) {
    CheckPlace(core, registers.scales, "scales", {Space::kL1, Space::kFixpipe});
    lower::Bind(core, registers.scales, Region::Of(0, order.columns * sizeof(uint64_t)), Use::kRead);
    options.scales = {registers.scales.space, registers.scales.address};
  }

  const Space space = dst.local != nullptr ? dst.local->space : Space::kGm;
  const uint64_t base = dst.local != nullptr ? dst.local->address : reinterpret_cast<uint64_t>(dst.global);
  Pieces pieces(core);
  for (uint64_t i = 0; i < batch.matrices; ++i) {
    const uint64_t from = src.address + i * batch.src_stride * 2 * kFractalBytes;
    Matrix sums = Matrix::Nz(src.space, src.type, from, order.src_stride, kFractalRows);
    CheckInside(core, src, sums, order.rows, order.columns, Use::kRead);
    lower::WriteOutOptions rest = options;
    if (order.relu == 2)
      sums = lower::ApplySlope(pieces, rest, lower::SystemOf(core).fixpipe_slope, sums, order.rows, order.columns);
    if (order.to_nd) {
      const Matrix to =
          Matrix::RowMajor(space, dst.type, base + i * batch.dst_stride * SizeOf(dst.type), order.dst_stride);
      if (dst.local != nullptr) CheckInside(core, *dst.local, to, order.rows, order.columns, Use::kWrite);
      lower::WriteOut(pieces, rest, to, sums, order.rows, order.columns);
      continue;
    }
    const uint64_t strip_bytes = uint64_t{order.dst_stride} * kBlockBytes;
    if (dst.local != nullptr) {
      const uint32_t strips = CeilDiv(order.columns, lower::OutputStrip(dst.type, order.splits_channels));
      const uint64_t least = uint64_t{order.rows} * std::min(kBlockBytes, kFractalRows * SizeOf(dst.type));
      lower::Bind(core, *dst.local, Region::Of(0, least, {strips, strip_bytes}), Use::kWrite);
    } else if (base % kBlockBytes != 0) {
      core.Error(Kind::kMisaligned, "writes NZ to a GM address that is not a multiple of {}", kBlockBytes);
    }
    lower::WriteOutFractals(pieces, rest, space, dst.type, base, strip_bytes, order.splits_channels, sums, order.rows,
                            order.columns);
  }
}

}  // namespace belay
