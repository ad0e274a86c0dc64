// AIPP. The crop's lines come to the latch, each pixel is worked out there, and the result goes on to L1.
#include "belay/isa/image.h"

#include "lower/indexed.h"

namespace belay {
namespace {

using lower::Core;
using lower::Kind;
using Border = ImageSettings::Border;
using Format = ImageSettings::Format;
using Colour = std::array<int, 3>;

struct ImageRegisters : Core::Registers {
  std::optional<ImageSettings> settings;
  std::array<std::array<uint16_t, 256>, 3> normalized;  // the result's bits for each value of each channel
};

ImageRegisters& ImageRegistersOf(Core& core) {
  return lower::Extension<ImageRegisters>(lower::RegistersOf(core).image);
}

uint32_t PixelBytes(Format format) { return format == Format::kXrgb ? 4 : format == Format::kRgb ? 3 : 1; }

// Which of the crop's pixels a place of the padded image shows, or -1 for the constant.
[[gnu::always_inline]] inline int Shown(Border border, const ImageCrop& crop, int place) {
  const int size = static_cast<int>(crop.size);
  const int at = place - static_cast<int>(crop.before);
  if (at >= 0 && at < size) return at;
  if (border == Border::kNearest) return std::clamp(at, 0, size - 1);
  if (border == Border::kBlock) return at < 0 ? place : at - static_cast<int>(crop.after);
  return border == Border::kMirror ? (at < 0 ? -1 - at : 2 * size - 1 - at) : -1;
}

Colour Converted(const ImageSettings& s, const Colour& from) {
  const bool to_rgb = s.format == Format::kYuv420;
  Colour to{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) to[i] += s.colours[i][j] * (from[j] - (to_rgb ? s.biases_in[j] : 0));
    to[i] = std::clamp((to[i] >> 8) + (to_rgb ? 0 : s.biases_out[i]), 0, 255);
  }
  return to;
}

// Where each channel of a line's first pixel is.
std::array<const uint8_t*, 3> ChannelsOf(const ImageSettings& s, const uint8_t* pixel, const uint8_t* chroma) {
  if (s.format == Format::kGrey) return {pixel, pixel, pixel};
  if (s.format == Format::kYuv420) return {pixel, chroma + (s.swaps_uv ? 1 : 0), chroma + (s.swaps_uv ? 0 : 1)};
  if (s.format == Format::kXrgb && s.swaps_ax) ++pixel;
  return {pixel + (s.swaps_rb ? 2 : 0), pixel + 1, pixel + (s.swaps_rb ? 0 : 2)};
}

// Each step rounds to half.
void Tabulate(const ImageSettings& s, int channel, std::array<uint16_t, 256>& table) {
  constexpr size_t kPadded = 256 + compute::kReadSlack / sizeof(uint16_t);
  std::array<int16_t, kPadded> values;
  for (int value = 0; value < 256; ++value) values[value] = static_cast<int16_t>(value - s.means[channel]);
  auto* bytes = reinterpret_cast<std::byte*>(values.data());
  const auto apply = [&](Op op, Type from, Half operand) {
    const Operand all = lower::Latch(Type::kHalf, Region::Of(0, sizeof table));
    Instruction step(op, Pipe::kMte2, all, lower::Latch(from, all), Operand::Immediate(Type::kHalf, operand.bits()));
    compute::Execute(step, {bytes, {bytes, reinterpret_cast<const std::byte*>(&step.src[1].address)}});
  };
  if (s.type == Type::kHalf) {
    apply(Op::kConvert, Type::kInt16, {});
    apply(Op::kSub, Type::kHalf, s.minima[channel]);
    apply(Op::kMul, Type::kHalf, s.factors[channel]);
  }
  for (int value = 0; value < 256; ++value) {
    table[value] = s.type == Type::kHalf ? values[value] : std::clamp<int>(values[value], INT8_MIN, INT8_MAX);
  }
}

// Writes the colours of one line of the padded image, whose pixels are `channels` apart.
template <typename Bits>
void Paint(const ImageRegisters& registers, const ImageCrop across, const uint8_t* pixels, const uint8_t* chroma,
           uint32_t channels, std::byte* line) {
  const ImageSettings s = *registers.settings;
  const uint64_t step = PixelBytes(s.format);
  const uint64_t sharing = s.format == Format::kYuv420 ? 1 : 0;  // two pixels have the same chroma
  const auto [firsts, seconds, thirds] = ChannelsOf(s, pixels, chroma);
  const auto& tables = registers.normalized;
  auto* out = reinterpret_cast<Bits*>(line);
  for (int x = 0; x < static_cast<int>(across.before + across.size + across.after); ++x, out += channels) {
    const int shown = Shown(s.border, across, x);
    if (shown < 0) {
      std::copy_n(s.border_bits, 4, out);
      continue;
    }
    const uint64_t at = shown * step;
    int first = firsts[at], second = seconds[at & ~sharing], third = thirds[at & ~sharing];
    if (s.converts_colours) std::tie(first, second, third) = std::tuple_cat(Converted(s, {first, second, third}));
    out[0] = tables[0][first];
    if (s.format != Format::kGrey) out[1] = tables[1][second], out[2] = tables[2][third];
  }
}

void CheckCrop(Core& core, const ImageSettings& s, const ImageCrop& crop, bool across) {
  lower::CheckLimit(core, across ? "horizSize" : "vertSize", crop.size, 1, 4095);
  lower::CheckLimit(core, "a pad", std::max(crop.before, crop.after), 0,
                    s.border >= Border::kBlock ? std::min(crop.size, 32U) : 32);
  if (crop.first % 2 != 0 && (across || s.format == Format::kYuv420))
    core.Error(Kind::kOperand, "has an odd {}", across ? "horizStartPos" : "vertStartPos");
  const bool overreaches = s.border >= Border::kBlock && std::max(crop.before, crop.after) > crop.size;
  if (crop.size == 0 || crop.size > 4095 || overreaches) core.Fail(Kind::kOperand, "has no such part of the image");
}

}  // namespace

