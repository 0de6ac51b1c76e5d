// With LLVM-COV as the coverage tool, each test writes raw profiles of its own, which are then merged into one file.
#pragma once

#include <string>
#include <vector>

#include "model/test.h"
#include "platform/clock.h"
#include "platform/environment.h"

namespace testberth::ctest {

void give_profile_file(Test& test);

void remove_raw_profiles(const std::vector<Test>& tests);

// Returns what went wrong, which ctest only prints.
std::vector<std::string> merge_raw_profiles(const std::vector<Test>& tests, const std::string& merger,
                                            const Environment& environment, const platform::Countdown& time_left);

}  // namespace testberth::ctest
