#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/test.h"
#include "platform/clock.h"
#include "platform/environment.h"

namespace testberth::ctest {

// What a build tree's test files declare. Both ways of reading them call declare(), so they cannot disagree about
// what a command means.
class Declarations {
 public:
  Declarations(const Environment& outer_environment, const platform::Countdown& time_left)
      : outer_environment_(&outer_environment), time_left_(time_left) {}

  static bool is_declaration(std::string_view command);

  // Runs add_test, discover_tests, set_tests_properties or set_directory_properties as read in `directory`.
  Result<> declare(std::string_view command, std::vector<std::string> arguments, const std::string& directory,
                   std::string place);

  std::vector<Test> tests;
  std::map<std::string, std::string> variables;  // of kReadVariables, and the lists of discovered tests
  Environment environment;                       // what the files set for every test

 private:
  Result<> add_test(std::vector<std::string> arguments, const std::string& directory, std::string place);
  Result<> set_tests_properties(const std::vector<std::string>& arguments);
  Result<> set_directory_properties(const std::vector<std::string>& arguments, const std::string& directory);

  Result<> discover(const std::vector<std::string>& arguments, const std::string& directory, const std::string& place);

  const Environment* outer_environment_;  // for discovery commands, as is the time left
  platform::Countdown time_left_;
  std::unordered_map<std::string, std::vector<size_t>> by_name_;
};

// The variables through which CTestCustom.cmake and test files steer a test run.
constexpr auto kReadVariables = std::to_array<std::string_view>(
    {"CTEST_RESOURCE_SPEC_FILE", "CTEST_CUSTOM_TESTS_IGNORE", "CTEST_CUSTOM_PRE_TEST", "CTEST_CUSTOM_POST_TEST",
     "CTEST_CUSTOM_MAXIMUM_PASSED_TEST_OUTPUT_SIZE", "CTEST_CUSTOM_MAXIMUM_FAILED_TEST_OUTPUT_SIZE",
     "CTEST_CUSTOM_TEST_OUTPUT_TRUNCATION"});

// The file that lists the tests of `directory`, or "" if it has none.
std::string test_file_in(const std::string& directory);

// The absolute path, with no '/' at its end, of `path` as seen from `directory`.
std::string resolve_subdirectory(const std::string& directory, const std::string& path);

}  // namespace testberth::ctest
