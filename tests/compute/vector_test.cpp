// The vector unit's instructions on every Highway target, against scalar arithmetic.
#include <numeric>

#include "compute/arrays.h"

namespace belay::compute {
namespace {

double Larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? NAN : std::max(a, b); }

double Digamma(double x) {
  if (x == 0) return std::copysign(INFINITY, -x);
  if (x < 0) return x == std::floor(x) ? NAN : Digamma(1 - x) - M_PI / std::tan(M_PI * (x - std::round(x)));
  if (x < 1e4) {
    double sum = 0;
    for (; x < 200; ++x) sum += 1 / x;
    return std::log(x) - 0.5 / x - 1 / (12 * x * x) + 1 / (120 * x * x * x * x) - sum;
  }
  return std::log(x) - 0.5 / x;
}

struct RealCase {
  Op op;
  double ulps;
  double (*want)(double, double);
  double largest = INFINITY;  // of the arguments that have a promise
};

#define F(...) [](double a, [[maybe_unused]] double b) -> double { return __VA_ARGS__; }
const RealCase kRealCases[] = {
    {kAbs, 0, F(std::abs(a))},
    {kNeg, 0, F(-a)},
    {kRelu, 0, F(Larger(a, 0))},
    {kExp, 2, F(std::exp(a))},
    {kLn, 3, F(std::log(a))},
    {kSqrt, 0, F(std::sqrt(a))},
    {kRsqrt, 2, F(1 / std::sqrt(a))},
    {kReciprocal, 0, F(1 / a)},
    {kAdd, 0, F(a + b)},
    {kSub, 0, F(a - b)},
    {kMul, 0, F(a* b)},
    {kDiv, 0, F(a / b)},
    {kMax, 0, F(Larger(a, b))},
    {kMin, 0, F(-Larger(-a, -b))},
    {kLeakyRelu, 0, F(a < 0 ? a * b : a)},
    {kSin, 1, F(std::sin(a)), 65504},
    {kCos, 1, F(std::cos(a)), 65504},
    {kTan, 1, F(std::tan(a)), 65504},
    {kAsin, 1, F(std::asin(a))},
    {kAcos, 1, F(std::acos(a))},
    {kAtan, 1, F(std::atan(a))},
    {kSinh, 1, F(std::sinh(a))},
    {kCosh, 1, F(std::cosh(a))},
    {kTanh, 1, F(std::tanh(a))},
    {kAsinh, 1, F(std::asinh(a))},
    {kAcosh, 1, F(std::acosh(a))},
    {kAtanh, 1, F(std::atanh(a))},
    {kErf, 3, F(std::erf(a))},
    {kErfc, 3, F(std::erfc(a))},
    {kLgamma, 1, F(std::lgamma(a))},
    {kDigamma, 1, F(Digamma(a))},
    {kLog2, 1, F(std::log2(a))},
    {kLog10, 1, F(std::log10(a))},
    {kSigmoid, 1, F(1 / (1 + std::exp(-a)))},
    {kSign, 0, F((a > 0) - (a < 0))},
    {kFmod, 0, F(std::fmod(a, b))},
    {kRemainder, 1, F(std::fmod(a, b) + (std::fmod(a, b) != 0 && (a < 0) != (b < 0) ? b : 0))},
    {kPow, 1, F(std::pow(a, b))},
};
#undef F

TEST(Elementwise, MatchesTheHostOnReals) {
  ForEachTarget([] {
    for (const auto& [op, ulps, want, largest] : kRealCases) {
      for (const Type type : kReals) {
        for (const size_t length : kLengths) {
          const Array a = Random(type, length), b = Random(type, length);
          Array dst = {type, length};
          Instruction instruction(op, Pipe::kV, dst.operand(), a.operand(), b.operand());
          const bool splat = instruction.src[1].splat = length == 64;
          RunOn(instruction, dst, {&a, &b});
          for (size_t i = 0; i < length; ++i) {
            const double x = a.real(i), y = b.real(splat ? 0 : i);
            if (std::isfinite(x) && std::abs(x) > largest) continue;
            const auto near = Near(type, dst.real(i), want(x, y), ulps);
            EXPECT_TRUE(near) << "op " << Index(op) << " on " << Name(type) << " " << x << ", " << y;
            if (!near) break;
          }
        }
      }
    }
  });
}

__int128_t IntegerResult(Op op, __int128_t a, __int128_t b, __int128_t c, int width) {
  const auto times = [](__int128_t x, __int128_t y) { return static_cast<uint64_t>(x) * static_cast<uint64_t>(y); };
  const bool too_far = b < 0 || b >= width;
  // clang-format off
  switch (op) {
    case kAbs: return a < 0 ? -a : a;
    case kNeg: return -a;
    case kNot: return ~a;
    case kRelu: return a < 0 ? 0 : a;
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return times(a, b);
    case kDiv: return b == 0 ? -1 : a / b;
    case kMax: return std::max(a, b);
    case kMin: return std::min(a, b);
    case kAnd: return a & b;
    case kOr: return a | b;
    case kXor: return a ^ b;
    case kShiftLeft: return too_far ? 0 : static_cast<uint64_t>(a) << static_cast<int>(b);
    case kShiftRight: return a >> static_cast<int>(too_far ? width : b);
    case kLeakyRelu: return a < 0 ? times(a, b) : a;
    case kMulAdd: return times(a, b) + c;
    case kFmod: return b == 0 ? -1 : a % b;
    case kRemainder: return b == 0 ? -1 : (a % b + b) % b;
    default: break;
  }
  // clang-format on
  if (b < 0 && a != 1 && a != -1) return 0;
  if (b < 0) return IntegerResult(kPow, a, -b, 0, width);
  return b == 0 ? 1 : times(IntegerResult(kPow, times(a, a), b / 2, 0, width), b % 2 == 0 ? 1 : a);
}

TEST(Elementwise, WrapsOnIntegers) {
  ForEachTarget([] {
    for (const Op op : {kAbs, kNeg, kNot, kRelu,      kAdd,        kSub,       kMul,    kDiv,  kMax,       kMin,
                        kAnd, kOr,  kXor, kShiftLeft, kShiftRight, kLeakyRelu, kMulAdd, kFmod, kRemainder, kPow}) {
      for (const Type type : kIntegers) {
        ASSERT_EQ(Supports(op, type), IsSigned(type) || (op > kRelu && op != kLeakyRelu) || op == kNot);
        if (!Supports(op, type)) continue;
        const Array a = Random(type, 333), b = Random(type, 333), c = Random(type, 333);
        Array dst = {type, 333}, want = dst;
        RunOn({op, Pipe::kV, dst.operand(), a.operand(), b.operand(), c.operand()}, dst, {&a, &b, &c});
        for (size_t i = 0; i < a.count; ++i) {
          want.SetBits(i, IntegerResult(op, a.integer(i), b.integer(i), c.integer(i), 8 * SizeOf(type)));
        }
        EXPECT_TRUE(dst.bytes == want.bytes) << "op " << Index(op) << " on " << Name(type);
      }
    }
  });
}

TEST(Elementwise, RanksNegativeZeroBelowZero) {
  ForEachTarget([] {
    Array a = {kFloat, 2}, b = a, dst = a;
    a.Set(0, 0.0), a.Set(1, -0.0), b.Set(0, -0.0), b.Set(1, 0.0);
    for (const Op op : {kMax, kMin}) {
      RunOn({op, Pipe::kV, dst.operand(), a.operand(), b.operand()}, dst, {&a, &b});
      for (const size_t i : {0, 1}) EXPECT_EQ(std::signbit(dst.real(i)), op == kMin);
    }
  });
}

// Most rows hold only values that the way without a division takes.
TEST(Elementwise, DividesByOneValueExactly) {
  ForEachTarget([] {
    for (int row = 0; row < 3000; ++row) {
      Array a = Random(kFloat, 100), b = Random(kFloat, 1), dst = a;
      const auto within = [](int most) {
        return (random_bits() & 0x807fffff) | (127 - most + random_bits() % (2 * most)) << 23;
      };
      for (size_t i = row % 4 == 0 ? 40 : 0; i < a.count; ++i) a.SetBits(i, within(64 + row % 3));
      if (row % 8 != 1) b.SetBits(0, within(34) | (row % 5 == 0 ? 0x7fffff : 0));
      Operand divisor = b.operand();
      divisor.splat = true;
      RunOn({kDiv, Pipe::kV, dst.operand(), a.operand(), divisor}, dst, {&a, &b});
      for (size_t i = 0; i < a.count; ++i) {
        const auto want = static_cast<float>(a.real(i) / b.real(0));
        ASSERT_TRUE(std::isnan(want) ? std::isnan(dst.real(i)) : dst.bits(i) == BitsOf(want))
            << a.real(i) << " / " << b.real(0);
      }
    }
  });
}

// Lane by lane over the repeats, then as a tree over neighbours.
double TreeReduce(Op op, const Array& values) {
  const auto combine = [&](double a, double b) { return Rounded(values.type, op == kReduceSum ? a + b : a * b); };
  std::vector<double> lanes(kRepeatBytes / SizeOf(values.type), op == kReduceSum ? 0 : 1);
  for (size_t i = 0; i < values.count; ++i) lanes[i % lanes.size()] = combine(lanes[i % lanes.size()], values.real(i));
  for (size_t nodes = lanes.size() / 2; nodes > 0; nodes /= 2) {
    for (size_t i = 0; i < nodes; ++i) lanes[i] = combine(lanes[2 * i], lanes[2 * i + 1]);
  }
  return lanes[0];
}

TEST(Reduce, RoundsEachNodeOfATree) {
  ForEachTarget([] {
    for (const Type type : kReals) {
      for (const size_t length : {1, 7, 20, 64, 333}) {
        const uint32_t rows = 1 + random_bits() % 20;
        Array values = {type, rows * length}, dst = {type, rows};
        for (size_t i = 0; i < values.count; ++i) values.Set(i, std::uniform_real_distribution(0.9, 1.1)(random_bits));
        for (const Op op : {kReduceSum, kReduceProduct}) {
          RunOn({op, Pipe::kV, dst.InRows(rows), values.InRows(rows)}, dst, {&values});
          for (size_t row = 0; row < rows; ++row)
            ASSERT_EQ(dst.real(row), TreeReduce(op, values.Row(row, length))) << Name(type) << " " << length;
        }
      }
    }
  });
}

// Some rows have no NaN, and some have one sign or only zeros.
Array RandomRows(Type type, size_t rows, size_t length) {
  Array values = Random(type, rows * length);
  for (size_t i = 0; i < values.count && IsFloat(type); ++i) {
    const double x = values.real(i), number = std::isnan(x) ? 1 : x;
    values.Set(i, std::array{x, number, std::abs(number), -std::abs(number), std::copysign(0.0, x)}[i / length % 5]);
  }
  return values;
}

TEST(Reduce, FindsTheFirstExtremeOrNanInRowsAndColumns) {
  constexpr uint32_t kRows = 35;
  ForEachTarget([] {
    for (const Type type : {kHalf, kFloat, kInt8, kUint8, kInt16, kUint32, kInt64}) {
      for (const uint32_t length : {1, 3, 7, 9, 64, 333}) {
        const Array all = RandomRows(type, kRows, length);
        Array turned = all, value = {type, kRows}, index = {kUint32, kRows}, in_column = value;
        for (size_t i = 0; i < all.count; ++i) turned.SetBits(i % length * kRows + i / length, all.bits(i));
        for (const double sign : {1.0, -1.0}) {
          RunOn({sign > 0 ? kReduceMax : kReduceMin, Pipe::kV, value.InRows(kRows), all.InRows(kRows)}, value, {&all});
          RunOn({sign > 0 ? kArgMax : kArgMin, Pipe::kV, index.InRows(kRows), all.InRows(kRows)}, index, {&all});
          Instruction down(kConvert, Pipe::kV, in_column.operand(), turned.InRows(length));
          down.kernel = sign > 0 ? LocateLargest : LocateSmallest;
          RunOn(down, in_column, {&turned});
          for (size_t row = 0; row < kRows; ++row) {
            const Array values = all.Row(row, length);
            size_t best = 0;
            double extreme = values.real(0);
            for (size_t i = 0; i < length && !std::isnan(extreme); ++i) {
              if (!(sign * values.real(i) <= sign * extreme)) extreme = values.real(best = i);
              if (values.real(i) == extreme && !std::signbit(sign * values.real(i))) extreme = values.real(i);
            }
            ASSERT_TRUE(std::isnan(extreme)
                            ? std::isnan(value.real(row))
                            : std::bit_cast<int64_t>(value.real(row)) == std::bit_cast<int64_t>(extreme));
            ASSERT_EQ(index.bits(row), best) << Name(type) << " " << length;
            ASSERT_TRUE(SizeOf(type) == 1 || in_column.bits(row) == best) << Name(type) << " " << length;
          }
        }
      }
    }
  });
}

TEST(Bits, CompareIsFalseForNan) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kBfloat16, kFloat, kInt8, kUint16, kInt32, kInt64}) {
      for (const size_t length : kLengths) {
        const Array a = Random(type, length), b = Random(type, length);
        for (int mode = 0; mode < 6; ++mode) {
          Array bits = {kUint8, CeilDiv(length, 8)};
          RunOn({static_cast<Op>(Index(kLess) + mode), Pipe::kV, bits.operand(), a.operand(), b.operand()}, bits,
                {&a, &b});
          for (size_t i = 0; i < 8 * bits.count; ++i) {
            const double x = a.real(i), y = b.real(i);
            const std::array holds = {(x < y), (x > y), x == y, x <= y, x >= y, (x < y) || (x > y)};
            ASSERT_EQ(bits.bit(i), i < length && holds[mode]) << Name(type) << " mode " << mode << " at " << i;
          }
        }
      }
    }
  });
}

