#include "report/suppressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace belay::report {

void Suppressions::Read(const std::string& path) {
  std::ifstream file(path);
  if (!file || std::filesystem::is_directory(path)) {
    throw std::runtime_error(fmt::format("cannot read the suppressions in {}", path));
  }
  std::string text;
  for (int number = 1; std::getline(file, text); ++number) {
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    if (text.find('\0') != std::string::npos) throw std::runtime_error(path + " is not UTF-8 text");
    text.erase(std::min(text.find(" #"), text.size()));
    text.erase(text.find_last_not_of(" \t\r") + 1);
    std::istringstream words(text);
    std::string kind;
    if (!(words >> kind) || kind.starts_with('#')) continue;

    Rule rule;
    const auto* known = std::ranges::find(kKindNames, kind);
    if (known != kKindNames.end()) {
      rule.kind = static_cast<Kind>(known - kKindNames.begin());
    } else if (kind != "*") {
      throw std::runtime_error(fmt::format("{}:{}: '{}' is no kind of finding; use * or one of {}", path, number, kind,
                                           fmt::join(kKindNames, ", ")));
    }
    std::getline(words >> std::ws, rule.file);
    bool valid = true;
    if (const size_t colon = rule.file.rfind(':'); colon != std::string::npos) {
      const char* end = rule.file.data() + rule.file.size();
      valid = std::from_chars(rule.file.data() + colon + 1, end, rule.line).ptr == end && rule.line > 0;
      rule.file.erase(colon);
    }
    if (!valid || rule.file.empty()) {
      throw std::runtime_error(fmt::format("{}:{}: expected 'KIND FILE' or 'KIND FILE:LINE'", path, number));
    }
    rule.file = std::filesystem::path(rule.file).lexically_normal();
    rules_.push_back(std::move(rule));
  }
}

bool Suppressions::Cover(Kind kind, std::span<const Location> places) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.kind.value_or(kind) == kind && std::ranges::any_of(places, [&](const Location& place) {
             return (rule.line == 0 || rule.line == place.line) &&
                    (place.file == rule.file || place.file.ends_with("/" + rule.file));
           });
  });
}

}  // namespace belay::report
