// ctest's wording, which scripts parse.
#pragma once

#include <string>

#include "model/run_record.h"

namespace testberth::report {

// In a result line: "   Passed  ", "***Failed  ", "***Exception: SegFault".
std::string result_words(const Verdict& verdict);

// In the lists at the end: "Failed", "Timeout", "SEGFAULT", "Not Run".
std::string status_word(const Verdict& verdict);

// "Test  #3:", padded to the widest number.
std::string numbered(int number, int last_number);

// In XML: "Completed", "Unable to find executable", "SKIP_RETURN_CODE=77".
std::string completion_status(const Verdict& verdict);

// "Dec 25 04:51 UTC", at `seconds` into the run.
std::string ctest_date(const RunRecord& run, Seconds seconds);

std::string command_line(const Test& test, const std::string& executable);

// What -V prints of a test's command, folder and environment.
std::string command_lines(const Test& test, const std::string& executable);

// As it is, like ctest, unless it has a control character that could steer a terminal.
std::string harmless(const std::string& name);
std::string harmless_lines(const std::string& text);

// For a version of CMake such as "4.4". False if it is empty.
bool is_at_least(const std::string& version, std::int64_t major, std::int64_t minor);

int digits_in(size_t number);

}  // namespace testberth::report
