// The device's side of the codec.
//
// Bits 14 to 7 of a value's top 16 are its symbol: the exponent of a bf16 or an fp32, or that and three more bits of an
// fp16. Symbols are ranked by how often they occur, and ranks are Rice-coded: the low k bits as k planes of bits, and
// the rest in unary. All other bits stay raw.
//
// A2 can neither scatter nor shift lanes by different amounts, so the unary code comes from GatherMask. To encode a
// number q it keeps the last q + 1 lanes of a block whose last lane is 1. To decode it keeps the positions of the ones.
#pragma once

#include "kernel_operator.h"

namespace hans {

using namespace AscendC;

constexpr uint32_t kSymbols = 256;
constexpr uint32_t kGrain = 256;  // kernels take a multiple of this many values, so that a plane is whole blocks
constexpr uint32_t kTile = 2048;
constexpr uint32_t kTilesPerBlock = 64;
constexpr uint32_t kMostPlanes = 7;
constexpr uint32_t kLongestUnary = 16;
constexpr uint32_t kMostCodeBytes = kTile * (kMostPlanes + kLongestUnary) / 8;

// What a tile's code holds.
struct Entry {
  uint16_t planes;
  uint16_t unary_bits;
};

__host__ __aicore__ inline uint32_t CodeBytes(uint32_t values, uint32_t planes, uint32_t unary_bits) {
  return values / 8 * planes + (unary_bits + 7) / 8;
}

// A frame's arrays in GM.
struct Frame {
  GM_ADDR values_gm;
  GM_ADDR raw_gm;     // a byte for each value
  GM_ADDR low_gm;     // fp32 only: the low half of each value
  GM_ADDR counts_gm;  // int32_t, by symbol
  GM_ADDR ranking_gm;
  GM_ADDR entries_gm;
  GM_ADDR codes_gm;  // each block's follow each other, from where its first tile's would be if all were the longest
  uint32_t count;
  bool wide;
};

template <typename T>
__aicore__ inline GlobalTensor<T> At(GM_ADDR address, uint64_t index = 0) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address) + index);
  return tensor;
}

template <typename T, typename U>
__aicore__ inline LocalTensor<T> As(const LocalTensor<U>& tensor) {
  return tensor.template ReinterpretCast<T>();
}

// What all four kernels are built from.
class Stage {
 public:
  __aicore__ explicit Stage(const Frame& frame) : frame_(frame) {
    pipe_.InitBuffer(in_, 2, 4 * kTile);
    pipe_.InitBuffer(out_, 2, 4 * kTile);
  }

 protected:
  template <typename T>
  __aicore__ LocalTensor<T> Reserve(uint32_t count) {
    TBuf<> buffer;
    pipe_.InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
  }

  // The caller frees the tensor.
  template <typename T>
  __aicore__ LocalTensor<T> Load(const GlobalTensor<T>& from, uint32_t count) {
    const LocalTensor<T> tensor = in_.AllocTensor<T>();
    DataCopyPad(tensor, from, {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0}, {false, 0, 0, 0});
    in_.EnQue(tensor);
    return in_.DeQue<T>();
  }

  template <typename T>
  __aicore__ void Store(const GlobalTensor<T>& to, const LocalTensor<T>& filled, uint32_t count) {
    out_.EnQue(filled);
    LocalTensor<T> tensor = out_.DeQue<T>();
    DataCopyPad(to, tensor, {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0});
    out_.FreeTensor(tensor);
  }

  template <typename Visit>
  __aicore__ void ForEachTile(uint32_t step, Visit visit) {
    const uint32_t first = GetBlockIdx() * kTilesPerBlock;
    for (uint32_t tile = first; tile < first + kTilesPerBlock && tile * kTile < frame_.count; tile += step) {
      const uint32_t left = frame_.count - tile * kTile;
      visit(tile, left < kTile ? left : kTile);
    }
  }

