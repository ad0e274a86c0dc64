// The Matmul object: a load, a move to L0 and a multiplication for each step of each base tile, then a write-out.
//
// On a cube core the object does the work itself. On a vector core it drives that core's deputy, and what the two
// cores know of each other passes with each request and each reply.
#include "belay/isa/matmul.h"

#include "lower/matrix.h"

namespace belay {

using lower::Core;
using lower::Dimension;
using lower::Kind;
using lower::Matrix;
using lower::Pieces;
using lower::RegistersOf;
using lower::Use;

namespace lower {

Exchange::~Exchange() {
  for (const uint64_t address : owned_) machine::GlobalMemory::Instance().Free(address, 0);
}

uint64_t Exchange::Reserve(int slot, uint64_t bytes) {
  Range& range = slots_[slot];
  if (range.end - range.begin < bytes) {
    bytes = std::bit_ceil(bytes);
    range.begin = owned_.emplace_back(reinterpret_cast<uint64_t>(machine::GlobalMemory::Instance().AllocateOwn(bytes)));
    range.end = range.begin + bytes;
  }
  return range.begin;
}

}  // namespace lower

namespace {

enum Slot { kSlotA, kSlotB, kSlotBias, kSlotC };

Type SumType(const MatmulJob& job) { return IsFloat(job.a.type) ? Type::kFloat : Type::kInt32; }

Core& CubeFor(Core& caller) { return caller.identity().kind == CoreKind::kCube ? caller : caller.Deputy(); }

// Whatever `from` has finished on that pipe precedes all that `to` issues from now on.
void Hand(Core& from, Pipe pipe, Core& to) {
  if (&from == &to || !from.checked()) return;
  from.Synchronize();
  to.pipes().Learn(to.pipes().ordering().Import(Pipe::kS, from.pipes().ordering().Export(pipe)));
}

Matrix Stored(Space space, Type type, uint64_t address, bool fractal, uint64_t rows, uint64_t columns, uint32_t strip) {
  return fractal ? Matrix::Nz(space, type, address, RoundUp(rows, kFractalRows), strip)
                 : Matrix::RowMajor(space, type, address, columns);
}

uint64_t BytesOf(const Matrix& matrix, uint64_t rows, uint64_t columns) {
  return matrix.At(rows - 1, columns - 1) + SizeOf(matrix.type) - matrix.address;
}

struct Tile {
  uint32_t row, column, rows, columns;
};

// One call's work, with the call's site lent to the cube core.
class Request {
 public:
  Request(Core& caller, MatmulJob& job)
      : caller_(caller), cube_(CubeFor(caller)), at_(cube_, caller.site()), job_(job) {
    if (!job.initialized) caller.Fail(Kind::kOperand, "uses a Matmul object that has no tiling; see REGIST_MATMUL_OBJ");
    if (job.m < 0 || job.n < 0 || job.k <= 0)
      caller.Fail(Kind::kOperand, "has shape m {}, n {}, k {}", job.m, job.n, job.k);
    // The request travels on MTE3, behind the caller's earlier copies.
    caller.pipes().Flush(Pipe::kMte3);
  }

  int64_t tiles() const { return CeilDiv<int64_t>(job_.m, job_.base_m) * CeilDiv(job_.n, job_.base_n); }

  Tile TileAt(int64_t index) const {
    const int64_t down = CeilDiv(job_.m, job_.base_m);
    const int64_t across = CeilDiv(job_.n, job_.base_n);
    const auto row = static_cast<uint32_t>((job_.columns_first ? index / across : index % down) * job_.base_m);
    const auto column = static_cast<uint32_t>((job_.columns_first ? index % across : index / down) * job_.base_n);
    return {row, column, std::min<uint32_t>(job_.base_m, job_.m - row),
            std::min<uint32_t>(job_.base_n, job_.n - column)};
  }

