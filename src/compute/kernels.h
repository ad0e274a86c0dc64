// The loops behind compute::Execute. Each picks the best Highway target at run time.
#pragma once

#include "compute/compute.h"

namespace belay::compute {

// Null where the operation does not exist for the type.
RowKernel FindElementwise(Op op, Type type);
RowKernel FindFunction(Op op);  // on floats
RowKernel FindDivision(Op op, Type type);
RowKernel FindReduction(Op op, Type type);

void Compare(Op op, Type type, const Rows& rows);
void Select(uint32_t element_bytes, uint32_t first_bit, const Rows& rows);
// Writes from rows.dst to `end` at most, and returns where it stopped.
std::byte* Compress(uint32_t element_bytes, const Rows& rows, const std::byte* end);
void Gather(uint32_t element_bytes, uint32_t table_bytes, const Rows& rows);

void Convert(Type to, Type from, Rounding rounding, bool saturate, const Rows& rows);

// Writes first + i * step as 32-bit lanes: floats if `real`, else integers.
void Iota(void* dst, size_t count, double first, double step, bool real);

// Lengths are in bytes for a copy. One from GM looks ahead of the rows that it copies.
RowKernel FindCopy(size_t length, size_t rows_in_gm = 0);
inline void Copy(const Rows& rows) { FindCopy(rows.length)(rows); }

// A fill takes one element per row from src[0].
RowKernel FindFill(uint32_t element_bytes);
inline void Fill(uint32_t element_bytes, const Rows& rows) { FindFill(element_bytes)(rows); }

// The source has rows.count rows of rows.length elements.
void Transpose(uint32_t element_bytes, const Rows& rows);

// Each row is 32 scores in src[0] and 32 indices in src[1].
void Sort32(Type type, const Rows& rows);
void Merge(const Instruction& merge, const Pointers& pointers);

void Mmad(const Instruction& mmad, const Pointers& pointers);

}  // namespace belay::compute
