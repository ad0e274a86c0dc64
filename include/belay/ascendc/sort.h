// Sorting. A record is eight bytes: the score, and the index in its upper half.
#pragma once

#include "belay/ascendc/mask.h"

namespace AscendC {

struct MrgSort4Info {
  BELAY_API MrgSort4Info() {}
  BELAY_API MrgSort4Info(const uint16_t lengths[4], bool stop_when_exhausted, uint16_t valid_bits, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stop_when_exhausted),
        validBit(valid_bits),
        repeatTimes(repeats) {}

  uint16_t elementLengths[4] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
  BELAY_API MrgSortSrcList() {}
  BELAY_API MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                           const LocalTensor<T>& fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1, src2, src3, src4;
};

template <typename T>
BELAY_API void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                      int32_t repeats) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::SortRepeats({"Sort32"}, dst.local(), scores.local(), indices.local(), repeats);
}

template <typename T, bool kWhole>
BELAY_API void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                    const LocalTensor<T>& scratch, int32_t repeats) {
  belay::Uses<belay::CoreKind::kVector>();
  if constexpr (!kWhole) return belay::SortRepeats({"Sort"}, dst.local(), scores.local(), indices.local(), repeats);
  belay::SortAll({"Sort"}, dst.local(), scores.local(), indices.local(), scratch.local(), repeats);
}

template <typename T>
BELAY_API void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::MergeSorted({"MrgSort"}, dst.local(),
                     {{&src.src1.local(), &src.src2.local(), &src.src3.local(), &src.src4.local()},
                      info.elementLengths,
                      info.validBit,
                      info.repeatTimes,
                      info.ifExhaustedSuspension});
}
template <typename T, bool kStopWhenExhausted = false>
BELAY_API void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4],
                       uint32_t taken[4], uint16_t valid_bits, int32_t repeats) {
  MrgSort(dst, src, MrgSort4Info(lengths, kStopWhenExhausted, valid_bits, repeats));
  if constexpr (kStopWhenExhausted) __builtin_memcpy(taken, belay::MergeProgress({"MrgSort"}), 4 * sizeof *taken);
}

BELAY_API void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
  const uint32_t* taken = belay::MergeProgress({"GetMrgSortResult"});
  first = taken[0], second = taken[1], third = taken[2], fourth = taken[3];
}

// Older chips sort a padded form of the scores. These sort them as they are.
template <typename T>
BELAY_API void Concat(LocalTensor<T>& result, const LocalTensor<T>& scores, const LocalTensor<T>& /*scratch*/,
                      int32_t /*repeats*/) {
  result = scores;
}

template <typename T>
BELAY_API void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                       const LocalTensor<T>& records, int32_t repeats) {
  belay::Uses<belay::CoreKind::kVector>();
  belay::SplitRecords({"Extract"}, scores.local(), indices.local(), records.local(), repeats);
}

template <typename T>
constexpr uint32_t GetSortLen(uint32_t records) {
  return records * (8 / sizeof(T));
}
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t records) {
  return GetSortLen<T>(records);
}

}  // namespace AscendC
