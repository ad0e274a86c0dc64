// PTO's tiles: typed views of on-chip memory.
#pragma once

#include <utility>

#include "belay/isa/core.h"
#include "belay/isa/tile_lease.h"
#include "belay/pto/global_tensor.h"

namespace belay::tiles {

constexpr Call Named(const char* name) { return {name, Dialect::kIntrinsic}; }

#ifdef __PTO_AUTO__
constexpr bool kAutomatic = true;
#else
constexpr bool kAutomatic = false;
#endif

inline uint32_t AddressOf(const void* data) { return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(data)); }

// Where a tile is. The low 32 bits of the pointer are its address, and a pointer into UB can be dereferenced.
template <typename T, typename Derived, bool = kAutomatic>
class Placed {
 public:
  Placed() = default;
  Placed(const Placed&) = default;
  // Kernels assign a new tile to a placed one to change its extents. The vendor's new tile has no address to copy.
  Placed& operator=(const Placed& other) {
    if (AddressOf(other.data_) != kUnassigned) data_ = other.data_;
    return *this;
  }

  T*& data() { return data_; }
  T* const& data() const { return data_; }
  void Place(void* data) { data_ = static_cast<T*>(data); }

 private:
  T* data_ = reinterpret_cast<T*>(uintptr_t{kUnassigned});
};

// In automatic mode a tile has memory from its first use, until its scope ends or a later tile needs the room.
template <typename T, typename Derived>
class Placed<T, Derived, true> {
 public:
  Placed() = default;
  Placed(const Placed& other) { Place(other.data()); }
  Placed& operator=(const Placed&) = delete;
  ~Placed() {
    if (owned_ != 0) EndTileLease(Named("Tile"), owned_);
  }

  T*& data() const {
    if (std::exchange(placed_, true)) {
      RenewTileLease(Named("Tile"), lease_);
    } else {
      const TileFormat& format = static_cast<const Derived*>(this)->Format();
      const TileLease lease = LeaseTile(Named("Tile"), format);
      data_ = static_cast<T*>(AssignTile(Named("Tile"), format, lease.address));
      owned_ = lease_ = lease.number;
    }
    return data_;
  }
  void Place(void* data) {
    data_ = static_cast<T*>(data);
    placed_ = true;
    lease_ = FindTileLease(Named("Tile"), Derived::Loc, AddressOf(data));
  }

 private:
  mutable T* data_ = nullptr;
  mutable bool placed_ = false;
  mutable uint32_t lease_ = 0, owned_ = 0;
};

}  // namespace belay::tiles

namespace pto {

template <TileType kLoc, typename Element, int kRows, int kCols, BLayout kOrder = BLayout::RowMajor,
          int kValidRows = kRows, int kValidCols = kCols, SLayout kBoxOrder = SLayout::NoneBox,
          int kBoxBytes = TileConfig::fractalABSize, auto kPad = PadValue::Null,
          CompactMode kCompact = CompactMode::Null>
struct Tile : belay::tiles::Placed<Element, Tile<kLoc, Element, kRows, kCols, kOrder, kValidRows, kValidCols, kBoxOrder,
                                                 kBoxBytes, kPad, kCompact>> {
  using DType = Element;
  using TileDType = Element*;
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
    constexpr belay::Call kCall = belay::tiles::Named("GetValue");
    return *belay::AccessLocal<const Element>(kCall, Scalars(kCall), offset);
  }
  BELAY_API void SetValue(uint32_t offset, Element value) {
    constexpr belay::Call kCall = belay::tiles::Named("SetValue");
    *belay::AccessLocal<Element>(kCall, Scalars(kCall), offset) = value;
  }

  bool GetKAligned() const { return k_aligned_; }
  void SetKAligned(bool aligned) { k_aligned_ = aligned; }
  BELAY_API void SetMadTF32Mode(RoundMode mode = RoundMode::CAST_ROUND) {
    belay::SetTileTf32(belay::tiles::Named("SetMadTF32Mode"), true, mode);
  }
  BELAY_API void ResetMadMode() { belay::SetTileTf32(belay::tiles::Named("ResetMadMode"), false, {}); }

  static const belay::TileFormat& Format() { return kFormat; }
  belay::TileView View() const {
    return {&kFormat, belay::tiles::AddressOf(this->data()), RowMaskInternal, ColMaskInternal, k_aligned_};
  }

  // The 950 moves a whole accumulator as if it were compact, unless its type says how many rows are valid.
  belay::TileView WholeView() const {
    belay::TileView view = View();
    if constexpr (BELAY_ARCH == 3510 && kLoc == TileType::Acc && kValidRows == DYNAMIC) {
      view.format = &Tile<kLoc, Element, kRows, kCols, kOrder, kValidRows, kValidCols, kBoxOrder, kBoxBytes, kPad,
                          CompactMode::Normal>::Format();
    }
    return view;
  }

  unsigned RowMaskInternal = kValidRows == DYNAMIC ? kRows : kValidRows;
  unsigned ColMaskInternal = kValidCols == DYNAMIC ? kCols : kValidCols;

 private:
  static constexpr belay::TileFormat kFormat = {kLoc,
                                                belay::kTypeOf<Element>,
                                                isRowMajor,
                                                !isInnerColMajor,
                                                static_cast<PadValue>(kPad) != PadValue::Null,
                                                false,
                                                kCompact,
                                                kRows,
                                                kCols,
                                                InnerRows,
                                                InnerCols,
                                                belay::PadBits(belay::kTypeOf<Element>, static_cast<PadValue>(kPad))};

  BELAY_API belay::Local Scalars(belay::Call call) const {
    static_assert(kLoc == TileType::Vec, "scalar code can address only Vec tiles");
    if constexpr (belay::tiles::kAutomatic) belay::Barrier(call, belay::Pipe::kAll);
    const uint32_t address = View().address;
    return {address, address, address + static_cast<uint32_t>(Numel * sizeof(Element)), belay::Space::kUb,
            kFormat.type};
  }

  bool k_aligned_ = false;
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
  } else if constexpr (!belay::tiles::kAutomatic) {
    static_assert(std::is_integral_v<Address>, "a tile's address is an integer");
    object.Place(belay::AssignTile(belay::tiles::Named("TASSIGN"), object.Format(), address));
  }
}

template <size_t kAddress, typename T>
BELAY_API void TASSIGN(T& tile) {
  TASSIGN(tile, kAddress);
}

}  // namespace pto
