#include "machine/mapping.h"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "compute/compute.h"

namespace belay::machine {

Mapping::Mapping(size_t bytes, size_t alignment) : bytes_(bytes) {
  void* memory =
      mmap(nullptr, bytes + alignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "belay cannot reserve address space (see ulimit -v)");
  }
  const auto address = reinterpret_cast<uintptr_t>(memory);
  const size_t skipped = RoundUp(address, alignment) - address;
  data_ = static_cast<std::byte*>(memory) + skipped;
  munmap(memory, skipped);
  munmap(data_ + bytes, alignment - skipped);
}

void MakeFresh(std::byte* memory, size_t bytes) {
  if (fresh_memory_is_zero) {
    std::fill_n(memory, bytes, std::byte{0});
  } else {
    compute::Poison(memory, bytes);
  }
}

Mapping::~Mapping() { munmap(data_, bytes_); }

}  // namespace belay::machine
