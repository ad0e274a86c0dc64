// TPipe, and the queues, buffers and pools that it hands memory to.
#pragma once

#include "belay/ascendc/copy.h"
#include "belay/ascendc/sync.h"

namespace belay::asc {

// Which pipes fill and empty the buffers of a queue between two memories.
constexpr Handover HandoverOf(AscendC::TPosition from, AscendC::TPosition to) {
  const Space source = SpaceOf(from);
  switch (SpaceOf(to)) {
    case Space::kUb:
      if (source == Space::kUb) return {Pipe::kMte2, Pipe::kMte3};
      return {source == Space::kL0c ? Pipe::kM : Pipe::kMte2, Pipe::kV};
    case Space::kL1:
      return {source == Space::kL0c ? Pipe::kFix : source == Space::kUb ? Pipe::kMte3 : Pipe::kMte2, Pipe::kMte1};
    case Space::kFixpipe:
      return {Pipe::kMte1, Pipe::kFix};
    case Space::kGm:
      if (source == Space::kL1) return {Pipe::kMte1, Pipe::kMte3};
      return source == Space::kL0c ? Handover{Pipe::kM, Pipe::kFix} : Handover{Pipe::kV, Pipe::kMte3};
    default:
      return {source == Space::kGm ? Pipe::kMte2 : Pipe::kMte1, Pipe::kM};
  }
}

// Where a TQue's data comes from and goes to.
constexpr AscendC::TPosition SourceOf(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  if (position == P::VECOUT || position == P::CO1) return position;
  return SpaceOf(position) <= Space::kL1 ? P::GM : P::A1;
}
constexpr AscendC::TPosition TargetOf(AscendC::TPosition position) {
  return SourceOf(position) == position ? AscendC::TPosition::GM : position;
}

template <AscendC::TPosition kPosition>
BELAY_API void UsesPosition() {
  if constexpr (kPosition != AscendC::TPosition::TSCM) {
    Uses<SpaceOf(kPosition) == Space::kUb ? CoreKind::kVector : CoreKind::kCube>();
  }
}

}  // namespace belay::asc

namespace AscendC {

// Numbers a buffer within its pool.
using TBufHandle = uint8_t*;

struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool scm_block_group, uint32_t length, uint32_t number,
                                   uint32_t consumers, const TPosition /*consumer*/[], bool static_ids,
                                   bool loop_queue = false) {
  return {nd2nz, nz2nd, scm_block_group, length, number, consumers, {}, static_ids, loop_queue};
}

// The last parameter tunes the vendor's bookkeeping, or converts formats on older chips.
template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto = 0>
class TQueBind {
 public:
  static constexpr TPosition kPosition = GetPhyType(kTo) == Hardware::GM ? kFrom : kTo;

  BELAY_API TQueBind() {}

  template <typename T>
  BELAY_API LocalTensor<T> AllocTensor() {
    belay::asc::UsesPosition<kPosition>();
    return Whole<T>(belay::AllocateFrom({"AllocTensor"}, queue_));
  }
  template <typename T>
  BELAY_API void AllocTensor(LocalTensor<T>& tensor) {
    static_assert(kDepth == 0, "AllocTensor in place needs a queue of depth 0");
    tensor = AllocTensor<T>();
  }

  template <typename T>
  BELAY_API bool EnQue(const LocalTensor<T>& tensor) {
    return EnQue<kFrom, kTo>(tensor);
  }
  template <TPosition kUserFrom, TPosition kUserTo, typename T>
  BELAY_API bool EnQue(const LocalTensor<T>& tensor) {
    constexpr belay::Handover kFlag = belay::asc::HandoverOf(kUserFrom, kUserTo);
    belay::Enqueue({"EnQue"}, queue_, tensor.local(), kFlag, kDepth);
    return true;
  }

  template <typename T>
  BELAY_API LocalTensor<T> DeQue() {
    static_assert(kDepth != 0, "a queue of depth 0 takes its tensor as DeQue's argument");
    return Whole<T>(belay::Dequeue({"DeQue"}, queue_, nullptr));
  }
  template <TPosition, TPosition, typename T>
  BELAY_API LocalTensor<T> DeQue() {
    return DeQue<T>();
  }
  template <typename T>
  BELAY_API void DeQue(LocalTensor<T>& tensor) {
    static_assert(kDepth == 0, "DeQue in place needs a queue of depth 0");
    belay::Dequeue({"DeQue"}, queue_, &tensor.local());
  }

  template <typename T>
  BELAY_API void FreeTensor(const LocalTensor<T>& tensor) {
    constexpr belay::Handover kFlag = belay::asc::HandoverOf(kFrom, kTo);
    belay::FreeTo({"FreeTensor"}, tensor.local(), kFlag);
  }

