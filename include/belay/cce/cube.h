// The cube's part of the C API on A2 and A3. A pointer into L1, L0, BT or FB holds the address that the chip would use.
#pragma once

#include "belay/cce/builtins.h"
#include "belay/isa/cube.h"
#include "belay/isa/cube_bursts.h"
#include "belay/isa/image.h"
#include "belay/isa/system.h"

union asc_fill_value_config {
  uint64_t config = 0;
  struct {
    uint64_t repeat : 15, reserved1 : 1, blk_num : 15, reserved2 : 1, dst_gap : 15, reserved3 : 17;
  };
};

union asc_load3d_v2_config {
  uint64_t config = 0x10000;
  struct {
    uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1, reserved2 : 39;
  };
};

union asc_l13d_fmatrix_config {
  uint64_t config = 0;
  struct {
    uint16_t l1_height, l1_width;
    uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
  };
};

namespace belay::cce {

constexpr Call CubeCall(const char* name) { return {name, Dialect::kIntrinsic}; }

// The vendor passes int4 matrices as void*.
template <typename T>
inline constexpr Type kElement = kTypeOf<std::conditional_t<std::is_void_v<T>, Int4, T>>;

// A bare address, whose buffer is not known.
class Place {
 public:
  BELAY_API Place(Call call, Space space, Type type, const void* pointer)
      : local_{static_cast<uint32_t>(BitsOf(pointer)), 0, UINT32_MAX, space, type} {
    Uses<CoreKind::kCube>();
    if (BitsOf(pointer) > UINT32_MAX) Refuse(call, "needs a pointer into the cube's memories, and has another");
  }
  BELAY_API operator const Local&() const { return local_; }
  BELAY_API operator End() const { return {&local_, nullptr, local_.type}; }

 private:
  Local local_;
};

BELAY_API void SetImage(Call call, bool right, const asc_l13d_fmatrix_config& shape) {
  SetImageShape(call, right, shape.l1_height, shape.l1_width, &shape.padding_left_size);
}

}  // namespace belay::cce

#define BELAY_CALL belay::cce::CubeCall(__func__)
#define BELAY_IN(space, type, pointer) belay::cce::Place(BELAY_CALL, belay::Space::space, type, pointer)
#define BELAY_TYPED(space, T, pointer) BELAY_IN(space, belay::cce::kElement<T>, pointer)
#define BELAY_BYTES(space, pointer) BELAY_IN(space, belay::Type::kUint8, pointer)
#define BELAY_SYNC_TWIN(name)                      \
  template <typename... Args>                      \
  BELAY_API void name##_sync(Args... args) {       \
    name(args...);                                 \
    belay::Barrier(BELAY_CALL, belay::Pipe::kAll); \
  }

BELAY_API void asc_copy_gm2l1(void* dst, const void* src, uint32_t bytes) {
  belay::CopyElements(BELAY_CALL, BELAY_BYTES(kL1, dst), {nullptr, src, belay::Type::kUint8}, bytes);
}
BELAY_API void asc_copy_gm2l1(void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t src_gap,
                              uint16_t dst_gap) {
  belay::CopyBlocks(BELAY_CALL, BELAY_BYTES(kL1, dst), {nullptr, src, belay::Type::kUint8},
                    {bursts, length, src_gap, dst_gap});
}
BELAY_API void asc_copy_l12gm(void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t src_gap,
                              uint16_t dst_gap) {
  belay::CopyBlocks(BELAY_CALL, {nullptr, dst, belay::Type::kUint8}, BELAY_BYTES(kL1, src),
                    {bursts, length, src_gap, dst_gap});
}
#define BELAY_PADDING_MODE(name, Copy, bytes)                                                            \
  BELAY_API void name(void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t src_gap,    \
                      uint16_t dst_gap) {                                                                \
    belay::Copy(BELAY_CALL, BELAY_BYTES(kL1, dst), src, {bursts, length, src_gap, dst_gap}, bytes);      \
  }                                                                                                      \
  BELAY_API void name(void* dst, const void* src, uint32_t size) { name(dst, src, 1, size / 32, 0, 0); } \
  BELAY_SYNC_TWIN(name)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad1, CopyAndPadBlocks, 1)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad2, CopyAndPadBlocks, 2)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad3, CopyAndPadBlocks, 4)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad4, CopyAndPadBlocks, 8)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad5, CopyAndPadBlocks, 16)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad6, CopyBlockStarts, 4)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad7, CopyBlockStarts, 8)
