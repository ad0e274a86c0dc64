// Shapes, tensors and attributes, as an operator's host code sees them.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "belay/isa/terms.h"
#include "belay/tiling/graph_types.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

inline constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xffffffff, GRAPH_PARAM_INVALID = 50331649;
inline constexpr Status SUCCESS = 0, FAILED = 0xffffffff;
inline constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
inline constexpr int32_t kDataTypeSizeBitOffset = 1000;

// For a type narrower than a byte, its bits plus kDataTypeSizeBitOffset; -1 for a type without a size.
BELAY_ENTRY int GetSizeByDataType(DataType type);
BELAY_ENTRY int64_t GetSizeInBytes(int64_t elements, DataType type);
BELAY_ENTRY const char* GetFormatName(Format format);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text != nullptr ? text : "") {}

  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }
  bool operator!=(const AscendString& other) const { return text_ != other.text_; }
  bool operator<(const AscendString& other) const { return text_ < other.text_; }

 private:
  std::string text_;
};

struct BELAY_ENTRY TypeUtils {
  static bool GetDataTypeLength(DataType type, uint32_t& bytes);
  static std::string DataTypeToSerialString(DataType type);
  static std::string FormatToSerialString(Format format);
  static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
  static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

}  // namespace ge

namespace gert {

class BELAY_ENTRY Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& lengths);

  bool operator==(const Shape& other) const;
  bool operator!=(const Shape& other) const { return !(*this == other); }
  // kInvalidDimValue if the product overflows.
  int64_t GetShapeSize() const;

  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { SetDimNum(0); }
  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank, blank_ = false; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? lengths_[axis] : kInvalidDimValue; }
  const int64_t& operator[](size_t axis) const { return lengths_[axis]; }
  int64_t& operator[](size_t axis) { return lengths_[axis]; }
  // As in the vendor's library, this raises the rank to the axis, and not to one more.
  void SetDim(size_t axis, int64_t length);
  Shape& AppendDim(int64_t length);

  // An output's shape before inference. It reads as a scalar's, until something gives it a rank.
  static Shape Blank();
  bool is_blank() const { return blank_ && rank_ == 0; }

 private:
  bool blank_ = false;
  size_t rank_ = 0;
  int64_t lengths_[kMaxDimNum] = {};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
      : origin_(origin), storage_(storage) {}

  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

// Says which axes a format adds to a shape. None here does.
struct ExpandDimsType {};

class StorageFormat {
 public:
  StorageFormat() = default;
  StorageFormat(ge::Format origin, ge::Format storage, ExpandDimsType /*none*/) : origin_(origin), storage_(storage) {}

  ge::Format GetOriginFormat() const { return origin_; }
  ge::Format GetStorageFormat() const { return storage_; }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc : public StorageFormat {
 public:
  CompileTimeTensorDesc(const StorageFormat& format, ge::DataType type) : StorageFormat(format), type_(type) {}

  const StorageFormat& GetFormat() const { return *this; }
  ge::DataType GetDataType() const { return type_; }
  void SetDataType(ge::DataType type) { type_ = type; }

 private:
  ge::DataType type_;
};

enum TensorPlacement { kOnDeviceHbm, kOnHost };

class Tensor : public CompileTimeTensorDesc {
 public:
  Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType type,
         void* data)
      : CompileTimeTensorDesc(format, type), shape_(shape), placement_(placement), data_(data) {}

  const StorageShape& GetShape() const { return shape_; }
  StorageShape& GetShape() { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
  TensorPlacement GetPlacement() const { return placement_; }

  const void* GetAddr() const { return data_; }
  template <typename T>
  BELAY_API const T* GetData() const {
    if (placement_ != kOnHost && data_ != nullptr) WarnOfDeviceData();
    return static_cast<const T*>(data_);
  }

 private:
  BELAY_ENTRY static void WarnOfDeviceData();

  StorageShape shape_;
  TensorPlacement placement_;
  void* data_;
};

// The elements follow this header in memory.
class ContinuousVector {
 public:
  template <typename T>
  static std::unique_ptr<uint8_t[]> Create(size_t capacity) {
    std::unique_ptr<uint8_t[]> bytes(new uint8_t[sizeof(ContinuousVector) + capacity * sizeof(T)]());
    reinterpret_cast<ContinuousVector*>(bytes.get())->capacity_ = capacity;
    return bytes;
  }

  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return capacity_; }
  ge::graphStatus SetSize(size_t size) {
    return size > capacity_ ? ge::GRAPH_FAILED : (size_ = size, ge::GRAPH_SUCCESS);
  }
  const void* GetData() const { return this + 1; }
  void* MutableData() { return this + 1; }

 private:
  size_t capacity_;
  size_t size_;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
  T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

struct ContinuousVectorVector : private TypedContinuousVector<const ContinuousVector*> {
  using ContinuousVector::GetSize;
  const ContinuousVector* Get(size_t index) const { return index < GetSize() ? GetData()[index] : nullptr; }
};

class TilingData : private ContinuousVector {
 public:
  static std::unique_ptr<uint8_t[]> CreateCap(size_t capacity) { return Create<uint8_t>(capacity); }

  using ContinuousVector::GetCapacity;
  using ContinuousVector::GetData;
  void* GetData() { return MutableData(); }
  size_t GetDataSize() const { return GetSize(); }
  // Ends the program with a finding if that is more than the capacity.
  BELAY_ENTRY void SetDataSize(size_t bytes);

  template <typename T>
  ge::graphStatus Append(const T* values, size_t count) {
    const size_t end = GetSize();
    if (SetSize(end + count * sizeof(T)) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    std::memcpy(static_cast<char*>(GetData()) + end, values, count * sizeof(T));
    return ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }
};

class BELAY_ENTRY RuntimeAttrs {
 public:
  size_t GetAttrNum() const { return values_.size(); }
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return index < values_.size() ? static_cast<const T*>(values_[index].get()) : nullptr;
  }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto* GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto* GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

  void Append(bool value);
  void Append(int64_t value);
  void Append(float value);
  void Append(const ge::AscendString& value);
  void Append(const std::vector<bool>& values);
  void Append(const std::vector<int64_t>& values);
  void Append(const std::vector<float>& values);
  void Append(const std::vector<ge::AscendString>& values);
  void Append(const std::vector<std::vector<int64_t>>& values);

 private:
  std::vector<std::shared_ptr<const void>> values_;
};

}  // namespace gert
