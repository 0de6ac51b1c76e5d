// Reading the values that users give to flags and variables.
#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace testberth {

inline Result<int> parse_count(const std::string& text) {
  const std::int64_t count = parse_integer(text).value_or(-1);
  if (count < 0) return fail("'{}' is not a whole number", text);
  return static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max()));
}

// The value for one of the words, in any letter case.
template <class Value>
Result<Value> parse_choice(const std::string& text, std::initializer_list<std::pair<std::string_view, Value>> choices) {
  std::vector<std::string> words;
  for (const auto& [word, value] : choices) {
    if (to_lower(text) == to_lower(word)) return value;
    if (!word.empty()) words.emplace_back(word);
  }
  return fail("'{}' is not one of {}", text, join(words, ", "));
}

template <class Target, class Value>
Result<> assign(Target& target, Result<Value> value) {
  if (!value) return tl::unexpected(value.error());
  target = static_cast<Target>(std::move(*value));
  return {};
}

}  // namespace testberth
