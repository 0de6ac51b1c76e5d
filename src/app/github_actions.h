// What happens under GitHub Actions without being asked for.
#pragma once

#include "platform/environment.h"
#include "report/console.h"

namespace testberth::app {

bool is_github_actions(const Environment& environment);

// There, adds to the job's summary and prints annotations. It comes after all that the console prints.
void tell_github_actions(const Environment& environment, const RunRecord& run, const std::vector<Finding>& findings);

}  // namespace testberth::app
