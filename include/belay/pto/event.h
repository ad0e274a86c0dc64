// PTO's events: flags named by the instructions that they order.
#pragma once

#include "belay/cce/builtins.h"
#include "belay/cce/narrow_types.h"
#include "belay/pto/tile.h"

namespace pto {

struct RecordEvent {};
struct EventBaseTag {};

template <typename... Ts>
inline constexpr bool all_events_v = (std::is_base_of_v<EventBaseTag, Ts> && ...);

}  // namespace pto

namespace belay::tiles {

constexpr Pipe PipeOf(pto::Op op) {
  using pto::Op;
  return static_cast<Pipe>((op >= Op::VECTOR) + (op >= Op::TMATMUL) + (op >= Op::TMOV_M2L) + (op >= Op::TLOAD) +
                           (op >= Op::TSTORE_VEC) + (op >= Op::TSTORE_ACC) + (op >= Op::OP_COUNT));
}

template <typename... Events>
using IfEvents = std::enable_if_t<pto::all_events_v<Events...>, pto::RecordEvent>;

// What every instruction does first: waits for its events, and tells the driver which kind of core it needs.
template <pto::TileType kWhere = pto::TileType::Vec, typename... Events>
BELAY_API Call Begin(const char* name, Events&... events) {
  const Call call = {name, Dialect::kIntrinsic};
  Uses<kWhere == pto::TileType::Vec ? CoreKind::kVector : CoreKind::kCube>();
  (events.Wait(), ...);
  if constexpr (kAutomatic) Barrier(call, Pipe::kAll);
  return call;
}

}  // namespace belay::tiles

namespace pto {

template <Op kSrc, Op kDst, bool kAutoToken = true, event_t kId = EVENT_ID0>
struct Event : EventBaseTag {
 private:
  static constexpr belay::Pipe kFrom = belay::tiles::PipeOf(kSrc), kTo = belay::tiles::PipeOf(kDst);
  static constexpr belay::Call kCall = belay::tiles::Named("Event");
  static constexpr uint8_t kNoId = 0xff;
  static constexpr uint32_t kMode = belay::tiles::kIs950 ? 4 : 2;

 public:
  static constexpr bool IsCrossCore = kSrc >= Op::TMOV_A2V && kFrom != kTo;
  static_assert(!IsCrossCore || !kAutoToken, "an event between cores needs its own id: set AutoToken to false");

  BELAY_API Event() {}
  BELAY_API Event(RecordEvent /*done*/) { Record(); }
  BELAY_API Event& operator=(RecordEvent /*done*/) { return Record(); }

  template <uint8_t kCrossCoreId = kNoId>
  BELAY_API Event& Record() {
    if constexpr (belay::tiles::kAutomatic || kFrom == kTo) {
    } else if constexpr (IsCrossCore) {
      static_assert(kCrossCoreId != kNoId, "an event between cores needs its id: call Record<id>()");
      belay::RaiseCrossCoreFlag(kCall, kMode, kFrom, kCrossCoreId);
      if constexpr (belay::tiles::kIs950 && kSrc == Op::TMOV_A2V)
        belay::RaiseCrossCoreFlag(kCall, kMode, kFrom, kCrossCoreId + 16);
    } else {
      belay::RaiseFlag(kCall, kFrom, kTo, token);
    }
    return *this;
  }
  template <uint8_t kCrossCoreId = kNoId>
  BELAY_API Event& Init() {
    return Record<kCrossCoreId>();
  }

  template <uint8_t kCrossCoreId = kNoId>
  BELAY_API Event& Wait() {
    if constexpr (belay::tiles::kAutomatic) {
    } else if constexpr (IsCrossCore) {
      static_assert(kCrossCoreId != kNoId, "an event between cores needs its id: call Wait<id>()");
      belay::AwaitCrossCoreFlag(kCall, kMode, kTo, kCrossCoreId);
    } else if constexpr (kFrom != kTo) {
      belay::AwaitFlag(kCall, kFrom, kTo, token);
    } else if constexpr (kFrom != belay::Pipe::kS) {
      belay::Barrier(kCall, kFrom);
    }
    return *this;
  }

  BELAY_API Event& InitAddr(uint64_t address) {
    set_ffts_base_addr(address);
    return *this;
  }

  const event_t token = kAutoToken ? static_cast<event_t>(belay::NextTileEventId(kCall, kFrom, kTo)) : kId;
};

template <typename... Events>
BELAY_API void TSYNC(Events&... events) {
  (events.Wait(), ...);
}

template <Op kOp>
BELAY_API void TSYNC() {
  constexpr belay::Pipe kPipe = belay::tiles::PipeOf(kOp);
  static_assert(
      !belay::tiles::kIs950 || belay::tiles::kAutomatic || kPipe == belay::Pipe::kMte2 || kPipe == belay::Pipe::kMte3,
      "on the 950, TSYNC<Op> takes only loads and stores: remove it");
  if constexpr (!belay::tiles::kAutomatic && kPipe != belay::Pipe::kS)
    belay::Barrier(belay::tiles::Named("TSYNC"), kPipe);
}

template <SyncCoreType kCores = SyncCoreType::AIVOnly>
BELAY_API void SYNCALL() {
  belay::MeetAll(belay::tiles::Named("SYNCALL"), static_cast<belay::Parties>(kCores));
}

template <SyncAllMode kMode, SyncCoreType kCores = SyncCoreType::AIVOnly, typename Global>
BELAY_API void SYNCALL(Global& counter, int32_t cores = 0) {
  if constexpr (kMode == SyncAllMode::Hard) return SYNCALL<kCores>();
  belay::MeetAtCounter(belay::tiles::Named("SYNCALL"), static_cast<belay::Parties>(kCores), counter.data(), cores);
}

constexpr uint16_t getFFTSMsg(uint16_t mode, uint16_t id, uint16_t count = 1) {
  return count % 16 | mode % 4 << 4 | id % 16 << 8;
}

template <pipe_t kFrom, pipe_t kTo>
BELAY_API void PtoSetWaitFlag(event_t set_id = EVENT_ID0, event_t wait_id = EVENT_ID0) {
  if constexpr (!belay::tiles::kAutomatic) {
    set_flag(kFrom, kTo, set_id);
    wait_flag(kFrom, kTo, wait_id);
  }
}

}  // namespace pto
