#include "lower/leaky_relu.h"

namespace belay::lower {

Matrix ApplySlope(Pieces& pieces, WriteOutOptions& options, float slope, const Matrix& sums, uint32_t rows,
                  uint32_t columns) {
  // The first is free again before the write-out starts, which keeps clear of the others.
  constexpr uint64_t kNegative = 0, kPositive = 768 << 10, kWords = 896 << 10;
  constexpr uint64_t kOne = 0x3f800000;
  if (!options.scales && sums.type != Type::kFloat)
    pieces.core().Fail(Kind::kUnsupported, "with a leaky ReLU of integers that it does not scale is not in belay");
  const uint32_t strips = CeilDiv(columns, kFractalRows);
  // Unit flags go by whole fractals.
  const uint32_t height = options.unit_flag == UnitFlag::kOff ? rows : RoundUp(rows, kFractalRows);
  const auto shaped = [&](Space space, Type type, uint64_t address, uint64_t row_stride, uint64_t strip_stride) {
    return Operand::In(
        space, type,
        Region::Of(address, uint64_t{kFractalRows} * SizeOf(type), {height, row_stride}, {strips, strip_stride}));
  };
  const uint64_t row_bytes = sums.rows.inner;
  const auto staged = [&](Type type, uint64_t address) {
    return shaped(Space::kLatch, type, address, row_bytes, height * row_bytes);
  };

  Instruction read(Op::kCopy, Pipe::kFix, staged(sums.type, kNegative),
                   shaped(sums.space, sums.type, sums.At(0, 0), row_bytes, sums.At(0, kFractalRows) - sums.At(0, 0)));
  read.unit_flag = std::exchange(options.unit_flag, UnitFlag::kOff);
  pieces.IssueJoined(read);
  pieces.IssueJoined({Op::kRelu, Pipe::kFix, staged(sums.type, kPositive), read.dst});
  pieces.IssueJoined({Op::kMin, Pipe::kFix, read.dst, read.dst, Operand::Immediate(sums.type, 0)});

  // Each part is scaled by the same words, with another factor in their lower halves.
  const uint32_t count = strips * kFractalRows;
  const Operand words = Latch(Type::kUint64, Region::Of(kWords, count * sizeof(uint64_t)));
  const auto [space, address] = options.scales.value_or(WriteOutOptions::Scales{Space::kImmediate, kOne});
  if (space == Space::kImmediate) {
    pieces.Fill(Pipe::kFix, words, address);
  } else {
    pieces.Issue({Op::kCopy, Pipe::kFix, words, Operand::In(space, Type::kUint64, Region::Of(address, words.bytes))});
  }
  for (const auto& [part, next_factor] : {std::pair(kPositive, BitsOf(slope)), std::pair(kNegative, kOne)}) {
    pieces.IssueJoined({Op::kQuantize, Pipe::kFix, staged(Type::kFloat, part), staged(sums.type, part),
                        shaped(Space::kLatch, Type::kUint64, kWords, 0, kFractalRows * sizeof(uint64_t))});
    pieces.Fill(Pipe::kFix, Latch(Type::kUint32, Region::Of(kWords, sizeof(float), {count, sizeof(uint64_t)})),
                next_factor);
  }
  const Operand result = staged(Type::kFloat, kPositive);
  pieces.IssueJoined({Op::kAdd, Pipe::kFix, result, result, staged(Type::kFloat, kNegative)});
  if (options.scales) options.scales = {Space::kLatch, kWords};
  return Matrix::Nz(Space::kLatch, Type::kFloat, kPositive, height, kFractalRows);
}

}  // namespace belay::lower
