#pragma once

#include <map>
#include <optional>
#include <string>

#include "platform/clock.h"
#include "sources/ctest/build_tree.h"
#include "suite/selection.h"
#include "suite/settings.h"

namespace testberth::ctest {

struct LoadedSuite {
  std::vector<Test> tests;
  Environment environment;                       // what the test files set for every test
  std::map<std::string, std::string> variables;  // CTEST_RESOURCE_SPEC_FILE and CTEST_CUSTOM_*
  std::vector<std::string> warnings;
};

// The tests to run. Read natively where that is possible, else through ctest. Programs that are asked for tests have
// `time_left` in all.
Result<LoadedSuite> load_suite(const BuildTree& tree, const suite::Filters& filters, const Environment& environment,
                               const suite::Settings& settings = {}, const suite::Expect& expect = {},
                               const platform::Countdown& time_left = {});

// The spec that `file` or the test files name. None if there is none, or if a test will generate it.
Result<std::optional<ResourceSpec>> resource_spec_of(LoadedSuite& suite, const std::string& file);

}  // namespace testberth::ctest
