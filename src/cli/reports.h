// The files that a run leaves for others to read.
#pragma once

#include "cli/options.h"
#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::cli {

// A report that cannot be written should not cost a whole run to find out.
Result<> check_reports(const Options& options);

// --output-json and --output-junit. One that fails does not keep the other from being written.
Result<> write_reports(const Options& options, const RunRecord& run, const std::vector<Finding>& findings);

// What ctest leaves in Testing/. Only Test.xml, which was asked for, is worth an error.
Result<> write_testing_folder(const Options& options, const ctest::BuildTree& tree, const std::vector<Test>& tests,
                              const RunRecord& run);

}  // namespace testberth::cli
