// The compiler's intrinsics that PTO programs call for what no tile instruction does.
#pragma once

#include "belay/cce/copies.h"
#include "belay/cce/vector.h"
#include "belay/isa/cube.h"
#include "belay/pto/tile.h"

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
