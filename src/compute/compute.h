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

// Whether Execute has this operation for this type.
bool Supports(Op op, Type type);

void Execute(const Instruction& instruction, const Pointers& pointers);

void Poison(std::byte* memory, size_t bytes);

// The offset of the first aligned word that holds the poison pattern, or `bytes`.
size_t FindPoison(const std::byte* memory, size_t bytes);

// How many records each list gives before the first of them runs out.
std::array<uint32_t, 4> MergeUntilExhausted(const Instruction& merge, const Pointers& pointers);

}  // namespace belay::compute
