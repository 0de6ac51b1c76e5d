#pragma once

#include <string>
#include <vector>

#include "model/test.h"
#include "platform/capture.h"
#include "platform/clock.h"
#include "platform/environment.h"

namespace testberth::cases {

// A test that is to be split, as its framework's code needs to know it.
struct Program {
  const Test& test;
  std::string executable;
  Environment environment;  // with the test's own
  platform::Countdown time_left;

  // Runs it with more flags, for a list.
  [[nodiscard]] Result<platform::Captured> ask(const std::vector<std::string>& flags) const {
    constexpr Seconds kListingTimeout = 60;
    platform::Command command{test.command, assignments_of(environment), test.directory};
    command.arguments.front() = executable;
    command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
    return platform::run_and_capture(command, std::min(kListingTimeout, time_left.left()));
  }
};

// Names and numbers `one` as the next of a test's `count` cases.
inline Test& add_case(std::vector<Test>& cases, Test one, const Test& whole, const std::string& name, size_t count) {
  one.name = whole.name + "/" + name;
  one.split_case = {
      .number = static_cast<int>(cases.size()) + 1, .name = name, .count = count, .whole_name = whole.name};
  return cases.emplace_back(std::move(one));
}

}  // namespace testberth::cases
