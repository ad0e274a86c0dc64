// PTO's five-dimensional views of global memory.
#pragma once

#include "belay/isa/tile.h"
#include "belay/pto/constants.h"

namespace belay::tiles {

// Takes a value for every dimension or for the dynamic ones only. A static dimension keeps its own.
template <int64_t... kStatic, typename... Values>
constexpr void SetDynamic(int64_t* extents, Values... values) {
  constexpr bool kAll = sizeof...(Values) == sizeof...(kStatic);
  static_assert(kAll || sizeof...(Values) == ((kStatic == pto::DYNAMIC) + ...),
                "give one value for each DYNAMIC dimension, or one for every dimension");
  const int64_t given[] = {static_cast<int64_t>(values)..., 0};
  const int64_t* next = given;
  ((*extents++ = kStatic == pto::DYNAMIC ? *next : kStatic, next += kAll || kStatic == pto::DYNAMIC), ...);
}

constexpr bool IsStatic(const int64_t* five) { return (five[0] | five[1] | five[2] | five[3] | five[4]) >= 0; }

template <typename... Values>
using IfExtents = std::enable_if_t<(sizeof...(Values) > 0) && (std::is_convertible_v<Values, int64_t> && ...), int>;

struct Extents {
  int64_t shape[5];
  int64_t stride[5];
};

// A dense matrix in five dimensions. Whatever depends on a dynamic size is dynamic.
constexpr Extents Dense(pto::Layout layout, int64_t element_bytes, int64_t rows, int64_t columns) {
  const auto times = [](int64_t a, int64_t b) { return a < 0 || b < 0 ? pto::DYNAMIC : a * b; };
  const auto over = [](int64_t a, int64_t b) { return a < 0 ? pto::DYNAMIC : a / b; };
  const int64_t all = times(rows, columns);
  const int64_t c0 = pto::C0_SIZE_BYTE / element_bytes;
  // The scales of B are those of A, transposed; they come in pairs along K.
  const bool of_b = layout >= pto::Layout::MX_B_ND;
  const int64_t lines = of_b ? columns : rows;
  const int64_t depth = of_b ? rows : columns;
  switch (layout) {
    case pto::Layout::DN:
      return {{1, 1, 1, rows, columns}, {all, all, all, 1, rows}};
    case pto::Layout::NZ:
      return {{1, over(columns, c0), over(rows, 16), 16, c0}, {all, times(rows, c0), 16 * c0, c0, 1}};
    case pto::Layout::MX_A_ZZ:
    case pto::Layout::MX_B_NN:
      return {{1, over(lines, 16), over(depth, 2), 16, 2}, {all, times(depth, 16), 32, 2, 1}};
    case pto::Layout::MX_A_ND:
    case pto::Layout::MX_B_DN:
      return {{1, 1, lines, over(depth, 2), 2}, {all, all, depth, 2, 1}};
    case pto::Layout::MX_A_DN:
    case pto::Layout::MX_B_ND:
      return {{1, 1, over(depth, 2), lines, 2}, {all, all, times(lines, 2), 2, 1}};
    default:
      return {{1, 1, 1, rows, columns}, {all, all, all, columns, 1}};
  }
}

template <bool kStrides, typename T, int64_t kRows, int64_t kColumns, pto::Layout kLayout>
struct DenseOf {
  static_assert(kLayout <= pto::Layout::MX_B_NN && kLayout != pto::Layout::SCALE, "this layout has no 2D form");
  static_assert(kLayout != pto::Layout::NZ ||
                    ((kRows < 0 || kRows % 16 == 0) && (kColumns < 0 || kColumns * sizeof(T) % 32 == 0)),
                "an NZ matrix is whole fractals: round its rows up to 16 and its columns up to 32 bytes");

  static constexpr int64_t At(int dim, int64_t rows = kRows, int64_t columns = kColumns) {
    const Extents dense = Dense(kLayout, sizeof(T), rows, columns);
    return kStrides ? dense.stride[dim] : dense.shape[dim];
  }
};

template <template <int64_t, int64_t, int64_t, int64_t, int64_t> class Five, typename Of>
using Filled = Five<Of::At(0), Of::At(1), Of::At(2), Of::At(3), Of::At(4)>;

template <template <int64_t, int64_t, int64_t, int64_t, int64_t> class Five, typename Of>
struct Matrix2D : Filled<Five, Of> {
  using Parent = Filled<Five, Of>;
  using Parent::Parent;
  Matrix2D() = default;
  template <typename Rows, typename Columns>
  Matrix2D(Rows rows, Columns columns)
      : Parent(Of::At(0, rows, columns), Of::At(1, rows, columns), Of::At(2, rows, columns), Of::At(3, rows, columns),
               Of::At(4, rows, columns)) {}
};

}  // namespace belay::tiles

