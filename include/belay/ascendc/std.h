// AscendC::Std, the kernel's subset of the standard library, and the layouts built on its tuple.
#pragma once

#include <tuple>

#include "belay/ascendc/basics.h"

namespace AscendC {
namespace Std {

// clang-format off
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_pointer, std::add_pointer_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t, std::bool_constant, std::conditional,
    std::conditional_t, std::decay, std::decay_t, std::declval, std::enable_if, std::enable_if_t, std::false_type,
    std::forward, std::forward_as_tuple, std::get, std::index_sequence, std::integer_sequence, std::integral_constant,
    std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v,
    std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v, std::is_pointer,
    std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same, std::is_same_v, std::is_void,
    std::is_void_v, std::make_index_sequence, std::make_integer_sequence, std::make_tuple, std::move,
    std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_pointer,
    std::remove_pointer_t, std::remove_reference, std::remove_reference_t, std::remove_volatile,
    std::remove_volatile_t, std::tie, std::true_type, std::tuple, std::tuple_element, std::tuple_size,
    std::tuple_size_v;
// clang-format on

template <typename T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <size_t kValue>
using Int = integral_constant<size_t, kValue>;
template <typename T, typename... Types>
inline constexpr bool is_one_of_v = SupportType<T, Types...>();
template <typename T>
inline constexpr bool is_floating_point_v = is_one_of_v<remove_cv_t<T>, half, bfloat16_t, float, double, long double>;
template <typename T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <typename T>
inline constexpr bool is_tuple_v = false;
template <typename... Types>
inline constexpr bool is_tuple_v<tuple<Types...>> = true;

template <typename T, typename U>
constexpr auto min(const T& a, const U& b) {
  return a < b ? a : b;
}
template <typename T, typename U>
constexpr auto max(const T& a, const U& b) {
  return a > b ? a : b;
}
template <typename T>
constexpr T abs(T value) {
  return value < T(0) ? T(-value) : value == T(0) ? T(0) : value;
}
template <typename T>
BELAY_API T sqrt(T value) {
  return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}

}  // namespace Std

template <typename... Types>
using Shape = Std::tuple<Types...>;
template <typename... Types>
using Stride = Std::tuple<Types...>;
template <typename... Types>
using Coord = Std::tuple<Types...>;

template <typename... Types>
constexpr Shape<Types...> MakeShape(const Types&... values) {
  return {values...};
}
template <typename... Types>
constexpr Stride<Types...> MakeStride(const Types&... values) {
  return {values...};
}
template <typename... Types>
constexpr Coord<Types...> MakeCoord(const Types&... values) {
  return {values...};
}

}  // namespace AscendC

namespace belay::asc {

template <typename Shape>
constexpr int64_t Volume(const Shape& shape) {
  if constexpr (AscendC::Std::is_tuple_v<Shape>) {
    return std::apply([](const auto&... parts) { return (int64_t{1} * ... * Volume(parts)); }, shape);
  } else {
    return shape;
  }
}

// A single number stands for a nested coordinate whose first part varies fastest.
template <size_t kPart = 0, typename Coord, typename Shape, typename Stride>
constexpr int64_t IndexOf(const Coord& at, const Shape& shape, const Stride& stride) {
  if constexpr (!AscendC::Std::is_tuple_v<Shape>) {
    return static_cast<int64_t>(at) * static_cast<int64_t>(stride);
  } else if constexpr (kPart == std::tuple_size_v<Shape>) {
    return 0;
  } else if constexpr (AscendC::Std::is_tuple_v<Coord>) {
    return IndexOf(std::get<kPart>(at), std::get<kPart>(shape), std::get<kPart>(stride)) +
           IndexOf<kPart + 1>(at, shape, stride);
  } else {
    const int64_t whole = at;
    const int64_t length = Volume(std::get<kPart>(shape));
    const int64_t own = kPart + 1 == std::tuple_size_v<Shape> ? whole : whole % length;
    return IndexOf(own, std::get<kPart>(shape), std::get<kPart>(stride)) +
           IndexOf<kPart + 1>(whole / length, shape, stride);
  }
}

}  // namespace belay::asc

namespace AscendC {

template <typename ShapeType, typename StrideType>
class Layout {
 public:
  constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}

  constexpr const Layout& layout() const { return *this; }
  constexpr ShapeType& GetShape() { return shape_; }
  constexpr const ShapeType& GetShape() const { return shape_; }
  constexpr StrideType& GetStride() { return stride_; }
  constexpr const StrideType& GetStride() const { return stride_; }
  // From the first element to the last, gaps included.
  constexpr int64_t GetSize() const { return (*this)(belay::asc::Volume(shape_) - 1) + 1; }

  template <typename CoordType>
  constexpr int64_t operator()(const CoordType& coord) const {
    return belay::asc::IndexOf(coord, shape_, stride_);
  }

 private:
  ShapeType shape_;
  StrideType stride_;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
  return {shape, stride};
}

template <typename CoordType, typename ShapeType, typename StrideType>
constexpr int64_t Crd2Idx(const CoordType& coord, const ShapeType& shape, const StrideType& stride) {
  return belay::asc::IndexOf(coord, shape, stride);
}
template <typename CoordType, typename ShapeType, typename StrideType>
constexpr int64_t Crd2Idx(const CoordType& coord, const Layout<ShapeType, StrideType>& layout) {
  return layout(coord);
}

template <typename T, TPosition kPosition = TPosition::GM, typename LayoutType = Layout<Shape<>, Stride<>>>
class TensorTrait {
 public:
  using LiteType = T;
  using LiteLayoutType = LayoutType;
  static constexpr TPosition tPos = kPosition;

  constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}

  constexpr LayoutType& GetLayout() { return layout_; }
  constexpr const LayoutType& GetLayout() const { return layout_; }
  constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }

 private:
  LayoutType layout_;
};

template <typename T, TPosition kPosition, typename LayoutType>
constexpr TensorTrait<T, kPosition, LayoutType> MakeTensorTrait(const LayoutType& layout) {
  return layout;
}

template <typename T>
struct is_layout : Std::false_type {};
template <typename ShapeType, typename StrideType>
struct is_layout<Layout<ShapeType, StrideType>> : Std::true_type {};
template <typename T>
inline constexpr bool is_layout_v = is_layout<Std::remove_cvref_t<T>>::value;
template <typename T>
struct is_tensorTrait : Std::bool_constant<!Std::is_same_v<PrimT<T>, T>> {};
template <typename T>
inline constexpr bool is_tensorTrait_v = is_tensorTrait<Std::remove_cvref_t<T>>::value;

}  // namespace AscendC
