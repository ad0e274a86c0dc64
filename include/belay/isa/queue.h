// Entry points behind TPipe, TQue and TBuf.
#pragma once

#include "belay/isa/terms.h"

namespace belay {

// Work of `producer` fills a buffer and work of `consumer` empties it. Without either, kS, there are no flags.
struct Handover {
  Pipe producer;
  Pipe consumer;
};

// A queue's buffers are neighbours in the core's table.
struct Queue {
  int8_t first = -1;
  uint8_t buffers = 0;
  uint8_t cursor = 0;
  uint8_t queued = 0;
};

BELAY_ENTRY void OpenPipe(Call call, void* pipe);
BELAY_ENTRY void ClosePipe(Call call, const void* pipe, bool with_barrier);
BELAY_ENTRY void* CurrentPipe(Call call);

// Returns the first of the buffers.
BELAY_ENTRY Local ReserveBuffers(Call call, Space space, uint32_t count, uint32_t bytes, Queue* queue);
// For tensors placed by hand.
BELAY_ENTRY Local PlaceTensor(Call call, Space space, Type type, uint32_t address, uint64_t bytes);

BELAY_ENTRY Local AllocateFrom(Call call, Queue& queue);
BELAY_ENTRY void Enqueue(Call call, Queue& queue, const Local& tensor, Handover handover, uint32_t depth);
BELAY_ENTRY Local Dequeue(Call call, Queue& queue);
BELAY_ENTRY void FreeTo(Call call, const Local& tensor, Handover handover);
BELAY_ENTRY bool HasFreeBuffer(Call call, const Queue& queue);
BELAY_ENTRY void AwaitFreedBuffers(Call call, const Queue& queue);

// The lowest event id that is not taken.
BELAY_ENTRY int8_t FindEventId(Call call, Pipe from, Pipe to, bool take);
BELAY_ENTRY void ReleaseEventId(Call call, Pipe from, Pipe to, int32_t id);

}  // namespace belay
