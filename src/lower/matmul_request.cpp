#include "lower/matmul_request.h"

#include "lower/cube_copy.h"
#include "machine/tracer.h"

namespace belay::lower {
namespace {

using Form = MatmulInput::Form;

enum Slot { kSlotA, kSlotB, kSlotBias, kSlotIndex, kSlotScales, kSlotC, kSlots };

// One byte of indices covers this many values of a sparse matrix's dense form.
constexpr uint32_t kValuesPerIndexByte = 8;
constexpr uint32_t kIndexStrip = kBlockBytes / 4;

void Move(Core& core, Pipe pipe, const Matrix& dst, const Matrix& src, uint32_t rows, uint32_t columns) {
  Pieces pieces(core);
  MoveMatrix(pieces, {pipe}, dst, src, rows, columns);
}

}  // namespace

uint64_t StagingBytes(const MatmulJob& job) {
  const Type type = job.traits->a.type;
  const uint32_t values = ValuesPerElement(type);
  const auto padded = [&](int32_t size) {
    return RoundUp<uint64_t>(size, std::max(kFractalRows, BlockElements(type) * values));
  };
  const uint64_t n = padded(job.tiling.baseN);
  const uint64_t factors = (padded(job.tiling.baseM) + n) * padded(job.tiling.baseK) * SizeOf(type) / values;
  return factors + n * (sizeof(float) + sizeof(uint64_t));
}

MatmulRequest::MatmulRequest(Core& caller, MatmulJob& job, bool asked_before)
    : caller_(caller),
      cube_(CubeFor(caller)),
      at_(cube_, caller.site()),
      job_(job),
      traits_(*job.traits),
      shape_(job.tiling) {
  if (job.number < 0) caller.Fail(Kind::kOperand, "uses a Matmul object that has no tiling; see REGIST_MATMUL_OBJ");
  if (shape_.singleCoreM < 0 || shape_.singleCoreN < 0 || shape_.singleCoreK <= 0) {
    caller.Fail(Kind::kOperand, "has shape m {}, n {}, k {}", shape_.singleCoreM, shape_.singleCoreN,
                shape_.singleCoreK);
  }
  const uint64_t left = cube_.soc().capacity(Space::kL1) - RegistersOf(caller).reserved[Index(Space::kL1)];
  if (StagingBytes(job) > left && (job.a.form != Form::kLocal || job.b.form != Form::kLocal)) {
    caller.Fail(Kind::kCapacity, "needs {} bytes of L1, and {} are left", StagingBytes(job), left);
  }
  down_ = CeilDiv(shape_.singleCoreM, shape_.baseM);
  across_ = CeilDiv(shape_.singleCoreN, shape_.baseN);
  // The request travels on MTE3, behind the caller's earlier copies.
  const machine::Tracer::Mute mute(asked_before ? caller.pipes().tracer() : nullptr);
  Hand(caller_, Pipe::kMte3, cube_);
}

MatmulRequest::Tile MatmulRequest::TileAt(int64_t index) const {
  const bool columns_first = shape_.iterateOrder == 1;
  const auto row = static_cast<uint32_t>((columns_first ? index / across_ : index % down_) * shape_.baseM);
  const auto column = static_cast<uint32_t>((columns_first ? index % across_ : index / down_) * shape_.baseN);
  return {row, column, std::min<uint32_t>(shape_.baseM, shape_.singleCoreM - row),
          std::min<uint32_t>(shape_.baseN, shape_.singleCoreN - column)};
}

bool MatmulRequest::Skips(int64_t index) const {
  const Tile tile = TileAt(index);
  const uint32_t row = tile.row / shape_.baseM;
  const uint32_t column = tile.column / shape_.baseN;
  return traits_.triangle == Triangle::kUpper ? row > column : traits_.triangle == Triangle::kLower && row < column;
}

void MatmulRequest::Reply(Pipe last) { Hand(cube_, last, caller_); }

void MatmulRequest::Select(const Member& member) {
  member_ = member;
  a_.reset();
}

Matrix MatmulRequest::Stored::Window(uint32_t row, uint32_t column) const {
  return transposed ? lines.From(column, row / values_per_column) : lines.From(row, column / values_per_column);
}

MatmulRequest::Shape MatmulRequest::Stored::Lines(uint32_t rows, uint32_t columns) const {
  return {transposed ? columns : rows, CeilDiv(transposed ? rows : columns, values_per_column)};
}

// `axes` is the layout's B, S, N, G and D.
MatmulRequest::Placing MatmulRequest::Place(BatchLayout layout, const int32_t* axes, uint64_t index,
                                            Shape stored) const {
  if (layout != BatchLayout::kBsngd && layout != BatchLayout::kSbngd) {
    return {index * stored.rows * stored.columns, static_cast<uint64_t>(stored.columns)};
  }
  if (*std::min_element(axes, axes + 5) < 1) caller_.Fail(Kind::kOperand, "has a tiling without the batch's layout");
  const uint64_t heads = int64_t{axes[2]} * axes[3];
  const uint64_t depth = axes[4];
  if (layout == BatchLayout::kSbngd) return {index * depth, axes[0] * heads * depth};
  return {(index / heads * axes[1] * heads + index % heads) * depth, heads * depth};
}

// The operand as the cube core reads it, given its stored shapes. One in UB first goes out to GM.
MatmulRequest::Stored MatmulRequest::Open(int slot, const char* name, MatmulInput& input, const MatmulOperandType& type,
                                          Shape whole, Shape own, Placing placing, uint32_t values_per_column) {
  if (input.form == Form::kUnset) caller_.Fail(Kind::kOperand, "is called before {} is set", name);
  const bool local = input.form == Form::kLocal;
  const Space space = local ? input.local.space : input.form == Form::kGlobal ? Space::kGm : Space::kImmediate;
  const uint64_t address =
      (local ? input.local.address : input.bits) + placing.offset * SizeOf(type.type) / values_per_column;
  const uint32_t strip = slot == kSlotIndex ? kIndexStrip : BlockElements(type.type);
  Matrix lines = type.fractal ? Matrix::Nz(space, type.type, address, RoundUp(whole.rows, kFractalRows), strip)
                              : Matrix::RowMajor(space, type.type, address, placing.pitch / values_per_column);
  if (local) {
    const uint32_t columns = CeilDiv(own.columns, values_per_column);
    CheckTensor(caller_, input.local, name);
    CheckInside(caller_, input.local, lines, own.rows, columns, Use::kRead);
    if (space != Space::kL1 && (space != Space::kUb || &cube_ == &caller_)) {
      caller_.Fail(Kind::kOperand, "cannot read {} from {} in this mode", name, Name(space));
    }
    if (space == Space::kUb && (input.bits == 0 || type.layout != BatchLayout::kNone)) {
      input.bits = PassToDeputy(caller_, job_.number * kSlots + slot, lines, own.rows, columns).address;
      Hand(caller_, Pipe::kMte3, cube_);
    }
    if (space == Space::kUb) std::tie(lines.space, lines.address) = std::pair(Space::kGm, input.bits);
  }
  return {lines, input.transposed, values_per_column};
}

MatmulRequest::Stored MatmulRequest::OpenFactor(bool right) {
  MatmulInput& input = right ? job_.b : job_.a;
  const MatmulOperandType& type = right ? traits_.b : traits_.a;
  const char* name = right ? "B" : "A";
  // A 16-bit fractal is square, so it takes the same room in L1 either way round.
  if (input.transposed && !type.may_transpose && SizeOf(type.type) != 2) {
    caller_.Error(Kind::kOperand, "transposes {}, whose MatmulType does not have ISTRANS set", name);
  }
  const bool sparse = right && traits_.sparse;
  if (sparse && !input.transposed) caller_.Fail(Kind::kOperand, "needs a sparse B to be transposed");
  const auto stored = [&](int32_t outer, int32_t depth) {
    return right == input.transposed ? Shape{outer, depth} : Shape{depth, outer};
  };
  const Shape own = stored(right ? shape_.singleCoreN : shape_.singleCoreM, shape_.singleCoreK);
  Shape whole = input.form == Form::kLocal || type.layout != BatchLayout::kNone
                    ? own
                    : stored(right ? shape_.N : shape_.M, right ? shape_.Kb : shape_.Ka);
  if (type.fractal) whole = {RoundUp(whole.rows, kFractalRows), RoundUp(whole.columns, BlockElements(type.type))};
  const uint64_t index = right ? member_.b : member_.a;
  Placing placing = Place(type.layout, right ? &shape_.BLayoutInfoB : &shape_.ALayoutInfoB, index, whole);
  if (placing.pitch > UINT16_MAX && !type.fractal && own.rows > 1 && !traits_.long_rows &&
      cube_.soc().arch == Arch::k2201) {
    caller_.Error(Kind::kOperand, "has rows of {} that are {} elements apart; above {} it needs intrinsicsCheck", name,
                  placing.pitch, UINT16_MAX);
  }
  if (const uint64_t stride = right ? member_.b_stride : member_.a_stride) placing.offset = index * stride;
  return Open(right ? kSlotB : kSlotA, name, input, type, whole, own, placing,
              sparse ? 2 : ValuesPerElement(type.type));
}

void MatmulRequest::OpenInputs() {
  a_ = OpenFactor(false);
  b_ = OpenFactor(true);
  const Shape row = {1, shape_.singleCoreN};
  if (job_.bias.form != Form::kUnset) {
    if (shape_.isBias == 0) caller_.Error(Kind::kOperand, "has a bias, and a tiling that was made without one");
    const Placing placing = {traits_.bias_per_batch ? member_.c * row.columns : 0, 0};
    bias_ = Open(kSlotBias, "the bias", job_.bias, {traits_.bias.type, false, false, traits_.a.layout, nullptr}, row,
                 row, placing, 1);
  }
  if (traits_.sparse) {
    job_.index.transposed = true;
    index_ = Open(kSlotIndex, "the sparse index", job_.index, {Type::kUint8, true, true, {}, nullptr},
                  {shape_.N, shape_.Kb}, {shape_.singleCoreN, shape_.singleCoreK}, {}, kValuesPerIndexByte);
  }
}

// Loads a window into L1, keeping the direction of its lines. The result starts at the window's corner.
MatmulRequest::Stored MatmulRequest::Stage(const Stored& whole, const Tile& window) {
  const Matrix src = whole.Window(window.row, window.column);
  if (src.space == Space::kL1) return {src, whole.transposed, whole.values_per_column};
  const auto [rows, columns] = whole.Lines(window.rows, window.columns);
  const uint32_t strip = whole.values_per_column == kValuesPerIndexByte ? kIndexStrip : BlockElements(src.type);
  const Matrix staged = Matrix::Nz(Space::kL1, src.type, next_in_l1_, rows, strip);
  next_in_l1_ += RoundUp(rows * RoundUp(columns, strip) * SizeOf(src.type), kBlockBytes);
  Pieces pieces(cube_);
  src.space == Space::kImmediate ? FillMatrix(pieces, Pipe::kMte2, staged, rows, columns, src.address)
                                 : MoveMatrix(pieces, {Pipe::kMte2}, staged, src, rows, columns);
  return {staged, whole.transposed, whole.values_per_column};
}

template <typename Callback>
void MatmulRequest::CallBack(Callback callback) {
  const Core::SiteOverride kept(cube_, cube_.site());
  Core::SetCurrent(&cube_);
  callback();
  Core::SetCurrent(&caller_);
}

MatmulRequest::Stored MatmulRequest::StageFactor(bool right, const Tile& window) {
  const Stored& whole = right ? *b_ : *a_;
  const CopyTileIn copy_in = (right ? traits_.b : traits_.a).copy_in;
  if (copy_in == nullptr) return Stage(whole, window);
  const Type type = whole.lines.type;
  const auto [rows, columns] = whole.Lines(window.rows, window.columns);
  const auto begin = static_cast<uint32_t>(next_in_l1_);
  next_in_l1_ += RoundUp(rows, kFractalRows) * RoundUp(columns * SizeOf(type), kBlockBytes);
  CallBack([&] {
    copy_in({begin, begin, static_cast<uint32_t>(next_in_l1_), Space::kL1, Type::kInt8},
            reinterpret_cast<const void*>(whole.lines.address),
            static_cast<int>(window.row / (right ? shape_.baseK : shape_.baseM)),
            static_cast<int>(window.column / (right ? shape_.baseN : shape_.baseK)), static_cast<int>(window.rows),
            static_cast<int>(window.columns), job_.callback_info, job_.callback_data);
  });
  return {Matrix::Nz(Space::kL1, type, begin, RoundUp(rows, kFractalRows), BlockElements(type)), whole.transposed,
          whole.values_per_column};
}

// Moves a staged operand to L0, where it is `rows` lines along k. Here `src.transposed` means that its lines are not.
void MatmulRequest::Feed(const Matrix& dst, const Stored& src, uint32_t rows, uint32_t depth) {
  Pieces pieces(cube_);
  if (src.transposed && src.values_per_column > 1) {
    return TransposeNibbles(pieces, Pipe::kMte1, dst, src.lines, depth, rows);
  }
  MoveMatrix(pieces, {Pipe::kMte1}, dst, src.transposed ? src.lines.Transposed() : src.lines, rows,
             CeilDiv(depth, src.values_per_column));
}

Matrix MatmulRequest::Sums(const Tile& tile) const {
  return Matrix::Nz(Space::kL0c, SumType(traits_.a.type), job_.l0c_address, RoundUp(tile.rows, kFractalRows),
                    kFractalRows);
}

void MatmulRequest::Multiply(int64_t index, uint32_t first, uint32_t last, bool accumulate, const Local* own_sums) {
  if (!a_) OpenInputs();
  const Tile tile = TileAt(job_.held_tile = index);
  const Type type = traits_.a.type;
  Matrix sums = Sums(tile);
  machine::Pipes& pipes = cube_.pipes();
  if (pipes.tracer() != nullptr) TraceTile(*pipes.tracer(), index, first, last, own_sums != nullptr);
  const machine::Tracer::Mute mute(pipes.tracer());
  if (own_sums != nullptr) {
    CheckTensor(caller_, *own_sums, "destination", 2 * kFractalBytes);
    if (own_sums->space != Space::kL0c) caller_.Fail(Kind::kOperand, "needs its destination in L0C");
    sums.address = own_sums->address;
    CheckInside(caller_, *own_sums, sums, tile.rows, tile.columns, Use::kWrite);
  } else {
    pipes.Order(Pipe::kFix, Pipe::kM);
  }
  CubeRegisters& registers = RegistersOf(cube_).cube;
  if (job_.hf32 != Rounding::kNone) std::tie(registers.hf32, registers.hf32_ties) = std::pair(true, job_.hf32);
  const Matrix bias = Matrix::RowMajor(Space::kBias, sums.type, 0, 0);
  const Matrix* start = accumulate ? &sums : bias_ && first == 0 ? &bias : nullptr;
  const uint32_t height = RoundUp(tile.rows, kFractalRows);
  const uint32_t width = RoundUp(tile.columns, kFractalRows);
  const Matrix left = Matrix::Nz(Space::kL0a, type, 0, height, BlockElements(type));
  const Matrix right = Matrix::Zn(Space::kL0b, type, 0, width);
  for (uint32_t step = first; step < last; ++step, start = &sums) {
    const uint32_t k = step * shape_.baseK;
    const uint32_t depth = std::min<uint32_t>(shape_.baseK, shape_.singleCoreK - k);
    next_in_l1_ = cube_.soc().capacity(Space::kL1) - StagingBytes(job_);
    pipes.Order(Pipe::kMte1, Pipe::kMte2);
    const Stored a = StageFactor(false, {tile.row, k, tile.rows, depth});
    Stored b = StageFactor(true, {k, tile.column, depth, tile.columns});
    Stored indices = index_ ? Stage(*index_, {k, tile.column, depth, tile.columns}) : b;
    const Stored row = start == &bias ? Stage(*bias_, {0, tile.column, 1, tile.columns}) : a;
    pipes.Order(Pipe::kMte2, Pipe::kMte1);
    pipes.Order(Pipe::kM, Pipe::kMte1);
    b.transposed = indices.transposed = !b.transposed;
    Feed(left, a, tile.rows, depth);
    Feed(right.Transposed(), b, tile.columns, depth);
    if (index_)
      Feed(Matrix::Nz(Space::kSparseIndex, Type::kUint8, 0, width, kIndexStrip), indices, tile.columns, depth);
    if (start == &bias) Move(cube_, Pipe::kMte1, bias, row.lines, 1, tile.columns);
    pipes.Order(Pipe::kMte1, Pipe::kM);
    lower::Multiply(cube_, sums, left, index_ ? Densify(cube_, 0, depth, width) : right, start, tile.rows, tile.columns,
                    depth, UnitFlag::kOff);
  }
  if (job_.hf32 != Rounding::kNone) registers.hf32 = false;
}

WriteOutOptions MatmulRequest::Finishing(const Tile& tile) {
  WriteOutOptions options = {.relu = traits_.relu};
  const Type sum = SumType(traits_.a.type);
  const bool scaled = sum == Type::kInt32 ? traits_.c.type != sum : SizeOf(traits_.c.type) == 1;
  if (!scaled) return options;
  const Shape row = {1, shape_.singleCoreN};
  const Stored scales = Open(kSlotScales, "the quantisation scale", job_.scales,
                             {Type::kUint64, false, false, {}, nullptr}, row, row, {}, 1);
  if (scales.lines.space == Space::kImmediate) {
    options.scales = {Space::kImmediate, job_.scales.bits};
    return options;
  }
  next_in_l1_ = cube_.soc().capacity(Space::kL1) - RoundUp(tile.columns, kFractalRows) * sizeof(uint64_t);
  cube_.pipes().Order(Pipe::kFix, Pipe::kMte2);
  cube_.pipes().Order(Pipe::kMte1, Pipe::kMte2);
  options.scales = {Space::kL1, Stage(scales, {0, tile.column, 1, tile.columns}).lines.At(0, 0)};
  cube_.pipes().Order(Pipe::kMte2, Pipe::kFix);
  return options;
}

uint64_t MatmulRequest::PackedSize(int64_t index) const {
  const Tile tile = TileAt(index);
  if (traits_.c.fractal)
    return uint64_t{tile.rows} * RoundUp(tile.columns, OutputStrip(traits_.c.type, traits_.splits_channels));
  return uint64_t{tile.rows} * RoundUp(tile.columns, traits_.c_aligned_rows ? BlockElements(traits_.c.type) : 1);
}

// The tile's window of C.
Matrix MatmulRequest::Target(const End& to, const Tile& tile, std::optional<uint64_t> packed_at) const {
  const Type type = traits_.c.type;
  const bool local = to.local != nullptr;
  const bool own = local || traits_.c.layout != BatchLayout::kNone;
  Shape whole = {own ? shape_.singleCoreM : shape_.M, job_.c_columns > 0 ? job_.c_columns
                                                      : own              ? shape_.singleCoreN
                                                                         : shape_.N};
  if (packed_at) whole = {tile.rows, tile.columns};
  const uint32_t strip = OutputStrip(type, traits_.splits_channels);
  if (traits_.c.fractal) whole = {RoundUp(whole.rows, packed_at ? 1 : kFractalRows), RoundUp(whole.columns, strip)};
  if (traits_.c_aligned_rows) whole.columns = RoundUp(whole.columns, BlockElements(type));
  const Placing placing = packed_at ? Placing{*packed_at, static_cast<uint64_t>(whole.columns)}
                                    : Place(traits_.c.layout, &shape_.CLayoutInfoB, member_.c, whole);
  const Space space = local ? to.local->space : Space::kGm;
  const uint64_t address =
      (local ? to.local->address : reinterpret_cast<uint64_t>(to.global)) + placing.offset * SizeOf(type);
  const Matrix c = traits_.c.fractal ? Matrix::Nz(space, type, address, whole.rows, strip)
                                     : Matrix::RowMajor(space, type, address, placing.pitch);
  return packed_at ? c : c.From(tile.row, tile.column);
}

void MatmulRequest::WriteThroughCallback(const MatmulOutput& output, const Matrix& target, const Tile& tile) {
  const WriteOutOptions options = Finishing(tile);
  const uint32_t size = SizeOf(target.type);
  const uint32_t height = RoundUp(tile.rows, kFractalRows);
  TileCopy copy = {static_cast<uint16_t>(CeilDiv(tile.columns, kFractalRows)),
                   static_cast<uint16_t>(tile.rows * kFractalRows * sizeof(float) / kBlockBytes),
                   static_cast<uint16_t>((height - tile.rows) * kFractalRows * sizeof(float) / kBlockBytes),
                   static_cast<uint32_t>(target.rows.inner / size), static_cast<uint16_t>(tile.columns)};
  if (traits_.c.fractal) copy.dstStride = (target.columns.outer - tile.rows * target.rows.inner) / kBlockBytes;
  if (options.scales) {
    (options.scales->space == Space::kL1 ? copy.cbufWorkspaceAddr : copy.quantScalar) = options.scales->address;
  }
  Atomic& atomic = RegistersOf(cube_).atomic;
  const Atomic before = std::exchange(atomic, static_cast<Atomic>(output.atomic));
  const uint32_t begin = job_.l0c_address;
  CallBack([&] {
    traits_.copy_out(reinterpret_cast<const void*>(target.At(0, 0)),
                     {begin, begin, begin + job_.l0c_bytes, Space::kL0c, Type::kInt8}, copy, job_.callback_info,
                     job_.callback_data);
  });
  atomic = before;
}

void MatmulRequest::WriteOut(const MatmulOutput& output, std::optional<uint64_t> packed_at) {
  const Tile tile = TileAt(job_.held_tile);
  const Matrix target = Target(output.to, tile, packed_at);
  const bool local = target.space != Space::kGm;
  if (output.atomic > Index(Atomic::kMin) || (local && output.atomic != 0)) {
    caller_.Fail(Kind::kOperand, "has enAtomic {} for a destination in {}", output.atomic, Name(target.space));
  }
  cube_.pipes().Order(Pipe::kM, Pipe::kFix);
  if (traits_.copy_out != nullptr && !local) return WriteThroughCallback(output, target, tile);

  Matrix written = target;
  if (local) {
    CheckTensor(caller_, *output.to.local, "destination");
    CheckInside(caller_, *output.to.local, target, tile.rows, tile.columns, Use::kWrite);
    if (target.space != Space::kL1 && (target.space != Space::kUb || &cube_ == &caller_)) {
      caller_.Fail(Kind::kOperand, "cannot write C to {} in this mode", Name(target.space));
    }
  }
  if (target.space == Space::kUb) {
    // A tile for UB passes through GM: the workspace that an asynchronous Iterate was given, or else belay's own.
    const uint64_t bytes = uint64_t{tile.rows} * tile.columns * SizeOf(target.type);
    const uint64_t address =
        job_.runs_ahead ? reinterpret_cast<uint64_t>(job_.workspace) + job_.workspace_used * SizeOf(target.type)
                        : RegistersOf(caller_).cube.passing.Reserve(job_.number * kSlots + kSlotC, bytes);
    written = Matrix::RowMajor(Space::kGm, target.type, address, tile.columns);
    const machine::Tracer::Mute mute(caller_.pipes().tracer());
    Hand(caller_, Pipe::kMte2, cube_);
  }
  WriteOutOptions options = Finishing(tile);
  options.atomic = static_cast<Atomic>(output.atomic);
  Pieces fixpipe(cube_);
  lower::WriteOut(fixpipe, options, written, Sums(tile), tile.rows, tile.columns);
  if (target.space == Space::kL1) cube_.pipes().Order(Pipe::kFix, Pipe::kMte1);

  Pieces copy(caller_);
  if (target.space == Space::kUb) {
    Hand(cube_, Pipe::kFix, caller_);
    // The library waits for the vector unit, and for its own earlier tiles, before it overwrites the tensor.
    caller_.pipes().Order(Pipe::kV, Pipe::kMte2);
    caller_.pipes().Barrier(Pipe::kMte2);
    MoveMatrix(copy, {Pipe::kMte2}, target, written, tile.rows, tile.columns);
  }
  if (output.atomic == 0 && (traits_.c_aligned_rows || traits_.c.fractal)) {
    const uint32_t unit =
        traits_.c.fractal ? OutputStrip(target.type, traits_.splits_channels) : BlockElements(target.type);
    FillMatrix(target.space == Space::kUb ? copy : fixpipe, target.space == Space::kUb ? Pipe::kMte2 : Pipe::kFix,
               target.From(0, tile.columns), tile.rows,
               RoundUp(tile.column + tile.columns, unit) - tile.column - tile.columns, 0);
  }
  if (target.space == Space::kUb && output.waits) caller_.pipes().Order(Pipe::kMte2, Pipe::kS);
}

}  // namespace belay::lower
