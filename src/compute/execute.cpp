// Walks an instruction's outer axes and hands its rows to a kernel.
#include <bit>
#include <cstring>

#include "compute/cube.h"
#include "compute/kernels.h"
#include "compute/move.h"

namespace belay::compute {
namespace {

constexpr size_t kChunkBytes = 4096;

template <typename Kernel>
void ForEachPlane(const Instruction& instruction, const Pointers& pointers, size_t length, size_t count,
                  Kernel kernel) {
  const Operand& dst = instruction.dst;
  // Only a compression has more runs in its source than in its destination.
  const auto& planes = instruction.op == Op::kCompress ? instruction.src[0].count : dst.count;
  Rows rows;
  rows.index_bytes = SizeOf(dst.type);
  rows.length = length;
  rows.count = count;
  rows.dst_stride = dst.stride[0];
  for (uint32_t outer = 0; outer < planes[2]; ++outer) {
    for (uint32_t middle = 0; middle < planes[1]; ++middle) {
      rows.dst = pointers.dst + middle * dst.stride[1] + outer * dst.stride[2];
      for (int i = 0; i < instruction.sources; ++i) {
        const Operand& src = instruction.src[i];
        rows.src[i] = {pointers.src[i] + middle * src.stride[1] + outer * src.stride[2], src.stride[0], src.splat};
      }
      kernel(rows);
    }
  }
}

double ValueOf(const Operand& immediate) {
  const uint64_t bits = immediate.address;
  const int unused = 64 - 8 * static_cast<int>(SizeOf(immediate.type));
  if (immediate.type == Type::kFloat) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (immediate.type == Type::kHalf) return Half::FromBits(bits);
  return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

void WriteIota(const Instruction& iota, const Pointers& pointers) {
  const Operand& dst = iota.dst;
  const bool real = IsFloat(dst.type);
  const double step = ValueOf(iota.src[1]);
  double first = ValueOf(iota.src[0]);
  dst.ForEachRun([&](Range run) {
    for (uint64_t at = run.begin; at < run.end;) {
      std::array<uint32_t, (kChunkBytes + kReadSlack) / 4> lanes;
      const size_t count = std::min(kChunkBytes / 4, (run.end - at) / SizeOf(dst.type));
      std::byte* to = pointers.dst + (at - dst.address);
      Iota(SizeOf(dst.type) == 4 ? to : static_cast<void*>(lanes.data()), count, first, step, real);
      if (SizeOf(dst.type) != 4) {
        Convert(dst.type, real ? Type::kFloat : Type::kInt32, Rounding::kEven, false,
                Rows::Flat(to, lanes.data(), count));
      }
      first += step * static_cast<double>(count);
      at += count * SizeOf(dst.type);
    }
  });
}

RowKernel FindArithmetic(Op op, Type type) {
  if (!IsFloat(type) && (op == Op::kDiv || IsFunction(op))) return FindDivision(op, type);
  if (IsFunction(op)) return type == Type::kFloat ? FindFunction(op) : nullptr;
  return FindElementwise(op, type);
}

// The type in which to compute what a narrow one has no kernel for.
Type Wider(Type type) {
  if (type == Type::kHalf || type == Type::kBfloat16) return Type::kFloat;
  return type == Type::kInt8 ? Type::kInt16 : type == Type::kUint8 ? Type::kUint16 : type;
}

void Arithmetic(Op op, Type type, const Rows& rows) {
  if (const RowKernel kernel = FindArithmetic(op, type)) return kernel(rows);
  const Type wide = Wider(type);
  const RowKernel kernel = FindArithmetic(op, wide);
  const size_t chunk = kChunkBytes / SizeOf(wide);
  alignas(64) std::array<std::array<std::byte, kChunkBytes + kReadSlack>, 3> staged;
  for (size_t row = 0; row < rows.count; ++row) {
    for (size_t done = 0; done < rows.length; done += chunk) {
      Rows part = Rows::Flat(staged[0].data(), nullptr, std::min(chunk, rows.length - done));
      for (int i = 0; i < Arity(op); ++i) {
        const auto [data, stride, splat] = rows.src[i];
        // An immediate has no slack after it.
        if (splat) std::memcpy(staged[i].data(), data + row * stride, SizeOf(type));
        const std::byte* from = splat ? staged[i].data() : data + row * stride + done * SizeOf(type);
        Convert(wide, type, Rounding::kNone, false, Rows::Flat(staged[i].data(), from, splat ? 1 : part.length));
        part.src[i] = {staged[i].data(), 0, false};
        if (splat) Fill(SizeOf(wide), Rows::Flat(staged[i].data(), staged[i].data(), part.length));
      }
      kernel(part);
      Convert(type, wide, Rounding::kEven, false,
              Rows::Flat(rows.dst + row * rows.dst_stride + done * SizeOf(type), part.dst, part.length));
    }
  }
}

// GM may end right after the operand, at `end`, so old values near there are staged where whole vectors can be loaded.
void Accumulate(const Instruction& store, const Rows& rows, const std::byte* end) {
  const Type type = store.dst.type;
  const Op op = store.atomic == Atomic::kAdd ? Op::kAdd : store.atomic == Atomic::kMax ? Op::kMax : Op::kMin;
  const size_t chunk = std::min(rows.length, kChunkBytes / SizeOf(type));
  // Short rows go several at a time, unless they overlap.
  const size_t band = rows.dst_stride < store.dst.bytes ? 1 : kChunkBytes / SizeOf(type) / chunk;
  alignas(64) std::array<std::byte, kChunkBytes + kReadSlack> old;
  alignas(64) std::array<std::byte, kChunkBytes + kReadSlack> converted;
  for (size_t row = 0; row < rows.count; row += band) {
    for (size_t done = 0; done < rows.length; done += chunk) {
      const size_t length = std::min(chunk, rows.length - done), bytes = length * SizeOf(type);
      const size_t count = std::min(band, rows.count - row);
      std::byte* to = rows.dst + row * rows.dst_stride + done * SizeOf(type);
      Rows::Source before = {to, rows.dst_stride, false};
      Rows::Source from = rows.src[0];
      from.data += row * from.stride + done * SizeOf(store.src[0].type);
      if (store.op == Op::kConvert) {
        Convert(type, store.src[0].type, store.rounding, store.saturate,
                {length, count, converted.data(), bytes, {from}});
        from = {converted.data(), bytes, false};
      }
      if (static_cast<size_t>(end - to) < (count - 1) * rows.dst_stride + bytes + kReadSlack) {
        Copy({bytes, count, old.data(), bytes, {before}});
        before = {old.data(), bytes, false};
      }
      Arithmetic(op, type, {length, count, to, rows.dst_stride, {before, from}});
    }
  }
}

}  // namespace

bool Supports(Op op, Type type) {
  if (op <= Op::kPow) return FindArithmetic(op, type) != nullptr || FindArithmetic(op, Wider(type)) != nullptr;
  if (IsComparison(op)) return HasArithmetic(type);
  if (op == Op::kCompress) return SizeOf(type) > 1;
  if (IsReduction(op)) return FindReduction(op, type) != nullptr;
  if (op == Op::kConvert) return type != Type::kUint64;
  if (op == Op::kIota) return SizeOf(type) < 8 && type != Type::kBfloat16;
  return true;
}

void Poison(std::byte* memory, size_t bytes) {
  const auto* pattern = reinterpret_cast<const std::byte*>(&kPoisonWord);
  const auto fill_odd_byte = [&](std::byte* at) { *at = pattern[reinterpret_cast<uintptr_t>(at) % 2]; };
  if (bytes == 0) return;
  const size_t skipped = reinterpret_cast<uintptr_t>(memory) % 2;
  Fill(2, Rows::Flat(memory + skipped, pattern, (bytes - skipped) / 2));
  fill_odd_byte(memory);
  fill_odd_byte(memory + bytes - 1);
}

void Plan(const Instruction& instruction, Job& job) {
  const Operand& dst = instruction.dst;
  const Operand& src = instruction.src[0];
  const Op op = instruction.op;
  Rows& rows = job.rows;
  job.kernel = nullptr;
  if (instruction.kernel != nullptr) return;
  if ((dst.count[1] | dst.count[2]) != 1 || instruction.atomic != Atomic::kNone) return;
  rows.count = dst.count[0];
  rows.dst_stride = dst.stride[0];
  for (int i = 0; i < instruction.sources; ++i) {
    rows.src[i].stride = instruction.src[i].stride[0];
    rows.src[i].splat = instruction.src[i].splat;
  }
  if (op == Op::kCopy) {
    // Lowerings copy an operand onto itself to show the checker a write.
    const bool idle = rows.dst == rows.src[0].data && dst.space != Space::kGm && dst.stride[0] == src.stride[0];
    rows.length = dst.bytes;
    job.kernel = idle ? [](const Rows&) {} : FindCopy(dst.bytes, src.space == Space::kGm ? rows.count : 0);
  } else if (op <= Op::kFill) {
    rows.length = dst.elements();
    job.kernel = op == Op::kFill ? FindFill(SizeOf(dst.type)) : FindArithmetic(op, dst.type);
  } else if (IsReduction(op)) {
    rows.length = src.elements();
    rows.index_bytes = SizeOf(dst.type);
    job.kernel = FindReduction(op, src.type);
  }
}

void RunInSteps(const Instruction& instruction, const Job& job) {
  Pointers pointers;
  pointers.dst = job.rows.dst;
  for (int i = 0; i < instruction.sources; ++i) pointers.src[i] = job.rows.src[i].data;
  Execute(instruction, pointers);
}

void Execute(const Instruction& instruction, const Pointers& pointers) {
  if (instruction.kernel != nullptr) return instruction.kernel(instruction, pointers);
  const Operand& dst = instruction.dst;
  const Operand& src = instruction.src[0];
  const auto each = [&](size_t length, auto kernel) {
    ForEachPlane(instruction, pointers, length, dst.count[0], kernel);
  };
  if (instruction.atomic != Atomic::kNone) {
    const bool blocks = instruction.op == Op::kCopy && dst.type == Type::kFloat && dst.bytes % kBlockBytes == 0;
    if (blocks && instruction.atomic == Atomic::kAdd) return AddPlanes(dst, src, pointers);
    const std::byte* end = pointers.dst + (dst.end() - dst.address);
    return each(dst.elements(), [&](const Rows& rows) { Accumulate(instruction, rows, end); });
  }
  switch (instruction.op) {
    case Op::kCopy:
      return CopyPlanes(dst, src, pointers);
    case Op::kFill:
      return each(dst.elements(), [&](const Rows& rows) { Fill(SizeOf(dst.type), rows); });
    case Op::kConvert:
      if (instruction.rounding <= Rounding::kEven && TryNarrowStrips(dst, src, pointers)) return;
      return each(dst.elements(), [&](const Rows& rows) {
        Convert(dst.type, src.type, instruction.rounding, instruction.saturate, rows);
      });
    case Op::kSelect:
      return each(dst.elements(), [&](const Rows& rows) { Select(SizeOf(dst.type), instruction.first_bit, rows); });
    case Op::kGather:
      return each(instruction.src[1].elements(),
                  [&](const Rows& rows) { Gather(dst.bytes / rows.length, src.bytes, rows); });
    case Op::kCompress:
      return ForEachPlane(instruction, pointers, src.elements(), src.count[0],
                          [&, to = pointers.dst](Rows rows) mutable {
                            rows.dst = to;
                            to = Compress(SizeOf(dst.type), rows, pointers.dst + dst.bytes);
                          });
    case Op::kIota:
      return WriteIota(instruction, pointers);
    case Op::kPoison:
      return dst.ForEachRun([&](Range run) { Poison(pointers.dst + (run.begin - dst.address), dst.bytes); });
    case Op::kTranspose:
      return TransposePlanes(dst, src, pointers);
    case Op::kSort32:
      return each(src.elements(), [&](const Rows& rows) { Sort32(src.type, rows); });
    case Op::kMerge:
      return Merge(instruction, pointers);
    case Op::kQuantize:
      return each(dst.elements(), [&](const Rows& rows) { Quantize(dst.type, src.type, rows); });
    case Op::kDensify:
      return each(dst.bytes, Densify);
    case Op::kMmad:
      return Mmad(instruction, pointers);
    default:
      if (IsReduction(instruction.op)) return each(src.elements(), FindReduction(instruction.op, src.type));
      if (IsComparison(instruction.op)) {
        return each(src.elements(), [&](const Rows& rows) { Compare(instruction.op, src.type, rows); });
      }
      return each(dst.elements(), [&](const Rows& rows) { Arithmetic(instruction.op, dst.type, rows); });
  }
}

}  // namespace belay::compute
