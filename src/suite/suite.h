#pragma once

#include <string>
#include <vector>

#include "core/environment.h"
#include "suite/build_tree.h"
#include "suite/selection.h"

namespace testberth::suite {

struct Suite {
  std::vector<Test> tests;  // by number, with their dependencies resolved
  Environment environment;  // what the test files set for every test
};

// The tests to run. Read natively where that is possible, else through ctest.
Result<Suite> load_suite(const BuildTree& tree, const Filters& filters, const Environment& environment);

// An error that names the first property of these tests which testberth cannot honour.
Result<> check_supported(const std::vector<Test>& tests);

// What is likely a mistake in these tests, though ctest would run them.
std::vector<std::string> warnings_about(const std::vector<Test>& tests);

}  // namespace testberth::suite
