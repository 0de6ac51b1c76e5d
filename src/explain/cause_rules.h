// The rules that give a failure's cause from a line of output: the user's, then those in causes.rules.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/regex_matcher.h"
#include "explain/word_index.h"
#include "model/outcome.h"

namespace testberth::explain {

class CauseRules {
 public:
  struct Match {
    Cause cause = Cause::kNone;
    int rank = 0;           // the lowest is the likeliest to be the root cause; among equals, the earliest is
    std::string_view text;  // the line, trimmed
    size_t offset = 0;      // in `text`, of some of the words that matched

    // At most `length` bytes of the line, with those words in them.
    [[nodiscard]] std::string_view quote(size_t length) const;
  };

  // The built-in rules alone. They are not read until they are needed.
  CauseRules() = default;

  static Result<CauseRules> with(std::string_view users_rules, std::string_view file_name);

  // What one line shows, if anything. It must be free of colour codes.
  std::optional<Match> match(std::string_view line);

  // The likeliest root cause in a test's output. Never a timeout or a crash, which its exit tells better.
  Evidence scan(std::string_view output);

 private:
  struct Rule {
    Cause cause = Cause::kNone;
    bool is_weak = false;
    std::string pattern;
    std::optional<RegexMatcher> matcher;  // compiled when a line first has the rule's words

    bool matches(std::string_view line);
  };

  // A log that has an error often has it thousands of times.
  struct Remembered {
    std::string line;
    std::optional<size_t> rule;
  };

  static Result<Rule> parse_rule(std::string_view line);
  void prepare();
  std::optional<size_t> decide(std::string_view line);
  std::optional<size_t> first_match(std::string_view line, bool of_a_cause, size_t before);

  std::vector<Rule> rules_;
  std::optional<WordIndex> index_;
  std::vector<WordIndex::Hit> wordless_causes_;  // rules that the index cannot rule out
  std::vector<WordIndex::Hit> wordless_nones_;
  std::vector<WordIndex::Hit> candidates_;
  std::vector<Remembered> remembered_;  // by the line's hash
};

}  // namespace testberth::explain
