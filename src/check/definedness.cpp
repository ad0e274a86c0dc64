#include "check/definedness.h"

#include <bit>
#include <cstring>
#include <utility>

namespace belay::check {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};

// Visits each word that the bits from `begin` to `end` touch, with a mask of them, while `visit` returns true.
template <typename Visit>
inline bool ForEachWord(uint64_t begin, uint64_t end, Visit visit) {
  if (begin >= end) return true;
  const uint64_t last = (end - 1) / 64;
  uint64_t mask = kAllBits << begin % 64;
  for (uint64_t word = begin / 64; word < last; ++word, mask = kAllBits) {
    if (!visit(word, mask)) return false;
  }
  return visit(last, mask & kAllBits >> (63 - (end - 1) % 64));
}

inline bool AllSet(const std::vector<uint64_t>& bits, uint64_t begin, uint64_t end) {
  return ForEachWord(begin, end, [&](uint64_t word, uint64_t mask) { return (~bits[word] & mask) == 0; });
}

void Assign(std::vector<uint64_t>& bits, uint64_t begin, uint64_t end, bool value) {
  const auto assign = [words = bits.data(), value](uint64_t word, uint64_t mask) {
    words[word] = value ? words[word] | mask : words[word] & ~mask;
    return true;
  };
  constexpr uint64_t kLong = 8 * 64;
  if (begin + kLong < end) {
    const uint64_t first = CeilDiv(begin, 64), last = end / 64;
    std::memset(&bits[first], value ? 0xff : 0, (last - first) * sizeof(uint64_t));
    ForEachWord(std::exchange(begin, 64 * last), 64 * first, assign);
  }
  ForEachWord(begin, end, assign);
}

uint64_t FirstEqual(const std::vector<uint64_t>& bits, uint64_t begin, uint64_t end, bool value) {
  uint64_t found = end;
  ForEachWord(begin, end, [&](uint64_t word, uint64_t mask) {
    const uint64_t matches = (value ? bits[word] : ~bits[word]) & mask;
    if (matches != 0) found = 64 * word + std::countr_zero(matches);
    return matches == 0;
  });
  return found;
}

bool BitAt(const std::byte* bits, uint64_t position) {
  return (std::to_integer<int>(bits[position / 8]) >> position % 8 & 1) != 0;
}

template <typename T>
bool HoldsPoison(uint64_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value == static_cast<T>(kPoisonWord);
}

// Runs that are neighbours along any axis are searched as one, which is far quicker for fractals.
bool HasFreshStretch(Region region) {
  for (int axis = 0; axis < Region::kAxes; ++axis) {
    if (region.stride[axis] == region.bytes) region.bytes *= std::exchange(region.count[axis], 1);
  }
  bool found = false;
  region.ForEachRun([&](Range run) { found = found || FirstFreshStretch(run).begin < run.end; });
  return found;
}

// An integer less itself is zero, whatever it was.
bool Cancels(const Instruction& instruction) {
  const Operand& a = instruction.src[0];
  const Operand& b = instruction.src[1];
  return instruction.op == Op::kSub && !IsFloat(a.type) && a.space == b.space && a.address == b.address &&
         a.bytes == b.bytes && a.stride == b.stride;
}

}  // namespace

bool DefinedBytes::All(Range range) {
  Grow(range.end);
  if (AllSet(coarse_, range.begin / 64, CeilDiv(range.end, 64))) return true;
  const uint64_t inner_begin = RoundUp(range.begin, 64);
  const uint64_t inner_end = range.end / 64 * 64;
  if (inner_begin >= inner_end) return AllSet(fine_, range.begin, range.end);
  return AllSet(fine_, range.begin, inner_begin) && AllSet(fine_, inner_end, range.end) &&
         AllSet(coarse_, inner_begin / 64, inner_end / 64);
}

bool DefinedBytes::None(Range range) {
  Grow(range.end);
  return FirstEqual(fine_, range.begin, range.end, true) == range.end;
}

void DefinedBytes::Define(Range range) {
  Grow(range.end);
  Assign(fine_, range.begin, range.end, true);
  const uint64_t first = range.begin / 64;
  const uint64_t last = (range.end - 1) / 64;
  Assign(coarse_, first + (fine_[first] == kAllBits ? 0 : 1), last + (fine_[last] == kAllBits ? 1 : 0), true);
}

