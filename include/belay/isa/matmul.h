// Entry points behind the Matmul object.
#pragma once

#include "belay/isa/copy.h"
#include "belay/tiling/cube_tiling.h"

namespace belay {

enum class MatmulRole : uint8_t {
  kCube,        // the cube core makes the calls
  kClient,      // vector cores make them, and the cube core serves
  kDualMaster,  // both make them, and meet at each IterateAll
};

enum class Triangle : uint8_t { kWhole, kUpper, kLower };

enum class BatchLayout : uint8_t { kNone, kBsngd, kSbngd, kBngs1s2, kNormal };

// What DataCopyOut callbacks are told of a tile.
struct TileCopy {
  uint16_t cBurstNum = 0;
  uint16_t burstLen = 0;
  uint16_t srcStride = 0;
  uint32_t dstStride = 0;
  uint16_t oriNSize = 0;
  bool enUnitFlag = false;
  uint64_t quantScalar = 0;
  uint64_t cbufWorkspaceAddr = 0;
};

using CopyTileIn = void (*)(const Local& dst, const void* src, int row, int column, int rows, int columns,
                            uint64_t info, uint64_t data);
using CopyTileOut = void (*)(const void* dst, const Local& src, const TileCopy& copy, uint64_t info, uint64_t data);

struct MatmulOperandType {
  Type type;
  bool fractal;  // NZ
  bool may_transpose;
  BatchLayout layout;
  CopyTileIn copy_in;
};

// What the object's template arguments say.
struct MatmulTraits {
  MatmulOperandType a, b, bias, c;
  MatmulRole role;
  Triangle triangle;
  CopyTileOut copy_out;
  bool c_aligned_rows;
  bool c_in_l0c;
  bool splits_channels;
  bool shared;  // the vector cores of a group ask for one product together
  bool sparse;
  bool partial_output;
  bool bias_per_batch;
  bool relu;
  bool long_rows;
  // These change only the profile.
  bool loads_many;
  bool unit_flag;
  bool constant_tiling;
};

struct MatmulInput {
  enum class Form : uint8_t { kUnset, kGlobal, kLocal, kScalar };

  Form form = Form::kUnset;
  bool transposed = false;
  uint64_t bits = 0;  // an address in GM, or the scalar; for a tensor in UB, where it has been passed to
  Local local = {};
};

// Everything that the object's setters have said, and how far its iteration has come.
struct MatmulJob {
  const MatmulTraits* traits;
  TCubeTiling tiling = {};  // the setters change its shapes
  int32_t c_columns = 0;
  MatmulInput a = {}, b = {}, bias = {}, scales = {}, index = {};
  Rounding hf32 = Rounding::kNone;
  uint64_t callback_info = 0;
  uint64_t callback_data = 0;
  const void* workspace = nullptr;

  int32_t number = -1;  // among the core's objects, once it has a tiling
  uint32_t l0c_address = 0;
  uint32_t l0c_bytes = 0;
  int64_t next_step = 0;
  int64_t held_tile = -1;       // the tile that L0C holds
  bool runs_ahead = false;      // after an asynchronous Iterate, each GetTensorC takes the next tile
  bool awaits_peers = false;    // the cores that share the object have yet to meet after an IterateAll
  uint64_t workspace_used = 0;  // in elements

  // For the profile: what the vendor's library would have in L1, of A and of B.
  struct Staged {
    uint64_t panels[8];  // where each starts in GM
    uint32_t loads;
  };
  Staged staged[2] = {};
  uint32_t l0_turns = 0;
};

struct MatmulOutput {
  End to;
  uint8_t atomic;
  bool sequential;
  bool waits;
};

struct MatmulBatch {
  uint32_t loops;
  uint32_t a_matrices, b_matrices;
  uint32_t a_stride, b_stride;  // in elements; 0 for what the layout implies
  bool accumulates;
};

// Whether this core goes on from REGIST_MATMUL_OBJ; a cube core that only serves does not.
BELAY_ENTRY bool MatmulRegister(Call call, MatmulRole role);
// The fields of `fixed` that are not -1 override those of `given`. Either may be null.
BELAY_ENTRY void MatmulInit(Call call, MatmulJob& job, const TCubeTiling* given, const TCubeTiling* fixed);
// The sums go to `sums` if there is one.
BELAY_ENTRY bool MatmulIterate(Call call, MatmulJob& job, bool accumulate, bool waits, const Local* sums);
// Writes the next tile to each of the outputs.
BELAY_ENTRY void MatmulTake(Call call, MatmulJob& job, const MatmulOutput* outputs, int count);
// The same, to the workspace. Returns where.
BELAY_ENTRY const void* MatmulTakeInWorkspace(Call call, MatmulJob& job);
BELAY_ENTRY void MatmulIterateAll(Call call, MatmulJob& job, const MatmulOutput& output, bool computes);
BELAY_ENTRY void MatmulIterateBatch(Call call, MatmulJob& job, const MatmulOutput& output, const MatmulBatch& batch);
// The next `matrices` results in the workspace, which are also copied to `dst` if there is one.
BELAY_ENTRY const void* MatmulTakeBatch(Call call, MatmulJob& job, uint32_t matrices, const Local* dst);
BELAY_ENTRY void MatmulWait(Call call, MatmulJob& job);

}  // namespace belay