  void Multiply(int64_t index, bool accumulate) {
    if (!a_) {
      a_ = Input(job_.a, kSlotA, "A", {job_.whole_m, job_.whole_ka}, {job_.m, job_.k});
      b_ = Input(job_.b, kSlotB, "B", {job_.whole_kb, job_.whole_n}, {job_.k, job_.n});
      if (job_.bias.present) bias_ = Input(job_.bias, kSlotBias, "the bias", {1, job_.whole_n}, {1, job_.n});
      Hand(caller_, Pipe::kMte3, cube_);
    }
    const Tile tile = TileAt(job_.held_tile = index);
    const Type type = job_.a.type;
    const uint32_t k0 = lower::BlockElements(type);
    const Matrix sums = Sums(tile);
    const Matrix bias = {Space::kBias, SumType(job_), 0, Dimension::Plain(0), Dimension::Plain(sizeof(float))};
    const Matrix* start = accumulate ? &sums : bias_ ? &bias : nullptr;
    machine::Pipes& pipes = cube_.pipes();
    pipes.Order(Pipe::kFix, Pipe::kM);
    for (uint32_t k = 0; k < static_cast<uint32_t>(job_.k); k += job_.base_k, start = &sums) {
      const uint32_t depth = std::min<uint32_t>(job_.base_k, job_.k - k);
      const Matrix left = Matrix::Nz(Space::kL0a, type, 0, RoundUp(tile.rows, kFractalRows), k0);
      const Matrix right = Matrix::Nz(Space::kL0b, type, 0, RoundUp(tile.columns, kFractalRows), k0).Transposed();
      next_in_l1_ = job_.l1_address;
      pipes.Order(Pipe::kMte1, Pipe::kMte2);
      const Matrix a = Stage(a_->From(tile.row, k), tile.rows, depth);
      const Matrix b = Stage(b_->From(k, tile.column), depth, tile.columns);
      const Matrix row = start == &bias ? Stage(bias_->From(0, tile.column), 1, tile.columns) : a;
      pipes.Order(Pipe::kMte2, Pipe::kMte1);
      pipes.Order(Pipe::kM, Pipe::kMte1);
      Move({Pipe::kMte1}, left, a, tile.rows, depth);
      Move({Pipe::kMte1}, right, b, depth, tile.columns);
      if (start == &bias) Move({Pipe::kMte1}, bias, row, 1, tile.columns);
      pipes.Order(Pipe::kMte1, Pipe::kM);
      lower::Multiply(cube_, sums, left, right, start, tile.rows, tile.columns, depth, UnitFlag::kOff);
    }
  }

  // Writes the held tile. With `packed_at` it goes there, as a matrix of its own.
  void WriteOut(const MatmulOutput& output, std::optional<uint64_t> packed_at) {
    const Tile tile = TileAt(job_.held_tile);
    const bool local = output.to.local != nullptr;
    const uint64_t base = local ? output.to.local->address : reinterpret_cast<uint64_t>(output.to.global);
    const uint64_t given_columns = job_.whole_c_columns > 0 ? job_.whole_c_columns : local ? job_.n : job_.whole_n;
    const uint64_t columns =
        RoundUp(packed_at ? tile.columns : given_columns, job_.c_aligned_rows ? lower::BlockElements(job_.c_type) : 1);
    const uint64_t rows = packed_at ? tile.rows : local ? job_.m : job_.whole_m;
    Matrix target = Stored(local ? Space::kUb : Space::kGm, job_.c_type, base + packed_at.value_or(0), job_.c_fractal,
                           rows, columns, kFractalRows);
    if (!packed_at) target = target.From(tile.row, tile.column);
    if (output.atomic > Index(Atomic::kMin))
      caller_.Fail(Kind::kOperand, "has enAtomic {}, outside 0..3", output.atomic);
    cube_.pipes().Order(Pipe::kM, Pipe::kFix);
    if (!local)
      return Move({Pipe::kFix, static_cast<Atomic>(output.atomic)}, target, Sums(tile), tile.rows, tile.columns);

    if (&cube_ == &caller_ || output.atomic != 0)
      caller_.Fail(Kind::kUnsupported, "to an on-chip tensor in this mode is not in belay");
    lower::CheckUbTensor(caller_, *output.to.local, "destination");
    lower::Bind(caller_, *output.to.local, Region::Of(target.address - base, BytesOf(target, tile.rows, tile.columns)),
                Use::kWrite);
    const uint64_t bytes = uint64_t{tile.rows} * tile.columns * SizeOf(job_.c_type);
    const Matrix passed =
        Matrix::RowMajor(Space::kGm, job_.c_type, RegistersOf(caller_).exchange.Reserve(kSlotC, bytes), tile.columns);
    Hand(caller_, Pipe::kMte2, cube_);
    Move({Pipe::kFix}, passed, Sums(tile), tile.rows, tile.columns);
    Hand(cube_, Pipe::kFix, caller_);
    Pieces pieces(caller_);
    lower::MoveMatrix(pieces, {Pipe::kMte2}, target, passed, tile.rows, tile.columns);
    caller_.pipes().Order(Pipe::kMte2, Pipe::kS);
  }

