#include "machine/known_sites.h"

#include <algorithm>

namespace belay::machine {

KnownSites& KnownSites::OfThisThread() {
  thread_local auto* const sites = new KnownSites;
  return *sites;
}

const report::Site* KnownSites::Learn(Call call, CallChain chain) {
  std::vector<uintptr_t> frames;
  chain.ForEachReturnAddress([&](uintptr_t pc) {
    if (frames.size() < report::kMaxFrames) frames.push_back(pc);
  });
  const uint64_t hash = Hash(call.name, chain);
  const std::span set = sets_[hash >> (64 - kSetBits)];
  std::shift_right(set.begin(), set.end(), 1);
  return (set[0] = {hash, report::InternSite(call, frames)}).site;
}

}  // namespace belay::machine
