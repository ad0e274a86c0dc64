// TPRINT.
#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "lower/tiles.h"

namespace belay {

using lower::Core;
using lower::Matrix;

namespace {

std::string FormatValue(Type type, const std::byte* value, pto::PrintFormat format) {
  const int width = format == pto::PrintFormat::Width10_Precision6 ? 10 : 8;
  const int digits = std::array{4, 2, 6}[Index(format)];
  uint64_t bits = 0;
  std::memcpy(&bits, value, SizeOf(type));
  const int unused = 64 - 8 * static_cast<int>(SizeOf(type));
  if (!IsFloat(type)) {
    return IsSigned(type) ? fmt::format("{:{}}", static_cast<int64_t>(bits << unused) >> unused, width)
                          : fmt::format("{:{}}", bits, width);
  }
  const float number = type == Type::kHalf ? static_cast<float>(Half::FromBits(bits))
                                           : std::bit_cast<float>(static_cast<uint32_t>(bits << (unused - 32)));
  return fmt::format("{:{}.{}f}", number, width, digits);
}

std::string FormatMatrix(Core& core, const Matrix& matrix, uint64_t rows, uint64_t columns, pto::PrintFormat format) {
  if (!HasArithmetic(matrix.type)) {
    core.Fail(report::Kind::kOperand, "cannot print {}: convert it with TCVT first", Name(matrix.type));
  }
  const Operand staged = lower::Latch(matrix.type, Region::Of(0, SizeOf(matrix.type)));
  std::string text;
  core.pipes().Barrier(Pipe::kAll);
  for (uint64_t row = 0; row < rows; ++row) {
    for (uint64_t column = 0; column < columns; ++column) {
      const Region element = Region::Of(matrix.At(row, column), SizeOf(matrix.type));
      core.Issue({Op::kCopy, Pipe::kMte2, staged, Operand::In(matrix.space, matrix.type, element)});
      core.pipes().Barrier(Pipe::kAll);
      text += FormatValue(matrix.type, core.Peek(staged), format) + (column + 1 < columns ? " " : "\n");
    }
  }
  return text;
}

}  // namespace

void PrintTile(Call call, const TileView& tile, pto::PrintFormat format) {
  Core& core = Core::Enter(call);
  if (!lower::RunsHere(core, lower::SpaceOf(tile))) return;
  lower::CheckTile(core, tile, tile.rows, tile.columns);
  core.launch().Print(
      core.id(),
      fmt::format("TPRINT {} tile in {}, {} x {} of {} x {}\n{}", Name(tile.format->type), Name(lower::SpaceOf(tile)),
                  tile.rows, tile.columns, tile.format->rows, tile.format->columns,
                  FormatMatrix(core, lower::MatrixOf(tile), tile.rows, tile.columns, format)));
}

void PrintGlobal(Call call, const GlobalView& global, pto::PrintFormat format) {
  Core& core = Core::Enter(call);
  const std::span shape(global.shape, 5);
  const Matrix first = lower::MatrixOf(core, global);
  const bool nz = global.layout == pto::Layout::NZ;
  const int64_t rows = nz ? shape[2] * shape[3] : shape[3], columns = nz ? shape[1] * shape[4] : shape[4];
  const int64_t middle = nz ? 1 : shape[1], inner = nz ? 1 : shape[2];
  std::string text = fmt::format("TPRINT {} tensor in GM, {}\n", Name(global.type), fmt::join(shape, " x "));
  for (int64_t i = 0; i < shape[0] * middle * inner; ++i) {
    Matrix matrix = first;
    matrix.address += i / inner / middle * lower::StrideBytes(global, 0) +
                      i / inner % middle * lower::StrideBytes(global, 1) + i % inner * lower::StrideBytes(global, 2);
    text += (i == 0 ? "" : "\n") + FormatMatrix(core, matrix, rows, columns, format);
  }
  core.launch().Print(core.id(), text);
}

}  // namespace belay
