// Entry points behind AIPP, which prepares an image on its way from GM to L1.
#pragma once

#include "belay/isa/terms.h"

namespace belay {

// What SetAippFunctions leaves in the core's registers. Bits are of the result's type.
struct ImageSettings {
  enum class Format : uint8_t { kYuv420 = 0, kXrgb = 1, kRgb = 4, kGrey = 9 };
  enum class Border : uint32_t { kConstant, kNearest, kBlock, kMirror };

  const uint8_t *pixels, *chroma;
  Format format;
  Type type;
  Border border;
  uint64_t border_bits[4];
  bool swaps_rb, swaps_uv, swaps_ax;
  bool single_line;
  uint8_t means[3];
  Half minima[3], factors[3];
  uint32_t rounding;
  uint32_t four_channels;
  uint64_t channel_bits;
  bool converts_colours;
  int16_t colours[3][3];
  uint8_t biases_in[3], biases_out[3];
};

// One axis of the part to load, and of the border around it.
struct ImageCrop {
  uint32_t first, size, before, after;
};

BELAY_ENTRY void SetImageSettings(Call call, const ImageSettings& settings);
BELAY_ENTRY void LoadImage(Call call, const Local& dst, ImageCrop down, const ImageCrop& across, uint32_t source_width);

}  // namespace belay
