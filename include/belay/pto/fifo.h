// PTO's queues of tiles between a cube core and its vector cores.
#pragma once

#include "belay/isa/cube.h"
#include "belay/pto/vector.h"

namespace pto {

template <LayoutMode_t kLayout = LayoutMode_t::NZ2ND, QuantMode_t kQuant = QuantMode_t::NoQuant,
          ReluPreMode kRelu = ReluPreMode::NoRelu, STPhase kPhase = STPhase::Unspecified, uint8_t kSubBlock = 0,
          AtomicType kAtomic = AtomicType::AtomicNone, ClipReluMode_t kClip = NOCLIP_RELU, bool kChannelSplit = false>
struct FixpipeParams {
  static constexpr LayoutMode_t LayoutMode = kLayout;
  static constexpr QuantMode_t QuantPre = kQuant;
  static constexpr ReluPreMode ReluMode = kRelu;
  static constexpr STPhase Phase = kPhase;
  static constexpr uint8_t SubBlockId = kSubBlock;
  static constexpr AtomicType AtomicT = kAtomic;
  static constexpr ClipReluMode_t ClipReluMode = kClip;
  static constexpr bool IsChannelSplit = kChannelSplit;
};

// A ring of slots. They are in GM, unless on the 950 the direction lets the producer write the consumer's memory.
// The producer waits for a free slot, and the consumer reports one, only once in each period.
template <uint8_t kFlag, uint8_t kDirection, uint32_t kSlotBytes, uint32_t kSlots, uint32_t kLocalSlots = 2,
          bool kNoSplit = false, bool kUnitFlag = false>
class TPipe {
  static constexpr bool kBoth = kDirection % 4 == DIR_BOTH;
  static constexpr bool kInGm = !belay::tiles::kIs950 || kDirection > DIR_V2C_CTRL;
  static_assert(kSlots >= 1 && kFlag + (kBoth ? 3 : 1) < 16,
                "a TPipe needs a slot, and two flag ids below 16 for each direction");
  static_assert(kDirection % 4 != 0, "DIR_V2C_CTRL is not in belay");

  struct End {
    int getTileId() const { return tileIndex; }
    void setEntryOffset(int offset) { entryOffset = offset; }

    uint32_t tileIndex = 0;
    int entryOffset = 0;
    bool waits = true;
    bool signals = true;
  };

 public:
  static constexpr uint32_t SyncPeriod = kSlots <= 2 ? kSlots : kSlots / 2;

  struct RingFiFo {
    static constexpr uint32_t SLOT_SIZE = kSlotBytes, SLOT_NUM = kSlots, LOCAL_SLOT_NUM = kLocalSlots;
    void* GM_SLOT_BUFFER;
    uint32_t C2V_CONSUMER_BUF;
    uint32_t V2C_CONSUMER_BUF;
  };
  struct Producer : End {
    bool getAllocateStatus() const { return this->waits; }
    bool getRecordStatus() const { return this->signals; }
    void setAllocateStatus(bool on) { this->waits = on; }
    void setRecordStatus(bool on) { this->signals = on; }
  };
  struct Consumer : End {
    bool getWaitStatus() const { return this->waits; }
    bool getFreeStatus() const { return this->signals; }
    void setWaitStatus(bool on) { this->waits = on; }
    void setFreeStatus(bool on) { this->signals = on; }
  };

  static constexpr bool shouldWaitFree(uint32_t index) { return index >= kSlots && index % SyncPeriod == 0; }
  static constexpr bool shouldNotifyFree(uint32_t index) { return (index + 1) % SyncPeriod == 0; }
  // The reports of free slots that nothing has waited for after this many pushes.
  static constexpr uint32_t countPendingFreeCredits(uint32_t pushes) {
    return pushes / SyncPeriod - (pushes > kSlots ? (pushes - 1) / SyncPeriod - (kSlots - 1) / SyncPeriod : 0);
  }

  TPipe(void* memory, uint32_t ub_address, uint32_t l1_address) : fifo{memory, ub_address, l1_address} {}
  BELAY_API ~TPipe() {
    for (uint32_t left = countPendingFreeCredits(prod.tileIndex); left > 0; --left) {
      Exchange(belay::tiles::Named("TPipe"), Role::kAllocate);
    }
  }

  // The rest serves the instructions below.
  enum class Role : uint8_t { kPush, kAllocate, kPop, kFree };