BELAY_PADDING_MODE(asc_copy_gm2l1_pad8, CopyBlockStarts, 16)

template <typename Sum, typename T>
BELAY_API void asc_copy_l12l0c(Sum* dst, T* src, uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap) {
  static_assert(std::is_class_v<Sum> ? sizeof(Sum) == 2 && (std::is_same_v<T, Sum> || std::is_same_v<T, float>)
                                     : sizeof(Sum) == 4 && std::is_same_v<T, Sum>,
                "the types are half, bfloat16_t or of 32 bits, and the same unless floats are narrowed");
  belay::CopyToSums(BELAY_CALL, BELAY_TYPED(kL0c, Sum, dst), BELAY_TYPED(kL1, T, src),
                    {bursts, length, src_gap, dst_gap});
}
template <typename T>
BELAY_API void asc_copy_gm2l1_nd2nz(T* dst, const T* src, uint16_t matrices, uint16_t rows, uint16_t columns,
                                    uint16_t src_matrix_stride, uint16_t src_row_stride, uint16_t dst_strip_stride,
                                    uint16_t dst_row_stride, uint16_t dst_matrix_stride) {
  belay::CopyNdToNz(BELAY_CALL, BELAY_TYPED(kL1, T, dst), {nullptr, src, belay::kTypeOf<T>},
                    {matrices, rows, columns, src_matrix_stride, src_row_stride, dst_matrix_stride, dst_row_stride,
                     dst_strip_stride});
}

// With `converts`, halves become floats. As in DataCopy, BT counts 64-byte units and FB 128-byte ones.
template <typename T>
BELAY_API void asc_copy_l12bt(uint64_t dst, const T* src, uint16_t converts, uint16_t bursts, uint16_t length,
                              uint16_t src_gap, uint16_t dst_gap) {
  belay::CopyBlocks(BELAY_CALL, BELAY_IN(kBias, belay::Type::kFloat, reinterpret_cast<void*>(dst)),
                    BELAY_IN(kL1, converts != 0 ? belay::Type::kHalf : belay::Type::kFloat, src),
                    {bursts, length, src_gap, dst_gap});
}
BELAY_API void asc_copy_l12bt(uint64_t dst, const void* src, uint32_t bytes) {
  belay::CopyElements(BELAY_CALL, BELAY_BYTES(kBias, reinterpret_cast<void*>(dst)), BELAY_BYTES(kL1, src), bytes);
}
BELAY_API void asc_copy_l12fb(void* dst, const void* src, uint32_t bytes) {
  belay::CopyElements(BELAY_CALL, BELAY_BYTES(kFixpipe, dst), BELAY_BYTES(kL1, src), bytes);
}
BELAY_API void asc_copy_l12fb(void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t src_gap,
                              uint16_t dst_gap) {
  belay::CopyBlocks(BELAY_CALL, BELAY_BYTES(kFixpipe, dst), BELAY_BYTES(kL1, src), {bursts, length, src_gap, dst_gap});
}

#define BELAY_LOAD_FROM_GM(name, space)                                                                         \
  template <typename T>                                                                                         \
  BELAY_API void name(T* dst, T* src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap) { \
    belay::LoadFractalRun(BELAY_CALL, BELAY_TYPED(space, T, dst), {nullptr, src, belay::cce::kElement<T>},      \
                          {start, repeats, src_stride, dst_gap, false, belay::FractalRun::Turn::kNone, 0});     \
  }
BELAY_LOAD_FROM_GM(asc_copy_gm2l0a, kL0a)
BELAY_LOAD_FROM_GM(asc_copy_gm2l0b, kL0b)
// A typed pair of pointers chooses fractals; the form with bursts takes void*.
template <typename T, typename = std::enable_if_t<!std::is_void_v<T>>>
BELAY_API void asc_copy_gm2l1(T* dst, T* src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap) {
  belay::LoadFractalRun(BELAY_CALL, BELAY_TYPED(kL1, T, dst), {nullptr, src, belay::kTypeOf<T>},
                        {start, repeats, src_stride, dst_gap, false, belay::FractalRun::Turn::kNone, 0});
}

