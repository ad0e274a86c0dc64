// Groups of cube cores that serve messages from vector cores.
//
// Each queue has four slots in GM, and the slots of one depth lie side by side for all queues. A slot's state passes
// it from one core to the other, so the usual rules for data behind a polled word apply.
#pragma once

#include "belay/ascendc/handshake.h"

namespace AscendC {

enum class CubeMsgState : uint8_t { FREE, VALID, QUIT, FAKE };

struct CubeGroupMsgHead {
  CubeMsgState msgState = CubeMsgState::FREE;
  uint8_t aivID = 0;
};

class KfcWorkspace {
 public:
  BELAY_API KfcWorkspace(uint8_t* memory) : next_(memory) {}
  BELAY_API uint8_t* GetKfcWorkspace() const { return next_; }
  BELAY_API void UpdateKfcWorkspace(uint32_t bytes) { next_ += bytes; }

 private:
  uint8_t* next_;
};

// Both kinds of core run a kernel's text, so a cube core skips the vector core's calls.
template <typename Message>
class CubeResGroupHandle {
  static_assert(sizeof(Message) % 64 == 0, "a message fills whole cache lines of 64 bytes");
  using State = CubeMsgState;

 public:
  static constexpr uint32_t kDepth = 4;

  CubeResGroupHandle() = default;
  // The first two numbers count vector cores, two for each cube core.
  BELAY_API CubeResGroupHandle(uint8_t* memory, uint8_t first, uint8_t cores, uint8_t queues, uint8_t /*event*/)
      : slots_(reinterpret_cast<Message*>(memory)), first_cube_(first / 2), cubes_(cores / 2), queues_(queues) {
    if ((first | cores) % 2 != 0 || cubes_ == 0 || (cubes_ - 1) * Share() >= queues_)
      belay::Refuse({"CubeResGroupHandle"}, "needs an even blockStart and blockSize, and a queue for each cube core");
  }

  BELAY_API void AssignQueue(uint8_t queue) {
    if (queue >= queues_) belay::Refuse({"AssignQueue"}, "names a queue outside its group");
    queue_ = queue;
  }

  template <PipeMode = PipeMode::SCALAR_MODE>
  BELAY_API Message* AllocMessage() {
    if ASCEND_IS_AIC
      return slots_;
    if (queue_ < 0) belay::Refuse({"AllocMessage"}, "is called before AssignQueue");
    Message* slot = slots_ + sent_++ % kDepth * queues_ + queue_;
    Await({"AllocMessage"}, slot, State::FREE);
    return slot;
  }

  template <PipeMode kMode = PipeMode::SCALAR_MODE>
  BELAY_API uint16_t PostMessage(Message* slot, const Message& message) {
    if ASCEND_IS_AIC
      return 0;
    if constexpr (kMode == PipeMode::MTE3_MODE) belay::Barrier({"PostMessage"}, belay::Pipe::kMte3);
    // The head goes last.
    for (uint32_t end = sizeof message; end > 0; end -= 8) {
      belay::StoreUncached({"PostMessage"}, reinterpret_cast<char*>(slot) + end - 8,
                           reinterpret_cast<const char*>(&message) + end - 8, 8);
    }
    return slot - slots_;
  }
  BELAY_API uint16_t PostFakeMsg(Message* slot) {
    if ASCEND_IS_AIC
      return 0;
    return Mark({"PostFakeMsg"}, slot, State::FAKE);
  }
  BELAY_API void SetQuit(Message* slot) {
    if ASCEND_IS_AIV
      Mark({"SetQuit"}, slot, State::QUIT);
  }

  template <bool kWaits = true>
  BELAY_API bool Wait(uint16_t offset) {
    if ASCEND_IS_AIC
      return true;
    if constexpr (kWaits) Await({"Wait"}, slots_ + offset, State::FREE);
    return StateOf({"Wait"}, slots_ + offset) == State::FREE;
  }

