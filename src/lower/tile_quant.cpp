// PTO's quantisation on the vector unit.
#include "lower/rescale.h"
#include "lower/tile_request.h"

namespace belay::lower {
namespace {

constexpr uint32_t kGroup = 32;

Operand Real(float value) { return Operand::Immediate(Type::kFloat, BitsOf(value)); }

Operand Transposed(TileRequest& request, const Operand& rows) {
  const Operand columns = request.Temporary(rows.type, rows.elements(), rows.count[0]);
  request.Issue({Op::kTranspose, Pipe::kV, columns, rows});
  return columns;
}

// Each group of 32 values shares a power of two. The operands are the result, the source, the tiles for each group's
// exponent, maximum and scale, the algorithm, the axis of the groups, and whether to interleave pairs of exponents.
void QuantizeToMx(TileRequest& request) {
  const auto algorithm = static_cast<pto::MxQuantAlg>(request.bits(5));
  if (Is2201(request.core))
    request.core.Fail(Kind::kOperand, "has no MX formats on {}; use INT8_SYM or INT8_ASYM", request.core.soc().name);
  if (algorithm == pto::MxQuantAlg::Hif4) request.core.Fail(Kind::kUnsupported, "to HiF4 is not in belay");
  const bool tiny = algorithm >= pto::MxQuantAlg::OcpMxFp4E2M1;
  const bool rounds_up = Index(algorithm) % 2 != 0;
  const bool along_rows = request.bits(6) == 1;
  const Operand src = along_rows ? request.Valid(1) : Transposed(request, request.Valid(1));
  if (src.empty()) return;
  const uint32_t lines = src.count[0];
  const auto groups = static_cast<uint32_t>(CeilDiv(src.elements(), kGroup));
  const Operand values = request.Temporary(Type::kFloat, lines, uint64_t{groups} * kGroup);
  const Operand grouped = Reshaped(values, lines * groups, kGroup);
  const auto for_each_group = [&](Type type) { return request.Temporary(type, lines * groups, 1); };
  Pieces& pieces = request.pieces();
  request.Fill(Columns(values, src.elements(), values.elements() - src.elements()), 0);
  const bool ready = src.type == Type::kFloat && src.bytes == values.bytes && src.stride[0] == src.bytes;
  pieces.Abridge(
      ready, [&] { request.Convert(Columns(values, 0, src.elements()), src); }, [] {});
  const Operand floats = Reshaped(src, lines * groups, kGroup);

  const Operand maxima = for_each_group(Type::kFloat);
  const Operand scales = for_each_group(Type::kFloat);
  const auto find_maxima = [&] {
    request.Issue({Op::kReduceMax, Pipe::kV, maxima, grouped});
    request.Issue({Op::kReduceMin, Pipe::kV, scales, grouped});
    request.Map(Op::kMax, maxima, maxima, request.Map(Op::kNeg, scales, scales));
  };
  // Magnitudes are in the order of their bits.
  pieces.Abridge(ready, find_maxima, [&] {
    Operand magnitudes = request.Map(Op::kAbs, grouped, floats);
    magnitudes.type = Type::kInt32;
    request.Issue({Op::kReduceMax, Pipe::kV, maxima, magnitudes});
    request.Map(Op::kMax, maxima, maxima, maxima);
  });
  // OCP puts the maximum in the format's top binade; NV keeps it at or below the format's largest value.
  request.Map(Op::kMul, scales, maxima, Real(rounds_up ? (tiny ? 1.0F / 6 : 1.0F / 448) : tiny ? 0x1p-2F : 0x1p-8F));
  if (!rounds_up) request.Map(Op::kMin, scales, scales, Real(tiny ? 0x1p126F : 0x1p120F));
  const Operand exponents = for_each_group(Type::kFloat8E8m0);
  request.Convert(exponents, scales, true, rounds_up ? Rounding::kCeil : Rounding::kFloor);
  request.Convert(scales, exponents);
  const Operand factors = Splat(request.Map(Op::kReciprocal, scales, scales));
  pieces.Abridge(
      ready, [&] { request.Map(Op::kMul, grouped, grouped, factors); },
      [&] { request.Map(Op::kMul, grouped, floats, factors); });

  if (tiny) {
    // The format has no NaN, and takes its largest value instead.
    const Operand numbers = request.Temporary(Type::kUint8, lines, values.elements() / 8);
    request.Issue({Op::kEqual, Pipe::kV, numbers, values, values});
    request.Issue({Op::kSelect, Pipe::kV, values, values, Real(6), numbers});
  }

  // A tile of one row holds all the rows side by side.
  const auto rows_of = [&](size_t i, uint32_t rows, uint64_t columns) {
    if (request.tile(i).format->rows > 1) return request.Part(i, rows, columns);
    return Reshaped(request.Part(i, 1, rows * columns), rows, columns);
  };
  const Operand results = along_rows ? values : Transposed(request, Columns(values, 0, src.elements()));
  Operand codes = rows_of(0, results.count[0],
                          std::min<uint64_t>(results.elements(), request.tile(1).format->columns) / (tiny ? 2 : 1));
  codes.type = tiny ? Type::kFloat4E2m1x2 : Type::kFloat8E4m3;
  request.Convert(codes, Columns(results, 0, codes.elements() * ValuesPerElement(codes.type)));

  const auto put = [&](size_t i, const Operand& all, bool interleaves) {
    Operand from = Reshaped(all, lines, groups);
    if (interleaves) from = Reshaped(Operand::In(all.space, Type::kUint16, all), lines, groups / 2);
    if (!along_rows) from = Transposed(request, from);
    from.type = all.type;
    Operand to = rows_of(i, from.count[0], from.elements());
    if (i == 2) to.type = all.type;
    // Tiles of half receive bfloat16: the scales, and for OCP's fp4 the maxima.
    if (to.type == Type::kHalf && (i == 4 || (tiny && !rounds_up))) to.type = Type::kBfloat16;
    request.Convert(to, from, true, Rounding::kTruncate);
  };
  put(3, maxima, false);
  put(4, scales, false);
  put(2, exponents, request.bits(7) != 0);
}

}  // namespace

// The operands are the tiles, each row's scale, its offset if that is a tile, and scratch.
void Quantize(TileRequest& request) {
  if (request.size() > 5) return QuantizeToMx(request);
  const Operand src = request.Valid(1);
  const uint32_t rows = src.count[0];
  request.Start(src.type);
  const Operand dst = request.Part(0, rows, src.elements());
  std::vector factors = {std::pair(Op::kMul, request.As(src.type, request.Column(2, rows, true)))};
  if (request.IsTile(3)) factors.emplace_back(Op::kAdd, request.As(src.type, request.Column(3, rows, true)));
  Rescale(request.pieces(), request.pipe(), dst, src, factors, [&] {
    const Operand scaled = request.Temporary(src.type, rows, src.elements());
    Operand from = src;
    for (const auto& [op, factor] : factors) from = request.Map(op, scaled, from, factor);
    request.Convert(dst, scaled);
  });
  // Without a scratch tile, A2 and A3 work in the source.
  request.Spoil(request.IsTile(4) ? 4 : 1, src.bytes);
}

void Dequantize(TileRequest& request) {
  request.Start(request.type(1));
  const Operand dst = request.Valid(0);
  const Operand src = request.Like(1, {});
  const auto column = [&](size_t i) { return request.As(dst.type, request.Column(i, dst.count[0], true)); };
  const std::array factors = {std::pair(Op::kSub, column(3)), std::pair(Op::kMul, column(2))};
  Rescale(request.pieces(), request.pipe(), dst, src, factors, [&] {
    request.Convert(dst, src);
    for (const auto& [op, factor] : factors) request.Map(op, dst, dst, factor);
  });
}

void AddDequantizeRelu(TileRequest& request) {
  request.Start(request.type(1));
  const Operand dst = request.Valid(0);
  const Operand sums = request.Temporary(request.type(1), dst.count[0], dst.elements());
  const Operand real = request.As(
      Type::kFloat, request.Map(Op::kAdd, sums, request.Like(1, {}), request.As(sums.type, request.Like(2, {}))));
  request.Map(Op::kMul, real, real, Operand::Immediate(Type::kFloat, request.bits(3)));
  request.Map(Op::kRelu, real, real);
  request.Map(Op::kMin, real, real, Operand::Immediate(Type::kFloat, BitsOf(65504.0F)));
  request.Convert(dst, real);
  request.Spoil(4, sums.bytes);
}

}  // namespace belay::lower
