#include "shards/dependency_groups.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace testberth::shards {

std::vector<Group> groups_of(size_t tests, const std::function<std::vector<TestId>(TestId)>& tied_to) {
  std::vector<TestId> leader(tests);
  std::iota(leader.begin(), leader.end(), 0);
  const auto first_of = [&](TestId id) {
    while (leader[id] != id) id = leader[id] = leader[leader[id]];
    return id;
  };
  for (TestId id = 0; id < tests; ++id) {
    for (const TestId other : tied_to(id)) {
      const auto [first, second] = std::minmax({first_of(id), first_of(other)});
      leader[second] = first;
    }
  }
  std::vector<Group> groups(tests);
  for (TestId id = 0; id < tests; ++id) groups[first_of(id)].push_back(id);
  std::erase(groups, Group());
  return groups;
}

Fixtures::Fixtures(const std::vector<Test>& tests)
    : tests_(tests),
      setups_(suite::index_fixtures(tests, &Test::fixtures_setup)),
      cleanups_(suite::index_fixtures(tests, &Test::fixtures_cleanup)) {}

Group Fixtures::around(Group tests) const {
  std::set<TestId> all(tests.begin(), tests.end());
  while (!tests.empty()) {
    const Test& test = tests_[tests.back()];
    tests.pop_back();
    for (const auto* fixtures : {&test.fixtures_required, &test.fixtures_setup, &test.fixtures_cleanup}) {
      if (test.disabled && fixtures == &test.fixtures_required) continue;
      for (const suite::FixtureIndex* index : {&setups_, &cleanups_}) {
        std::ranges::copy_if(suite::tests_of_fixtures(*index, *fixtures), std::back_inserter(tests),
                             [&](TestId id) { return all.insert(id).second; });
      }
    }
  }
  return {all.begin(), all.end()};
}

std::vector<Test> subset(std::vector<Test> tests, const Group& kept) {
  std::vector<Test> part;
  part.reserve(kept.size());
  for (const TestId id : kept) {
    Test& test = part.emplace_back(std::move(tests[id]));
    for (std::vector<TestId>* ids : {&test.after, &test.setups, &test.cleanups}) {
      for (const TestId old : std::exchange(*ids, {})) {
        const auto place = std::ranges::lower_bound(kept, old);
        if (place != kept.end() && *place == old) ids->push_back(static_cast<TestId>(place - kept.begin()));
      }
    }
  }
  return part;
}

}  // namespace testberth::shards
