#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "suite/expression.h"

namespace testberth::suite {

// An empty pattern or path filters nothing.
struct Filters {
  std::string include;
  std::string exclude;
  std::vector<std::string> include_labels;
  std::vector<std::string> exclude_labels;
  std::string indexes;
  bool is_union = false;  // of the indexes and the patterns
  std::string names_file;
  std::string excluded_names_file;
  std::string expression;
  std::string without_any_fixtures;
  std::string without_setups;
  std::string without_cleanups;
  std::optional<std::set<std::string>> only_names;  // their first lines, in place of all of ctest's filters
  std::set<std::int64_t> finished;                  // numbers of tests to leave out
};

Result<> check_patterns(const Filters& filters);

// Numbers the tests as ctest does, filters them, adds the setups and cleanups of their fixtures, and resolves their
// dependencies.
Result<std::vector<Test>> select_tests(std::vector<Test> tests, const Filters& filters,
                                       const std::vector<std::string>& ignored, const Expect& expect);

// One for each label filter that no test has a label for.
std::vector<std::string> label_warnings(const std::vector<Test>& tests, const Filters& filters);

}  // namespace testberth::suite
