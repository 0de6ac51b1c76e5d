// An attempt's part of its log, whole.
#pragma once

#include <string>
#include <vector>

#include "model/run_record.h"
#include "platform/files.h"

namespace testberth::report {

// All or a part of what an attempt printed.
struct Log {
  const AttemptRecord& attempt;
  size_t begin = 0;
  size_t end = std::string::npos;
  std::string_view kept_end;  // of a failure, as the journal has it
};

Log log_of(const RunRecord& run, const Outcome& outcome);
Log log_of(const RunRecord& run, const AttemptRecord& attempt);

// Whether the attempt may have printed something.
bool has_log(const AttemptRecord& attempt);

// Its kept end, if the file is cut short or is not on this machine.
std::string_view kept_in_place_of_log(const Log& log);

// Passes the log on piece by piece.
Result<> read_log(const Log& log, const platform::Print& consume);

// Prints the log, and ends it in a newline.
void print_log(const Log& log, const platform::Print& print);

// Prints each line with the time at which it came.
Result<> print_timed_log(const Log& log, const platform::Print& print);

// What a reader of those times should know.
std::vector<std::string> timing_notes(const Ended& end);

}  // namespace testberth::report
