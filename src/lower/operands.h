// What every lowering needs: checked operands, and instructions that come in pieces.
#pragma once

#include "lower/registers.h"

namespace belay::lower {

using machine::Fingerprint;
using machine::Pair;

// The lowerings that loops may skip.
enum class Lowering : uint8_t {
  kTiles,
  kLoadTile,
  kStoreTile,
  kMap,
  kFuse,
  kCast,
  kCopyElements,
  kCopyBlocks,
  kCopyBytes,
  kTransposeFractal,
  kLoadPatches,
  kUnfoldTile,
  kMoveTile,
  kMultiplyTiles,
  kLoadFractals,
  kLibrary,
};

// Starts a fingerprint with the lowering and up to seven small options.
template <typename... Options>
[[gnu::always_inline]] inline Fingerprint FingerprintOf(Lowering lowering, uint64_t word, Options... options) {
  static_assert(sizeof...(options) < sizeof word);
  uint64_t bytes = 0;
  ((bytes = bytes << 8 | static_cast<uint8_t>(options)), ...);
  return {bytes << 8 | Index(lowering), word};
}

// Issues the pieces of what is one instruction on the chip. They do not race with each other.
class Pieces {
 public:
  explicit Pieces(Core& core) : core_(core) {}

  void Issue(Instruction& piece) {
    if (piece.dst.empty()) return;
    piece.role = role_;
    if (role_ == Role::kOutline) piece.kernel = [](const Instruction&, const compute::Pointers&) {};
    piece.continues = std::exchange(started_, true);
    core_.Issue(piece);
  }
  void Issue(Instruction&& piece) { Issue(piece); }

  // For an elementwise piece: first joins runs that are neighbours in every operand.
  void IssueJoined(Instruction piece) { JoinAndIssue(piece); }
  // The same without a copy; it reshapes the piece.
  void JoinAndIssue(Instruction& piece);

  void Fill(Pipe pipe, const Operand& dst, uint64_t bits) {
    Issue({Op::kFill, pipe, dst, Operand::Immediate(dst.type, bits)});
  }
  void Poison(Pipe pipe, const Operand& dst) { Issue({Op::kPoison, pipe, dst}); }

  // Issues `steps`. If it may, they are only an outline, and `shortcut` does their work in fewer passes.
  // The checker reads the bits of a selection, a gather's offsets and an And's mask, so those must be there.
  template <typename Steps, typename Shortcut>
  void Abridge(bool may, Steps steps, Shortcut shortcut) {
    // The status register needs the values of each step.
    if (!may || machine::prepare_core.load(std::memory_order_relaxed) != nullptr) return steps();
    role_ = Role::kOutline;
    steps();
    role_ = Role::kShortcut;
    shortcut();
    role_ = Role::kWhole;
  }
  template <typename... Sources>
  void Run(Instruction::Kernel kernel, Pipe pipe, const Operand& dst, const Sources&... sources) {
    Instruction piece(Op::kConvert, pipe, dst, sources...);
    piece.kernel = kernel;
    Issue(piece);
  }

  Core& core() const { return core_; }

 private:
  Core& core_;
  bool started_ = false;
  Role role_ = Role::kWhole;
};

inline bool MayBeFreed(Core& core, const Local& queued) {
  const auto& buffers = RegistersOf(core).buffers;
  return static_cast<size_t>(queued.queue_buffer) < buffers.size() &&
         buffers[queued.queue_buffer].state == Buffer::State::kFree;
}

// False if the tensor may have been freed, which no fingerprint shows.
[[gnu::always_inline]] inline bool AddTensor(Core& core, Fingerprint& call, const Local* tensor) {
  if (tensor == nullptr) return call.Add(UINT64_MAX, UINT64_MAX), true;
  call.Add(Pair(tensor->address, tensor->buffer_begin),
           Pair(tensor->buffer_end, Index(tensor->space) << 8 | Index(tensor->type)));
  return tensor->queue_buffer < 0 || !MayBeFreed(core, *tensor);
}

// Checks that the tensor has memory, is not freed, and starts on a multiple of `alignment`.
void CheckTensor(Core& core, const Local& tensor, std::string_view role, uint32_t alignment = kBlockBytes);
// The same, for an operand of the vector unit.
void CheckUbTensor(Core& core, const Local& tensor, std::string_view role, uint32_t alignment = kBlockBytes);

void ReportOutsideBuffer(Core& core, const Local& tensor, Range bounds, Use use);

// The bytes of `region`, counted from the tensor's start. Reports those that leave its buffer.
[[gnu::always_inline]] inline Operand Bind(Core& core, const Local& tensor, Region region, Use use) {
  region.address += tensor.address;
  const Range bounds = region.bounds();
  if ((bounds.begin < tensor.buffer_begin || bounds.end > tensor.buffer_end) && !region.empty()) [[unlikely]] {
    ReportOutsideBuffer(core, tensor, bounds, use);
  }
  return Operand::In(tensor.space, tensor.type, region);
}

inline Operand Latch(Type type, const Region& region) { return Operand::In(Space::kLatch, type, region); }

inline bool Apart(const Operand& a, const Operand& b) { return a.space != b.space || !a.bounds().Meets(b.bounds()); }

// Whether one pass along the runs may write the destination as it reads the source.
inline bool MayStream(const Operand& dst, const Operand& src) {
  return Apart(dst, src) || (!src.splat && dst.address == src.address && dst.bytes <= src.bytes &&
                             (dst.count[0] == 1 || dst.stride[0] <= src.stride[0]));
}

// Reports an instruction's source and destination if they share bytes.
void ForbidOverlap(Core& core, const Operand& dst, const Operand& src);

// Reports a value outside the field that holds it on the chip.
void CheckLimit(Core& core, std::string_view field, int64_t value, int64_t lowest, int64_t highest);

// The UB that no InitBuffer has taken, of which a library call needs `bytes`.
Local ImplicitScratch(Core& core, uint64_t bytes);

// Says who holds most of a memory that has run out.
void NoteLargestBuffers(Core& core, Space space, report::Finding& finding);

// A scalar store of this message to the doorbell raises a cross-core flag.
void RingDoorbell(Core& core, uint64_t message);

// Flags of pipes that this core lacks belong to the other side of a mixed kernel.
bool HasPipe(const Core& core, Pipe pipe);

}  // namespace belay::lower
