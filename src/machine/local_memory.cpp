#include "machine/local_memory.h"

#include <vector>

namespace belay::machine {
namespace {

// Per thread and last in, first out: the next core gets memory that is still in this processor's cache.
std::vector<std::unique_ptr<Mapping>>& Pool(CoreKind kind) {
  thread_local std::array<std::vector<std::unique_ptr<Mapping>>, 2> pools;
  return pools[Index(kind)];
}

}  // namespace

LocalMemory::LocalMemory(const Soc& soc, CoreKind kind) : soc_(soc), kind_(kind) {
  auto& pool = Pool(kind);
  if (pool.empty())
    pool.push_back(std::make_unique<Mapping>(RoundUp(kOnChipSpaces * kSpacing, size_t{1} << 20), size_t{1} << 32));
  mapping_ = std::move(pool.back());
  pool.pop_back();
  base_ = mapping_->data();
}

LocalMemory::~LocalMemory() { Pool(kind_).push_back(std::move(mapping_)); }

uint32_t LocalMemory::capacity(Space space) const {
  const bool present = space == Space::kLatch || (space == Space::kUb) == (kind_ == CoreKind::kVector);
  return present ? soc_.capacity(space) : 0;
}

bool LocalMemory::Extend(Space space, uint64_t end) {
  constexpr uint32_t kStep = 1024;
  if (end > capacity(space)) return false;
  uint32_t& ready = ready_[Index(space)];
  const auto next = static_cast<uint32_t>(RoundUp(end, kStep));
  MakeFresh(base(space) + ready, next - ready);
  ready = next;
  return true;
}

}  // namespace belay::machine
