#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "model/test.h"

namespace testberth::suite {

struct Suite {
  std::vector<Test> tests;                       // by number, with their dependencies resolved
  Environment environment;                       // what the test files set for every test
  std::map<std::string, std::string> variables;  // CTEST_RESOURCE_SPEC_FILE and CTEST_CUSTOM_*
  std::vector<std::string> warnings;             // of what is likely a mistake, though ctest would run it
};

}  // namespace testberth::suite
