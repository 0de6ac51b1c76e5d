// How much of a job's deadline is left for what runs outside the tests' loop.
#pragma once

#include "app/job.h"
#include "platform/clock.h"

namespace testberth::app {

// For discovery and a suite's first hooks, which are of no use once tests may no longer start.
platform::Countdown time_before_tests(const Options& options, TimeLimit time_limit = {});

// For its last hooks, which come after the reports.
platform::Countdown time_after_tests(const Options& options, TimeLimit time_limit = {});

struct StepTime {
  platform::Countdown until_stop;
  Seconds grace = 0;  // between SIGTERM and SIGKILL
};

// A step is stopped later than tests are, so that a run inside it can clean up its fixtures and write its reports.
StepTime time_for_step(const Options& options);

}  // namespace testberth::app