void SetImageSettings(Call call, const ImageSettings& settings) {
  Core& core = Core::Enter(call);
  const auto any = [](const uint8_t(&biases)[3]) { return (biases[0] | biases[1] | biases[2]) != 0; };
  const bool planar = settings.format == Format::kYuv420;
  if (!planar && settings.format != Format::kGrey && PixelBytes(settings.format) == 1)
    core.Fail(Kind::kOperand, "has no format {}", Index(settings.format));
  if (planar && settings.chroma == nullptr) core.Fail(Kind::kOperand, "needs a second tensor for YUV420SP");
  lower::CheckLimit(core, "paddingMode", Index(settings.border), 0, 3);
  lower::CheckLimit(core, "cPaddingMode", settings.four_channels, 0, 1);
  lower::CheckLimit(core, "dtcRoundMode", settings.rounding, 0, 0);
  const uint64_t addresses = BitsOf(settings.pixels) | (planar ? BitsOf(settings.chroma) : 0);
  if (const uint32_t alignment = planar ? 2 : settings.format == Format::kXrgb ? 4 : 1; addresses % alignment != 0)
    core.Error(Kind::kMisaligned, "needs this format's image to start on a multiple of {}", alignment);
  // The vendor's manuals disagree about which direction takes which biases.
  if (settings.converts_colours &&
      (settings.format == Format::kGrey || any(planar ? settings.biases_out : settings.biases_in)))
    core.Fail(Kind::kUnsupported,
              "with colours from YUV400, cscBiasOut from YUV or cscBiasIn from RGB is not in belay");
  ImageRegisters& registers = ImageRegistersOf(core);
  registers.settings = settings;
  for (int channel = 0; channel < 3; ++channel) Tabulate(settings, channel, registers.normalized[channel]);
}

void LoadImage(Call call, const Local& dst, ImageCrop down, const ImageCrop& across, uint32_t source_width) {
  Core& core = Core::Enter(call);
  if (!core.Runs(CoreKind::kCube)) return;
  const ImageRegisters& registers = ImageRegistersOf(core);
  if (!registers.settings) core.Fail(Kind::kOperand, "is called before SetAippFunctions");
  const ImageSettings& s = *registers.settings;
  if (dst.space != Space::kL1 || dst.type != s.type || (s.type != Type::kInt8 && s.type != Type::kHalf))
    core.Fail(Kind::kOperand, "takes a tensor in L1, of the int8_t or half that SetAippFunctions was given");
  lower::CheckTensor(core, dst, "destination");
  if (s.single_line) down.size = 1;
  CheckCrop(core, s, down, false);
  CheckCrop(core, s, across, true);
  if (s.border == Border::kConstant && down.before + down.after > 0)
    core.Error(Kind::kOperand, "pads above or below with a constant, which is only for left and right");

  // Each line passes through the latch: its pixels, their chroma, and then the result.
  constexpr uint64_t kChroma = 32 << 10, kResult = 64 << 10;
  lower::Pieces pieces(core);
  const auto fetch = [&](uint64_t to, const uint8_t* from, uint64_t bytes) {
    const Operand line = lower::Latch(Type::kUint8, Region::Of(to, bytes));
    pieces.Issue({Op::kCopy, Pipe::kMte2, line, Operand::In(Space::kGm, line.type, Region::Of(BitsOf(from), bytes))});
    return reinterpret_cast<const uint8_t*>(lower::Settled(core, Pipe::kMte2, line));
  };
  const uint64_t size = SizeOf(s.type), step = PixelBytes(s.format);
  const uint32_t channels = s.four_channels != 0 ? 4 : kBlockBytes / size;
  const int width = static_cast<int>(across.before + across.size + across.after);
  const Operand result = lower::Latch(s.type, Region::Of(kResult, width * size * channels));
  for (int y = 0; y < static_cast<int>(down.before + down.size + down.after); ++y) {
    const uint64_t line = down.first + std::max(Shown(s.border, down, y), 0);
    const uint8_t* pixels = fetch(0, s.pixels + (line * source_width + across.first) * step, across.size * step);
    const uint8_t* chroma =
        s.format != Format::kYuv420
            ? pixels
            : fetch(kChroma, s.chroma + line / 2 * source_width + across.first, RoundUp(across.size, 2));
    pieces.Fill(Pipe::kMte2, result, s.channel_bits);
    auto* out = const_cast<std::byte*>(lower::Settled(core, Pipe::kMte2, result));
    (size == 1 ? Paint<uint8_t> : Paint<uint16_t>)(registers, across, pixels, chroma, channels, out);
    pieces.Issue({Op::kCopy, Pipe::kMte2,
                  lower::Bind(core, dst, Region::Of(y * result.bytes, result.bytes), lower::Use::kWrite), result});
  }
}

}  // namespace belay
