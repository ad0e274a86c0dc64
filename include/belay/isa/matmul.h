// Entry points behind the Matmul object.
#pragma once

#include "belay/isa/copy.h"

namespace belay {

struct MatmulInput {
  Type type;
  bool fractal = false;  // NZ
  bool transposed = false;
  bool present = false;
  const void* global = nullptr;  // if null, the input is on chip
  Local local = {};
};

// Everything that the object's setters have said, and how far its iteration has come.
struct MatmulJob {
  MatmulInput a;
  MatmulInput b;
  MatmulInput bias;
  Type c_type;
  bool c_fractal;
  bool c_aligned_rows;

  bool initialized = false;
  bool columns_first = false;
  int32_t whole_m = 0, whole_n = 0, whole_ka = 0, whole_kb = 0, whole_c_columns = 0;
  int32_t m = 0, n = 0, k = 0;
  int32_t base_m = 0, base_n = 0, base_k = 0;

  uint32_t l1_address = 0;
  uint32_t l0c_address = 0;
  int64_t next_tile = 0;
  int64_t held_tile = -1;   // the tile that L0C holds
  bool runs_ahead = false;  // after an asynchronous Iterate, each GetTensorC takes the next tile
};

struct MatmulOutput {
  End to;
  uint8_t atomic;
  bool sequential;
  bool waits;
};

BELAY_ENTRY void MatmulInit(Call call, MatmulJob& job);
BELAY_ENTRY bool MatmulIterate(Call call, MatmulJob& job, bool accumulate, bool waits);
BELAY_ENTRY void MatmulTake(Call call, MatmulJob& job, const MatmulOutput& output);
BELAY_ENTRY void MatmulIterateAll(Call call, MatmulJob& job, const MatmulOutput& output);
BELAY_ENTRY void MatmulWait(Call call);

}  // namespace belay
