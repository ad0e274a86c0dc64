// Integer division and powers, for which hosts have no vector instruction.
#include <cstring>

#include "compute/kernels.h"

namespace belay::compute {
namespace {

template <typename T>
T Power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  }
  uint64_t result = 1;
  uint64_t square = static_cast<std::make_unsigned_t<T>>(base);
  for (; exponent != 0; exponent /= 2, square *= square) result *= exponent % 2 != 0 ? square : 1;
  return static_cast<T>(result);
}

// Nothing traps: dividing by zero gives all ones, and the most negative number over -1 wraps.
template <Op kOp, typename T>
T Apply(T a, T b) {
  if constexpr (kOp == Op::kPow) return Power(a, b);
  if (b == 0) return static_cast<T>(-1);
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return kOp == Op::kDiv ? 0 - static_cast<uint64_t>(a) : 0;
  if constexpr (kOp == Op::kDiv) return a / b;
  const T rest = a % b;
  return kOp == Op::kRemainder && rest != 0 && (rest > 0) != (b > 0) ? rest + b : rest;
}

template <Op kOp, typename T>
void Map(const Rows& rows) {
  for (size_t row = 0; row < rows.count; ++row) {
    for (size_t i = 0; i < rows.length; ++i) {
      std::array<T, 2> in;
      for (size_t side = 0; side < in.size(); ++side) {
        const Rows::Source& src = rows.src[side];
        std::memcpy(&in[side], src.data + row * src.stride + (src.splat ? 0 : i * sizeof(T)), sizeof(T));
      }
      const T result = Apply<kOp>(in[0], in[1]);
      std::memcpy(rows.dst + row * rows.dst_stride + i * sizeof(T), &result, sizeof(T));
    }
  }
}

template <Op kOp>
constexpr std::array<RowKernel, 8> kByType = {Map<kOp, int8_t>,   Map<kOp, uint8_t>, Map<kOp, int16_t>,
                                              Map<kOp, uint16_t>, Map<kOp, int32_t>, Map<kOp, uint32_t>,
                                              Map<kOp, int64_t>,  Map<kOp, uint64_t>};

}  // namespace

RowKernel FindDivision(Op op, Type type) {
  if (type > Type::kUint64) return nullptr;
  if (op == Op::kDiv) return kByType<Op::kDiv>[Index(type)];
  if (op == Op::kFmod) return kByType<Op::kFmod>[Index(type)];
  if (op == Op::kRemainder) return kByType<Op::kRemainder>[Index(type)];
  return op == Op::kPow ? kByType<Op::kPow>[Index(type)] : nullptr;
}

}  // namespace belay::compute
