// LocalTensor, GlobalTensor and the allocator for tensors placed by hand.
#pragma once

#include "belay/ascendc/basics.h"
#include "belay/isa/queue.h"
#include "belay/isa/system.h"

namespace belay::asc {

// What a tensor's operator() returns. Only its use shows whether it is a load or a store.
template <typename Tensor>
class Element {
 public:
  using T = typename Tensor::PrimType;

  BELAY_API Element(const Tensor& tensor, uint64_t index) : tensor_(tensor), index_(index) {}
  Element(const Element&) = default;

  BELAY_API T value() const { return tensor_.GetValue(index_); }
  BELAY_API operator T() const { return value(); }
  BELAY_API operator std::conditional_t<std::is_class_v<T>, float, const Tensor*>() const {
    if constexpr (std::is_class_v<T>) return value();
    return {};
  }

  BELAY_API Element& operator=(T value) { return tensor_.SetValue(index_, value), *this; }
  BELAY_API Element& operator=(const Element& other) { return *this = other.value(); }
  BELAY_API Element& operator+=(T other) { return *this = value() + other; }
  BELAY_API Element& operator-=(T other) { return *this = value() - other; }
  BELAY_API Element& operator*=(T other) { return *this = value() * other; }
  BELAY_API Element& operator/=(T other) { return *this = value() / other; }

 private:
  Tensor tensor_;
  uint64_t index_;
};

}  // namespace belay::asc

namespace AscendC {

using TTagType = int32_t;

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

struct ShapeInfo {
  BELAY_API ShapeInfo() {}
  ShapeInfo(uint8_t dims, const uint32_t lengths[], uint8_t original_dims, const uint32_t original_lengths[],
            DataFormat format)
      : shapeDim(dims), originalShapeDim(original_dims), dataFormat(format) {
    if (dims > K_MAX_DIM || original_dims > K_MAX_DIM) belay::Refuse({"ShapeInfo"}, "has more than 8 dimensions");
    __builtin_memcpy(shape, lengths, dims * sizeof *shape);
    __builtin_memcpy(originalShape, original_lengths, original_dims * sizeof *shape);
  }
  ShapeInfo(uint8_t dims, const uint32_t lengths[], DataFormat format = DataFormat::ND)
      : ShapeInfo(dims, lengths, dims, lengths, format) {}

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[K_MAX_DIM];
  uint32_t originalShape[K_MAX_DIM];
  DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
  uint64_t size = 1;
  for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
  return size;
}

template <typename T>
class LocalTensor {
 public:
  using PrimType = PrimT<T>;

  BELAY_API LocalTensor() {}
  BELAY_API LocalTensor(TPosition position, uint32_t address, uint32_t count)
      : LocalTensor(belay::PlaceTensor({"LocalTensor"}, belay::asc::SpaceOf(position), kType, address,
                                       belay::asc::BytesOf<T>(count)),
                    position, belay::asc::BytesOf<T>(count)) {}
  // These two are for a TensorTrait, which names the position.
  template <typename LayoutType>
  BELAY_API LocalTensor(uint32_t address, const LayoutType& layout) : LocalTensor(T::tPos, address, layout.GetSize()) {}
  template <typename Trait = T, typename LayoutType = typename Trait::LiteLayoutType>
  BELAY_API LocalTensor(uint32_t address) : LocalTensor(address, LayoutType()) {}

  BELAY_API LocalTensor(const belay::Local& local, TPosition position, uint32_t bytes)
      : local_(local), bytes_(bytes), position_(position) {
    local_.type = kType;
  }
  BELAY_API const belay::Local& local() const { return local_; }
  BELAY_API belay::End end() const { return {&local_, nullptr, kType}; }

