// Conv3D: for each tile of the output, the sum over the filter's depth and the input's planes of an unfolded window
// times its weights.
#include "belay/isa/conv.h"
#include "lower/img2col.h"
#include "lower/write_out.h"

namespace belay {
namespace {

using lower::Core;
using lower::Kind;
using lower::Matrix;
using lower::Pieces;

constexpr uint32_t kStrip = kFractalRows;

class Convolution {
 public:
  Convolution(Core& core, const ConvJob& job, const End& output)
      : core_(core), job_(job), t_(job.tiling), output_(output), type_(output.type) {}

  void Tile(uint64_t depth, uint64_t place, uint32_t channel) {
    place_ = job_.first_place + place;
    rows_ = std::min<uint64_t>(t_.mL0, t_.singleCoreM - place);
    channel_ = channel;
    columns_ = RoundUp(std::min(t_.nL0, t_.singleCoreCo - channel), kStrip);
    const Matrix sums = Matrix::Nz(Space::kL0c, Type::kFloat, 0, RoundUp(rows_, kFractalRows), kFractalRows);
    const Matrix bias = Matrix::RowMajor(Space::kBias, Type::kFloat, 0, 0);
    const Matrix* start = job_.bias.global != nullptr ? &bias : nullptr;
    if (start != nullptr) LoadBias(bias);
    core_.pipes().Order(Pipe::kFix, Pipe::kM);
    const uint32_t taps = t_.kernelH * t_.kernelW;
    const uint32_t planes_at_once = t_.kAL1 / (taps * kStrip);
    for (uint32_t slice = 0; slice < t_.kernelD; ++slice) {
      for (uint32_t plane = 0; plane < planes(); plane += planes_at_once) {
        const uint32_t count = std::min(planes_at_once, planes() - plane);
        const lower::Image image =
            LoadLines(job_.first_depth + depth * t_.strideD + uint64_t{slice} * t_.dilationD, plane, count);
        for (uint32_t k = 0; k < count * taps * kStrip; k += t_.kL0, start = &sums) {
          const uint32_t length = std::min(t_.kL0, count * taps * kStrip - k);
          Step(image, k, (uint64_t{slice} * planes() + plane) * taps * kStrip + k, length, sums, start);
        }
      }
    }
    core_.pipes().Order(Pipe::kM, Pipe::kFix);
    const uint64_t places = t_.orgHo * t_.orgWo;
    const Matrix whole = Matrix::Nz(Space::kGm, type_, reinterpret_cast<uint64_t>(output_.global), places, kStrip);
    Pieces pieces(core_);
    lower::WriteOut(pieces, {}, whole.From(place, depth * RoundUp(t_.orgCo, kStrip) + channel), sums, rows_, columns_);
  }

 private:
  uint32_t planes() const { return CeilDiv(t_.orgCi, kStrip); }
  // Weights and the bias pass through the end of L1.
  uint64_t spare_l1() const { return core_.soc().capacity(Space::kL1) - uint64_t{t_.kL0} * t_.nL0 * SizeOf(type_); }
  int64_t FirstLine(uint64_t place) const { return static_cast<int64_t>(place / t_.orgWo * t_.strideH) - t_.padUp; }

  void Move(Pipe pipe, const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns) {
    Pieces pieces(core_);
    lower::MoveMatrix(pieces, {pipe}, dst, src, rows, columns);
  }

  void LoadBias(const Matrix& table) {
    const Type type = job_.bias.type;
    const Matrix staged = Matrix::RowMajor(Space::kL1, type, spare_l1(), 0);
    const uint32_t given = std::min(columns_, t_.singleCoreCo - channel_);
    core_.pipes().Order(Pipe::kMte1, Pipe::kMte2);
    Pieces pieces(core_);
    lower::FillMatrix(pieces, Pipe::kMte2, staged, 1, columns_, 0);
    const Matrix in_gm = Matrix::RowMajor(Space::kGm, type, reinterpret_cast<uint64_t>(job_.bias.global), 0);
    lower::MoveMatrix(pieces, {Pipe::kMte2}, staged, in_gm.From(0, channel_), 1, given);
    core_.pipes().Order(Pipe::kMte2, Pipe::kMte1);
    core_.pipes().Order(Pipe::kM, Pipe::kMte1);
    Move(Pipe::kMte1, table, staged, 1, columns_);
  }

