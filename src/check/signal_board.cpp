#include "check/signal_board.h"

namespace belay::check {
namespace {

SignalBoard::Knowledge Joined(const SignalBoard::Knowledge& old, const SignalBoard::Knowledge& fresh) {
  if (old == nullptr || old == fresh || fresh->Covers(*old)) return fresh;
  auto both = std::make_shared<order::View>(*old);
  both->Join(*fresh);
  return both;
}

template <typename Beyond>
void Stretch(std::atomic<uint64_t>& bound, uint64_t to, Beyond beyond) {
  for (uint64_t now = bound; beyond(to, now) && !bound.compare_exchange_weak(now, to);) {
  }
}

}  // namespace

// Visits each page's number, with a bit for each of its blocks that the bytes touch.
template <typename Visit>
void SignalBoard::ForEachPage(Range bytes, Visit visit) {
  for (uint64_t at = bytes.begin; at < bytes.end; at = RoundUp(at + 1, kPageBytes)) {
    const uint64_t last = std::min(bytes.end, RoundUp(at + 1, kPageBytes)) - 1;
    visit(at / kPageBytes, UINT64_MAX << at / kBlockBytes % 64 & UINT64_MAX >> (63 - last / kBlockBytes % 64));
  }
}

SignalBoard::Page& SignalBoard::Shard::Open(uint64_t number) {
  constexpr size_t kGeneration = 6250;
  if (young_signals >= kGeneration) {
    old = std::exchange(young, {});
    young_signals = 0;
  } else if (number == last_number) {
    return *last_page;
  }
  if (!old.empty()) young.insert(old.extract(number));
  last_number = number;
  return *(last_page = &young[number]);
}

void SignalBoard::Post(Page& page, uint64_t blocks, const Knowledge& knowledge) {
  const auto add = [&](uint64_t more, const Knowledge& said) {
    const auto same =
        std::find_if(page.rbegin(), page.rend(), [&](const Signal& one) { return one.knowledge == said; });
    same != page.rend() ? void(same->blocks |= more) : page.push_back({more, said});
  };
  for (size_t i = page.size(); i-- > 0;) {
    const uint64_t common = page[i].blocks & blocks;
    if (common == 0) continue;
    blocks &= ~common;
    if (page[i].knowledge == knowledge) continue;
    const Knowledge both = Joined(page[i].knowledge, knowledge);
    if ((page[i].blocks &= ~common) == 0) page.erase(page.begin() + static_cast<int64_t>(i));
    add(common, both);
  }
  if (blocks != 0) add(blocks, knowledge);
}

void SignalBoard::Post(Range bytes, const Knowledge& knowledge) {
  constexpr uint64_t kStride = 64 << 10;
  Stretch(lowest_, bytes.begin / kStride * kStride, std::less());
  Stretch(highest_, RoundUp(bytes.end, kStride), std::greater());
  ForEachPage(bytes, [&](uint64_t number, uint64_t blocks) {
    Shard& shard = shards_[Slot(number) % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    Page& page = shard.Open(number);
    const size_t before = page.size();
    Post(page, blocks, knowledge);
    shard.young_signals += page.size() > before ? page.size() - before : 0;
    if (!filter_[Slot(number)]) filter_[Slot(number)] = true;
  });
}

SignalBoard::Knowledge SignalBoard::Read(Range bytes) {
  Knowledge all;
  ForEachPage(bytes, [&](uint64_t number, uint64_t blocks) {
    if (!filter_[Slot(number)].load(std::memory_order_acquire)) return;
    Shard& shard = shards_[Slot(number) % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    for (const auto* generation : {&shard.young, &shard.old}) {
      const auto found = generation->find(number);
      if (found == generation->end()) continue;
      for (const Signal& signal : found->second) {
        if ((signal.blocks & blocks) != 0) all = Joined(all, signal.knowledge);
      }
    }
  });
  return all;
}

}  // namespace belay::check
