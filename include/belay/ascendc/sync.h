// Events, barriers and the scalar unit's cache.
#pragma once

#include "belay/ascendc/tensor.h"

// clang-format off
#define BELAY_HARD_EVENTS(X)                                                                                       \
  X(MTE2, MTE1) X(MTE1, MTE2) X(MTE1, M) X(M, MTE1) X(MTE2, V) X(V, MTE2) X(MTE3, V) X(V, MTE3) X(M, V) X(V, M)    \
  X(V, V) X(MTE3, MTE1) X(MTE1, MTE3) X(MTE1, V) X(MTE2, M) X(M, MTE2) X(V, MTE1) X(M, FIX) X(FIX, M)              \
  X(MTE3, MTE2) X(MTE2, MTE3) X(S, V) X(V, S) X(S, MTE2) X(MTE2, S) X(S, MTE3) X(MTE3, S) X(MTE2, FIX)             \
  X(FIX, MTE2) X(FIX, S) X(M, S) X(FIX, MTE3) X(MTE1, FIX) X(FIX, MTE1) X(FIX, FIX)
// clang-format on

namespace AscendC {

using TEventID = int8_t;

#define BELAY_EVENT(from, to) from##_##to,
enum class HardEvent : uint8_t { BELAY_HARD_EVENTS(BELAY_EVENT) MAX };
#undef BELAY_EVENT

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

}  // namespace AscendC

namespace belay::asc {

#define BELAY_EVENT(from, to) {PipeOf(PIPE_##from), PipeOf(PIPE_##to)},
inline constexpr Handover kEventPipes[] = {BELAY_HARD_EVENTS(BELAY_EVENT)};
#undef BELAY_EVENT
#undef BELAY_HARD_EVENTS

template <AscendC::HardEvent kEvent>
inline constexpr Handover kPipesOf = kEventPipes[static_cast<int>(kEvent)];

}  // namespace belay::asc

namespace AscendC {

template <HardEvent kEvent>
BELAY_API void SetFlag(int32_t id) {
  belay::RaiseFlag({"SetFlag"}, belay::asc::kPipesOf<kEvent>.producer, belay::asc::kPipesOf<kEvent>.consumer, id);
}
template <HardEvent kEvent>
BELAY_API void WaitFlag(int32_t id) {
  belay::AwaitFlag({"WaitFlag"}, belay::asc::kPipesOf<kEvent>.producer, belay::asc::kPipesOf<kEvent>.consumer, id);
}
template <pipe_t kPipe>
BELAY_API void PipeBarrier() {
  belay::Barrier({"PipeBarrier"}, belay::PipeOf(kPipe));
}

template <pipe_t kFrom, pipe_t kTo>
class TQueSync {
 public:
  BELAY_API void SetFlag(TEventID id) { belay::RaiseFlag({"SetFlag"}, belay::PipeOf(kFrom), belay::PipeOf(kTo), id); }
  BELAY_API void WaitFlag(TEventID id) { belay::AwaitFlag({"WaitFlag"}, belay::PipeOf(kFrom), belay::PipeOf(kTo), id); }
};

template <uint8_t kMode, pipe_t kPipe>
BELAY_API void CrossCoreSetFlag(uint16_t id) {
  belay::RaiseCrossCoreFlag({"CrossCoreSetFlag"}, kMode, belay::PipeOf(kPipe), id);
}
template <uint8_t kMode = 0, pipe_t kPipe = PIPE_S>
BELAY_API void CrossCoreWaitFlag(uint16_t id) {
  belay::AwaitCrossCoreFlag({"CrossCoreWaitFlag"}, kMode, belay::PipeOf(kPipe), id);
}
BELAY_API void WaitEvent(uint16_t id) { belay::AwaitCrossCoreFlag({"WaitEvent"}, 0, belay::Pipe::kS, id); }

template <bool kVectorsOnly = true>
BELAY_API void SyncAll() {
  belay::MeetAll({"SyncAll"}, kVectorsOnly ? belay::Parties::kVectors : belay::Parties::kAll);
}
// In software only vector cores take part, whatever the kernel's kind.
template <bool kVectorsOnly = true>
BELAY_API void SyncAll(const GlobalTensor<int32_t>& counters, const LocalTensor<int32_t>& staging, int32_t cores = 0) {
  belay::MeetAllInSoftware({"SyncAll"}, belay::Parties::kVectors, counters.GetPhyAddr(), staging.local(), cores);
}

// Scalar accesses already complete in order.
template <MemDsbT>
BELAY_API void DataSyncBarrier() {}

// These let a fused kernel start early. Kernels here run one after another, which is what they ask for at most.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
BELAY_API void SetNextTaskStart() {}
template <bool = false>
BELAY_API void WaitPreTaskEnd() {}

template <typename T, CacheLine kExtent, DcciDst kTarget = DcciDst::CACHELINE_OUT>
BELAY_API void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
  if constexpr (kTarget != DcciDst::CACHELINE_UB) {
    belay::CleanDataCache({"DataCacheCleanAndInvalid"}, tensor.GetPhyAddr(), kExtent == CacheLine::ENTIRE_DATA_CACHE);
  }
}
// No line of the cache holds local memory, so only cleaning all of them has an effect.
template <typename T, CacheLine kExtent, DcciDst kTarget>
BELAY_API void DataCacheCleanAndInvalid(const LocalTensor<T>& /*tensor*/) {
  if constexpr (kExtent == CacheLine::ENTIRE_DATA_CACHE)
    DataCacheCleanAndInvalid<T, kExtent, kTarget>(GlobalTensor<T>());
}

// Preloads change timing only, and have always finished.
template <typename T>
BELAY_API void DataCachePreload(const GlobalTensor<uint64_t>& /*tensor*/, T /*offset*/) {}
BELAY_API void ICachePreLoad(int64_t /*length*/) {}
BELAY_API int64_t GetICachePreloadStatus() { return 0; }

}  // namespace AscendC
