// Transpose, TransDataTo5HD and TransData.
#include <fmt/format.h>

#include "lower/matrix.h"
#include "lower/vector.h"

namespace belay {

using lower::Bind;
using lower::Core;
using lower::Dimension;
using lower::Kind;
using lower::Latch;
using lower::Matrix;
using lower::Pieces;
using lower::Use;

namespace {

constexpr uint32_t kListLength = 16;

// Moves the listed blocks to or from the latch, where they lie side by side. Evenly spaced ones go together.
void MoveList(Pieces& pieces, const Local* list, const Region& each, uint64_t latch_address, Use use) {
  const uint64_t matrix_bytes = kListLength * each.bytes;
  for (uint32_t first = 0, end = 1; first < kListLength; first = end++) {
    const auto step = [&](uint32_t i) { return int64_t{list[i].address} - list[i - 1].address; };
    while (end < kListLength && list[end].buffer_end == list[first].buffer_end && step(end) >= 0 &&
           step(end) == step(first + 1))
      ++end;
    Region region = each;
    region.count[0] = end - first;
    region.stride[0] = end - first > 1 ? step(first + 1) : 0;
    const Operand blocks = Bind(pieces.core(), list[first], region, use);
    const Operand latch = Latch(blocks.type, Region::Of(latch_address + first * each.bytes, each.bytes,
                                                        {end - first, each.bytes}, {each.count[1], matrix_bytes}));
    pieces.IssueJoined({Op::kCopy, Pipe::kV, use == Use::kWrite ? blocks : latch, use == Use::kWrite ? latch : blocks});
  }
}

// The sizes of one NCDHW tensor, in elements.
struct Volume {
  uint64_t n, c, d, plane, n1, c1, padded_plane;

  explicit Volume(const int64_t* shape)
      : n(shape[0]),
        c(shape[1]),
        d(shape[2]),
        plane(shape[3] * shape[4]),
        n1(CeilDiv(n, kFractalRows)),
        c1(CeilDiv(c, kFractalRows)),
        padded_plane(RoundUp(plane, kFractalRows)) {}

  uint64_t plain() const { return n * c * d * padded_plane; }
  uint64_t Blocked(bool fractal) const { return (fractal ? n1 * kFractalRows : n) * d * c1 * plane * kFractalRows; }