TEST(Bits, SelectAndCompressFollowTheMask) {
  ForEachTarget([] {
    for (const Type type : {kUint8, kHalf, kFloat, kInt64}) {
      for (const size_t length : kLengths) {
        const Array a = Random(type, length), b = Random(type, length), bits = Random(kUint8, length);
        Array dst = {type, length};
        Instruction select(kSelect, Pipe::kV, dst.operand(), a.operand(), b.operand(), bits.operand());
        select.first_bit = length % 8;
        RunOn(select, dst, {&a, &b, &bits});
        std::vector<uint64_t> kept;
        for (size_t i = 0; i < length; ++i) {
          ASSERT_EQ(dst.bits(i), (bits.bit(select.first_bit + i) ? a : b).bits(i));
          if (bits.bit(i)) kept.push_back(a.bits(i));
        }
        if (!Supports(kCompress, type)) continue;
        Array packed = {type, kept.size()};
        RunOn({kCompress, Pipe::kV, packed.operand(), a.operand(), bits.operand()}, packed, {&a, &bits});
        for (size_t i = 0; i < kept.size(); ++i) ASSERT_EQ(packed.bits(i), kept[i]);
      }
    }
  });
}

TEST(Gather, ScalesAndShiftsItsOffsets) {
  ForEachTarget([] {
    for (const Type type : {kUint8, kHalf, kFloat}) {
      for (const size_t length : kLengths) {
        const Array table = Random(type, 50);
        Array offsets = {kUint32, length}, dst = {type, length}, scale = {kUint32, 1}, origin = scale;
        for (size_t i = 0; i < length; ++i) offsets.SetBits(i, 10 + random_bits() % table.count);
        scale.SetBits(0, SizeOf(type)), origin.SetBits(0, 10 * SizeOf(type));
        RunOn({kGather, Pipe::kV, dst.operand(), table.operand(), offsets.operand(), scale.operand(), origin.operand()},
              dst, {&table, &offsets, &scale, &origin});
        for (size_t i = 0; i < length; ++i) ASSERT_EQ(dst.bits(i), table.bits(offsets.bits(i) - 10));
      }
    }
  });
}

