#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/test.h"

namespace testberth::suite {

// For each fixture, the tests that have one role in it: setting it up, requiring it or cleaning it up.
using FixtureIndex = std::unordered_map<std::string, std::vector<TestId>>;

FixtureIndex index_fixtures(const std::vector<Test>& tests, std::vector<std::string> Test::*role);
std::vector<TestId> tests_of_fixtures(const FixtureIndex& index, const std::vector<std::string>& fixtures);

// Fills in each test's `after`, `setups` and `cleanups`. A cycle is an error that names its tests.
Result<> resolve_dependencies(std::vector<Test>& tests);

}  // namespace testberth::suite