  // The least that the vendor's tiling function asks for.
  uint64_t Scratch(const Relayout& relayout) const {
    const uint64_t one_image = d * c1 * kFractalRows * padded_plane;
    if (!relayout.fractal) return one_image;
    return n1 * kFractalRows * one_image;
  }
};

void CheckShapes(Core& core, const Relayout& relayout) {
  const std::span plain(relayout.plain);
  const int64_t limit = core.soc().capacity(Space::kUb);
  __int128_t elements = 1;
  for (const int64_t length : plain) elements *= length > 0 && length <= limit ? length : 0;
  if (elements == 0 || elements > limit)
    core.Fail(Kind::kOperand, "has shape [{}], which cannot be in UB", fmt::join(plain, ", "));
  const auto [n, c, d, h, w] = relayout.plain;
  const std::vector<int64_t> expected = relayout.fractal
                                            ? std::vector<int64_t>{d, CeilDiv(c, 16), h, w, CeilDiv(n, 16), 16, 16}
                                            : std::vector<int64_t>{n, d, CeilDiv(c, 16), h, w, 16};
  if (!std::equal(expected.begin(), expected.end(), relayout.blocked)) {
    core.Fail(Kind::kOperand, "has shapes that disagree: [{}] is [{}] when blocked", fmt::join(plain, ", "),
              fmt::join(expected, ", "));
  }
}

void TransposeLists(Core& core, const BlockLists& lists) {
  if (lists.repeats == 0) return;
  const Type type = lists.dst[0].type;
  const uint32_t size = SizeOf(type);
  if (size > 4) core.Fail(Kind::kOperand, "does not take {}", Name(type));
  for (uint32_t i = 0; i < kListLength; ++i) {
    lower::CheckUbTensor(core, lists.dst[i], "destination");
    lower::CheckUbTensor(core, lists.src[i], "source");
  }
  // Bytes use half of each block. A single repeat starts one stride on.
  const uint32_t bytes = size == 1 ? kBlockBytes / 2 : kBlockBytes;
  const auto each = [&](uint64_t stride, bool high_half) {
    const uint64_t start = (lists.repeats == 1 ? stride * kBlockBytes : 0) + (size == 1 && high_half ? bytes : 0);
    return Region::Of(start, bytes, {}, {lists.repeats, stride * kBlockBytes});
  };
  const Axis batch = {lists.repeats, uint64_t{kListLength} * bytes};
  const uint64_t turned_at = batch.count * batch.stride;
  Pieces pieces(core);
  MoveList(pieces, lists.src, each(lists.src_repeat_stride, lists.src_high_half), 0, Use::kRead);
  const uint64_t column_bytes = uint64_t{kListLength} * size;
  pieces.Issue({Op::kTranspose, Pipe::kV,
                Latch(type, Region::Of(turned_at, column_bytes, {bytes / size, column_bytes}, batch)),
                Latch(type, Region::Of(0, bytes, {kListLength, bytes}, batch))});
  MoveList(pieces, lists.dst, each(lists.dst_repeat_stride, lists.dst_high_half), turned_at, Use::kWrite);
}

[[gnu::noinline]] void TurnFractal(Core& core, const Local& dst, const Local& src) {
  lower::CheckUbTensor(core, dst, "destination");
  lower::CheckUbTensor(core, src, "source");
  if (SizeOf(dst.type) != 2) core.Fail(Kind::kOperand, "takes 16-bit elements, not {}", Name(dst.type));
  const Region square = Region::Of(0, kBlockBytes, {kFractalRows, kBlockBytes});
  const Operand to = Bind(core, dst, square, Use::kWrite);
  const Operand from = Bind(core, src, square, Use::kRead);
  if (to.address != from.address) lower::ForbidOverlap(core, to, from);
  Pieces pieces(core);
  pieces.Issue({Op::kTranspose, Pipe::kV, Latch(dst.type, square), from});
  pieces.IssueJoined({Op::kCopy, Pipe::kV, to, Latch(dst.type, square)});
}

}  // namespace

void TransposeBlocks(Call call, const BlockLists& lists) {
  Core& core = Core::Enter(call);
  if (core.Runs(CoreKind::kVector)) TransposeLists(core, lists);
}

void TransposeListedBlocks(Call call, const Local& dst, const Local& src, BlockLists& lists) {
  Core& core = Core::Enter(call);
  if (!lower::OpenOperands(core, std::array{Strided{&dst}, Strided{&src}})) return;
  const Type type = lists.dst[0].type;
  for (const auto& [tensor, list] : {std::pair(&dst, lists.dst), std::pair(&src, lists.src)}) {
    const Operand addresses = Bind(core, *tensor, Region::Of(0, kListLength * sizeof(uint64_t)), Use::kRead);
    core.Issue({Op::kCopy, Pipe::kV, lower::Packed(addresses, addresses.type, 0), addresses});
    const auto* words = reinterpret_cast<const uint64_t*>(lower::Settled(core, Pipe::kV, addresses));
    std::ranges::transform(words, words + kListLength, list, [&](uint64_t word) { return AnywhereInUb(word, type); });
  }
  TransposeLists(core, lists);
}

void TransposeChannels(Call call, const Local& dst, const Local& src, const Local& scratch, uint32_t images,
                       uint32_t channels, uint32_t pixels, bool to_channels_last) {
  Core& core = Core::Enter(call);
  if (!lower::OpenOperands(core, std::array{Strided{&dst}, Strided{&src}})) return;
  lower::CheckUbTensor(core, scratch, "scratch");
  const uint64_t size = SizeOf(dst.type);
  lower::CheckType(core, dst.type, lower::kWords | lower::kBytes);
  lower::CheckLimit(core, "cSize", channels, 0, 4095);
  lower::CheckLimit(core, "hSize * wSize", pixels, 0, 4095);
  if (pixels * size % kBlockBytes != 0) core.Error(Kind::kMisaligned, "needs planes of whole 32-byte blocks");
  const auto [rows, columns] = to_channels_last ? std::pair(channels, pixels) : std::pair(pixels, channels);
  const auto matrices = [&](uint32_t height, uint32_t width) {
    return Region::Of(0, width * size, {height, width * size}, {images, height * size * width});
  };
  const Instruction turn(Op::kTranspose, Pipe::kV, Bind(core, dst, matrices(columns, rows), Use::kWrite),
                         Bind(core, src, matrices(rows, columns), Use::kRead));
  if (turn.dst.empty()) return;
  lower::ForbidOverlap(core, turn.dst, turn.src[0]);
  const uint64_t tiles = to_channels_last ? channels + 2 : 2 * channels + 1;
  Pieces pieces(core);
  pieces.Poison(Pipe::kV, Bind(core, scratch, Region::Of(0, tiles * (size == 1 ? 32 : 16) * kBlockBytes), Use::kWrite));
  pieces.Issue(Instruction(turn));
}

void TransposeFractal(Call call, const Local& dst, const Local& src) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::Fingerprint print = lower::FingerprintOf(lower::Lowering::kTransposeFractal, 0);
  const auto turn = [&] { TurnFractal(core, dst, src); };
  lower::AddTensor(core, print, &dst) && lower::AddTensor(core, print, &src) ? core.LowerOrReplay(print, nullptr, turn)
                                                                             : turn();
}

