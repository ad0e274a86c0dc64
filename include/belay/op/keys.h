// Template keys: a tiling key whose fields, from its lowest bit, are the template arguments of a kernel.
#pragma once

#include <initializer_list>

#include "belay/isa/terms.h"

namespace belay::op {

using Numbers = std::initializer_list<uint64_t>;

constexpr uint64_t kNoKey = UINT64_MAX;

// A list of values, as written. For unsigned fields a mode comes first: 0 and 2 go on with a count of ranges and their
// ends, and then any single values; 1 has only single values.
class KeyValues {
 public:
  constexpr KeyValues(Numbers written, bool has_mode) {
    const uint64_t* next = written.begin();
    const uint64_t ranges = has_mode && *next++ != 1 ? *next++ : 0;
    for (; next != written.end(); ++count_) {
      ranges_[count_] = {*next, next[count_ < ranges ? 1 : 0]};
      next += count_ < ranges ? 2 : 1;
    }
  }

  // Both give kNoKey for what is not there.
  constexpr uint64_t IndexOf(uint64_t value) const {
    for (uint64_t i = 0, before = 0; i < count_; before += ranges_[i++].size()) {
      if (value - ranges_[i].first < ranges_[i].size()) return before + value - ranges_[i].first;
    }
    return kNoKey;
  }
  constexpr uint64_t At(uint64_t index) const {
    for (uint64_t i = 0; i < count_; index -= ranges_[i++].size()) {
      if (index < ranges_[i].size()) return ranges_[i].first + index;
    }
    return kNoKey;
  }

 private:
  struct Range {
    uint64_t first = 0, last = 0;
    constexpr uint64_t size() const { return last - first + 1; }
  };

  Range ranges_[128] = {};
  uint64_t count_ = 0;
};

struct KeyField {
  const char* name;
  int bits;
  bool indexed;  // the key holds the value's place in the list, and not the value
  KeyValues values;
};

// Ends the program with a finding if a value is not among its field's.
BELAY_ENTRY uint64_t EncodeKey(const KeyField* fields, size_t count, Numbers values);

template <size_t kCount>
constexpr uint64_t DecodeKey(const KeyField (&fields)[kCount], uint64_t key, size_t index) {
  for (size_t i = 0; i < index; ++i) key >>= fields[i].bits;
  if (fields[index].bits < 64) key &= (uint64_t{1} << fields[index].bits) - 1;
  return fields[index].indexed ? fields[index].values.At(key) : key;
}

// Whether a key fits a part of ASCENDC_TPL_SEL, and the kind of kernel that this part asks for.
struct KeyChoice {
  static constexpr uint64_t kInferred = 8;

  bool fits = true;
  uint64_t kind = kInferred;

  // The vendor's codes: 0 and 4 are vector only, 1 and 5 cube only, 6 and 7 mixed.
  constexpr int cubes() const { return kind >= kInferred ? -1 : kind % 4 != 0; }
  constexpr int vectors() const { return kind >= kInferred ? -1 : kind == 7 ? 2 : kind % 4 != 1; }
};

// A list that names an input or an output stands for whatever that has.
template <size_t kCount>
constexpr KeyChoice ChooseField(const KeyField (&fields)[kCount], uint64_t key, const char* name,
                                const KeyValues& allowed, bool is_kind = false) {
  constexpr uint64_t kFirstInput = 100000000;
  for (size_t i = 0; i < kCount; ++i) {
    if (__builtin_strcmp(fields[i].name, name) != 0) continue;
    const uint64_t value = DecodeKey(fields, key, i);
    return {allowed.IndexOf(value) != kNoKey || (!fields[i].indexed && allowed.At(0) >= kFirstInput),
            is_kind ? value : KeyChoice::kInferred};
  }
  return {false};
}

constexpr KeyChoice ChooseAll(std::initializer_list<KeyChoice> parts) {
  KeyChoice all;
  for (const KeyChoice& part : parts) all = {all.fits && part.fits, part.kind < all.kind ? part.kind : all.kind};
  return all;
}

constexpr KeyChoice ChooseAny(std::initializer_list<KeyChoice> choices) {
  for (const KeyChoice& choice : choices) {
    if (choice.fits) return choice;
  }
  return {false};
}

}  // namespace belay::op
