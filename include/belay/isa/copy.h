// Entry points behind DataCopy and its kin.
#pragma once

#include "belay/isa/terms.h"

namespace belay {

// One end of a copy: an on-chip tensor, or else an address in GM.
struct End {
  const Local* local;
  const void* global;
  Type type;
};

// A gap runs from the end of one burst to the start of the next.
struct Bursts {
  uint32_t count;
  uint32_t length;
  uint32_t src_gap;
  uint32_t dst_gap;
};

struct Padding {
  bool given;
  uint32_t left;  // in elements
  uint32_t right;
  uint64_t bits;
};

// Strides are in elements on the ND side. On the NZ side, rows and columns of fractals step by 32-byte blocks.
struct FractalCopy {
  uint32_t matrices;
  uint32_t rows;
  uint32_t columns;
  uint64_t nd_matrix_stride;
  uint64_t nd_row_stride;
  uint64_t nz_matrix_stride;  // in elements
  uint32_t nz_row_stride;
  uint32_t nz_column_stride;
};

// One dimension of a slice. Along the first, a burst is whole blocks; along the others, one element.
struct Slice {
  uint32_t first;
  uint32_t last;
  uint32_t gap;
  uint32_t burst;
  uint32_t length;  // of the whole dimension
};

BELAY_ENTRY void CopySlices(Call call, const End& dst, const End& src, const Slice* dst_slices, const Slice* src_slices,
                            uint32_t dimensions);
BELAY_ENTRY void CopyElements(Call call, const End& dst, const End& src, uint32_t count);
// Lengths and gaps count 32-byte blocks.
BELAY_ENTRY void CopyBlocks(Call call, const End& dst, const End& src, const Bursts& bursts);
// The length and the gap in GM count bytes.
BELAY_ENTRY void CopyBytes(Call call, const End& dst, const End& src, const Bursts& bursts, const Padding& padding);
BELAY_ENTRY void CopyNdToNz(Call call, const End& dst, const End& src, const FractalCopy& shape);
BELAY_ENTRY void CopyNzToNd(Call call, const End& dst, const End& src, const FractalCopy& shape);
BELAY_ENTRY void FillGlobal(Call call, const End& dst, uint64_t count, uint64_t bits);

// With no `bytes`, it holds to the end of the allocation.
BELAY_ENTRY void HintL2(const void* address, uint64_t bytes, bool reads, bool writes, bool bypass);

BELAY_ENTRY void SetAtomicOp(Call call, Atomic op);
BELAY_ENTRY void SetAtomicElement(Call call, Type type);
// `shape` may be null.
BELAY_ENTRY void DumpElements(Call call, const End& tensor, uint32_t label, uint32_t count, const uint32_t* shape,
                              uint32_t dimensions);

BELAY_ENTRY void SetPadBits(Call call, uint64_t bits);

}  // namespace belay
