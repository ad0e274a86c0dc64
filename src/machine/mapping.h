#pragma once

#include <cstddef>

namespace belay::machine {

// Address space that takes memory only where it is touched. Throws std::system_error if there is none.
class Mapping {
 public:
  Mapping(size_t bytes, size_t alignment);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::byte* data() const { return data_; }

 private:
  std::byte* data_;
  size_t bytes_;
};

}  // namespace belay::machine
