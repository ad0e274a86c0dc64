// Conv3D's gradients. One tap of the filter pairs each place of the output with a place of the input. Moving one map's
// pixels to the places of their partners, with zeros elsewhere, makes that tap's share a plain product.
#include "belay/isa/conv_backward.h"
#include "lower/img2col.h"
#include "lower/write_out.h"

namespace belay {
namespace {

using lower::Core;
using lower::Kind;
using lower::Matrix;
using lower::Pieces;
using lower::Span;

constexpr uint32_t kStrip = kFractalRows;
constexpr uint64_t kSecondOperand = 448 << 10;  // in L1, after the moved pixels

// The places along an axis that one tap pairs, as the first on each side and how many follow.
struct Pairs {
  int64_t output, input;
  uint32_t count;
};

Pairs PairsOf(const ImageAxis& axis, uint32_t tap, Span outputs, Span inputs) {
  const int64_t shift = int64_t{tap} * axis.dilation - axis.pad_before;
  const Span paired = lower::Inside(shift - inputs.begin, axis.stride, inputs.end - inputs.begin).Within(outputs);
  return {paired.begin, paired.begin * axis.stride + shift, static_cast<uint32_t>(paired.size())};
}

class Gradient {
 public:
  Gradient(Core& core, const BackwardJob& job)
      : core_(core), job_(job), down_(job.axes[1]), across_(job.axes[2]), taps_(down_.filter * across_.filter) {
    if (std::min({job.base_m, job.base_n, job.base_k, taps_, down_.stride, across_.stride, job.axes[0].stride}) == 0)
      core.Fail(Kind::kOperand, "has no tiling from GetTiling; see Init");
    const uint64_t width = RoundUp(job.n, kStrip);
    const uint64_t tiles_across = std::max<uint64_t>(CeilDiv(width, job.base_n), 1);
    row_ = job.tile / tiles_across * job.base_m;
    column_ = job.tile % tiles_across * job.base_n;
    rows_ = std::min<uint64_t>(job.base_m, job.m - std::min(row_, job.m));
    columns_ = std::min<uint64_t>(job.base_n, width - column_);
  }

  bool empty() const { return rows_ == 0 || columns_ == 0; }

  // The line counts GradOutput's lines as if zeros stood between its strides, from the first that the core reads.
  void SumForInput() {
    const int64_t first_line = job_.line + int64_t{down_.dilation} * (down_.filter - 1) - down_.pad_before;
    const uint32_t channels = job_.out_planes * kStrip;
    // K counts each tap of each channel, from the plane that the pointers name.
    const uint64_t plane_depth = uint64_t{job_.axes[0].filter} * taps_ * kStrip;
    const uint32_t summed = std::min<uint64_t>(CeilDiv(job_.k, plane_depth), job_.out_planes) * kStrip;
    if (job_.k == 0 || (summed < channels && job_.k % plane_depth != 0))
      core_.Fail(Kind::kOperand, "has a K of {}, which is not whole planes of 16 channels for every tap", job_.k);
    const Span lines = Lines(first_line, row_, rows_, across_.size);
    const int64_t skipped = CeilDiv(std::max<int64_t>(job_.line, 0), down_.stride);
    for (uint32_t deep = 0; deep < job_.axes[0].filter; ++deep) {
      const Pairs slices = PairsOf(job_.axes[0], deep, {0, job_.outputs[0]}, {job_.slice, job_.slice + 1});
      // A slice that no output depends on takes one step of zeros.
      if (slices.count == 0 && (started_ || deep + 1 < job_.axes[0].filter)) continue;
      for (uint32_t tap = 0; tap < (slices.count == 0 ? 1 : taps_); ++tap) {
        Pairs y = PairsOf(down_, tap / across_.filter, {skipped, job_.outputs[1]}, lines);
        y = {y.output - skipped, y.input - lines.begin, y.count * slices.count};
        const uint64_t tap_bytes = uint64_t{channels} * kBlockBytes;
        const Matrix weights = {Space::kGm, job_.type,
                                Address(job_.other) + (uint64_t{deep} * job_.in_planes * taps_ + tap) * tap_bytes,
                                lower::Dimension::Plain(kBlockBytes),
                                lower::Dimension::Blocked(kStrip, SizeOf(job_.type), taps_ * tap_bytes)};
        for (uint32_t k = 0; k < summed; k += job_.base_k) {
          const uint32_t length = std::min(job_.base_k, summed - k);
          Pieces pieces = BeginLoads();
          const Matrix moved =
              MovePixels(pieces, y, tap, lines, slices.output * job_.out_planes + k / kStrip, length / kStrip, 0);
          Step(moved.From(row_ % across_.size, 0), Staged(pieces, weights.From(k, column_), length, columns_), length);
        }
      }
    }
  }

