// How the values of flags are read.
#pragma once

#include <string>

#include "base/text.h"
#include "cli/options.h"

namespace testberth::cli {

Result<int> parse_count(const std::string& text);
Result<int> parse_positive(const std::string& text);
Result<int> parse_jobs(const std::string& text);
Result<SizeSpec> parse_limit(const std::string& text);
Result<Bytes> parse_amount(const std::string& text);
Result<std::string> parse_path(const std::string& text);

// "HH:MM[:SS] [+hhmm]", as the seconds from now until it is next that time of day.
Result<Seconds> parse_stop_time(const std::string& text);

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

Result<report::Truncation> parse_truncation(const std::string& text);

template <class Target, class Value>
Result<> assign(Target& target, Result<Value> value) {
  if (!value) return tl::unexpected(value.error());
  target = static_cast<Target>(std::move(*value));
  return {};
}

}  // namespace testberth::cli
