#pragma once

#include <string>
#include <vector>

#include "core/test.h"

namespace testberth::suite {

// ctest's -R, -E, -L and -LE. An empty pattern filters nothing.
struct Filters {
  std::string include;
  std::string exclude;
  std::vector<std::string> include_labels;
  std::vector<std::string> exclude_labels;
};

Result<> check_patterns(const Filters& filters);

// Numbers the tests as ctest does, filters them, and adds the setups and cleanups of their fixtures.
Result<std::vector<Test>> select_tests(std::vector<Test> tests, const Filters& filters,
                                       const std::vector<std::string>& ignored);

}  // namespace testberth::suite
