// Entry points for the cube core's instructions.
#pragma once

#include "belay/isa/copy.h"

// What happens to sums as they leave L0C. A leading V means one scale for each column.
// clang-format off
enum QuantMode_t {
  NoQuant = 0, F322F16 = 1, VREQ8 = 8, REQ8 = 9, VDEQF16 = 10, DEQF16 = 11, F322BF16 = 16, VQF322B8_PRE = 23,
  QF322B8_PRE = 24,
  // The 950's.
  VQF322HIF8_PRE = 32, QF322HIF8_PRE, VQF322HIF8_PRE_HYBRID, QF322HIF8_PRE_HYBRID, VQF322FP8_PRE, QF322FP8_PRE,
  VQF322F32_PRE, QF322F32_PRE, VQF322F16_PRE, QF322F16_PRE, VQF322BF16_PRE, QF322BF16_PRE, VQS322BF16_PRE,
  QS322BF16_PRE,
};
// clang-format on

namespace belay {

// The source is counted in fractals, or in squares if it is transposed; the destination always in fractals.
struct FractalRun {
  enum class Turn : uint8_t { kNone, kFractals, kSquares };

  uint32_t start;
  uint32_t repeats;
  uint32_t src_stride;
  uint32_t dst_gap;
  bool backwards;
  Turn turn;
  uint32_t dst_fractal_gap;  // between the fractals of one square
};

BELAY_ENTRY void LoadFractalRun(Call call, const Local& dst, const End& src, const FractalRun& run);
BELAY_ENTRY void LoadSparse(Call call, const Local& dst, const Local& src, const Local& index, uint32_t start,
                            uint32_t repeats);
// Blocks are 32 bytes in L1 and 512 in L0.
BELAY_ENTRY void FillBlocks(Call call, const Local& dst, uint32_t repeats, uint32_t blocks, uint32_t gap,
                            uint64_t bits);

// The bursts leave UB for a place in GM, from which `shape` takes them to L1. Their length and gap there are in bytes.
BELAY_ENTRY void CopyBytesToL1(Call call, const Local& dst, const Local& src, const Bursts& bursts,
                               const FractalCopy& shape);

// One dimension of a feature map, and of the filter that slides over it.
struct ImageAxis {
  uint32_t size = 0;
  uint32_t pad_before = 0;
  uint32_t pad_after = 0;
  uint32_t filter = 1;
  uint32_t stride = 1;
  uint32_t dilation = 1;

  constexpr uint32_t outputs() const {
    const uint32_t padded = pad_before + size + pad_after;
    const uint32_t span = dilation * (filter - 1) + 1;
    return padded < span ? 0 : (padded - span) / stride + 1;
  }
};

// A window of the matrix that has a row for each place of the filter. Sizes and padding come from the registers.
struct PatchWindow {
  ImageAxis down;
  ImageAxis across;
  uint32_t channels;
  uint32_t row, column, rows, columns;
  bool transposed;
  bool right_image;
};

// `padding` is left, right, top, bottom.
BELAY_ENTRY void SetImageShape(Call call, bool right, uint32_t height, uint32_t width, const uint8_t* padding);
BELAY_ENTRY void SetImagePadding(Call call, uint64_t bits);
BELAY_ENTRY void SetImageBoundary(Call call, uint32_t bytes);
BELAY_ENTRY void SetImageRepeat(Call call, uint32_t stride, uint32_t times, bool along_columns);
BELAY_ENTRY void LoadPatches(Call call, const Local& dst, const Local& src, const PatchWindow& window);

struct MmadOrder {
  enum class Start : uint8_t { kZero, kSums, kBias };

  uint32_t m, n, k;
  Start start;
  uint8_t unit_flag;
  bool pads_k_to_16;
  bool sparse;
};

// Without a `bias`, Start::kBias reads the start of BT.
BELAY_ENTRY void MultiplyFractals(Call call, const Local& c, const Local& a, const Local& b, const Local* bias,
                                  const MmadOrder& order);
BELAY_ENTRY void EnableHf32(Call call, bool enabled);
// How ties go: kEven, kAway, or kTruncate for towards zero.
BELAY_ENTRY void SetHf32Ties(Call call, Rounding ties);

// Several matrices in one write-out to ND. The source's stride counts fractals and the destination's elements.
struct FixpipeBatch {
  uint32_t matrices = 1;
  uint32_t src_stride = 0;
  uint32_t dst_stride = 0;
};

struct FixpipeOrder {
  uint32_t rows, columns;
  uint32_t src_stride;
  uint32_t dst_stride;
  uint64_t mode;  // a QuantMode_t
  uint8_t relu;
  uint8_t unit_flag;
  bool to_nd;
  bool splits_channels;
};

// The registers hold what a write-out does not carry itself.
struct FixpipeRegisters {
  FixpipeBatch batch;
  uint64_t scale = 0;
  Local scales;
};

BELAY_ENTRY FixpipeRegisters& FixpipeRegistersOf(Call call);
BELAY_ENTRY void ClearUnitFlags(Call call);
BELAY_ENTRY void WriteSums(Call call, const End& dst, const Local& src, const FixpipeOrder& order,
                           const FixpipeRegisters& registers);

}  // namespace belay
