// What CI systems and test runners add to a log: time stamps, and the lines that say which test is which.
#pragma once

#include <optional>
#include <string_view>

namespace testberth::explain {

// The rest of a line of `gh run view --log`.
std::optional<std::string_view> after_job_and_step(std::string_view line);

// Also without what else a CI system or MSBuild puts in front of a line.
std::string_view without_time_stamp(std::string_view line);

// A line of `ctest -V`, as in "12: text".
struct NumberedLine {
  int number = 0;
  std::string_view text;
};
std::optional<NumberedLine> as_numbered(std::string_view line);

struct Mark {
  enum class Kind {
    kNone,
    kStart,   // the lines that follow are this test's
    kPass,    // or a skip
    kFail,    // in ctest's console, its output may follow
    kRecap,   // a failed test, named once more in a summary
    kEnd,     // the lines that follow are no test's
    kEntry,   // of LastTest.log
    kPasses,  // pytest's reports that follow are of tests that passed
  };

  Kind kind = Kind::kNone;
  std::string_view name;
  int number = 0;                // ctest's; 0 where the line has none
  bool is_unmistakable = false;  // no program would print it as a word or a banner of its own
};

// `line` has no space in front.
Mark ctest_mark(std::string_view line);

// The same for the cases inside a test: GoogleTest's, pytest's, cargo's and go's.
Mark case_mark(std::string_view line);

}  // namespace testberth::explain
