// PTO's matrix products, and the unfolding of feature maps for them.
#include "lower/img2col.h"
#include "lower/tiles.h"
#include "lower/type_rules.h"

namespace belay {

using lower::CheckTile;
using lower::Core;
using lower::Kind;
using lower::Latch;
using lower::Matrix;
using lower::Packed;
using lower::Pieces;

namespace {

constexpr uint32_t kMxGroup = 32;

// Applies each group's scale to an operand of `count` lines, in the latch. bfloat16 holds every product exactly.
Matrix Scaled(Pieces& pieces, uint64_t& latch, const Matrix& lines, const Matrix& scales, uint32_t count, uint32_t k) {
  constexpr uint32_t kBand = 128;  // lines that are floats at a time
  const uint32_t groups = CeilDiv(k, kMxGroup), length = RoundUp(k, kFractalRows);
  const bool one_row = lines.space == Space::kL0a && lines.columns.block == 0 && count == 1;
  const uint32_t height = one_row ? 1 : RoundUp(count, kFractalRows);
  const auto reserve = [&](uint64_t bytes) { return std::exchange(latch, latch + RoundUp(bytes, kCacheLineBytes)); };
  const uint64_t all = uint64_t{count} * groups;
  const Matrix exponents = Matrix::RowMajor(Space::kLatch, Type::kFloat8E8m0, reserve(all), groups);
  const Matrix factors = Matrix::RowMajor(Space::kLatch, Type::kFloat, reserve(4 * all), groups);
  const Matrix wide = Matrix::Nz(Space::kLatch, Type::kBfloat16, reserve(uint64_t{2} * kMxGroup * groups * height),
                                 height, kFractalRows);
  Matrix stored = scales;
  stored.type = exponents.type;
  lower::MoveMatrix(pieces, {Pipe::kM}, exponents, stored, count, groups);
  pieces.Issue({Op::kConvert, Pipe::kM, Latch(Type::kFloat, Region::Of(factors.address, 4 * all)),
                Latch(exponents.type, Region::Of(exponents.address, all))});
  const uint32_t values = ValuesPerElement(lines.type), strip = one_row ? length : values * kBlockBytes;
  for (uint32_t column = 0; column < k; column += strip) {
    const uint32_t width = std::min(strip, length - column);
    for (uint32_t first = 0; first < count; first += kBand) {
      const uint32_t band = std::min(kBand, count - first);
      // Whole strips are one run, which decodes several times faster than its lines would.
      const uint32_t runs = width == strip ? 1 : band;
      const uint64_t run = uint64_t{width} * band / runs;
      pieces.Issue({Op::kConvert, Pipe::kM,
                    Latch(Type::kFloat, Region::Of(latch, 4 * run, {runs, 4 * uint64_t{strip}})),
                    Operand::In(lines.space, lines.type,
                                Region::Of(lines.At(first, column / values), run / values, {runs, kBlockBytes}))});
      // A group is two strips of the result.
      const auto halves = [&](Type type, uint64_t address, uint64_t bytes, uint64_t line, uint64_t half,
                              uint64_t group) {
        return Latch(type, Region::Of(address, bytes, {band, line}, {std::min(width / kFractalRows, 2U), half},
                                      {CeilDiv(width, kMxGroup), group}));
      };
      const uint64_t apart = uint64_t{height} * kBlockBytes;
      Operand factor = halves(Type::kFloat, factors.At(first, column / kMxGroup), 4, factors.rows.inner, 0, 4);
      factor.splat = true;
      pieces.Issue({Op::kQuantize, Pipe::kM,
                    halves(wide.type, wide.At(first, column), kBlockBytes, kBlockBytes, apart, 2 * apart),
                    halves(Type::kFloat, latch, 64, 4 * uint64_t{strip}, 64, 128), factor});
    }
  }
  return wide;
}

void CheckTypes(Core& core, Type c, Type a, Type b, bool scaled) {
  const auto family = [](Type type) {
    return type == Type::kFloat8E5m2 ? Type::kFloat8E4m3 : type == Type::kFloat4E1m2x2 ? Type::kFloat4E2m1x2 : type;
  };
  constexpr lower::Types kPlain = {Type::kInt8,  Type::kHalf,       Type::kBfloat16,
                                   Type::kFloat, Type::kFloat8E4m3, Type::kHiFloat8};
  constexpr lower::Types kScaled = {Type::kFloat8E4m3, Type::kFloat4E2m1x2};
  if (family(a) != family(b) || !(scaled ? kScaled : kPlain).Has(family(a)) || c != lower::SumType(a)) {
    core.Fail(Kind::kOperand,
              "cannot multiply {} by {} into {}; int8_t gives int32_t, and two floats of one kind give float", Name(a),
              Name(b), Name(c));
  }
}

// A product knows only m, n and k, and takes each operand to be packed by them, however it was filled.
void CheckPacking(Core& core, const TileView& tile, const Matrix& packed, uint32_t rows, uint32_t columns) {
  if (!core.checked() || rows == 0 || columns == 0) return;
  const TileFormat& format = *tile.format;
  const auto& fillings = lower::TileRegistersOf(core).fillings;
  const auto found = fillings.find({packed.space, tile.address});
  if (found == fillings.end()) return;
  const auto& [all_rows, all_columns, layout] = found->second;
  // Filling through a tile of another kind may be a way to lay the data out by hand.
  if (all_rows != format.rows || all_columns != format.columns || layout.type != format.type) return;
  const auto [height, width] = lower::InElements(format, rows, columns);
  if (layout.At(height - 1, width - 1) == packed.At(height - 1, width - 1)) return;
  // Only a warning, since what is misread may be padding that meets zeros.
  core.Warn(Kind::kOperand,
            "reads {} as packed for {} x {} elements, but its {} x {} tile was filled with other strides; use a "
            "compact tile, and set its valid shape before filling it",
            Name(packed.space), rows, columns, format.rows, format.columns);
}

void Multiply(Core& core, const TileProduct& product, Matrix left, Matrix right, uint32_t m, uint32_t n, uint32_t k) {
  const auto& [c, a, b, start, a_scales, b_scales, phase, gemv] = product;
  if (a_scales.format != nullptr) {
    const uint32_t groups = RoundUp(CeilDiv(k, kMxGroup), 2);
    CheckTile(core, a_scales, m, CeilDiv(k, kMxGroup));
    CheckTile(core, b_scales, CeilDiv(k, kMxGroup), n);
    if (a_scales.address != a.address / 16 || b_scales.address != b.address / 16) {
      core.Error(Kind::kOperand,
                 "finds its scales by its operands' addresses; place each scale tile at GetScaleAddr(operand.data())");
    }
    Pieces pieces(core);
    uint64_t latch = 0;
    left = Scaled(pieces, latch, left, Packed(a_scales, m, groups), m, k);
    right = Scaled(pieces, latch, right.Transposed(), Packed(b_scales, groups, n).Transposed(), n, k).Transposed();
  }
  std::optional<Matrix> first;
  if (start.format != nullptr) {
    CheckTile(core, start, 1, n);
    first = Packed(start, m, n);
    if (first->space == Space::kBias) first->rows = lower::Dimension::Plain(0);
  }
  lower::Multiply(core, Packed(c, m, n), left, right, first ? &*first : nullptr, m, n, k, static_cast<UnitFlag>(phase));
}

const ConvFormat& ConvOf(const TileView& tile) { return static_cast<const ConvFormat&>(*tile.format); }

void Apply(Core& core, ConvSetting setting, const ConvFormat& conv, pto::SetFmatrixMode mode) {
  lower::CubeRegisters& registers = lower::RegistersOf(core).cube;
  if (setting == ConvSetting::kFeatureMap) {
    registers.images[Index(mode) % 2] = {{conv.height, conv.pads[2], conv.pads[3]},
                                         {conv.width, conv.pads[0], conv.pads[1]}};
  } else if (setting == ConvSetting::kPadding) {
    registers.image_pad_bits = conv.pad_bits;
  } else {
    registers.repeats = conv.repeats;
    registers.repeat_stride = conv.repeat_stride;
    registers.repeats_along_columns = conv.repeat_mode != 0;
  }
}

}  // namespace

void MultiplyTiles(Call call, const TileProduct& product) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  const auto& [c, a, b, start, a_scales, b_scales, phase, gemv] = product;
  const uint32_t m = gemv ? 1 : a.rows;
  const uint32_t k = gemv ? b.rows : a.columns;
  const uint32_t n = b.columns;
  CheckTypes(core, c.format->type, a.format->type, b.format->type, a_scales.format != nullptr);
  CheckTile(core, a, m, k);
  CheckTile(core, b, k, n);
  CheckTile(core, c, m, n);
  const bool k_aligned = (a.k_aligned || b.k_aligned) && a.format->type == Type::kFloat;
  const Matrix left = Packed(a, m, k_aligned ? RoundUp(k, kFractalRows) : k);
  const Matrix right = Packed(b, k, n);
  CheckPacking(core, a, left, m, k);
  CheckPacking(core, b, right, k, n);
  const lower::CubeRegisters& registers = lower::RegistersOf(core).cube;
  lower::Fingerprint print =
      lower::FingerprintOf(lower::Lowering::kMultiplyTiles, 0, phase, gemv, registers.hf32, registers.hf32_ties);
  for (const TileView* tile : {&c, &a, &b, &start, &a_scales, &b_scales}) lower::AddTile(print, *tile);
  core.LowerOrReplay(print, nullptr, [&] { Multiply(core, product, left, right, m, n, k); });
}

