// printf and assert in kernels.
#include <fmt/format.h>
#include <fmt/printf.h>

#include <bit>
#include <cstring>

#include "lower/registers.h"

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

}  // namespace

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
