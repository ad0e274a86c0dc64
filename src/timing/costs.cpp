#include "timing/costs.h"

namespace belay::timing {
namespace {

constexpr uint32_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;
constexpr uint32_t kRecordsPerRepeat = 32;
constexpr uint32_t kBankGroups = 16;

// The manual's rates, in elements per cycle and then in cycles per repeat.
constexpr double kSlowLanes = 32;
constexpr double kGatherLanes = 5;
constexpr double kSortLanes = 2;
constexpr double kFixpipeLanes = 64;
constexpr double kReductionCycles = 7;
constexpr double kBlockGatherCycles = 3;

uint64_t Runs(const Region& region) { return uint64_t{region.count[0]} * region.count[1] * region.count[2]; }

// A copy that picks elements out of its source is a GatherMask.
bool Picks(const Instruction& piece) {
  const Operand& src = piece.src[0];
  return piece.op == Op::kCompress || (piece.op == Op::kCopy && src.space == Space::kUb && src.count[0] > 1 &&
                                       src.bytes < src.stride[0] && src.stride[0] < kBlockBytes);
}

// The operand whose shape decides how many repeats a piece takes.
const Operand& Steering(const Instruction& piece) {
  const bool by_source = IsReduction(piece.op) || IsComparison(piece.op) || Picks(piece) ||
                         (piece.op == Op::kConvert && SizeOf(piece.src[0].type) > SizeOf(piece.dst.type));
  return by_source ? piece.src[0] : piece.dst;
}

// The axis along which short runs lie closest, and would share a repeat.
int BlockAxis(const Operand& operand) {
  int best = 0;
  for (int axis = 1; axis < Region::kAxes; ++axis) {
    if (operand.count[axis] > 1 && (operand.count[best] == 1 || operand.stride[axis] < operand.stride[best]))
      best = axis;
  }
  return best;
}

// The blocks that one operand touches in a repeat.
struct Blocks {
  uint64_t first;
  uint64_t stride;
  uint32_t count;