void SetTileTf32(Call call, bool on, pto::RoundMode mode) {
  Core& core = Core::Enter(call);
  if (on && mode != pto::RoundMode::CAST_ROUND && mode != pto::RoundMode::CAST_RINT) {
    core.Error(Kind::kOperand, "takes only CAST_ROUND or CAST_RINT");
  }
  lower::CubeRegisters& registers = lower::RegistersOf(core).cube;
  registers.hf32 = on;
  if (on) registers.hf32_ties = mode == pto::RoundMode::CAST_ROUND ? Rounding::kAway : Rounding::kEven;
}

void SetConvolution(Call call, ConvSetting setting, const ConvFormat& format, pto::SetFmatrixMode mode) {
  Core& core = Core::Enter(call);
  if (mode >= pto::SetFmatrixMode::FMATRIX_A_MANUAL) Apply(core, setting, format, mode);
}

void UnfoldTile(Call call, const TileView& dst, const TileView& src, uint32_t row, uint32_t column,
                pto::SetFmatrixMode mode) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  const ConvFormat& conv = ConvOf(src);
  CheckTile(core, src, 0, 0);
  CheckTile(core, dst, dst.rows, dst.columns);
  if (mode < pto::SetFmatrixMode::FMATRIX_A_MANUAL) {
    for (const ConvSetting setting : {ConvSetting::kFeatureMap, ConvSetting::kPadding, ConvSetting::kRepeat})
      Apply(core, setting, conv, mode);
  }
  const lower::CubeRegisters& registers = lower::RegistersOf(core).cube;
  if (conv.transpose || registers.repeats != 1 || conv.dst_row != 0) {
    core.Fail(Kind::kUnsupported, "that transposes, repeats or starts below the top of its tile is not in belay");
  }
  auto [down, across] = registers.images[Index(mode) % 2];
  if (down.size == 0 || across.size == 0)
    core.Fail(Kind::kOperand, "has no feature map; call SetFmapH, SetFmapW and then SETFMATRIX");
  if (conv.stride_height == 0 || conv.stride_width == 0 || conv.filter_height == 0 || conv.filter_width == 0 ||
      conv.channels == 0) {
    core.Fail(Kind::kOperand, "needs strides, a filter and a ChannelSize of at least 1");
  }
  std::tie(down.filter, down.stride, down.dilation) =
      std::tie(conv.filter_height, conv.stride_height, conv.dilation_height);
  std::tie(across.filter, across.stride, across.dilation) =
      std::tie(conv.filter_width, conv.stride_width, conv.dilation_width);
  const lower::Image image = {
      Space::kL1, conv.type, src.address, down, across, conv.channels, registers.image_pad_bits};
  const uint32_t height = lower::Is2201(core) || conv.dst_stride == 0 ? dst.rows : conv.dst_stride * kFractalRows;
  const Matrix to = Packed(dst, height, dst.columns);
  lower::NoteFilling(core, dst, to);
  lower::Fingerprint print = lower::FingerprintOf(lower::Lowering::kUnfoldTile, lower::Pair(row, column));
  lower::AddTile(print, dst, height);
  lower::AddImage(print, image);
  core.LowerOrReplay(print, nullptr, [&] {
    Pieces pieces(core);
    lower::Unfold(pieces, Pipe::kMte1, to, image, row, column, dst.rows, dst.columns);
  });
}

}  // namespace belay
