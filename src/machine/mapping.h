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

// Set before any launch.
inline bool fresh_memory_is_zero = false;

// Gives memory the contents that it has before anything writes it.
void MakeFresh(std::byte* memory, size_t bytes);

}  // namespace belay::machine
