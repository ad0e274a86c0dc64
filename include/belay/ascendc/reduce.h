// Reductions of pairs, blocks, repeats and whole tensors.
#pragma once

#include "belay/ascendc/mask.h"

namespace AscendC {

enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

// `kind` is a ReduceType, and `more` the parameters after the strides.
#define BELAY_GROUP_REDUCTION(name, Head, U, kind, group, order, ...)                                              \
  template <Head, bool kSetMask = true>                                                                            \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, __VA_ARGS__) {                         \
    static_assert(std::is_same_v<T, U>, "the destination's type must be the source's");                            \
    static_assert(belay::Group::group != belay::Group::kPair || kind == ReduceType::SUM, "pairs are only summed"); \
    belay::ReduceGroups({#name}, belay::Op(static_cast<int>(belay::Op::kReduceSum) + static_cast<int>(kind)),      \
                        belay::Group::group,                                                                       \
                        kind == ReduceType::SUM ? belay::Results::kValue : static_cast<belay::Results>(order),     \
                        mask.Over<kSetMask, T>(repeats), dst.local(), dst_stride,                                  \
                        {&src.local(), src_block_stride, src_repeat_stride, 0});                                   \
  }
#define BELAY_ANY_KIND ReduceType kKind, typename T, typename U
#define BELAY_STRIDES int32_t dst_stride, uint32_t src_block_stride, uint32_t src_repeat_stride
#define BELAY_MASK_FIRST belay::asc::Mask mask, int32_t repeats, BELAY_STRIDES
#define BELAY_REPEATS_FIRST int32_t repeats, belay::asc::Mask mask, BELAY_STRIDES
#define BELAY_ORDER ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX
#define BELAY_ONLY_VALUE ReduceOrder::ORDER_ONLY_VALUE
BELAY_GROUP_REDUCTION(ReducePairElem, BELAY_ANY_KIND, U, kKind, kPair, BELAY_ONLY_VALUE, BELAY_MASK_FIRST)
BELAY_GROUP_REDUCTION(ReduceDataBlock, BELAY_ANY_KIND, U, kKind, kBlock, BELAY_ONLY_VALUE, BELAY_MASK_FIRST)
BELAY_GROUP_REDUCTION(ReduceRepeat, BELAY_ANY_KIND, U, kKind, kRepeat, order, BELAY_MASK_FIRST, BELAY_ORDER)
// The older names, which most kernels still use.
BELAY_GROUP_REDUCTION(PairReduceSum, typename T, T, ReduceType::SUM, kPair, BELAY_ONLY_VALUE, BELAY_REPEATS_FIRST)
BELAY_GROUP_REDUCTION(BlockReduceSum, typename T, T, ReduceType::SUM, kBlock, BELAY_ONLY_VALUE, BELAY_REPEATS_FIRST)
BELAY_GROUP_REDUCTION(BlockReduceMax, typename T, T, ReduceType::MAX, kBlock, BELAY_ONLY_VALUE, BELAY_REPEATS_FIRST)
BELAY_GROUP_REDUCTION(BlockReduceMin, typename T, T, ReduceType::MIN, kBlock, BELAY_ONLY_VALUE, BELAY_REPEATS_FIRST)
BELAY_GROUP_REDUCTION(WholeReduceSum, typename T, T, ReduceType::SUM, kRepeat, BELAY_ONLY_VALUE, BELAY_MASK_FIRST)
BELAY_GROUP_REDUCTION(WholeReduceMax, typename T, T, ReduceType::MAX, kRepeat, order, BELAY_MASK_FIRST, BELAY_ORDER)
BELAY_GROUP_REDUCTION(WholeReduceMin, typename T, T, ReduceType::MIN, kRepeat, order, BELAY_MASK_FIRST, BELAY_ORDER)
BELAY_GROUP_REDUCTION(RepeatReduceSum, typename T, T, ReduceType::SUM, kRepeat, BELAY_ONLY_VALUE, int32_t repeats,
                      belay::asc::Mask mask, int32_t /*unused*/, uint32_t src_block_stride, int32_t dst_stride,
                      uint32_t src_repeat_stride)
#undef BELAY_ONLY_VALUE
#undef BELAY_ORDER
#undef BELAY_REPEATS_FIRST
#undef BELAY_MASK_FIRST
#undef BELAY_STRIDES
#undef BELAY_ANY_KIND
#undef BELAY_GROUP_REDUCTION

#define BELAY_WHOLE_REDUCTION(name, with_index, ...)                                                       \
  template <typename T, bool kSetMask = true>                                                              \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
                      int32_t count __VA_ARGS__) {                                                         \
    belay::ReduceVector({#name}, belay::Op::k##name, belay::asc::First<kSetMask>(count), dst.local(),      \
                        belay::asc::Dense(src), scratch.local(), with_index);                              \
  }                                                                                                        \
  template <typename T>                                                                                    \
  BELAY_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
                      belay::asc::Mask mask, int32_t repeats, uint32_t src_repeat_stride __VA_ARGS__) {    \
    belay::ReduceVector({#name}, belay::Op::k##name, mask.Over<true, T>(repeats), dst.local(),             \
                        {&src.local(), 1, src_repeat_stride, 0}, scratch.local(), with_index);             \
  }
BELAY_WHOLE_REDUCTION(ReduceSum, false, )
BELAY_WHOLE_REDUCTION(ReduceMax, with_index, , bool with_index = false)
BELAY_WHOLE_REDUCTION(ReduceMin, with_index, , bool with_index = false)
#undef BELAY_WHOLE_REDUCTION

#define BELAY_REDUCTION_REGISTERS(sum, extreme)                                                                  \
  template <typename T>                                                                                          \
  BELAY_API T sum() {                                                                                            \
    return belay::asc::FromBits<T>(belay::LastReduction({#sum}, belay::Op::kReduceSum, belay::kTypeOf<T>));      \
  }                                                                                                              \
  template <typename T>                                                                                          \
  BELAY_API void extreme(T& value) {                                                                             \
    value = belay::asc::FromBits<T>(belay::LastReduction({#extreme}, belay::Op::kReduceMax, belay::kTypeOf<T>)); \
  }                                                                                                              \
  template <typename T>                                                                                          \
  BELAY_API void extreme(T& value, T& index) {                                                                   \
    belay::Upkeep<belay::Costly::kExtremeIndex, T>::Require();                                                   \
    extreme(value);                                                                                              \
    index = belay::asc::FromBits<T>(belay::LastReduction({#extreme}, belay::Op::kArgMax, belay::kTypeOf<T>));    \
  }
BELAY_REDUCTION_REGISTERS(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)
BELAY_REDUCTION_REGISTERS(GetAccVal, GetReduceMaxMinCount)
#undef BELAY_REDUCTION_REGISTERS

}  // namespace AscendC