  BELAY_API bool VacantInQue() const { return queue_.queued < kDepth; }
  BELAY_API bool HasTensorInQue() const { return queue_.queued != 0; }
  BELAY_API int32_t GetTensorCountInQue() const { return queue_.queued; }
  BELAY_API bool HasIdleBuffer() const { return belay::HasFreeBuffer({"HasIdleBuffer"}, queue_); }
  BELAY_API void FreeAllEvent() { belay::AwaitFreedBuffers({"FreeAllEvent"}, queue_); }

  BELAY_API void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t /*bytes*/) {
    queue_ = {static_cast<int16_t>(reinterpret_cast<uintptr_t>(first)), count};
  }
  template <typename Pool>
  BELAY_API void InitBufHandle(Pool* pool, uint32_t index, TBufHandle first, uint32_t address, uint32_t bytes) {
    belay::PlaceBuffer({"InitBufHandle"}, pool->belay_pool, reinterpret_cast<uintptr_t>(first) + index, address, bytes);
  }

  // Takes buffers from a pool or, without one, from the TPipe.
  BELAY_API bool Reserve(belay::Pool* pool, uint8_t count, uint32_t bytes) {
    belay::ReserveBuffers({"InitBuffer"}, pool, belay::asc::SpaceOf(kPosition), count, bytes, &queue_);
    return true;
  }

 private:
  template <typename T>
  static BELAY_API LocalTensor<T> Whole(const belay::Local& buffer) {
    return {buffer, kPosition, buffer.buffer_end - buffer.address};
  }

  belay::Queue queue_;
};

template <TPosition kPosition, int32_t kDepth, auto kMask = 0>
class TQue : public TQueBind<belay::asc::SourceOf(kPosition), belay::asc::TargetOf(kPosition), kDepth, kMask> {};

template <TPosition kFrom, int32_t kDepth = 1, auto kMask = 0>
using TSCM = TQueBind<kFrom, TPosition::TSCM, kDepth, kMask>;

template <TPosition kPosition = TPosition::LCM>
class TBuf {
 public:
  BELAY_API TBuf() {}

  template <typename T>
  BELAY_API LocalTensor<T> Get() const {
    return {memory_, kPosition, memory_.buffer_end - memory_.address};
  }
  template <typename T>
  BELAY_API LocalTensor<T> Get(uint32_t count) const {
    return GetWithOffset<T>(count, 0);
  }
  template <typename T>
  BELAY_API LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byte_offset) const {
    belay::Local part = memory_;
    part.address += byte_offset;
    return {part, kPosition, static_cast<uint32_t>(belay::asc::BytesOf<T>(count))};
  }

  // A TBuf takes a queue's calls too, and orders nothing.
  template <typename T>
  BELAY_API LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <typename T>
  BELAY_API LocalTensor<T> DeQue() const {
    return Get<T>();
  }
  template <typename T>
  BELAY_API void EnQue(const LocalTensor<T>& /*tensor*/) const {}
  template <typename T>
  BELAY_API void FreeTensor(const LocalTensor<T>& /*tensor*/) const {}

  BELAY_API void InitStartBufHandle(TBufHandle /*first*/, uint8_t count, uint32_t /*bytes*/) {
    if (count != 1) belay::Refuse({"InitStartBufHandle"}, "must give a TBuf exactly one buffer");
  }
  template <typename Pool>
  BELAY_API void InitBufHandle(Pool* pool, uint32_t index, TBufHandle first, uint32_t address, uint32_t bytes) {
    memory_ = belay::PlaceBuffer({"InitBufHandle"}, pool->belay_pool, reinterpret_cast<uintptr_t>(first) + index,
                                 address, bytes);
    memory_.queue_buffer = -1;
  }

  BELAY_API bool Reserve(belay::Pool* pool, uint32_t bytes) {
    memory_ = belay::ReserveBuffers({"InitBuffer"}, pool, belay::asc::SpaceOf(kPosition), 1, bytes, nullptr);
    return true;
  }

 private:
  belay::Local memory_;
};

}  // namespace AscendC

// The members of a user's own pool class. TBufPool has them too.
#define EXTERN_IMPL_BUFPOOL(Class, position, buffers)                                                \
 public:                                                                                             \
  static constexpr ::AscendC::TPosition poolPos = position;                                          \
  ::belay::Pool belay_pool = {::belay::asc::SpaceOf(position), buffers};                             \
  void Init() { belay_pool.used = 0, belay_pool.next = belay_pool.begin; }                           \
  void Reset() { ::belay::AwaitFreedBuffers({"Reset"}, belay_pool), Init(); }                        \
  ::AscendC::TBufHandle GetBufHandle(uint8_t index) const {                                          \
    return reinterpret_cast<::AscendC::TBufHandle>(static_cast<intptr_t>(belay_pool.first + index)); \
  }                                                                                                  \
  void SetCurAddr(uint32_t address) { belay_pool.next = address; }                                   \
  uint32_t GetCurAddr() const { return belay_pool.next; }                                            \
  void SetCurBufSize(uint8_t count) { belay_pool.used = count; }                                     \
  uint8_t GetCurBufSize() const { return belay_pool.used; }                                          \
  static_assert(true)

