// Copies, fills and transposes.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/move.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "compute/lanes-inl.h"
#include "compute/transfer.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

template <size_t kUnit>
HWY_INLINE void CopyInUnits(Transfer rows) {
  const hn::CappedTag<uint8_t, kUnit> d;
  // The last vector overlaps its neighbour, so that nothing past the row is touched.
  const size_t last = rows.bytes - hn::Lanes(d);
  for (; rows.rows > 0; --rows.rows, rows.from += rows.from_stride, rows.to += rows.to_stride) {
    HWY_UNROLL(2)
    for (size_t done = 0; done < last; done += hn::Lanes(d))
      StoreRaw(LoadRaw(d, rows.from + done), rows.to + done, kUnit);
    StoreRaw(LoadRaw(d, rows.from + last), rows.to + last, kUnit);
  }
}

void CopyRows(const Transfer& rows) {
  if (rows.bytes >= 64) return CopyInUnits<64>(rows);
  if (rows.bytes >= 32) return CopyInUnits<32>(rows);
  if (rows.bytes >= 16) return CopyInUnits<16>(rows);
  if (rows.bytes >= 4) return CopyInUnits<4>(rows);
  CopyInUnits<1>(rows);
}

// The processor finds the next lines of a long row by itself, but not the next row.
void FetchRows(const Transfer& transfer) {
  constexpr size_t kBytesAhead = 2048;
  if (transfer.rows == 1 || transfer.bytes < kCacheLineBytes || transfer.bytes > kBytesAhead) return CopyRows(transfer);
  Transfer row = transfer;
  row.rows = 1;
  const size_t ahead = kBytesAhead / row.bytes * row.from_stride;
  for (size_t left = transfer.rows; left > 0; --left, row.from += row.from_stride, row.to += row.to_stride) {
    const std::byte* wanted = row.from + ahead;
    // After the last rows come, as a rule, the first rows of the tile to the right.
    if (left * row.from_stride <= ahead) wanted += row.bytes - transfer.rows * row.from_stride;
    for (size_t at = 0; at < row.bytes; at += kCacheLineBytes) __builtin_prefetch(wanted + at);
    CopyInUnits<64>(row);
  }
}

void StreamRows(const Transfer& transfer) {
  const hn::CappedTag<uint32_t, kCacheLineBytes / 4> d;
  Transfer rows = transfer;
  for (; rows.rows > 0; --rows.rows, rows.from += rows.from_stride, rows.to += rows.to_stride) {
    HWY_UNROLL(2)
    for (size_t done = 0; done < rows.bytes; done += 4 * hn::Lanes(d)) {
      hn::Stream(LoadRaw(d, rows.from + done), d, reinterpret_cast<uint32_t*>(rows.to + done));
    }
  }
  hwy::FlushStream();
}

template <typename Visit>
void WithSize(uint32_t bytes, Visit visit) {
  if (bytes == 1) return visit(uint8_t{});
  if (bytes == 2) return visit(uint16_t{});
  if (bytes == 4) return visit(uint32_t{});
  visit(uint64_t{});
}

template <typename T>
void FillWith(Rows rows) {
  const hn::ScalableTag<T> d;
  for (size_t row = 0; row < rows.count; ++row) {
    const auto value = hn::Set(d, ReadElement<T>(rows.src[0].data + row * rows.src[0].stride));
    std::byte* to = rows.dst + row * rows.dst_stride;
    for (size_t done = 0; done < rows.length; done += hn::Lanes(d)) {
      StoreRaw(value, to + done * sizeof(T), rows.length - done);
    }
  }
}

void FillRows(uint32_t element_bytes, const Rows& rows) {
  WithSize(element_bytes, [&]<typename T>(T) { FillWith<T>(rows); });
}

// Transposes a square of 128-bit rows: interleaving the two halves log2(edge) times is a transposition.
template <typename T>
HWY_INLINE void TransposeSquare(std::byte* to, size_t to_stride, const std::byte* from, size_t from_stride) {
  constexpr size_t kEdge = 16 / sizeof(T);
  const hn::FixedTag<T, kEdge> d;
  hn::Vec<decltype(d)> rows[kEdge];
  HWY_UNROLL(16)
  for (size_t i = 0; i < kEdge; ++i) rows[i] = LoadRaw(d, from + i * from_stride);
  HWY_UNROLL(4)
  for (size_t width = 1; width < kEdge; width *= 2) {
    hn::Vec<decltype(d)> mixed[kEdge];
    HWY_UNROLL(8)
    for (size_t i = 0; i < kEdge / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kEdge / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kEdge / 2]);
    }
    HWY_UNROLL(16)
    for (size_t i = 0; i < kEdge; ++i) rows[i] = mixed[i];
  }
  HWY_UNROLL(16)
  for (size_t i = 0; i < kEdge; ++i) StoreRaw(rows[i], to + i * to_stride, kEdge);
}

