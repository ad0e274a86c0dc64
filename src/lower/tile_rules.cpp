// What each of PTO's vector instructions is: its lowering, its types on A2 and A3, and its arithmetic.
#include "lower/tile_request.h"

namespace belay {
namespace lower {
namespace {

using enum Op;
using enum Type;
using enum TileRule::Style;
using Named = pto::Op;

constexpr Types kIntegers = {kInt16, kUint16, kInt32, kUint32};
constexpr Types kBits = kIntegers | kBytes;
constexpr Types kAny = kWords | kBytes;

struct Row {
  std::array<Named, 2> names;  // the second, if there is one, takes a scalar
  TileRule rule;
};

// clang-format off
constexpr Row kRows[] = {
    {{Named::TABS}, {MapTiles, kReals, kAbs}},
    {{Named::TNEG}, {MapTiles, kNumbers, kNeg}},
    {{Named::TNOT}, {MapTiles, kBits, kNot}},
    {{Named::TRELU}, {MapTiles, kReals | Types{kInt32}, kRelu}},
    {{Named::TEXP}, {MapTiles, kReals, kExp}},
    {{Named::TLOG}, {MapTiles, kReals, kLn}},
    {{Named::TSQRT}, {MapTiles, kReals, kSqrt}},
    {{Named::TRSQRT}, {MapTiles, kReals, kSqrt, kStaged, kReciprocal}},
    {{Named::TRECIP}, {MapTiles, kReals, kReciprocal, kStaged}},
    {{Named::TADD, Named::TADDS}, {MapTiles, kNumbers, kAdd}},
    {{Named::TSUB, Named::TSUBS}, {MapTiles, kNumbers, kSub}},
    {{Named::TMUL, Named::TMULS}, {MapTiles, kNumbers, kMul}},
    {{Named::TMAX, Named::TMAXS}, {MapTiles, kNumbers, kMax}},
    {{Named::TMIN, Named::TMINS}, {MapTiles, kNumbers, kMin}},
    {{Named::TDIV}, {MapTiles, kReals, kDiv}},
    {{Named::TDIVS}, {MapTiles, kNumbers, kDiv, kScalarIntegers}},
    {{Named::TAND}, {MapTiles, kBits, kAnd}},
    {{Named::TOR}, {MapTiles, kBits, kOr}},
    {{Named::TANDS}, {MapTiles, kBits, kAnd, kStaged}},
    {{Named::TORS}, {MapTiles, kBits, kOr, kStaged}},
    {{Named::TXOR, Named::TXORS}, {MapTiles, kBits, kXor, kStaged}},
    {{Named::TSHL}, {MapTiles, kBits, kShiftLeft, kScalar}},
    {{Named::TSHR}, {MapTiles, kBits, kShiftRight, kScalar}},
    {{Named::TSHLS}, {MapTiles, kIntegers, kShiftLeft}},
    {{Named::TSHRS}, {MapTiles, kIntegers, kShiftRight}},
    {{Named::TFMOD, Named::TFMODS}, {MapTiles, {kFloat}, kFmod, kStaged}},
    {{Named::TREM, Named::TREMS}, {MapTiles, {kFloat, kInt32}, kRemainder, kStaged}},
    {{Named::TPOW, Named::TPOWS}, {MapTiles, kBits | Types{kFloat}, kPow, kScalar}},
    {{Named::TLRELU}, {MapTiles, kReals, kLeakyRelu}},
    {{Named::TPRELU}, {MapTiles, kReals, kLeakyRelu, kStaged}},
    {{Named::TMULADDDST, Named::TAXPY}, {MapTiles, kReals, kMulAdd}},
    {{Named::TFUSEDMULADD}, {MapTiles, kReals, kMulAdd, kDirect, kCopy, {1, 0, 2}}},
    {{Named::TFUSEDMULADDRELU}, {MapTiles, kReals, kMulAdd, kDirect, kRelu, {1, 0, 2}}},
    {{Named::TSUBRELU}, {MapTiles, kNumbers, kSub, kDirect, kRelu}},
    {{Named::TSUBRELUCONV}, {MapTiles, kReals | Types{kInt16}, kSub, kDirect, kRelu}},
    {{Named::TADDRELUCONV}, {MapTiles, kReals | Types{kInt16}, kAdd, kDirect, kRelu}},
    {{Named::TEXPANDS}, {MapTiles, kAny, kFill}},
    {{Named::TCVT}, {ConvertTile}},
    {{Named::TCMP}, {CompareTiles, kReals | Types{kInt32}, kEqual}},
    {{Named::TCMPS}, {CompareTiles, kNumbers | Types{kUint16}, kEqual, kDirect, kFill}},
    {{Named::TSEL, Named::TSELS}, {SelectTiles, kWords, kCopy, kStaged}},
    {{Named::TCI}, {CountUp, kWords, kIota, kStaged}},
    {{Named::TTRI}, {FillTriangle, kWords, kFill, kStaged}},
    {{Named::TRANDOM}, {FillRandom}},

    {{Named::TPARTADD}, {MapPartialTiles, kNumbers, kAdd}},
    {{Named::TPARTMUL}, {MapPartialTiles, kNumbers, kMul}},
    {{Named::TPARTMAX}, {MapPartialTiles, kNumbers, kMax}},
    {{Named::TPARTMIN}, {MapPartialTiles, kNumbers, kMin}},
    {{Named::TPARTARGMAX}, {LocateInPartialTiles, kReals, kGreaterEqual, kStaged}},
    {{Named::TPARTARGMIN}, {LocateInPartialTiles, kReals, kLessEqual, kStaged}},

    {{Named::TROWEXPAND}, {ExpandRows, kAny, kFill, kScalar}},
    {{Named::TROWEXPANDADD}, {ExpandRows, kNumbers, kAdd}},
    {{Named::TROWEXPANDSUB}, {ExpandRows, kNumbers, kSub}},
    {{Named::TROWEXPANDMUL}, {ExpandRows, kNumbers, kMul}},
    {{Named::TROWEXPANDDIV}, {ExpandRows, kReals, kDiv}},
    {{Named::TROWEXPANDMAX}, {ExpandRows, kNumbers, kMax}},
    {{Named::TROWEXPANDMIN}, {ExpandRows, kNumbers, kMin}},
    {{Named::TROWEXPANDEXPDIF}, {ExpandRows, kReals, kSub, kStaged, kExp}},
    {{Named::TCOLEXPAND}, {ExpandColumns, kAny, kCopy}},
    {{Named::TCOLEXPANDADD}, {ExpandColumns, kNumbers, kAdd}},
    {{Named::TCOLEXPANDSUB}, {ExpandColumns, kNumbers, kSub}},
    {{Named::TCOLEXPANDMUL}, {ExpandColumns, kNumbers, kMul}},
    {{Named::TCOLEXPANDDIV}, {ExpandColumns, kReals, kDiv}},
    {{Named::TCOLEXPANDMAX}, {ExpandColumns, kNumbers, kMax}},
    {{Named::TCOLEXPANDMIN}, {ExpandColumns, kNumbers, kMin}},
    {{Named::TCOLEXPANDEXPDIF}, {ExpandColumns, kReals, kSub, kStaged, kExp}},

    {{Named::TROWSUM}, {ReduceRows, kNumbers, kReduceSum, kScalarIntegers}},
    {{Named::TROWMAX}, {ReduceRows, kNumbers, kReduceMax, kScalarIntegers}},
    {{Named::TROWMIN}, {ReduceRows, kNumbers, kReduceMin, kScalarIntegers}},
    {{Named::TROWPROD}, {ReduceRows, kNumbers, kReduceProduct, kScalar}},
    {{Named::TCOLSUM}, {ReduceColumns, kNumbers, kAdd, kStaged}},
    {{Named::TCOLMAX}, {ReduceColumns, kNumbers, kMax, kStaged}},
    {{Named::TCOLMIN}, {ReduceColumns, kNumbers, kMin, kStaged}},
    {{Named::TCOLPROD}, {ReduceColumns, kNumbers, kMul, kStaged}},
    {{Named::TROWARGMAX}, {LocateInRows, kNumbers, kArgMax, kScalar, kReduceMax}},
    {{Named::TROWARGMIN}, {LocateInRows, kNumbers, kArgMin, kScalar, kReduceMin}},
    {{Named::TCOLARGMAX}, {LocateInColumns, kReals | kIntegers, kArgMax, kStaged, kReduceMax}},
    {{Named::TCOLARGMIN}, {LocateInColumns, kReals | kIntegers, kArgMin, kStaged, kReduceMin}},
    {{Named::TPAIRREDUCESUM}, {SumPairs, kReals, kAdd, kStaged}},
    {{Named::THISTOGRAM}, {CountBytes}},

    {{Named::TTRANS}, {TransposeTile, kAny, kCopy, kStaged}},
    {{Named::TFILLPAD_VEC}, {PadTile, kAny, kCopy, kStaged}},
    {{Named::TCONCAT}, {Concatenate, kAny}},
    {{Named::TINTERLEAVE}, {Interleave}},
    {{Named::TDEINTERLEAVE}, {Deinterleave}},
    {{Named::TGATHER}, {GatherTile, kWords}},
    {{Named::TGATHERB}, {GatherBlocks, kAny}},
    {{Named::TSCATTER}, {ScatterTile, kAny, kCopy, kScalar}},
    {{Named::TSORT32}, {SortTile, kReals}},
    {{Named::TMRGSORT}, {MergeTiles, kReals}},

    {{Named::TQUANT}, {Quantize, {kFloat}, kMul, kStaged}},
    {{Named::TDEQUANT}, {Dequantize, {kInt8, kInt16}, kCopy, kScalar}},
    {{Named::TADDDEQRELU}, {AddDequantizeRelu, {kInt32}, kAdd, kStaged}},
};
// clang-format on

constexpr auto kRules = [] {
  std::array<TileRule, Index(Named::OP_COUNT)> rules;
  for (const Row& row : kRows) {
    for (const Named name : row.names) rules[Index(name)] = row.rule;
  }
  return rules;
}();

[[gnu::noinline]] void LowerTiles(Core& core, const TileRule& rule, std::span<const TileOperand> operands) {
  TileRequest request(core, rule, operands);
  rule.lower(request);
  request.Finish();
}

}  // namespace
}  // namespace lower

void ComputeTiles(Call call, pto::Op op, const TileOperand* operands, uint32_t count) {
  lower::Core& core = lower::Core::Enter(call);
  if (!core.Runs(CoreKind::kVector)) return;
  const std::span all(operands, count);
  lower::Fingerprint print = lower::FingerprintOf(lower::Lowering::kTiles, Index(op), count);
  bool constant = true;
  for (const auto& [tile, bits] : all) {
    lower::AddTile(print, tile, bits);
    constant &= tile.format == nullptr || !tile.format->convolution;
  }
  const auto lower = [&] { lower::LowerTiles(core, lower::kRules[Index(op)], all); };
  constant ? core.LowerOrReplay(print, nullptr, lower) : lower();
}

}  // namespace belay
