#pragma once

#include "cli/commands.h"

namespace testberth::cli {

// Reports a journal, or all that is on record here: the last run, the build and the job's steps.
Ending report_run(Options options);

}  // namespace testberth::cli
