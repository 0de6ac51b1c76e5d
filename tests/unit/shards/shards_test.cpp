#include "shards/shards.h"

#include <gmock/gmock.h>

#include <numeric>

#include "long_tail.h"
#include "property.h"

namespace testberth::shards {
namespace {

// Each test names only fixtures and tests that come before it, or is a cleanup, so there is no cycle.
std::vector<Test> any_tied_tests() {
  std::vector<Test> tests;
  std::vector<std::string> fixtures;
  const auto add = [&]() -> Test& {
    return tests.emplace_back(Test{.number = static_cast<int>(tests.size() + 1), .name = std::to_string(tests.size())});
  };
  for (int left = pick(0, 40); left > 0; --left) {
    Test& test = add();
    test.disabled = one_in(20);
    if (tests.size() > 1 && one_in(10)) test.depends = {std::to_string(pick<size_t>(0, tests.size() - 2))};
    if (!fixtures.empty() && !one_in(3)) test.fixtures_required = {fixtures[pick<size_t>(0, fixtures.size() - 1)]};
    if (!one_in(8)) continue;
    fixtures.push_back("fixture " + test.name);
    if (!one_in(5)) test.fixtures_setup = {fixtures.back()};
  }
  for (const std::string& fixture : fixtures) {
    if (!one_in(4)) add().fixtures_cleanup = {fixture};
  }
  RC_ASSERT(suite::resolve_dependencies(tests).has_value());
  return tests;
}

void check_company(const std::vector<Test>& tests, const Group& shard) {
  const auto is_here = [&](TestId id) { return std::ranges::binary_search(shard, id); };
  for (const TestId id : shard) {
    const Test& test = tests[id];
    RC_ASSERT(std::ranges::all_of(test.setups, is_here) && std::ranges::all_of(test.cleanups, is_here));
    for (const std::string& name : test.depends) RC_ASSERT(is_here(std::stoul(name)));
    for (TestId other = 0; other < tests.size() && !test.disabled && !test.fixtures_required.empty(); ++other)
      RC_ASSERT(is_here(other) || tests[other].fixtures_cleanup != test.fixtures_required);
  }
}

TEST(Shards, CoverEachTestOnceAndBringWhatItNeeds) {
  int suites_with_shared_fixtures = 0;
  check_property(300, [&] {
    const std::vector<testberth::Test> tests = any_tied_tests();
    Profiles profiles(tests.size());
    for (std::vector<Profile>& known : profiles) {
      if (!one_in(4)) known = {{"Card, 8 GiB", pick(0, 8000) * kMiB, 0, kMiB, pick(0, 100) / 10.0}};
    }
    const auto count = pick<size_t>(1, 9);
    const std::vector<Group> shards = split_into_shards(tests, profiles, count);
    RC_ASSERT(shards.size() == count);
    std::vector<int> runs(tests.size());
    for (const Group& shard : shards) {
      RC_ASSERT(std::ranges::adjacent_find(shard, std::greater_equal()) == shard.end());
      check_company(tests, shard);
      for (const TestId id : shard) ++runs[id];
    }
    for (TestId id = 0; id < tests.size(); ++id)
      RC_ASSERT(runs[id] == 1 || (runs[id] > 1 && serves_fixture(tests[id])));
    suites_with_shared_fixtures += std::ranges::any_of(runs, [](int times) { return times > 1; }) ? 1 : 0;
  });
  EXPECT_GT(suites_with_shared_fixtures, 30 / kCasesForOneChecked);
}

TEST(Shards, TheSlowestOfEightIsWithinFivePercentOfTheMean) {
  if (kCasesForOneChecked > 1) GTEST_SKIP() << "its eight searches take a minute in a build for debugging";
  const simulation::LongTail suite(2000, 1, 60);
  std::vector<Seconds> times;
  for (const Group& shard : split_into_shards(suite.tests, suite.profiles, 8)) times.push_back(suite.run(shard, 8, 1));
  const Seconds mean = std::accumulate(times.begin(), times.end(), 0.0) / 8;
  ASSERT_LT(mean, kNever);
  EXPECT_LE(std::ranges::max(times), 1.05 * mean) << testing::PrintToString(times);
}

TEST(Shards, TestsThatFillAGpuAreSpreadThoughAllTakeEquallyLong) {
  const std::vector<testberth::Test> tests(16);
  Profiles profiles(tests.size(), {{"Card, 8 GiB", 100 * kMiB, 0, kMiB, 10}});
  for (size_t id = 0; id < tests.size(); id += 4) profiles[id].front().gpu = 6 * kGiB;
  for (const Group& shard : split_into_shards(tests, profiles, 4)) {
    EXPECT_EQ(shard.size(), 4);
    EXPECT_EQ(std::ranges::count_if(shard, [](TestId id) { return id % 4 == 0; }), 1);
  }
}

TEST(Shards, DependenciesAreRenumberedForTheShard) {
  std::vector<testberth::Test> tests(4);
  tests[3].after = {0, 1, 2};
  EXPECT_THAT(subset(tests, {1, 3}).back().after, testing::ElementsAre(0));
}

}  // namespace
}  // namespace testberth::shards
