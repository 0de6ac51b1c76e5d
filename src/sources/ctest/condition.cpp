#include "sources/ctest/condition.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/paths.h"
#include "base/regex_matcher.h"

namespace testberth::ctest {
namespace {

namespace fs = std::filesystem;

bool is_keyword(const Word& word, std::string_view keyword) {
  return !word.quoted && word.text == keyword;
}

bool is_absolute(const Word& word) {
  return is_full_path(word.text);
}

// CMake's rule: true also if the times are equal or a file is missing.
bool is_newer(const fs::path& first, const fs::path& second) {
  std::error_code first_error;
  std::error_code second_error;
  const auto first_time = fs::last_write_time(first, first_error);
  const auto second_time = fs::last_write_time(second, second_error);
  return first_error || second_error || first_time >= second_time;
}

std::optional<bool> matches(const Word& subject, const Word& pattern, const Variables& variables) {
  const auto variable = variables.find(subject.text);
  const bool is_variable = variable != variables.end();
  if (is_variable == subject.quoted) return std::nullopt;  // a policy or a built-in variable may decide what it names
  auto regex = Regex::compile(pattern.text);
  if (!regex) return std::nullopt;
  return RegexMatcher(std::move(*regex)).search(is_variable ? variable->second : subject.text);
}

std::optional<bool> evaluate_term(std::span<const Word> term, const Variables& variables) {
  const bool negated = !term.empty() && is_keyword(term[0], "NOT");
  if (negated) term = term.subspan(1);
  std::optional<bool> value;
  std::error_code ignored;
  if (term.size() == 2 && is_keyword(term[0], "EXISTS") && is_absolute(term[1])) {
    value = fs::exists(term[1].text, ignored);
  } else if (term.size() == 3 && is_keyword(term[1], "IS_NEWER_THAN") && is_absolute(term[0]) && is_absolute(term[2])) {
    value = is_newer(term[0].text, term[2].text);
  } else if (term.size() == 3 && is_keyword(term[1], "MATCHES")) {
    value = matches(term[0], term[2], variables);
  }
  return value ? std::optional(*value != negated) : std::nullopt;
}

}  // namespace

std::optional<bool> evaluate_condition(const std::vector<Word>& words, const Variables& variables) {
  const bool needs_all = std::ranges::any_of(words, [](const Word& word) { return is_keyword(word, "AND"); });
  const auto is_joint = [&](const Word& word) { return is_keyword(word, needs_all ? "AND" : "OR"); };
  bool result = needs_all;
  for (auto begin = words.begin();;) {
    const auto end = std::find_if(begin, words.end(), is_joint);
    const auto term = evaluate_term({begin, end}, variables);
    if (!term) return std::nullopt;
    result = needs_all ? result && *term : result || *term;
    if (end == words.end()) return result;
    begin = end + 1;
  }
}

}  // namespace testberth::ctest
