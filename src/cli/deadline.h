// How much of a job's deadline is left for what runs outside the tests' loop.
#pragma once

#include "cli/options.h"
#include "os/clock.h"

namespace testberth::cli {

// For discovery and CTEST_CUSTOM_PRE_TEST, which are of no use once tests may no longer start.
os::Countdown time_before_tests(const Options& options);

// For CTEST_CUSTOM_POST_TEST, which comes after the reports.
os::Countdown time_after_tests(const Options& options);

struct StepTime {
  os::Countdown until_stop;
  Seconds grace = 0;  // between SIGTERM and SIGKILL
};

// A step is stopped later than tests are, so that a run inside it can clean up its fixtures and write its reports.
StepTime time_for_step(const Options& options);

}  // namespace testberth::cli
