// What `testberth history show` prints.
#pragma once

#include <string>
#include <vector>

#include "model/profile.h"
#include "model/run_policy.h"
#include "model/test.h"

namespace testberth::report {

struct Known {
  Role role = Role::kTest;
  std::string name;
  int occurrence = 0;
  std::vector<Profile> profiles;  // at least one
};

struct PastAttempt {
  std::int64_t unix_time = 0;
  bool is_flaky = false;
  Profile took;
};

// The largest, slowest and flakiest tests, and the heaviest steps, commands and compiles.
std::string history_overview(const std::string& title, const std::vector<Known>& all);

// `attempts` has the newest first.
std::string trend_table(const Known& known, const std::vector<PastAttempt>& attempts);

}  // namespace testberth::report
