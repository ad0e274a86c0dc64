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
  int16_t first = -1;
  uint8_t buffers = 0;
  uint8_t cursor = 0;
  uint8_t queued = 0;
};

// A stretch of memory, and of the core's table, that is handed out again after each reset.
struct Pool {
  Space space;
  uint8_t buffers;
  uint8_t used = 0;
  int16_t first = -1;
  uint32_t begin = 0;
  uint32_t next = 0;
  uint32_t end = 0;
};

BELAY_ENTRY void OpenPipe(Call call, void* pipe);
BELAY_ENTRY void ClosePipe(Call call, const void* pipe, bool with_barrier);
BELAY_ENTRY void* CurrentPipe(Call call);

// Returns the first of the buffers. A null pool or parent means the TPipe.
BELAY_ENTRY Local ReserveBuffers(Call call, Pool* pool, Space space, uint32_t count, uint32_t bytes, Queue* queue);
BELAY_ENTRY void OpenPool(Call call, Pool& pool, uint32_t bytes, Pool* parent, const Pool* shared);
BELAY_ENTRY Local PlaceBuffer(Call call, const Pool& pool, uint64_t slot, uint32_t address, uint32_t bytes);
BELAY_ENTRY Local UnreservedMemory(Call call, Space space);
BELAY_ENTRY int32_t& UserTag(Call call, const Local& tensor);
// For tensors placed by hand.
BELAY_ENTRY Local PlaceTensor(Call call, Space space, Type type, uint32_t address, uint64_t bytes);

BELAY_ENTRY Local AllocateFrom(Call call, Queue& queue);
BELAY_ENTRY void Enqueue(Call call, Queue& queue, const Local& tensor, Handover handover, uint32_t depth);
// Takes the oldest tensor, unless one is named.
BELAY_ENTRY Local Dequeue(Call call, Queue& queue, const Local* tensor);
BELAY_ENTRY void FreeTo(Call call, const Local& tensor, Handover handover);
BELAY_ENTRY bool HasFreeBuffer(Call call, const Queue& queue);
BELAY_ENTRY void AwaitFreedBuffers(Call call, const Queue& queue);
BELAY_ENTRY void AwaitFreedBuffers(Call call, const Pool& pool);

// The lowest event id that is not taken.
BELAY_ENTRY int8_t FindEventId(Call call, Handover event, bool take);
BELAY_ENTRY void ReleaseEventId(Call call, Handover event, int32_t id);

}  // namespace belay
