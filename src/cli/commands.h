#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "core/finding.h"
#include "core/run_record.h"

namespace testberth::cli {

struct Ending {
  int exit_code = kExitSuccess;
  int signal = 0;  // that interrupted the run
};

Ending execute(const std::vector<std::string>& arguments, const Environment& environment);

// Writes the reports and the summary of a run that has ended. With no console it had no tests.
Ending conclude(const RunRecord& run, const Options& options, report::Console* console,
                std::vector<Finding> findings = {});

// Prints the error, as one line.
Ending refuse(const Error& error, int exit_code);

}  // namespace testberth::cli
