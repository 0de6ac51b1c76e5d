#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/regex_matcher.h"
#include "base/text.h"

namespace testberth::app {

// Each word is one of `names`, or else a pattern as for -R. One that chooses none is an error: "nothing <that>...".
inline Result<std::set<std::string>> choose_names(const std::vector<std::string>& words,
                                                  const std::set<std::string>& names, std::string_view that) {
  std::set<std::string> chosen;
  for (const std::string& word : words) {
    if (names.contains(word)) {
      chosen.insert(word);
      continue;
    }
    if (word.empty()) return fail("a name is empty; '.' matches all");
    TRY_LET(regex, Regex::compile(word));
    RegexMatcher matcher(std::move(regex));
    bool has_matched = false;
    for (const std::string& name : names) {
      if (!matcher.search(name)) continue;
      chosen.insert(name);
      has_matched = true;
    }
    if (!has_matched)
      return fail("nothing {} matches '{}'{}", that, word, suggestion(word, {names.begin(), names.end()}));
  }
  return chosen;
}

}  // namespace testberth::app
