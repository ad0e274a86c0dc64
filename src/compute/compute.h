// Executes instructions on memory. Pure functions: no pipes, no checks, no state.
#pragma once

#include <cstddef>

#include "isa/instruction.h"

namespace belay::compute {

// Arithmetic loads whole host vectors, so this many bytes after a source must be readable. Copies read exactly.
constexpr size_t kReadSlack = 256;

// Where the first byte of each operand is in the host's memory.
struct Pointers {
  std::byte* dst;
  std::array<const std::byte*, Instruction::kMaxSources> src;
};

// `count` rows of `length` elements.
struct Rows {
  struct Source {
    const std::byte* data;
    size_t stride;
    bool splat;
  };

  size_t length;
  size_t count;
  std::byte* dst;
  size_t dst_stride;
  std::array<Source, Instruction::kMaxSources> src;
  size_t index_bytes = 0;  // for kArgMax and kArgMin

  static Rows Flat(void* dst, const void* src, size_t length) {
    return {length, 1, static_cast<std::byte*>(dst), 0, {{{static_cast<const std::byte*>(src), 0, false}}}};
  }
};

using RowKernel = void (*)(const Rows&);

// Whether Execute has this operation for this type.
bool Supports(Op op, Type type);

void Execute(const Instruction& instruction, const Pointers& pointers);

// The same in two parts, for an instruction that may run many times. The caller sets where the rows start.
struct Job {
  Rows rows;
  RowKernel kernel;  // null unless one call does it all
};
void Plan(const Instruction& instruction, Job& job);
void RunInSteps(const Instruction& instruction, const Job& job);
inline void Run(const Instruction& instruction, const Job& job) {
  job.kernel != nullptr ? job.kernel(job.rows) : RunInSteps(instruction, job);
}

// Copies rows of whole cache lines straight to memory, so that they need not be read first. False if they are not such.
bool TryStream(const Rows& rows);

void Poison(std::byte* memory, size_t bytes);

// The offset of the first aligned word that holds the poison pattern, or `bytes`.
size_t FindPoison(const std::byte* memory, size_t bytes);

struct Spread {
  uint32_t lowest;
  uint32_t highest;
  uint32_t any_bits;
};
// The words are a source, so they have slack after them. There is at least one.
Spread SpreadOf(std::span<const uint32_t> words);

// How many records each list gives before the first of them runs out.
std::array<uint32_t, 4> MergeUntilExhausted(const Instruction& merge, const Pointers& pointers);

}  // namespace belay::compute