  // Puts a tile's symbols in `words_`. With `keep`, it also stores the bits that stay raw.
  __aicore__ void Split(uint32_t tile, uint32_t count, bool keep) {
    const uint64_t first = uint64_t{tile} * kTile;
    const uint32_t halves = frame_.wide ? 2 : 1;
    LocalTensor<uint16_t> values = Load(At<uint16_t>(frame_.values_gm, first * halves), count * halves);
    if (frame_.wide) {
      const GatherMaskParams all = {1, static_cast<uint16_t>(count / 64), 8, 0};
      uint64_t kept = 0;
      GatherMask(words_, values, 2, false, 0, all, kept);
      if (keep) {
        const LocalTensor<uint16_t> low = out_.AllocTensor<uint16_t>();
        GatherMask(low, values, 1, false, 0, all, kept);
        Store(At<uint16_t>(frame_.low_gm, first), low, count);
      }
    } else {
      DataCopy(words_, values, count);
    }
    in_.FreeTensor(values);
    if (keep) {
      Field(spare_, words_, 0, 7, count);
      Field(halves_, words_, 15, 1, count);
      ShiftLeft(halves_, halves_, uint16_t{7}, count);
      Or(spare_, spare_, halves_, count);
      Cast(As<half>(halves_), As<int16_t>(spare_), RoundMode::CAST_NONE, count);
      const LocalTensor<uint8_t> raw = out_.AllocTensor<uint8_t>();
      Cast(raw, As<half>(halves_), RoundMode::CAST_RINT, count);
      Store(At<uint8_t>(frame_.raw_gm, first), raw, count);
    }
    Field(words_, words_, 7, 8, count);
  }

  __aicore__ static void Field(const LocalTensor<uint16_t>& to, const LocalTensor<uint16_t>& from, uint32_t lowest,
                               uint32_t bits, uint32_t count) {
    ShiftLeft(to, from, static_cast<uint16_t>(16 - lowest - bits), count);
    ShiftRight(to, to, static_cast<uint16_t>(16 - bits), count);
  }

  __aicore__ void LookUp(const LocalTensor<uint16_t>& table, uint32_t count) {
    Cast(floats_, As<int16_t>(words_), RoundMode::CAST_NONE, count);
    Cast(As<int32_t>(floats_), floats_, RoundMode::CAST_RINT, count);
    Muls(As<int32_t>(floats_), As<int32_t>(floats_), 2, count);
    Gather(words_, table, As<uint32_t>(floats_), 0, count);
  }

  // The scalar unit fills a table from the ranking, which lists the symbols, commonest first.
  template <typename Fill>
  __aicore__ LocalTensor<uint16_t> Table(Fill fill) {
    const LocalTensor<uint16_t> table = Reserve<uint16_t>(kSymbols);
    const GlobalTensor<uint32_t> ranking = At<uint32_t>(frame_.ranking_gm);
    for (uint32_t rank = 0; rank < kSymbols; ++rank) fill(table, rank, ranking.GetValue(rank));
    return table;
  }

  const Frame& frame_;
  TPipe pipe_;
  TQue<TPosition::VECIN, 1> in_;
  TQue<TPosition::VECOUT, 1> out_;
  const LocalTensor<uint16_t> words_ = Reserve<uint16_t>(2 * kTile);
  const LocalTensor<uint16_t> spare_ = Reserve<uint16_t>(kTile);
  const LocalTensor<uint16_t> halves_ = Reserve<uint16_t>(kTile);
  const LocalTensor<float> floats_ = Reserve<float>(kTile);
  const LocalTensor<float> result_ = Reserve<float>(8);
};

// Counts the symbols of a sample of the tiles, by taking out the largest until none is left.
struct Counter : Stage {
  using Stage::Stage;