  // Sets or waits for the flag of a step, on the pipe that touches the slot.
  BELAY_API void Exchange(belay::Call call, Role role) const {
    using belay::Pipe;
    const bool cube = belay::Self(call).kind == belay::CoreKind::kCube;
    const bool produces = role <= Role::kAllocate;
    const uint32_t id = kFlag + (kBoth && cube != produces ? 2 : 0) + static_cast<uint32_t>(role) % 2;
    const Pipe pipe = produces ? (cube ? Pipe::kFix : Pipe::kMte3)
                      : kInGm  ? Pipe::kMte2
                      : cube   ? Pipe::kMte1
                               : Pipe::kV;
    const auto exchange =
        role == Role::kPush || role == Role::kFree ? belay::RaiseCrossCoreFlag : belay::AwaitCrossCoreFlag;
    exchange(call, belay::tiles::kIs950 ? 4 : 2, pipe, id);
    if (belay::tiles::kIs950 && cube && !one_vector_core_) exchange(call, 4, pipe, id + 16);
  }

  // Whether this core is the end of the pipe that takes the step.
  BELAY_API bool Serves(belay::Call call, bool produces, TileSplitAxis split) {
    one_vector_core_ = split == TILE_NO_SPLIT;
    return kBoth || (belay::Self(call).kind == belay::CoreKind::kCube) == (produces == (kDirection % 4 == DIR_C2V));
  }

  // A vector core's part of the end's slot, as the offset of its first element and the pitch of its rows.
  template <typename T>
  BELAY_API auto Slot(belay::Call call, const End& end, TileSplitAxis split, int32_t sub_block, int64_t rows,
                      int64_t columns) const {
    const belay::Identity& self = belay::Self(call);
    if (self.kind == belay::CoreKind::kCube) split = TILE_NO_SPLIT;
    const int64_t second = split == TILE_NO_SPLIT ? 0 : sub_block < 0 ? self.sub_block : sub_block;
    // Of an odd size, the first core has the larger part.
    const int64_t odd = split >= TILE_UP_DOWN_ODD;
    const bool across = split == TILE_LEFT_RIGHT || split == TILE_LEFT_RIGHT_ODD;
    const int64_t skipped = second * (across ? columns + odd : (rows + odd) * columns);
    // With both directions, the slots towards the cube follow the others.
    const bool second_ring = kBoth && (self.kind == belay::CoreKind::kCube) != (&end == &prod);
    char* slot = static_cast<char*>(fifo.GM_SLOT_BUFFER) +
                 (end.tileIndex % kSlots + (second_ring ? kSlots : 0)) * size_t{kSlotBytes} + end.entryOffset;
    return GlobalTensor<T, Shape<1, 1, 1>, Stride<1, 1, 1, DYNAMIC, 1>>(
        reinterpret_cast<T*>(slot) + skipped, {rows, columns},
        {across ? 2 * columns + odd * (2 * second - 1) : columns});
  }

  template <typename Result, typename T>
  BELAY_API void Push(belay::Call call, T& tile, TileSplitAxis split, int32_t sub_block, belay::TileDrain drain) {
    if (!Serves(call, true, split)) return;
    if (prod.waits && shouldWaitFree(prod.tileIndex)) Exchange(call, Role::kAllocate);
    const belay::TileView src = kInGm ? tile.View() : tile.WholeView();
    if (kUnitFlag && T::Loc == TileType::Acc) drain.phase = STPhase::Final;
    if constexpr (kInGm) {
      belay::StoreTile(call, Slot<Result>(call, prod, split, sub_block, src.rows, src.columns).View(), src, drain);
    } else {
      constexpr bool kSums = T::Loc == TileType::Acc;
      const uint32_t down = split == TILE_UP_DOWN ? 2 : 1, across = split == TILE_LEFT_RIGHT ? 2 : 1;
      const uint32_t second = kSums ? 0 : sub_block < 0 ? belay::Self(call).sub_block : sub_block;
      belay::TileFormat format = T::Format();
      if constexpr (kSums) {
        format = {TileType::Vec,   belay::kTypeOf<Result>, true, true, false, false, {},
                  src.rows / down, src.columns / across,   1,    1,    0};
        if (split != TILE_NO_SPLIT)
          drain.split = down == 2 ? AccToVecMode::DualModeSplitM : AccToVecMode::DualModeSplitN;
      } else {
        format.location = TileType::Mat;
        format.compact = {};
        format.rows = src.rows * down;
        format.columns = src.columns * across;
      }
      const uint32_t address = (kSums ? fifo.C2V_CONSUMER_BUF : fifo.V2C_CONSUMER_BUF) +
                               prod.tileIndex % kSlots * kSlotBytes + prod.entryOffset;
      belay::MoveTile(call, belay::TileMove::kInsert, {&format, address, format.rows, format.columns, false}, src,
                      second * (down - 1) * src.rows, second * (across - 1) * src.columns, drain);
    }
    ++prod.tileIndex;
    if (prod.signals) Exchange(call, Role::kPush);
  }

