// What the examples share on the host: arrays in device memory, and a verdict.
#pragma once

#include <cstdio>
#include <vector>

#include "acl/acl.h"

namespace example {

template <typename T>
class Gm {
 public:
  // Nothing has written the elements.
  explicit Gm(size_t count) : count_(count) { aclrtMalloc(&data_, size(), ACL_MEM_MALLOC_HUGE_FIRST); }
  explicit Gm(const std::vector<T>& values) : Gm(values.size()) {
    aclrtMemcpy(data_, size(), values.data(), size(), ACL_MEMCPY_HOST_TO_DEVICE);
  }
  Gm(const Gm&) = delete;
  Gm& operator=(const Gm&) = delete;
  ~Gm() { aclrtFree(data_); }

  T* data() const { return static_cast<T*>(data_); }
  uint8_t* bytes() const { return static_cast<uint8_t*>(data_); }

  std::vector<T> Read() const {
    std::vector<T> values(count_);
    aclrtMemcpy(values.data(), size(), data_, size(), ACL_MEMCPY_DEVICE_TO_HOST);
    return values;
  }

 private:
  size_t size() const { return count_ * sizeof(T); }

  void* data_ = nullptr;
  size_t count_;
};

// Device 0 and one stream, open for the life of the object.
class Stream {
 public:
  Stream() {
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream_);
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    aclrtDestroyStream(stream_);
    aclrtResetDevice(0);
    aclFinalize();
  }

  aclrtStream get() const { return stream_; }
  void Wait() const { aclrtSynchronizeStream(stream_); }

 private:
  aclrtStream stream_ = nullptr;
};

// Whole numbers from -8 to 8, whose sums and products are exact in any order.
template <typename T>
std::vector<T> SmallIntegers(size_t count, uint32_t seed) {
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<int>((seed >> 16) % 17) - 8;
  }
  return values;
}

// Prints whether every element is as `expected` says, and returns an exit status.
template <typename T, typename Expected>
int Verify(const char* name, const std::vector<T>& result, Expected expected) {
  for (size_t i = 0; i < result.size(); ++i) {
    const auto actual = static_cast<double>(result[i]);
    const auto wanted = static_cast<double>(expected(i));
    if (actual == wanted) continue;
    std::printf("%s: element %zu is %g and should be %g\n", name, i, actual, wanted);
    return 1;
  }
  std::printf("%s: all %zu elements are right\n", name, result.size());
  return 0;
}

}  // namespace example
