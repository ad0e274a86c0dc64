// PTO's tiles: typed views of on-chip memory.
#pragma once

#include "belay/isa/core.h"
#include "belay/pto/global_tensor.h"

namespace belay::tiles {

constexpr Call Named(const char* name) { return {name, Dialect::kIntrinsic}; }

constexpr Space SpaceOf(pto::TileType location) {
  constexpr Space kSpaces[] = {Space::kUb,   Space::kL1,    Space::kL0a,   Space::kL0b,   Space::kL0c,
                               Space::kBias, Space::kLatch, Space::kLatch, Space::kLatch, Space::kImmediate};
  return kSpaces[static_cast<int>(location)];
}

// Where a tile is. The low 32 bits of the pointer are its address, and a pointer into UB can be dereferenced.
template <typename T>
class Placed {
 public:
  using DType = T;
  using TileDType = T*;

  TileDType& data() { return data_; }
  const TileDType& data() const { return data_; }

 protected:
  TileDType data_ = reinterpret_cast<T*>(uintptr_t{kUnassigned});
};

}  // namespace belay::tiles

namespace pto {

template <TileType kLoc, typename Element, int kRows, int kCols, BLayout kOrder = BLayout::RowMajor,
          int kValidRows = kRows, int kValidCols = kCols, SLayout kBoxOrder = SLayout::NoneBox,
          int kBoxBytes = TileConfig::fractalABSize, auto kPad = PadValue::Null,
          CompactMode kCompact = CompactMode::Null>
struct Tile : belay::tiles::Placed<Element> {
  static constexpr TileType Loc = kLoc;
  static constexpr int Rows = kRows, Cols = kCols, Numel = kRows * kCols;
  static constexpr int ValidRow = kValidRows, ValidCol = kValidCols;
  static constexpr BLayout BFractal = kOrder;
  static constexpr SLayout SFractal = kBoxOrder;
  static constexpr int SFractalSize = kBoxBytes;
  static constexpr auto PadVal = kPad;
  static constexpr CompactMode Compact = kCompact;
  static constexpr bool isRowMajor = kOrder == BLayout::RowMajor;
  static constexpr bool isBoxedLayout = kBoxOrder != SLayout::NoneBox;
  static constexpr bool isInnerRowMajor = kBoxOrder == SLayout::RowMajor;
  static constexpr bool isInnerColMajor = kBoxOrder == SLayout::ColMajor;
  static constexpr int RowStride = isRowMajor ? kCols : 1, ColStride = isRowMajor ? 1 : kRows;

 private:
  // A box is 16 lines of this many elements.
  static constexpr int kLine = kBoxBytes == TileConfig::fractalCSize    ? 16
                               : kBoxBytes == TileConfig::fractalMxSize ? 2
                                                                        : C0_SIZE_BYTE / sizeof(Element);

 public:
  static constexpr int InnerRows = !isBoxedLayout ? 1 : isInnerRowMajor ? 16 : kLine;
  static constexpr int InnerCols = !isBoxedLayout ? 1 : isInnerRowMajor ? kLine : 16;
  static constexpr int InnerNumel = InnerRows * InnerCols;

  static_assert(kRows > 0 && kCols > 0 && kValidRows <= kRows && kValidCols <= kCols,
                "a tile needs a positive shape that holds its valid region");
  static_assert(isBoxedLayout || (isRowMajor ? kCols : kRows) * sizeof(Element) % BLOCK_BYTE_SIZE == 0,
                "round the tile's rows (its columns, if ColMajor) up to 32 bytes, and give the true size as valid");
  static_assert(kCols % InnerCols == 0 && (kRows % InnerRows == 0 || kRows == 1 || kLoc == TileType::Vec ||
                                           kBoxBytes == TileConfig::fractalMxSize),
                "round the tile up to whole boxes, and give the true size as valid");
  static_assert(kBoxBytes == 32 || kBoxBytes == 512 || kBoxBytes == 1024, "a box is 32, 512 or 1024 bytes");

  static constexpr belay::TileFormat kFormat = {
      belay::tiles::SpaceOf(kLoc),
      belay::kTypeOf<Element>,
      isRowMajor,
      !isInnerColMajor,
      kCompact == CompactMode::Normal,
      static_cast<PadValue>(kPad) != PadValue::Null,
      kRows,
      kCols,
      InnerRows,
      InnerCols,
      belay::tiles::PadBits(belay::kTypeOf<Element>, static_cast<PadValue>(kPad))};

  Tile() {}  // not trivial, so that an unused tile draws no warning
  Tile(unsigned rows, unsigned columns) { SetValidShape(rows, columns); }
  Tile(unsigned extent) {
    static_assert((kValidRows == DYNAMIC) != (kValidCols == DYNAMIC), "give one value for each DYNAMIC valid extent");
    (kValidRows == DYNAMIC ? RowMaskInternal : ColMaskInternal) = extent;
  }

