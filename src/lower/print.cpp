// printf, dumps and assert in kernels.
#include <fmt/format.h>
#include <fmt/printf.h>

#include <bit>
#include <cstring>
#include <fstream>

#include "belay/isa/system.h"
#include "lower/operands.h"

namespace belay {

using lower::Core;
using Form = PrintArgument::Form;

namespace {

// Arguments carry their own types, so a conversion that does not fit one can still never read wild memory.
std::string FormatOne(const std::string& flags, char conversion, bool wide, const PrintArgument& argument) {
  const bool real = argument.form == Form::kReal;
  const double number =
      real ? std::bit_cast<double>(argument.bits) : static_cast<double>(static_cast<int64_t>(argument.bits));
  const uint64_t bits = real ? std::bit_cast<uint32_t>(static_cast<float>(number)) : argument.bits;
  const bool narrow = !wide && argument.bytes <= 4;
  const std::string spec = "%" + flags + conversion;
  if (conversion == 's' && argument.form == Form::kText && bits != 0)
    return fmt::sprintf(spec, reinterpret_cast<const char*>(bits));
  if (std::strchr("fFeEgG", conversion) != nullptr) return fmt::sprintf(spec, number);
  if (std::strchr("uxXo", conversion) != nullptr) return fmt::sprintf(spec, narrow ? bits & UINT32_MAX : bits);
  if (conversion == 'd' || conversion == 'i') return fmt::sprintf(spec, static_cast<int64_t>(bits));
  if (conversion == 'c') return fmt::sprintf(spec, static_cast<char>(bits));
  return fmt::format("{:#x}", bits);
}

std::string Format(Core& core, const char* format, std::span<const PrintArgument> arguments) {
  constexpr size_t kLongestFlags = 7;
  std::string text;
  for (const char* at = format; *at != '\0'; ++at) {
    if (*at != '%' || *++at == '%') {
      text += *at;
      continue;
    }
    const std::string flags(at, std::strspn(at, "-+ #0123456789."));
    const size_t length = std::strspn(at += flags.size(), "hlz");
    const char conversion = at[length];
    try {
      if (conversion == '\0' || std::strchr("diuxXocsfFeEgGp", conversion) == nullptr || arguments.empty() ||
          flags.size() > kLongestFlags) {
        throw fmt::format_error("");
      }
      text += FormatOne(flags, conversion, length > 0 && *at != 'h', arguments.front());
    } catch (const fmt::format_error&) {
      core.Error(report::Kind::kOperand, "has a format with a bad conversion or too few arguments");
      break;
    }
    arguments = arguments.subspan(1);
    at += length;
  }
  return text;
}

std::string FormatElement(Type type, const std::byte* at, fmt::format_string<float> real = "{:f}") {
  uint64_t bits = 0;
  std::memcpy(&bits, at, SizeOf(type));
  const int unused = 64 - 8 * static_cast<int>(SizeOf(type));
  if (type == Type::kHalf) return fmt::format(real, static_cast<float>(Half::FromBits(bits)));
  if (IsFloat(type)) return fmt::format(real, std::bit_cast<float>(static_cast<uint32_t>(bits << (unused - 32))));
  return IsSigned(type) ? fmt::to_string(static_cast<int64_t>(bits << unused) >> unused) : fmt::to_string(bits);
}

// Rows nest as the shape does. Elements that were not dumped are dashes.
std::string FormatNested(std::span<const uint32_t> shape, std::span<const std::string>& elements) {
  if (shape.empty()) {
    return elements.empty() ? "-" : std::exchange(elements, elements.subspan(1)).front();
  }
  std::string text;
  for (uint32_t i = 0; i < shape[0]; ++i) {
    text += (i == 0 ? "" : shape.size() > 1 ? ",\n" : ", ") + FormatNested(shape.subspan(1), elements);
  }
  return "[" + text + "]";
}

// Null on a core that lacks the memory.
const std::byte* Inspect(Core& core, const Local& tensor, uint64_t bytes) {
  lower::CheckTensor(core, tensor, "shown", 1);
  if (core.memory().capacity(tensor.space) == 0) return nullptr;
  core.pipes().Drain();
  return core.Peek(lower::Bind(core, tensor, Region::Of(0, bytes), lower::Use::kRead));
}

}  // namespace

void PrintElements(Call call, const Local& tensor, uint32_t count) {
  Core& core = Core::Enter(call);
  const bool nibbles = tensor.type == Type::kInt4x2;
  if (!nibbles && !HasArithmetic(tensor.type))
    core.Fail(report::Kind::kUnsupported, "of {} is not in belay", Name(tensor.type));
  const uint64_t size = SizeOf(tensor.type);
  const uint64_t per_line = kBlockBytes * ValuesPerElement(tensor.type) / size;
  const std::byte* data = Inspect(core, tensor, CeilDiv(count, ValuesPerElement(tensor.type)) * size);
  std::string text;
  for (uint32_t i = 0; i < count && data != nullptr; ++i) {
    if (i % per_line == 0) text += fmt::format("{:04}:", i);
    text += " " + (nibbles ? fmt::to_string(static_cast<int8_t>(data[i / 2] << (i % 2 == 0 ? 4 : 0)) >> 4)
                           : FormatElement(tensor.type, data + i * size, "{:g}"));
    if ((i + 1) % per_line == 0 || i + 1 == count) text += '\n';
  }
  core.launch().Print(core.id(), text);
}

bool SaveBytes(Call call, const Local& tensor, uint32_t bytes, const char* path) {
  const std::byte* data = Inspect(Core::Enter(call), tensor, bytes);
  return data != nullptr &&
         std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(data), bytes).flush().good();
}

