#include "driver/diagnosis.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "driver/lacking.h"
#include "driver/system.h"

namespace belay::driver {
namespace {

bool Contains(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return text.find(phrase) != std::string_view::npos; });
}

// The vendor's name or header that an error is about, if belay lacks it.
std::string LackedName(std::string message) {
  if (!Contains(message, {"not declared", "not been declared", "not a member", "no member", "not name a", "undeclared",
                          "unknown type", "no template", "no type named", "not a namespace", "No such file",
                          "not found", "before '", "field '"})) {
    return "";
  }
  std::istringstream list(kLacking);
  const std::set<std::string> lacking{std::istream_iterator<std::string>(list), {}};
  message.erase(std::min(message.find("; did you mean"), message.size()));
  const bool names_header = Contains(message, {"No such file"});
  std::ranges::replace(message, ':', ' ');
  // Every other part is quoted.
  const Strings parts = SplitOn(" " + message, '\'');
  for (size_t i = names_header ? 0 : 1; i < parts.size(); i += 2) {
    for (const std::string& word : SplitOn(parts[i], ' ')) {
      if (lacking.contains(word)) return word;
    }
  }
  return "";
}

// In UTF-8 a lead byte has its continuation bytes; anything else with high bytes is taken for GBK.
bool EndsInGbkBackslash(std::string_view line) {
  if (!line.ends_with('\\')) return false;
  line.remove_suffix(1);
  const auto high = [](char c) { return (c & 0x80) != 0; };
  int continuations = 0;
  bool utf8 = true;
  size_t at = 0;
  for (const char c : line) {
    const int ones = std::countl_one(static_cast<unsigned char>(c));
    utf8 = utf8 && (ones == 1) == (continuations > 0);
    continuations = ones == 1 ? continuations - 1 : std::max(ones - 1, 0);
  }
  while (at < line.size()) at += high(line[at]) ? 2 : 1;
  return !(utf8 && continuations == 0) && at > line.size();
}

}  // namespace

void HideKernelWrappers(std::string& messages) {
  std::string plain;
  size_t copied = 0;
  for (size_t at = 0; (at = messages.find("::belay_key::", copied)) != std::string::npos;) {
    plain.append(messages, copied, at - copied);
    copied = std::min(messages.find_first_of("'[\n", at), messages.size());
    if (messages[copied] == '[') --copied;
  }
  messages = plain.append(messages, copied);
}

std::string WithoutColour(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) == "\033[") {
      at = std::min(text.find_first_of("mK", at), text.size());
    } else {
      plain += text[at];
    }
  }
  return plain;
}

Failure Diagnose(std::string_view tool, const std::string& messages) {
  for (const std::string& line : SplitOn(WithoutColour(messages), '\n')) {
    if (Contains(line, {"unrecognized command-line option", "error: unknown argument", "error: invalid value",
                        "cannot find -l", "error: argument to '-O'", "No space left on device"})) {
      return {kExitUsage, messages};
    }
    const size_t error = line.find(" error: ");
    if (error == std::string::npos) continue;
    const std::string name = LackedName(line.substr(error));
    if (name.empty()) break;
    return {kExitUnsupported,
            fmt::format("{}belay: {} is part of the vendor's API, but is not in belay\n", messages, name)};
  }
  return {kExitCompileError, messages.empty() ? fmt::format("belay: {} failed without a message\n", tool) : messages};
}

void CheckEncoding(const std::string& path, std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    throw Failure::Usage("{} is UTF-16 or binary; save it as UTF-8", path);
  }
  int number = 1;
  for (size_t begin = 0; begin < text.size(); ++number) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    std::string_view line = text.substr(begin, end - begin);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (EndsInGbkBackslash(line) && line.find("//") != std::string_view::npos) {
      throw Failure(
          kExitCompileError,
          fmt::format("{}:{}: error: this comment ends in a GBK character whose second byte is a backslash, so a "
                      "compiler would drop the next line; add a full stop, or save the file as UTF-8\n",
                      path, number));
    }
    begin = end + 1;
  }
}

}  // namespace belay::driver
