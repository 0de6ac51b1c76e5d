// An attempt's part of its log, whole.
#pragma once

#include <string>
#include <vector>

#include "model/run_record.h"
#include "os/files.h"

namespace testberth::report {

// The end of a failure's output, as the journal has it, if its log is cut short or is not on this machine.
std::string_view kept_in_place_of_log(const AttemptRecord& attempt);

// Piece by piece.
Result<> read_log(const AttemptRecord& attempt, const os::Print& consume);

// The same, ending in a newline.
void print_log(const AttemptRecord& attempt, const os::Print& print);

// Each line with the time at which it came.
Result<> print_timed_log(const AttemptRecord& attempt, const os::Print& print);

// What a reader of those times should know.
std::vector<std::string> timing_notes(const Ended& end);

}  // namespace testberth::report
