// Regular expressions in CMake's dialect: bytes only, `.` matches a newline, `^` and `$` are the ends of the whole
// text, and a backslash makes the next byte literal.
#pragma once

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace testberth {

// A compiled pattern: a Thompson automaton. RegexMatcher runs it.
struct Regex {
  enum class Op { kByte, kSplit, kTextStart, kTextEnd, kMatch };

  struct Node {
    Op op = Op::kSplit;
    int next = -1;
    int other = -1;          // the second way out of a kSplit, if it has one
    int mark = -1;           // on a kSplit: 2n where group n begins, counting from 0, and 2n + 1 where it ends
    std::bitset<256> bytes;  // what a kByte accepts
  };

  std::vector<Node> nodes;
  int start = 0;
  int groups = 0;

  // Refuses the patterns that CMake refuses.
  static Result<Regex> compile(std::string_view pattern);
};

}  // namespace testberth
