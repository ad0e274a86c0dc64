#include "machine/cycle_finder.h"

#include <unwind.h>

#include <boost/container_hash/hash.hpp>

namespace belay::machine {
namespace {

// DWARF's numbers for the registers that outlive a call.
#ifdef __aarch64__
constexpr std::array kKeptRegisters = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 72, 73, 74, 75, 76, 77, 78, 79};
#else
constexpr std::array kKeptRegisters = {3, 12, 13, 14, 15};
#endif

struct Search {
  CallChain chain;
  size_t hash = 0;
};

// The kernel's frames are hashed whole, with whatever else lies in them.
[[gnu::no_sanitize_address]] _Unwind_Reason_Code HashKernel(_Unwind_Context* context, void* argument) {
  auto& [chain, hash] = *static_cast<Search*>(argument);
  if (_Unwind_GetIP(context) != chain.innermost[1]) return _URC_NO_REASON;
  for (const int number : kKeptRegisters) boost::hash_combine(hash, _Unwind_GetGR(context, number));
  for (auto word = reinterpret_cast<Frame>(_Unwind_GetCFA(context)); word < chain.start; ++word) {
    boost::hash_combine(hash, uintptr_t{*word});
  }
  return _URC_END_OF_STACK;
}

}  // namespace

// Brent's method: each sample is compared with the last one whose number was a power of two.
void CycleFinder::Sample(CallChain chain) {
  if (found_ || chain.innermost == nullptr) return;
  Search search = {chain};
  _Unwind_Backtrace(HashKernel, &search);
  found_ = samples_ > 0 && search.hash == kept_;
  if (std::has_single_bit(++samples_)) kept_ = search.hash;
}

}  // namespace belay::machine
