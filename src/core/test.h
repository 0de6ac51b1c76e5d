#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/units.h"

namespace testberth {

using TestId = size_t;  // a test's place in the run's list

// One add_test() with its properties.
struct Test {
  int number = 0;      // as ctest numbers it
  int occurrence = 0;  // how many earlier tests in the build tree have the same name
  std::string name;
  std::vector<std::string> command;
  std::string directory;
  std::string declared_at;  // the file, and the line if that is known
  std::vector<std::string> labels;
  std::vector<std::string> environment;
  std::vector<std::string> environment_modification;
  std::vector<std::string> required_files;
  std::optional<Seconds> timeout;  // 0: none
  bool disabled = false;

  std::vector<std::string> pass_patterns;
  std::vector<std::string> fail_patterns;
  std::vector<std::string> skip_patterns;
  std::optional<int> skip_return_code;
  bool will_fail = false;

  std::vector<std::string> depends;
  std::vector<std::string> fixtures_setup;
  std::vector<std::string> fixtures_required;
  std::vector<std::string> fixtures_cleanup;
  std::vector<std::string> resource_locks;
  bool run_serial = false;
  int processors = 1;
  double cost = 0;
  bool has_resource_groups = false;

  std::vector<std::string> unsupported;  // properties that it sets and testberth cannot honour

  // The names above, resolved among the selected tests.
  std::vector<TestId> after;     // must have ended before it starts
  std::vector<TestId> setups;    // must also have passed
  std::vector<TestId> cleanups;  // of the fixtures that it sets up
};

}  // namespace testberth
