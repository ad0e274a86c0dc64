// The one instruction set that every API lowers to.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "belay/isa/terms.h"
#include "isa/region.h"

namespace belay {
namespace compute {
struct Pointers;
}

constexpr int kPipes = static_cast<int>(Pipe::kAll);
constexpr int kOnChipSpaces = static_cast<int>(Space::kGm);
constexpr int kFlagIds = 8;
constexpr int kCrossCoreIds = 16;

template <typename Enum>
constexpr int Index(Enum value) {
  return static_cast<int>(value);
}

// The address is an offset on chip, a host address in GM, and the value itself in an immediate.
struct Operand : Region {
  Space space;
  Type type;
  bool splat;  // each run is one element, which stands for a whole run of the destination

  static Operand In(Space space, Type type, const Region& region) { return {region, space, type, false}; }
  static Operand Immediate(Type type, uint64_t bits) {
    return {Region::Of(bits, SizeOf(type)), Space::kImmediate, type, true};
  }

  uint64_t elements() const { return bytes >> __builtin_ctz(SizeOf(type)); }
};

// How an Mmad and a Fixpipe hand L0C to each other without flags.
enum class UnitFlag : uint8_t { kOff = 0, kKeep = 2, kFlip = 3 };

// An outline is checked and timed but not run. A shortcut does its work, and is neither checked nor timed.
enum class Role : uint8_t { kWhole, kOutline, kShortcut };

struct MmadShape {
  uint16_t m, n, k;
  uint8_t mantissa_bits = 23;  // that float inputs keep
};

// What the operands mean:
//   elementwise  sources have the destination's counts
//   kIota        element i of the destination, counted over all runs, is src[0] + i * src[1]
//   kSelect      takes src[0] where the bit in src[2] is set, else src[1]; each run's bits start at `first_bit`
//   comparisons  each run of src[0] and src[1] gives a run of bits, lowest first, and zeros to the end of the byte
//   kGather      each element comes from the one run of src[0], at byte src[1] * src[2] - src[3]; all three are uint32
//   kScatter     the one run of the destination is zeros, but for each element of src[0] at the index in src[1]
//   kCompress    the one run of the destination is the elements of src[0]'s runs whose bits in src[1] are set
//   reductions   each run of the source gives one element, or an index of the destination's size
//   kTranspose   the runs along the inner axis are a matrix's rows; the other two axes are a batch
//   kSort32      src[0] is runs of 32 scores, src[1] their indices; records are 8 bytes
//   kMerge       up to four sorted runs of records
//   kMmad        runs are fractals; axes are (k, m) for A, (k, n) for B and (m, n) for C; src[2] is C's start or a bias
struct Instruction {
  using Kernel = void (*)(const Instruction&, const compute::Pointers&);
  static constexpr int kMaxSources = 4;

  Op op;
  Pipe pipe;
  uint8_t sources = 0;
  Rounding rounding = Rounding::kNone;
  Atomic atomic = Atomic::kNone;
  UnitFlag unit_flag = UnitFlag::kOff;
  uint8_t first_bit = 0;
  bool saturate = true;
  bool continues = false;  // a further piece of the previous instruction, such as another run of a mask
  bool in_order = false;   // the hardware orders it after earlier work of its pipe
  Role role = Role::kWhole;
  MmadShape shape = {};
  Kernel kernel = nullptr;  // runs in place of the operation
  Operand dst;
  std::array<Operand, kMaxSources> src;

  template <typename... Sources>
  Instruction(Op operation, Pipe on, const Operand& destination, const Sources&... from)
      : op(operation), pipe(on), dst(destination) {
    (Read(from), ...);
  }

  void Read(const Operand& source) { src[sources++] = source; }
  std::span<Operand> reads() { return {src.data(), sources}; }
  std::span<const Operand> reads() const { return {src.data(), sources}; }
};

constexpr bool IsElementwise(Op op) { return op <= Op::kPoison; }
constexpr bool IsFunction(Op op) { return op >= Op::kSin && op <= Op::kPow; }
constexpr int Arity(Op op) {
  return op == Op::kMulAdd ? 3 : op < Op::kAdd || (IsFunction(op) && op < Op::kSaturate) ? 1 : 2;
}
constexpr bool IsComparison(Op op) { return op >= Op::kLess && op <= Op::kNotEqual; }
constexpr bool IsReduction(Op op) { return op >= Op::kReduceSum && op <= Op::kArgMin; }
constexpr bool IsFloat(Type type) { return type >= Type::kHalf && type != Type::kInt4x2; }
constexpr bool IsSigned(Type type) { return type >= Type::kHalf || Index(type) % 2 == 0; }

constexpr std::string_view Name(Pipe pipe) {
  return std::array{"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"}[Index(pipe)];
}

constexpr std::string_view Name(Space space) {
  return std::array{"UB",     "L1",     "L0A",   "L0B", "L0C",      "BT", "FB", "sparse index buffer",
                    "L0A_MX", "L0B_MX", "latch", "GM",  "no memory"}[Index(space)];
}

constexpr std::string_view Name(Type type) { return kTypeNames[Index(type)]; }

constexpr std::string_view Name(CoreKind kind) { return kind == CoreKind::kCube ? "cube" : "vector"; }

}  // namespace belay