namespace pto {

#define BELAY_PTO_EXTENTS(Name, member, kMember)                                                               \
  template <int64_t k0 = DYNAMIC, int64_t k1 = DYNAMIC, int64_t k2 = DYNAMIC, int64_t k3 = DYNAMIC,            \
            int64_t k4 = DYNAMIC>                                                                              \
  struct Name {                                                                                                \
    static constexpr int64_t kMember[5] = {k0, k1, k2, k3, k4};                                                \
    Name() = default;                                                                                          \
    template <typename... Values, belay::tiles::IfExtents<Values...> = 0>                                      \
    Name(Values... values) {                                                                                   \
      belay::tiles::SetDynamic<k0, k1, k2, k3, k4>(member, values...);                                         \
    }                                                                                                          \
    int64_t member[5] = {k0 < 0 ? 1 : k0, k1 < 0 ? 1 : k1, k2 < 0 ? 1 : k2, k3 < 0 ? 1 : k3, k4 < 0 ? 1 : k4}; \
  }
BELAY_PTO_EXTENTS(Shape, shape, staticShape);
BELAY_PTO_EXTENTS(Stride, stride, staticStride);
#undef BELAY_PTO_EXTENTS

template <typename T, int64_t kRows = DYNAMIC, int64_t kColumns = DYNAMIC, Layout kLayout = Layout::ND>
using TileShape2D = belay::tiles::Matrix2D<Shape, belay::tiles::DenseOf<false, T, kRows, kColumns, kLayout>>;
template <typename T, int64_t kRows = DYNAMIC, int64_t kColumns = DYNAMIC, Layout kLayout = Layout::ND>
using BaseShape2D = belay::tiles::Matrix2D<Stride, belay::tiles::DenseOf<true, T, kRows, kColumns, kLayout>>;

template <typename Element, typename ShapeType, typename StrideType, Layout kLayout = Layout::ND>
struct GlobalTensor {
  using Shape = ShapeType;
  using Stride = StrideType;
  using RawDType = std::remove_cv_t<Element>;
  using DType = RawDType;
  static constexpr Layout layout = kLayout;
  static constexpr const int64_t (&staticShape)[5] = Shape::staticShape;
  static constexpr const int64_t (&staticStride)[5] = Stride::staticStride;

  GlobalTensor() = default;
  GlobalTensor(DType* data) : data_(data) {}
  GlobalTensor(DType* data, const Shape& shape, const Stride& stride = {})
      : data_(data), shape_(shape), stride_(stride) {}

  DType* data() const { return data_; }
  int64_t GetShape(int dim) const { return dim >= 0 && dim < 5 ? shape_.shape[dim] : -1; }
  int64_t GetStride(int dim) const { return dim >= 0 && dim < 5 ? stride_.stride[dim] : -1; }
  template <int kDim>
  static constexpr int64_t GetShape() {
    static_assert(staticShape[kDim] != DYNAMIC, "this dimension is dynamic: call GetShape(dim)");
    return staticShape[kDim];
  }
  template <int kDim>
  static constexpr int64_t GetStride() {
    static_assert(staticStride[kDim] != DYNAMIC, "this stride is dynamic: call GetStride(dim)");
    return staticStride[kDim];
  }
  template <int... kDims, typename... Values>
  void SetShape(Values... values) {
    static_assert(((staticShape[kDims] == DYNAMIC) && ...), "declare the dimension DYNAMIC to set it");
    ((shape_.shape[kDims] = values), ...);
  }
  template <int... kDims, typename... Values>
  void SetStride(Values... values) {
    static_assert(((staticStride[kDims] == DYNAMIC) && ...), "declare the stride DYNAMIC to set it");
    ((stride_.stride[kDims] = values), ...);
  }

  void Place(DType* data) { data_ = data; }
  belay::GlobalView View() const {
    if constexpr (belay::tiles::IsStatic(staticShape) && belay::tiles::IsStatic(staticStride)) {
      return {data_, staticShape, staticStride, kLayout, belay::kTypeOf<DType>, true};
    } else {
      return {data_, shape_.shape, stride_.stride, kLayout, belay::kTypeOf<DType>};
    }
  }

 private:
  DType* data_ = nullptr;
  Shape shape_;
  Stride stride_;
};

template <typename T>
struct is_global : std::false_type {};
template <typename Element, typename ShapeType, typename StrideType, Layout kLayout>
struct is_global<GlobalTensor<Element, ShapeType, StrideType, kLayout>> : std::true_type {};
template <typename T>
constexpr bool is_global_data_v = is_global<T>::value;

}  // namespace pto