  __aicore__ void Run() {
    constexpr uint32_t kTilesPerSample = 16;
    const LocalTensor<int32_t> counts = Reserve<int32_t>(kSymbols);
    const LocalTensor<uint8_t> smaller = Reserve<uint8_t>(kTile / 8);
    Duplicate(counts, 0, kSymbols);
    ForEachTile(kTilesPerSample, [&](uint32_t tile, uint32_t count) {
      Split(tile, count, false);
      LocalTensor<half> left = As<half>(halves_), next = As<half>(words_);
      Cast(left, As<int16_t>(words_), RoundMode::CAST_NONE, count);
      for (uint64_t kept = 0; count > 0; count = kept) {
        ReduceMax(As<half>(result_), left, As<half>(spare_), count);
        const half largest = As<half>(result_).GetValue(0);
        CompareScalar(smaller, left, largest, CMPMODE::LT, (count + 127) / 128 * 128);
        GatherMask(next, left, As<uint16_t>(smaller), true, count, {1, 1, 8, 0}, kept);
        const auto symbol = static_cast<int32_t>(static_cast<float>(largest));
        counts.SetValue(symbol, counts.GetValue(symbol) + static_cast<int32_t>(count - kept));
        const LocalTensor<half> used = left;
        left = next;
        next = used;
      }
    });
    const LocalTensor<int32_t> total = out_.AllocTensor<int32_t>();
    DataCopy(total, counts, kSymbols);
    SetAtomicAdd<int32_t>();
    Store(At<int32_t>(frame_.counts_gm), total, kSymbols);
    SetAtomicNone();
  }
};

// Sorts the symbols by count. Those that the sample missed go by their distance from the commonest.
struct Ranker : Stage {
  using Stage::Stage;

  __aicore__ void Run() {
    const LocalTensor<float> scores = floats_, distances = floats_[kSymbols], records = floats_[2 * kSymbols];
    const LocalTensor<int32_t> symbols = As<int32_t>(words_);
    LocalTensor<int32_t> counts = Load(At<int32_t>(frame_.counts_gm), kSymbols);
    Cast(scores, counts, RoundMode::CAST_NONE, kSymbols);
    in_.FreeTensor(counts);
    ReduceMax(result_, scores, As<float>(spare_), kSymbols, true);
    CreateVecIndex(distances, -static_cast<float>(As<int32_t>(result_).GetValue(1)), kSymbols);
    Abs(distances, distances, kSymbols);
    Axpy(scores, distances, -1.0F / kSymbols, kSymbols);
    CreateVecIndex(symbols, 0, kSymbols);
    Sort<float, true>(records, scores, As<uint32_t>(symbols), As<float>(spare_), kSymbols / 32);
    const LocalTensor<uint32_t> ranking = out_.AllocTensor<uint32_t>();
    Extract(scores, ranking, records, kSymbols / 32);
    Store(At<uint32_t>(frame_.ranking_gm), ranking, kSymbols);
  }
};

struct Encoder : Stage {
  using Stage::Stage;

  __aicore__ void Run() {
    const LocalTensor<uint16_t> ranks =
        Table([](const LocalTensor<uint16_t>& table, uint32_t rank, uint32_t symbol) { table.SetValue(symbol, rank); });
    Duplicate(ends_, half(0), kGrain);
    for (uint32_t lane = 0; lane < kLongestUnary; ++lane) {
      ends_.SetValue((lane + 1) * kLongestUnary - 1, half(1));
      lanes_.SetValue(lane, static_cast<uint16_t>(0xffff8000U >> lane));
    }
    uint64_t written = uint64_t{kMostCodeBytes} * kTilesPerBlock * GetBlockIdx();
    uint32_t tiles = 0;
    ForEachTile(1, [&](uint32_t tile, uint32_t count) {
      Split(tile, count, true);
      LookUp(ranks, count);
      const uint32_t planes = ChoosePlanes(count);
      const LocalTensor<uint8_t> code = out_.AllocTensor<uint8_t>();
      for (uint32_t plane = 0; plane < planes; ++plane) {
        Field(spare_, words_, plane, 1, count);
        Cast(As<half>(halves_), As<int16_t>(spare_), RoundMode::CAST_NONE, count);
        CompareScalar(code[count / 8 * plane], As<half>(halves_), half(0), CMPMODE::GT, count);
      }
      ShiftRight(words_, words_, static_cast<uint16_t>(planes), count);
      const uint32_t bits = WriteUnary(code[count / 8 * planes], count);
      Store(At<uint8_t>(frame_.codes_gm, written), code, CodeBytes(count, planes, bits));
      written += CodeBytes(count, planes, bits);
      entries_.SetValue(tiles++, bits << 16 | planes);
    });
    const LocalTensor<uint32_t> entries = out_.AllocTensor<uint32_t>();
    Adds(As<int32_t>(entries), As<int32_t>(entries_), 0, tiles);
    Store(At<uint32_t>(frame_.entries_gm, GetBlockIdx() * kTilesPerBlock), entries, tiles);
  }