TEST(Iota, CountsInSteps) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kFloat, kInt16, kInt32}) {
      Array dst = {type, 1500}, terms = {type, 2};
      terms.Set(0, -700), terms.Set(1, 3);
      RunOn({kIota, Pipe::kV, dst.operand(), Operand::Immediate(type, terms.bits(0)),
             Operand::Immediate(type, terms.bits(1))},
            dst, {});
      for (size_t i = 0; i < dst.count; ++i) ASSERT_EQ(dst.real(i), Rounded(type, -700 + 3 * static_cast<double>(i)));
    }
  });
}

TEST(Sort, IsDescendingAndStableThroughAMerge) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kFloat}) {
      Array scores = Random(type, 96), indices = {kUint32, 96}, runs = {kUint64, 96}, merged = runs;
      std::vector<uint32_t> order(96);
      std::iota(order.begin(), order.end(), 0);
      for (const uint32_t i : order) {
        indices.SetBits(i, i);
        if (std::isnan(scores.real(i))) scores.Set(i, 3);
      }
      const auto by32 = [](const Array& array) {
        return Operand::In(Space::kUb, array.type,
                           Region::Of(0, 32 * SizeOf(array.type), {3, 32 * SizeOf(array.type)}));
      };
      RunOn({kSort32, Pipe::kV, by32(runs), by32(scores), by32(indices)}, runs, {&scores, &indices});
      const Operand list = Operand::In(Space::kUb, type, Region::Of(0, 256));
      Execute({kMerge, Pipe::kV, Operand::In(Space::kUb, type, Region::Of(0, 768)), list, list, list},
              {merged.bytes.data(), {&runs.bytes[0], &runs.bytes[256], &runs.bytes[512]}});
      std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return scores.real(i); });
      for (size_t i = 0; i < order.size(); ++i)
        ASSERT_EQ(merged.bits(i), uint64_t{order[i]} << 32 | scores.bits(order[i]));
    }
  });
}