#define BELAY_LOAD_FROM_L1(name, space)                                                                               \
  template <typename T>                                                                                               \
  BELAY_API void name(T* dst, T* src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap) {       \
    belay::LoadFractalRun(BELAY_CALL, BELAY_TYPED(space, T, dst), BELAY_TYPED(kL1, T, src),                           \
                          {start, repeats, src_stride, dst_gap, false, belay::FractalRun::Turn::kNone, 0});           \
  }                                                                                                                   \
  template <typename T>                                                                                               \
  BELAY_API void name##_trans(T* dst, T* src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap, \
                              bool backwards, uint16_t fractal_gap) {                                                 \
    belay::LoadFractalRun(                                                                                            \
        BELAY_CALL, BELAY_TYPED(space, T, dst), BELAY_TYPED(kL1, T, src),                                             \
        {start, repeats, src_stride, dst_gap, backwards, belay::FractalRun::Turn::kSquares, fractal_gap});            \
  }                                                                                                                   \
  template <typename T>                                                                                               \
  BELAY_API void name(T* dst, T* src, uint16_t columns, uint16_t rows, uint16_t column, uint16_t row,                 \
                      uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,     \
                      uint8_t dilation_h, bool wide_filter, bool tall_filter, bool transposes, bool right,            \
                      uint16_t channels) {                                                                            \
    belay::LoadPatches(BELAY_CALL, BELAY_TYPED(space, T, dst), BELAY_TYPED(kL1, T, src),                              \
                       {{0, 0, 0, filter_h + 256U * tall_filter, stride_h, dilation_h},                               \
                        {0, 0, 0, filter_w + 256U * wide_filter, stride_w, dilation_w},                               \
                        channels,                                                                                     \
                        row,                                                                                          \
                        column,                                                                                       \
                        rows,                                                                                         \
                        columns,                                                                                      \
                        transposes,                                                                                   \
                        right});                                                                                      \
  }
BELAY_LOAD_FROM_L1(asc_copy_l12l0a, kL0a)
BELAY_LOAD_FROM_L1(asc_copy_l12l0b, kL0b)

BELAY_API void asc_copy_l12l0b_sparse(int8_t* dst, int8_t* src, const void* index, uint16_t start, uint8_t repeats) {
  belay::LoadSparse(BELAY_CALL, BELAY_TYPED(kL0b, int8_t, dst), BELAY_TYPED(kL1, int8_t, src), BELAY_BYTES(kL1, index),
                    start, repeats);
}

#define BELAY_FILL(name, space)                                                                                  \
  template <typename Value>                                                                                      \
  BELAY_API void name(void* dst, Value value, const asc_fill_value_config& config) {                             \
    static_assert(sizeof value == 2 || std::is_integral_v<Value>, "the value is half, bfloat16_t or uint32_t");  \
    belay::FillBlocks(BELAY_CALL, BELAY_TYPED(space, Value, dst), config.repeat, config.blk_num, config.dst_gap, \
                      belay::BitsOf(value));                                                                     \
  }
BELAY_FILL(asc_fill_l1, kL1)
BELAY_FILL(asc_fill_l0a, kL0a)
BELAY_FILL(asc_fill_l0b, kL0b)

// With `from_bias`, the high half of `c` is the bias's address in BT.
#define BELAY_MMAD(Input, pads_k, sparse)                                                                        \
  const belay::Local bias = BELAY_TYPED(kBias, Sum, reinterpret_cast<void*>(belay::BitsOf(c) >> 32));            \
  using Start = belay::MmadOrder::Start;                                                                         \
  belay::MultiplyFractals(                                                                                       \
      BELAY_CALL, BELAY_TYPED(kL0c, Sum, from_bias ? reinterpret_cast<Sum*>(belay::BitsOf(c) & UINT32_MAX) : c), \
      BELAY_TYPED(kL0a, Input, a), BELAY_TYPED(kL0b, Input, b), from_bias ? &bias : nullptr,                     \
      {m, n, k,                                                                                                  \
       from_zero   ? Start::kZero                                                                                \
       : from_bias ? Start::kBias                                                                                \
                   : Start::kSums,                                                                               \
       unit_flag, pads_k, sparse})