void DefinedBytes::Undefine(Range range) {
  Grow(range.end);
  Assign(fine_, range.begin, range.end, false);
  Assign(coarse_, range.begin / 64, CeilDiv(range.end, 64), false);
}

Range DefinedBytes::FirstHole(Range range) {
  Grow(range.end);
  const uint64_t begin = FirstEqual(fine_, range.begin, range.end, false);
  return {begin, FirstEqual(fine_, begin, range.end, true)};
}

Range FirstFreshStretch(Range range) {
  const uint64_t end = RoundUp(range.end, 4);
  for (uint64_t at = range.begin / 4 * 4; at < range.end; at += 4) {
    at += compute::FindPoison(reinterpret_cast<const std::byte*>(at), end - at);
    if (at >= range.end) break;
    if (!HoldsPoison<uint32_t>(at - 4) && !HoldsPoison<uint32_t>(at + 4)) continue;
    uint64_t last = at + 4;
    while (last < range.end && HoldsPoison<uint16_t>(last)) last += 2;
    return {std::max(at, range.begin), std::min(last, range.end)};
  }
  return {range.end, range.end};
}

void Definedness::FindHoles(int source, const Operand& operand, const machine::Placement& placement) {
  const bool in_gm = operand.space == Space::kGm;
  if (operand.space == Space::kImmediate) return;
  if (in_gm ? !placement.maybe_fresh : in(operand.space).All(placement.bounds)) return;
  if (in_gm && !HasFreshStretch(operand)) return;
  operand.ForEachIndex([&](uint32_t inner, uint32_t middle, uint32_t outer) {
    const uint64_t run = operand.RunAddress(inner, middle, outer);
    for (Range rest = {run, run + operand.bytes}; rest.begin < rest.end;) {
      const Range hole = in_gm ? FirstFreshStretch(rest) : in(operand.space).FirstHole(rest);
      if (hole.begin < hole.end) holes_.push_back({source, {inner, middle, outer}, {hole.begin - run, hole.end - run}});
      rest.begin = hole.end;
    }
  });
}

std::optional<Definedness::Leak> Definedness::Flow(const Instruction& instruction,
                                                   const machine::Placements& placements) {
  const Operand& dst = instruction.dst;
  holes_.clear();
  for (int i = 0; i < instruction.sources; ++i) FindHoles(i, instruction.src[i], placements.src[i]);
  if (dst.space == Space::kGm) {
    // An atomic store also reads its destination.
    const int old_value = instruction.sources;
    if (instruction.atomic != Atomic::kNone) FindHoles(old_value, dst, placements.dst);
    if (holes_.empty()) return std::nullopt;
    const auto& [source, index, bytes] = holes_.front();
    const Operand& from = source == old_value ? dst : instruction.src[source];
    const uint64_t run = from.RunAddress(index[0], index[1], index[2]);
    return Leak{from.space, {run + bytes.begin, run + bytes.end}};
  }

  DefinedBytes& target = in(dst.space);
  if (instruction.op == Op::kPoison) {
    dst.ForEachRun([&](Range run) { target.Undefine(run); });
  } else if (!target.All(placements.dst.bounds)) {
    dst.ForEachRun([&](Range run) { target.Define(run); });
  }
  if (holes_.empty() || Cancels(instruction)) return std::nullopt;
  if (instruction.op == Op::kMmad) {
    SpreadThroughMmad(instruction);
  } else if (instruction.op == Op::kGather || instruction.op == Op::kCompress) {
    SpreadToChosen(instruction, placements);
  } else if (instruction.op == Op::kScatter) {
    SpreadThroughScatter(instruction, placements);
  } else if (instruction.op == Op::kSelect) {
    for (const Hole& hole : holes_) SpreadThroughSelect(instruction, hole, placements.src[2].host);
  } else if (instruction.op == Op::kAnd && holes_.front().source == holes_.back().source && !instruction.src[0].splat &&
             !instruction.src[1].splat) {
    for (const Hole& hole : holes_) SpreadThroughAnd(instruction, hole, placements.src[1 - hole.source].host);
  } else {
    for (const Hole& hole : holes_) Spread(instruction, hole);
  }
  return std::nullopt;
}

