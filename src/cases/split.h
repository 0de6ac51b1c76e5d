#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/environment.h"
#include "model/test.h"
#include "platform/clock.h"

namespace testberth::cases {

using FindExecutable = std::function<std::optional<std::string>(const Test&)>;

// Replaces each GoogleTest program that is to be split by its cases. `by_default` is for tests that do not say.
// A program that cannot list its cases in `time_left` stays whole. Returns a warning for each that does.
std::vector<std::string> split_tests(std::vector<Test>& suite, Split by_default, int jobs,
                                     const Environment& environment, const FindExecutable& find_executable,
                                     const platform::Countdown& time_left);

// Has a GoogleTest program print a plain line for each case.
void ask_for_plain_results(Environment& environment);

}  // namespace testberth::cases