TEST(Shortcuts, RankIsTheStartOfAStableSort) {
  ForEachTarget([] {
    for (const Type type : {kHalf, kFloat}) {
      for (const size_t wanted : {1, 8, 100, 150}) {
        Array scores = Random(type, 2 * 150), records = {kUint64, 2 * wanted};
        for (size_t i = 0; i < scores.count; ++i) scores.Set(i, std::isnan(scores.real(i)) ? 3 : scores.real(i));
        const Array indices = Random(kUint32, 2 * 160);
        RunKernel(Rank, 2, records, {&scores, &indices});
        for (size_t row = 0; row < 2; ++row) {
          std::vector<size_t> order(150);
          std::iota(order.begin(), order.end(), 0);
          std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return scores.real(150 * row + i); });
          for (size_t i = 0; i < wanted; ++i) {
            ASSERT_EQ(records.bits(wanted * row + i),
                      indices.bits(160 * row + order[i]) << 32 | scores.bits(150 * row + order[i]));
          }
        }
      }
    }
  });
}

TEST(Shortcuts, WeaveUnweaveAndSumNeighbours) {
  ForEachTarget([] {
    for (const Type type : {kUint8, kHalf, kFloat, kInt64}) {
      for (const size_t length : kLengths) {
        const std::array from = {Random(type, 3 * length), Random(type, 3 * length)};
        for (const size_t period : {2, 4}) {
          Array woven = {type, 3 * length * period}, back = {type, 3 * length};
          period == 2 ? RunKernel(Weave, 3, woven, {&from[0], &from[1]})
                      : RunKernel(Weave, 3, woven, {&from[0], &from[1], &from[1], &from[1]});
          for (size_t i = 0; i < woven.count; ++i) ASSERT_EQ(woven.bits(i), from[i % period != 0].bits(i / period));
          Instruction pick(kCopy, Pipe::kV, back.InRows(3), woven.InRows(3), Operand::Immediate(kUint32, period));
          pick.kernel = Unweave;
          RunOn(pick, back, {&woven});
          ASSERT_EQ(back.bytes, from[0].bytes);
          if (period == 4 || !IsFloat(type)) continue;
          RunKernel(SumNeighbours, 3, back, {&woven});
          for (size_t i = 0; i < back.count; ++i)
            ASSERT_TRUE(Near(type, back.real(i), from[0].real(i) + from[1].real(i), 0));
        }
      }
    }
  });
}