template <typename T>
void TransposeMatrix(Rows rows) {
  constexpr size_t kEdge = 16 / sizeof(T);
  const size_t from_stride = rows.src[0].stride;
  const auto source = [&](size_t row, size_t column) {
    return rows.src[0].data + row * from_stride + column * sizeof(T);
  };
  const auto target = [&](size_t row, size_t column) { return rows.dst + column * rows.dst_stride + row * sizeof(T); };
  if (rows.count < kEdge || rows.length < kEdge) {
    for (size_t row = 0; row < rows.count; ++row) {
      for (size_t column = 0; column < rows.length; ++column) {
        std::memcpy(target(row, column), source(row, column), sizeof(T));
      }
    }
    return;
  }
  // Squares at a ragged edge overlap their neighbours.
  for (size_t left = 0; left < rows.length; left += kEdge) {
    const size_t column = HWY_MIN(left, rows.length - kEdge);
    for (size_t top = 0; top < rows.count; top += kEdge) {
      const size_t row = HWY_MIN(top, rows.count - kEdge);
      TransposeSquare<T>(target(row, column), rows.dst_stride, source(row, column), from_stride);
    }
  }
}

void TransposeRows(uint32_t element_bytes, const Rows& rows) {
  WithSize(element_bytes, [&]<typename T>(T) { TransposeMatrix<T>(rows); });
}

size_t FindPoisonWord(const std::byte* memory, size_t bytes) {
  const hn::ScalableTag<uint32_t> d;
  const size_t step = hn::Lanes(d) * sizeof kPoisonWord;
  size_t offset = -reinterpret_cast<uintptr_t>(memory) % sizeof kPoisonWord;
  while (offset + step <= bytes && hn::AllFalse(d, hn::Eq(LoadRaw(d, memory + offset), hn::Set(d, kPoisonWord)))) {
    offset += step;
  }
  for (; offset + sizeof kPoisonWord <= bytes; offset += sizeof kPoisonWord) {
    if (ReadElement<uint32_t>(memory + offset) == kPoisonWord) return offset;
  }
  return bytes;
}

}  // namespace
}  // namespace belay::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace belay::compute {

HWY_EXPORT(CopyRows);
HWY_EXPORT(FetchRows);
HWY_EXPORT(StreamRows);
HWY_EXPORT(FillRows);
HWY_EXPORT(TransposeRows);
HWY_EXPORT(FindPoisonWord);

void Copy(const Rows& rows) {
  HWY_DYNAMIC_DISPATCH(CopyRows)
  ({rows.dst, rows.src[0].data, rows.length, rows.count, rows.dst_stride, rows.src[0].stride});
}

void CopyIn(const Transfer& transfer) { HWY_DYNAMIC_DISPATCH(FetchRows)(transfer); }

void CopyOut(const Transfer& transfer, bool bypass_cache) {
  const size_t edges =
      reinterpret_cast<uintptr_t>(transfer.to) | transfer.bytes | (transfer.rows > 1 ? transfer.to_stride : 0);
  if (bypass_cache && edges % kCacheLineBytes == 0) return HWY_DYNAMIC_DISPATCH(StreamRows)(transfer);
  HWY_DYNAMIC_DISPATCH(CopyRows)(transfer);
}

void Fill(uint32_t element_bytes, const Rows& rows) { HWY_DYNAMIC_DISPATCH(FillRows)(element_bytes, rows); }

void Transpose(uint32_t element_bytes, const Rows& rows) { HWY_DYNAMIC_DISPATCH(TransposeRows)(element_bytes, rows); }

size_t FindPoison(const std::byte* memory, size_t bytes) { return HWY_DYNAMIC_DISPATCH(FindPoisonWord)(memory, bytes); }

}  // namespace belay::compute
#endif
