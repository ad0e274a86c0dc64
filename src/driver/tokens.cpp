#include "driver/tokens.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

namespace belay::driver {
namespace {

// Searches back from a token give up here, so that time stays linear in the text.
constexpr int kLongestLookaround = 4096;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsWordCharacter(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || IsDigit(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

size_t EndOfLine(std::string_view text, size_t at) { return std::min(text.find('\n', at), text.size()); }

size_t EndOfQuoted(std::string_view text, size_t at) {
  const char quote = text[at];
  while (++at < text.size() && text[at] != quote && text[at] != '\n') {
    if (text[at] == '\\' && text.substr(at + 1, 1) != "\n") ++at;
  }
  return std::min(text.size(), at < text.size() && text[at] == quote ? at + 1 : at);
}

size_t EndOfRawString(std::string_view text, size_t quote) {
  constexpr size_t kLongestDelimiter = 16;
  const size_t length = text.substr(quote + 1, kLongestDelimiter + 1).find('(');
  if (length == std::string_view::npos) return EndOfQuoted(text, quote);
  const std::string closer = fmt::format("){}\"", text.substr(quote + 1, length));
  const size_t found = text.find(closer, quote + length + 2);
  return found == std::string_view::npos ? text.size() : found + closer.size();
}

size_t EndOfToken(std::string_view text, size_t begin) {
  const auto at = [&](size_t index) { return index < text.size() ? text[index] : '\0'; };
  const char first = text[begin];
  size_t end = begin + 1;
  if (IsDigit(first) || (first == '.' && IsDigit(at(end)))) {
    while (IsWordCharacter(at(end)) || at(end) == '.' || (at(end) == '\'' && IsWordCharacter(at(end + 1)))) ++end;
    return end;
  }
  if (IsWordCharacter(first)) {
    while (IsWordCharacter(at(end))) ++end;
    const std::string_view word = text.substr(begin, end - begin);
    const bool raw = at(end) == '"' && (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R");
    return raw ? EndOfRawString(text, end) : end;
  }
  if (first == '"' || first == '\'') return EndOfQuoted(text, begin);
  for (const std::string_view sign : {"...", "::", "->", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "*="}) {
    if (sign[0] == first && text.substr(begin).starts_with(sign)) return begin + sign.size();
  }
  return end;
}

// Compilers write a path's quotes and backslashes escaped, and clang its other unusual bytes in octal.
std::string Unescape(std::string_view quoted) {
  std::string path;
  for (size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] != '\\') {
      path += quoted[at];
    } else if (const std::string_view digits = quoted.substr(++at, 3); IsDigit(digits[0])) {
      unsigned value = 0;
      std::from_chars(digits.begin(), digits.end(), value, 8);
      path += static_cast<char>(value);
      at += 2;
    } else {
      path += quoted[at] == 'n' ? '\n' : quoted[at] == 't' ? '\t' : quoted[at];
    }
  }
  return path;
}

}  // namespace

Tokens::Tokens(std::string_view text, std::span<const std::string> skipped) : text_(text) {
  if (text.size() > INT32_MAX) throw Failure(kExitCompileError, "belay: a source is over 2 GiB after preprocessing\n");
  std::vector<int> open;
  bool skipping = false;
  for (size_t at = 0; at < text.size();) {
    if (static_cast<unsigned char>(text[at]) <= ' ') {
      ++at;
    } else if (text[at] == '#' && (at == 0 || text[at - 1] == '\n')) {
      at = ReadDirective(at);
      skipping = !markers_.empty() && std::ranges::any_of(skipped, [&](const std::string& prefix) {
        return markers_.back().file.starts_with(prefix);
      });
    } else {
      const size_t end = EndOfToken(text, at);
      if (!skipping) Add(at, end, open);
      at = end;
    }
  }
  for (const int unclosed : open) tokens_[unclosed].partner = size();
}

size_t Tokens::ReadDirective(size_t at) {
  const size_t end = EndOfLine(text_, at);
  const std::string_view line = text_.substr(at, end - at);
  long number = 0;
  const size_t quote = line.find('"');
  if (line.starts_with("# ") && quote != std::string_view::npos &&
      std::from_chars(line.begin() + 2, line.end(), number).ec == std::errc()) {
    markers_.push_back({end + 1, Unescape(line.substr(quote, EndOfQuoted(line, quote) - quote)), number});
  }
  return end;
}

void Tokens::Add(size_t begin, size_t end, std::vector<int>& open) {
  const int index = size();
  tokens_.push_back({static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin), -1});
  const char c = text_[begin];
  if (c == '(' || c == '[' || c == '{') {
    open.push_back(index);
    if (open.size() > kDeepestNesting) {
      Fail(index, kExitCompileError, fmt::format("brackets nest more than {} deep", kDeepestNesting));
    }
  } else if ((c == ')' || c == ']' || c == '}') && !open.empty()) {
    tokens_[index].partner = open.back();
    tokens_[open.back()].partner = index;
    open.pop_back();
  }
}

bool Tokens::Is(int at, Words words) const { return std::ranges::find(words, (*this)[at]) != words.end(); }

bool Tokens::Has(Span span, Words words) const {
  for (int at = span.begin; at < span.end; ++at) {
    if (Is(at, words)) return true;
  }
  return false;
}

bool Tokens::IsName(int at) const {
  const std::string_view token = (*this)[at];
  return !token.empty() && IsWordCharacter(token[0]) && !IsDigit(token[0]) && IsWordCharacter(token.back());
}

int Tokens::AnglePartner(int at) const {
  const bool forward = (*this)[at] == "<";
  int depth = 0;
  for (int steps = 0; at >= 0 && at < size() && steps < kLongestLookaround; at += forward ? 1 : -1, ++steps) {
    if (Is(at, {"<", ">"})) depth += ((*this)[at] == "<") == forward ? 1 : -1;
    if (depth == 0) return at;
    if (forward ? Opens(at) : Closes(at)) {
      at = Partner(at);
    } else if (Opens(at) || Closes(at) || (*this)[at] == ";") {
      break;
    }
  }
  return -1;
}

int Tokens::StatementStart(int at) const {
  const int limit = std::max(0, at - kLongestLookaround);
  while (at > limit && !Is(at - 1, {";", "{", "}"})) --at;
  return at;
}

std::vector<Span> Tokens::Split(int open, bool angles) const {
  std::vector<Span> parts;
  const int close = Partner(open);
  int begin = open + 1;
  for (int at = begin; at < close; at = After(at)) {
    if (angles && (*this)[at] == "<") at = std::max(at, AnglePartner(at));
    if ((*this)[at] == ",") parts.push_back({std::exchange(begin, at + 1), at});
  }
  if (begin < close) parts.push_back({begin, close});
  return parts;
}

void Tokens::Erase(Span span) {
  for (int at = std::max(span.begin, 0); at < std::min(span.end, size()); ++at) {
    // A raw string may hold lines.
    Replace(at, std::string(std::ranges::count((*this)[at], '\n'), '\n') + " ");
  }
}

std::string Tokens::Spell(Span span) const {
  std::string text;
  for (int at = span.begin; at < std::min(span.end, size()); ++at) {
    if (at > span.begin && tokens_[at - 1].offset + tokens_[at - 1].length < tokens_[at].offset) text += ' ';
    const auto edit = edits_.find(at);
    text += edit != edits_.end() ? edit->second : (*this)[at];
  }
  return text;
}

std::string Tokens::Rewritten() const {
  std::string text;
  size_t copied = 0;
  for (const auto& [at, spelling] : edits_) {
    if (at < 0 || at >= size()) continue;
    text.append(text_.substr(copied, tokens_[at].offset - copied)).append(spelling);
    // Padding keeps the columns of the compiler's messages.
    text.append(tokens_[at].length - std::min<size_t>(tokens_[at].length, spelling.size()), ' ');
    copied = tokens_[at].offset + tokens_[at].length;
  }
  return text.append(text_.substr(copied));
}

std::vector<std::string> Tokens::Files() const {
  std::set<std::string> files;
  for (const Marker& marker : markers_) {
    if (!marker.file.starts_with('<') && !marker.file.ends_with('/')) files.insert(marker.file);
  }
  return {files.begin(), files.end()};
}

void Tokens::Fail(int at, ExitStatus status, std::string_view message) const {
  const size_t offset = tokens_[std::clamp(at, 0, size() - 1)].offset;
  const auto after = std::ranges::upper_bound(markers_, offset, {}, &Marker::offset);
  const Marker marker = after == markers_.begin() ? Marker{0, "<source>", 1} : after[-1];
  const auto lines =
      static_cast<unsigned long>(std::count(text_.begin() + marker.offset, text_.begin() + offset, '\n'));
  throw Failure(status, fmt::format("{}:{}: error: {}\n", marker.file, marker.line + lines, message));
}

}  // namespace belay::driver