  void SumForFilter() {
    const uint32_t width = job_.outputs[2];
    const int64_t skipped = std::max<int64_t>(job_.line * down_.stride - down_.pad_before, 0);
    const Matrix gradient =
        Matrix::Nz(Space::kGm, job_.type, Address(job_.gradient), uint64_t{job_.outputs[1]} * width, kStrip);
    if (job_.k == 0 || job_.k % width != 0)
      core_.Fail(Kind::kOperand, "has a K of {}, which is not whole lines of GradOutput", job_.k);
    for (uint64_t k = 0; k < job_.k; k += job_.base_k) {
      const uint32_t length = std::min<uint64_t>(job_.base_k, job_.k - k);
      const Span lines = Lines(job_.line, k, length, width);
      Pieces pieces = BeginLoads();
      Matrix moved = {};
      for (uint32_t strip = 0; strip < columns_ / kStrip; ++strip) {
        const uint64_t plane = (column_ / kStrip + strip) / taps_;
        const uint32_t tap = (column_ / kStrip + strip) % taps_;
        Pairs y = PairsOf(down_, tap / across_.filter, lines, {skipped, down_.size});
        y = {y.output - lines.begin, y.input - skipped, y.count};
        moved = MovePixels(pieces, y, tap, lines, plane, 1, strip);
      }
      Step(Staged(pieces, gradient.From(k, row_), length, rows_).Transposed(), moved.From(k % width, 0), length);
    }
  }

  void Write(const End& output, bool adds) const {
    const uint64_t height = job_.of_filter ? uint64_t{job_.out_planes} * kStrip : uint64_t{down_.size} * across_.size;
    const Matrix whole = Matrix::Nz(Space::kGm, output.type, Address(output.global), height, kStrip);
    core_.pipes().Order(Pipe::kM, Pipe::kFix);
    Pieces pieces(core_);
    lower::WriteOut(pieces, {.atomic = adds ? Atomic::kAdd : Atomic::kNone},
                    whole.From(row_, job_.slice * job_.in_planes * kStrip + column_), Sums(), rows_, columns_);
  }

