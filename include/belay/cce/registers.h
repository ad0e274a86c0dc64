// The compiler's raw intrinsics for special registers, and the vector instructions that take operands from them.
#pragma once

#include "belay/cce/vector_forms.h"
#include "belay/isa/system.h"

enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

namespace belay::cce {

template <typename T>
BELAY_API void SetBlockAddresses(Call call, ub_addr8_t index, const T* addresses) {
  SystemRegisters& registers = SystemRegistersOf(call);
  for (int i = 0; i < 8; ++i) registers.block_addresses[index][i] = BitsOf(addresses[i]);
  registers.block_addresses_set |= 1 << index;
}

// A pattern of 0 takes its bits from the tensor. GatherMask ends counter mode, but these leave it.
template <typename T>
BELAY_API void Compress(Call call, T* dst, const Pointed& src, const Pointed& bits, uint8_t pattern, uint32_t lanes,
                        uint32_t repeats) {
  const uint64_t modes = ControlRegister(call);
  CompressVector(call, Pointed(dst), src, pattern == 0 ? bits : Strided{nullptr, 0, 0, pattern}, lanes, repeats);
  SetControlRegister(call, modes);
}

template <typename T>
BELAY_API void Merge(Call call, T* dst, T* const* lists, const uint16_t (&lengths)[4], uint32_t valid_bits,
                     uint32_t repeats, bool stop_when_exhausted) {
  const Pointed at[] = {lists[0], lists[1], lists[2], lists[3]};
  MergeSorted(call, Pointed(dst),
              {{at[0].local(), at[1].local(), at[2].local(), at[3].local()},
               lengths,
               valid_bits,
               repeats,
               stop_when_exhausted});
}

}  // namespace belay::cce

#define BELAY_CALL belay::Intrinsic(__func__)

BELAY_API int64_t get_ctrl() { return belay::ControlRegister(BELAY_CALL); }
BELAY_API void set_ctrl(uint64_t bits) { belay::SetControlRegister(BELAY_CALL, bits); }
constexpr uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~(uint64_t{1} << (index & 63)); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t{1} << (index & 63); }

template <typename T>
BELAY_API void set_va_reg_sb(ub_addr8_t index, const T* addresses) {
  belay::cce::SetBlockAddresses(BELAY_CALL, index, addresses);
}

// Each list of sixteen blocks is in the named register and the next.
#define BELAY_TRANSPOSE_BLOCKS(name, type)                                                                          \
  BELAY_API void name(ub_addr8_t dst, ub_addr8_t src, uint8_t repeats, uint16_t dst_stride, uint16_t src_stride,    \
                      bool dst_high_half = false, bool src_high_half = false) {                                     \
    const belay::Call call = belay::Intrinsic(#name);                                                               \
    belay::Uses<belay::CoreKind::kVector>();                                                                        \
    belay::TransposeBlocks(call, belay::WithRegisteredBlocks(                                                       \
                                     call, {{}, {}, repeats, dst_stride, src_stride, dst_high_half, src_high_half}, \
                                     dst, src, belay::Type::type));                                                 \
  }
BELAY_TRANSPOSE_BLOCKS(scatter_vnchwconv_b8, kUint8)
BELAY_TRANSPOSE_BLOCKS(scatter_vnchwconv_b16, kUint16)
BELAY_TRANSPOSE_BLOCKS(scatter_vnchwconv_b32, kUint32)

template <typename T>
BELAY_API void vreducev2(T* dst, T* src, T* bits, uint16_t repeats, uint8_t src_block, uint8_t pattern,
                         uint16_t src_repeat, uint8_t bits_repeat) {
  belay::cce::Compress(BELAY_CALL, dst, {src, src_block, src_repeat}, {bits, 1, bits_repeat}, pattern,
                       belay::CompressedLanes(BELAY_CALL, belay::kTypeOf<T>), repeats);
}

// Each length takes 16 bits. The configuration has the repeats, then four bits for the lists in use, then whether to
// stop when one runs out.
template <typename T>
BELAY_API void vmrgsort4(T* dst, T* const* lists, uint64_t lengths, uint64_t config) {
  belay::cce::Merge(BELAY_CALL, dst, lists,
                    {uint16_t(lengths), uint16_t(lengths >> 16), uint16_t(lengths >> 32), uint16_t(lengths >> 48)},
                    config >> 8 & 15, config & 255, (config >> 12 & 1) != 0);
}
template <typename T>
BELAY_API void vmrgsort4(T* dst, T* const* lists, uint8_t repeats, uint16_t length0, uint16_t length1, uint16_t length2,
                         uint16_t length3, bool stop_when_exhausted, uint8_t valid_bits) {
  belay::cce::Merge(BELAY_CALL, dst, lists, {length0, length1, length2, length3}, valid_bits, repeats,
                    stop_when_exhausted);
}

#undef BELAY_CALL