void Definedness::Spread(const Instruction& instruction, const Hole& hole) {
  const Operand& dst = instruction.dst;
  const Operand& src = instruction.src[hole.source];
  DefinedBytes& target = in(dst.space);
  const auto [inner, middle, outer] = hole.index;
  const uint64_t size = SizeOf(dst.type);
  const Range elements = {hole.bytes.begin / SizeOf(src.type), CeilDiv(hole.bytes.end, SizeOf(src.type))};
  if (instruction.op == Op::kTranspose) {
    for (uint64_t column = elements.begin; column < elements.end; ++column) {
      const uint64_t at = dst.RunAddress(column, middle, outer) + inner * size;
      target.Undefine({at, at + size});
    }
    return;
  }
  Range spoilt = {0, dst.bytes};
  if (instruction.op == Op::kCopy) {
    spoilt = hole.bytes;
  } else if (IsElementwise(instruction.op) && !src.splat) {
    const uint64_t from = ValuesPerElement(src.type);
    const uint64_t to = ValuesPerElement(dst.type);
    spoilt = {elements.begin * from / to * size, CeilDiv(elements.end * from, to) * size};
  } else if (IsComparison(instruction.op) && !src.splat) {
    // A byte that also holds good bits counts as good, or padding would spoil its neighbours.
    spoilt = {CeilDiv(elements.begin, 8), elements.end == src.elements() ? dst.bytes : elements.end / 8};
    if (spoilt.begin >= spoilt.end) return;
  } else if (instruction.op == Op::kSort32 || instruction.op == Op::kMerge) {
    // Where padding lands depends on its value, and its index tells it apart.
    if (hole.bytes != Range{0, src.bytes} || hole.source > 0 || instruction.op == Op::kMerge) return;
  }
  const uint64_t run = dst.RunAddress(inner, middle, outer);
  target.Undefine({run + spoilt.begin, run + spoilt.end});
}

// Only the side that is taken counts.
void Definedness::SpreadThroughSelect(const Instruction& select, const Hole& hole, const std::byte* bits) {
  const Operand& dst = select.dst;
  const auto [inner, middle, outer] = hole.index;
  const uint64_t size = SizeOf(dst.type);
  const uint64_t run = dst.RunAddress(inner, middle, outer);
  bits += select.src[2].RunAddress(inner, middle, outer) - select.src[2].address;
  Range lanes = {hole.bytes.begin / size, CeilDiv(hole.bytes.end, size)};
  if (hole.source == 2) {
    lanes = {std::max<uint64_t>(8 * hole.bytes.begin, select.first_bit) - select.first_bit,
             8 * hole.bytes.end - select.first_bit};
  } else if (select.src[hole.source].splat) {
    lanes = {0, dst.elements()};
  }
  for (uint64_t lane = lanes.begin; lane < std::min(lanes.end, dst.elements()); ++lane) {
    if (hole.source == 2 || BitAt(bits, select.first_bit + lane) == (hole.source == 0)) {
      in(dst.space).Undefine({run + lane * size, run + (lane + 1) * size});
    }
  }
}

// The other source is all written, and its zero bytes give zeros.
void Definedness::SpreadThroughAnd(const Instruction& instruction, const Hole& hole, const std::byte* mask) {
  const Operand& other = instruction.src[1 - hole.source];
  const auto [inner, middle, outer] = hole.index;
  const uint64_t run = instruction.dst.RunAddress(inner, middle, outer);
  mask += other.RunAddress(inner, middle, outer) - other.address;
  for (uint64_t at = hole.bytes.begin; at < hole.bytes.end; ++at) {
    if (mask[at] != std::byte{0}) in(instruction.dst.space).Undefine({run + at, run + at + 1});
  }
}