  bool operator==(const Blocks&) const = default;
};

// A bank group gives one block in a cycle, and takes one.
Banking BankingOf(const Blocks& written, std::span<const Blocks> read) {
  const auto most = [](std::span<const Blocks> operands) {
    std::array<uint8_t, kBankGroups> uses{};
    for (const Blocks& blocks : operands) {
      if (&blocks != operands.data() && blocks == operands[0]) continue;
      const uint32_t distinct = blocks.stride == 0 ? std::min(blocks.count, 1U) : blocks.count;
      for (uint32_t i = 0; i < distinct; ++i) ++uses[(blocks.first + i * blocks.stride) % kBankGroups];
    }
    return std::max<double>(1, *std::ranges::max_element(uses));
  };
  const auto alone = [&](const Blocks& blocks) { return blocks.stride <= 1 ? 1 : most({&blocks, 1}); };
  double strided = alone(written);
  for (const Blocks& blocks : read) strided = std::max(strided, alone(blocks));
  const double cycles = read.size() > 1 ? std::max(strided, most(read)) : strided;
  return {cycles, cycles == 1 ? Conflict::kNone : strided > 1 ? Conflict::kBlockStride : Conflict::kTwoSources};
}

Banking BankingOf(const Instruction& piece) {
  const auto blocks = [axis = BlockAxis(Steering(piece))](const Operand& operand) {
    const bool spaced = operand.bytes <= kBlockBytes;
    return Blocks{operand.address / kBlockBytes, spaced ? operand.stride[axis] / kBlockBytes : 1,
                  std::min<uint32_t>(spaced ? operand.count[axis] : operand.bytes / kBlockBytes, kBlocksPerRepeat)};
  };
  std::array<Blocks, Instruction::kMaxSources> read;
  size_t count = 0;
  bool hidden = false;
  for (const Operand& src : piece.reads()) {
    if (src.splat || count == 2) continue;
    read[count++] = blocks(src);
    hidden = hidden || src.space != Space::kUb;
  }
  // A library's temporaries are whole multiples of 512 bytes apart, so two of them meet in every bank group.
  if (hidden) return {count == 2 && read[0] != read[1] ? 2.0 : 1.0};
  return BankingOf(piece.dst.space == Space::kUb ? blocks(piece.dst) : Blocks{}, std::span(read).first(count));
}

// The instructions in a textbook evaluation of a function: range reduction, a polynomial, and the special cases.
struct Recipe {
  int plain;
  int slow;  // exponentials, logarithms, roots and divisions
};

constexpr Recipe RecipeOf(Op op) {
  using enum Op;
  switch (op) {
    case kLog2:
    case kLog10:
      return {1, 1};
    case kSigmoid:
    case kSinh:
    case kCosh:
      return {3, 2};
    case kTanh:
      return {5, 2};
    case kSign:
      return {5, 0};
    case kAsinh:
    case kAcosh:
    case kAtanh:
      return {6, 2};
    case kFmod:
    case kRemainder:
      return {4, 1};
    case kPow:
      return {14, 2};
    case kLgamma:
    case kDigamma:
      return {60, 10};
    default:
      return {26, 1};
  }
}

bool IsLibraryFunction(Op op) { return IsFunction(op) && op != Op::kSaturate; }

uint32_t WidestOf(const Instruction& piece) {
  if (IsReduction(piece.op) || IsComparison(piece.op)) return SizeOf(piece.src[0].type);
  return std::max(SizeOf(piece.dst.type), piece.op == Op::kConvert ? SizeOf(piece.src[0].type) : 1);
}

double CyclesPerRepeat(const Instruction& piece) {
  using enum Op;
  const double lanes = static_cast<double>(kRepeatBytes) / WidestOf(piece);
  if (IsLibraryFunction(piece.op)) return RecipeOf(piece.op).plain + RecipeOf(piece.op).slow * lanes / kSlowLanes;
  if (Picks(piece)) return 2;
  if (IsReduction(piece.op)) {
    const Operand& src = piece.src[0];
    const bool within_blocks = src.stride[0] <= kBlockBytes && src.count[0] > 1;
    return within_blocks && (SizeOf(src.type) == 4 || src.elements() == 2) ? 1 : kReductionCycles;
  }
  switch (piece.op) {
    case kExp:
    case kLn:
    case kSqrt:
    case kDiv:
      return lanes / kSlowLanes;
    case kMulAdd:
      return piece.src[1].splat || piece.src[2].address != piece.dst.address ? 1 : 2;
    case kGather:
      return piece.dst.bytes == piece.src[1].elements() * kBlockBytes ? kBlockGatherCycles : lanes / kGatherLanes;
    case kScatter:
      return lanes / kGatherLanes;
    case kSort32:
    case kMerge:
      return kRecordsPerRepeat / kSortLanes;
    default:
      return 1;
  }
}

// Runs of a block or less go eight to a repeat, and a transposition takes whole squares.
double RepeatsOf(const Instruction& piece) {
  const Operand& operand = Steering(piece);
  if (piece.op == Op::kTranspose) return CeilDiv(operand.bytes * Runs(operand), kRepeatBytes);
  if (operand.bytes > kBlockBytes) return CeilDiv(operand.bytes, kRepeatBytes) * Runs(operand);
  const int axis = BlockAxis(operand);
  const uint64_t spacing = std::clamp<uint64_t>(operand.stride[axis], operand.bytes, kBlockBytes);
  const uint64_t lines = Runs(operand) / operand.count[axis];
  return CeilDiv(spacing * operand.count[axis], kRepeatBytes) * lines;
}

}  // namespace

Banking BankingOf(std::span<const Strided> operands) {
  uint32_t widest = 1;
  for (const Strided& operand : operands) {
    if (operand.tensor != nullptr) widest = std::max(widest, SizeOf(operand.tensor->type));
  }
  const auto in_repeat = [&](uint64_t repeat) {
    std::array<Blocks, 3> blocks{};
    size_t count = 0;
    for (const Strided& operand : operands) {
      if (operand.tensor == nullptr || count == blocks.size()) continue;
      blocks[count++] = {operand.tensor->address / kBlockBytes + repeat * operand.repeat_stride, operand.block_stride,
                         kBlocksPerRepeat * SizeOf(operand.tensor->type) / widest};
    }
    return BankingOf(blocks[0], std::span(blocks).first(count).subspan(1));
  };
  // Sources whose repeat strides differ meet in some repeats only.
  const Banking first = in_repeat(0);
  if (operands.size() < 3 || operands[1].repeat_stride == operands[2].repeat_stride) return first;
  const Banking second = in_repeat(1);
  return {(first.cycles + second.cycles) / 2, std::max(first.cause, second.cause)};
}

void Cost::Start(uint32_t repeats, Banking banking) {
  repeats_ = repeats;
  banking_ = banking;
  arithmetic_ = moving_ = conflict_cycles = operations = 0;
  conflict = Conflict::kNone;
  composite = stores = false;
  transfers.clear();
}

void Cost::Add(const Instruction& piece) {
  // Only a call of several instructions needs scratch.
  composite = composite || (piece.op == Op::kPoison && piece.pipe == Pipe::kV);
  if (piece.op == Op::kPoison || piece.op == Op::kDensify) return;
  if (piece.pipe == Pipe::kS) {
    const auto loads = std::ranges::count(piece.reads(), Space::kUb, &Operand::space);
    const double accesses = (piece.dst.space == Space::kLatch ? 0 : 1) + loads;
    arithmetic_ += accesses * chip_.scalar_access * Steering(piece).elements() * Runs(Steering(piece));
    composite = true;
  } else if (piece.pipe == Pipe::kV) {
    AddVector(piece);
  } else if (piece.op == Op::kMmad) {
    AddProduct(piece);
  } else if (piece.dst.space == Space::kGm) {
    stores = true;
    AddTransfer(piece, piece.dst);
  } else if (piece.sources > 0 && piece.src[0].space == Space::kGm) {
    AddTransfer(piece, piece.src[0]);
  } else {
    AddMove(piece);
  }
}

// Finds the rows that the copy engine would see, however the lowering has cut them into strips.
void Cost::AddTransfer(const Instruction& piece, const Operand& in_gm) {
  constexpr uint32_t kMostRows = (1 << 24) - 1;
  if (piece.pipe == Pipe::kFix) moving_ += in_gm.elements() * Runs(in_gm) / kFixpipeLanes;
  uint64_t bytes = in_gm.bytes;
  std::array<Axis, Region::kAxes> axes;
  size_t used = 0;
  for (int i = 0; i < Region::kAxes; ++i) {
    if (in_gm.count[i] == 1) continue;
    size_t at = used++;
    for (; at > 0 && axes[at - 1].stride > in_gm.stride[i]; --at) axes[at] = axes[at - 1];
    axes[at] = {in_gm.count[i], in_gm.stride[i]};
  }
  Axis rows;
  size_t next = 0;
  for (; next < used && axes[next].stride == bytes; ++next) bytes *= axes[next].count;
  if (next < used) rows = axes[next++];
  for (; next < used && axes[next].stride == rows.stride * rows.count; ++next) rows.count *= axes[next].count;
  Region::Of(in_gm.address, bytes, next < used ? axes[next] : Axis(), next + 1 < used ? axes[next + 1] : Axis())
      .ForEachRun([&](Range first) {
        Rows* last = transfers.empty() ? nullptr : &transfers.back();
        if (last != nullptr && last->address + last->bytes == first.begin && last->count == rows.count &&
            last->pitch == rows.stride) {
          last->bytes += bytes;
        } else {
          transfers.push_back({first.begin, rows.stride, bytes, std::min(rows.count, kMostRows)});
        }
      });
}

void Cost::AddMove(const Instruction& piece) {
  const Operand& dst = piece.dst;
  if (dst.space == Space::kLatch) {
    // A convolution's window comes a fractal at a time: slower by the stride, and by one for each line it meets.
    if (piece.op != Op::kCopy || piece.src[0].space != Space::kL1) return;
    const Operand& line = piece.src[0];
    const double pixels = line.count[0] * std::clamp<uint64_t>(line.stride[0] / line.bytes, 1, kBlocksPerRepeat);
    moving_ += line.count[1] * line.count[2] *
               (pixels * kBlockBytes / chip_.l0a_rate + (line.count[0] % kFractalRows != 0 ? 1 : 0));
    return;
  }
  // A copy from GM pads its rows as it goes.
  if (!transfers.empty()) return;
  const bool table = dst.space == Space::kBias || dst.space == Space::kFixpipe || dst.space >= Space::kL0aScale;
  const double rate = table                      ? chip_.table_rate
                      : piece.pipe == Pipe::kFix ? kFixpipeLanes * SizeOf(dst.type)
                      : dst.space == Space::kL0b ? chip_.l0b_rate
                                                 : chip_.l0a_rate;
  arithmetic_ += dst.bytes * Runs(dst) / rate;
}

void Cost::AddProduct(const Instruction& piece) {
  const auto [m, n, k, mantissa_bits] = piece.shape;
  const Type type = piece.src[0].type;
  const double fractals = CeilDiv(m, kFractalRows) * CeilDiv(n, kFractalRows) *
                          CeilDiv(k * SizeOf(type), kBlockBytes * ValuesPerElement(type));
  const bool sparse = type == Type::kInt8 && piece.src[1].space == Space::kLatch;
  const bool whole_floats = type == Type::kFloat && mantissa_bits == MmadShape().mantissa_bits;
  arithmetic_ += fractals * (sparse ? 0.5 : whole_floats ? chip_.float_passes : 1);
  operations += 2.0 * m * n * k;
}

void Cost::AddVector(const Instruction& piece) {
  const bool in_latch =
      piece.dst.space == Space::kLatch || std::ranges::count(piece.reads(), Space::kLatch, &Operand::space) > 0;
  const bool moves = (piece.op == Op::kCopy && !Picks(piece)) || piece.op == Op::kFill || piece.op == Op::kSaturate;
  const Operand& steering = Steering(piece);
  const double rate = CyclesPerRepeat(piece);
  if (!moves) operations += steering.elements() * Runs(steering);
  if (repeats_ > 0) {
    arithmetic_ = std::max(arithmetic_, repeats_ * rate);
    if (chip_.bank_conflicts) conflict_cycles = std::max(0.0, repeats_ * banking_.cycles - arithmetic_);
    conflict = banking_.cause;
    return;
  }

  if (moves && piece.op != Op::kFill && !in_latch && piece.dst.address == piece.src[0].address) return;
  const double repeats = RepeatsOf(piece);
  if (moves && in_latch) {
    moving_ = std::max(moving_, repeats);
    return;
  }
  double instructions = in_latch && arithmetic_ > 0 ? 1 : 0;  // beyond the first, each behind a barrier
  if (IsLibraryFunction(piece.op)) instructions += RecipeOf(piece.op).plain + RecipeOf(piece.op).slow - 1;
  if (IsReduction(piece.op) && steering.bytes > kRepeatBytes) {
    // Long rows are first folded to one repeat each, and only that is reduced.
    const double folds = CeilDiv(steering.bytes, kRepeatBytes) - 1;
    arithmetic_ += Runs(steering) * (folds + kReductionCycles);
    instructions += std::bit_width(static_cast<uint64_t>(folds));
  } else {
    arithmetic_ += repeats * rate;
  }
  // One value for each row is first spread over a block.
  const auto spreads = [](const Operand& src) { return src.splat && src.space != Space::kImmediate; };
  if (piece.op != Op::kFill && std::ranges::any_of(piece.reads(), spreads)) {
    arithmetic_ += CeilDiv(Runs(piece.dst), kBlocksPerRepeat);
    ++instructions;
  }
  composite = composite || instructions > 0;
  arithmetic_ += instructions * (chip_.vector.gap + chip_.vector.latency);

  if (!chip_.bank_conflicts || (!IsElementwise(piece.op) && !IsComparison(piece.op))) return;
  const Banking banking = BankingOf(piece);
  // Here the strides are not the user's, so only the places of two sources are worth advice.
  const bool avoidable = banking.cause == Conflict::kTwoSources;
  (avoidable ? conflict_cycles : arithmetic_) += repeats * std::max(0.0, banking.cycles - rate);
  if (avoidable) conflict = banking.cause;
}

}  // namespace belay::timing
