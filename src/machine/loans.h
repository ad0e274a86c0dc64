// Arrays that the host lends to a launch, such as numpy's. They stay where they are, and count as allocations.
#pragma once

#include <span>
#include <string>

#include "isa/region.h"

namespace belay::machine {

struct Loan {
  Range range;
  std::string name;
};

// An address this far past an array is blamed on it. The host's own data may follow closely.
constexpr uint64_t kLoanSlackBytes = 256;

// Those of the launch that this thread is running or judging.
[[gnu::tls_model("initial-exec")]] constinit inline thread_local std::span<const Loan> current_loans;

// Of the arrays that the address is in or shortly after, the one that reaches furthest; null if there is none.
inline const Loan* FindLoan(uint64_t address) {
  const Loan* nearest = nullptr;
  for (const Loan& loan : current_loans) {
    if (address < loan.range.begin || address >= loan.range.end + kLoanSlackBytes) continue;
    if (nearest == nullptr || loan.range.end > nearest->range.end) nearest = &loan;
  }
  return nearest;
}

// On the chip an array starts a line and shares none, wherever the host has put it.
inline Range CacheLineOf(uint64_t address) {
  const Loan* loan = FindLoan(address);
  if (loan == nullptr || address >= loan->range.end) {
    const uint64_t line = address / kCacheLineBytes * kCacheLineBytes;
    return {line, line + kCacheLineBytes};
  }
  const uint64_t line = address - (address - loan->range.begin) % kCacheLineBytes;
  return {line, line + kCacheLineBytes < loan->range.end ? line + kCacheLineBytes : loan->range.end};
}

}  // namespace belay::machine
