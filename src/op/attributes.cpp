// Attributes and shapes as people write them: a list is 1,2 or [1, 2] or (1, 2).
#include <charconv>

#include "op/call.h"

namespace belay::op {
namespace {

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

template <typename T>
T Parse(std::string_view text) {
  text = Trimmed(text);
  if constexpr (std::is_same_v<T, bool>) {
    if (text == "true" || text == "True" || text == "1") return true;
    if (text == "false" || text == "False" || text == "0") return false;
    throw Refusal("'{}' is neither true nor false", text);
  } else if constexpr (std::is_arithmetic_v<T>) {
    T value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end())
      throw Refusal("'{}' is not {}", text, std::is_integral_v<T> ? "an integer of 64 bits" : "a float");
    return value;
  } else {
    using Element = typename T::value_type;
    if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')')))
      text = Trimmed(text.substr(1, text.size() - 2));
    T values;
    while (!text.empty()) {
      const size_t end = std::min(text.find(',', std::is_class_v<Element> ? text.find_first_of("])") : 0), text.size());
      values.push_back(Parse<Element>(text.substr(0, end)));
      text = Trimmed(text.substr(std::min(end + 1, text.size())));
    }
    return values;
  }
}

}  // namespace

Lengths ParseIntegers(std::string_view text) { return Parse<Lengths>(text); }

void AppendAttribute(gert::RuntimeAttrs& attributes, const Attribute& attribute, std::string_view text) try {
  switch (attribute.kind) {
    case Attribute::Kind::kBool:
      return attributes.Append(Parse<bool>(text));
    case Attribute::Kind::kInt:
      return attributes.Append(Parse<int64_t>(text));
    case Attribute::Kind::kFloat:
      return attributes.Append(Parse<float>(text));
    case Attribute::Kind::kString:
      return attributes.Append(ge::AscendString(std::string(text).c_str()));
    case Attribute::Kind::kListBool:
      return attributes.Append(Parse<std::vector<bool>>(text));
    case Attribute::Kind::kListInt:
      return attributes.Append(Parse<Lengths>(text));
    case Attribute::Kind::kListFloat:
      return attributes.Append(Parse<std::vector<float>>(text));
    case Attribute::Kind::kListListInt:
      return attributes.Append(Parse<std::vector<Lengths>>(text));
  }
} catch (const Refusal& refusal) {
  throw Refusal("in the attribute {}, {}", attribute.name, refusal.what());
}

}  // namespace belay::op
