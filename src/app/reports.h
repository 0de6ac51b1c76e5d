// The files that a run leaves for others to read.
#pragma once

#include "app/options.h"
#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::app {

// That no report would replace another, or a file that the command reads.
Result<> check_report_names(const Options& options, const ReportFiles& files);

// A report that cannot be written should not cost a whole run to find out.
Result<> check_reports_writable(const ReportFiles& files);

// Both, for a command that ends alike on either.
Result<> check_reports(const Options& options, const ReportFiles& files);

// One that fails does not keep the others from being written.
Result<> write_reports(const Options& options, const ReportFiles& files, const RunRecord& run,
                       const std::vector<Finding>& findings);

}  // namespace testberth::app
