#pragma once

#include "app/options.h"
#include "model/finding.h"
#include "model/run_record.h"

namespace testberth::app {

// --output-html and --output-trace. One that fails does not keep the other from being written.
Result<> write_timelines(const Options& options, const RunRecord& run, const std::vector<Finding>& findings);

}  // namespace testberth::app