void DumpElements(Call call, const End& tensor, uint32_t label, uint32_t count, const uint32_t* shape,
                  uint32_t dimensions) {
  constexpr uint64_t kMostBytes = 30 << 10;
  constexpr std::array kNames = {"int8",  "uint8",  "int16",   "uint16",   "int32",  "uint32",
                                 "int64", "uint64", "float16", "bfloat16", "float32"};
  Core& core = Core::Enter(call);
  const Space space = tensor.local != nullptr ? tensor.local->space : Space::kGm;
  if (tensor.local != nullptr) lower::CheckTensor(core, *tensor.local, "dumped");
  if (!HasArithmetic(tensor.type) || (space != Space::kGm && space != Space::kL0c && space > Space::kL1)) {
    return core.Error(report::Kind::kOperand, "cannot dump {} in {}", Name(tensor.type), Name(space));
  }
  const uint64_t bytes = uint64_t{count} * SizeOf(tensor.type);
  if (space != Space::kGm && core.memory().capacity(space) == 0) return;
  if (bytes > kMostBytes)
    return core.Warn(report::Kind::kTruncated, "prints nothing, as {} bytes exceed 30 KiB", bytes);

  // The chip copies the data out between two full barriers.
  const uint64_t address = tensor.local != nullptr ? tensor.local->address : reinterpret_cast<uint64_t>(tensor.global);
  const Operand from = tensor.local != nullptr
                           ? lower::Bind(core, *tensor.local, Region::Of(0, bytes), lower::Use::kRead)
                           : Operand::In(space, tensor.type, Region::Of(address, bytes));
  const Operand staged = lower::Latch(tensor.type, Region::Of(0, bytes));
  core.pipes().Barrier(Pipe::kAll);
  core.Issue({Op::kCopy, Pipe::kMte2, staged, from});
  core.pipes().Barrier(Pipe::kAll);
  const std::byte* data = core.Peek(staged);
  std::vector<std::string> elements;
  for (uint64_t at = 0; at < bytes; at += SizeOf(tensor.type))
    elements.push_back(FormatElement(tensor.type, data + at));
  std::span<const std::string> rest = elements;
  core.launch().Print(
      core.id(),
      fmt::format(
          "DumpTensor: desc={}, addr={:x}, data_type={}, position={}, dump_size={}\n{}\n", label, address,
          kNames[Index(tensor.type)], Name(space), count,
          FormatNested(shape != nullptr ? std::span(shape, dimensions) : std::span<const uint32_t>(&count, 1), rest)));
}

void PrintFormatted(const char* format, const PrintArgument* arguments, size_t count) {
  Core& core = Core::Enter({"printf"});
  const Identity& self = core.identity();
  core.launch().Print(core.id(),
                      fmt::format("[{} Block {}/{}] {}", self.kind == CoreKind::kCube ? "AIC" : "AIV", self.index(),
                                  self.blocks * self.sub_blocks, Format(core, format, {arguments, count})));
}

void Refuse(Call call, const char* what) { Core::Enter(call).Fail(report::Kind::kOperand, "{}", what); }

void FailAssertion(const char* condition, const char* format, const PrintArgument* arguments, size_t count) {
  // The macro replaces the host's assert too.
  if (!IsOnCore()) {
    fmt::print(stderr, "Assertion `{}' failed.\n", condition);
    std::abort();
  }
  Core& core = Core::Enter({"the assertion"});
  std::string detail = Format(core, format, {arguments, count});
  detail.erase(detail.find_last_not_of(" \n") + 1);
  core.Fail(report::Kind::kAssert, "'{}' fails{}{}", condition, detail.empty() ? "" : ": ", detail);
}

}  // namespace belay
