// PTO's loads, stores and moves.
#pragma once

#include "belay/pto/vector.h"

namespace belay::tiles {

// Options are known by their types, so one template takes them in each order that an instruction allows.
constexpr void Choose(TileDrain& drain, pto::AtomicType atomic) { drain.atomic = atomic; }
constexpr void Choose(TileDrain& drain, pto::ReluPreMode relu) { drain.relu = relu; }
constexpr void Choose(TileDrain& drain, pto::STPhase phase) { drain.phase = phase; }
constexpr void Choose(TileDrain& drain, pto::AccToVecMode split) { drain.split = split; }
constexpr void Choose(TileDrain& /*drain*/, pto::TInsertMode /*same result*/) {}

constexpr void Choose(TableAccess& access, pto::Coalesce unit) { access.unit = unit; }
constexpr void Choose(TableAccess& access, pto::ScatterAtomicOp op) { access.atomic = static_cast<Atomic>(op); }
constexpr void Choose(TableAccess& /*access*/, pto::GatherExec /*same result*/) {}
constexpr void Choose(TableAccess& access, pto::GatherOOB rule) {
  access.outside = static_cast<TableAccess::Outside>(rule);
}
constexpr void Choose(TableAccess& access, pto::ScatterOOB rule) {
  using Outside = TableAccess::Outside;
  constexpr Outside kRules[] = {Outside::kUndefined, Outside::kIgnore, Outside::kClamp, Outside::kWrap};
  access.outside = kRules[static_cast<int>(rule)];
}
constexpr void Choose(TableAccess& /*access*/, pto::ScatterConflict /*the last wins under both*/) {}

template <typename Options, auto... kOptions>
inline constexpr Options kChosen = [] {
  Options options;
  (Choose(options, kOptions), ...);
  return options;
}();

inline TileDrain Scaled(TileDrain drain, uint64_t scale) {
  drain.scaled = true;
  drain.scale = scale;
  return drain;
}
inline TileDrain Scaled(TileDrain drain, const TileView& scales) {
  drain.scales = scales.address;
  return drain;
}

template <typename Tile, pto::TileType kWhere, typename... Events>
using IfTileIn = std::enable_if_t<Tile::Loc == kWhere, IfEvents<Events...>>;

}  // namespace belay::tiles

