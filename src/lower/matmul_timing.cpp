// What the vendor's Matmul library would run for a tile, told to the profiler in place of belay's own single-buffered
// steps.
//
// As the manual has it, L1 holds depthA1 base tiles of A and depthB1 of B. The Norm template loads them one by one, and
// MDL stepKa or stepKb at a time. An operand whose whole depth fits stays there for the tiles that follow.
#include "lower/matmul_request.h"
#include "machine/tracer.h"

namespace belay::lower {
namespace {

using machine::Tracer;

constexpr uint32_t kMostBuffers = 16;
constexpr uint32_t kOwnId = kFlagIds;

Operand Bytes(Space space, uint64_t address, uint64_t bytes) {
  return Operand::In(space, Type::kUint8, Region::Of(address, bytes));
}

void Order(Tracer& tracer, Pipe from, Pipe to) {
  tracer.Set(from, to, kOwnId);
  tracer.Wait(from, to, kOwnId);
}

Operand InGm(const Matrix& window, uint32_t rows, uint32_t columns) {
  const uint32_t strip = window.columns.block;
  return Operand::In(
      Space::kGm, window.type,
      strip == 0
          ? Region::Of(window.At(0, 0), uint64_t{columns} * SizeOf(window.type), {rows, window.rows.inner})
          : Region::Of(window.At(0, 0), rows * window.rows.inner, {CeilDiv(columns, strip), window.columns.outer}));
}

// One operand's share of L1.
struct Side {
  uint32_t tile_bytes;
  uint32_t steps_per_load;
  uint32_t buffers;
  uint32_t first_buffer;  // of this tile
  bool loads;