 private:
  // Enough that the unary parts are short on average, and that the longest fits a block.
  __aicore__ uint32_t ChoosePlanes(uint32_t count) {
    Cast(floats_, As<int16_t>(words_), RoundMode::CAST_NONE, count);
    ReduceSum(result_, floats_, As<float>(spare_), count);
    const auto sum = static_cast<uint32_t>(static_cast<int32_t>(result_.GetValue(0)));
    ReduceMax(result_, floats_, As<float>(spare_), count);
    const auto largest = static_cast<uint32_t>(static_cast<int32_t>(result_.GetValue(0)));
    uint32_t planes = 0;
    while (planes < kMostPlanes && (2 * sum > 3 * count << planes || largest >> planes >= kLongestUnary)) ++planes;
    return planes;
  }

  // Returns how many bits it wrote. Some zeros follow them, since Compare takes whole repeats.
  __aicore__ uint32_t WriteUnary(const LocalTensor<uint8_t>& bits, uint32_t count) {
    constexpr uint32_t kPerRepeat = kGrain / kLongestUnary;
    constexpr uint32_t kZeros = kPerRepeat * (kLongestUnary - 1);
    LookUp(lanes_, count);
    Duplicate(words_[count], uint16_t{0x7fff}, kPerRepeat);
    uint64_t kept = 0;
    GatherMask(digits_, ends_, words_, true, kGrain, {1, static_cast<uint16_t>(count / kPerRepeat + 1), 0, 1}, kept);
    CompareScalar(bits, digits_, half(0), CMPMODE::GT, (kept - kZeros + 127) / 128 * 128);
    return kept - kZeros;
  }

  const LocalTensor<half> ends_ = Reserve<half>(kGrain);                  // the last lane of each block is 1
  const LocalTensor<uint16_t> lanes_ = Reserve<uint16_t>(kLongestUnary);  // which to keep, by number
  const LocalTensor<half> digits_ = Reserve<half>(kTile * kLongestUnary + kGrain);
  const LocalTensor<uint32_t> entries_ = Reserve<uint32_t>(kTilesPerBlock);
};

// Each unary part must have a one for each value.
struct Decoder : Stage {
  using Stage::Stage;

  __aicore__ void Run() {
    const LocalTensor<uint16_t> exponents = Table(
        [](const LocalTensor<uint16_t>& table, uint32_t rank, uint32_t symbol) { table.SetValue(rank, symbol << 7); });
    Prepare();
    uint64_t read = uint64_t{kMostCodeBytes} * kTilesPerBlock * GetBlockIdx();
    ForEachTile(1, [&](uint32_t tile, uint32_t count) {
      const uint32_t entry = At<uint32_t>(frame_.entries_gm).GetValue(tile);
      const uint32_t planes = entry & 0xffff, bits = entry >> 16;
      LocalTensor<uint8_t> code = Load(At<uint8_t>(frame_.codes_gm, read), CodeBytes(count, planes, bits));
      read += CodeBytes(count, planes, bits);
      ReadUnary(code[count / 8 * planes], bits, count);
      for (uint32_t plane = planes; plane-- > 0;) {
        Select(As<half>(spare_), code[count / 8 * plane], As<half>(ones_), half(0), SELMODE::VSEL_TENSOR_SCALAR_MODE,
               count);
        ShiftLeft(words_, words_, uint16_t{1}, count);
        Or(words_, words_, spare_, count);
      }
      in_.FreeTensor(code);
      Field(words_, words_, 0, 8, count);
      LookUp(exponents, count);
      Join(tile, count);
    });
  }

 private:
  static constexpr uint32_t kBlockLanes = 16;