  BELAY_API PrimType GetValue(uint32_t index) const {
    if constexpr (belay::asc::kIsInt4<T>) {
      return int4b_t(ReinterpretCast<uint8_t>().GetValue(index / 2) >> index % 2 * 4);
    } else {
      static_assert(sizeof(PrimType) == belay::SizeOf(kType), "GetValue takes elements of 1, 2, 4 or 8 bytes");
      return *belay::AccessLocal<const PrimType>({"GetValue"}, local_, index);
    }
  }
  template <typename Value>
  BELAY_API void SetValue(uint32_t index, Value value) const {
    if constexpr (belay::asc::kIsInt4<T>) {
      auto* pair = belay::AccessLocal<uint8_t>({"SetValue"}, local_, index / 2);
      *pair = (*pair & 0xf0 >> index % 2 * 4) | int4b_t(value).storage << index % 2 * 4;
    } else {
      static_assert(sizeof(PrimType) == belay::SizeOf(kType), "SetValue takes elements of 1, 2, 4 or 8 bytes");
      const auto element = static_cast<PrimType>(value);
      *belay::AccessLocal<std::remove_const_t<PrimType>>({"SetValue"}, local_, index) = element;
    }
  }
  BELAY_API belay::asc::Element<LocalTensor> operator()(uint32_t index) const { return {*this, index}; }

  BELAY_API LocalTensor operator[](uint32_t offset) const {
    const auto skipped = static_cast<uint32_t>(belay::asc::BytesOf<T>(offset));
    LocalTensor rest = *this;
    rest.local_.address += skipped;
    rest.bytes_ -= skipped;
    return rest;
  }
  template <typename U>
  BELAY_API LocalTensor<U> ReinterpretCast() const {
    return {local_, position_, bytes_};
  }
  template <typename U>
  BELAY_API void SetAddrWithOffset(const LocalTensor<U>& src, uint32_t offset) {
    *this = src[offset].template ReinterpretCast<T>();
  }

  BELAY_API uint64_t GetPhyAddr(uint32_t offset = 0) const { return local_.address + belay::asc::BytesOf<T>(offset); }
  BELAY_API int32_t GetPosition() const { return static_cast<int32_t>(position_); }
  BELAY_API uint32_t GetSize() const { return belay::asc::kIsInt4<T> ? 2 * bytes_ : bytes_ / sizeof(PrimType); }
  BELAY_API uint32_t GetLength() const { return bytes_; }
  BELAY_API void SetSize(uint32_t count) { bytes_ = belay::asc::BytesOf<T>(count); }
  BELAY_API void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  BELAY_API void SetUserTag(TTagType tag) { belay::UserTag({"SetUserTag"}, local_) = tag; }
  BELAY_API TTagType GetUserTag() const { return belay::UserTag({"GetUserTag"}, local_); }
  BELAY_API void SetShapeInfo(const ShapeInfo& info) { shape_ = info; }
  BELAY_API ShapeInfo GetShapeInfo() const { return shape_; }

  BELAY_API void Print(uint32_t count = UINT32_MAX) const {
    belay::PrintElements({"Print"}, local_, count < GetSize() ? count : GetSize());
  }
  BELAY_API int32_t ToFile(const char* path) const {
    return belay::SaveBytes({"ToFile"}, local_, bytes_, path) ? 0 : -1;
  }
  template <typename String, typename = decltype(&String::c_str)>
  BELAY_API int32_t ToFile(const String& path) const {
    return ToFile(path.c_str());
  }

  // Takes `a + b`, `a < b` and their kin, which cover whole tensors.
  template <typename Expression, typename = typename Expression::WholeTensors>
  BELAY_API void operator=(const Expression& expression) const {
    expression.WriteTo(*this);
  }

 private:
  static constexpr belay::Type kType = belay::asc::kTagOf<T>;

  belay::Local local_;
  uint32_t bytes_ = 0;
  TPosition position_ = TPosition::MAX;
  ShapeInfo shape_;
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = PrimT<T>;

  BELAY_API GlobalTensor() {}

  BELAY_API belay::End end() const { return {nullptr, data_, belay::asc::kTagOf<T>}; }