  uint32_t BufferAt(uint32_t step) const { return (first_buffer + step / steps_per_load) % buffers; }
};

}  // namespace

void MatmulRequest::TraceTile(Tracer& tracer, int64_t index, uint32_t first, uint32_t last, bool own_sums) {
  const Tile tile = TileAt(index);
  const Type type = traits_.a.type;
  const auto bytes_of = [&](uint32_t lines, uint32_t depth) {
    return RoundUp(lines, kFractalRows) * RoundUp(depth * SizeOf(type) / ValuesPerElement(type), kBlockBytes);
  };
  const auto window_at = [&](bool right, uint32_t k) {
    return right ? b_->Window(k, tile.column) : a_->Window(tile.row, k);
  };
  std::array<Side, 2> sides;
  for (const bool right : {false, true}) {
    MatmulJob::Staged& staged = job_.staged[right];
    if (index == 0 && first == 0) std::ranges::fill(staged.panels, 0);
    const auto depth = static_cast<uint32_t>(std::max(right ? shape_.depthB1 : shape_.depthA1, 1));
    const uint32_t per_load =
        traits_.loads_many ? std::clamp<int64_t>(right ? shape_.stepKb : shape_.stepKa, 1, depth) : 1;
    const uint32_t loads = CeilDiv(depth_steps(), per_load);
    const auto panels = std::min<uint32_t>(depth / per_load / loads, std::size(staged.panels));
    const Matrix corner = window_at(right, 0);
    Side& side = sides[right] = {bytes_of(right ? shape_.baseN : shape_.baseM, shape_.baseK), per_load,
                                 std::min(depth / per_load, kMostBuffers), staged.loads, corner.space == Space::kGm};
    if (panels > 0) {
      const uint32_t panel = (right ? tile.column / shape_.baseN : tile.row / shape_.baseM) % panels;
      side.first_buffer = panel * loads;
      side.loads = side.loads && staged.panels[panel] != corner.At(0, 0);
      if (last == depth_steps()) staged.panels[panel] = corner.At(0, 0);
    } else if (last == depth_steps()) {
      staged.loads = (staged.loads + loads) % side.buffers;
    }
  }

  if (!own_sums) {
    const uint32_t turn = shape_.dbL0C == 2 ? index % 2 : 0;
    tracer.Set(Pipe::kFix, Pipe::kM, Tracer::kIds - 1 - turn);
    const uint32_t awaited = Tracer::kIds - 1 - (shape_.dbL0C == 2 ? 1 - turn : 0);
    traits_.unit_flag ? tracer.Trail(Pipe::kFix, Pipe::kM, awaited) : tracer.Wait(Pipe::kFix, Pipe::kM, awaited);
  }
  const uint32_t l0_buffers = shape_.dbL0A == 2 && shape_.dbL0B == 2 ? 2 : 1;
  for (uint32_t step = first; step < last; ++step) {
    const uint32_t k = step * shape_.baseK;
    const uint32_t depth = std::min<uint32_t>(shape_.baseK, shape_.singleCoreK - k);
    const auto l1_id = [&](bool right) {
      return Tracer::kLibraryIds + right * kMostBuffers + sides[right].BufferAt(step);
    };
    const auto in_l1 = [&](bool right) {
      const uint64_t bytes = uint64_t{sides[right].tile_bytes} * sides[right].steps_per_load;
      const uint64_t base = right ? uint64_t{sides[0].tile_bytes} * std::max(shape_.depthA1, 1) : 0;
      return Bytes(Space::kL1, base + sides[right].BufferAt(step) * bytes, bytes);
    };
    tracer.Step(traits_.constant_tiling ? machine::LibraryStep::kConstantMatmul : machine::LibraryStep::kMatmul);
    bool loaded = false;
    for (const bool right : {false, true}) {
      const Side& side = sides[right];
      if (!side.loads || step % side.steps_per_load != 0) continue;
      const uint32_t span = std::min(side.steps_per_load * shape_.baseK, shape_.singleCoreK - k);
      const auto [rows, columns] = right ? b_->Lines(span, tile.columns) : a_->Lines(tile.rows, span);
      tracer.Wait(Pipe::kMte1, Pipe::kMte2, l1_id(right));
      tracer.Execute({Op::kCopy, Pipe::kMte2, in_l1(right), InGm(window_at(right, k), rows, columns)});
      loaded = true;
    }
    // An operand that the program has put in L1 may still be on its way there.
    if (loaded || step == first) Order(tracer, Pipe::kMte2, Pipe::kMte1);

    const uint32_t half = job_.l0_turns++ % l0_buffers;
    tracer.Wait(Pipe::kM, Pipe::kMte1, Tracer::kLibraryIds + half);
    Operand left = Bytes(Space::kL0a, half * sides[0].tile_bytes, bytes_of(tile.rows, depth));
    Operand right =
        Bytes(Space::kL0b, half * sides[1].tile_bytes, bytes_of(tile.columns, depth) / (traits_.sparse ? 2 : 1));
    tracer.Execute({Op::kCopy, Pipe::kMte1, left, in_l1(false)});
    tracer.Execute({Op::kCopy, Pipe::kMte1, right, in_l1(true)});
    for (const bool side : {false, true}) {
      if ((step + 1) % sides[side].steps_per_load == 0 || step + 1 == depth_steps())
        tracer.Set(Pipe::kMte1, Pipe::kMte2, l1_id(side));
    }
    Order(tracer, Pipe::kMte1, Pipe::kM);

    left.type = right.type = type;
    if (traits_.sparse) right.space = Space::kLatch;
    const uint64_t sums = RoundUp(tile.rows, kFractalRows) * RoundUp(tile.columns, kFractalRows) * sizeof(float);
    Instruction product(Op::kMmad, Pipe::kM, Bytes(Space::kL0c, job_.l0c_address, sums), left, right);
    product.shape = {static_cast<uint16_t>(tile.rows), static_cast<uint16_t>(tile.columns),
                     static_cast<uint16_t>(depth)};
    if (job_.hf32 != Rounding::kNone) product.shape.mantissa_bits = 11;
    tracer.Execute(product);
    tracer.Set(Pipe::kM, Pipe::kMte1, Tracer::kLibraryIds + half);
  }
}

}  // namespace belay::lower
