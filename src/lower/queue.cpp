// TPipe and its queues. They order pipes with the same flags, from the same pool of ids, as the user's own code.
#include <fmt/format.h>

#include <algorithm>

#include "belay/isa/vector.h"
#include "lower/operands.h"
#include "machine/tracer.h"

namespace belay {

using lower::Buffer;
using lower::Core;
using lower::Kind;
using lower::Registers;
using lower::RegistersOf;

namespace {

constexpr size_t kMostBuffers = 64;
// On a cube core a TPipe holds these M_MTE1 flags raised, for the Matmul library.
constexpr uint32_t kMatmulFlags = 3;

int8_t LowestFreeId(Core& core, Pipe from, Pipe to, bool take) {
  uint8_t& taken = RegistersOf(core).event_ids_taken[Index(from)][Index(to)];
  const int id = std::countr_one(taken);
  if (id == kFlagIds)
    core.Fail(Kind::kQueue, "needs an event id for {}_{}, and all {} are taken", Name(from), Name(to), kFlagIds);
  if (take) taken |= 1U << id;
  return static_cast<int8_t>(id);
}

void Raise(Core& core, Buffer& buffer, Handover flag) {
  if (flag.producer == Pipe::kS || !lower::HasPipe(core, flag.producer) || !lower::HasPipe(core, flag.consumer)) return;
  buffer.flag = flag;
  buffer.flag_id = LowestFreeId(core, flag.producer, flag.consumer, true);
  core.pipes().SetFlag(flag.producer, flag.consumer, buffer.flag_id);
}

void Await(Core& core, Buffer& buffer) {
  if (buffer.flag_id < 0) return;
  const auto [from, to] = buffer.flag;
  core.pipes().WaitFlag(from, to, buffer.flag_id);
  RegistersOf(core).event_ids_taken[Index(from)][Index(to)] &= ~(1U << std::exchange(buffer.flag_id, -1));
}

void AwaitFreed(Core& core, std::span<Buffer> buffers) {
  for (Buffer& buffer : buffers) {
    if (buffer.state == Buffer::State::kFree) Await(core, buffer);
  }
}

std::span<Buffer> BuffersOf(Core& core, const Queue& queue) {
  auto& buffers = RegistersOf(core).buffers;
  if (queue.first < 0 || static_cast<size_t>(queue.first + queue.buffers) > buffers.size()) {
    core.Fail(Kind::kQueue, "uses a queue that InitBuffer has not set up, or whose TPipe is gone");
  }
  return std::span(buffers).subspan(queue.first, queue.buffers);
}

// The vendor's library finds a buffer from the tensor alone, so any queue will do.
Buffer& BufferOf(Core& core, const Local& tensor) {
  auto& buffers = RegistersOf(core).buffers;
  if (static_cast<size_t>(tensor.queue_buffer) >= buffers.size()) {
    core.Fail(Kind::kQueue, "has a tensor that did not come from AllocTensor");
  }
  return buffers[tensor.queue_buffer];
}

std::span<Buffer> SlotsOf(Core& core, const Pool& pool) {
  auto& buffers = RegistersOf(core).buffers;
  if (pool.first < 0 || static_cast<size_t>(pool.first) + pool.buffers > buffers.size()) {
    core.Fail(Kind::kQueue, "uses a pool that InitBufPool has not set up, or whose TPipe is gone");
  }
  return std::span(buffers).subspan(pool.first, pool.buffers);
}

size_t AddSlots(Core& core, uint32_t count, bool pooled) {
  auto& buffers = RegistersOf(core).buffers;
  const size_t first = buffers.size();
  const size_t own = std::ranges::count(buffers, false, &Buffer::pooled) + count;
  if (!pooled && own > kMostBuffers) {
    core.Fail(Kind::kCapacity, "makes {} buffers; a kernel has at most {}", own, kMostBuffers);
  }
  if (first + count > INT16_MAX) core.Fail(Kind::kUnsupported, "for more than {} buffers is not in belay", INT16_MAX);
  buffers.resize(first + count, {.memory = {}, .origin = nullptr, .pooled = pooled});
  return first;
}

size_t TakeSlots(Core& core, Pool& pool, uint32_t count) {
  if (pool.used + count > SlotsOf(core, pool).size()) {
    core.Fail(Kind::kCapacity, "makes {} buffers in a pool declared for {}", pool.used + count, pool.buffers);
  }
  return pool.first + std::exchange(pool.used, pool.used + count);
}

uint32_t TakeMemory(Core& core, Pool* pool, Space space, uint64_t bytes) {
  if (space >= Space::kLatch) core.Fail(Kind::kOperand, "has a position that is not on the chip");
  if (pool != nullptr && pool->space != space) {
    core.Fail(Kind::kOperand, "asks a pool in {} for {}", Name(pool->space), Name(space));
  }
  uint32_t& next = pool != nullptr ? pool->next : RegistersOf(core).reserved[Index(space)];
  const uint32_t end = pool != nullptr ? pool->end : core.soc().allocatable(space);
  if (next + bytes > end) {
    report::Finding finding = {{Kind::kCapacity, report::Severity::kFatal, core.site()},
                               fmt::format("{} needs {} bytes of {}, and {} of {} are left", core.call().name, bytes,
                                           Name(space), end - next, end - (pool != nullptr ? pool->begin : 0))};
    if (pool == nullptr) lower::NoteLargestBuffers(core, space, finding);
    core.Report(std::move(finding));
    core.Stop();
  }
  return std::exchange(next, next + bytes);
}

Local& Place(Core& core, size_t slot, Space space, uint32_t address, uint32_t bytes) {
  Buffer& buffer = RegistersOf(core).buffers[slot];
  buffer = {.memory = {address, address, address + bytes, space, Type::kUint8, static_cast<int16_t>(slot)},
            .origin = core.site(),
            .pooled = buffer.pooled};
  return buffer.memory;
}

void ResetModes(Registers& registers) {
  registers.counter_mode = false;
  registers.mask = {UINT64_MAX, UINT64_MAX};
  registers.atomic = Atomic::kNone;
}

}  // namespace

void ResetModes(Call call) { ResetModes(RegistersOf(Core::Enter(call))); }

void OpenPipe(Call call, void* pipe) {
  Core& core = Core::Enter(call);
  Registers& registers = RegistersOf(core);
  const void* open = std::exchange(registers.pipe, pipe);
  if (open != nullptr && open != pipe) {
    core.Error(Kind::kQueue, "is created while another is alive; a kernel has one at a time");
  }
  ResetModes(registers);
  registers.buffers.clear();
  registers.reserved = {};
  if (open != nullptr || core.identity().kind != CoreKind::kCube) return;
  for (uint32_t i = 0; i < kMatmulFlags; ++i) {
    core.pipes().SetFlag(Pipe::kM, Pipe::kMte1, LowestFreeId(core, Pipe::kM, Pipe::kMte1, true));
  }
}

void ClosePipe(Call call, const void* pipe, bool with_barrier) {
  Core& core = Core::Enter(call);
  Registers& registers = RegistersOf(core);
  if (registers.pipe != pipe) return;
  AwaitFreed(core, registers.buffers);
  if (core.identity().kind == CoreKind::kCube) {
    for (uint32_t id = 0; id < kMatmulFlags; ++id) core.pipes().WaitFlag(Pipe::kM, Pipe::kMte1, id);
  }
  if (with_barrier) core.pipes().Barrier(Pipe::kAll);
  registers.pipe = nullptr;
  for (auto& taken : registers.event_ids_taken) std::ranges::fill(taken, 0);
}

void* CurrentPipe(Call call) {
  Core& core = Core::Enter(call);
  if (RegistersOf(core).pipe == nullptr) core.Fail(Kind::kQueue, "is called while no TPipe is alive");
  return RegistersOf(core).pipe;
}

Local ReserveBuffers(Call call, Pool* pool, Space space, uint32_t count, uint32_t bytes, Queue* queue) {
  Core& core = Core::Enter(call);
  auto& buffers = RegistersOf(core).buffers;
  if (count == 0) core.Fail(Kind::kQueue, "asks for no buffers");
  const uint64_t size = RoundUp(uint64_t{bytes}, kBlockBytes);
  uint32_t address = TakeMemory(core, pool, space, size * count);
  const size_t first = pool != nullptr ? TakeSlots(core, *pool, count) : AddSlots(core, count, false);
  for (size_t slot = first; slot < first + count; ++slot, address += size) {
    Place(core, slot, space, address, size).queue_buffer = static_cast<int16_t>(queue != nullptr ? slot : -1);
  }
  if (queue != nullptr) *queue = {static_cast<int16_t>(first), static_cast<uint8_t>(count)};
  if (machine::Tracer* tracer = core.pipes().tracer()) tracer->Reserve(buffers[first].memory, count);
  return buffers[first].memory;
}

void OpenPool(Call call, Pool& pool, uint32_t bytes, Pool* parent, const Pool* shared) {
  Core& core = Core::Enter(call);
  const uint64_t size = RoundUp(uint64_t{bytes}, kBlockBytes);
  if (shared != nullptr && (shared->space != pool.space || size > shared->end - shared->begin)) {
    core.Fail(Kind::kCapacity, "asks for {} bytes of {}, and the pool it shares has {} of {}", size, Name(pool.space),
              shared->end - shared->begin, Name(shared->space));
  }
  pool.next = pool.begin = shared != nullptr ? shared->begin : TakeMemory(core, parent, pool.space, size);
  pool.end = shared != nullptr ? shared->end : pool.begin + size;
  pool.used = 0;
  pool.first = static_cast<int16_t>(AddSlots(core, pool.buffers, true));
}

Local PlaceBuffer(Call call, const Pool& pool, uint64_t slot, uint32_t address, uint32_t bytes) {
  Core& core = Core::Enter(call);
  if (slot - pool.first >= SlotsOf(core, pool).size()) {
    core.Fail(Kind::kCapacity, "names a buffer outside its pool's {}", pool.buffers);
  }
  if (address < pool.begin || uint64_t{address} + bytes > pool.end) {
    core.Error(Kind::kCapacity, "places {} bytes at {}, outside its pool at {}..{}", bytes, address, pool.begin,
               pool.end - 1);
  }
  return Place(core, slot, pool.space, address, bytes);
}

Local UnreservedMemory(Call call, Space space) {
  Core& core = Core::Enter(call);
  const uint32_t begin = RegistersOf(core).reserved[Index(space)];
  return {begin, begin, core.soc().allocatable(space), space};
}

int32_t& UserTag(Call call, const Local& tensor) {
  Core& core = Core::Enter(call);
  auto& buffers = RegistersOf(core).buffers;
  if (tensor.queue_buffer >= 0) return BufferOf(core, tensor).user_tag;
  const auto found = std::ranges::find_if(buffers, [&](const Buffer& buffer) {
    return buffer.memory.space == tensor.space && buffer.memory.address == tensor.buffer_begin;
  });
  if (found == buffers.end()) core.Fail(Kind::kQueue, "has a tensor that came from no TQue or TBuf");
  return found->user_tag;
}

Local PlaceTensor(Call call, Space space, Type type, uint32_t address, uint64_t bytes) {
  Core& core = Core::Enter(call);
  const uint64_t end = RoundUp(address + bytes, kBlockBytes);
  const uint32_t capacity = core.soc().capacity(space);
  if (end > capacity) {
    core.Error(Kind::kCapacity, "places a tensor at {} bytes {}..{}, but {} has {} bytes of it", Name(space), address,
               end - 1, core.soc().name, capacity);
  }
  return {address, address, static_cast<uint32_t>(std::min<uint64_t>(end, capacity)), space, type};
}

Local AllocateFrom(Call call, Queue& queue) {
  Core& core = Core::Enter(call);
  const std::span<Buffer> buffers = BuffersOf(core, queue);
  for (size_t tried = 0; tried < buffers.size(); ++tried) {
    Buffer& buffer = buffers[queue.cursor];
    queue.cursor = queue.cursor + 1U == buffers.size() ? 0 : queue.cursor + 1;
    if (buffer.state != Buffer::State::kFree) continue;
    buffer.state = Buffer::State::kHeld;
    Await(core, buffer);
    return buffer.memory;
  }
  core.Fail(Kind::kQueue, "finds none of the queue's {} buffers free, and would spin for ever; a FreeTensor is missing",
            buffers.size());
}

void Enqueue(Call call, Queue& queue, const Local& tensor, Handover handover, uint32_t depth) {
  Core& core = Core::Enter(call);
  Buffer& buffer = BufferOf(core, tensor);
  if (buffer.state != Buffer::State::kHeld) {
    core.Fail(Kind::kQueue, "has a tensor that is {}",
              buffer.state == Buffer::State::kFree ? "freed" : "already queued");
  }
  if (depth != 0 && queue.queued >= depth) {
    core.Error(Kind::kQueue, "puts {} tensors in a queue of depth {}", queue.queued + 1, depth);
  }
  buffer.state = Buffer::State::kQueued;
  buffer.queued_in = &queue;
  buffer.queued_at = ++RegistersOf(core).enqueued;
  ++queue.queued;
  Raise(core, buffer, handover);
}

Local Dequeue(Call call, Queue& queue, const Local* tensor) {
  Core& core = Core::Enter(call);
  Buffer* oldest = nullptr;
  for (Buffer& buffer : RegistersOf(core).buffers) {
    if (buffer.state == Buffer::State::kQueued && buffer.queued_in == &queue &&
        (tensor == nullptr || tensor->queue_buffer == buffer.memory.queue_buffer) &&
        (oldest == nullptr || buffer.queued_at < oldest->queued_at)) {
      oldest = &buffer;
    }
  }
  if (oldest == nullptr) core.Fail(Kind::kQueue, "finds the queue empty; an EnQue is missing");
  oldest->state = Buffer::State::kHeld;
  --queue.queued;
  Await(core, *oldest);
  return oldest->memory;
}

void FreeTo(Call call, const Local& tensor, Handover handover) {
  Core& core = Core::Enter(call);
  Buffer& buffer = BufferOf(core, tensor);
  if (buffer.state == Buffer::State::kFree) return core.Error(Kind::kQueue, "frees a tensor that is already free");
  if (buffer.state == Buffer::State::kQueued)
    core.Fail(Kind::kQueue, "frees a tensor that is still queued; a DeQue is missing");
  buffer.state = Buffer::State::kFree;
  if (core.checked()) buffer.freed_by = core.site();
  Raise(core, buffer, {handover.consumer, handover.producer});
}

bool HasFreeBuffer(Call call, const Queue& queue) {
  return std::ranges::any_of(BuffersOf(Core::Enter(call), queue),
                             [](const Buffer& buffer) { return buffer.state == Buffer::State::kFree; });
}

void AwaitFreedBuffers(Call call, const Queue& queue) {
  Core& core = Core::Enter(call);
  AwaitFreed(core, BuffersOf(core, queue));
}

void AwaitFreedBuffers(Call call, const Pool& pool) {
  Core& core = Core::Enter(call);
  for (Buffer& buffer : SlotsOf(core, pool)) {
    if (buffer.state != Buffer::State::kFree || buffer.flag_id < 0) continue;
    Await(core, buffer);
    // The manual promises that the next pool's buffers are safe to use, on whichever pipe.
    core.pipes().Order(buffer.flag.producer, Pipe::kS);
  }
}

int8_t FindEventId(Call call, Handover event, bool take) {
  return LowestFreeId(Core::Enter(call), event.producer, event.consumer, take);
}

void ReleaseEventId(Call call, Handover event, int32_t id) {
  Core& core = Core::Enter(call);
  const auto [from, to] = event;
  if (static_cast<uint32_t>(id) >= kFlagIds)
    return core.Error(Kind::kFlag, "has event id {}; ids are 0..{}", id, kFlagIds - 1);
  RegistersOf(core).event_ids_taken[Index(from)][Index(to)] &= ~(1U << id);
}

}  // namespace belay
