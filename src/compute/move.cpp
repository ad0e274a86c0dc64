// Copies, fills and transposes.
#include "compute/move.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/move.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <bit>
#include <utility>

#include "compute/square-inl.h"

HWY_BEFORE_NAMESPACE();
namespace belay::compute::HWY_NAMESPACE {
namespace {

template <size_t kUnit>
HWY_INLINE void CopyRow(std::byte* to, const std::byte* from, size_t bytes) {
  const hn::CappedTag<uint8_t, kUnit> d;
  // The last vector overlaps its neighbour, so that nothing past the row is touched.
  const size_t last = bytes - hn::Lanes(d);
  HWY_UNROLL(2)
  for (size_t done = 0; done < last; done += hn::Lanes(d)) StoreRaw(LoadRaw(d, from + done), to + done, kUnit);
  StoreRaw(LoadRaw(d, from + last), to + last, kUnit);
}

// Stores may alias anything, so the loop keeps its own copy of the description.
template <typename Visit>
HWY_INLINE void ForEachRow(const Rows& rows, Visit visit) {
  const size_t length = rows.length;
  const size_t to_stride = rows.dst_stride;
  const size_t from_stride = rows.src[0].stride;
  std::byte* to = rows.dst;
  const std::byte* from = rows.src[0].data;
  for (size_t left = rows.count; left > 0; --left, from += from_stride, to += to_stride) visit(to, from, length);
}

template <size_t kUnit>
void CopyRows(const Rows& rows) {
  ForEachRow(rows,
             [](std::byte* to, const std::byte* from, size_t bytes) HWY_ATTR { CopyRow<kUnit>(to, from, bytes); });
}

// Rows of one element, as in a column or in every other lane.
template <typename T>
void CopyElements(const Rows& rows) {
  const hn::ScalableTag<T> d;
  const size_t to_stride = rows.dst_stride;
  const size_t from_stride = rows.src[0].stride;
  std::byte* to = rows.dst;
  const std::byte* from = rows.src[0].data;
  size_t left = rows.count;
  if (to_stride == sizeof(T) && from_stride == 2 * sizeof(T)) {
    for (const size_t bytes = hn::Lanes(d) * sizeof(T); left > hn::Lanes(d); left -= hn::Lanes(d)) {
      StoreRaw(hn::ConcatEven(d, LoadRaw(d, from + bytes), LoadRaw(d, from)), to, hn::Lanes(d));
      from += 2 * bytes;
      to += bytes;
    }
  }
  HWY_UNROLL(4)
  for (; left > 0; --left, from += from_stride, to += to_stride) std::memmove(to, from, sizeof(T));
}

template <typename Visit>
auto WithSize(uint32_t bytes, Visit visit) {
  if (bytes == 1) return visit(uint8_t{});
  if (bytes == 2) return visit(uint16_t{});
  if (bytes == 4) return visit(uint32_t{});
  return visit(uint64_t{});
}

constexpr size_t kBytesAhead = 2048;

// The processor does not find the next row by itself.
void FetchRows(const Rows& rows) {
  const size_t span = rows.count * rows.src[0].stride;
  const size_t ahead = kBytesAhead / rows.length * rows.src[0].stride;
  const std::byte* const end = rows.src[0].data + span;
  ForEachRow(rows, [=](std::byte* to, const std::byte* from, size_t bytes) HWY_ATTR {
    // After the last rows come, as a rule, the first rows of the tile to the right.
    const std::byte* wanted = from + ahead + (from + ahead >= end ? bytes - span : 0);
    for (size_t at = 0; at < bytes; at += kCacheLineBytes) __builtin_prefetch(wanted + at);
    CopyRow<64>(to, from, bytes);
  });
}

// Asking a little ahead keeps memory busy, and runs on into what is as a rule the next tile.
void FetchLongRows(const Rows& rows) {
  ForEachRow(rows, [](std::byte* to, const std::byte* from, size_t bytes) HWY_ATTR {
    constexpr size_t kLead = 512;
    for (size_t done = 0; done + kCacheLineBytes < bytes; done += kCacheLineBytes) {
      __builtin_prefetch(from + done + kLead);
      CopyRow<64>(to + done, from + done, kCacheLineBytes);
    }
    CopyRow<64>(to + bytes - kCacheLineBytes, from + bytes - kCacheLineBytes, kCacheLineBytes);
  });
}

RowKernel ChooseCopy(size_t bytes, size_t rows_in_gm) {
  if (rows_in_gm > 0 && bytes > kBytesAhead) return FetchLongRows;
  if (bytes >= 64) return rows_in_gm > 1 ? FetchRows : CopyRows<64>;
  if (bytes <= 8 && std::has_single_bit(bytes)) {
    return WithSize(bytes, []<typename T>(T) -> RowKernel { return CopyElements<T>; });
  }
  return bytes >= 32 ? CopyRows<32> : bytes >= 16 ? CopyRows<16> : bytes >= 4 ? CopyRows<4> : CopyRows<1>;
}

// Visits the first byte of each plane on both sides.
template <typename Visit>
HWY_INLINE void ForEachPlane(const Region dst, const Region src, const Pointers& pointers, Visit visit) {
  for (uint32_t outer = 0; outer < dst.count[2]; ++outer) {
    std::byte* to = pointers.dst + outer * dst.stride[2];
    const std::byte* from = pointers.src[0] + outer * src.stride[2];
    for (uint32_t left = dst.count[1]; left > 0; --left, to += dst.stride[1], from += src.stride[1]) visit(to, from);
  }
}

// Between ND and NZ, runs that are neighbours on one side are far apart on the other. Taking a few rows of each strip
// in turn uses up whole cache lines on both.
template <uint32_t kBand = 4, typename Move>
void MoveBands(const Region dst, const Region src, const Pointers& pointers, Move move, uint32_t first = 0) {
  for (; first + kBand <= dst.count[0]; first += kBand) {
    const Pointers band = {pointers.dst + first * dst.stride[0], {pointers.src[0] + first * src.stride[0]}};
    ForEachPlane(dst, src, band, [&](std::byte* to, const std::byte* from) HWY_ATTR {
      HWY_UNROLL(4)
      for (size_t row = 0; row < kBand; ++row) move(to + row * dst.stride[0], from + row * src.stride[0]);
    });
  }
  if constexpr (kBand > 1) MoveBands<1>(dst, src, pointers, move, first);
}

// Moves a run of floats, or of any bits, which it may add to the destination or round to its type.
template <size_t kBytes, typename To = float, bool kAdds = false>
struct MoveRun {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    const hn::CappedTag<float, kBytes / sizeof(float)> d;
    HWY_UNROLL(4)
    for (size_t i = 0; i < kBytes / sizeof(float); i += hn::Lanes(d)) {
      auto value = LoadRaw(d, from + i * sizeof(float));
      if constexpr (kAdds) value = hn::Add(LoadRaw(d, to + i * sizeof(float)), value);
      Store<To>(value, to + i * sizeof(To), kBytes);
    }
  }
};

// Bands change the order of the runs, so none may overlap another.
bool MayBand(const Operand& dst, const Operand& src) {
  const int fine = dst.stride[0] < dst.stride[1] ? 0 : 1;
  return dst.space != src.space && dst.count[1] > 1 && dst.count[2] == 1 && dst.stride[fine] >= dst.bytes &&
         dst.stride[1 - fine] >= dst.stride[fine] * dst.count[fine];
}

void CopyAllPlanes(const Operand& dst, const Operand& src, const Pointers& pointers) {
  Rows rows = {dst.bytes, dst.count[0], nullptr, dst.stride[0], {{{nullptr, src.stride[0], false}}}};
  if (dst.space != src.space && dst.stride[0] == dst.bytes && src.stride[0] == dst.bytes) {
    rows.length *= std::exchange(rows.count, 1);
  } else if (MayBand(dst, src)) {
    if (dst.bytes == 16) return MoveBands(dst, src, pointers, MoveRun<16>());
    if (dst.bytes == 32) return MoveBands(dst, src, pointers, MoveRun<32>());
    if (dst.bytes == 64) return MoveBands(dst, src, pointers, MoveRun<64>());
  }
  const RowKernel copy = ChooseCopy(rows.length, 0);
  ForEachPlane(dst, src, pointers, [&](std::byte* to, const std::byte* from) {
    rows.dst = to;
    rows.src[0].data = from;
    copy(rows);
  });
}

void AddAllPlanes(const Operand& dst, const Operand& src, const Pointers& pointers) {
  if (dst.bytes == 64 && MayBand(dst, src)) return MoveBands(dst, src, pointers, MoveRun<64, float, true>());
  const hn::CappedTag<float, kBlockBytes / sizeof(float)> d;
  ForEachPlane(dst, src, pointers, [&](std::byte* sums, const std::byte* terms) HWY_ATTR {
    ForEachRow({dst.bytes, dst.count[0], sums, dst.stride[0], {{{terms, src.stride[0], false}}}},
               [d](std::byte* to, const std::byte* from, size_t bytes) HWY_ATTR {
                 HWY_UNROLL(2)
                 for (size_t at = 0; at < bytes; at += hn::Lanes(d) * sizeof(float)) {
                   StoreRaw(hn::Add(LoadRaw(d, to + at), LoadRaw(d, from + at)), to + at, kBlockBytes);
                 }
               });
  });
}

bool NarrowStrips(const Operand& dst, const Operand& src, const Pointers& pointers) {
  if (src.type != Type::kFloat || src.bytes != 64 || !MayBand(dst, src)) return false;
  if (dst.type == Type::kHalf) MoveBands(dst, src, pointers, MoveRun<64, Half>());
  if (dst.type == Type::kBfloat16) MoveBands(dst, src, pointers, MoveRun<64, Bfloat16>());
  return dst.type == Type::kHalf || dst.type == Type::kBfloat16;
}

void StreamRows(const Rows& rows) {
  ForEachRow(rows, [](std::byte* to, const std::byte* from, size_t bytes) HWY_ATTR {
    const hn::CappedTag<uint32_t, kCacheLineBytes / 4> d;
    HWY_UNROLL(2)
    for (size_t done = 0; done < bytes; done += 4 * hn::Lanes(d)) {
      hn::Stream(LoadRaw(d, from + done), d, reinterpret_cast<uint32_t*>(to + done));
    }
  });
  hwy::FlushStream();
}

template <typename T, size_t kUnit>
HWY_INLINE void FillInUnits(const Rows& rows) {
  ForEachRow(rows, [](std::byte* to, const std::byte* from, size_t length) HWY_ATTR {
    const hn::CappedTag<T, kUnit / sizeof(T)> d;
    const auto value = hn::Set(d, ReadElement<T>(from));
    const size_t last = length - hn::Lanes(d);
    HWY_UNROLL(2)
    for (size_t done = 0; done < last; done += hn::Lanes(d)) StoreRaw(value, to + done * sizeof(T), kUnit);
    StoreRaw(value, to + last * sizeof(T), kUnit);
  });
}

template <typename T>
void FillRows(const Rows& rows) {
  const size_t bytes = rows.length * sizeof(T);
  if (bytes >= 64) return FillInUnits<T, 64>(rows);
  if (bytes >= 16) return FillInUnits<T, 16>(rows);
  if (bytes >= 8) return FillInUnits<T, 8>(rows);
  if (bytes > 0) FillInUnits<T, sizeof(T)>(rows);
}

RowKernel ChooseFill(uint32_t element_bytes) {
  return WithSize(element_bytes, []<typename T>(T) -> RowKernel { return FillRows<T>; });
}

template <typename T>
HWY_NOINLINE void TransposeMatrix(const Rows& matrix) {
  constexpr size_t kEdge = kSquareBytes / sizeof(T);
  const Rows rows = {matrix.length, matrix.count, matrix.dst, matrix.dst_stride, {matrix.src[0]}};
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

// Fractals, whose rows are blocks on both sides, need no loop and no strides.
template <typename T>
void TransposeFractals(const Region& dst, const Region& src, const Pointers& pointers) {
  constexpr size_t kSide = kSquareBytes / sizeof(T);
  ForEachPlane(dst, src, pointers, [](std::byte* to, const std::byte* from) HWY_ATTR {
    HWY_UNROLL(4)
    for (size_t square = 0; square < 4; ++square) {
      const size_t down = square % 2, across = square / 2;
      TransposeSquare<T>(to + across * kSide * kBlockBytes + down * kSquareBytes, kBlockBytes,
                         from + down * kSide * kBlockBytes + across * kSquareBytes, kBlockBytes);
    }
  });
}

void TransposeAllPlanes(const Operand& dst, const Operand& src, const Pointers& pointers) {
  const bool blocks = dst.bytes == kBlockBytes && src.bytes == kBlockBytes && dst.stride[0] == kBlockBytes &&
                      src.stride[0] == kBlockBytes;
  WithSize(SizeOf(dst.type), [&]<typename T>(T) {
    if (blocks) return TransposeFractals<T>(dst, src, pointers);
    Rows rows = {src.elements(), src.count[0], nullptr, dst.stride[0], {{{nullptr, src.stride[0], false}}}};
    ForEachPlane(dst, src, pointers, [&](std::byte* to, const std::byte* from) {
      rows.dst = to;
      rows.src[0].data = from;
      TransposeMatrix<T>(rows);
    });
  });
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

HWY_EXPORT(ChooseCopy);
HWY_EXPORT(CopyAllPlanes);
HWY_EXPORT(AddAllPlanes);
HWY_EXPORT(NarrowStrips);
HWY_EXPORT(TransposeAllPlanes);
HWY_EXPORT(StreamRows);
HWY_EXPORT(ChooseFill);
HWY_EXPORT(TransposeRows);
HWY_EXPORT(FindPoisonWord);

RowKernel FindCopy(size_t length, size_t rows_in_gm) { return HWY_DYNAMIC_DISPATCH(ChooseCopy)(length, rows_in_gm); }

void CopyPlanes(const Operand& dst, const Operand& src, const Pointers& pointers) {
  HWY_DYNAMIC_DISPATCH(CopyAllPlanes)(dst, src, pointers);
}

void AddPlanes(const Operand& dst, const Operand& src, const Pointers& pointers) {
  HWY_DYNAMIC_DISPATCH(AddAllPlanes)(dst, src, pointers);
}

bool TryNarrowStrips(const Operand& dst, const Operand& src, const Pointers& pointers) {
  return HWY_DYNAMIC_DISPATCH(NarrowStrips)(dst, src, pointers);
}

void TransposePlanes(const Operand& dst, const Operand& src, const Pointers& pointers) {
  HWY_DYNAMIC_DISPATCH(TransposeAllPlanes)(dst, src, pointers);
}

bool TryStream(const Rows& rows) {
  const size_t edges = reinterpret_cast<uintptr_t>(rows.dst) | rows.length | (rows.count > 1 ? rows.dst_stride : 0);
  if (edges % kCacheLineBytes != 0) return false;
  HWY_DYNAMIC_DISPATCH(StreamRows)(rows);
  return true;
}

RowKernel FindFill(uint32_t element_bytes) { return HWY_DYNAMIC_DISPATCH(ChooseFill)(element_bytes); }

void Transpose(uint32_t element_bytes, const Rows& rows) { HWY_DYNAMIC_DISPATCH(TransposeRows)(element_bytes, rows); }

size_t FindPoison(const std::byte* memory, size_t bytes) { return HWY_DYNAMIC_DISPATCH(FindPoisonWord)(memory, bytes); }

}  // namespace belay::compute
#endif
