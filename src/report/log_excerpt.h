// The start and the end of a log, as plain lines, for people to read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_record.h"

namespace testberth::report {

struct LogPassage {
  std::string text;                // without colour codes and control characters
  std::optional<Seconds> arrival;  // from the attempt's start
  size_t left_out = 0;             // bytes before it
};

using LogExcerpt = std::vector<LogPassage>;

// About `most` bytes of the test's part of the attempt's log. Null if the file is not there.
std::optional<LogExcerpt> log_excerpt(const RunRecord& run, const Outcome& outcome, size_t most);

std::optional<LogExcerpt> file_excerpt(const std::string& path, size_t most);

// The last lines of the attempt that decides the test. Long ones are cut.
std::vector<std::string> last_lines(const RunRecord& run, const TestRecord& test, size_t count);

}  // namespace testberth::report
