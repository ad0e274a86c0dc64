#include "op/types.h"

#include <algorithm>
#include <array>

#include "report/finding.h"
#include "runtime/process.h"

namespace belay::op {
namespace {

constexpr auto kTypes = std::to_array<ElementType>({
    {ge::DT_FLOAT, "float32", "f4", "float", 32},
    {ge::DT_FLOAT16, "float16", "f2", "half", 16},
    {ge::DT_BF16, "bfloat16", "V2", "bfloat16_t", 16},
    {ge::DT_DOUBLE, "float64", "f8", "double", 64},
    {ge::DT_INT8, "int8", "i1", "int8_t", 8},
    {ge::DT_INT16, "int16", "i2", "int16_t", 16},
    {ge::DT_INT32, "int32", "i4", "int32_t", 32},
    {ge::DT_INT64, "int64", "i8", "int64_t", 64},
    {ge::DT_UINT8, "uint8", "u1", "uint8_t", 8},
    {ge::DT_UINT16, "uint16", "u2", "uint16_t", 16},
    {ge::DT_UINT32, "uint32", "u4", "uint32_t", 32},
    {ge::DT_UINT64, "uint64", "u8", "uint64_t", 64},
    {ge::DT_BOOL, "bool", "b1", "bool", 8},
    {ge::DT_COMPLEX32, "complex32", "V4", "complex32", 32},
    {ge::DT_COMPLEX64, "complex64", "c8", "complex64", 64},
    {ge::DT_COMPLEX128, "complex128", "c16", "unknown", 128},
    {ge::DT_INT4, "int4", "", "int4b_t", 4},
    {ge::DT_UINT1, "uint1", "", "uint1b_t", 1},
    {ge::DT_HIFLOAT8, "hifloat8", "", "hifloat8_t", 8},
    {ge::DT_FLOAT8_E5M2, "float8_e5m2", "", "fp8_e5m2_t", 8},
    {ge::DT_FLOAT8_E4M3FN, "float8_e4m3fn", "", "fp8_e4m3fn_t", 8},
    {ge::DT_FLOAT8_E8M0, "float8_e8m0", "", "fp8_e8m0_t", 8},
});

template <typename T, typename Values>
std::shared_ptr<uint8_t[]> Continuous(const Values& values) {
  std::shared_ptr<uint8_t[]> bytes = gert::ContinuousVector::Create<T>(values.size());
  auto& vector = *reinterpret_cast<gert::TypedContinuousVector<T>*>(bytes.get());
  vector.SetSize(values.size());
  std::copy(values.begin(), values.end(), vector.MutableData());
  return bytes;
}

// Host code often reads an attribute as a wider type than it has.
template <typename T>
std::shared_ptr<const void> Padded(T value) {
  auto word = std::make_shared<uint64_t>(0);
  std::memcpy(word.get(), &value, sizeof value);
  return word;
}

}  // namespace

std::span<const ElementType> ElementTypes() { return kTypes; }

const ElementType* FindType(ge::DataType code) {
  const auto* found = std::ranges::find(kTypes, code, &ElementType::code);
  return found != kTypes.end() ? found : nullptr;
}

std::string NameOf(ge::DataType code) {
  return FindType(code) != nullptr ? std::string(FindType(code)->name) : ge::TypeUtils::DataTypeToSerialString(code);
}

uint64_t Tensor::elements() const {
  constexpr uint64_t kMost = uint64_t{1} << 56;
  if (shape->size() > gert::Shape::kMaxDimNum) {
    throw Refusal("a shape has {} axes, and the limit is {}", shape->size(), gert::Shape::kMaxDimNum);
  }
  uint64_t count = 1;
  for (const int64_t length : *shape) {
    if (length < 0 || __builtin_mul_overflow(count, length, &count) || count > kMost)
      throw Refusal("no tensor has the shape [{}]", fmt::join(*shape, ", "));
  }
  return count;
}

Lengths ContiguousStrides(const Lengths& shape) {
  Lengths strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

void CopyStrided(void* to, const Lengths& to_strides, const void* from, const Lengths& from_strides,
                 const Lengths& shape, size_t element_bytes) {
  const auto step = static_cast<int64_t>(element_bytes);
  const auto copy = [&](const auto& self, size_t axis, char* target, const char* source) -> void {
    if (axis == shape.size()) {
      std::memcpy(target, source, element_bytes);
    } else if (axis + 1 == shape.size() && to_strides[axis] == 1 && from_strides[axis] == 1) {
      std::memcpy(target, source, shape[axis] * step);
    } else {
      for (int64_t i = 0; i < shape[axis]; ++i)
        self(self, axis + 1, target + i * to_strides[axis] * step, source + i * from_strides[axis] * step);
    }
  };
  if (std::ranges::count(shape, 0) == 0) copy(copy, 0, static_cast<char*>(to), static_cast<const char*>(from));
}

}  // namespace belay::op

namespace ge {

int GetSizeByDataType(DataType type) {
  const belay::op::ElementType* found = belay::op::FindType(type);
  return found == nullptr ? -1 : found->bits < 8 ? kDataTypeSizeBitOffset + found->bits : found->bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType type) {
  const belay::op::ElementType* found = belay::op::FindType(type);
  return found == nullptr || elements < 0 ? -1 : static_cast<int64_t>((uint64_t{1} * elements * found->bits + 7) / 8);
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& bytes) {
  if (GetSizeByDataType(type) > 0) bytes = GetSizeByDataType(type);
  return GetSizeByDataType(type) > 0;
}

std::string TypeUtils::DataTypeToSerialString(DataType type) {
#define BELAY_CASE(name, code) \
  case code:                   \
    return "DT_" #name;
  switch (type) { BELAY_DATA_TYPES(BELAY_CASE) }
#undef BELAY_CASE
  return "UNDEFINED";
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

const char* GetFormatName(Format format) {
#define BELAY_CASE(name, code) \
  case code:                   \
    return #name;
  switch (format) { BELAY_FORMATS(BELAY_CASE) }
#undef BELAY_CASE
  return "RESERVED";
}

}  // namespace ge

namespace gert {

using belay::op::Continuous;
using belay::op::Padded;
using belay::report::Kind;
using belay::report::Severity;

Shape::Shape(const std::initializer_list<int64_t>& lengths) {
  for (const int64_t length : lengths) AppendDim(length);
}

Shape Shape::Blank() {
  Shape shape;
  shape.blank_ = true;
  return shape;
}

bool Shape::operator==(const Shape& other) const {
  return rank_ == other.rank_ && std::equal(lengths_, lengths_ + std::min(rank_, kMaxDimNum), other.lengths_);
}

int64_t Shape::GetShapeSize() const {
  int64_t size = 1;
  for (size_t axis = 0; axis < rank_; ++axis) {
    if (__builtin_mul_overflow(size, GetDim(axis), &size)) return kInvalidDimValue;
  }
  return size;
}

void Shape::SetDim(size_t axis, int64_t length) {
  if (axis >= kMaxDimNum) return;
  lengths_[axis] = length;
  rank_ = std::max(rank_, axis);
}

Shape& Shape::AppendDim(int64_t length) {
  if (rank_ < kMaxDimNum) lengths_[rank_++] = length;
  return *this;
}

void Tensor::WarnOfDeviceData() {
  belay::runtime::Publish({{{Kind::kOperand, Severity::kWarning, belay::report::HostSite("GetData")},
                            "GetData gives the host a pointer to a tensor on the device",
                            {{nullptr, "if the host needs the values, declare the input with ValueDepend"}}}});
}

void TilingData::SetDataSize(size_t bytes) {
  if (SetSize(bytes) == ge::GRAPH_SUCCESS) return;
  belay::runtime::FailOnHost({{Kind::kOutOfBounds, Severity::kFatal, belay::report::HostSite("SetDataSize")},
                              fmt::format("SetDataSize has {} bytes for a buffer of {}", bytes, GetCapacity())});
}

void RuntimeAttrs::Append(bool value) { values_.push_back(Padded(value)); }
void RuntimeAttrs::Append(int64_t value) { values_.push_back(Padded(value)); }
void RuntimeAttrs::Append(float value) { values_.push_back(Padded(value)); }
void RuntimeAttrs::Append(const std::vector<bool>& values) { values_.push_back(Continuous<bool>(values)); }
void RuntimeAttrs::Append(const std::vector<int64_t>& values) { values_.push_back(Continuous<int64_t>(values)); }
void RuntimeAttrs::Append(const std::vector<float>& values) { values_.push_back(Continuous<float>(values)); }

void RuntimeAttrs::Append(const ge::AscendString& value) {
  const auto text = std::make_shared<std::string>(value.GetString());
  values_.emplace_back(text, text->c_str());
}

// The strings follow each other, each with its terminator, and the size counts strings.
void RuntimeAttrs::Append(const std::vector<ge::AscendString>& values) {
  std::string joined;
  for (const ge::AscendString& value : values) joined.append(value.GetString(), value.GetLength() + 1);
  const std::shared_ptr<uint8_t[]> bytes = Continuous<char>(joined);
  reinterpret_cast<ContinuousVector*>(bytes.get())->SetSize(values.size());
  values_.push_back(bytes);
}

void RuntimeAttrs::Append(const std::vector<std::vector<int64_t>>& values) {
  const auto owner = std::make_shared<std::vector<std::shared_ptr<uint8_t[]>>>();
  std::vector<const void*> rows;
  rows.reserve(values.size());
  for (const std::vector<int64_t>& row : values) rows.push_back(owner->emplace_back(Continuous<int64_t>(row)).get());
  values_.emplace_back(owner, owner->emplace_back(Continuous<const void*>(rows)).get());
}

}  // namespace gert