namespace belay::asc {

// What TPipe and TBufPool share. `Owner::pool()` is null for the TPipe.
template <typename Owner>
class Allocator {
 public:
  template <typename Queue>
  BELAY_API bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
    return queue.Reserve(parent(), count, bytes);
  }
  template <AscendC::TPosition kPosition>
  BELAY_API bool InitBuffer(AscendC::TBuf<kPosition>& buffer, uint32_t bytes) {
    return buffer.Reserve(parent(), bytes);
  }
  template <typename Child>
  BELAY_API bool InitBufPool(Child& child, uint32_t bytes) {
    OpenPool({"InitBufPool"}, child.belay_pool, bytes, parent(), nullptr);
    return true;
  }
  template <typename Child, typename Shared>
  BELAY_API bool InitBufPool(Child& child, uint32_t bytes, Shared& shared) {
    OpenPool({"InitBufPool"}, child.belay_pool, bytes, parent(), &shared.belay_pool);
    return true;
  }

 private:
  BELAY_API Pool* parent() { return static_cast<Owner*>(this)->pool(); }
};

}  // namespace belay::asc

namespace AscendC {

template <TPosition kPosition, uint32_t kBuffers = 4>
class TBufPool : public belay::asc::Allocator<TBufPool<kPosition, kBuffers>> {
  EXTERN_IMPL_BUFPOOL(TBufPool, kPosition, kBuffers);

  BELAY_API belay::Pool* pool() { return &belay_pool; }
};

class TPipe : public belay::asc::Allocator<TPipe> {
 public:
  BELAY_API TPipe() { belay::OpenPipe({"TPipe"}, this); }
  BELAY_API ~TPipe() { belay::ClosePipe({"~TPipe"}, this, true); }

  BELAY_API void Init() { belay::OpenPipe({"Init"}, this); }
  BELAY_API void Destroy() { belay::ClosePipe({"Destroy"}, this, true); }
  BELAY_API void DestroyWithoutPipeAll() { belay::ClosePipe({"DestroyWithoutPipeAll"}, this, false); }
  BELAY_API void Reset() {
    belay::ClosePipe({"Reset"}, this, false);
    belay::OpenPipe({"Reset"}, this);
  }

  template <HardEvent kEvent>
  BELAY_API TEventID AllocEventID() {
    return belay::FindEventId({"AllocEventID"}, belay::asc::kPipesOf<kEvent>, true);
  }
  template <HardEvent kEvent>
  BELAY_API void ReleaseEventID(TEventID id) {
    belay::ReleaseEventId({"ReleaseEventID"}, belay::asc::kPipesOf<kEvent>, id);
  }
  template <HardEvent kEvent>
  BELAY_API TEventID FetchEventID() {
    return FetchEventID(kEvent);
  }
  BELAY_API TEventID FetchEventID(HardEvent event) {
    return belay::FindEventId({"FetchEventID"}, belay::asc::kEventPipes[static_cast<int>(event)], false);
  }

  // GetPhyAddr already counts from the start of each memory.
  BELAY_API uint8_t* GetBaseAddr(int8_t /*position*/) const { return nullptr; }

  // A place in GM to which UB spills. `extent` is a count or DataCopyParams.
  template <typename T>
  BELAY_API void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t /*bytes*/) {
    spill_ = reinterpret_cast<uint8_t*>(workspace.GetPhyAddr(0));
  }
  template <typename T, typename Extent = DataCopyParams>
  BELAY_API void WriteSpmBuffer(const LocalTensor<T>& src, const Extent& extent, int32_t byte_offset = 0) {
    Spill(SpillAt<T>(byte_offset), src, extent);
  }
  template <typename T, typename Extent = DataCopyParams>
  BELAY_API void ReadSpmBuffer(const LocalTensor<T>& dst, const Extent& extent, int32_t byte_offset = 0) {
    Spill(dst, SpillAt<T>(byte_offset), extent);
  }

  BELAY_API belay::Pool* pool() { return nullptr; }

 private:
  template <typename T>
  BELAY_API GlobalTensor<T> SpillAt(int32_t byte_offset) const {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<PrimT<T>*>(spill_ + byte_offset));
    return tensor;
  }
  template <typename Dst, typename Src, typename Extent>
  static BELAY_API void Spill(const Dst& dst, const Src& src, const Extent& extent) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(dst, src, extent);
    PipeBarrier<PIPE_ALL>();
  }

  uint8_t* spill_ = nullptr;
};

template <typename T, TPosition kPosition>
BELAY_API bool PopStackBuffer(LocalTensor<T>& tensor) {
  const belay::Local rest = belay::UnreservedMemory({"PopStackBuffer"}, belay::asc::SpaceOf(kPosition));
  tensor = {rest, kPosition, rest.buffer_end - rest.address};
  return rest.address < rest.buffer_end;
}

}  // namespace AscendC

BELAY_API AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(belay::CurrentPipe({"GetTPipePtr"})); }

namespace AscendC {
using ::GetTPipePtr;
}  // namespace AscendC
