// What the APIs remember about a core between calls.
#pragma once

#include <vector>

#include "belay/isa/queue.h"
#include "lower/cube_registers.h"
#include "machine/core.h"

namespace belay::lower {

using machine::Core;
using machine::Use;
using report::Kind;

// One buffer of InitBuffer.
struct Buffer {
  enum class State : uint8_t { kFree, kHeld, kQueued };

  Local memory;
  const report::Site* origin;
  State state = State::kFree;
  // The flag that the buffer's next user must wait for, if the id is not negative.
  Handover flag = {};
  int8_t flag_id = -1;
  const Queue* queued_in = nullptr;
  uint64_t queued_at = 0;
  const report::Site* freed_by = nullptr;
  int32_t user_tag = 0;
  bool pooled = false;
};

struct Registers : Core::Registers {
  bool counter_mode = false;
  std::array<uint64_t, 2> mask = {UINT64_MAX, UINT64_MAX};
  const report::Site* mask_site = nullptr;
  uint64_t dequant = Half(1).bits();
  bool saturate_floats = false;
  bool saturate_casts = true;
  bool saturate_integers = false;
  // The results of the last reduction of whole repeats, which the latch still holds.
  struct {
    Op op = Op::kCopy;
    uint32_t repeats = 0;
    bool indexed = false;
  } reduction;
  Atomic atomic = Atomic::kNone;
  Type atomic_type = Type::kFloat;
  std::optional<uint64_t> pad_bits;
  std::array<uint32_t, 4> merge_progress{};
  uint64_t compressed = 0;
  const void* workspace = nullptr;

  void* pipe = nullptr;
  std::vector<Buffer> buffers;
  uint64_t enqueued = 0;
  std::array<uint32_t, kOnChipSpaces> reserved{};
  uint8_t event_ids_taken[kPipes][kPipes] = {};

  CubeRegisters cube;
  // Each of these has a type that only its own lowering knows.
  std::unique_ptr<Core::Registers> tiles, leases, system, image;
};

template <typename T>
T& Extension(std::unique_ptr<Core::Registers>& slot) {
  if (!slot) slot = std::make_unique<T>();
  return static_cast<T&>(*slot);
}

inline Registers& RegistersOf(Core& core) { return core.registers<Registers>(); }

}  // namespace belay::lower
