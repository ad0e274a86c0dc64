// The graph engine's shapes and element types, as tiling functions take them.
#pragma once

#include <cstdint>
#include <vector>

#include "belay/tiling/codes.h"

namespace ge {

#define BELAY_CODE(name, code) DT_##name = code,
enum DataType { BELAY_DATA_TYPES(BELAY_CODE) };
#undef BELAY_CODE
#define BELAY_CODE(name, code) FORMAT_##name = code,
enum Format { BELAY_FORMATS(BELAY_CODE) };
#undef BELAY_CODE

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