template <typename Sum, typename T>
BELAY_API void asc_mmad(Sum* c, T* a, T* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool pads_k,
                        bool from_bias, bool from_zero) {
  BELAY_MMAD(T, pads_k, false);
}
template <typename Sum>
BELAY_API void asc_mmad_s4(Sum* c, void* a, void* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool pads_k,
                           bool from_bias, bool from_zero) {
  BELAY_MMAD(void, pads_k, false);
}
template <typename Sum>
BELAY_API void asc_mmad_sparse(Sum* c, int8_t* a, int8_t* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                               bool from_bias, bool from_zero) {
  BELAY_MMAD(int8_t, false, true);
}
#define BELAY_MMAD_WITH_OFFSETS(name)                                                                                  \
  template <typename Sum, typename T>                                                                                  \
  BELAY_API void name(Sum* c, T* a, T* b, uint16_t m, uint16_t k, uint16_t n, uint8_t /*reserved*/,                    \
                      uint8_t /*weight_offset*/, uint8_t unit_flag, bool pads_k, bool offsets_weights, bool from_bias, \
                      bool from_zero) {                                                                                \
    if (offsets_weights) belay::Lack(BELAY_CALL, "with is_weight_offset");                                             \
    name(c, a, b, m, k, n, unit_flag, pads_k, from_bias, from_zero);                                                   \
  }
BELAY_MMAD_WITH_OFFSETS(asc_mmad)
BELAY_MMAD_WITH_OFFSETS(asc_mmad_s4)

#define BELAY_WRITE_OUT(name, destination)                                                                         \
  template <typename T, typename Sum>                                                                              \
  BELAY_API void name(T* dst, Sum* src, uint16_t columns, uint16_t rows, uint32_t dst_stride, uint16_t src_stride, \
                      uint8_t unit_flag, uint64_t mode, uint8_t relu, bool splits_channels, bool to_nd) {          \
    belay::WriteSums(BELAY_CALL, destination, BELAY_TYPED(kL0c, Sum, src),                                         \
                     {rows, columns, src_stride, dst_stride, mode, relu, unit_flag, to_nd, splits_channels},       \
                     belay::FixpipeRegistersOf(BELAY_CALL));                                                       \
  }
BELAY_WRITE_OUT(asc_copy_l0c2gm, (belay::End{nullptr, dst, belay::kTypeOf<T>}))
BELAY_WRITE_OUT(asc_copy_l0c2l1, BELAY_TYPED(kL1, T, dst))

BELAY_API void asc_set_l0c_copy_params(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride) {
  belay::FixpipeRegistersOf(BELAY_CALL).batch = {matrices, src_stride, dst_stride};
}
BELAY_API void asc_set_l0c_copy_prequant(uint64_t word) { belay::FixpipeRegistersOf(BELAY_CALL).scale = word; }

// For write-outs whose `relu` is 2.
BELAY_API void asc_set_l0c2gm_lrelu_alpha(float slope) { belay::SystemRegistersOf(BELAY_CALL).fixpipe_slope = slope; }

// The addresses are in FB, in units of 128 bytes.
BELAY_API void asc_set_l0c2gm_config(uint64_t relu, uint64_t scales, bool clears_unit_flags) {
  belay::SystemRegisters& held = belay::SystemRegistersOf(BELAY_CALL);
  held.fixpipe_relu = relu & 255, held.fixpipe_unit_flag = clears_unit_flags;
  belay::FixpipeRegistersOf(BELAY_CALL).scales =
      BELAY_TYPED(kFixpipe, uint64_t, reinterpret_cast<void*>(scales % 256 * 128));
  if (clears_unit_flags) belay::ClearUnitFlags(BELAY_CALL);
}
BELAY_API uint64_t asc_get_l0c2gm_relu() { return belay::SystemRegistersOf(BELAY_CALL).fixpipe_relu; }
BELAY_API uint64_t asc_get_l0c2gm_prequant() { return belay::FixpipeRegistersOf(BELAY_CALL).scales.address / 128; }
BELAY_API uint64_t asc_get_l0c2gm_unitflag() { return belay::SystemRegistersOf(BELAY_CALL).fixpipe_unit_flag; }

