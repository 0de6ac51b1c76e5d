// What a log says about why it failed.
#pragma once

#include <string>
#include <vector>

#include "model/outcome.h"

namespace testberth {

// The lines that show one cause in one test.
struct Sighting {
  Cause cause = Cause::kNone;
  std::string test;  // empty where the log does not say
  size_t line = 0;   // of the one that shows it best, counting from 1
  std::string text;
  size_t count = 1;
  int rank = 0;  // the lowest is the likeliest to be the root cause
};

struct Explanation {
  std::vector<Sighting> causes;  // the likeliest root cause first
  size_t lines_left_out = 0;     // that show a cause, and did not fit in the list
};

}  // namespace testberth