  template <typename T>
  BELAY_API void Pop(belay::Call call, T& tile, TileSplitAxis split, int32_t sub_block) {
    if (!Serves(call, false, split)) return;
    if (cons.waits) Exchange(call, Role::kPop);
    const uint32_t base = T::Loc == TileType::Vec ? fifo.C2V_CONSUMER_BUF : fifo.V2C_CONSUMER_BUF;
    if constexpr (kInGm) {
      TASSIGN(tile, base + cons.tileIndex % kLocalSlots * kSlotBytes);
      const belay::TileView dst = tile.View();
      belay::LoadTile(call, dst, Slot<typename T::DType>(call, cons, split, sub_block, dst.rows, dst.columns).View());
    } else {
      tile.Place(belay::AssignTile(call, T::Format(), base + cons.tileIndex % kSlots * kSlotBytes + cons.entryOffset));
    }
    ++cons.tileIndex;
    if constexpr (kInGm) Free(call, split);
  }

  BELAY_API void Free(belay::Call call, TileSplitAxis split) {
    if (Serves(call, false, split) && cons.signals && shouldNotifyFree(cons.tileIndex - 1)) Exchange(call, Role::kFree);
  }

  // A tile that came through GM has freed its slot already.
  BELAY_API void FreeTile(belay::Call call, TileSplitAxis split) {
    if constexpr (!kInGm) Free(call, split);
  }

  // Waits for the next slot, and points a tensor at this core's part of it.
  template <typename Global>
  BELAY_API void Open(belay::Call call, bool produces, Global& part, TileSplitAxis split) {
    if (!Serves(call, produces, split)) return;
    End& end = produces ? static_cast<End&>(prod) : cons;
    if (end.waits && (!produces || shouldWaitFree(end.tileIndex)))
      Exchange(call, produces ? Role::kAllocate : Role::kPop);
    part.Place(Slot<typename Global::DType>(call, end, split, -1, part.GetShape(3), part.GetShape(4)).data());
    ++end.tileIndex;
  }

  RingFiFo fifo;
  Producer prod;
  Consumer cons;

