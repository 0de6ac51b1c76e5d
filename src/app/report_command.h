#pragma once

#include "app/ending.h"
#include "app/options.h"

namespace testberth::app {

// Reports a journal, or all that is on record here: the last run, the build and the job's steps.
Ending report_run(const Options& options);

}  // namespace testberth::app
