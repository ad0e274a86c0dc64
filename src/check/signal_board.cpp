#include "check/signal_board.h"

namespace belay::check {

void SignalBoard::Post(Range bytes, const Knowledge& knowledge) {
  constexpr size_t kGeneration = 6250;
  for (uint64_t at = bytes.begin; at < bytes.end;) {
    const uint64_t number = at / kPageBytes;
    Shard& shard = shards_[Slot(number) % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    if (shard.young.size() >= kGeneration) shard.old = std::exchange(shard.young, {});
    if (!shard.old.empty()) shard.young.insert(shard.old.extract(number));
    Page& page = shard.young[number];
    for (; at < bytes.end && at / kPageBytes == number; at = RoundUp(at + 1, kBlockBytes)) {
      Knowledge& held = page[at % kPageBytes / kBlockBytes];
      if (held == knowledge) continue;
      if (held == nullptr || knowledge->Covers(*held)) {
        held = knowledge;
      } else {
        auto both = std::make_shared<order::View>(*held);
        both->Join(*knowledge);
        held = std::move(both);
      }
    }
    if (!filter_[Slot(number)]) filter_[Slot(number)] = true;
  }
}

SignalBoard::Knowledge SignalBoard::Read(uint64_t address) {
  const uint64_t number = address / kPageBytes;
  Shard& shard = shards_[Slot(number) % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  for (const auto* generation : {&shard.young, &shard.old}) {
    const auto found = generation->find(number);
    if (found != generation->end()) return found->second[address % kPageBytes / kBlockBytes];
  }
  return nullptr;
}

}  // namespace belay::check
