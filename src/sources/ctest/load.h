#pragma once

#include <optional>
#include <string>

#include "os/clock.h"
#include "sources/ctest/build_tree.h"
#include "suite/selection.h"
#include "suite/settings.h"
#include "suite/suite.h"

namespace testberth::ctest {

// The tests to run. Read natively where that is possible, else through ctest. Programs that are asked for tests have
// `time_left` in all.
Result<suite::Suite> load_suite(const BuildTree& tree, const suite::Filters& filters, const Environment& environment,
                                const suite::Settings& settings = {}, const suite::Expect& expect = {},
                                const os::Countdown& time_left = {});

// The spec that `file` or the test files name. None if there is none, or if a test will generate it.
Result<std::optional<ResourceSpec>> resource_spec_of(suite::Suite& suite, const std::string& file);

}  // namespace testberth::ctest