void ConvertLayout(Call call, const Local& dst, const Local& src, const Local* given_scratch,
                   const Relayout& relayout) {
  constexpr uint64_t kSize = 2;
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  lower::CheckUbTensor(core, dst, "destination");
  lower::CheckUbTensor(core, src, "source");
  CheckShapes(core, relayout);
  const Volume volume(relayout.plain);
  const uint64_t scratch_bytes = volume.Scratch(relayout) * kSize;
  const Local scratch = given_scratch != nullptr ? *given_scratch : lower::ImplicitScratch(core, scratch_bytes);
  lower::CheckUbTensor(core, scratch, "scratch");

  const Region plain_bytes = Region::Of(0, volume.plain() * kSize);
  const Region blocked_bytes = Region::Of(0, volume.Blocked(relayout.fractal) * kSize);
  const Operand to = Bind(core, dst, relayout.to_plain ? plain_bytes : blocked_bytes, Use::kWrite);
  const Operand from = Bind(core, src, relayout.to_plain ? blocked_bytes : plain_bytes, Use::kRead);
  const Operand spoilt = Bind(core, scratch, Region::Of(0, scratch_bytes), Use::kWrite);
  lower::ForbidOverlap(core, to, from);
  lower::ForbidOverlap(core, spoilt, from);
  lower::ForbidOverlap(core, spoilt, to);

  // Padding in N and C is zero. Padding after a plane is meaningless, but not an error to copy out.
  Pieces pieces(core);
  if (volume.plain() != volume.Blocked(relayout.fractal) || volume.plane != volume.padded_plane) {
    pieces.Fill(Pipe::kV, to, relayout.to_plain ? kPoisonWord : 0);
  }
  const uint64_t pixel = (relayout.fractal ? volume.n1 * kFractalRows : 1) * kBlockBytes;
  const uint64_t strip = volume.plane * pixel;
  const uint64_t image = relayout.fractal ? kBlockBytes : volume.d * volume.c1 * strip;
  const uint64_t plane = volume.padded_plane * kSize;
  for (uint64_t n = 0; n < volume.n; ++n) {
    for (uint64_t d = 0; d < volume.d; ++d) {
      // Both are channels by pixels.
      const Matrix plain = {Space::kUb, dst.type,
                            (relayout.to_plain ? to : from).address + (n * volume.c * volume.d + d) * plane,
                            Dimension::Plain(volume.d * plane), Dimension::Plain(kSize)};
      const Matrix blocked = {Space::kUb, dst.type,
                              (relayout.to_plain ? from : to).address + n * image + d * volume.c1 * strip,
                              Dimension::Blocked(kFractalRows, kSize, strip), Dimension::Plain(pixel)};
      lower::MoveMatrix(pieces, {Pipe::kV}, relayout.to_plain ? plain : blocked, relayout.to_plain ? blocked : plain,
                        volume.c, volume.plane);
    }
  }
  pieces.Poison(Pipe::kV, spoilt);
}

}  // namespace belay