 private:
  bool one_vector_core_ = kNoSplit;
};

template <QuantMode_t kQuant, typename Sum>
struct FixpipeConsDType {
  template <QuantMode_t... kModes>
  static constexpr bool kIs = ((kQuant == kModes) || ...);
  // clang-format off
  using type =
      std::conditional_t<kIs<F322F16, QF322F16_PRE, VQF322F16_PRE, DEQF16, VDEQF16>, half,
      std::conditional_t<kIs<F322BF16, QF322BF16_PRE, VQF322BF16_PRE, QS322BF16_PRE, VQS322BF16_PRE>, bfloat16_t,
      std::conditional_t<kIs<QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8>, int8_t,
      std::conditional_t<kIs<QF322HIF8_PRE, VQF322HIF8_PRE>, belay::HiFloat8,
      std::conditional_t<kIs<QF322FP8_PRE, VQF322FP8_PRE>, belay::Float8E4m3, Sum>>>>>;
  // clang-format on
  static constexpr bool kScaled = !kIs<NoQuant, F322F16, F322BF16>;
  static constexpr bool kByColumn = kIs<VQF322F16_PRE, VDEQF16, VQF322BF16_PRE, VQS322BF16_PRE, VQF322B8_PRE, VREQ8,
                                        VQF322HIF8_PRE, VQF322FP8_PRE, VQF322F32_PRE>;
};
template <QuantMode_t kQuant, typename Sum>
using FixpipeConsDType_t = typename FixpipeConsDType<kQuant, Sum>::type;

template <typename P, typename T, TileSplitAxis kSplit, typename... E>
BELAY_API belay::tiles::IfEvents<E...> TPUSH(P& pipe, T& tile, int32_t sub_block, E&... events) {
  pipe.template Push<typename T::DType>(belay::tiles::Begin<T::Loc>("TPUSH", events...), tile, kSplit, sub_block, {});
  return {};
}

template <typename P, typename T, TileSplitAxis kSplit, typename... E>
BELAY_API belay::tiles::IfEvents<E...> TPUSH(P& pipe, T& tile, E&... events) {
  if constexpr (is_global_data_v<T>) {
    constexpr belay::Call kCall = belay::tiles::Named("TPUSH");
    TSYNC(events...);
    if (pipe.Serves(kCall, true, kSplit) && pipe.prod.signals) pipe.Exchange(kCall, P::Role::kPush);
    return {};
  } else {
    return TPUSH<P, T, kSplit>(pipe, tile, -1, events...);
  }
}

template <typename P, typename T, typename Config, typename... E>
BELAY_API belay::tiles::IfEvents<E...> TPUSH(P& pipe, T& tile, E&... events) {
  using Quant = FixpipeConsDType<Config::QuantPre, typename T::DType>;
  const belay::Call call = belay::tiles::Begin<T::Loc>("TPUSH", events...);
  if (Config::LayoutMode != LayoutMode_t::NZ2ND || Config::ClipReluMode != NOCLIP_RELU || Config::IsChannelSplit) {
    belay::Lack(call, "to a layout but ND, with a clipped ReLU or with split channels");
  }
  const belay::FixpipeRegisters& registers = belay::FixpipeRegistersOf(call);
  pipe.template Push<typename Quant::type>(
      call, tile, TILE_NO_SPLIT, -1,
      {Config::AtomicT, Config::ReluMode, Config::Phase, static_cast<AccToVecMode>(Config::SubBlockId),
       Quant::kScaled && !Quant::kByColumn, registers.scale,
       Quant::kByColumn ? registers.scales.address : belay::kUnassigned});
  return {};
}

template <typename P, typename T, TileSplitAxis kSplit, typename... E>
BELAY_API belay::tiles::IfEvents<E...> TPOP(P& pipe, T& tile, int32_t sub_block, E&... events) {
  pipe.Pop(belay::tiles::Begin<T::Loc>("TPOP", events...), tile, kSplit, sub_block);
  return {};
}

template <typename P, typename T, TileSplitAxis kSplit, typename... E>
BELAY_API belay::tiles::IfEvents<E...> TPOP(P& pipe, T& tile, E&... events) {
  if constexpr (is_global_data_v<T>) {
    TSYNC(events...);
    pipe.Open(belay::tiles::Named("TPOP"), false, tile, kSplit);
    return {};
  } else {
    return TPOP<P, T, kSplit>(pipe, tile, -1, events...);
  }
}

template <typename P, typename G, TileSplitAxis kSplit, typename... E>
BELAY_API RecordEvent TALLOC(P& pipe, G& part, E&... events) {
  TSYNC(events...);
  pipe.Open(belay::tiles::Named("TALLOC"), true, part, kSplit);
  return {};
}

template <typename P, typename G, TileSplitAxis kSplit, typename... E>
BELAY_API RecordEvent TFREE(P& pipe, G& /*part*/, E&... events) {
  TSYNC(events...);
  pipe.Free(belay::tiles::Named("TFREE"), kSplit);
  return {};
}

template <typename P, TileSplitAxis kSplit = TILE_NO_SPLIT, typename... E>
BELAY_API belay::tiles::IfEvents<E...> TFREE(P& pipe, E&... events) {
  TSYNC(events...);
  pipe.FreeTile(belay::tiles::Named("TFREE"), kSplit);
  return {};
}

template <typename Result, typename... E>
BELAY_API RecordEvent SET_QUANT_SCALAR(float scale, E&... events) {
  constexpr uint64_t kSigned = uint64_t{std::is_same_v<Result, int8_t>} << 46;
  belay::FixpipeRegistersOf(belay::tiles::Begin<TileType::Acc>("SET_QUANT_SCALAR", events...)).scale =
      belay::BitsOf(scale) | kSigned;
  return {};
}

template <typename T, typename... E>
BELAY_API RecordEvent SET_QUANT_VECTOR(T& scales, E&... events) {
  belay::FixpipeRegistersOf(belay::tiles::Begin<TileType::Acc>("SET_QUANT_VECTOR", events...)).scales.address =
      scales.View().address;
  return {};
}

}  // namespace pto
