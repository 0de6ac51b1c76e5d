#pragma once

#include <vector>

#include "app/ending.h"
#include "app/options.h"
#include "model/run_record.h"

namespace testberth::app {

struct Conclusion {
  ReportFiles reports;
  bool updates_history_file = true;
  bool no_tests_is_error = false;
};

// Writes the reports and the summary of a run that has ended, and gives the exit code. With no console it had no tests.
Ending conclude(const RunRecord& run, const Options& options, const Conclusion& conclusion, report::Console* console,
                std::vector<Finding> findings = {});

}  // namespace testberth::app
