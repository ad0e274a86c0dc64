// The vocabulary that API headers and the machine share.
#pragma once

#include <cstdint>

#include "belay/isa/numbers.h"

#define BELAY_ENTRY __attribute__((visibility("default")))  // marks a function that libbelay exports
#ifndef BELAY_API  // marks an API wrapper, which costs no call at -O0 unless the build is for a debugger
#define BELAY_API __attribute__((always_inline, artificial)) inline
#endif

namespace belay {

enum class CoreKind : uint8_t { kCube, kVector };

enum class Pipe : uint8_t { kS, kV, kM, kMte1, kMte2, kMte3, kFix, kAll };

// kLatch is storage inside a pipe, where a composite instruction keeps intermediate data.
enum class Space : uint8_t {
  kUb,
  kL1,
  kL0a,
  kL0b,
  kL0c,
  kBias,
  kFixpipe,
  kSparseIndex,
  kL0aScale,
  kL0bScale,
  kLatch,
  kGm,
  kImmediate
};

enum class Op : uint8_t {
  // Elementwise, by number of sources.
  kAbs,
  kNeg,
  kNot,
  kRelu,
  kExp,
  kLn,
  kSqrt,
  kRsqrt,
  kReciprocal,
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMax,
  kMin,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kLeakyRelu,
  kMulAdd,
  // Elementwise functions that the chip's libraries build from several instructions.
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kErfc,
  kLgamma,
  kDigamma,
  kLog2,
  kLog10,
  kSigmoid,
  kSign,
  kSaturate,  // clamps to the second source's magnitude, and turns NaN into 0
  kFmod,
  kRemainder,  // has the divisor's sign
  kPow,
  // Elementwise, with rules of their own.
  kCopy,
  kFill,
  kConvert,
  kQuantize,
  kSelect,
  kIota,
  kPoison,
  // One bit for each pair of elements.
  kLess,
  kGreater,
  kEqual,
  kLessEqual,
  kGreaterEqual,
  kNotEqual,
  // One result for each run of the source.
  kReduceSum,
  kReduceMax,
  kReduceMin,
  kReduceProduct,
  kArgMax,
  kArgMin,
  // Whole operands.
  kGather,
  kCompress,
  kTranspose,
  kSort32,
  kMerge,
  kMmad,
  kDensify,
  kScatter,
};

enum class Rounding : uint8_t { kNone, kEven, kFloor, kCeil, kAway, kTruncate, kOdd };

enum class Atomic : uint8_t { kNone, kAdd, kMax, kMin };

// The vendor's compiler adds synchronisation to Ascend C calls only.
enum class Dialect : uint8_t { kAscendC, kIntrinsic };

// The API function that the user called, as findings name it.
struct Call {
  const char* name;
  Dialect dialect = Dialect::kAscendC;
};

// A typed place in on-chip memory, with the buffer it was cut from.
struct Local {
  uint32_t address = 0;
  uint32_t buffer_begin = 0;
  uint32_t buffer_end = 0;
  Space space = Space::kImmediate;  // until the tensor is given memory
  Type type = Type::kUint8;
  int16_t queue_buffer = -1;
};

// For a bare address, whose buffer is not known.
BELAY_API Local AnywhereInUb(uint64_t address, Type type) {
  return {static_cast<uint32_t>(address), 0, UINT32_MAX, Space::kUb, type};
}

// Ends the program with an `operand` finding whose message is "<call> <what>".
[[noreturn]] BELAY_ENTRY void Refuse(Call call, const char* what);

// The driver infers a kernel's kind from which of these its code refers to.
extern "C" BELAY_ENTRY const char belay_uses_cube, belay_uses_vector;

template <CoreKind kKind>
BELAY_API void Uses() {
  __asm__ volatile("" : : "r"(kKind == CoreKind::kCube ? &belay_uses_cube : &belay_uses_vector));
}

}  // namespace belay
