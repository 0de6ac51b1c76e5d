// The one table of flags. The parser, the variables and --help all come from it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/options.h"

namespace testberth::cli {

using app::Command;
using app::Options;

enum class Scope {
  kRuns,      // of tests, and any command that lists it
  kCtest,     // the same, but only where the tests are CMake's
  kCommands,  // only those that list it
  kInternal,  // for testberth to give to itself
};

struct Flag {
  std::vector<std::string_view> names;
  std::string_view value;  // its placeholder: empty for none, [X] if optional, [=X] if only after a =
  std::string_view help;   // empty: not listed
  Result<> (*apply)(Options& options, const std::string& value) = nullptr;
  std::string_view variable;  // that stands in for it
  Scope scope = Scope::kRuns;
};

const std::vector<Flag>& all_flags();

// Without the variables that stand in for testberth's own flags, which tests do not inherit.
Environment without_own_variables(Environment environment);

// One for each TESTBERTH_ variable that means nothing.
std::vector<std::string> warnings_of_variables(const Environment& environment);

}  // namespace testberth::cli
