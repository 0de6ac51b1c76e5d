#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sources/ctest/script.h"

namespace testberth::ctest {

// Only the variables that the files set. Any other may be one of ctest's own, so its value is not known here.
using Variables = std::map<std::string, std::string, std::less<>>;

struct Word {
  std::string text;
  bool quoted = false;
};

// Replaces escapes and ${variables}, and splits unquoted lists. None if that takes more than CMake generates.
std::optional<std::vector<Word>> expand(const std::vector<Argument>& arguments, const Variables& variables);

// How many bytes the ${variables} in them stand for.
size_t size_of_references(const std::vector<Argument>& arguments, const Variables& variables);

}  // namespace testberth::ctest
