#include "check/signal_board.h"

namespace belay::check {

void SignalBoard::Post(Range bytes, const order::View& view) {
  constexpr size_t kGeneration = 6250;
  for (uint64_t block = bytes.begin / kBlockBytes; block * kBlockBytes < bytes.end; ++block) {
    Shard& shard = shards_[Slot(block) % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    if (shard.young.size() >= kGeneration) shard.old = std::exchange(shard.young, {});
    shard.young.insert(shard.old.extract(block));
    shard.young[block].Join(view);
    if (!filter_[Slot(block)]) filter_[Slot(block)] = true;
  }
}

std::optional<order::View> SignalBoard::Read(uint64_t address) {
  const uint64_t block = address / kBlockBytes;
  Shard& shard = shards_[Slot(block) % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  for (const auto* generation : {&shard.young, &shard.old}) {
    if (const auto found = generation->find(block); found != generation->end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace belay::check
