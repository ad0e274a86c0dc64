// The scalar unit's bit operations and conversions, uncached access to GM, and lists of tensors.
#pragma once

#include "belay/ascendc/tensor.h"

namespace AscendC {

template <int kBit>
constexpr int64_t GetBitCount(uint64_t value) {
  return __builtin_popcountll(kBit != 0 ? value : ~value);
}
template <int kBit>
constexpr int64_t GetSFFValue(uint64_t value) {
  return __builtin_ffsll(static_cast<int64_t>(kBit != 0 ? value : ~value)) - 1;
}
constexpr int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
constexpr int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : CountLeadingZero(value < 0 ? ~value : value) - 1;
}

template <typename From, typename To, RoundMode kMode>
BELAY_API To Cast(From value) {
  static_assert(std::is_same_v<From, float> && SupportType<To, half, int32_t>(),
                "a scalar goes from float to half or int32_t");
  return belay::asc::FromBits<To>(belay::CastScalar(belay::kTypeOf<To>, value, static_cast<belay::Rounding>(kMode)));
}
constexpr bfloat16_t Cast(float value) { return value; }
constexpr float Cast(bfloat16_t value) { return value; }

// The older names.
template <int kBit>
constexpr int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<kBit>(value);
}
template <int kBit>
constexpr int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<kBit>(value);
}
constexpr int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }
template <typename From, typename To, RoundMode kMode>
BELAY_API To ScalarCast(From value) {
  return Cast<From, To, kMode>(value);
}
constexpr bfloat16_t ToBfloat16(float value) { return value; }
constexpr float ToFloat(bfloat16_t value) { return value; }

template <typename T>
BELAY_API T ReadGmByPassDCache(const T* address) {
  T value;
  belay::LoadUncached({"ReadGmByPassDCache"}, &value, address, sizeof value);
  return value;
}
template <typename T>
BELAY_API void WriteGmByPassDCache(T* address, T value) {
  belay::StoreUncached({"WriteGmByPassDCache"}, address, &value, sizeof value);
}

template <typename T>
class TensorDesc {
 public:
  BELAY_API void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  BELAY_API uint64_t GetDim() const { return dimensions_; }
  BELAY_API uint64_t GetIndex() const { return index_; }
  BELAY_API uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  BELAY_API T* GetDataPtr() const { return data_; }
  BELAY_API GlobalTensor<T> GetDataObj() const {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < dimensions_; ++axis) count *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, count);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  uint32_t dimensions_ = 0, index_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

// In 64-bit words: the byte offset of the pointers; for each tensor its rank and index, then its shape; the pointers.
class ListTensorDesc {
 public:
  BELAY_API ListTensorDesc() {}
  BELAY_API ListTensorDesc(void* data, uint32_t bytes = UINT32_MAX, uint32_t tensors = UINT32_MAX) {
    Init(data, bytes, tensors);
  }

  BELAY_API void Init(void* data, uint32_t bytes = UINT32_MAX, uint32_t tensors = UINT32_MAX) {
    words_.SetGlobalBuffer(static_cast<uint64_t*>(data));
    pointers_ = words_.GetValue(0) / sizeof(uint64_t);
    if (pointers_ == 0) belay::Refuse({"ListTensorDesc"}, "is given memory that holds no tensor list");
    const auto rank = static_cast<uint32_t>(words_.GetValue(1));
    record_ = 1 + (rank > 0 ? rank : 1);
    if ((tensors != UINT32_MAX && tensors != GetSize()) || (pointers_ + GetSize()) * sizeof(uint64_t) > bytes) {
      belay::Refuse({"ListTensorDesc"}, "has a length or count that disagrees with the list");
    }
  }

  BELAY_API uint32_t GetSize() const { return (pointers_ - 1) / record_; }

  template <typename T>
  BELAY_API T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(words_.GetValue(pointers_ + index));
  }

  template <typename T>
  BELAY_API void GetDesc(TensorDesc<T>& tensor, uint32_t index) const {
    const uint64_t first = 1 + index * record_;
    const uint64_t head = words_.GetValue(first);
    tensor.dimensions_ = static_cast<uint32_t>(head);
    tensor.index_ = head >> 32;
    tensor.data_ = GetDataPtr<T>(index);
    if (tensor.shape_ == nullptr) belay::Refuse({"GetDesc"}, "needs SetShapeAddr first");
    for (uint32_t axis = 0; axis < tensor.dimensions_; ++axis) tensor.shape_[axis] = words_.GetValue(first + 1 + axis);
  }

 private:
  GlobalTensor<uint64_t> words_;
  uint64_t pointers_ = 1, record_ = 1;
};

}  // namespace AscendC

// The device compiler has these built in. The empty pack lets any other function of the name win an overload.
template <typename T, typename U, typename... None>
constexpr std::common_type_t<T, U> min(T a, U b, None...) {
  static_assert(sizeof...(None) == 0, "min takes two values");
  return std::common_type_t<T, U>(b) < std::common_type_t<T, U>(a) ? b : a;
}
template <typename T, typename U, typename... None>
constexpr std::common_type_t<T, U> max(T a, U b, None...) {
  static_assert(sizeof...(None) == 0, "max takes two values");
  return std::common_type_t<T, U>(a) < std::common_type_t<T, U>(b) ? b : a;
}
template <typename T, typename... None, typename = std::enable_if_t<sizeof...(None) == 0 && std::is_arithmetic_v<T>>>
constexpr T abs(T value, None...) {
  return value > 0 ? value : T{0} - value;
}
template <typename T, typename... None, typename = std::enable_if_t<sizeof...(None) == 0 && std::is_arithmetic_v<T>>>
constexpr std::conditional_t<std::is_integral_v<T>, double, T> sqrt(T value, None...) {
  return __builtin_sqrt(value);
}
