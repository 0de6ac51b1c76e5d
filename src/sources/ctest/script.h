// The syntax of the CMake language: a file is a list of commands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace testberth::ctest {

struct Argument {
  enum class Kind { kUnquoted, kQuoted, kBracket };
  Kind kind = Kind::kUnquoted;
  std::string_view text;  // as written, without its quotes or brackets
};

struct Invocation {
  std::string name;  // in lower case
  std::vector<Argument> arguments;
  int line = 0;
};

// The result points into `source`. An error reads "<line>: <what is wrong>".
Result<std::vector<Invocation>> parse_script(std::string_view source);

}  // namespace testberth::ctest
