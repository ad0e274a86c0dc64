#include "report/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

namespace belay::report {
namespace {

using Line = Diagnostic::Line;

// The message at the site's own line, then a line for each caller.
std::vector<Line> Trace(const Site* site, const std::string& message) {
  const std::vector<Location> chain = Locate(site);
  if (chain.empty()) return {{"", 0, message}};
  std::vector<Line> lines = {{ShortPath(chain[0].file), chain[0].line, message, true}};
  for (size_t i = 1; i < chain.size(); ++i) {
    lines.push_back(
        {ShortPath(chain[i].file), chain[i].line, fmt::format("in this call of {}", chain[i - 1].function)});
  }
  return lines;
}

// Names the two lines in the innermost function that both sides pass through.
std::string Between(const Site* earlier, const Site* later) {
  const std::vector<Location> first = Locate(earlier);
  const std::vector<Location> second = Locate(later);
  auto a = first.rbegin();
  auto b = second.rbegin();
  while (a != first.rend() && b != second.rend() && a->file == b->file && a->line == b->line) ++a, ++b;
  if (a == first.rend() || b == second.rend()) {
    return second.empty() ? "" : fmt::format(", before line {} runs again", second[0].line);
  }
  if (a->file == b->file) return fmt::format(", after line {} and before line {}", a->line, b->line);
  return fmt::format(", after {}:{} and before {}:{}", ShortPath(a->file), a->line, ShortPath(b->file), b->line);
}

std::string Quote(const Line& line) {
  std::ifstream file(line.file);
  std::string text;
  for (int i = 0; i < line.number; ++i) {
    if (!std::getline(file, text)) return "";
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  text.erase(text.find_last_not_of(" \t\r") + 1);
  constexpr size_t kLongest = 400;
  return fmt::format("{:5} | {}\n", line.number, Printable(text.substr(0, kLongest)));
}

}  // namespace

std::string ShortPath(const std::string& file) {
  std::error_code ignored;
  const std::string here = std::filesystem::current_path(ignored).string() + "/";
  return file.starts_with(here) ? file.substr(here.size()) : file;
}

std::string Printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; }, ' ');
  return text;
}

Diagnostic Describe(const Finding& finding, bool strict) {
  std::vector<Line> lines = Trace(finding.key.site, finding.message);
  const size_t others = finding.cores.empty() ? 0 : finding.cores.size() - 1;
  std::string also = others == 0 ? "" : fmt::format(" (also on {} other core{})", others, others == 1 ? "" : "s");
  if (finding.key.other == nullptr && !finding.core.empty()) {
    lines.push_back({"", 0, fmt::format("on {}{}", finding.core, std::exchange(also, ""))});
  }
  for (const Note& note : finding.notes) {
    std::ranges::move(Trace(note.site, note.text + std::exchange(also, "")), std::back_inserter(lines));
  }
  if (!finding.fix.empty()) lines.push_back({"", 0, finding.fix + Between(finding.key.other, finding.key.site)});
  return {finding.key.kind,
          strict || finding.key.severity != Severity::kWarning,
          lines[0],
          {lines.begin() + 1, lines.end()}};
}

std::string ToText(const Diagnostic& diagnostic, bool colour) {
  const auto paint = [&](std::string_view code, const std::string& text) {
    return colour ? fmt::format("\033[{}m{}\033[0m", code, text) : text;
  };
  const auto render = [&](const Line& line, std::string_view unplaced, std::string_view label, std::string_view code,
                          std::string_view suffix) {
    const std::string place = line.file.empty() ? std::string(unplaced)
                                                : paint("1", fmt::format("{}:{}: ", Printable(line.file), line.number));
    return fmt::format("{}{} {}{}\n{}", place, paint(code, fmt::format("{}:", label)), Printable(line.message), suffix,
                       line.quoted ? Quote(line) : "");
  };
  std::string text = render(diagnostic.head, "belay: ", diagnostic.severity_name(),
                            diagnostic.is_error ? "1;31" : "1;35", fmt::format(" [{}]", diagnostic.kind_name()));
  for (const Line& line : diagnostic.related) text += render(line, "", "note", "1;36", "");
  return text;
}

}  // namespace belay::report