namespace pto {

#define BELAY_LIST(...) __VA_ARGS__
#define BELAY_DRAIN(...) belay::tiles::kChosen<belay::TileDrain, __VA_ARGS__>
// Defines an instruction with no scale, with one, and with a tile of them. `first` is a leading option or nothing.
#define BELAY_DRAINS(NAME, FP_NAME, first, options, place, run)                                                \
  template <BELAY_LIST first, auto... kOptions, typename... E>                                                 \
  BELAY_API belay::tiles::IfEvents<E...> NAME(D& dst, S& src, BELAY_LIST place E&... events) {                 \
    run(#NAME, BELAY_DRAIN options);                                                                           \
  }                                                                                                            \
  template <BELAY_LIST first, auto... kOptions, typename... E>                                                 \
  BELAY_API belay::tiles::IfEvents<E...> NAME(D& dst, S& src, uint64_t scale, BELAY_LIST place E&... events) { \
    run(#NAME, belay::tiles::Scaled(BELAY_DRAIN options, scale));                                              \
  }                                                                                                            \
  template <BELAY_LIST first, typename F, auto... kOptions, typename... E>                                     \
  BELAY_API belay::tiles::IfTileIn<F, TileType::Scaling, E...> NAME(D& dst, S& src, F& scales,                 \
                                                                    BELAY_LIST place E&... events) {           \
    run(#NAME, belay::tiles::Scaled(BELAY_DRAIN options, scales.View()));                                      \
  }                                                                                                            \
  template <BELAY_LIST first, typename F, auto... kOptions, typename... E>                                     \
  BELAY_API RecordEvent FP_NAME(D& dst, S& src, F& scales, BELAY_LIST place E&... events) {                    \
    run(#FP_NAME, belay::tiles::Scaled(BELAY_DRAIN options, scales.View()));                                   \
  }

#define BELAY_STORE(name, ...)                                                                                \
  return belay::StoreTile(belay::tiles::Begin<S::Loc>(name, events...), dst.View(), src.View(), __VA_ARGS__), \
         RecordEvent()
#define BELAY_MOVE_AS(name, move, view, row, column, ...)                                                             \
  return belay::MoveTile(belay::tiles::Begin<S::Loc>(name, events...), belay::TileMove::move, dst.View(), src.view(), \
                         row, column, __VA_ARGS__),                                                                   \
         RecordEvent()
#define BELAY_MOVE(name, ...) BELAY_MOVE_AS(name, kWhole, WholeView, 0, 0, __VA_ARGS__)
#define BELAY_EXTRACT(name, ...) BELAY_MOVE_AS(name, kExtract, View, row, column, __VA_ARGS__)
#define BELAY_INSERT(name, ...) BELAY_MOVE_AS(name, kInsert, View, row, column, __VA_ARGS__)

// clang-format off
BELAY_DRAINS(TSTORE, TSTORE_FP, (typename S, typename D), (kOptions...), (), BELAY_STORE)
BELAY_DRAINS(TSTORE, TSTORE_FP, (STPhase kPhase, typename S, typename D), (kPhase, kOptions...), (), BELAY_STORE)
BELAY_DRAINS(TMOV, TMOV_FP, (typename D, typename S), (kOptions...), (), BELAY_MOVE)
BELAY_DRAINS(TMOV, TMOV_FP, (STPhase kPhase, typename D, typename S), (kPhase, kOptions...), (), BELAY_MOVE)
BELAY_DRAINS(TEXTRACT, TEXTRACT_FP, (typename D, typename S), (kOptions...), (uint16_t row, uint16_t column,), BELAY_EXTRACT)
BELAY_DRAINS(TINSERT, TINSERT_FP, (typename D, typename S), (kOptions...), (uint16_t row, uint16_t column,), BELAY_INSERT)
// clang-format on

template <typename D, typename S>
BELAY_API RecordEvent TEXTRACT(D& dst, S& src, uint16_t row = 0) {
  return TEXTRACT(dst, src, row, 0);
}

template <typename D, typename D1, typename S, typename... E>
BELAY_API belay::tiles::IfTileIn<S, TileType::Vec, E...> TEXTRACT(D& dst, D1& dst1, S& src, uint16_t row = 0,
                                                                  uint16_t column = 0, uint16_t row1 = 0,
                                                                  uint16_t column1 = 0, E&... events) {
  TEXTRACT(dst, src, row, column, events...);
  return TEXTRACT(dst1, src, row1, column1);
}

template <TInsertMode kMode, typename D, typename S, typename... E>
BELAY_API RecordEvent TINSERT(D& dst, S& src, uint16_t row = 0, uint16_t column = 0, E&... events) {
  BELAY_INSERT("TINSERT", BELAY_DRAIN(kMode));
}

template <int kAxis = 1, typename D, typename S, typename T, typename... E>
BELAY_API belay::tiles::IfTileIn<T, TileType::Vec, E...> TMOV(D& dst, S& src, T& tmp, E&... events) {
  belay::RepackExponents(belay::tiles::Begin("TMOV", events...), dst.View(), src.View(), tmp.View(), kAxis);
  return {};
}

// The 950's back end of a TMOV from ND to NZ, which programs also call.
template <typename T, typename D, typename S>
BELAY_API void TMovToVecNd2Nz(T* dst, T* src, uint32_t rows, uint32_t columns, uint32_t /*source's rows*/) {
  belay::MoveTile(belay::tiles::Begin("TMovToVecNd2Nz"), belay::TileMove::kWhole,
                  {&D::Format(), belay::tiles::AddressOf(dst), rows, columns, false},
                  {&S::Format(), belay::tiles::AddressOf(src), rows, columns, false}, 0, 0, {});
}

#undef BELAY_DRAIN
#undef BELAY_DRAINS
#undef BELAY_EXTRACT
#undef BELAY_INSERT
#undef BELAY_LIST
#undef BELAY_MOVE
#undef BELAY_MOVE_AS
#undef BELAY_STORE

template <typename T, typename G, typename... E>
BELAY_API RecordEvent TLOAD(T& dst, G& src, E&... events) {
  static_assert(sizeof(typename T::DType) == sizeof(typename G::DType), "TLOAD does not convert: follow it with TCVT");
  belay::LoadTile(belay::tiles::Begin<T::Loc>("TLOAD", events...), dst.View(), src.View());
  return {};
}

template <typename T, typename G>
BELAY_API RecordEvent TPREFETCH(T& dst, G& src) {
  belay::PrefetchTile(belay::tiles::Begin<T::Loc>("TPREFETCH"), dst.View(), src.View());
  return {};
}

// The chip needs a tensor to stage a Mat or Acc tile in.
template <PrintFormat kFormat = PrintFormat::Width8_Precision4, typename S, typename... Staging>
BELAY_API void TPRINT(S& src, Staging&...) {
  if constexpr (is_global_data_v<S>) {
    static_assert(S::layout == Layout::ND || S::layout == Layout::DN || S::layout == Layout::NZ,
                  "TPRINT takes tensors in ND, DN or NZ");
    belay::PrintGlobal(belay::tiles::Named("TPRINT"), src.View(), kFormat);
  } else {
    static_assert(
        S::Loc == TileType::Vec || ((S::Loc == TileType::Mat || S::Loc == TileType::Acc) && sizeof...(Staging) == 1),
        "TPRINT takes a Vec tile, or a Mat or Acc tile and a tensor to stage it in");
    belay::PrintTile(belay::tiles::Begin<S::Loc>("TPRINT"), src.View(), kFormat);
  }
}

template <typename D, typename S, typename... E>
BELAY_API RecordEvent TRESHAPE(D& dst, S& src, E&... events) {
  static_assert(D::Loc == S::Loc, "TRESHAPE stays in one memory: use TMOV");
  TSYNC(events...);
  dst.Place(src.data());
  return {};
}

template <typename D, typename S, typename... E>
BELAY_API RecordEvent TSUBVIEW(D& dst, S& src, uint16_t row, uint16_t column, E&... events) {
  static_assert(D::Loc == S::Loc, "TSUBVIEW stays in one memory: use TEXTRACT");
  TSYNC(events...);
  dst.Place(src.data() + row * S::RowStride + column * S::ColStride);
  return {};
}

template <auto... kOptions, typename D, typename G, typename I, typename... E>
BELAY_API belay::tiles::IfEvents<E...> MGATHER(D& dst, G& table, I& indices, E&... events) {
  const belay::Call call = belay::tiles::Begin<D::Loc>("MGATHER", events...);
  constexpr belay::TableAccess kAccess = belay::tiles::kChosen<belay::TableAccess, kOptions...>;
  if constexpr (D::Loc == TileType::Mat) {
    belay::GatherToMatTile(call, dst.View(), table.View(), indices.View(), nullptr, kAccess);
  } else {
    belay::GatherFromTable(call, dst.View(), table.View(), indices.View(), kAccess);
  }
  return {};
}

template <auto... kOptions, typename D, typename G, typename I, typename S>
BELAY_API std::enable_if_t<is_global_data_v<S>, RecordEvent> MGATHER(D& dst, G& table, I& indices, S& scratch) {
  belay::GatherToMatTile(belay::tiles::Begin<D::Loc>("MGATHER"), dst.View(), table.View(), indices.View(),
                         scratch.data(), belay::tiles::kChosen<belay::TableAccess, kOptions...>);
  return {};
}

template <auto... kOptions, typename G, typename S, typename I, typename... E>
BELAY_API RecordEvent MSCATTER(G& table, S& src, I& indices, E&... events) {
  belay::ScatterToTable(belay::tiles::Begin("MSCATTER", events...), table.View(), src.View(), indices.View(),
                        belay::tiles::kChosen<belay::TableAccess, kOptions...>);
  return {};
}

}  // namespace pto