  __aicore__ void Prepare() {
    CreateVecIndex(positions_, int16_t{0}, kTile * kLongestUnary);
    Duplicate(ends_, int16_t{-1}, kBlockLanes);
    Duplicate(ones_, uint16_t{1}, kTile);
    CreateVecIndex(neighbours_, 0, kTile);
    Muls(neighbours_, neighbours_, 2, kTile);
    if (!frame_.wide) return;
    // Half i of the values is at i / 2, among the high halves if i is odd and else among the low ones after them.
    const LocalTensor<uint32_t> odd = As<uint32_t>(out_.AllocTensor<int32_t>());
    for (uint32_t first = 0; first < 2 * kTile; first += kTile) {
      const LocalTensor<int32_t> part = weave_[first];
      CreateVecIndex(part, static_cast<int32_t>(first), kTile);
      ShiftLeft(odd, As<uint32_t>(part), 31U, kTile);
      ShiftRight(odd, odd, 31U, kTile);
      Muls(As<int32_t>(odd), As<int32_t>(odd), -static_cast<int32_t>(2 * kTile + 1), kTile);
      Add(part, part, As<int32_t>(odd), kTile);
      Adds(part, part, static_cast<int32_t>(2 * kTile), kTile);
    }
    out_.FreeTensor(odd);
  }

  // Each number is the gap between a one and the one before it.
  __aicore__ void ReadUnary(const LocalTensor<uint8_t>& unary, uint32_t bits, uint32_t count) {
    const LocalTensor<int16_t> numbers = As<int16_t>(words_);
    uint64_t kept = 0;
    GatherMask(ends_[kBlockLanes], positions_, As<uint16_t>(unary), true, bits, {1, 1, 8, 0}, kept);
    Gather(numbers, ends_, As<uint32_t>(neighbours_), (kBlockLanes - 1) * sizeof(int16_t), count);
    Adds(numbers, numbers, int16_t{1}, count);
    Sub(numbers, ends_[kBlockLanes], numbers, count);
  }

  // Adds the raw bits to the exponents in `words_`, and stores the values.
  __aicore__ void Join(uint32_t tile, uint32_t count) {
    const uint64_t first = uint64_t{tile} * kTile;
    LocalTensor<uint8_t> raw = Load(At<uint8_t>(frame_.raw_gm, first), count);
    Cast(As<half>(halves_), raw, RoundMode::CAST_NONE, count);
    in_.FreeTensor(raw);
    Cast(As<int16_t>(spare_), As<half>(halves_), RoundMode::CAST_RINT, count);
    Field(halves_, spare_, 0, 7, count);
    Or(words_, words_, halves_, count);
    ShiftRight(spare_, spare_, uint16_t{7}, count);
    ShiftLeft(spare_, spare_, uint16_t{15}, count);
    const LocalTensor<uint16_t> values = out_.AllocTensor<uint16_t>();
    Or(frame_.wide ? words_ : values, words_, spare_, count);
    if (!frame_.wide) return Store(At<uint16_t>(frame_.values_gm, first), values, count);
    LocalTensor<uint16_t> low = Load(At<uint16_t>(frame_.low_gm, first), count);
    DataCopy(words_[kTile], low, count);
    in_.FreeTensor(low);
    Gather(values, words_, As<uint32_t>(weave_), 0, 2 * count);
    Store(At<uint16_t>(frame_.values_gm, 2 * first), values, 2 * count);
  }

  const LocalTensor<int16_t> positions_ = Reserve<int16_t>(kTile * kLongestUnary);
  const LocalTensor<int16_t> ends_ = Reserve<int16_t>(kBlockLanes + kTile);  // the first block is before the start
  const LocalTensor<uint16_t> ones_ = Reserve<uint16_t>(kTile);
  const LocalTensor<int32_t> neighbours_ = Reserve<int32_t>(kTile);
  const LocalTensor<int32_t> weave_ = Reserve<int32_t>(2 * kTile);
};

template <typename Work>
__global__ __vector__ void Kernel(Frame frame) {
  Work(frame).Run();
}

}  // namespace hans
