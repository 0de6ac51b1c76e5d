#include "judge/output_match.h"

#include <algorithm>

#include "base/text.h"
#include "model/output_tags.h"

namespace testberth::judge {
OutputMatcher::OutputMatcher(const Test& test)
    : pass_(compile(test.pass_patterns)),
      fail_(compile(test.fail_patterns)),
      skip_(compile(test.skip_patterns)),
      timeout_(compile(test.timeout_patterns)) {}

// As in ctest, a pattern that does not compile never matches.
OutputMatcher::Patterns OutputMatcher::compile(const std::vector<std::string>& texts) {
  Patterns patterns;
  for (const std::string& text : texts) {
    if (auto regex = Regex::compile(text)) patterns.push_back({text, RegexMatcher(std::move(*regex))});
  }
  return patterns;
}

void OutputMatcher::feed(std::string_view output) {
  // With no pattern, only a line that may hold a tag is worth a look.
  const bool has_patterns = !pass_.empty() || !fail_.empty() || !skip_.empty() || !timeout_.empty();
  if (!has_patterns && output.find('<') == std::string_view::npos &&
      lines_.unfinished().find('<') == std::string_view::npos)
    return;
  lines_.feed(output,
              [this](const LineBuffer::Line& line) { line.ending_size > 0 ? end_line(line) : pass_on(line.text()); });
}

void OutputMatcher::end_line(const LineBuffer::Line& line) {
  constexpr size_t kMostLabels = 1000;
  std::string_view text = line.text();
  while (text.ends_with('\r')) text.remove_suffix(1);
  if (line.follows_part || !is_tag_line(text)) {
    const bool is_plain = line.bytes.substr(text.size()) == "\n";
    is_plain ? pass_on(line.bytes) : pass_on(std::string(text) + '\n');
  } else if (const auto details = tag_content(text, "CTestDetails")) {
    told_.details = *details;
  } else if (told_.labels.size() < kMostLabels) {
    told_.labels.emplace_back(tag_content(text, "CTestLabel").value_or(""));
  }
}

void OutputMatcher::pass_on(std::string_view text) {
  for (Patterns* patterns : {&pass_, &fail_, &skip_, &timeout_}) {
    for (Pattern& pattern : *patterns) pattern.matcher.feed(text);
  }
  constexpr size_t kQuoted = 160;
  if (!failed_line_ && std::ranges::any_of(fail_, [](const Pattern& one) { return one.matcher.matched(); }))
    failed_line_ = {std::string(trim(text).substr(0, kQuoted)), lines_.offset()};
}

bool OutputMatcher::is_undecided() const {
  const auto is_open = [](const Patterns& patterns) {
    return !patterns.empty() &&
           std::ranges::none_of(patterns, [](const Pattern& one) { return one.matcher.matched(); });
  };
  return is_open(pass_) || is_open(fail_) || is_open(skip_);
}

bool OutputMatcher::has_timeout_match() const {
  return std::ranges::any_of(timeout_, [](const Pattern& one) { return one.matcher.matches_at_end(); });
}

Matches OutputMatcher::finish() {
  lines_.finish([this](const LineBuffer::Line& line) { end_line(line); });
  const auto first_match = [](const Patterns& patterns) {
    const auto found = std::ranges::find_if(patterns, [](const Pattern& one) { return one.matcher.matches_at_end(); });
    return found == patterns.end() ? std::nullopt : std::optional(found->text);
  };
  return {first_match(pass_), first_match(fail_), first_match(skip_), told_.labels, told_.details};
}

}  // namespace testberth::judge
