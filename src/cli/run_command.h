#pragma once

#include <vector>

#include "cli/commands.h"
#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::cli {

Ending run_or_list(Options options);

// Writes the reports and the summary of a run that has ended. With no console it had no tests.
Ending conclude(const RunRecord& run, const Options& options, report::Console* console,
                std::vector<Finding> findings = {});

}  // namespace testberth::cli
