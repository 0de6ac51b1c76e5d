#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/units.h"
#include "platform/environment.h"

namespace testberth::ctest {

struct DiscoveredTest {
  std::vector<std::string> add_test;    // the arguments of that command
  std::vector<std::string> properties;  // those of set_tests_properties
};

struct Discovery {
  std::vector<DiscoveredTest> tests;
  std::string list_variable;  // that is to hold their names, if any
};

// discover_tests(): runs a command, and makes a test of each line of its output that matches.
Result<Discovery> discover_tests(const std::vector<std::string>& arguments, const std::string& directory,
                                 const Environment& environment, Seconds time_left);

}  // namespace testberth::ctest
