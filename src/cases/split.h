#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/clock.h"
#include "suite/suite.h"

namespace testberth::cases {

using FindExecutable = std::function<std::optional<std::string>(const Test&)>;

// Replaces each GoogleTest program that is to be split by its cases. `by_default` is for tests that do not say.
// A program that cannot list its cases in `time_left` stays whole.
void split_tests(suite::Suite& suite, Split by_default, int jobs, const Environment& environment,
                 const FindExecutable& find_executable, const os::Countdown& time_left);

// Has a GoogleTest program print a plain line for each case.
void ask_for_plain_results(Environment& environment);

}  // namespace testberth::cases
