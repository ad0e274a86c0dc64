// The compiler's intrinsics that PTO programs call for what no tile instruction does.
#pragma once

#include "belay/cce/vector.h"
#include "belay/isa/cube.h"
#include "belay/pto/tile.h"

// Lengths and gaps count 32-byte blocks. The third argument matters only where it chooses a vector core.
#define BELAY_COPY(name, to, from, kind)                                                                    \
  BELAY_API void name(const void* dst, const void* src, uint8_t sub_block, uint16_t count, uint16_t length, \
                      uint16_t src_gap, uint16_t dst_gap) {                                                 \
    belay::Uses<belay::CoreKind::kind>();                                                                   \
    belay::CopyRaw(belay::tiles::Named(#name), dst, src,                                                    \
                   {belay::Space::to, belay::Space::from, count, 32U * length, 32U * (length + dst_gap),    \
                    32U * (length + src_gap), sub_block});                                                  \
  }
BELAY_COPY(copy_gm_to_ubuf, kUb, kGm, kVector)
BELAY_COPY(copy_ubuf_to_gm, kGm, kUb, kVector)
BELAY_COPY(copy_ubuf_to_ubuf, kUb, kUb, kVector)
BELAY_COPY(copy_ubuf_to_cbuf, kL1, kUb, kVector)
BELAY_COPY(copy_cbuf_to_ubuf, kUb, kL1, kCube)
BELAY_COPY(copy_cbuf_to_gm, kGm, kL1, kCube)
#undef BELAY_COPY

// These two count bytes, and their strides run from start to start.
BELAY_API void copy_ubuf_to_gm_align_v2(const void* dst, const void* src, uint8_t /*stream*/, uint32_t count,
                                        uint32_t bytes, uint8_t /*cache hint*/, uint64_t dst_stride,
                                        uint32_t src_stride) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::CopyRaw(belay::tiles::Named("copy_ubuf_to_gm_align_v2"), dst, src,
                 {belay::Space::kGm, belay::Space::kUb, count, bytes, dst_stride, src_stride});
}

BELAY_API void copy_gm_to_cbuf_align_v2(const void* dst, const void* src, uint8_t /*stream*/, uint32_t count,
                                        uint32_t bytes, uint8_t left_pad, uint8_t right_pad, bool /*pad source*/,
                                        uint8_t /*cache hint*/, uint64_t src_stride, uint32_t dst_stride) {
  constexpr belay::Call kCall = belay::tiles::Named("copy_gm_to_cbuf_align_v2");
  belay::Uses<belay::CoreKind::kCube>();
  if (left_pad != 0 || right_pad != 0) belay::Lack(kCall, "with padding");
  belay::CopyRaw(kCall, dst, src, {belay::Space::kL1, belay::Space::kGm, count, bytes, dst_stride, src_stride});
}

template <typename T, typename Value>
BELAY_API void create_cbuf_matrix(T* dst, int64_t repeat_config, Value value) {
  belay::Uses<belay::CoreKind::kCube>();
  belay::FillL1(belay::tiles::Named("create_cbuf_matrix"), dst, repeat_config, belay::kTypeOf<T>, belay::BitsOf(value));
}

// These copy boxes of 16 by 2 scales. Each step of x is a line of boxes, and each step of y a box along it.
#define BELAY_LOAD_SCALES(name, to)                                                                                    \
  BELAY_API void name(uint64_t dst, const void* src, uint16_t x, uint16_t y, uint8_t x_steps, uint8_t y_steps,         \
                      uint16_t src_stride, uint16_t dst_stride) {                                                      \
    belay::Uses<belay::CoreKind::kCube>();                                                                             \
    belay::CopyRaw(belay::tiles::Named(#name), reinterpret_cast<void*>(dst),                                           \
                   static_cast<const char*>(src) + 32 * (x * src_stride + y),                                          \
                   {belay::Space::to, belay::Space::kL1, x_steps, 32U * y_steps, 32U * dst_stride, 32U * src_stride}); \
  }
BELAY_LOAD_SCALES(load_cbuf_to_ca_mx, kL0aScale)
BELAY_LOAD_SCALES(load_cbuf_to_cb_mx, kL0bScale)
#undef BELAY_LOAD_SCALES

template <typename A, typename B>
BELAY_API void mad_mx(float* c, A* a, B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool no_gemv,
                      bool from_bias, bool from_zero) {
  constexpr int kMost = 4096;
  constexpr belay::Call kCall = belay::tiles::Named("mad_mx");
  belay::Uses<belay::CoreKind::kCube>();
  if ((m == 1 && !no_gemv) || (from_bias && !from_zero)) belay::Lack(kCall, "of a single row or with a bias");
  const auto view = [](const auto& format, uint32_t address, uint32_t rows, uint32_t columns) {
    return belay::TileView{&format, address, rows, columns, false};
  };
  using belay::tiles::AddressOf;
  const belay::TileView sums = view(pto::TileAcc<float, kMost, kMost>::Format(), AddressOf(c), m, n);
  belay::MultiplyTiles(
      kCall, {sums, view(pto::TileLeft<A, kMost, kMost>::Format(), AddressOf(a), m, k),
              view(pto::TileRight<B, kMost, kMost>::Format(), AddressOf(b), k, n), from_zero ? belay::TileView() : sums,
              view(pto::TileLeftScale<uint8_t, kMost, kMost>::Format(), AddressOf(a) / 16, m, k),
              view(pto::TileRightScale<uint8_t, kMost, kMost>::Format(), AddressOf(b) / 16, k, n),
              static_cast<pto::AccPhase>(unit_flag), false});
}

// The word holds the number of matrices, and their strides in L0C and in GM, 16 bits apart.
BELAY_API void set_nd_para(uint64_t word) {
  belay::FixpipeRegistersOf(belay::tiles::Named("set_nd_para")).batch = {
      static_cast<uint16_t>(word), static_cast<uint16_t>(word >> 16), static_cast<uint16_t>(word >> 32)};
}

template <typename Result, typename Sum>
BELAY_API void copy_matrix_cc_to_gm(Result* dst, Sum* src, uint8_t /*stream*/, uint16_t columns, uint16_t rows,
                                    uint32_t dst_stride, uint16_t src_stride, uint8_t unit_flag, uint64_t mode,
                                    uint8_t relu, bool splits_channels, bool to_nd) {
  constexpr belay::Call kCall = belay::tiles::Named("copy_matrix_cc_to_gm");
  belay::Uses<belay::CoreKind::kCube>();
  belay::FixpipeRegisters registers = belay::FixpipeRegistersOf(kCall);
  registers.scales = {registers.scales.address, 0, UINT32_MAX, belay::Space::kFixpipe, belay::Type::kUint64};
  belay::WriteSums(kCall, {nullptr, dst, belay::kTypeOf<Result>},
                   {belay::tiles::AddressOf(src), 0, UINT32_MAX, belay::Space::kL0c, belay::kTypeOf<Sum>},
                   {rows, columns, src_stride, dst_stride, mode, relu, unit_flag, to_nd, splits_channels}, registers);
}
