// The 950's vector registers, as far as loads, stores and fills. Arithmetic on them is not in belay.
#pragma once

#include "belay/pto/tile.h"

#define __VEC_SCOPE__
constexpr uint32_t CCE_VL = 256;

namespace belay::tiles {
enum class LoadOrder : uint8_t { kPlain };
enum class StoreOrder : uint8_t { kPlain };
enum class Unmasked : uint8_t { kZeroed };
enum class Hazard : uint8_t { kAny };
}  // namespace belay::tiles

constexpr belay::tiles::LoadOrder NORM = {};
constexpr belay::tiles::StoreOrder NORM_B8 = {}, NORM_B16 = {}, NORM_B32 = {};
constexpr belay::tiles::Unmasked MODE_ZEROING = {};
constexpr belay::tiles::Hazard VST_VLD = {}, VLD_VST = {}, VST_VST = {}, VV_ALL = {};

namespace pto {

// The machine holds a register's bytes, under the address of this object.
template <typename T>
struct RegTensor {};
struct UnalignReg {};
struct MaskReg {
  uint32_t leading_bytes;
};

// Takes a register's worth from `count`.
template <typename T>
MaskReg CreatePredicate(uint32_t& count) {
  const uint32_t lanes = count < CCE_VL / sizeof(T) ? count : CCE_VL / sizeof(T);
  count -= lanes;
  return {static_cast<uint32_t>(lanes * sizeof(T))};
}

template <typename T>
BELAY_API void vdup(RegTensor<T>& dst, std::common_type_t<T> value, MaskReg mask, belay::tiles::Unmasked /*rest*/) {
  belay::FillRegister(belay::tiles::Named("vdup"), &dst, mask.leading_bytes, belay::kTypeOf<T>, belay::BitsOf(value));
}

template <typename T>
BELAY_API void vlds(RegTensor<T>& dst, const T* src, int32_t offset, belay::tiles::LoadOrder /*order*/) {
  belay::MoveRegister(belay::tiles::Named("vlds"), &dst, false, belay::tiles::AddressOf(src + offset), CCE_VL,
                      BLOCK_BYTE_SIZE);
}

// The first only primes the second, which loads from any address.
BELAY_API void vldas(UnalignReg& /*primed*/, const void* /*src*/) {}
template <typename T>
BELAY_API void vldus(RegTensor<T>& dst, UnalignReg& /*primed*/, const T* src) {
  belay::MoveRegister(belay::tiles::Named("vldus"), &dst, false, belay::tiles::AddressOf(src), CCE_VL, sizeof(T));
}

template <typename T>
BELAY_API void vsts(RegTensor<T>& src, T* dst, int32_t offset, belay::tiles::StoreOrder /*order*/, MaskReg mask) {
  belay::MoveRegister(belay::tiles::Named("vsts"), &src, true, belay::tiles::AddressOf(dst + offset),
                      mask.leading_bytes, BLOCK_BYTE_SIZE);
}

}  // namespace pto

BELAY_API void mem_bar(belay::tiles::Hazard /*hazard*/) {
  belay::Barrier(belay::tiles::Named("mem_bar"), belay::Pipe::kV);
}