  BELAY_API void SetGlobalBuffer(PrimType* data, uint64_t count = 0) { data_ = data, count_ = count; }
  BELAY_API const PrimType* GetPhyAddr() const { return data_; }
  BELAY_API PrimType* GetPhyAddr(uint64_t offset) const {
    return reinterpret_cast<PrimType*>(reinterpret_cast<uintptr_t>(data_) + belay::asc::BytesOf<T>(offset));
  }

  BELAY_API PrimType GetValue(uint64_t index) const {
    const auto* at = static_cast<const PrimType*>(belay::LoadGlobal({"GetValue"}, GetPhyAddr(index), sizeof(PrimType)));
    if constexpr (belay::asc::kIsInt4<T>) return int4b_t(at->storage >> index % 2 * 4);
    return *at;
  }
  BELAY_API void SetValue(uint64_t index, PrimType value) const {
    auto* at = static_cast<PrimType*>(belay::StoreGlobal({"SetValue"}, GetPhyAddr(index), sizeof value));
    if constexpr (belay::asc::kIsInt4<T>) {
      value.storage = (at->storage & 0xf0 >> index % 2 * 4) | value.storage << index % 2 * 4;
    }
    *at = value;
  }
  BELAY_API belay::asc::Element<GlobalTensor> operator()(uint64_t index) const { return {*this, index}; }

  BELAY_API GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.SetGlobalBuffer(GetPhyAddr(offset), count_ > offset ? count_ - offset : 0);
    return rest;
  }

  BELAY_API uint64_t GetSize() const { return count_; }
  BELAY_API void SetShapeInfo(const ShapeInfo& info) { shape_ = info; }
  BELAY_API ShapeInfo GetShapeInfo() const { return shape_; }
  // L2 is coherent, so its hints change only the profile.
  template <CacheRwMode kUse = CacheRwMode::RW>
  BELAY_API void SetL2CacheHint(CacheMode mode) {
    belay::HintL2(data_, belay::asc::BytesOf<T>(count_), kUse != CacheRwMode::WRITE, kUse != CacheRwMode::READ,
                  mode == CacheMode::CACHE_MODE_DISABLE);
  }

 private:
  PrimType* data_ = nullptr;
  uint64_t count_ = 0;
  ShapeInfo shape_;
};

template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
 public:
  BELAY_API LocalMemAllocator() {}

  BELAY_API uint32_t GetCurAddr() const { return next_; }

  template <TPosition kPosition, typename T>
  BELAY_API LocalTensor<T> Alloc(uint32_t count) {
    static_assert(GetPhyType(kPosition) == kMemory, "the position is not in this allocator's memory");
    const LocalTensor<T> tensor(kPosition, next_, count);
    next_ += AlignUp(tensor.GetLength(), ONE_BLK_SIZE);
    return tensor;
  }
  template <TPosition kPosition, typename T, uint32_t kCount>
  BELAY_API LocalTensor<T> Alloc() {
    return Alloc<kPosition, T>(kCount);
  }
  template <typename T>
  BELAY_API LocalTensor<T> Alloc(uint32_t count) {
    return Alloc<kUsualPosition, T>(count);
  }
  template <typename T, uint32_t kCount>
  BELAY_API LocalTensor<T> Alloc() {
    return Alloc<kUsualPosition, T>(kCount);
  }
  template <typename Trait, typename LayoutType = typename Trait::LiteLayoutType,
            typename = decltype(LayoutType().GetShape())>
  BELAY_API LocalTensor<Trait> Alloc(const LayoutType& layout = {}) {
    return Alloc<Trait::tPos, Trait>(layout.GetSize());
  }

 private:
  static constexpr TPosition kUsualPosition = [] {
    constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                        TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
    return kPositions[static_cast<int>(kMemory)];
  }();

  uint32_t next_ = 0;
};

}  // namespace AscendC
