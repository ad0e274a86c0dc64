// Preprocessed C++ as tokens, with edits that never move a line.
#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/failure.h"

namespace belay::driver {

using Words = std::initializer_list<std::string_view>;

// From `begin` up to, but not including, `end`.
struct Span {
  int begin;
  int end;
};

// `<` and `>` are always tokens of their own. An index outside the text reads as an empty token.
class Tokens {
 public:
  static constexpr size_t kDeepestNesting = 2048;

  // Files whose paths start with one of `skipped` give no tokens. The text must outlive the object.
  explicit Tokens(std::string_view text, std::span<const std::string> skipped = {});

  int size() const { return static_cast<int>(tokens_.size()); }
  std::string_view operator[](int at) const {
    return at >= 0 && at < size() ? text_.substr(tokens_[at].offset, tokens_[at].length) : "";
  }
  bool Is(int at, Words words) const;
  bool Has(Span span, Words words) const;
  bool IsName(int at) const;
  bool Opens(int at) const { return Is(at, {"(", "[", "{"}); }
  bool Closes(int at) const { return Is(at, {")", "]", "}"}); }

  // The other bracket of a pair; size() or -1 if it is missing.
  int Partner(int at) const { return tokens_[at].partner; }
  // The token after this one or, if it opens a bracket, after the pair.
  int After(int at) const { return (Opens(at) ? Partner(at) : at) + 1; }
  // The other end of a template argument list, from its `<` or its `>`; -1 if the statement has none.
  int AnglePartner(int at) const;
  // The first token of the statement or declaration.
  int StatementStart(int at) const;
  // The parts between the commas of a bracket pair. With `angles`, commas between `<` and `>` do not count.
  std::vector<Span> Split(int open, bool angles) const;

  void Prepend(int at, std::string_view text) { Edit(at).insert(0, text); }
  void Append(int at, std::string_view text) { Edit(at) += text; }
  void Replace(int at, std::string_view text) { Edit(at) = text; }
  void Erase(Span span);

  // The tokens as edited so far, on one line.
  std::string Spell(Span span) const;
  std::string Rewritten() const;

  // Every file that a line marker names, once.
  std::vector<std::string> Files() const;
  [[noreturn]] void Fail(int at, ExitStatus status, std::string_view message) const;

 private:
  struct Token {
    uint32_t offset;
    uint32_t length;
    int partner;
  };
  struct Marker {
    size_t offset;  // of the line that it numbers
    std::string file;
    long line;
  };

  size_t ReadDirective(size_t at);
  void Add(size_t begin, size_t end, std::vector<int>& open);
  std::string& Edit(int at) { return edits_.try_emplace(at, (*this)[at]).first->second; }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::vector<Marker> markers_;
  std::map<int, std::string> edits_;
};

}  // namespace belay::driver
