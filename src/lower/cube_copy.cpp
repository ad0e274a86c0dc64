#include "lower/cube_copy.h"

#include "machine/tracer.h"

namespace belay::lower {
namespace {

constexpr int kCopySlot = -1;

// The bytes that one step of a length or a gap stands for on the destination's side.
uint32_t UnitOf(Space space) { return space == Space::kBias ? 64 : space == Space::kFixpipe ? 128 : kBlockBytes; }

Matrix Rows(const End& end, uint64_t offset, uint64_t pitch) {
  const uint64_t address = end.local != nullptr ? end.local->address : reinterpret_cast<uint64_t>(end.global);
  return {end.local != nullptr ? end.local->space : Space::kGm, end.type, address + offset, Dimension::Plain(pitch),
          Dimension::Plain(SizeOf(end.type))};
}

void CopyToTable(Core& core, const End& dst, const End& src, const Matrix& to, const Matrix& from, uint32_t rows,
                 uint32_t columns) {
  if (!core.Runs(CoreKind::kCube)) return;
  if (from.space != Space::kL1) core.Fail(Kind::kOperand, "fills {} from L1 only", Name(to.space));
  if (to.type != from.type && (to.space != Space::kBias || to.type != Type::kFloat || from.type != Type::kHalf)) {
    core.Fail(Kind::kOperand, "does not convert {} to {}", Name(from.type), Name(to.type));
  }
  CheckTensor(core, *dst.local, "destination", UnitOf(to.space));
  CheckTensor(core, *src.local, "source");
  // Lengths count whole units, so a table's last one may reach past both tensors.
  const uint32_t needed = columns - std::min(columns - 1, UnitOf(to.space) / SizeOf(from.type) - 1);
  CheckInside(core, *dst.local, to, rows, needed, Use::kWrite);
  CheckInside(core, *src.local, from, rows, needed, Use::kRead);
  Pieces pieces(core);
  MoveMatrix(pieces, {to.space == Space::kBias ? Pipe::kMte1 : Pipe::kFix}, to, from, rows, columns);
}

bool AsksCube(Core& core) {
  if (core.identity().kind != CoreKind::kVector) return false;
  if (!RegistersOf(core).cube.drives_cube) {
    core.Fail(Kind::kOperand, "from UB to L1 needs a cube core that serves it; call REGIST_MATMUL_OBJ first");
  }
  return true;
}

// Makes the slot safe to overwrite, and UB safe to read.
uint64_t OpenSlot(Core& core, int slot, uint64_t bytes) {
  Hand(core.Deputy(), Pipe::kMte2, core);
  core.pipes().Order(Pipe::kV, Pipe::kMte3);
  core.pipes().Order(Pipe::kMte2, Pipe::kMte3);
  return RegistersOf(core).cube.passing.Reserve(slot, bytes);
}

// The copy is a request to the cube core, which orders it against its own use of L1.
void CopyToL1(Core& core, const End& dst, const End& src, const Matrix& to, Matrix from, uint32_t rows,
              uint32_t columns) {
  if (!AsksCube(core)) return;
  CheckTensor(core, *dst.local, "destination");
  CheckInside(core, *dst.local, to, rows, columns, Use::kWrite);
  if (src.local != nullptr) {
    CheckUbTensor(core, *src.local, "source");
    CheckInside(core, *src.local, from, rows, columns, Use::kRead);
    from = PassToDeputy(core, kCopySlot, from, rows, columns);
  }
  Core& cube = core.Deputy();
  const Core::SiteOverride at(cube, core.site());
  Hand(core, Pipe::kMte3, cube);
  cube.pipes().Order(Pipe::kMte1, Pipe::kMte2);
  cube.pipes().Barrier(Pipe::kMte2);
  Pieces pieces(cube);
  LoadFractals(pieces, to, from, rows, columns);
}

void Copy(Core& core, const End& dst, const End& src, const Matrix& to, const Matrix& from, uint32_t rows,
          uint32_t columns) {
  if (rows == 0 || columns == 0) return;
  if (to.space == Space::kL1) return CopyToL1(core, dst, src, to, from, rows, columns);
  CopyToTable(core, dst, src, to, from, rows, columns);
}

}  // namespace

bool IsCubeCopy(Core& core, const End& dst, const End& src) {
  const Space to = dst.local != nullptr ? dst.local->space : Space::kGm;
  if (to != Space::kL1) return to == Space::kBias || to == Space::kFixpipe;
  return src.local != nullptr ? src.local->space == Space::kUb : RegistersOf(core).cube.drives_cube;
}

void CubeCopy(Core& core, const End& dst, const End& src, uint32_t count) {
  const uint32_t whole = count / BlockElements(src.type) * BlockElements(src.type);
  if (whole != count) {
    core.Warn(Kind::kTruncated, "is asked for {} elements and copies {}, whole 32-byte blocks only", count, whole);
  }
  Copy(core, dst, src, Rows(dst, 0, 0), Rows(src, 0, 0), 1, whole);
}

void CubeCopy(Core& core, const End& dst, const End& src, const Bursts& bursts) {
  CheckLimit(core, "blockCount", bursts.count, 0, 4095);
  const uint64_t unit = UnitOf(dst.local->space);
  const uint64_t columns = bursts.length * unit / SizeOf(src.type);
  Copy(core, dst, src, Rows(dst, 0, columns * SizeOf(dst.type) + bursts.dst_gap * unit),
       Rows(src, 0, columns * SizeOf(src.type) + uint64_t{bursts.src_gap} * kBlockBytes), bursts.count, columns);
}

void CubeCopy(Core& core, const End& dst, const End& src, const FractalCopy& shape) {
  if (dst.local->space != Space::kL1) core.Fail(Kind::kOperand, "makes no fractals in {}", Name(dst.local->space));
  const uint64_t size = SizeOf(src.type);
  for (uint64_t i = 0; i < shape.matrices; ++i) {
    Matrix to = Rows(dst, i * shape.nz_matrix_stride * size, uint64_t{shape.nz_row_stride} * kBlockBytes);
    to.columns = Dimension::Blocked(BlockElements(dst.type), size, uint64_t{shape.nz_column_stride} * kBlockBytes);
    Copy(core, dst, src, to, Rows(src, i * shape.nd_matrix_stride * size, shape.nd_row_stride * size), shape.rows,
         shape.columns);
  }
}

void Hand(Core& from, Pipe pipe, Core& to) {
  if (&from == &to) return;
  from.pipes().Flush(pipe);
  if (machine::Tracer* tracer = from.pipes().tracer()) tracer->Message(pipe, *to.pipes().tracer());
  if (!from.checked()) return;
  from.Synchronize();
  to.pipes().Learn(to.pipes().ordering().Import(Pipe::kS, from.pipes().ordering().Export(pipe)));
}

Matrix PassToDeputy(Core& core, int slot, const Matrix& src, uint32_t rows, uint32_t columns) {
  Matrix passed = src;
  passed.space = Space::kGm;
  passed.address = OpenSlot(core, slot, src.Extent(rows, columns));
  Pieces pieces(core);
  MoveMatrix(pieces, {Pipe::kMte3}, passed, src, rows, columns);
  return passed;
}

}  // namespace belay::lower

void belay::CopyBytesToL1(Call call, const Local& dst, const Local& src, const Bursts& bursts,
                          const FractalCopy& shape) {
  using namespace lower;
  Core& core = Core::Enter(call);
  if (!AsksCube(core) || bursts.count == 0 || bursts.length == 0) return;
  CheckUbTensor(core, src, "source");
  CheckLimit(core, "ndNum", shape.matrices, 1, 1);
  const uint64_t src_stride = RoundUp(uint64_t{bursts.length}, kBlockBytes) + uint64_t{bursts.src_gap} * kBlockBytes;
  Region passed = Region::Of(0, bursts.length, {bursts.count, uint64_t{bursts.length} + bursts.dst_gap});
  passed.address = OpenSlot(core, kCopySlot, passed.end());
  core.Issue({Op::kCopy, Pipe::kMte3, Operand::In(Space::kGm, src.type, passed),
              Bind(core, src, Region::Of(0, bursts.length, {bursts.count, src_stride}), Use::kRead)});
  CubeCopy(core, {&dst, nullptr, dst.type}, {nullptr, reinterpret_cast<const void*>(passed.address), src.type}, shape);
}