  void Reply(Pipe last) { Hand(cube_, last, caller_); }

 private:
  struct Shape {
    int32_t rows, columns;
  };

  Matrix Sums(const Tile& tile) const {
    return Matrix::Nz(Space::kL0c, SumType(job_), job_.l0c_address, RoundUp(tile.rows, kFractalRows), kFractalRows);
  }

  void Move(const lower::MoveOptions& options, const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns) {
    Pieces pieces(cube_);
    lower::MoveMatrix(pieces, options, dst, src, rows, columns);
  }

  // The operand as the cube core reads it. One in UB first goes out to GM.
  Matrix Input(const MatmulInput& input, Slot slot, const char* name, Shape whole, Shape own) {
    if (!input.present) caller_.Fail(Kind::kOperand, "is called before {} is set", name);
    const bool local = input.global == nullptr;
    const Shape shape = local ? own : whole;
    const auto [rows, columns] = input.transposed ? Shape{shape.columns, shape.rows} : shape;
    Matrix matrix = Stored(Space::kGm, input.type, reinterpret_cast<uint64_t>(input.global), input.fractal, rows,
                           columns, lower::BlockElements(input.type));
    if (local) {
      if (input.local.space == Space::kL1 || &cube_ == &caller_)
        caller_.Fail(Kind::kUnsupported, "with {} in L1 is not in belay", name);
      lower::CheckUbTensor(caller_, input.local, "source");
      const uint64_t bytes = BytesOf(matrix, rows, columns);
      matrix.address = RegistersOf(caller_).exchange.Reserve(slot, bytes);
      Matrix in_ub = matrix;
      in_ub.space = Space::kUb;
      in_ub.address = lower::Bind(caller_, input.local, Region::Of(0, bytes), Use::kRead).address;
      Hand(cube_, Pipe::kMte2, caller_);
      caller_.pipes().Order(Pipe::kV, Pipe::kMte3);
      caller_.pipes().Order(Pipe::kMte2, Pipe::kMte3);
      Pieces pieces(caller_);
      lower::MoveMatrix(pieces, {Pipe::kMte3}, matrix, in_ub, rows, columns);
      caller_.pipes().Flush(Pipe::kMte3);
    }
    return input.transposed ? matrix.Transposed() : matrix;
  }

  // Loads a window into L1, keeping the direction of its lines.
  Matrix Stage(const Matrix& window, uint32_t rows, uint32_t columns) {
    if (window.columns.inner != SizeOf(window.type)) return Stage(window.Transposed(), columns, rows).Transposed();
    const uint32_t strip = lower::BlockElements(window.type);
    const Matrix staged = Matrix::Nz(Space::kL1, window.type, next_in_l1_, rows, strip);
    next_in_l1_ += uint64_t{rows} * CeilDiv(columns, strip) * kBlockBytes;
    Move({Pipe::kMte2}, staged, window, rows, columns);
    return staged;
  }