// Follows each element of a gather or a compression from where it comes.
void Definedness::SpreadToChosen(const Instruction& instruction, const machine::Placements& placements) {
  const Operand& dst = instruction.dst;
  const Operand& guide = instruction.src[1];
  const bool gathers = instruction.op == Op::kGather;
  const uint64_t size = gathers ? dst.bytes / guide.elements() : SizeOf(dst.type);
  std::vector<bool> undefined(placements.src[0].bounds.end - placements.src[0].bounds.begin);
  for (const auto& [source, index, bytes] : holes_) {
    if (source != 0) continue;
    const uint64_t run = instruction.src[0].RunAddress(index[0], index[1], index[2]) - instruction.src[0].address;
    std::fill_n(undefined.begin() + static_cast<int64_t>(run + bytes.begin), bytes.end - bytes.begin, true);
  }
  uint64_t next = dst.address;
  guide.ForEachIndex([&](uint32_t inner, uint32_t middle, uint32_t outer) {
    const std::byte* choices = placements.src[1].host + (guide.RunAddress(inner, middle, outer) - guide.address);
    if (gathers) next = dst.RunAddress(inner, middle, outer);
    for (uint64_t lane = 0; lane < (gathers ? guide : instruction.src[0]).elements(); ++lane) {
      uint64_t from = instruction.src[0].RunAddress(inner, middle, outer) - instruction.src[0].address + lane * size;
      if (gathers) {
        uint32_t offset;
        std::memcpy(&offset, choices + lane * sizeof offset, sizeof offset);
        from = offset * instruction.src[2].address - instruction.src[3].address;
      } else if (!BitAt(choices, lane)) {
        continue;
      }
      for (uint64_t at = 0; at < size; at += SizeOf(dst.type)) {
        if (from + at >= undefined.size() || undefined[from + at])
          in(dst.space).Undefine({next + at, next + at + SizeOf(dst.type)});
      }
      next += size;
    }
  });
}

// Of equal indices, the last decides.
void Definedness::SpreadThroughScatter(const Instruction& scatter, const machine::Placements& placements) {
  const Operand& values = scatter.src[0];
  const uint64_t size = SizeOf(values.type);
  const uint64_t index_size = SizeOf(scatter.src[1].type);
  DefinedBytes& target = in(scatter.dst.space);
  for (uint64_t lane = 0; lane < values.elements(); ++lane) {
    uint64_t index = 0;
    std::memcpy(&index, placements.src[1].host + lane * index_size, index_size);
    const uint64_t from = values.address + lane * size;
    const uint64_t to = scatter.dst.address + index * size;
    in(values.space).None({from, from + 1}) ? target.Undefine({to, to + size}) : target.Define({to, to + size});
  }
}

// A hole in A spoils a row of C, and one in B or the bias a column. Padding along k is never read.
void Definedness::SpreadThroughMmad(const Instruction& mmad) {
  constexpr uint64_t kRowBytes = kFractalRows * sizeof(float);
  const Operand& c = mmad.dst;
  DefinedBytes& target = in(c.space);
  std::array<std::vector<bool>, 2> spoilt = {std::vector<bool>(size_t{c.count[0]} * kFractalRows),
                                             std::vector<bool>(size_t{c.count[1]} * kFractalRows)};
  for (const Hole& hole : holes_) {
    const Operand& src = mmad.src[hole.source];
    const uint64_t first_line = uint64_t{hole.index[1]} * kFractalRows;
    if (hole.source < 2) {
      for (uint64_t at = hole.bytes.begin; at < hole.bytes.end; at = RoundUp(at + 1, kBlockBytes)) {
        const uint64_t k = (uint64_t{hole.index[0]} * kBlockBytes + at % kBlockBytes) / SizeOf(src.type);
        if (k * ValuesPerElement(src.type) < mmad.shape.k) spoilt[hole.source][first_line + at / kBlockBytes] = true;
      }
    } else if (src.space == Space::kBias) {
      for (uint64_t at = hole.bytes.begin; at < hole.bytes.end; ++at) spoilt[1][first_line + at / sizeof(float)] = true;
    } else {
      const uint64_t run = c.RunAddress(hole.index[0], hole.index[1], 0);
      target.Undefine({run + hole.bytes.begin, run + hole.bytes.end});
    }
  }
  c.ForEachIndex([&](uint32_t m, uint32_t n, uint32_t) {
    const uint64_t fractal = c.RunAddress(m, n, 0);
    for (uint64_t line = 0; line < kFractalRows; ++line) {
      if (spoilt[0][uint64_t{m} * kFractalRows + line]) {
        target.Undefine({fractal + line * kRowBytes, fractal + (line + 1) * kRowBytes});
      }
      if (!spoilt[1][uint64_t{n} * kFractalRows + line]) continue;
      for (uint64_t at = fractal + line * sizeof(float); at < fractal + c.bytes; at += kRowBytes) {
        target.Undefine({at, at + sizeof(float)});
      }
    }
  });
}

}  // namespace belay::check