// The image and what happens to it come from SetAippFunctions.
template <typename T>
BELAY_API void asc_load_image_to_cbuf(T* dst, uint16_t width, uint16_t height, uint16_t x, uint16_t y,
                                      uint16_t source_width, uint8_t top, uint8_t bottom, uint16_t left,
                                      uint16_t right) {
  belay::LoadImage(BELAY_CALL, BELAY_TYPED(kL1, T, dst), {y, height, top, bottom}, {x, width, left, right},
                   source_width);
}

BELAY_API void asc_set_l13d_fmatrix(const asc_l13d_fmatrix_config& shape) {
  belay::cce::SetImage(BELAY_CALL, false, shape);
}
BELAY_API void asc_set_l13d_fmatrix_b(const asc_l13d_fmatrix_config& shape) {
  belay::cce::SetImage(BELAY_CALL, true, shape);
}
// A 64-bit value stands for one byte.
template <typename T>
BELAY_API void asc_set_l13d_padding(T value) {
  belay::SetImagePadding(BELAY_CALL, sizeof(T) == 8 ? belay::BitsOf(value) % 256 * 0x101 : belay::BitsOf(value));
}
BELAY_API void asc_set_l13d_rpt(const asc_load3d_v2_config& config) {
  belay::SetImageRepeat(BELAY_CALL, config.rpt_stride, config.rpt_time, config.rpt_mode);
}
BELAY_API void asc_set_l13d_size(uint64_t bytes) { belay::SetImageBoundary(BELAY_CALL, bytes); }

BELAY_API void asc_enable_hf32() { belay::EnableHf32(BELAY_CALL, true); }
BELAY_API void asc_set_fp32_mode() { belay::EnableHf32(BELAY_CALL, false); }
BELAY_API void asc_enable_hf32_trans(uint32_t to_zero) {
  belay::SetHf32Ties(BELAY_CALL, to_zero != 0 ? belay::Rounding::kTruncate : belay::Rounding::kEven);
}
// The order in which one Mmad works through its fractals changes no value.
BELAY_API void asc_set_mmad_direction_m() {}
BELAY_API void asc_set_mmad_direction_n() {}

BELAY_SYNC_TWIN(asc_copy_gm2l1)
BELAY_SYNC_TWIN(asc_copy_gm2l1_nd2nz)
BELAY_SYNC_TWIN(asc_copy_l12gm)
BELAY_SYNC_TWIN(asc_copy_l12l0c)
BELAY_SYNC_TWIN(asc_copy_l12bt)
BELAY_SYNC_TWIN(asc_copy_l12fb)
BELAY_SYNC_TWIN(asc_copy_gm2l0a)
BELAY_SYNC_TWIN(asc_copy_gm2l0b)
BELAY_SYNC_TWIN(asc_copy_l12l0a)
BELAY_SYNC_TWIN(asc_copy_l12l0b)
BELAY_SYNC_TWIN(asc_copy_l12l0a_trans)
BELAY_SYNC_TWIN(asc_copy_l12l0b_trans)
BELAY_SYNC_TWIN(asc_copy_l12l0b_sparse)
BELAY_SYNC_TWIN(asc_fill_l1)
BELAY_SYNC_TWIN(asc_fill_l0a)
BELAY_SYNC_TWIN(asc_fill_l0b)
BELAY_SYNC_TWIN(asc_load_image_to_cbuf)
BELAY_SYNC_TWIN(asc_mmad)
BELAY_SYNC_TWIN(asc_mmad_s4)
BELAY_SYNC_TWIN(asc_mmad_sparse)
BELAY_SYNC_TWIN(asc_copy_l0c2gm)
BELAY_SYNC_TWIN(asc_copy_l0c2l1)

#undef BELAY_CALL
#undef BELAY_IN
#undef BELAY_TYPED
#undef BELAY_BYTES
#undef BELAY_LOAD_FROM_GM
#undef BELAY_LOAD_FROM_L1
#undef BELAY_PADDING_MODE
#undef BELAY_FILL
#undef BELAY_MMAD
#undef BELAY_MMAD_WITH_OFFSETS
#undef BELAY_WRITE_OUT
#undef BELAY_SYNC_TWIN
