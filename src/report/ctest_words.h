// ctest's wording, which scripts parse.
#pragma once

#include <optional>
#include <string>

#include "core/outcome.h"
#include "core/test.h"

namespace testberth::report {

// In a result line: "   Passed  ", "***Failed  ", "***Exception: SegFault".
std::string result_words(const Verdict& verdict);

// In the lists at the end: "Failed", "Timeout", "SEGFAULT", "Not Run".
std::string status_word(const Verdict& verdict);

// "Test  #3:", padded to the widest number.
std::string numbered(int number, int last_number);

// What -V prints of a test's command, folder and environment.
std::string command_lines(const Test& test, const std::string& executable);

int digits_in(size_t number);

}  // namespace testberth::report
