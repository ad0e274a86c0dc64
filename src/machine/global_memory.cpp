#include "machine/global_memory.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "machine/loans.h"

namespace belay::machine {
namespace {

constexpr uint64_t kHugePage = uint64_t{2} << 20;
constexpr uint64_t kGap = 2 * GlobalMemory::kSlackBytes;

}  // namespace

GlobalMemory& GlobalMemory::Instance() {
  static auto& memory = *new GlobalMemory;
  return memory;
}

GlobalMemory::GlobalMemory() : arena_(kArenaBytes, kHugePage), cursor_(reinterpret_cast<uintptr_t>(arena_.data())) {
  madvise(arena_.data(), kArenaBytes, MADV_DONTDUMP);
}

std::optional<uint64_t> GlobalMemory::FindRoom(uint64_t from, uint64_t bytes, uint64_t alignment) const {
  uint64_t begin = RoundUp(from + kGap, alignment);
  for (auto next = allocations_.lower_bound(from); next != allocations_.end() && next->first < begin + bytes + kGap;
       ++next) {
    begin = RoundUp(next->second.range.end + kGap, alignment);
  }
  return Owns(begin + bytes + kGap) ? std::optional(begin) : std::nullopt;
}

void* GlobalMemory::Allocate(uint64_t bytes, uint64_t limit, bool numbered) {
  const uint64_t alignment = bytes >= kHugePage ? kHugePage : kSlackBytes;
  std::unique_lock lock(mutex_);
  if (bytes > limit - std::min(limit, bytes_in_use_)) return nullptr;
  std::optional<uint64_t> begin = FindRoom(cursor_, bytes, alignment);
  if (!begin) begin = FindRoom(reinterpret_cast<uintptr_t>(arena_.data()), bytes, alignment);
  if (!begin) return nullptr;
  cursor_ = *begin + bytes;
  bytes_in_use_ += bytes;
  allocations_[*begin] = {{*begin, cursor_}, numbered ? ++allocations_made_ : UINT32_MAX};
  lock.unlock();

  auto* memory = reinterpret_cast<std::byte*>(*begin);
  if (bytes >= kHugePage) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  MakeFresh(memory, RoundUp(bytes, kBlockBytes) + kBlockBytes);
  return memory;
}

bool GlobalMemory::Free(uint64_t address, uint64_t next_work) {
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(address);
  if (found == allocations_.end() || found->second.freed_at != UINT64_MAX) return false;
  found->second.freed_at = next_work;
  bytes_in_use_ -= found->second.range.end - address;
  freed_.emplace(next_work, address);
  return true;
}

void GlobalMemory::Reclaim(uint64_t oldest_unfinished_work) {
  const std::lock_guard lock(mutex_);
  while (!freed_.empty() && freed_.begin()->first <= oldest_unfinished_work) {
    const Range range = allocations_.extract(freed_.begin()->second).mapped().range;
    madvise(reinterpret_cast<void*>(range.begin), range.end - range.begin + kSlackBytes, MADV_DONTNEED);
    freed_.erase(freed_.begin());
  }
}

void GlobalMemory::Name(const void* allocation, std::string name) {
  const std::lock_guard lock(mutex_);
  allocations_.at(reinterpret_cast<uint64_t>(allocation)).name = names_.insert(std::move(name)).first->c_str();
}

void GlobalMemory::NoteHostWrite(Range written) {
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(written.begin);
  if (found != allocations_.end() && written.end >= found->second.range.end) found->second.initialized = true;
}

std::optional<Allocation> GlobalMemory::Find(uint64_t address) const {
  if (const Loan* loan = Owns(address) ? nullptr : FindLoan(address)) {
    const auto number = static_cast<uint32_t>(UINT32_MAX - 1 - (loan - current_loans.data()));
    return Allocation{.range = loan->range, .number = number, .initialized = true, .name = loan->name.c_str()};
  }
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return std::nullopt;
  const Allocation& allocation = std::prev(after)->second;
  return address < allocation.range.end + kSlackBytes ? std::optional(allocation) : std::nullopt;
}

uint64_t GlobalMemory::bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return bytes_in_use_;
}

std::string GlobalMemory::Describe(Range bytes) const {
  const std::optional<Allocation> owner = Find(bytes.begin);
  if (!owner) return fmt::format("{} bytes at address {:#x}", bytes.end - bytes.begin, bytes.begin);
  const uint64_t base = owner->range.begin;
  const std::string name = owner->name != nullptr ? owner->name : fmt::format("allocation {}", owner->number);
  return fmt::format("GM bytes {}..{} of {} ({} bytes)", bytes.begin - base, bytes.end - 1 - base, name,
                     owner->range.end - base);
}

}  // namespace belay::machine