 private:
  static uint64_t Address(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
  static Span Lines(int64_t first_line, uint64_t place, uint32_t count, uint32_t width) {
    return {first_line + static_cast<int64_t>(place / width),
            first_line + static_cast<int64_t>(CeilDiv(place + count, width))};
  }
  Matrix Sums() const { return Matrix::Nz(Space::kL0c, Type::kFloat, 0, RoundUp(rows_, kFractalRows), kStrip); }

  Pieces BeginLoads() const {
    core_.pipes().Order(Pipe::kMte1, Pipe::kMte2);
    return Pieces(core_);
  }

  // Fills `planes` of L1 from plane `to` on, and returns all of them as places by channels.
  Matrix MovePixels(Pieces& pieces, const Pairs& y, uint32_t tap, Span lines, uint64_t from, uint32_t planes,
                    uint32_t to) const {
    const Pairs x = PairsOf(across_, tap % across_.filter, {0, job_.outputs[2]}, {0, across_.size});
    // Each side's pixels, in a map of this height.
    const auto side = [&](bool input, uint64_t address, uint64_t plane, uint64_t height) {
      const uint64_t line = uint64_t{input ? across_.size : job_.outputs[2]} * kBlockBytes;
      const uint64_t first =
          (plane * height + (input ? y.input : y.output)) * line + (input ? x.input : x.output) * kBlockBytes;
      return Region::Of(address + first, kBlockBytes, {x.count, uint64_t{input ? across_.stride : 1} * kBlockBytes},
                        {y.count, (input ? down_.stride : 1) * line}, {planes, height * line});
    };
    const bool from_input = job_.of_filter;
    const uint64_t height = lines.end - lines.begin;
    const uint64_t places = height * (from_input ? job_.outputs[2] : across_.size);
    const Region src = side(from_input, Address(from_input ? job_.other : job_.gradient), from,
                            from_input ? down_.size : job_.outputs[1]);
    pieces.Fill(
        Pipe::kMte2,
        Operand::In(Space::kL1, job_.type, Region::Of(to * places * kBlockBytes, planes * places * kBlockBytes)), 0);
    pieces.IssueJoined({Op::kCopy, Pipe::kMte2, Operand::In(Space::kL1, job_.type, side(!from_input, 0, to, height)),
                        Operand::In(Space::kGm, job_.type, src)});
    return Matrix::Nz(Space::kL1, job_.type, 0, places, kStrip);
  }

  Matrix Staged(Pieces& pieces, const Matrix& src, uint32_t rows, uint32_t columns) const {
    const Matrix staged = Matrix::Nz(Space::kL1, job_.type, kSecondOperand, rows, kStrip);
    lower::MoveMatrix(pieces, {Pipe::kMte2}, staged, src, rows, columns);
    return staged;
  }

  void Step(const Matrix& a, const Matrix& b, uint32_t length) {
    const Matrix left = Matrix::Zz(Space::kL0a, job_.type, 0, length);
    const Matrix right = Matrix::Zn(Space::kL0b, job_.type, 0, columns_);
    machine::Pipes& pipes = core_.pipes();
    pipes.Order(Pipe::kMte2, Pipe::kMte1);
    pipes.Order(Pipe::kM, Pipe::kMte1);
    Pieces pieces(core_);
    lower::MoveMatrix(pieces, {Pipe::kMte1}, left, a, rows_, length);
    lower::MoveMatrix(pieces, {Pipe::kMte1}, right, b, length, columns_);
    pipes.Order(Pipe::kMte1, Pipe::kM);
    if (!started_) pipes.Order(Pipe::kFix, Pipe::kM);
    const Matrix sums = Sums();
    lower::Multiply(core_, sums, left, right, std::exchange(started_, true) ? &sums : nullptr, rows_, columns_, length,
                    UnitFlag::kOff);
  }

  Core& core_;
  const BackwardJob& job_;
  const ImageAxis &down_, &across_;
  const uint32_t taps_;
  uint64_t row_ = 0, column_ = 0;
  uint32_t rows_ = 0, columns_ = 0;
  bool started_ = false;
};

}  // namespace

bool SumBackwardTile(Call call, const BackwardJob& job) {
  Core& core = Core::Enter(call);
  Gradient gradient(core, job);
  if (gradient.empty() || !core.Runs(CoreKind::kCube)) return !gradient.empty();
  if (job.gradient == nullptr || job.other == nullptr)
    core.Fail(Kind::kOperand, "is called before SetGradOutput and {}", job.of_filter ? "SetInput" : "SetWeight");
  job.of_filter ? gradient.SumForFilter() : gradient.SumForInput();
  return true;
}

void WriteBackwardTile(Call call, const BackwardJob& job, const End& output, bool adds) {
  Core& core = Core::Enter(call);
  if (core.Runs(CoreKind::kCube)) Gradient(core, job).Write(output, adds);
}

}  // namespace belay
