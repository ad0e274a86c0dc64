// The divisions that operators share between host and kernel. A divisor of 0 is no fault.
#pragma once

#include <type_traits>

namespace Ops::Base {

template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
constexpr T FloorDiv(T value, T divisor) {
  return divisor == 0 ? value : value / divisor;
}
template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
constexpr T CeilDiv(T value, T divisor) {
  return FloorDiv(value, divisor) + (divisor != 0 && value % divisor != 0 && (value > 0) == (divisor > 0));
}
template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
constexpr T FloorAlign(T value, T unit) {
  return FloorDiv(value, unit) * unit;
}
template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
constexpr T CeilAlign(T value, T unit) {
  return CeilDiv(value, unit) * unit;
}

// On the host these take a context, which has no bearing on them.
template <typename... Context>
constexpr unsigned GetUbBlockSize(const Context*... /*context*/) {
  return 32;
}
template <typename... Context>
constexpr unsigned GetVRegSize(const Context*... /*context*/) {
  return 256;
}

}  // namespace Ops::Base