  template <int kValid = kValidRows, std::enable_if_t<kValid != DYNAMIC, int> = 0>
  static constexpr unsigned GetValidRow() {
    return kValid;
  }
  template <int kValid = kValidRows, std::enable_if_t<kValid == DYNAMIC, int> = 0>
  unsigned GetValidRow() const {
    return RowMaskInternal;
  }
  template <int kValid = kValidCols, std::enable_if_t<kValid != DYNAMIC, int> = 0>
  static constexpr unsigned GetValidCol() {
    return kValid;
  }
  template <int kValid = kValidCols, std::enable_if_t<kValid == DYNAMIC, int> = 0>
  unsigned GetValidCol() const {
    return ColMaskInternal;
  }
  void SetValidRow(unsigned rows) {
    static_assert(kValidRows == DYNAMIC, "declare the valid rows DYNAMIC to set them");
    RowMaskInternal = rows;
  }
  void SetValidCol(unsigned columns) {
    static_assert(kValidCols == DYNAMIC, "declare the valid columns DYNAMIC to set them");
    ColMaskInternal = columns;
  }
  void SetValidShape(unsigned rows, unsigned columns) {
    SetValidRow(rows);
    SetValidCol(columns);
  }

  BELAY_API Element GetValue(uint32_t offset) {
    return *static_cast<const Element*>(belay::LoadLocal(belay::tiles::Named("GetValue"), Scalars(), offset));
  }
  BELAY_API void SetValue(uint32_t offset, Element value) {
    *static_cast<Element*>(belay::StoreLocal(belay::tiles::Named("SetValue"), Scalars(), offset)) = value;
  }

  belay::TileView View() const {
    return {&kFormat, static_cast<uint32_t>(reinterpret_cast<uintptr_t>(this->data_)), RowMaskInternal,
            ColMaskInternal};
  }

  unsigned RowMaskInternal = kValidRows == DYNAMIC ? kRows : kValidRows;
  unsigned ColMaskInternal = kValidCols == DYNAMIC ? kCols : kValidCols;

 private:
  belay::Local Scalars() const {
    static_assert(kLoc == TileType::Vec, "scalar code can address only Vec tiles");
    const uint32_t address = View().address;
    return {address, address, address + static_cast<uint32_t>(Numel * sizeof(Element)), kFormat.space, kFormat.type};
  }
};

#define BELAY_PTO_TILE(Name, location, order, box_order, box_bytes)                                                  \
  template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>                        \
  using Name =                                                                                                       \
      Tile<TileType::location, T, kRows, kCols, order, kValidRows, kValidCols, SLayout::box_order, box_bytes>;       \
  template <typename T, int kRows, int kCols, int kValidRows = kRows, int kValidCols = kCols>                        \
  using Name##Compact = Tile<TileType::location, T, kRows, kCols, order, kValidRows, kValidCols, SLayout::box_order, \
                             box_bytes, PadValue::Null, CompactMode::Normal>
BELAY_PTO_TILE(TileLeft, Left, (belay::tiles::kIs950 ? BLayout::ColMajor : BLayout::RowMajor), RowMajor, 512);
BELAY_PTO_TILE(TileRight, Right, BLayout::RowMajor, ColMajor, 512);
BELAY_PTO_TILE(TileAcc, Acc, BLayout::ColMajor, RowMajor, 1024);
BELAY_PTO_TILE(TileLeftScale, ScaleLeft, BLayout::RowMajor, RowMajor, 32);
BELAY_PTO_TILE(TileRightScale, ScaleRight, BLayout::ColMajor, ColMajor, 32);
#undef BELAY_PTO_TILE

template <typename T, typename = void>
struct is_tile : std::false_type {};
template <typename T>
struct is_tile<T, std::void_t<decltype(T::SFractal)>> : std::true_type {};
template <typename T>
constexpr bool is_tile_data_v = is_tile<T>::value;

template <typename T>
constexpr TileLayoutCustom GetTileLayoutCustom() {
  if (!T::isBoxedLayout) return T::isRowMajor ? TileLayoutCustom::ND : TileLayoutCustom::DN;
  if (T::SFractalSize != TileConfig::fractalABSize) return TileLayoutCustom::NONE;
  if (T::isRowMajor) return T::isInnerRowMajor ? TileLayoutCustom::ZZ : TileLayoutCustom::ZN;
  return T::isInnerRowMajor ? TileLayoutCustom::NZ : TileLayoutCustom::NONE;
}

template <typename T, typename Address>
BELAY_API void TASSIGN(T& object, Address address) {
  if constexpr (is_global_data_v<T>) {
    object.Place(address);
  } else {
    static_assert(std::is_integral_v<Address>, "a tile's address is an integer");
    object.data() =
        static_cast<typename T::DType*>(belay::AssignTile(belay::tiles::Named("TASSIGN"), T::kFormat, address));
  }
}

template <size_t kAddress, typename T>
BELAY_API void TASSIGN(T& tile) {
  TASSIGN(tile, kAddress);
}

}  // namespace pto
