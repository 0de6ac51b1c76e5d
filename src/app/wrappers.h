// The commands that run another: `exec`, `launch` and `step`. Each is a run of one test, and ends as its command did.
#pragma once

#include "app/ending.h"
#include "app/options.h"

namespace testberth::app {

Ending run_exec(const Options& options);
Ending run_launch(const Options& options);
Ending run_step(const Options& options);

}  // namespace testberth::app
