// What happens under GitHub Actions without being asked for.
#pragma once

#include "core/environment.h"
#include "report/console.h"

namespace testberth::cli {

// There, streams through which no test's name or output can pass as a workflow command. Elsewhere, `streams`.
report::Streams without_workflow_commands(report::Streams streams, const Environment& environment);

// There, adds to the job's summary and prints annotations. It comes after all that the console prints.
void tell_github_actions(const Environment& environment, const RunRecord& run, const std::vector<Finding>& findings);

}  // namespace testberth::cli
