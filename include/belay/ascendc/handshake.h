// Synchronisation between vector cores through words in GM.
#pragma once

#include "belay/ascendc/sync.h"

namespace belay::asc {

BELAY_API int32_t Peek(Call call, const void* word) {
  int32_t value;
  LoadUncached(call, &value, word, sizeof value);
  return value;
}

BELAY_API void Post(Call call, const void* word, int32_t value) {
  StoreUncached(call, const_cast<void*>(word), &value, sizeof value);
}

// Waits for the slot to hold `from`, and turns it over.
BELAY_API void Toggle(Call call, const int32_t* slots, bool vectors_only, int32_t block, int32_t event, int32_t from) {
  if ASCEND_IS_AIC
    return;
  const int32_t* slot = slots + 8 * ((vectors_only ? 1 : 2) * AscendC::GetBlockNum() * event + block);
  Barrier(call, Pipe::kAll);
  while (Peek(call, slot) != from) continue;
  Post(call, slot, 1 - from);
}

}  // namespace belay::asc

namespace AscendC {

// The chip passes the word through the tensor in UB. Here the scalar unit reaches GM directly.
template <bool kVectorsOnly = true>
BELAY_API void IBSet(const GlobalTensor<int32_t>& slots, const LocalTensor<int32_t>& /*staging*/, int32_t block,
                     int32_t event) {
  belay::asc::Toggle({"IBSet"}, slots.GetPhyAddr(), kVectorsOnly, block, event, 0);
}
template <bool kVectorsOnly = true>
BELAY_API void IBWait(const GlobalTensor<int32_t>& slots, const LocalTensor<int32_t>& /*staging*/, int32_t block,
                      int32_t event) {
  belay::asc::Toggle({"IBWait"}, slots.GetPhyAddr(), kVectorsOnly, block, event, 1);
}

// Each core's block counts its turns. Turns go round the cores in order.
BELAY_API void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& turns, const LocalTensor<int32_t>&) {
  if ASCEND_IS_AIC
    return;
  belay::asc::Post({"InitDetermineComputeWorkspace"}, turns.GetPhyAddr(8 * GetBlockIdx()), 0);
  belay::MeetAll({"InitDetermineComputeWorkspace"}, belay::Parties::kVectors);
}
BELAY_API void WaitPreBlock(const GlobalTensor<int32_t>& turns, const LocalTensor<int32_t>& /*staging*/) {
  if ASCEND_IS_AIC
    return;
  const belay::Call call = {"WaitPreBlock"};
  const int64_t self = GetBlockIdx();
  const int32_t needed = belay::asc::Peek(call, turns.GetPhyAddr(8 * self)) + (self > 0 ? 1 : 0);
  const int64_t previous = (self > 0 ? self : GetBlockNum() * GetTaskRatio()) - 1;
  belay::Barrier(call, belay::Pipe::kAll);
  while (belay::asc::Peek(call, turns.GetPhyAddr(8 * previous)) < needed) continue;
}
BELAY_API void NotifyNextBlock(const GlobalTensor<int32_t>& turns, const LocalTensor<int32_t>& /*staging*/) {
  if ASCEND_IS_AIC
    return;
  const belay::Call call = {"NotifyNextBlock"};
  const int32_t* own = turns.GetPhyAddr(8 * GetBlockIdx());
  belay::Barrier(call, belay::Pipe::kAll);
  belay::asc::Post(call, own, belay::asc::Peek(call, own) + 1);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

// Each member counts its rounds in a word of its own, which the other group watches.
template <PipeMode kMode>
class GroupBarrier {
  static_assert(kMode == PipeMode::MTE3_MODE, "GroupBarrier has MTE3_MODE only");

 public:
  BELAY_API GroupBarrier(uint8_t* workspace, uint32_t arrivers, uint32_t waiters)
      : workspace_(workspace), arrivers_(arrivers), waiters_(waiters) {}

  BELAY_API void Arrive(uint32_t index) {
    if ASCEND_IS_AIC
      return;
    if (index >= arrivers_) belay::Refuse({"Arrive"}, "has an index outside its group");
    Await({"Arrive"}, kWaiters, waiters_, arrived_);
    belay::Barrier({"Arrive"}, belay::Pipe::kMte3);
    belay::asc::Post({"Arrive"}, workspace_ + index * kSlotBytes, ++arrived_);
  }
  BELAY_API void Wait(uint32_t index) {
    if ASCEND_IS_AIC
      return;
    if (index >= waiters_) belay::Refuse({"Wait"}, "has an index outside its group");
    Await({"Wait"}, 0, arrivers_, ++waited_);
    belay::asc::Post({"Wait"}, workspace_ + kWaiters + index * kSlotBytes, waited_);
  }
  BELAY_API uint64_t GetWorkspaceLen() const { return (arrivers_ > waiters_ ? arrivers_ : waiters_) * kSlotBytes; }

 private:
  static constexpr uint64_t kSlotBytes = 512;
  static constexpr uint64_t kWaiters = kSlotBytes / 2;

  BELAY_API void Await(belay::Call call, uint64_t group, uint32_t members, int32_t round) const {
    for (uint32_t member = 0; member < members && round > 0; ++member) {
      while (belay::asc::Peek(call, workspace_ + group + member * kSlotBytes) < round) continue;
    }
  }

  uint8_t* workspace_;
  uint32_t arrivers_, waiters_;
  int32_t arrived_ = 0, waited_ = 0;
};

}  // namespace AscendC
