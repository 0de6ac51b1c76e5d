// What keeps tests on one machine.
#pragma once

#include <functional>
#include <vector>

#include "model/test.h"
#include "suite/dependencies.h"

namespace testberth::shards {

using Group = std::vector<TestId>;  // ascending

// Divides the tests so that each is with all that `tied_to` gives for it. The groups come by their first tests.
std::vector<Group> groups_of(size_t tests, const std::function<std::vector<TestId>(TestId)>& tied_to);

inline bool serves_fixture(const Test& test) {
  return !test.fixtures_setup.empty() || !test.fixtures_cleanup.empty();
}

class Fixtures {
 public:
  explicit Fixtures(const std::vector<Test>& tests);

  // The tests, with the setups and cleanups of every fixture that any of them has a part in.
  [[nodiscard]] Group around(Group tests) const;

 private:
  const std::vector<Test>& tests_;
  suite::FixtureIndex setups_;
  suite::FixtureIndex cleanups_;
};

// Those tests as a suite of their own.
std::vector<Test> subset(std::vector<Test> tests, const Group& kept);

}  // namespace testberth::shards
