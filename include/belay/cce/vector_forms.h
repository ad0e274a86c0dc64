// The shapes of the pointer-level vector calls, which the raw intrinsics and the C API share.
//
// A masked form takes its repeat count and strides after the operands, and uses the mask register. A counted form takes
// a count. `issue` is a call in terms of `call`, `extent`, the destination `d` and the sources `a` and `b`.
#pragma once

#include "belay/cce/builtins.h"
#include "belay/isa/copy.h"
#include "belay/isa/vector.h"

namespace belay::cce {

// A pointer into UB, with its strides. It must outlive the call that takes it.
class Pointed {
 public:
  template <typename T>
  BELAY_API Pointed(const T* pointer, uint32_t block_stride = 1, uint32_t repeat_stride = 8)
      : local_(AnywhereInUb(BitsOf(pointer), kTypeOf<std::conditional_t<std::is_void_v<T>, uint8_t, T>>)),
        block_stride_(block_stride),
        repeat_stride_(repeat_stride) {
    Uses<CoreKind::kVector>();
  }

  BELAY_API operator Strided() const { return {&local_, block_stride_, repeat_stride_, 0}; }
  BELAY_API operator const Local&() const { return local_; }
  BELAY_API operator End() const { return {&local_, nullptr, local_.type}; }
  BELAY_API const Local* local() const { return &local_; }

 private:
  Local local_;
  uint32_t block_stride_, repeat_stride_;
};

template <typename T>
inline constexpr uint32_t kBits = std::is_same_v<T, Int4> ? 4 : 8 * sizeof(T);

// The repeat stride of elements that lie side by side, in a call that also has `Other`.
template <typename T, typename Other>
inline constexpr uint32_t kDenseStride = kBits<T> < kBits<Other> ? 8 * kBits<T> / kBits<Other> : 8;

template <typename T>
BELAY_API Strided Value(std::common_type_t<T> value) {
  return {nullptr, 0, 0, BitsOf(value)};
}

// Compiles only if the sources have the destination's type.
template <typename T, typename U>
constexpr Op IfAlike(U /*source*/, Op op) {
  static_assert(std::is_same_v<T, U>, "the operands' types must agree");
  return op;
}

BELAY_API Extent Counted(uint32_t count) { return {Extent::Form::kCount, 1, count, 0}; }
BELAY_API Extent Masked(uint32_t repeats) { return {Extent::Form::kRegister, repeats, 0, 0}; }

BELAY_API void Choose(Call call, Selection selection, const Extent& extent, const Strided& dst, const Local* bits,
                      const Strided& chosen, const Strided& otherwise) {
  SelectVector(call, selection, extent, dst, bits, chosen, &otherwise);
}

}  // namespace belay::cce

#define BELAY_POINTER_CALL(name, covering, operands, issue) \
  {                                                         \
    using namespace belay;                                  \
    using namespace belay::cce;                             \
    const Call call = Intrinsic(#name);                     \
    const Extent extent = covering;                         \
    [[maybe_unused]] const Pointed BELAY_OPERANDS operands; \
    issue;                                                  \
  }
#define BELAY_OPERANDS(...) __VA_ARGS__

// Any further parameters come after the sources.
#define BELAY_MASKED_1(name, issue, ...)                                                                      \
  template <typename T, typename U>                                                                           \
  BELAY_API void name(T* dst, U* src, ##__VA_ARGS__, uint8_t repeats, uint16_t dst_block, uint16_t src_block, \
                      uint16_t dst_repeat, uint16_t src_repeat)                                               \
      BELAY_POINTER_CALL(name, Masked(repeats), (d(dst, dst_block, dst_repeat), a(src, src_block, src_repeat)), issue)
#define BELAY_COUNTED_1(name, issue, ...)                            \
  template <typename T, typename U>                                  \
  BELAY_API void name(T* dst, U* src, ##__VA_ARGS__, uint32_t count) \
      BELAY_POINTER_CALL(name, Counted(count), (d(dst, 1, kDenseStride<T, U>), a(src, 1, kDenseStride<U, T>)), issue)
#define BELAY_MASKED_2(name, issue)                                                                     \
  template <typename T, typename U>                                                                     \
  BELAY_API void name(T* dst, U* src0, U* src1, uint8_t repeats, uint8_t dst_block, uint8_t src0_block, \
                      uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat, uint8_t src1_repeat) \
      BELAY_POINTER_CALL(                                                                               \
          name, Masked(repeats),                                                                        \
          (d(dst, dst_block, dst_repeat), a(src0, src0_block, src0_repeat), b(src1, src1_block, src1_repeat)), issue)
#define BELAY_COUNTED_2(name, issue)                                                \
  template <typename T, typename U>                                                 \
  BELAY_API void name(T* dst, U* src0, U* src1, uint32_t count) BELAY_POINTER_CALL( \
      name, Counted(count),                                                         \
      (d(dst, 1, kDenseStride<T, U>), a(src0, 1, kDenseStride<U, T>), b(src1, 1, kDenseStride<U, T>)), issue)

#define BELAY_MAP(op, ...) Map(call, IfAlike<T>(U(), Op::op), extent, {d, __VA_ARGS__})
#define BELAY_VALUE std::common_type_t<U> value

// Each comparison, into a tensor from two tensors or a tensor and a scalar, and into the compare register.
#define BELAY_COMPARISON(op, of_tensors, with_scalar, to_register)                                               \
  BELAY_MASKED_2(of_tensors, CompareVector(call, Op::op, extent, d.local(), a, b))                               \
  BELAY_MASKED_1(with_scalar, CompareVector(call, Op::op, extent, d.local(), a, Value<U>(value)), BELAY_VALUE)   \
  template <typename U>                                                                                          \
  BELAY_API void to_register(U* src0, U* src1, uint8_t repeats, uint8_t, uint8_t src0_block, uint8_t src1_block, \
                             uint8_t, uint8_t src0_repeat, uint8_t src1_repeat)                                  \
      BELAY_POINTER_CALL(to_register, Masked(repeats),                                                           \
                         (a(src0, src0_block, src0_repeat), b(src1, src1_block, src1_repeat)),                   \
                         CompareVector(call, Op::op, extent, nullptr, a, b))
