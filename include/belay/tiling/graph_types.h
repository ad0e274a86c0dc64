// The graph engine's shapes and element types, as tiling functions take them.
#pragma once

#include <cstdint>
#include <vector>

namespace ge {

// clang-format off
enum DataType {
  DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE,
  DT_BOOL, DT_BF16 = 27, DT_UNDEFINED, DT_INT4
};
// clang-format on

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& lengths) : lengths_(lengths) {}

  size_t GetDimNum() const { return lengths_.size(); }
  int64_t GetDim(size_t axis) const { return axis < lengths_.size() ? lengths_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return lengths_; }
  int64_t GetShapeSize() const {
    int64_t size = lengths_.empty() ? 0 : 1;
    for (const int64_t length : lengths_) size *= length;
    return size;
  }

 private:
  std::vector<int64_t> lengths_;
};

}  // namespace ge
