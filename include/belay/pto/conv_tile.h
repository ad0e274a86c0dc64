// PTO's tiles of feature maps and filters.
#pragma once

#include "belay/pto/tile.h"

namespace pto {

template <int... kExtents>
struct ConvTileShape {
  static constexpr int totalDimCount = sizeof...(kExtents);
  static constexpr int dynamicDimCount = ((kExtents == DYNAMIC) + ...);
  static constexpr int64_t staticShape[6] = {kExtents...};

  template <typename... Values>
  static void Fill(belay::ConvFormat& format, Values... values) {
    belay::tiles::SetDynamic<kExtents...>(format.shape, values...);
  }
};

template <TileType kLoc, typename Element, int kBufferSize, Layout kLayout, typename Extents>
struct ConvTile : belay::tiles::Placed<Element, ConvTile<kLoc, Element, kBufferSize, kLayout, Extents>> {
  using DType = Element;
  using TileDType = Element*;
  using ShapeType = Extents;
  static constexpr TileType Loc = kLoc;
  static constexpr int bufferSize = kBufferSize;
  static constexpr Layout layout = kLayout;
  static constexpr int totalDimCount = Extents::totalDimCount, dynamicDimCount = Extents::dynamicDimCount;
  static constexpr const int64_t (&staticShape)[6] = Extents::staticShape;

  ConvTile() = default;
  template <typename... Values, belay::tiles::IfExtents<Values...> = 0>
  explicit ConvTile(Values... values) {
    SetDynamicShape(values...);
  }

  template <typename... Values>
  void SetDynamicShape(Values... values) {
    Extents::Fill(format_, values...);
  }
  int64_t GetShape(int dim) const { return dim >= 0 && dim < totalDimCount ? format_.shape[dim] : -1; }

#define BELAY_SETTING(Name, field)                 \
  auto Get##Name() const { return format_.field; } \
  void Set##Name(decltype(belay::ConvFormat::field) value) { format_.field = value; }
  BELAY_SETTING(FmapH, height)
  BELAY_SETTING(FmapW, width)
  BELAY_SETTING(ChannelSize, channels)
  BELAY_SETTING(FilterH, filter_height)
  BELAY_SETTING(FilterW, filter_width)
  BELAY_SETTING(DilationH, dilation_height)
  BELAY_SETTING(DilationW, dilation_width)
  BELAY_SETTING(StrideH, stride_height)
  BELAY_SETTING(StrideW, stride_width)
  BELAY_SETTING(RepeatStride, repeat_stride)
  BELAY_SETTING(RepeatTime, repeats)
  BELAY_SETTING(RepeatMode, repeat_mode)
  BELAY_SETTING(DstStride, dst_stride)
  BELAY_SETTING(DstMposition, dst_row)
  BELAY_SETTING(Transpose, transpose)
#undef BELAY_SETTING

  uint8_t GetPadList(uint8_t side) const { return format_.pads[side]; }
  void SetPadList(uint8_t side, uint8_t value) { format_.pads[side] = value; }
  const uint8_t* GetPadListArray() const { return format_.pads; }
  void SetPadListArray(const uint8_t values[4]) { __builtin_memcpy(format_.pads, values, 4); }
  void SetPadValue(Element value) { format_.pad_bits = belay::BitsOf(value); }
  Element GetPadValue() const { return *reinterpret_cast<const Element*>(&format_.pad_bits); }

  const belay::ConvFormat& Format() const { return format_; }
  belay::TileView View() const { return {&format_, belay::tiles::AddressOf(this->data()), 1, 0, false}; }
  belay::TileView WholeView() const { return View(); }

 private:
  belay::ConvFormat format_ = {
      {kLoc, belay::kTypeOf<Element>, true, true, false, true, CompactMode::Null, 1, 0, 1, 1, 0},
      kLayout,
      totalDimCount,
      {staticShape[0], staticShape[1], staticShape[2], staticShape[3], staticShape[4], staticShape[5]}};
};

template <typename T, typename = void>
struct is_conv_tile : std::false_type {};
template <typename T>
struct is_conv_tile<T, std::void_t<typename T::ShapeType>> : std::true_type {};
template <typename T>
constexpr bool is_conv_tile_v = is_conv_tile<T>::value;

}  // namespace pto