TEST(Shortcuts, ScalingRoundsAfterEachStep) {
  constexpr std::array<ScalingForm, 6> kForms = {{{kInt8, kFloat, kHalf, 2, {kMul, kAdd}},
                                                  {kUint8, kFloat, kFloat, 2, {kMul, kAdd}},
                                                  {kBfloat16, kInt32, kFloat, 2, {kAdd, kMul}},
                                                  {kHalf, kInt8, kHalf, 2, {kAdd, kMul}},
                                                  {kFloat, kInt16, kFloat, 2, {kSub, kMul}},
                                                  {kHalf, kFloat, kFloat, 3, {kMul, kMul, kAdd}}}};
  ForEachTarget([&] {
    for (const ScalingForm& form : kForms) {
      const Array x = Random(form.from, 3 * 333);
      const std::array factors = {Random(form.work, x.count), Random(form.work, x.count), Random(form.work, x.count)};
      Array dst = {form.to, x.count};
      RunKernel(FindScaling(form), 3, dst, {&x, &factors[0], &factors[1], &factors[2]});
      for (size_t i = 0; i < x.count; ++i) {
        double want = Rounded(form.work, x.real(i));
        for (size_t step = 0; step < form.steps; ++step) {
          const double by = factors[step].real(i);
          want = Rounded(form.work, form.ops[step] == kMul   ? want * by
                                    : form.ops[step] == kAdd ? want + by
                                                             : want - by);
        }
        const double lowest = IsSigned(form.to) ? -128 : 0;
        if (!IsFloat(form.to)) want = std::isnan(want) ? 0 : std::clamp(std::rint(want), lowest, lowest + 255);
        ASSERT_TRUE(Near(form.to, dst.real(i), want, 0)) << Name(form.to) << " from " << Name(form.from);
      }
    }
  });
}

}  // namespace
}  // namespace belay::compute