  BELAY_API uint16_t FreeMessage(Message* slot) {
    belay::Barrier({"FreeMessage"}, belay::Pipe::kAll);
    return Mark({"FreeMessage"}, slot, State::FREE);
  }
  BELAY_API uint16_t FreeMessage(Message* slot, State awaited) {
    if (awaited == State::FREE || awaited == State::QUIT)
      belay::Refuse({"FreeMessage"}, "waits for VALID or FAKE only");
    Await({"FreeMessage"}, slot, awaited);
    return FreeMessage(slot);
  }
  BELAY_API void SetSkipMsg(uint8_t count) { skipped_ = count; }

  BELAY_API bool Serves() const { return static_cast<uint32_t>(GetBlockIdx()) - first_cube_ < cubes_; }

  // Goes round this cube core's queues until each has quit.
  template <typename Callback, typename Object>
  BELAY_API void Serve(Callback& callback, Object& object) {
    constexpr belay::Call kCall = {"CreateCubeResGroup"};
    const uint32_t begin = (GetBlockIdx() - first_cube_) * Share();
    const uint32_t end = begin + Share() < queues_ ? begin + Share() : queues_;
    uint8_t taken[256] = {};
    for (uint32_t open = end - begin, queue = begin; open > 0; queue = queue + 1 < end ? queue + 1 : begin) {
      Message* slot = slots_ + taken[queue] % kDepth * queues_ + queue;
      const State state = StateOf(kCall, slot);
      if (state == State::QUIT) --open, FreeMessage(slot);
      if (state != State::VALID) continue;
      skipped_ = 0;
      callback.Call(object, slot, *this);
      if (queue + skipped_ >= end) belay::Refuse({"SetSkipMsg"}, "skips queues of another cube core");
      for (uint32_t served = 0; served <= skipped_; ++served) ++taken[queue + served];
    }
  }

 private:
  BELAY_API uint32_t Share() const { return (queues_ + cubes_ - 1) / cubes_; }

  BELAY_API static State StateOf(belay::Call call, const Message* slot) {
    return static_cast<State>(belay::asc::Peek(call, slot) & 0xff);
  }
  BELAY_API static void Await(belay::Call call, const Message* slot, State state) {
    while (StateOf(call, slot) != state) continue;
  }
  BELAY_API uint16_t Mark(belay::Call call, Message* slot, State state) {
    belay::StoreUncached(call, slot, &state, sizeof state);
    return slot - slots_;
  }

  Message* slots_ = nullptr;
  uint32_t first_cube_ = 0, cubes_ = 0, queues_ = 0;
  int32_t queue_ = -1;
  uint32_t sent_ = 0, skipped_ = 0;
};

}  // namespace AscendC

namespace belay::asc {

// A Matmul object here works on the cube core that makes its calls, whatever the kernel's mode.
template <typename Object, typename = void>
struct Served {
  using Type = Object;
};
template <typename Object>
struct Served<Object, std::void_t<typename Object::OnCube>> {
  using Type = typename Object::OnCube;
};

}  // namespace belay::asc

namespace AscendC {

// On a cube core of the group, this returns once all its queues have quit.
template <int kGroup, class Object, template <class, class> class Callback, typename Message>
BELAY_API CubeResGroupHandle<Message> CreateCubeResGroup(KfcWorkspace& workspace, uint8_t first, uint8_t cores,
                                                         uint8_t queues, uint8_t* tiling) {
  belay::Uses<belay::CoreKind::kCube>();
  belay::Uses<belay::CoreKind::kVector>();
  CubeResGroupHandle<Message> handle(workspace.GetKfcWorkspace(), first, cores, queues, 0);
  workspace.UpdateKfcWorkspace(handle.kDepth * queues * sizeof(Message));
  if ASCEND_IS_AIC {
    if (!handle.Serves()) return handle;
    typename belay::asc::Served<Object>::Type object;
    Callback<decltype(object), Message> callback;
    callback.Init(callback, object, tiling);
    handle.Serve(callback, object);
  }
  return handle;
}

}  // namespace AscendC