  Core& caller_;
  Core& cube_;
  const Core::SiteOverride at_;
  MatmulJob& job_;
  std::optional<Matrix> a_, b_, bias_;
  uint64_t next_in_l1_ = 0;
};

}  // namespace

void MatmulInit(Call call, MatmulJob& job) {
  Core& core = Core::Enter(call);
  const Soc& soc = core.soc();
  if (job.base_m <= 0 || job.base_n <= 0 || job.base_k <= 0) {
    core.Fail(Kind::kOperand, "has a tiling with baseM {}, baseN {}, baseK {}", job.base_m, job.base_n, job.base_k);
  }
  const uint64_t m = RoundUp<uint64_t>(job.base_m, kFractalRows);
  const uint64_t n = RoundUp<uint64_t>(job.base_n, kFractalRows);
  const uint64_t k_bytes =
      RoundUp<uint64_t>(job.base_k, std::max(kFractalRows, lower::BlockElements(job.a.type))) * SizeOf(job.a.type);
  const uint64_t sum_bytes = m * n * sizeof(float);
  for (const auto& [space, bytes] : {std::pair(Space::kL0a, m * job.base_k * SizeOf(job.a.type)),
                                     {Space::kL0b, n * job.base_k * SizeOf(job.a.type)},
                                     {Space::kL0c, sum_bytes}}) {
    if (bytes > soc.capacity(space)) {
      core.Fail(Kind::kCapacity, "has a base tile that needs {} bytes of {}, which has {}", bytes, Name(space),
                soc.capacity(space));
    }
  }
  // Objects that do not fit side by side share the memory, as they do on the chip.
  auto& reserved = RegistersOf(CubeFor(core)).reserved;
  const auto reserve = [&](Space space, uint64_t bytes) -> uint32_t {
    uint32_t& top = reserved[Index(space)];
    return top + bytes <= soc.capacity(space) ? std::exchange(top, top + bytes) : 0;
  };
  job.l1_address = reserve(Space::kL1, 2 * (m + n) * k_bytes + n * sizeof(float));
  job.l0c_address = reserve(Space::kL0c, sum_bytes);
  job.initialized = true;
}

bool MatmulIterate(Call call, MatmulJob& job, bool accumulate, bool waits) {
  Core& core = Core::Enter(call);
  Request request(core, job);
  job.runs_ahead = !waits && core.identity().kind == CoreKind::kVector;
  if (job.runs_ahead) job.next_tile = 0;
  if (job.next_tile >= request.tiles()) return false;
  if (!job.runs_ahead) {
    request.Multiply(job.next_tile++, accumulate);
    request.Reply(Pipe::kM);
  }
  return true;
}

void MatmulTake(Call call, MatmulJob& job, const MatmulOutput& output) {
  Core& core = Core::Enter(call);
  Request request(core, job);
  if (job.runs_ahead && job.next_tile < request.tiles()) request.Multiply(job.next_tile++, false);
  if (job.held_tile < 0 || job.held_tile >= request.tiles()) core.Fail(Kind::kOperand, "is called before Iterate");
  Hand(core, Pipe::kMte3, CubeFor(core));
  request.WriteOut(output, output.sequential ? std::optional(0) : std::nullopt);
  if (output.waits) request.Reply(Pipe::kFix);
}

void MatmulIterateAll(Call call, MatmulJob& job, const MatmulOutput& output) {
  Request request(Core::Enter(call), job);
  uint64_t packed = 0;
  for (int64_t index = 0; index < request.tiles(); ++index) {
    request.Multiply(index, false);
    request.WriteOut(output, output.sequential ? std::optional(packed) : std::nullopt);
    packed += uint64_t{request.TileAt(index).rows} * request.TileAt(index).columns * SizeOf(job.c_type);
  }
  if (output.waits) request.Reply(Pipe::kFix);
}

void MatmulWait(Call call) {
  Core& core = Core::Enter(call);
  Hand(CubeFor(core), Pipe::kFix, core);
}

}  // namespace belay