  // Brings the lines that the tile reads to L1, as an image whose first output line is the tile's. A slice of the
  // padding is an image that is all padding.
  lower::Image LoadLines(uint64_t padded_depth, uint32_t plane, uint32_t count) {
    const int64_t top = FirstLine(place_);
    const int64_t bottom = FirstLine(place_ + rows_ - 1) + int64_t{t_.dilationH} * (t_.kernelH - 1) + 1;
    const bool real = padded_depth >= t_.padHead && padded_depth - t_.padHead < t_.orgDi;
    const int64_t first = std::clamp<int64_t>(0, top, bottom);
    const int64_t last = real ? std::clamp(static_cast<int64_t>(t_.orgHi), first, bottom) : first;
    const auto size = [](int64_t value) { return static_cast<uint32_t>(value); };
    const lower::Image image = {
        Space::kL1,
        type_,
        0,
        {size(last - first), size(first - top), size(bottom - last), t_.kernelH, t_.strideH, t_.dilationH},
        {static_cast<uint32_t>(t_.orgWi), t_.padLeft, t_.padRight, t_.kernelW, t_.strideW, t_.dilationW},
        count * kStrip,
        0};
    if (last == first) return image;
    const uint64_t line = t_.orgWi * kStrip;
    const uint64_t slice = padded_depth - std::max<int64_t>(job_.first_depth, t_.padHead);
    const Matrix whole = Matrix::RowMajor(Space::kGm, type_, reinterpret_cast<uint64_t>(job_.input), t_.orgHi * line);
    const uint64_t skipped = first - std::max<int64_t>(FirstLine(job_.first_place), 0);
    core_.pipes().Recycle(Pipe::kMte1, Pipe::kMte2);
    Move(Pipe::kMte2, Matrix::RowMajor(Space::kL1, type_, 0, (last - first) * line),
         whole.From(slice * planes() + plane, skipped * line), count, (last - first) * line);
    return image;
  }

  void Step(const lower::Image& image, uint32_t column, uint64_t weight_row, uint32_t length, const Matrix& sums,
            const Matrix* start) {
    const Matrix weights = Matrix::Zn(Space::kGm, type_, reinterpret_cast<uint64_t>(job_.weight), t_.orgCo);
    const Matrix staged = Matrix::Zn(Space::kL1, type_, spare_l1(), columns_);
    const Matrix left = Matrix::Zz(Space::kL0a, type_, 0, length);
    const Matrix right = Matrix::Zn(Space::kL0b, type_, 0, columns_);
    machine::Pipes& pipes = core_.pipes();
    pipes.Recycle(Pipe::kMte1, Pipe::kMte2);
    Move(Pipe::kMte2, staged, weights.From(weight_row, channel_), length, columns_);
    pipes.Order(Pipe::kMte2, Pipe::kMte1);
    pipes.Recycle(Pipe::kM, Pipe::kMte1);
    Pieces pieces(core_);
    lower::Unfold(pieces, Pipe::kMte1, left, image, place_ % t_.orgWo, column, rows_, length);
    Move(Pipe::kMte1, right, staged, length, columns_);
    pipes.Order(Pipe::kMte1, Pipe::kM);
    lower::Multiply(core_, sums, left, right, start, rows_, columns_, length, UnitFlag::kOff);
  }

  Core& core_;
  const ConvJob& job_;
  const TConv3DApiTiling& t_;
  const End output_;
  const Type type_;
  uint64_t place_ = 0;
  uint32_t rows_ = 0, channel_ = 0, columns_ = 0;
};

}  // namespace

void Convolve(Call call, const ConvJob& job, const End& output) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  const TConv3DApiTiling& t = job.tiling;
  const uint64_t plane_depth = uint64_t{t.kernelH} * t.kernelW * kStrip;
  if (std::min<uint64_t>({t.mL0, t.nL0, t.kL0, t.orgWo, plane_depth}) == 0 || t.kAL1 < plane_depth) {
    core.Fail(Kind::kOperand, "has no tiling from GetTiling; see Init");
  }
  if (job.input == nullptr || job.weight == nullptr)
    core.Fail(Kind::kOperand, "is called before SetInput and SetWeight");
  if (job.first_depth < 0 || job.first_place < 0) core.Fail(Kind::kOperand, "has a negative start position");
  Convolution convolution(core, job, output);
  for (uint64_t depth = 0; depth < t.singleCoreDo; ++depth) {
    for (uint32_t channel = 0; channel < t.singleCoreCo; channel += t.nL0) {
      for (uint64_t place = 0; place < t.singleCoreM; place += t.mL0) convolution.Tile(depth, place, channel);
    }
  }
}

}  // namespace belay
