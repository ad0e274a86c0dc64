#include "machine/replay.h"

#include <utility>

namespace belay::machine {

Recordings::Entry* Recordings::Open(Entry& entry, uint64_t gm) {
  // A loop that is too long for the table keeps what it has for a while, or it would do nothing but record.
  constexpr uint32_t kRefusalsBeforeClearing = 16 * kSteps;
  if (entry.unrepeatable) return nullptr;
  if (steps_.size() + kStepsOfCall <= kSteps) {
    entry.gm = gm;
    entry.first = steps_.size();
    open_ = &entry;
  } else if (++refusals_ % kRefusalsBeforeClearing == 0) {
    Clear();
  }
  return nullptr;
}

Step* Recordings::Append(const Instruction& instruction) {
  if (steps_.size() - open_->first < kStepsOfCall)
    return &steps_.emplace_back(Step{.number = static_cast<uint16_t>(steps_.size()), .instruction = instruction});
  Discard();
  return nullptr;
}

// The steps stay, since one of them may be running.
void Recordings::Discard() { std::exchange(open_, nullptr)->unrepeatable = true; }

void Recordings::Keep() {
  open_->steps = steps_.size() - open_->first;
  open_ = nullptr;
}

void Recordings::Bequeath() {
  Spoil();
  for (Step& step : steps_) step.kind = Step::Kind::kInherited;
}

void Recordings::Clear() {
  entries_ = std::make_unique<Entry[]>(kSets * kWays);
  steps_.clear();
  steps_.reserve(kSteps);
}

}  // namespace belay::machine
