#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/environment.h"
#include "os/clock.h"
#include "suite/build_tree.h"
#include "suite/selection.h"
#include "suite/settings.h"

namespace testberth::suite {

struct Suite {
  std::vector<Test> tests;                       // by number, with their dependencies resolved
  Environment environment;                       // what the test files set for every test
  std::map<std::string, std::string> variables;  // CTEST_RESOURCE_SPEC_FILE and CTEST_CUSTOM_*
  std::vector<std::string> warnings;             // of what is likely a mistake, though ctest would run it
};

// The tests to run. Read natively where that is possible, else through ctest. Programs that are
// asked for tests have `time_left` in all.
Result<Suite> load_suite(const BuildTree& tree, const Filters& filters, const Environment& environment,
                         const Settings& settings = {}, const Expect& expect = {}, const os::Countdown& time_left = {});

// The spec that `file` or the test files name. None if there is none, or if a test will generate it.
Result<std::optional<ResourceSpec>> resource_spec_of(Suite& suite, const std::string& file);

}  // namespace testberth::suite
